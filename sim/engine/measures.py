"""What a trial records. These codes stay inside the engine and unfinished runs."""

from enum import IntEnum
from typing import Literal, NamedTuple


class Outcome(IntEnum):
    """How a fight, an adventure or a contest ended, for the heroes or the first pool."""

    UNFINISHED = 0
    WIN = 1
    LOSS = 2
    BOTH_FALL = 3
    RETREAT = 4
    TIE = 5


class Measure(IntEnum):
    """The measures that have fixed codes and names. Seats and counters have theirs below."""

    OUTCOME = 0
    SUCCESS = 1
    UNHURT = 2
    TOTAL = 3
    ACTION_TOTAL = 4
    ROLLS = 5
    SUCCESSES = 6
    TURNS = 7
    HEROES_FALLEN = 8
    HERO_DICE_LEFT = 9
    FOE_DICE_LEFT = 10
    STEPS_PASSED = 11
    KEGARE = 12


class MeasureInfo(NamedTuple):
    """How a measure appears in tables. Only a number has a distribution."""

    code: int
    name: str
    kind: Literal["outcome", "flag", "number"] = "number"


_NOT_NUMBERS: dict[Measure, Literal["outcome", "flag"]] = {
    Measure.OUTCOME: "outcome",
    Measure.SUCCESS: "flag",
    Measure.UNHURT: "flag",
}
MEASURES: dict[int, MeasureInfo] = {
    measure: MeasureInfo(measure, measure.name.lower(), _NOT_NUMBERS.get(measure, "number"))
    for measure in Measure
}

# Each seat has two measures of its own. Seats count through the heroes, then each fight's foes.
FIRST_COMBATANT = 16


def dice_left(seat: int) -> int:
    """The measure of the dice that a seat has at the end."""
    return FIRST_COMBATANT + 2 * seat


def revived(seat: int) -> int:
    """The measure of whether a seat fell at some time, yet stands at the end."""
    return FIRST_COMBATANT + 2 * seat + 1


FIRST_COUNTER = 1 << 20


def counter(number: int) -> int:
    """The measure of one of an action's counters, as it stands at the end."""
    return FIRST_COUNTER + number


DEGREE = FIRST_COUNTER - 1  # the degree of success that a pool or an action reached, or 0 for none
