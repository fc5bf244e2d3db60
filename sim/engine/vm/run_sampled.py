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
from sim.engine.vm import dice_ops
from sim.engine.vm.arithmetic import calculate, copy, fill_constants
from sim.engine.vm.assembler import GOING, Program, program_type
from sim.engine.vm.dice_ops import Address, DiceBuffers
from sim.engine.vm.ops import Op

BATCH, STRIP = 32768, 2048
ONCE = np.empty(0, np.uint8)  # The schedule of a program that is not a turn of a fight.


Span: TypeAlias = tuple[int, int]


class TrialTable(NamedTuple):
    """The same trials for one or more cells of a sweep, one cell's columns after another's."""

    fields: Array  # a row a field, a column a trial
    trials: Array  # the low 32 bits of each column's trial number, and PADDING more
    turns: Array  # played so far by each column, unless this is empty
    lengths: Array  # a row a cell: how many fights have lasted each number of turns
    numbers: Array  # a row a cell: what is the same in all its trials, but isn't part of its shape
    halt: Array


class Workspace(NamedTuple):
    rows: Array
    buffers: DiceBuffers
    swaps: Array


def run(program: Program, schedule: Array, table: TrialTable, at: Address) -> None:
    """Play the trials that are GOING, a turn for each phase that `schedule` lists, or else ONCE."""
    dtype = table.fields.dtype.type
    workspace = _workspace(-(-program.rows // 16) * 16, -(-program.most_dice // 16) * 16, dtype)
    _run[dtype](program, schedule, table, workspace, at)
    stop_if_halted(table.halt)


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
    for k in range(len(program.fields)):
        if program.reads[k]:
            copy(table.fields[program.fields[k]][first:], workspace.rows[k][:live])
    _, words, fractions, held, faces = workspace.buffers
    for slot in range(len(held)):
        held[slot, 0] = held[slot, 1] = -1
    return DiceBuffers(table.trials[first:], words, fractions, held, faces)


@helper
def _store(fields: Array, results: Array, table: TrialTable, rows: Array, span: Span) -> None:
    for k in range(len(fields)):
        if results[k] != k:
            copy(rows[results[k]], table.fields[fields[k]][span[0] : span[1]])


@helper
def _sweep(
    program: Program, phase: int, table: TrialTable, workspace: Workspace, at: Address, span: Span
) -> None:
    """Run one phase on some columns, strip by strip.

    Its loops stay in one function: each level of calls above the steps adds seconds of compiling.
    """
    code, rows = program.code[program.starts[phase] : program.starts[phase + 1]], workspace.rows
    for first in range(span[0], span[1], STRIP):
        if table.halt[0]:
            return
        live = min(STRIP, span[1] - first)
        buffers, lanes, rolled = (
            _load(program, table, workspace, first, live),
            dice_ops.padded(live),
            0,
        )
        for k in range(len(code)):
            step = code[k]
            if step[0] < Op.ROLL.value:
                calculate(step, rows, lanes)
            elif step[0] == Op.ROLL:
                rolled = dice_ops.roll(step, rows, buffers, at, live)
            elif step[0] == Op.COUNT:
                dice_ops.count(step, rows, buffers.faces[: max(rolled, 1)], lanes)
            else:
                dice_ops.pick(step, rows, buffers, at, lanes)
        _store(program.fields, program.results[phase], table, rows, (first, first + live))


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
def _compact(table: TrialTable, swaps: Array, span: Span, veterans: bool) -> int:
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
        if veterans:  # In a first fight, all have played the same number of turns.
            _swap(table.turns[first:], gaps, back)
    return first + int(staying)


def _signature(dtype: Any) -> Any:
    columns = (array(np.uint32), array(np.int32), *[array(np.int64, 2)] * 2, array(np.uint8))
    table = types.NamedTuple((array(dtype, 2), *columns), TrialTable)
    workspace = types.NamedTuple(
        (array(dtype, 2), dice_ops.buffers_type(dtype), array(np.uint16, 2)), Workspace
    )
    return program_type(), array(np.uint8), table, workspace, dice_ops.address_type()


@twin_kernels(_signature, np.uint8, np.uint16, meanwhile=[count_values])
def _run(
    program: Program, schedule: Array, table: TrialTable, workspace: Workspace, at: Address
) -> None:
    fights, veterans = len(schedule) > 0, at.fight > 0
    width = table.fields.shape[1] // len(table.numbers)
    for cell in range(len(table.numbers)):
        fill_constants(program.code[: program.starts[0]], table.numbers[cell], workspace.rows)
        for first in range(cell * width, (cell + 1) * width, BATCH):
            stop, turn = min(first + BATCH, (cell + 1) * width), 0
            if fights and veterans:  # Adventures that have ended sit this fight out.
                stop = _compact(table, workspace.swaps, (first, stop), veterans)
            while stop > first and not table.halt[0]:
                phase, turn = schedule[turn] if fights else 0, turn + 1
                now = Address(at.seed, at.trial, at.fight, turn)
                _sweep(program, phase, table, workspace, now, (first, stop))
                if not fights:
                    break
                going = first
                if turn < len(schedule):
                    going = _compact(table, workspace.swaps, (first, stop), veterans)
                table.lengths[cell, turn] += stop - going
                stopped, stop = table.turns[going:stop], going
                for i in range(len(stopped)):
                    stopped[i] += turn
