"""Run a program's code once on a *strip*: as many lanes as fit the processor's nearest caches."""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.backends import dice_ops
from sim.engine.backends.arithmetic import LANES, calculate, constant_of
from sim.engine.backends.dice_ops import CELLS, DiceBuffers, Lanes
from sim.engine.ir import ops
from sim.engine.ir.assembler import Program, program_type
from sim.engine.runtime.arrays import Array, kept_by_thread, rounded_up, scratch
from sim.engine.runtime.compaction import row_sum
from sim.engine.runtime.jit import array, inline, vector_helper
from sim.engine.runtime.simd import call_at, convert, filled, load, store, where

STRIP = 2048  # lanes


class Fields(NamedTuple):
    """The fields of a table, as the kernel takes them. `table.Table` describes its columns."""

    narrow: Array  # a row of bytes for each field;
    wide: Array  # or else, if `narrow` has no rows, of 16 bits


class Machine(NamedTuple):
    """A program, with all that running it on a strip needs."""

    program: Program
    native: int  # the address of its compiled arithmetic, or 0
    rows: Array  # one for each register, and then some spare ones
    playing: Array  # a flag for each lane, if they are spread: whether its results count
    dice: DiceBuffers
    totals: Array  # a row for each total that the program records, and a column for each cell


def room_for(program: Program, dtype: type) -> tuple[Array, Array, DiceBuffers]:
    """The rows, flags and buffers of a Machine."""
    return _room(rounded_up(program.registers + 1, 256), dtype)


@kept_by_thread
def _room(rows: int, dtype: type) -> tuple[Array, Array, DiceBuffers]:
    playing = scratch(dtype, 1, STRIP)[0]
    return scratch(dtype, rows, STRIP + LANES), playing, dice_ops.new_buffers(STRIP)


def machine_type(dtype: Any) -> Any:
    room = array(dtype, 2), array(dtype), dice_ops.buffers_type()
    return types.NamedTuple((program_type(), types.int64, *room, array(np.int64, 2)), Machine)


@vector_helper
def read_field(fields: Fields, field: int, first: int, vectors: Array, row: Array) -> None:
    """Copy some vectors of a field into a row. They are counted from the column `first`."""
    narrow, wide = fields
    for k in range(len(vectors)):
        at = field, first + CELLS * np.int64(vectors[k])
        if len(narrow):
            store(row, CELLS * k, load(narrow, at, CELLS))
        else:
            store(row, CELLS * k, load(wide, at, CELLS))


@vector_helper
def write_field(
    fields: Fields, field: int, first: int, vectors: Array, row: Array, mask: Array
) -> None:
    """The reverse of `read_field`, in the lanes that are flagged in `mask`."""
    narrow, wide = fields
    for k in range(len(vectors)):
        at = field, first + CELLS * np.int64(vectors[k])
        new, flags = load(row, CELLS * k, CELLS), load(mask, CELLS * k, CELLS) != 0
        if len(narrow):
            store(narrow, at, where(flags, convert(new, narrow), load(narrow, at, CELLS)))
        else:
            store(wide, at, where(flags, convert(new, wide), load(wide, at, CELLS)))


@vector_helper
def fill_constants(program: Program, numbers: Array, turn: int, rows: Array, lanes: int) -> None:
    """Run the lines that no dice change. `numbers` has a row for the one cell, or for CELLS."""
    for k in range(program.constants):
        line = program.code[k]
        out = line[1]
        for cell in range(len(numbers)):
            rows[out, cell] = constant_of(line, numbers[cell], turn)
        is_spread = len(numbers) > 1
        values = load(rows, (out, 0), CELLS) if is_spread else filled(rows[out, 0], rows, CELLS)
        for i in range(0, min(lanes, STRIP), CELLS):
            store(rows, (out, i), values)


@vector_helper
def run_strip(machine: Machine, lanes: Lanes, cell: int) -> None:
    """Run the rest of the code. The first lane is of this cell."""
    code, rows, native = machine.program.code, machine.rows, machine.native
    live, k = lanes.trials * lanes.spread, machine.program.constants
    dice_ops.forget_blocks(machine.dice)
    while k < len(code):
        line = code[k]
        if line[0] < ops.RECORD:
            k = call_at(native, rows, k, live) if native else calculate(code, k, rows, live)
            continue
        if line[0] == ops.COUNT:
            k += k + 1 < len(code) and _count_same_dice(line, code[k + 1])
            dice_ops.count(line, code[k], rows, lanes, machine.dice)
        elif line[0] == ops.PICK:
            dice_ops.pick(line, rows, lanes, machine.dice)
        elif lanes.spread == 1:
            machine.totals[line[3], cell] += row_sum(rows[line[2]], live)
        else:
            sums, at = filled(0, np.uint32, CELLS), (line[3], cell)
            for i in range(0, live, CELLS):
                counted = load(rows, (line[2], i), CELLS) & 0 - load(machine.playing, i, CELLS)
                sums = sums + convert(counted, np.uint32)
            store(machine.totals, at, load(machine.totals, at, CELLS) + convert(sums, np.int64))
        k += 1


@inline
def _count_same_dice(one: Array, other: Array) -> bool:
    same: bool = (one[0], one[2], one[3], one[4]) == (other[0], other[2], other[3], other[4])
    return same
