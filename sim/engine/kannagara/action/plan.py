"""An action, ready to play. The only names left in its formulas are its counters, and `total`."""

from collections.abc import Iterator
from typing import NamedTuple

from sim.engine.ir.formula import Formula
from sim.engine.kannagara.plan import Pool, kannagara

TOTAL = "total"  # What the formulas of `set` call the roll's total.


class Condition(NamedTuple):
    """A formula that holds where it isn't 0."""

    formula: Formula
    text: str  # as it was written


class Roll(NamedTuple):
    """A roll of an action, and the counters that it sets."""

    number: int  # among the action's rolls, as they are listed
    roll: Formula
    keep: Formula
    modifier: Formula
    die: Pool  # one of its dice
    sets: tuple[tuple[str, Formula], ...]
    persona: str | None

    def pool(self, roll: int, keep: int) -> Pool:
        """What is rolled when its formulas come to these numbers. Below 0 counts as 0."""
        dice, keep, lowest, *_ = kannagara(max(roll, 0), max(keep, 0))
        return self.die._replace(dice=dice, keep=keep, lowest=lowest)


class Step(NamedTuple):
    """A roll or a list of steps, played up to `repeat` times while `when` holds."""

    label: str  # its name, or else its place: "step 3.1"
    repeat: int
    when: Condition | None
    body: "Roll | tuple[Step, ...]"


class Action(NamedTuple):
    """Steps that keep score in counters, and what counts as success after the last."""

    counters: tuple[str, ...]
    start: tuple[int, ...]  # of each counter
    steps: tuple[Step, ...]
    success: Condition
    largest: int = 0  # No number met in playing it is further from 0.
    most_dice: int = 0  # in one roll
    largest_roll: int = 0  # No die, no total and no doubled number of dice is larger.
    may_succeed: bool = True  # False if the bounds of its counters rule that out


def rolls_in(steps: tuple[Step, ...]) -> Iterator[Roll]:
    """Each roll that these steps list, once."""
    for step in steps:
        yield from [step.body] if isinstance(step.body, Roll) else rolls_in(step.body)
