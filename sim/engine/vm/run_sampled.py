"""Run programs over a table of trials, really rolling the dice.

A *batch* of columns plays its fight together, and each turn goes through it in *strips* that fit
the processor's nearest caches. After each turn, the trials that have stopped trade columns with
those at the back that go on. So the columns end up shuffled, and each carries its trial number.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types

from sim.engine.arrays import Array
from sim.engine.halt import stop_if_halted
from sim.engine.jit import array, helper, inline, twin_kernels
from sim.engine.scratch import kept_by_thread, scratch
from sim.engine.tally import count_values
from sim.engine.vm import dice_ops, ops
from sim.engine.vm.arithmetic import calculate, copy, fill_constants
from sim.engine.vm.assembler import GOING, Program, program_type
from sim.engine.vm.dice_ops import Address, DiceBuffers

BATCH, STRIP = 32768, 2048


LAST_TURN = 0  # Where in a cell's numbers a fight's last turn is.

Span: TypeAlias = tuple[int, int]


class TrialTable(NamedTuple):
    """The same trials for one or more cells of a sweep, one cell's columns after another's."""

    fields: Array  # a row a field, a column a trial
    trials: Array  # the low 32 bits of each column's trial number, and PADDING more
    turns: Array  # played so far by each column; empty if all play one fight and nobody asks
    lengths: Array  # a row a cell: how many fights have lasted each number of turns
    numbers: Array  # a row a cell: what is the same in all its trials, but isn't part of its shape
    halt: Array


class Workspace(NamedTuple):
    rows: Array
    buffers: DiceBuffers
    swaps: Array


def run(program: Program, table: TrialTable, at: Address, fight: bool) -> Array:
    """Run a program once on every trial or, in a `fight`, once a turn on those that are GOING.

    Returns the totals that the program records, with a row for each cell.
    """
    dtype = table.fields.dtype.type
    workspace = _workspace(
        -(-program.registers // 16) * 16, -(-program.most_dice // 16) * 16, dtype
    )
    totals = np.zeros((len(table.numbers), program.totals), np.int64)
    _run[dtype](program, table, workspace, at, fight, totals)
    stop_if_halted(table.halt)
    return totals


@kept_by_thread
def _workspace(rows: int, most_dice: int, dtype: type) -> Workspace:
    slots = max(most_dice, 1) * dice_ops.PURPOSES  # With many sides, each die needs a handful.
    buffers = DiceBuffers(
        trials=np.empty(0, np.uint32),
        words=scratch(np.uint32, 2 * slots, STRIP),
        fractions=scratch(np.uint16, slots, STRIP),
        held=np.empty((slots, 2), np.int64),
        faces=scratch(dtype, most_dice, STRIP),
    )
    return Workspace(scratch(dtype, rows, STRIP), buffers, scratch(np.uint16, 2, BATCH))


@helper
def _load(
    program: Program, table: TrialTable, workspace: Workspace, first: int, live: int
) -> DiceBuffers:
    for k in range(len(program.loads)):
        copy(table.fields[program.loads[k]][first:], workspace.rows[k][:live])
    _, words, fractions, held, faces = workspace.buffers
    for slot in range(len(held)):
        held[slot, 0] = held[slot, 1] = -1
    return DiceBuffers(table.trials[first:], words, fractions, held, faces)


@helper
def _run_strips(
    program: Program,
    table: TrialTable,
    workspace: Workspace,
    at: Address,
    span: Span,
    totals: Array,
) -> None:
    """Run the program once on some columns, strip by strip.

    Its loops stay in one function: each level of calls above the steps adds seconds of compiling.
    """
    code, rows, stores = program.code[program.constants :], workspace.rows, program.stores
    for first in range(span[0], span[1], STRIP):
        if table.halt[0]:
            return
        live = min(STRIP, span[1] - first)
        buffers = _load(program, table, workspace, first, live)
        lanes, rolled = dice_ops.padded(live), 0
        for k in range(len(code)):
            step = code[k]
            if step[0] < ops.RECORD:
                calculate(step, rows, lanes)
            elif step[0] == ops.RECORD:
                for value in rows[step[2]][:live]:
                    totals[step[3]] += value
            elif step[0] == ops.ROLL:
                rolled = dice_ops.roll(step, rows, buffers, at, live)
            elif step[0] == ops.COUNT:
                dice_ops.count(step, rows, buffers.faces[: max(rolled, 1)], lanes)
            else:
                dice_ops.pick(step, rows, buffers, at, lanes)
        for k in range(len(stores)):
            copy(rows[stores[k, 0]], table.fields[stores[k, 1]][first : first + live])


@inline
def _find(flags: Array, wanted: int, first: Any, found: Array) -> int:
    """List the lanes, from `first` on, whose flag is as wanted, with no branch to mispredict."""
    count = np.uint64(0)
    for i in range(np.uint64(first), np.uint64(len(flags))):
        found[count] = i
        count += np.uint64(flags[i]) ^ np.uint64(1 - wanted)
    return int(np.int64(count))


@inline
def _swap(row: Array, these: Array, those: Array) -> None:
    """In four far-apart runs at once: a load stalls behind a store to a neighbouring byte."""
    quarter = len(these) // 4
    for i in range(quarter):
        for run in range(4):
            one, other = these[i + run * quarter], those[i + run * quarter]
            row[one], row[other] = row[other], row[one]
    for i in range(4 * quarter, len(these)):
        row[these[i]], row[those[i]] = row[those[i]], row[these[i]]


@helper
def _compact(table: TrialTable, swaps: Array, span: Span) -> int:
    """Bring the columns that are going to the front of the span, and return where they end."""
    first, going = span[0], table.fields[GOING][span[0] : span[1]]
    staying = np.uint16(0)
    for i in range(len(going)):
        staying = np.uint16(staying + going[i])
    back = swaps[0][: _find(going, 1, staying, swaps[0])]
    if len(back):
        gaps = swaps[1][: _find(going[:staying], 0, 0, swaps[1])]
        for field in range(GOING + 1, len(table.fields)):
            _swap(table.fields[field][first:], gaps, back)
        _swap(table.trials[first:], gaps, back)
        if len(table.turns):
            _swap(table.turns[first:], gaps, back)
    return first + int(staying)


def _signature(dtype: Any) -> Any:
    columns = (array(np.uint32), array(np.int32), *[array(np.int64, 2)] * 2, array(np.uint8))
    table = types.NamedTuple((array(dtype, 2), *columns), TrialTable)
    parts = (array(dtype, 2), dice_ops.buffers_type(dtype), array(np.uint16, 2))
    workspace, address = types.NamedTuple(parts, Workspace), dice_ops.address_type()
    return program_type(), table, workspace, address, types.boolean, array(np.int64, 2)


@twin_kernels(_signature, np.uint8, np.uint16, meanwhile=[count_values])
def _run(
    program: Program,
    table: TrialTable,
    workspace: Workspace,
    at: Address,
    fight: bool,
    totals: Array,
) -> None:
    width, constants = (
        table.fields.shape[1] // len(table.numbers),
        program.code[: program.constants],
    )
    for cell in range(len(table.numbers)):
        numbers = table.numbers[cell]
        for first in range(cell * width, (cell + 1) * width, BATCH):
            stop, turn = min(first + BATCH, (cell + 1) * width), 0
            if fight and len(table.turns):  # Some trials may sit this fight out.
                stop = _compact(table, workspace.swaps, (first, stop))
            while stop > first and not table.halt[0]:
                turn += 1
                fill_constants(constants, numbers, turn, workspace.rows)
                now = Address(at.seed, at.trial, at.fight, turn)
                _run_strips(program, table, workspace, now, (first, stop), totals[cell])
                if not fight:
                    break
                going = first
                if turn < numbers[LAST_TURN]:
                    going = _compact(table, workspace.swaps, (first, stop))
                table.lengths[cell, turn] += stop - going
                stopped, stop = table.turns[going:stop], going
                for i in range(len(stopped)):
                    stopped[i] += turn
