"""Every word of the rule language: the names in formulas, recipients, triggers and deeds.

The schema, its hints, the rules, the narration and the counting all read these tables, so a word is
defined here and nowhere else. Looking up a word that is in no table raises KeyError.
"""

from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from sim.engine.ir.tracer import Value, minus, total
from sim.wording import counted, dice

if TYPE_CHECKING:
    from sim.engine.oracle.rules.scope import Question, Scope
    from sim.engine.oracle.rules.state import Fighter


class Moment(IntEnum):
    """How far a turn has come, numbered by the step that has just ended."""

    START = 0  # and outside fights
    AIMED = 2
    ROLLED = 4
    WOUNDED = 6


# What may stand before the dot of a name, and from which moment it is known. Inside a `count`, a
# plan has EACH where the file has `it`, so that `it` can keep the meaning that it has outside.
SUBJECTS = {
    "target": Moment.AIMED,
    "it": Moment.START,
    "giver": Moment.START,
    "source": Moment.START,
}
EACH = "each"


class Word(NamedTuple):
    """A name in formulas."""

    meaning: str
    value: Callable[["Question"], Value]
    known: Moment = Moment.START
    of_combatant: bool = True  # Otherwise it takes no subject, and needs no owner.
    # What stands in its brackets: a tag, status, weapon, kind or face; tags; or whom to count.
    argument: str = ""
    only_in: str = ""  # One of PLACES, if it is known nowhere else.
    is_chance: bool = False  # whether it throws dice each time that it is worked out
    written: str | None = None  # How a file spells it, if not as here. Empty if no file does.


PLACES = {
    "wild": "the up_to, roll and amounts of a power with `trigger: wild`",
    "roll": "the up_to and amounts of a power that has a `roll`",
    "follower": "a `then`, or a row of a power's table",
    "ward": "a ward: a group with immune, takes, vulnerable or resists",
    "amount": "a ward with takes, vulnerable or resists, a `then`, or a row",
    "uses": "a group that has `uses`",
    "step": "the formulas and the powers of an adventure's steps",
}

# In a plan, a counter is one of these words, with the counter's own name as its argument.
COUNTER, PARTY_COUNTER = "counter", "party_counter"
PLAIN_DICE = "plain_dice"  # Its argument is such as `2d6`, always with both numbers.
DIAL = "dial"  # A number that a search varies. Its argument is its index among the plan's dials.
EXISTS = "exists"  # A definition with a subject is multiplied by this.


def _always(meaning: str, value: Callable[["Question"], Value], argument: str = "") -> Word:
    return Word(meaning, value, argument=argument)


def _of_nobody(meaning: str, value: Callable[["Question"], Value], **more: Any) -> Word:
    return Word(meaning, value, of_combatant=False, **more)


def _given(meaning: str, only_in: str) -> Word:
    """A name whose value is handed in by the rule that works the formula out."""
    return _of_nobody(meaning, lambda q: q.about.given[q.name.word], only_in=only_in)


def _of_last_step(meaning: str, **more: Any) -> Word:
    return _of_nobody(meaning, lambda q: q.state.last.get(q.name.word, 0), only_in="step", **more)


AIMED, ROLLED, WOUNDED = Moment.AIMED, Moment.ROLLED, Moment.WOUNDED

