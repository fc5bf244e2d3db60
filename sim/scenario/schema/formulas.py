"""The keys that take a formula, and which names an Oracle formula may use where it stands."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from sim.engine.ir.formula import Formula, Name, names_in
from sim.engine.oracle.names import (
    OF_A_COMBATANT,
    OF_A_POWER,
    OF_THE_FIGHT,
    WITH_AN_ARGUMENT,
    Moment,
)
from sim.errors import quoted, suggestion
from sim.scenario.schema.fields import DefinedNames, Reads
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.formulas import name_text, parse_formula
from sim.scenario.syntax.names import match

_PLAIN_NUMBER = re.compile(r"[+-]?[0-9.][0-9._, ]*(e[+-]?[0-9]+|[kmb]|d[0-9]*|dice|die)?")
_A_ROLL = re.compile(r"[+-]?[0-9]* ?d[0-9]+")


def tree(value: int | str) -> Formula:
    """The parsed form of what one of these fields holds."""
    return value if isinstance(value, int) else parse_formula(value)


def number_or_formula(low: int, high: int, flags: bool = False, is_dice: bool = True) -> Reads:
    """With `flags`, true and false stand for 1 and 0. Only a number of dice may be written 3d6."""

    def read(value: Any, known: DefinedNames) -> int | str:
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"expected a number or a formula, not {scalars.described(value)}")
        text = scalars.simplified(value)
        if text in scalars.FLAGS:
            if not flags:
                raise ValueError(f"expected an amount, such as 1, not {quoted(value)}")
            return int(scalars.FLAGS[text])
        if _A_ROLL.fullmatch(text) and not is_dice:
            instead = "write a number, or give the power a `roll` and use roll_hits"
            raise ValueError(f"an amount isn't rolled, so it can't be {quoted(value)}; {instead}")
        if _PLAIN_NUMBER.fullmatch(text):
            return scalars.dice_count(value, low, high, known.sides)
        parse_formula(str(value))
        return str(value).strip()

    kinds = ["integer", "string", "boolean"] if flags else ["integer", "string"]
    return Reads(read, {"type": kinds, "minimum": low, "maximum": high})


CONDITION = number_or_formula(-limits.TOTAL, limits.TOTAL, flags=True)
Condition = Annotated[int | str, CONDITION]


WEAPONS = ("normal", "heavy", "ranged", "favorite")
SUBJECTS = ("target", "it")
BUILT_IN_NAMES = (*OF_A_COMBATANT, *OF_THE_FIGHT, *OF_A_POWER)

_KNOWN_FROM = {
    Moment.AIMED: "targets are chosen",
    Moment.ROLLED: "the dice are rolled",
    Moment.WOUNDED: "wounds are taken, so only to turn_end powers and `until`",
}
_EXAMPLES = {"tagged": "undead", "has": "poisoned", "wields": "heavy"}
_ONLY_IN = {
    "wilds_used": "the up_to, roll and amounts of a power with `trigger: wild`",
    "roll_hits": "the up_to and amounts of a power that has a `roll`",
}


class Place(NamedTuple):
    """Where a formula stands, as far as its names go."""

    moment: Moment
    why: str  # it is worked out then, as the end of a sentence
    has_owner: bool = True
    has_it: bool = False
    of_power: tuple[str, ...] = ()


def misused_names(value: int | str | None, place: Place) -> Iterator[str]:
    """The cause of each fault. Names that aren't built in are left to planning."""
    for name in dict.fromkeys(names_in(tree(value or 0))):
        if cause := _misuse(name, place):
            yield f"{quoted_within(name, value)} {cause}"


def quoted_within(name: Name, formula: int | str | None) -> str:
    """The name as an error points at it: with its formula, if there is more to that."""
    text = name_text(name)
    return quoted(text) if text == formula else f"{quoted(text)} in {quoted(formula)}"


def _misuse(name: Name, place: Place) -> str | None:
    word, subject = match(name.word, BUILT_IN_NAMES), match(name.subject, SUBJECTS)
    if name.subject and subject is None:
        return "has an unknown name before its dot; write target.NAME, it.NAME or the name alone"
    if not name.subject and (alone := match(name.word, SUBJECTS)):
        return f"needs a name after it, as in {alone}.dice"
    if cause := _misused_argument(word, name):
        return cause
    if word in (*OF_THE_FIGHT, *OF_A_POWER):
        if subject:
            return f"is about nobody in particular; write {word} alone"
        known = word in OF_THE_FIGHT or word in place.of_power
        return None if known else f"is known only in {_ONLY_IN[str(word)]}"
    if subject == "it" and not place.has_it:
        return "is about a recipient, so it belongs in only, bonus_dice, armor, prefer or an amount"
    if not place.has_owner and subject != "it" and (word or subject):
        hint = f"; write it.{name.word} for a recipient" if place.has_it and not subject else ""
        hint = hint or "; it can use heroes, hero_dice, turn and the adventure's counters"
        return f"is about an owner, but this formula has none{hint}"
    needed = OF_A_COMBATANT.get(word or "", Moment.START)
    if subject == "target":
        needed = max(needed, Moment.AIMED)
    if needed > place.moment and word == "hits" and "roll_hits" in place.of_power:
        return "is not known yet; for the hits of the power's own roll, write roll_hits"
    if needed > place.moment:
        return f"is not known yet: it is known once {_KNOWN_FROM[needed]}, but {place.why}"
    return None


def _misused_argument(word: str | None, name: Name) -> str | None:
    if word not in WITH_AN_ARGUMENT:
        if name.argument and word is None:
            return f"is not a function{suggestion(name.word, ('min', 'max', *WITH_AN_ARGUMENT))}"
        return "takes no brackets" if name.argument else None
    if not name.argument:
        return f"needs brackets, as in {word}({_EXAMPLES[str(word)]})"
    if word == "wields" and match(name.argument, WEAPONS) is None:
        return f"names no kind of weapon{suggestion(name.argument, WEAPONS)}"
    return None
