"""The kernel that runs an action's program, on as many trials at a time as fit the cache.

The trials that are in play are always the first lanes of the registers.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.kannagara import throwing
from sim.engine.kannagara.action import program as ops
from sim.engine.kannagara.action.plan import Action
from sim.engine.kannagara.action.program import program_for
from sim.engine.kannagara.throwing import NOT_COUNTED, RUN, Address, Buffers, PoolNumbers
from sim.engine.kannagara.varying_rolling import POOL_ROWS, roll_varying
from sim.engine.runtime.arrays import SLACK, Array, kept_by_thread, rounded_up, scratch
from sim.engine.runtime.compaction import SPARE, find_swaps, swap, varies
from sim.engine.runtime.halt import stop_if_halted
from sim.engine.runtime.jit import array, helper, kernel_for_each, register_bytes
from sim.engine.runtime.simd import convert, copy_lanes, filled, least, load, most, store

# For each type of register, the type of its dice.
_DICE_TYPES: dict[type[np.signedinteger[Any]], type[np.integer[Any]]] = {
    np.int8: np.uint8,
    np.int16: np.uint8,
    np.int32: np.int32,
    np.int64: np.int32,
}
_REGISTER_BYTES = 1 << 19
_MOST_RUNS = 60  # Lanes are numbered in 16 bits. With fewer, the last trials in play cost more.
_LANES = register_bytes()
_COUNTING = np.arange(_LANES, dtype=np.uint32)


class _Table(NamedTuple):
    """Working memory for one batch of trials."""

    registers: Array
    trials: Array  # the low 32 bits of each lane's
    flags: Array
    swaps: Array
    entered: Array  # for each depth, how many trials were in play when its step began
    pools: Array  # for `roll_varying`
    buffers: Buffers


def dtype_for(action: Action) -> type[np.signedinteger[Any]]:
    """The narrowest registers that hold all its numbers, and whose dice hold its rolls."""
    return next(
        dtype
        for dtype, dice in _DICE_TYPES.items()
        if action.largest <= np.iinfo(dtype).max and action.largest_roll <= np.iinfo(dice).max
    )


def play(action: Action, at: Address, trials: int, halt: Array, in_order: bool) -> Array:
    """A column a trial, with a row for each counter, one for the rolls made, and the success."""
    program, dtype = program_for(action), dtype_for(action)
    table = _table_for(program.registers, program.depth, action.most_dice, dtype)
    out = np.empty((len(action.counters) + 2, trials), dtype)
    _play[dtype](program.code, program.dice, table, at, in_order, out, halt)
    stop_if_halted(halt)
    return out


@kept_by_thread
def _table_for(registers: int, depth: int, most_dice: int, dtype: Any) -> _Table:
    runs = _REGISTER_BYTES // (registers * np.dtype(dtype).itemsize * RUN)
    lanes, dice = min(max(runs, 1), _MOST_RUNS) * RUN, _DICE_TYPES[dtype]
    return _Table(
        registers=scratch(dtype, registers, lanes),
        trials=scratch(np.uint32, 1, lanes)[0],
        flags=scratch(np.uint8, 1, lanes + SPARE)[0],
        swaps=scratch(np.uint16, 2, lanes + SPARE),
        entered=np.zeros(depth, np.int64),
        pools=scratch(dice, POOL_ROWS, RUN),
        buffers=throwing.buffers_for(2 * most_dice, dice),
    )


@helper
def _calculate(line: Array, rows: Array, lanes: int) -> None:
    op, out, a, b, is_number = line[0], line[1], line[2], line[3], line[4]
    for i in range(0, lanes, _LANES):
        x = load(rows, (a, i), _LANES)
        y = filled(b, rows, _LANES) if is_number else load(rows, (b, i), _LANES)
        if op == ops.ADD:
            found = x + y
        elif op == ops.SUBTRACT:
            found = x - y
        elif op == ops.MULTIPLY:
            found = x * y
        elif op == ops.LEAST:
            found = least(x, y)
        elif op == ops.MOST:
            found = most(x, y)
        elif op == ops.LESS:
            found = convert(x < y, rows)
        else:
            found = convert(x == y, rows)
        store(rows, (out, i), found)


@helper
def _divide(values: Array, divisor: int, out: Array) -> None:
    """Vectors can't divide whole numbers. In 32 bits, a float's rounding is far below the 0.5."""
    if values.itemsize > 4:
        for i in range(len(out)):
            out[i] = values[i] // divisor
    else:
        for i in range(len(out)):
            out[i] = np.floor((values[i] + 0.5) * (1 / divisor))


@helper
def _keep_if(table: _Table, condition: int, playing: int, kept_rows: int) -> int:
    """Bring the trials where it holds to the front, and return how many they are."""
    for i in range(0, playing, _LANES):
        store(table.flags, i, load(table.registers, (condition, i), _LANES) != 0)
    going, gaps, back = find_swaps(table.flags, playing, table.swaps)
    for row in range(kept_rows):
        if varies(table.registers[row], playing):
            swap(table.registers[row], gaps, back)
    swap(table.trials, gaps, back)
    return going


@helper
def _roll(line: Array, dice: Array, table: _Table, at: Address, playing: int) -> None:
    rows, die, whole = table.registers, dice[line[4]], table.buffers
    pool = PoolNumbers(1, 1, die[ops.SIDES], die[ops.EXPLOSIONS], die[ops.TOP], NOT_COUNTED, False)
    again = die[ops.REROLLED : ops.REROLLED + die[ops.REROLLS]]
    chosen = table.trials[: rounded_up(playing, _LANES)]
    buffers = Buffers(whole.words, whole.fractions, whole.values, whole.spare, chosen)
    address = Address(at.seed, at.trial, at.side, line[4], line[5], at.in_action)
    roll, keep, out = rows[line[2]], rows[line[3]], rows[line[1]]
    roll_varying(pool, again, roll, keep, buffers, table.pools, address, playing, out)


@helper
def _run(
    code: Array, dice: Array, table: _Table, at: Address, lanes: int, kept_rows: int, halt: Array
) -> None:
    rows, playing = table.registers, lanes
    for k in range(len(code)):
        line = code[k]
        op, out, a = line[0], line[1], line[2]
        if op == ops.ENTER:
            table.entered[a] = playing
        elif op == ops.LEAVE:
            playing = table.entered[a]
        elif op == ops.KEEP_IF:
            playing = _keep_if(table, a, playing, kept_rows)
        elif op == ops.SET:
            if playing:
                copy_lanes(rows, (a, 0), rows, (out, 0), playing)
        elif op == ops.ROLL:
            if halt[0]:
                return
            _roll(line, dice, table, at, playing)
        elif op == ops.FILL:
            for i in range(0, playing, _LANES):
                store(rows, (out, i), filled(a, rows, _LANES))
        elif op == ops.DIVIDE:
            _divide(rows[a], line[3], rows[out][:playing])
        else:
            _calculate(line, rows, playing)


def _signature(dtype: Any) -> Any:
    dice, lines = _DICE_TYPES[dtype], array(np.int64, 2)
    lists = array(np.uint32), array(np.uint8), array(np.uint16, 2), array(np.int64)
    parts = array(dtype, 2), *lists, array(dice, 2), throwing.buffers_type(dice)
    table, out, halt = types.NamedTuple(parts, _Table), array(dtype, 2), array(np.uint8)
    return lines, lines, table, throwing.ADDRESS_TYPE, types.boolean, out, halt


@kernel_for_each(_signature, *_DICE_TYPES)
def _play(
    code: Array, dice: Array, table: _Table, at: Address, in_order: bool, out: Array, halt: Array
) -> None:
    room, low = len(table.trials) - SLACK, np.int64(np.uint32(at.trial))
    for first in range(0, out.shape[1], room):
        lanes = min(room, out.shape[1] - first)
        for i in range(0, lanes, _LANES):
            store(table.trials, i, load(_COUNTING, 0, _LANES) + (low + first + i))
        _run(code, dice, table, at, lanes, len(out) - 1, halt)
        if halt[0]:
            return
        for row in range(len(out)):
            if in_order:
                for i in range(lanes):
                    out[row, table.trials[i] - low] = table.registers[row, i]
            else:
                copy_lanes(table.registers, (row, 0), out, (row, first), lanes)