# In each evaluator, `q.who` is the combatant that the name is about.
NAMES: Mapping[str, Word] = {
    "dice": _always("Its dice now", lambda q: q.who.dice),
    "rating": _always("Its dice when unhurt", lambda q: q.who.rating),
    "wounded": _always("Whether it is below its rating", lambda q: q.who.wounded),
    "toughness": _always("The toughness that it has left", lambda q: q.who.toughness),
    "base_armor": _always("Its armor and shield, without effects", lambda q: q.who.armor),
    "allies": _always(
        "How many allies stand", lambda q: minus(q.standing(q.us), q.who.stands, len(q.side) - 1)
    ),
    "fallen_allies": _always(
        "How many allies have fallen or fled", lambda q: total(f.is_down for f in q.allies)
    ),
    "enemies": _always("How many enemies stand", lambda q: q.standing(q.them)),
    "outnumbered": _always(
        "Whether more enemies stand than its own side has",
        lambda q: q.standing(q.them) > q.standing(q.us),
    ),
    "is_foe": _always("Whether it is on the foes' side", lambda q: q.us),
    "tagged": _always(
        "Whether it has that tag", lambda q: int(q.argument in q.who.plan.tags), "tag"
    ),
    "has": _always("Whether it has that status", lambda q: q.who.has(q.argument), "status"),
    "wields": _always(
        "Whether its weapon is of that kind",
        lambda q: int(q.argument in q.who.plan.wields),
        "weapon",
    ),
    "gave": _always(
        "Whether it gave the owner that status",
        lambda q: q.owner.has_from(q.argument, q.who) if q.owner else 0,
        "status",
    ),
    "has_mine": _always(
        "Whether the owner gave it that status",
        lambda q: q.who.has_from(q.argument, q.owner) if q.owner else 0,
        "status",
    ),
    # Its argument is one of COUNTABLE, and its `inner` formula is the condition, if it has one.
    "count": _always("How many of those meet the condition", lambda q: q.count(), "whom"),
    "attacking": Word("Whether it has a target", lambda q: q.is_attacking(), AIMED),
    "attackers": Word("How many have it as their target", lambda q: q.attackers(), AIMED),
    "attacks_me": Word("Whether the owner is its target", lambda q: q.attacks_owner(), AIMED),
    "hits": Word("The hits that it rolled", lambda q: q.reading.hits, ROLLED),
    "defends": Word("The defends that it rolled", lambda q: q.reading.defends, ROLLED),
    "spare_wilds": Word("Its wilds that nothing took", lambda q: q.reading.spare_wilds, ROLLED),
    "incoming": Word("The hits of its attackers, added up", lambda q: q.incoming(), ROLLED),
    "rolled": Word(
        "How many of its dice show that face",
        lambda q: q.reading.throw.showing(int(q.argument)),
        ROLLED,
        argument="face",
    ),
    "matches": Word(
        "The most of its dice that show one face", lambda q: q.reading.throw.matches(), ROLLED
    ),
    "wounds_taken": Word(
        "The toughness and dice that step 5 cost it", lambda q: q.toll.taken(q.who.key), WOUNDED
    ),
    "wounds_dealt": Word(
        "Its target's wounds_taken, up to its own blow", lambda q: q.caused(q.toll.taken), WOUNDED
    ),
    "overkill": Word(
        "The wounds on its target beyond those that felled it, up to its own blow",
        lambda q: q.caused(q.toll.overkill),
        WOUNDED,
    ),
    "blocked": Word(
        "The hits on it that defends and blocks cancelled",
        lambda q: q.toll.blocked(q.who.key),
        WOUNDED,
    ),
    # The powers of falling know this too.
    "took": Word(
        "Whether a blow of that kind has harmed it since the last turn_end",
        lambda q: q.who.took.get(q.argument, 0),
        WOUNDED,
        argument="kind",
    ),
    "turn": _of_nobody("The turn, from 1; outside a fight, 0", lambda q: q.scene.clock.turn),
    "first_turn": _of_nobody(
        "Whether this is the first turn after the volleys", lambda q: q.scene.clock.first
    ),
    "heroes": _of_nobody("How many of the heroes' side stand", lambda q: q.standing(q.heroes)),
    "foes": _of_nobody("How many foes stand", lambda q: q.standing(1 - q.heroes)),
    "hero_dice": _of_nobody("All the dice of the heroes' side", lambda q: q.dice_of(q.heroes)),
    "foe_dice": _of_nobody("All the dice of the foes", lambda q: q.dice_of(1 - q.heroes)),
    "party_size": _of_nobody(
        "How many heroes are listed, without companions",
        lambda q: sum(hero.is_listed for hero in q.state.sides[q.heroes]),
    ),
    "here": _of_nobody(
        "Whether this step, or one around it, has that tag",
        lambda q: int(q.argument in q.scene.game.here),
        argument="tag",
    ),
    "fights_left": _of_nobody(
        "The most fights that could still come before a refresh or the end",
        lambda q: q.state.fights_left,
    ),
    "uses_left": _of_nobody("The uses left of this group", lambda q: q.uses_left(), only_in="uses"),
    "wilds_used": _given("The wilds that this power took", "wild"),
    "roll_hits": _given("The hits of this power's roll", "roll"),
    "reached": _given("How many received the power that this follows", "follower"),
    "amount": _given("What is left of the blow, or what the first power came to", "amount"),
    "deals": _of_nobody(
        "Whether the blow has that kind",
        lambda q: q.about.kinds.get(q.argument, 0),
        argument="kind",
        only_in="ward",
    ),
    "won": _of_last_step("Whether the last task or fight was a success"),
    "turns": _of_last_step("The turns of the last fight"),
    # A file spells this and the next alike. Only the next has brackets.
    "last_successes": _of_last_step("The successes of the last try", written="successes"),
    # The argument of these two is their tags, joined by commas.
    "successes": Word(
        "Its successes in a roll for a task with those tags",
        lambda q: q.successes(),
        argument="tags",
        is_chance=True,
    ),
    "saves": Word(
        "Whether such a roll has a success",
        lambda q: q.successes() > 0,
        argument="tags",
        is_chance=True,
    ),
    PLAIN_DICE: _of_nobody(
        "The sum of plain dice", lambda q: q.plain_dice(), is_chance=True, written=""
    ),
    COUNTER: Word("Its own counter", lambda q: q.who.counters.get(q.argument, 0), written=""),
    PARTY_COUNTER: _of_nobody("The party's counter", lambda q: q.party_counter(), written=""),
    DIAL: _of_nobody("A dial", lambda q: q.scene.game.dials[int(q.argument)], written=""),
    EXISTS: Word("Whether there is such a one", lambda q: 1, written=""),
}

