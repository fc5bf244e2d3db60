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

# The measures from here to FIRST_COUNTER, and from FIRST_TOPPED on, are totals: each has one line
# in a tally, whose weight is the sum over all the trials. A line is left out if that is 0.
FIRST_SEAT, FIRST_STEP, FIRST_COUNTER = 16, 1 << 19, 1 << 20
FIRST_TOPPED, FIRST_COUNTER_AFTER, FIRST_DETAIL = 1 << 21, 1 << 22, 1 << 30

# A seat is a row of the table of combatants. `present` counts the trials in which it took part, and
# `times` the fights, if its step repeats. Neither is counted for the party, which is always there.
OF_A_SEAT = ("present", "times", "falls", "dice_left")

# `entered` and `passed` count trials. `taken` counts the times that the step around it came to it.
# Those from `played` to `dice_after` are added up over the times that it was played.
# `turns` is no total: it has the lengths of a fight, or under `exact` all its turns as length 1.
OF_A_STEP = (
    *("entered", "passed", "taken", "played", "won", "stopped", "wiped_out", "hero_fell"),
    *("dice_before", "dice_after", "turns"),
)


def of_seat(seat: int, what: str) -> int:
    return FIRST_SEAT + len(OF_A_SEAT) * seat + OF_A_SEAT.index(what)


def of_step(step: int, what: str) -> int:
    """Steps are counted from 0, each before those inside it."""
    return FIRST_STEP + len(OF_A_STEP) * step + OF_A_STEP.index(what)


def counter(number: int) -> int:
    """The measure of one of an action's or a party's counters, as it stands at the end."""
    return FIRST_COUNTER + number


def counter_after(step: int, number: int, counters: int) -> int:
    """The total of one of a party's so many `counters`, over the times that a step ended."""
    return FIRST_COUNTER_AFTER + counters * step + number


def topped(number: int) -> int:
    """The measure of whether one of an adventure's counters has reached the limit."""
    return FIRST_TOPPED + number


DEGREE = FIRST_COUNTER - 1  # the degree of success that a pool or an action reached, or 0 for none
