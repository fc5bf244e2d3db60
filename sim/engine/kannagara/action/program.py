"""Play an action once on registers, to get the program that its kernel runs.

A *register* is a row with a lane a trial. The first ones hold the counters, the rolls made and the
success. The others hold the parts of formulas. Repeats are written out.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from sim.engine.ir.formula import Arithmetic, Formula
from sim.engine.kannagara.action import rules
from sim.engine.kannagara.action.plan import Action, Condition, Roll, Step, rolls_in
from sim.engine.kannagara.rules import rerolled_faces
from sim.engine.runtime.arrays import Array

# A line of code is (op, out, a, b, ...). Unless said here, `out` becomes `a op b`: all registers.
ADD, SUBTRACT, MULTIPLY, LEAST, MOST, LESS, EQUAL = range(7)  # With a 1 after it, b is a number.
DIVIDE = 7  # b is a number
FILL = 8  # a is a number
ROLL = 9  # a and b are roll and keep. Then come the roll's number, and which repeat of it this is.
KEEP_IF = 10  # Only the trials where a isn't 0 stay in play.
SET = 11  # `out` becomes a. Only this op leaves alone the lanes that follow those in play.
ENTER, LEAVE = 12, 13  # a step at depth a. Leaving it brings back those that were set aside.
_WIDTH = 6
SIDES, EXPLOSIONS, TOP, REROLLS, REROLLED = range(5)  # Columns of `Program.dice`.


class Program(NamedTuple):
    code: Array
    dice: Array  # a line for each roll, which ends with the faces that it rerolls
    registers: int
    depth: int  # of the deepest step


@dataclass(frozen=True)
class _Register:
    number: int


_Value: TypeAlias = _Register | int


@lru_cache(maxsize=256)
def program_for(action: Action) -> Program:
    recorder = _Recorder(action.counters)
    for register, start in zip(recorder.counters.values(), action.start, strict=True):
        recorder.assign(register, start)
        recorder.free_parts()
    recorder.assign(recorder.rolls, 0)
    rules.play(action.steps, recorder)
    recorder.assign(recorder.success, recorder.truth(recorder.value(action.success.formula)))
    code = np.array([line + (0,) * (_WIDTH - len(line)) for line in recorder.lines], np.int64)
    return Program(code, _dice_of(action), recorder.registers, recorder.deepest)


def _dice_of(action: Action) -> Array:
    rolls = list(rolls_in(action.steps))
    most_rerolled = max((len(roll.die.reroll) for roll in rolls), default=0)
    lines = np.zeros((len(rolls), REROLLED + most_rerolled), np.int64)
    for roll in rolls:
        die, again = roll.die, np.flatnonzero(rerolled_faces(roll.die))
        line = die.sides, die.explosions, die.top, len(again), *again
        lines[roll.number, : len(line)] = line
    return lines


class _Recorder:
    """A `rules.Player` that writes down what it is told to do."""

    def __init__(self, counters: tuple[str, ...]) -> None:
        self.counters = {name: _Register(k) for k, name in enumerate(counters)}
        self.rolls, self.success = _Register(len(counters)), _Register(len(counters) + 1)
        self.lines: list[tuple[int, ...]] = []
        self.registers = self._in_use = len(counters) + 2
        self.deepest = self._depth = 0
        self._arithmetic = self._operators()

    @contextmanager
    def within_step(self) -> Iterator[None]:
        self.lines.append((ENTER, 0, self._depth))
        self._depth += 1
        self.deepest = max(self.deepest, self._depth)
        yield
        self._depth -= 1
        self.lines.append((LEAVE, 0, self._depth))

    def keep_if(self, when: Condition, step: Step) -> bool:
        self.lines.append((KEEP_IF, 0, self._number_of(self.value(when.formula))))
        self.free_parts()
        return True

    def roll(self, roll: Roll, nth: int, step: Step) -> None:
        if roll.sets:
            pool = [self._number_of(self.value(formula)) for formula in (roll.roll, roll.keep)]
            kept = self._new(ROLL, *pool, roll.number, nth)
            new = rules.new_counters(roll, self.counters, kept, self._arithmetic)
            # A formula that only names a counter must be copied before that counter is set.
            new = {name: self._apart_from_counters(value) for name, value in new.items()}
            for name, value in new.items():
                self.assign(self.counters[name], value)
        self.assign(self.rolls, self._apply(ADD, self.rolls, 1))
        self.free_parts()

    def value(self, formula: Formula) -> _Value:
        found: _Value = rules.value(formula, self.counters, self._arithmetic)
        return found

    def assign(self, register: _Register, value: _Value) -> None:
        self.lines.append((SET, register.number, self._number_of(value)))

    def truth(self, value: _Value) -> _Register:
        return self._no(self._no(value))

    def _operators(self) -> Arithmetic:
        """What `WHOLE_NUMBERS` means, in the kernel's few ops."""
        apply, no, truth = self._apply, self._no, self.truth
        ops = {"+": ADD, "-": SUBTRACT, "*": MULTIPLY, "min": LEAST, "max": MOST}
        return {
            **{name: partial(apply, op) for name, op in (ops | {"<": LESS, "==": EQUAL}).items()},
            "/": self._divided,
            "%": lambda a, b: apply(SUBTRACT, a, apply(MULTIPLY, self._divided(a, b), b)),
            ">": lambda a, b: apply(LESS, b, a),
            "<=": lambda a, b: no(apply(LESS, b, a)),
            ">=": lambda a, b: no(apply(LESS, a, b)),
            "!=": lambda a, b: no(apply(EQUAL, a, b)),
            "and": lambda a, b: apply(LEAST, truth(a), truth(b)),
            "or": lambda a, b: apply(MOST, truth(a), truth(b)),
            "not": no,
        }

    def _apply(self, op: int, a: _Value, b: _Value) -> _Register:
        if isinstance(b, int):
            return self._new(op, self._number_of(a), b, 1)
        return self._new(op, self._number_of(a), b.number)

    def _no(self, value: _Value) -> _Register:
        return self._apply(EQUAL, value, 0)

    def _divided(self, value: _Value, divisor: int) -> _Register:
        return self._new(DIVIDE, self._number_of(value), divisor)

    def _apart_from_counters(self, value: _Value) -> _Value:
        return self._apply(MOST, value, value) if value in self.counters.values() else value

    def _number_of(self, value: _Value) -> int:
        """Of the register that holds it."""
        return (self._new(FILL, value) if isinstance(value, int) else value).number

    def _new(self, op: int, *operands: int) -> _Register:
        register = _Register(self._in_use)
        self._in_use += 1
        self.registers = max(self.registers, self._in_use)
        self.lines.append((op, register.number, *operands))
        return register

    def free_parts(self) -> None:
        """Their registers will be used again."""
        self._in_use = self.success.number + 1