# What `add` can change beside counters: its name in formulas, and its name as a key of `add`.
CHANGEABLE = {"rating": "rating", "toughness": "toughness", "base_armor": "armor"}

Members: TypeAlias = list[tuple["Fighter", Value]]  # each candidate, with whether it is one


class Recipient(NamedTuple):
    """A value of `to`. `members` gives those of an owner, or of the party if that is None."""

    meaning: str
    members: Callable[["Scope", Any], Members]
    sides: tuple[str, ...] = ("own",)  # on which they can be: own, enemy or both
    known: Moment = Moment.START
    needs_owner: bool = True


_ENEMY = ("enemy",)

RECIPIENTS: Mapping[str, Recipient] = {
    "self": Recipient("The owner", lambda s, who: [(who, who.stands)]),
    "target": Recipient("Its target", lambda s, who: s.target_of(who), _ENEMY, AIMED),
    "attackers": Recipient(
        "Those who attack it", lambda s, who: s.attackers_of(who), _ENEMY, AIMED
    ),
    "allies": Recipient(
        "The others of its side", lambda s, who: [(f, f.stands) for f in s.allies_of(who)]
    ),
    "side": Recipient(
        "Its allies and itself",
        lambda s, who: [(f, f.stands) for f in s.side_of(who)],
        needs_owner=False,
    ),
    "enemies": Recipient(
        "The other side", lambda s, who: [(f, f.stands) for f in s.enemies_of(who)], _ENEMY
    ),
    "fallen": Recipient(
        "Those of its side who have fallen",
        lambda s, who: [(f, f.is_down) for f in s.allies_of(who)],
        needs_owner=False,
    ),
}
# These two depend on the group as well as on its owner, so the rules of groups know them by name.
GIVER = "giver"  # a value of `to` in a status
RECEIVERS = "receivers"  # in a plan, for a `then` or a row that has no `to`

# Whom `count` can count: recipients of the one that it is about, and whole sides.
SIDES = ("heroes", "foes")
COUNTABLE = ("allies", "side", "enemies", "attackers", "fallen", *SIDES)

TARGETS = ("spread", "weakest", "strongest", "first", "random", "smart")
PICKS = ("weakest", "strongest", "first", "random")


class Trigger(NamedTuple):
    """When a power fires. `judged` is for its `when` and `only`, and `worked_out` for the rest."""

    meaning: str
    phase: str  # Which part of the rules fires it: turn, falling, camp or step.
    judged: Moment = Moment.START
    worked_out: Moment = Moment.START
    deeds: tuple[str, ...] | None = None  # the only ones that it may have, if it can't have all

    @property
    def in_turns(self) -> bool:
        return self.phase in ("turn", "falling")

    @property
    def outside_turns(self) -> bool:
        return self.phase != "turn"


