"""Dice that roll nothing yet: they record on a tape what an interpreter is to roll."""

from collections.abc import Sequence

from sim.engine.backends import dice_ops
from sim.engine.ir import ops
from sim.engine.ir.tracer import Tape, Value, highest, minus, never, operand
from sim.engine.oracle.rules.dice import MOMENTS, Dice, Stream
from sim.engine.oracle.rules.state import Fighter, State

# More than there can be of each, yet few enough that an occasion fits 32 bits.
_STEPS, _REPEATS = 100, 20
_OWN_GROUPS = 64


def stream_number(stream: Stream) -> int:
    """The stream's part of a die's address."""
    moment, step, attempt, power, repeat = stream.occasion
    # Only a task step has attempts, and its powers are few, so these two share a digit.
    if attempt:
        power += attempt * _OWN_GROUPS
    occasion = ((power * _REPEATS + repeat) * _STEPS + step) * len(MOMENTS) + MOMENTS.index(moment)
    return dice_ops.stream(stream.purpose, *stream.who, occasion)


class SampledDice(Dice):
    def __init__(self, tape: Tape) -> None:
        super().__init__()
        self.tape = tape

    def rolling_order(self, state: State) -> list[Fighter]:
        """Neighbouring positions of both sides share a block of random bits."""
        return sorted(state.everyone, key=lambda fighter: fighter.position)

    def _roll(
        self, stream: Stream, first: Value, last: Value, runs: Sequence[range]
    ) -> list[Value]:
        number = stream_number(stream)
        before = self._count(first, number, runs)
        return list(map(minus, self._count(last, number, runs), before))

    def _pick(self, stream: Stream, among: Value) -> Value:
        step = (ops.PICK, operand(among), stream_number(stream))
        return self.tape.record(step, 0, max(highest(among) - 1, 0))

    def _count(self, pool: Value, stream: int, runs: Sequence[range]) -> list[Value]:
        if never(pool):
            return [0] * len(runs)
        record, high = self.tape.record, highest(pool)
        dice = (ops.COUNT, operand(pool), stream, runs[-1][-1])
        at_least = [pool, *(record((*dice, run.start), 0, high) for run in runs[1:])]
        return list(map(minus, at_least, [*at_least[1:], 0]))


class ExactDice(SampledDice):
    merges = True

    def _roll(
        self, stream: Stream, first: Value, last: Value, runs: Sequence[range]
    ) -> list[Value]:
        """From the top run down: of the dice that are left, each falls in this run or below it."""
        left, tape = minus(last, first), self.tape
        counts: list[Value] = []
        for run in reversed(runs[1:]):
            # The last operand only keeps this step apart from others that look the same.
            step = (ops.BINOMIAL, operand(left), len(run), run[-1], len(tape.steps))
            counts.append(tape.record(step, 0, highest(left)))
            left = minus(left, counts[-1])
        return [left, *reversed(counts)]
