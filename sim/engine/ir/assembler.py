"""From a tape to a program: drop the steps that nothing needs, and give the rest their registers.

Between programs, trials rest in a *table*: a column a trial, and a row for each *field* of its
state. A program works in *registers*, which are rows of its own. It loads some fields into
them, runs its code, and stores some of them as fields.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.ir import ops
from sim.engine.ir.ops import VALUE_OPERANDS, WIDTH
from sim.engine.ir.tracer import Step, Tape, Value, operand
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import array

GOING = 0  # The field that tells whether a trial plays another turn.
_PADDING = [(0,) * (WIDTH - 1 - length) for length in range(WIDTH)]  # by the length of a step


class Program(NamedTuple):
    code: Array  # a line a step
    constants: int  # how many of the first lines are the same in every lane
    loads: Array  # a line (register, field) for each field that is read
    stores: Array  # a line (register, field) for each field that changes
    registers: int
    most_dice: int  # in one BINOMIAL
    highest: int  # the largest value that any step can yield
    totals: int  # how many it records


def program_type() -> Any:
    lines, number = array(np.int64, 2), types.int64
    return types.NamedTuple((lines, number, lines, lines, number, number, number, number), Program)


def assemble(tape: Tape, results: Mapping[int, Value], totals: Sequence[Value] = ()) -> Program:
    """`results` says what some fields become. Each of `totals` is added up over all the trials."""
    values = list(tape.steps.values())
    steps = [*tape.steps, *((ops.RECORD, operand(value), k) for k, value in enumerate(totals))]
    stored = {field: operand(value) for field, value in results.items()}
    stored = {f: k for f, k in stored.items() if k < 0 or steps[k] != (ops.FIELD, f)}
    rolls = [k for k, step in enumerate(steps) if step[0] == ops.BINOMIAL]
    work = _arithmetic_first(steps) if rolls else range(len(steps))
    registers = _Registers(steps, [*stored.values(), *range(len(values), len(steps))])
    lines, homes = registers.allocate(work), registers.homes
    constants = [_constant_line(steps, k, homes[k]) for k in registers.constants]
    highs = [~k if k < 0 else values[k].high for k in homes if k < len(values)]
    return Program(
        code=np.vstack([_table(constants, WIDTH), lines]),
        constants=len(constants),
        loads=_table([(homes[k], steps[k][1]) for k in registers.fields], 2),
        stores=_table([(homes[k], field) for field, k in stored.items()], 2),
        registers=registers.count,
        most_dice=int(max((values[k].high for k in rolls if k in homes), default=0)),
        highest=int(max(highs, default=0)),  # It may be a flag or an Outcome.
        totals=len(totals),
    )


def _table(lines: list[Step], width: int) -> Array:
    return np.fromiter(chain.from_iterable(lines), np.int64, len(lines) * width).reshape(-1, width)


def _constant_line(steps: list[Step], k: int, register: int) -> Step:
    step = (ops.FILL, ~k) if k < 0 else steps[k]
    return (step[0], register, *step[1:], *_PADDING[len(step)])


def _arithmetic_first(steps: list[Step]) -> list[int]:
    """For exact runs, do each step as soon as its dice are known, so that lanes merge early."""
    work = [k for k, step in enumerate(steps) if step[0] > ops.TURN]
    waits_for: dict[int, int] = {}
    for k in work:
        op, *operands = steps[k]
        waited = [waits_for.get(value, -1) for value in operands[: VALUE_OPERANDS[op]]]
        waits_for[k] = k if op >= ops.PICK else max(waited)
    return sorted(work, key=waits_for.__getitem__)


class _Registers:
    """Hands out registers from a program's end to its start, and only to values that are needed.

    Seen that way, a value takes a register where it is last read, and frees it where it is made.
    The register freed last is taken first, as it is still in the cache. A constant is filled in
    once for many strips of lanes, so it shares its register with nothing.
    """

    def __init__(self, steps: list[Step], results: Iterable[int]) -> None:
        self.homes: dict[int, int] = {}  # the register of each value that is needed
        self.constants: list[int] = []
        self.fields: list[int] = []
        self.count = 0
        self._steps = steps
        self._free: list[int] = []
        for value in dict.fromkeys(results):
            self._take(value)

    def allocate(self, work: Sequence[int]) -> Array:
        """The lines of those steps that are needed. None writes to a register that it reads.

        Nearly all steps have two values for operands, so those take the shortest way.
        """
        homes, steps, free, take = self.homes, self._steps, self._free, self._take
        starts: list[int] = []  # the first four numbers of each line
        others: dict[int, Step] = {}  # by their places among those
        for k in reversed(work):
            if k not in homes or (step := steps[k])[0] <= ops.TURN:
                continue
            if VALUE_OPERANDS[step[0]] == 2:
                op, a, b = step
                a = homes[a] if a in homes else take(a)
                starts += (op, homes[k], a, homes[b] if b in homes else take(b))
            else:
                end = 1 + VALUE_OPERANDS[step[0]]
                read = [homes[v] if v in homes else take(v) for v in step[1:end]]
                others[len(starts) // 4] = (
                    step[0],
                    homes[k],
                    *read,
                    *step[end:],
                    *_PADDING[len(step)],
                )
                starts += (0, 0, 0, 0)
            free.append(homes[k])
        lines = np.zeros((len(starts) // 4, WIDTH), np.int64)
        lines[:, :4] = np.array(starts, np.int64).reshape(-1, 4)
        lines[list(others)] = _table(list(others.values()), WIDTH)
        return lines[::-1]

    def _take(self, value: int) -> int:
        op = ops.FILL if value < 0 else self._steps[value][0]
        is_constant = ops.FIELD < op <= ops.TURN
        if op <= ops.TURN:
            (self.constants if is_constant else self.fields).append(value)
        if is_constant or not self._free:
            self.homes[value] = register = self.count
            self.count += 1
        else:
            self.homes[value] = register = self._free.pop()
        return register