TRIGGERS: Mapping[str, Trigger] = {
    "turn_start": Trigger("As a turn starts", "turn"),
    "action": Trigger("In place of its attack", "turn", worked_out=ROLLED),
    "on_roll": Trigger("When all have rolled", "turn", ROLLED, ROLLED, ("reroll", "add", "set")),
    "wild": Trigger("When it has wilds left to take", "turn", AIMED, ROLLED),
    "after_roll": Trigger("When the dice have been read", "turn", ROLLED, ROLLED),
    "turn_end": Trigger("As a turn ends", "turn", WOUNDED, WOUNDED),
    "would_fall": Trigger(
        "When wounds take its last die", "falling", deeds=("heal", "give", "cure", "add", "set")
    ),
    "falls": Trigger("When it has fallen", "falling"),
    "before_fight": Trigger("Before each fight", "camp"),
    "after_fight": Trigger("After each win", "camp"),
    # No file writes these as a `trigger`: they are keys of a step. Their blows have no source.
    "do": Trigger("As the step is played", "step"),
    "success": Trigger("After a success at the step", "step"),
    "failure": Trigger("After a failure at the step", "step"),
}


class Deed(NamedTuple):
    """What a power can do. `told` words it, from its amount or status and its recipients."""

    meaning: str
    phase: str  # Which part of the rules lands it: rolling, harm, recovery, settling or firing.
    told: Callable[[Any, str], str] | None = None  # None if it is told through what it changes
    has_amount: bool = False  # whether its value is a formula, kept in `Power.amounts`
    needs_rolls: bool = False  # whether it works only in a power that lands after step 4


MOST_AMOUNT = 1_000  # An amount that counters could take further is cut to this.


def _amount(meaning: str, phase: str, told: Callable[[int, str], str], **more: bool) -> Deed:
    return Deed(meaning, phase, told, has_amount=True, **more)


DEEDS: Mapping[str, Deed] = {
    "wound": _amount(
        "Wounds that no defend stops",
        "harm",
        lambda n, who: f"deals {counted(n, 'wound')} to {who}",
    ),
    "hit": _amount(
        "Hits that defends can cancel",
        "harm",
        lambda n, who: f"throws {counted(n, 'hit')} at {who}",
        needs_rolls=True,
    ),
    "block": _amount(
        "Hits on the recipient that are cancelled",
        "harm",
        lambda n, who: f"blocks up to {counted(n, 'hit')} on {who}",
        needs_rolls=True,
    ),
    "weaken": _amount(
        "Hits taken from the recipient's attack",
        "harm",
        lambda n, who: f"weakens the attack of {who} by {counted(n, 'hit')}",
        needs_rolls=True,
    ),
    "flee": _amount(
        "Above 0, a foe leaves the fight", "recovery", lambda _, who: f"puts {who} to flight"
    ),
    "heal": _amount(
        "Dice regained", "recovery", lambda n, who: f"restores up to {dice(n)} to {who}"
    ),
    "cure": Deed(
        "Statuses that it ends", "settling", lambda name, who: f"lifts any status {name} from {who}"
    ),
    "give": Deed(
        "Statuses that it gives", "settling", lambda name, who: f"gives the status {name} to {who}"
    ),
    "set": Deed("New values for counters", "settling"),
    "add": Deed("What is added to counters, a rating, toughness or armor", "settling"),
    "summon": Deed("Combatants who join its side", "settling"),
    "reroll": Deed("Faces or symbols that are thrown again", "rolling"),
    "table": Deed("A formula that chooses one of its rows", "firing"),
}
AMOUNTS = tuple(name for name, deed in DEEDS.items() if deed.has_amount)


def dice_and_sides(argument: str) -> tuple[int, int]:
    """The two numbers in an argument of PLAIN_DICE."""
    count, sides = argument.split("d")
    return int(count), int(sides)


def check_played(table: Mapping[str, Trigger | Deed], phase: str, played: Iterable[str]) -> None:
    """Raise unless the words that some rules play are just those that the table gives them.

    Each part of the rules calls this as it is imported, so a new word can't be forgotten.
    """
    wanted = {word for word, entry in table.items() if entry.phase == phase}
    if forgotten := wanted ^ set(played):
        raise NotImplementedError(f"the rules of {phase} and the vocabulary differ in {forgotten}")
