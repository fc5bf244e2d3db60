"""Run programs over a table of trials, really rolling the dice.

A *batch* of columns plays its fight together, and each turn goes through it in *strips* that fit
the processor's nearest caches. After each turn, the trials that go on are brought to the front.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.backends import dice_ops
from sim.engine.backends.arithmetic import calculate, fill_constants
from sim.engine.backends.dice_ops import PADDING, Address, DiceBuffers
from sim.engine.ir import ops
from sim.engine.ir.assembler import GOING, Program, program_type
from sim.engine.runtime.arrays import Array, kept_by_thread, rounded_up, scratch
from sim.engine.runtime.compaction import find_swaps, row_sum, swap
from sim.engine.runtime.halt import stop_if_halted
from sim.engine.runtime.jit import array, helper, inline, kernel_for_each, variable
from sim.engine.runtime.simd import copy_lanes

BATCH, STRIP = 32_768, 1024  # columns
LAST_TURN = 0  # where in a cell's numbers a fight's last turn is


class TrialTable(NamedTuple):
    """The same trials for one or more cells of a sweep, one cell's columns after another's."""

    fields: Array  # a row a field, a column a trial, and PADDING more
    trials: Array  # the low 32 bits of each column's trial number, and PADDING more
    turns: Array  # played so far by each column; empty if all play one fight and nobody asks
    lengths: Array  # or else a row a cell: how many fights have lasted each number of turns
    numbers: Array  # a row a cell: what is the same in all its trials, but isn't part of its shape
    halt: Array


class Workspace(NamedTuple):
    registers: Array
    buffers: DiceBuffers
    swaps: Array  # two lists of columns


def run(program: Program, table: TrialTable, at: Address, fight: bool) -> Array:
    """Run a program once on every trial or, in a `fight`, once a turn on those that are GOING.

    Returns the totals that the program records, with a row for each cell.
    """
    dtype = table.fields.dtype.type
    registers, most_dice = rounded_up(program.registers, 16), rounded_up(program.most_dice, 16)
    totals = np.zeros((len(table.numbers), program.totals), np.int64)
    _run[dtype](program, table, _workspace(registers, most_dice, dtype), at, fight, totals)
    stop_if_halted(table.halt)
    return totals


@kept_by_thread
def _workspace(registers: int, most_dice: int, dtype: type) -> Workspace:
    slots = max(most_dice, 1) * dice_ops.PURPOSES  # With many sides, each die needs a handful.
    halves, held = scratch(np.uint16, 4 * slots, STRIP), np.empty(slots, np.int64)
    buffers = DiceBuffers(halves, held, scratch(dtype, most_dice, STRIP))
    rows, swaps = scratch(dtype, registers, STRIP + PADDING), scratch(np.uint16, 2, BATCH)
    return Workspace(rows, buffers, swaps)


@helper
def _run_strip(
    program: Program, rows: Array, buffers: DiceBuffers, trials: Array, at: Address, totals: Array
) -> None:
    """Run the code on the registers. `trials` has the trial of each lane, and PADDING more."""
    code, live, rolled = program.code, len(trials) - PADDING, 0
    for slot in range(len(buffers.held)):
        buffers.held[slot] = -1
    k = calculate(code, program.constants, rows, live)
    while k < len(code):
        line = code[k]
        if line[0] == ops.ROLL:
            rolled = dice_ops.roll(line, rows, buffers, trials, at)
        elif line[0] == ops.COUNT:
            dice_ops.count(line, rows, buffers.faces, rolled, live)
        elif line[0] == ops.PICK:
            dice_ops.pick(line, rows, buffers, trials, at)
        else:
            totals[line[3]] += row_sum(rows[line[2]], live)
        k = calculate(code, k + 1, rows, live)


@helper
def _compact(table: TrialTable, swaps: Array, first: int, stop: int) -> int:
    """Bring the columns that are going to the front of a span, and return where they end."""
    fields = table.fields
    going, gaps, back = find_swaps(fields[GOING][first:], stop - first, swaps)
    for field in range(GOING + 1, len(fields)):
        swap(fields[field][first:], gaps, back)
    swap(table.trials[first:], gaps, back)
    if len(table.turns):
        swap(table.turns[first:].view(np.uint32), gaps, back)
    return first + going


def _signature(dtype: Any) -> Any:
    columns = (array(np.uint32), array(np.int32), *[array(np.int64, 2)] * 2, array(np.uint8))
    table = types.NamedTuple((array(dtype, 2), *columns), TrialTable)
    parts = (array(dtype, 2), dice_ops.buffers_type(dtype), array(np.uint16, 2))
    workspace, address = types.NamedTuple(parts, Workspace), dice_ops.address_type()
    return program_type(), table, workspace, address, types.boolean, array(np.int64, 2)


@inline
def _run_once(
    program: Program,
    table: TrialTable,
    workspace: Workspace,
    at: Address,
    first: int,
    stop: int,
    totals: Array,
) -> None:
    rows, fields, loads, stores = workspace.registers, table.fields, program.loads, program.stores
    for start in range(first, stop, STRIP):
        live = min(STRIP, stop - start)
        for k in range(len(loads)):
            copy_lanes(fields, (loads[k, 1], start), rows, (loads[k, 0], 0), live)
        trials = table.trials[start : start + live + PADDING]
        _run_strip(program, rows, workspace.buffers, trials, at, totals)
        for k in range(len(stores)):
            copy_lanes(rows, (stores[k, 0], 0), fields, (stores[k, 1], start), live)
        if table.halt[0]:
            return


@kernel_for_each(_signature, np.uint8, np.uint16)
def _run(
    program: Program,
    table: TrialTable,
    workspace: Workspace,
    at: Address,
    fight: bool,
    totals: Array,
) -> None:
    width = (len(table.trials) - PADDING) // len(table.numbers)
    constants = program.code[: program.constants]
    for cell in range(len(table.numbers)):
        numbers = table.numbers[cell]
        for first in range(cell * width, (cell + 1) * width, BATCH):
            stop, turn = min(first + BATCH, (cell + 1) * width), variable(0)
            if fight and len(table.turns):  # Some trials may sit this fight out.
                stop = _compact(table, workspace.swaps, first, stop)
            while stop > first and not table.halt[0]:
                turn += 1
                lanes, now = min(STRIP, stop - first), Address(at.seed, at.trial, at.fight, turn)
                fill_constants(constants, numbers, turn, workspace.registers, lanes)
                _run_once(program, table, workspace, now, first, stop, totals[cell])
                if not fight:
                    break
                going = first
                if turn < numbers[LAST_TURN]:
                    going = _compact(table, workspace.swaps, first, stop)
                if not len(table.turns):
                    table.lengths[cell, turn] += stop - going
                stopped, stop = table.turns[going:stop], going
                for i in range(len(stopped)):
                    stopped[i] += turn
