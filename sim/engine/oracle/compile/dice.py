"""Dice that roll nothing yet: they record on a tape what an interpreter is to roll."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

from sim.engine.ir import ops
from sim.engine.ir.tracer import Tape, Value, highest, minus, never, operand
from sim.engine.oracle.rules.dice import Dice, Stream
from sim.engine.oracle.rules.state import Fighter, State


@lru_cache(maxsize=1 << 14)
def stream_number(stream: Stream) -> int:
    """The stream's part of a die's address: a hash of what the dice are for, and who throws them.

    With 52 bits, two of even 10,000 streams in one turn are the same once in 90 million plans.
    """
    (side, position), *what_for = stream
    digest = blake2b(repr(what_for).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 12 << 11 | position << 1 | side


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

    def pick_once(self, stream: Stream, among: Value) -> Value:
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
