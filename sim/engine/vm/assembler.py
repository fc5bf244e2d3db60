"""From a tape to a program: drop the steps that nothing needs, and give the rest their rows.

Between programs, trials rest in a *table*: a column a trial, and a row for each *field* of its
state. A program works in rows of its own. The first of those are copies of the fields that it uses.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.arrays import Array
from sim.engine.jit import array
from sim.engine.vm.ops import ROW_OPERANDS, WIDTH, Op
from sim.engine.vm.tracer import Tape, Value

GOING = 0  # The field that tells whether a trial plays another turn.
_BLANK = (0,) * WIDTH
_ROLLS = (Op.ROLL, Op.BINOMIAL)


class Program(NamedTuple):
    code: Array  # a line a step: first the constants, then each phase
    starts: Array  # where each phase starts in the code, and where the last ends
    fields: Array  # the table row that each of the first working rows stands for
    reads: Array  # whether each of those is read, and not just written
    results: Array  # for each phase and field, the working row that holds its new value
    rows: int
    most_dice: int
    highest: int  # the largest value that any step can yield


def program_type() -> Any:
    line, lines = array(np.int64), array(np.int64, 2)
    return types.NamedTuple((lines, line, line, line, lines, *[types.int64] * 3), Program)


def assemble(tape: Tape, phases: Sequence[Mapping[int, Value]]) -> Program:
    """Each phase says what some fields become. A run chooses one phase for each turn."""
    outputs = [{f: _fresh(tape, f, value) for f, value in phase.items()} for phase in phases]
    needs = [_needed(tape, output) for output in outputs]
    used = sorted(set().union(*needs))
    read = {place: tape.steps[place][1] for place in used if tape.steps[place][0] == Op.FIELD}
    was_read = set(read.values())
    fields = sorted({*was_read, *(field for output in outputs for field in output)})
    homes = {place: bisect_left(fields, field) for place, field in read.items()}
    constants = [place for place in used if Op.FILL <= tape.steps[place][0] <= Op.NUMBER]
    homes |= {place: len(fields) + k for k, place in enumerate(constants)}
    code = [(tape.steps[place][0], homes[place], *tape.steps[place][1:]) for place in constants]
    starts, results = [len(code)], []
    rows = fixed = len(fields) + len(constants)
    for output, need in zip(outputs, needs, strict=True):
        steps = [place for place in _in_order(tape, need) if place not in homes]
        lines, given, spare = _give_rows(tape, steps, set(output.values()), homes, fixed)
        code += lines
        starts.append(len(code))
        results.append([given[output[f]] if f in output else k for k, f in enumerate(fields)])
        rows = max(rows, spare)
    rolls = [tape.highs[place] for place in used if tape.steps[place][0] in _ROLLS]
    return Program(
        np.array([line + _BLANK[len(line) :] for line in code], np.int64).reshape(-1, WIDTH),
        np.array(starts, np.int64),
        np.array(fields, np.int64),
        np.array([field in was_read for field in fields], np.int64),
        np.array(results, np.int64),
        rows,
        max(rolls, default=0),
        max(tape.highs[place] for place in used),
    )


def _fresh(tape: Tape, field: int, value: Value) -> int:
    """A field that takes another field's value needs a copy, since that one changes too."""
    place = tape.place(value)
    if tape.steps[place][0] == Op.FIELD and tape.steps[place][1] != field:
        return tape.place(tape.note((Op.COPY, place), 0, tape.highs[place]))
    return place


def _operands(tape: Tape, place: int) -> tuple[int, ...]:
    step = tape.steps[place]
    return step[1 : 1 + ROW_OPERANDS[step[0]]]


def _needed(tape: Tape, output: Mapping[int, int]) -> set[int]:
    need = set(output.values())
    for place in range(max(need), -1, -1):
        if place in need:
            need.update(_operands(tape, place))
    return need


def _in_order(tape: Tape, need: set[int]) -> list[int]:
    """For weighing, do every sum as soon as its dice are known, so that lanes merge early."""
    places = sorted(need)
    if all(tape.steps[place][0] != Op.BINOMIAL for place in places):
        return places
    waits_for: dict[int, int] = {}
    for place in places:
        if tape.steps[place][0] >= Op.PICK:
            waits_for[place] = place
        else:
            waits_for[place] = max([waits_for[o] for o in _operands(tape, place)], default=-1)
    return sorted(places, key=waits_for.__getitem__)


def _give_rows(
    tape: Tape, steps: list[int], kept: set[int], homes: Mapping[int, int], spare: int
) -> tuple[list[tuple[int, ...]], dict[int, int], int]:
    """Reuse the row freed last, which is still in the cache.

    A step never writes to a row that it reads: LLVM would fall back to scalar code.
    """
    last_use = {operand: place for place in steps for operand in _operands(tape, place)}
    given, lines = dict(homes), []
    free: list[int] = []
    for place in steps:
        if not free:
            free, spare = [spare], spare + 1
        given[place] = free.pop()
        step, operands = tape.steps[place], _operands(tape, place)
        rows = [given[operand] for operand in operands]
        lines.append((step[0], given[place], *rows, *step[1 + len(rows) :]))
        for operand in set(operands):
            if last_use[operand] == place and operand not in kept and operand not in homes:
                free.append(given[operand])
    return lines, given, spare
