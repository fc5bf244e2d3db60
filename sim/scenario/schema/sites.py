"""The site of an Oracle formula is where it stands. That decides which names it can know."""

from typing import NamedTuple

from sim.engine.ir.formula import Name
from sim.engine.oracle import vocabulary as words
from sim.engine.oracle.vocabulary import EACH, NAMES, PLACES, SUBJECTS, Moment, Word
from sim.scenario.schema import hints
from sim.scenario.syntax.formulas import name_text

_KNOWN_FROM = {
    Moment.AIMED: "targets are chosen",
    Moment.ROLLED: "the dice are rolled",
    Moment.WOUNDED: "wounds are taken, so only to turn_end powers and `until`",
}
_SUBJECT_ONLY_IN = {
    "giver": ("status", "a status's effects and `until`"),
    "source": ("ward", PLACES["ward"]),
}


class Site(NamedTuple):
    """Where a formula stands, such as in the `when` of a turn_end power."""

    moment: Moment = Moment.START  # at which the formula is worked out
    why: str = ""  # why it is worked out so early, as the end of an error's sentence
    has_owner: bool = True
    has_it: bool = False  # whether it is worked out for each recipient, who is then `it`
    within: tuple[str, ...] = ()  # keys of PLACES; and status, falling, prefer or definition
    no_chance: str = ""  # why it can throw no dice, if it can't
    fixed: str = ""  # `numbers` if it may have nothing else, or `dice` if plain dice too

    def also(self, *within: str) -> "Site":
        """This site, within these places too."""
        return self._replace(within=(*self.within, *within))


FIXED = Site(fixed="numbers")
# A definition may be used anywhere, so its names are judged at each use.
DEFINITION = Site(
    Moment.WOUNDED,
    has_it=True,
    within=(*PLACES, "status", "definition"),
    no_chance="a definition would throw again wherever it is used; write the dice in those places",
)


def misuse(name: Name, site: Site, in_count: bool) -> str | None:
    """Why a name can't stand here, as the end of a sentence about it. None if it can."""
    entry, is_dice = NAMES[name.word], name.word == words.PLAIN_DICE
    if site.fixed and name.word != "party_size" and not (is_dice and site.fixed == "dice"):
        allowed = "plain dice, numbers" if site.fixed == "dice" else "numbers"
        formula = f"a formula of {allowed}, definitions and party_size"
        return f"is not fixed; this takes a whole number, or {formula}"
    if entry.is_chance and (in_count or site.no_chance):
        return f"throws dice, but {'a count can throw none' if in_count else site.no_chance}"
    if name.word == "count" and in_count:
        return "is inside another count, where no count can be"
    if entry.only_in and entry.only_in not in site.within:
        hint = hints.hint_for(entry.written or name.word, hints.MISPLACED_NAMES)
        return f"is known only in {PLACES[entry.only_in]}" + (f"; {hint}" if hint else "")
    place, where = _SUBJECT_ONLY_IN.get(name.subject, ("", ""))
    if place and place not in site.within:
        return f"is about the {name.subject}, who is known only in {where}"
    if name.subject == "it" and not site.has_it:
        places = "only, unless, bonus_dice, armor, prefer, an amount or a change of `it.COUNTER`"
        return f"is about a recipient, so it belongs in {places}"
    return _lack_of_an_owner(name, entry, site) or _too_soon(name, entry, site)


def _lack_of_an_owner(name: Name, entry: Word, site: Site) -> str | None:
    is_a_side = name.word == "count" and name.argument in words.SIDES
    if site.has_owner or not entry.of_combatant or (is_a_side and not name.subject):
        return None
    if name.subject in ("it", EACH) and name.word not in ("gave", "has_mine"):
        return None
    hint = "it can use heroes, hero_dice, turn, count(heroes, ...) and the adventure's counters"
    if (name.word, name.argument) == ("count", "fallen"):
        hint = "for the fallen heroes, write party_size - heroes"
    elif site.has_it and not name.subject:
        asked = Name(entry.written or name.word, "it", name.argument)
        hint = f"write {name_text(asked)} for a recipient"
    return f"is about an owner, but this formula has none; {hint}"


def _too_soon(name: Name, entry: Word, site: Site) -> str | None:
    needed = entry.known
    if name.word == "count" and name.argument in words.RECIPIENTS:
        needed = words.RECIPIENTS[name.argument].known
    if (name.word == "took" and "falling" in site.within) or (
        is_a_foes_aim(name) and "prefer" in site.within
    ):
        needed = Moment.START
    needed = max(needed, SUBJECTS.get(name.subject, Moment.START))
    if needed <= site.moment:
        return None
    if name.word == "hits" and "roll" in site.within:
        return "is not known yet; for the hits of the power's own roll, write roll_hits"
    return f"is not known yet: it is known once {_KNOWN_FROM[needed]}, but {site.why}"


def is_a_foes_aim(name: Name) -> bool:
    """Whether this is a name that a hero's `prefer` knows, because the foes aim first."""
    return name.subject == "it" and name.word in ("attacking", "attacks_me")
