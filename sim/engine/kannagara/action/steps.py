"""An action, ready to play, and its order of play.

The only names left in its formulas are its counters, and `total`. The order of play is written once
for every `Player`: the tracer, whose one trial stands for all, those that play arrays of
states, and the narrator of one trial.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from sim.engine.ir.formula import WHOLE_NUMBERS, Arithmetic, Formula, Operation, evaluate
from sim.engine.kannagara.pool import DiceSum, Kegare, kannagara
from sim.engine.measures import DEGREE, Measure

TOTAL = "total"  # What the formulas of `set` call the roll's total.


class Condition(NamedTuple):
    """A formula that holds where it isn't 0."""

    formula: Formula
    text: str  # as it was written


class Roll(NamedTuple):
    """A roll of an action, and the counters that it sets."""

    number: int  # of its first pool, among all the pools that the action lists
    dice: DiceSum  # It has no terms if the step only sets counters.
    size: tuple[Formula, ...]  # `roll` and `keep` for its one pool, unless notation gave the dice
    modifier: Formula
    sets: tuple[tuple[str, Formula], ...]
    persona: str | None
    difficulty: Formula | None = None  # Kegare may be spent while the total is less than this.

    def sized(self, size: Sequence[int]) -> DiceSum:
        """What is rolled when the formulas of `size` come to these numbers. Below 0 counts as 0."""
        if not size:
            return self.dice
        dice, keep, lowest, *_ = kannagara(*(max(number, 0) for number in size))
        return self.dice.with_pools(lambda die: die._replace(dice=dice, keep=keep, lowest=lowest))

    def new_counters(
        self, counters: Mapping[str, Any], rolled: Any, arithmetic: Arithmetic = WHOLE_NUMBERS
    ) -> dict[str, Any]:
        """The counters that the roll sets, when its dice come to `rolled`.

        Every formula sees the counters as they were before the roll.
        """
        total = arithmetic["+"](rolled, value(self.modifier, counters, arithmetic))
        names = {**counters, TOTAL: total}
        return {name: value(formula, names, arithmetic) for name, formula in self.sets}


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
    degrees: tuple[tuple[str, Condition], ...] = ()  # The last that holds counts.
    kegare: Kegare | None = None  # the stock that all the steps share
    # `with_bounds` fills in the rest.
    offsets: tuple[int, ...] = ()  # for each counter: 0, or its lower bound if that is negative
    may_succeed: bool = True  # False if the bounds of the counters rule out success

    @property
    def may_spend(self) -> bool:
        """Whether there is a point of kegare to spend."""
        return self.kegare is not None and self.kegare.points > 0

    @property
    def results(self) -> dict[int, Formula]:
        """The measures that are worked out after the last step, each with its formula."""
        degree: Formula = 0
        for number, (_, condition) in enumerate(self.degrees, 1):
            degree = Operation("max", (degree, Operation("*", (_truth(condition), number))))
        return {Measure.SUCCESS: _truth(self.success), **({DEGREE: degree} if self.degrees else {})}


class Player(Protocol):
    """Holds the counters of some trials. Those *in play* take part in the next roll."""

    def within_step(self) -> AbstractContextManager[None]:
        """Trials that are set aside within this block come back into play at its end."""

    def keep_if(self, when: Condition, step: Step) -> bool:
        """Set aside the trials where `when` doesn't hold. Returns whether any is left in play."""

    def roll(self, roll: Roll, nth: int, step: Step) -> None:
        """Make the roll, and set the counters. `nth` tells apart the repeats of one roll."""


def play(steps: Sequence[Step], player: Player, outer: int = 0) -> None:
    """Play the steps in order. `outer` numbers the repeats of the steps around these."""
    for step in steps:
        with player.within_step():
            for nth in range(outer * step.repeat, (outer + 1) * step.repeat):
                if step.when and not player.keep_if(step.when, step):
                    break
                if isinstance(step.body, Roll):
                    player.roll(step.body, nth, step)
                else:
                    play(step.body, player, nth)


def value(
    formula: Formula, names: Mapping[str, Any], arithmetic: Arithmetic = WHOLE_NUMBERS
) -> Any:
    """What a formula comes to, given the value of each name."""
    return evaluate(formula, lambda name: names[name.word], arithmetic)


def _truth(condition: Condition) -> Formula:
    return Operation("and", (condition.formula, 1))


def rolls_in(steps: tuple[Step, ...]) -> Iterator[Roll]:
    """Each roll that these steps list, once."""
    for step in steps:
        yield from [step.body] if isinstance(step.body, Roll) else rolls_in(step.body)
