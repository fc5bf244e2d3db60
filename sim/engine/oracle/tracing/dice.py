"""Dice that roll nothing yet: they note on a tape what a kernel is to roll, or to weigh."""

from collections.abc import Sequence

from sim.engine.oracle.rules.state import Fighter, Throw
from sim.engine.vm.dice_ops import AIMING, REROLLING, ROLLING, stream
from sim.engine.vm.ops import Op
from sim.engine.vm.tracer import Tape, Value, bounds, minus, never


def stream_of(who: Fighter, throw: Throw | None) -> int:
    """The stream of a throw or, without one, of a random target."""
    purpose = AIMING if throw is None else REROLLING if throw.again else ROLLING
    return stream(purpose, who.side, who.position)


class SampledDice:
    merges = False

    def __init__(self, tape: Tape) -> None:
        self.tape = tape

    def roll(self, who: Fighter, throw: Throw, runs: Sequence[range]) -> list[Value]:
        source = stream_of(who, throw)
        before = self._count(throw.first, source, runs)
        return list(map(minus, self._count(throw.last, source, runs), before))

    def pick(self, who: Fighter, among: Value) -> Value:
        step = (Op.PICK, self.tape.place(among), stream_of(who, None))
        return self.tape.note(step, 0, max(bounds(among)[1] - 1, 0))

    def _count(self, pool: Value, source: int, runs: Sequence[range]) -> list[Value]:
        if never(pool):
            return [0] * len(runs)
        tape, high = self.tape, bounds(pool)[1]
        rolled = tape.note((Op.ROLL, tape.place(pool), source, runs[-1][-1]), 0, high)
        dice = (Op.COUNT, tape.place(rolled), tape.place(pool))
        at_least = [pool, *(tape.note((*dice, run.start), 0, high) for run in runs[1:])]
        return list(map(minus, at_least, [*at_least[1:], 0]))


class ExactDice(SampledDice):
    merges = True

    def roll(self, who: Fighter, throw: Throw, runs: Sequence[range]) -> list[Value]:
        """From the top run down: of the dice that are left, each falls in this run or below it."""
        left, tape = minus(throw.last, throw.first), self.tape
        counts: list[Value] = []
        for run in reversed(runs[1:]):
            # The last operand only keeps this step apart from others that look the same.
            step = (Op.BINOMIAL, tape.place(left), len(run), run[-1], len(tape.steps))
            counts.append(tape.note(step, 0, bounds(left)[1]))
            left = minus(left, counts[-1])
        return [left, *reversed(counts)]
