"""From a tape to a program: drop the steps that nothing needs, and give the rest their registers.

Between programs, trials rest in a *table*: a column a trial, and a row for each *field* of its
state. A program works in *registers*, which are rows of its own. It loads some fields into the
first of them, runs its code, and stores some registers as fields.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.arrays import Array
from sim.engine.jit import array
from sim.engine.vm import ops
from sim.engine.vm.ops import VALUE_OPERANDS, WIDTH
from sim.engine.vm.tracer import Step, Tape, Value, operand

GOING = 0  # The field that tells whether a trial plays another turn.
_BLANK = (0,) * WIDTH


class Program(NamedTuple):
    code: Array  # a line a step
    constants: int  # how many of the first lines are the same in every lane
    loads: Array  # the field that each of the first registers starts as
    stores: Array  # a line (register, field) for each field that changes
    registers: int
    most_dice: int  # in one roll
    highest: int  # the largest value that any step can yield
    totals: int  # how many it records


def program_type() -> Any:
    line, lines, number = array(np.int64), array(np.int64, 2), types.int64
    return types.NamedTuple((lines, number, line, lines, number, number, number, number), Program)


def assemble(tape: Tape, results: Mapping[int, Value], totals: Sequence[Value] = ()) -> Program:
    """`results` says what some fields become. Each of `totals` is added up over all the trials."""
    steps = tape.steps + [(ops.RECORD, operand(value), k) for k, value in enumerate(totals)]
    stored = {field: operand(value) for field, value in results.items()}
    stored = {f: k for f, k in stored.items() if k < 0 or steps[k] != (ops.FIELD, f)}
    needed, last_use = _needed(steps, {*stored.values(), *range(len(tape.steps), len(steps))})
    fields = [k for k in needed if k >= 0 and steps[k][0] == ops.FIELD]
    constants = [k for k in needed if k < 0 or ops.FIELD < steps[k][0] <= ops.TURN]
    work = [k for k in needed if k >= 0 and steps[k][0] > ops.TURN]
    if any(steps[k][0] == ops.BINOMIAL for k in work):
        work, last_use = _arithmetic_first(steps, work)
    homes = {k: register for register, k in enumerate(fields + constants)}
    code = [_constant_line(steps, k, homes[k]) for k in constants]
    for k in (*homes, *stored.values()):
        last_use[k] = -1  # never free
    registers = _allocate(steps, work, last_use, homes, code)
    highs = {k: ~k if k < 0 else tape.values[k].high for k in needed if k < len(tape.steps)}
    rolls = [highs[k] for k in work if steps[k][0] in (ops.ROLL, ops.BINOMIAL)]
    return Program(
        code=np.array([line + _BLANK[len(line) :] for line in code], np.int64).reshape(-1, WIDTH),
        constants=len(constants),
        loads=np.array([steps[k][1] for k in fields], np.int64),
        stores=np.array([(homes[k], f) for f, k in stored.items()], np.int64).reshape(-1, 2),
        registers=registers,
        most_dice=max(rolls, default=0),
        highest=max(highs.values(), default=0),
        totals=len(totals),
    )


def _operands(step: Step) -> Step:
    return step[1 : 1 + VALUE_OPERANDS[step[0]]]


def _constant_line(steps: list[Step], k: int, register: int) -> Step:
    return (ops.FILL, register, ~k) if k < 0 else (steps[k][0], register, *steps[k][1:])


def _needed(steps: list[Step], wanted: set[int]) -> tuple[list[int], dict[int, int]]:
    """The wanted values and all that they depend on, in order; and the last step to read each."""
    last_use = dict.fromkeys(wanted, -1)
    for k in range(len(steps) - 1, -1, -1):
        if k in last_use:
            for value in _operands(steps[k]):
                if value not in last_use:
                    last_use[value] = k
    return sorted(last_use), last_use


def _arithmetic_first(steps: list[Step], work: list[int]) -> tuple[list[int], dict[int, int]]:
    """For exact runs, do each step as soon as its dice are known, so that lanes merge early."""
    waits_for: dict[int, int] = {}
    for k in work:
        waited = [waits_for.get(value, -1) for value in _operands(steps[k])]
        waits_for[k] = k if steps[k][0] >= ops.PICK else max(waited)
    work = sorted(work, key=waits_for.__getitem__)
    return work, {value: k for k in work for value in _operands(steps[k])}


def _allocate(
    steps: list[Step],
    work: list[int],
    last_use: dict[int, int],
    homes: dict[int, int],
    code: list[Step],
) -> int:
    """Adds a register to `homes` and a line to `code` for each step. Returns the registers used.

    It reuses the register freed last, which is still in the cache. A step never writes to a
    register that it reads, as the dice steps go through their lanes more than once.
    """
    registers = len(homes)
    free: list[int] = []
    for k in work:
        step = steps[k]
        if not free:
            free.append(registers)
            registers += 1
        homes[k] = free.pop()
        values = _operands(step)
        code.append((step[0], homes[k], *[homes[v] for v in values], *step[1 + len(values) :]))
        for value in values:
            if last_use[value] == k:
                last_use[value] = -1
                free.append(homes[value])
    return registers
