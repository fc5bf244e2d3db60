"""The order of play in an action, written once for all who play it.

The sampler plays many trials at a time, the solver every outcome, a replay one trial, and the
planner the bounds of each counter. Each of them is a `Player`.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from sim.engine.ir.formula import WHOLE_NUMBERS, Arithmetic, Formula, evaluate
from sim.engine.kannagara.action.plan import TOTAL, Condition, Roll, Step


class Player(Protocol):
    """Holds the counters of some trials. Those *in play* take part in the next roll."""

    def within_step(self) -> AbstractContextManager[None]:
        """Trials that are set aside within this come back into play at its end."""

    def keep_if(self, when: Condition, step: Step) -> bool:
        """Sets aside the trials where it doesn't hold. Returns whether any is left in play."""

    def roll(self, roll: Roll, nth: int, step: Step) -> None:
        """Makes the roll, and sets the counters. `nth` tells apart the repeats of one roll."""


def play(steps: Sequence[Step], player: Player, outer: int = 0) -> None:
    """`outer` numbers the repeats of the steps around these."""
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
    """What a formula comes to."""
    return evaluate(formula, lambda name: names[name.word], arithmetic)


def new_counters(
    roll: Roll, counters: Mapping[str, Any], kept: Any, arithmetic: Arithmetic = WHOLE_NUMBERS
) -> dict[str, Any]:
    """Those that the roll sets, when its kept dice add up to `kept`.

    Every formula sees the counters as they were before the roll.
    """
    modifier = value(roll.modifier, counters, arithmetic)
    names = {**counters, TOTAL: kept if roll.modifier == 0 else arithmetic["+"](kept, modifier)}
    return {name: value(formula, names, arithmetic) for name, formula in roll.sets}
