"""Trace an action, to find the bounds of its numbers and the program that its kernel runs.

Formulas are lowered to the ops of `ir`, as Oracle's are. Each roll and each `when` gets a tape of
its own, whose inputs are the counters with the bounds that they have at that point. Between tapes
stand the action's own ops, which set trials aside and bring them back. Repeats are written out.

A *register* is a row with one trial in each lane. The first registers hold the counters, each less
its offset, then the rolls made, and then the results. The others hold the parts of formulas.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

from sim.engine.ir import ops, signed
from sim.engine.ir.formula import Formula, Name, Operation
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import WIDEST, Tape, Value, highest, operand
from sim.engine.kannagara.action.steps import Action, Condition, Roll, Step, play, value
from sim.engine.kannagara.pool import Pool, dice_thrown
from sim.engine.measures import Measure

# As in `ops`, a line of code is (op, out, a, b, c, ...), and its first operands are registers.
THROW = 64  # Throw a dice and keep b, the lowest if c. Then: the pool's number, and which repeat.
LONG_DIVIDE = 65  # as `ops.DIVIDE`, for numbers of more than 16 bits
SET = 66  # `out` becomes a. Only this op leaves alone the lanes after those in play.
KEEP_IF = 67  # Only the trials where a isn't 0 stay in play.
ENTER, LEAVE = 68, 69  # a step at depth a. Leaving it brings back the trials that were set aside.

_LARGEST_PART = 10**18  # of a formula, so that it fits 64 bits
_ROLLS = "rolls"  # No counter may have this name.
_MIRRORED = {"<": ">", "<=": ">=", "==": "==", ">=": "<=", ">": "<"}

_Bounds: TypeAlias = dict[Any, tuple[int, int]]


class Program(NamedTuple):
    lines: list[tuple[int, ...]]
    registers: int
    depth: int  # of the deepest step
    highest: int  # No register holds more.
    most_dice: int  # in one pool
    highest_roll: int  # No die, no sum of dice and no doubled number of dice is more.


class Limits(NamedTuple):
    dice: float = float("inf")  # in one pool
    counter: float = float("inf")  # either way from 0


class OverLimitError(ValueError):
    """Some number of an action could pass a limit."""

    def __init__(self, cause: str, step: Step | None) -> None:
        super().__init__(cause)
        self.step = step  # None for the action's `success`


def with_bounds(action: Action, limits: Limits) -> Action:
    """The action, with `offsets` and `may_succeed` filled in. Raises OverLimitError."""
    tracer = _Tracer(action, limits)
    offsets = tuple(tracer.offsets[name] for name in action.counters)
    return action._replace(offsets=offsets, may_succeed=tracer.bounds[Measure.SUCCESS][1] > 0)


@lru_cache(maxsize=256)
def program_for(action: Action) -> Program:
    """The program of an action that has its offsets."""
    tracer = _Tracer(action, Limits())
    sizes = tracer.registers, tracer.deepest, tracer.highest, tracer.most_dice, tracer.highest_roll
    return Program(tracer.lines, *sizes)


class _Tracer:
    """A `Player` whose one trial stands for all that could happen. Making it plays the action.

    An offset is lowered when a counter could go below it, which spoils the lines written so far. So
    only a tracer that was given the final offsets has a program that can be run.
    """

    def __init__(self, action: Action, limits: Limits) -> None:
        self.limits = limits
        self.step: Step | None = None
        keys: list[Any] = [*action.counters, _ROLLS, *action.results]
        self.rows = {key: row for row, key in enumerate(keys)}
        self.offsets = dict(zip_longest(self.rows, action.offsets, fillvalue=0))
        self.bounds: _Bounds = {}
        self.aside: list[_Bounds] = []  # the bounds of the trials that the current step set aside
        self.lines: list[tuple[int, ...]] = []
        self.registers, self.depth, self.deepest = len(self.rows), 0, 0
        self.highest = self.most_dice = self.highest_roll = 0
        self.arithmetic = {symbol: partial(self._apply, symbol) for symbol in signed.ARITHMETIC}
        self._set(Tape(), dict(zip(action.counters, action.start, strict=True)) | {_ROLLS: 0})
        play(action.steps, self)
        self.step, (tape, inputs) = None, self._new_tape()
        self._set(tape, {code: self._value(each, inputs) for code, each in action.results.items()})

    @contextmanager
    def within_step(self) -> Iterator[None]:
        outer, self.aside = self.aside, []
        self.lines.append((ENTER, 0, self.depth))
        self.depth += 1
        self.deepest = max(self.deepest, self.depth)
        yield
        self.depth -= 1
        self.lines.append((LEAVE, 0, self.depth))
        for other in self.aside:
            self.bounds = {
                name: (min(low, other[name][0]), max(high, other[name][1]))
                for name, (low, high) in self.bounds.items()
            }
        self.aside = outer

    def keep_if(self, when: Condition, step: Step) -> bool:
        self.step, (tape, inputs) = step, self._new_tape()
        holds, before = signed.is_true(self._value(when.formula, inputs)), dict(self.bounds)
        may_hold = bool(highest(holds)) and self._assume(when.formula)
        if not may_hold:
            self.bounds = before
        elif not isinstance(holds, int):
            self.aside.append(before)
            self.lines.append((KEEP_IF, 0, *self._write(tape, [holds])))
        return may_hold

    def roll(self, roll: Roll, nth: int, step: Step) -> None:
        self.step, (tape, inputs) = step, self._new_tape()
        self._value(roll.difficulty or 0, self._new_tape()[1])  # This holds it to the limits.
        size = [signed.at_least_zero(self._value(formula, inputs)) for formula in roll.size]
        totals = [
            self._throw(tape, pool, size, number, nth)
            for number, pool in enumerate(roll.dice.pools, roll.number)
        ]
        new = roll.new_counters(inputs, roll.dice.total(totals, self.arithmetic), self.arithmetic)
        for name, number in new.items():
            if abs(furthest := max(signed.bounds(number), key=abs)) > self.limits.counter:
                self._refuse(f"{name} could reach {furthest:,}", self.limits.counter)
        self._set(tape, new | ({_ROLLS: self._apply("+", inputs[_ROLLS], 1)} if totals else {}))

    def _throw(self, tape: Tape, pool: Pool, size: list[Value], number: int, nth: int) -> Number:
        """The total of one pool."""
        dice, keep, lowest = pool.dice, size[1] if size else pool.keep, int(pool.lowest)
        if size:
            dice, lowest = dice_thrown(size[0], keep, self.arithmetic)
        thrown = signed.at_least_zero(dice)
        if highest(thrown) > self.limits.dice:
            self._refuse(f"this could roll {highest(thrown):,} dice", self.limits.dice)
        low, high = signed.bounds(keep)[0] * (not pool.counted), highest(keep) * pool.top_score
        self.most_dice = max(self.most_dice, highest(thrown))
        self.highest_roll = max(self.highest_roll, high, pool.top, 2 * highest(thrown))
        kept = tape.record((THROW, *map(operand, (thrown, keep, lowest)), number, nth), low, high)
        factor, offset = pool.scale
        return self._apply("+", self._apply("*", kept, factor), offset)

    def _new_tape(self) -> tuple[Tape, dict[str, Number]]:
        """A new tape, and the counters as its inputs, with the bounds that they now have."""
        tape, inputs = Tape(widest=2**63 - 1), {}
        for name, (low, high) in self.bounds.items():
            offset = self.offsets[name]
            field = tape.record((ops.FIELD, self.rows[name]), low - offset, high - offset)
            inputs[name] = signed.shifted(field, offset)
        return tape, inputs

    def _value(self, formula: Formula, inputs: Mapping[str, Number]) -> Number:
        found: Number = value(formula, inputs, self.arithmetic)
        return found

    def _apply(self, symbol: str, *operands: Number) -> Number:
        if (furthest := signed.furthest(symbol, *operands)) > _LARGEST_PART:
            self._refuse(f"a part of a formula could reach {furthest:,}", _LARGEST_PART)
        result: Number = signed.ARITHMETIC[symbol](*operands)
        return result

    def _set(self, tape: Tape, numbers: Mapping[Any, Number]) -> None:
        """End a tape by setting some registers, all at once."""
        stored = []
        for name, number in numbers.items():
            self.bounds[name] = low, _ = signed.bounds(number)
            self.offsets[name] = min(self.offsets[name], low)
            stored.append(signed.at_least_zero(self._apply("-", number, self.offsets[name])))
        for name, register in zip(numbers, self._write(tape, stored), strict=True):
            self.lines.append((SET, self.rows[name], register))

    def _write(self, tape: Tape, results: list[Value]) -> list[int]:
        """Turn a tape into lines, and return the register of each result.

        A result that is simply a counter is copied, because that counter may be set first.
        """
        homes: dict[int, int] = {}
        highs, unused = [each.high for each in tape.steps.values()], len(self.rows)

        def write(high: int, op: int, *operands: int) -> int:
            nonlocal unused
            self.lines.append((op, unused, *operands))
            unused += 1
            self.highest, self.registers = max(self.highest, high), max(self.registers, unused)
            return unused - 1

        def home(k: int) -> int:
            if k not in homes:  # It is a constant.
                homes[k] = write(~k, ops.FILL, ~k)
            return homes[k]

        for k, (op, *operands) in enumerate(tape.steps):
            if op == ops.FIELD:
                homes[k] = operands[0]
                continue
            reads = operands[: 3 if op == THROW else ops.VALUE_OPERANDS[op]]
            is_long = op == ops.DIVIDE and max(~v if v < 0 else highs[v] for v in reads) > WIDEST
            line = LONG_DIVIDE if is_long else op, *map(home, reads), *operands[len(reads) :]
            homes[k] = write(highs[k], *line)
        found = [home(operand(result)) for result in results]
        return [write(0, SET, row) if row < len(self.rows) else row for row in found]

    def _assume(self, formula: Formula) -> bool:
        """Narrow the bounds of the counters that a condition compares. Returns if it can hold."""
        if not isinstance(formula, Operation):
            return True
        if formula.operator == "and":
            return all(map(self._assume, formula.operands))
        if formula.operator not in _MIRRORED:
            return True
        (left, right), test = formula.operands, formula.operator
        return self._narrow(left, test, right) and self._narrow(right, _MIRRORED[test], left)

    def _narrow(self, counter: Formula, test: str, other: Formula) -> bool:
        if not isinstance(counter, Name):
            return True
        low, high = self.bounds[counter.word]
        least, most = signed.bounds(self._value(other, self._new_tape()[1]))
        gap = 1 if test in ("<", ">") else 0
        if test in ("<", "<=", "=="):
            high = min(high, most - gap)
        if test in (">", ">=", "=="):
            low = max(low, least + gap)
        self.bounds[counter.word] = low, high
        return low <= high

    def _refuse(self, danger: str, limit: float) -> None:
        cause = f"{danger}, which is over the limit of {limit:,}; bound it with min() or max()"
        raise OverLimitError(cause, self.step)
