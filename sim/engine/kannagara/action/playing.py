"""Sample an action: a kernel runs its program on as many trials at a time as fit the cache.

The trials that are in play are always the first lanes of the registers. An action that spends
kegare is left to `spending`, since its choices depend on all of its counters.

The size of a pool may differ from trial to trial. So every lane throws as many dice as any in its
run needs, and blanks those that it doesn't need. A lane that keeps fewer than the most is given
that many more dice on their top face, whose worth is taken off again. All lanes then keep the same
number of dice, as `keep_dice` needs.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine import measures
from sim.engine.backends.arithmetic import calculate
from sim.engine.ir import ops
from sim.engine.kannagara import throwing
from sim.engine.kannagara.action import tracing
from sim.engine.kannagara.action.spending import play_trials, strategy_for
from sim.engine.kannagara.action.steps import Action, rolls_in
from sim.engine.kannagara.action.tracing import Program, program_for
from sim.engine.kannagara.keeping import keep_dice, score_dice
from sim.engine.kannagara.pool import upside_down
from sim.engine.kannagara.pools.rolling import tally_of
from sim.engine.kannagara.throwing import RUN, Address, Buffers, PoolNumbers
from sim.engine.measures import Measure
from sim.engine.runtime.arrays import SLACK, Array, kept_by_thread, rounded_up, scratch
from sim.engine.runtime.compaction import SPARE, find_swaps, swap, varies
from sim.engine.runtime.halt import stop_if_halted
from sim.engine.runtime.jit import array, helper, inline, kernel_for_each, register_bytes, variable
from sim.engine.runtime.simd import copy_lanes, filled, load, store, where
from sim.engine.runtime.tally import Trials

# For each type of register, the type of its dice.
_DICE_TYPES: dict[type[np.unsignedinteger[Any]], type[np.integer[Any]]] = {
    np.uint8: np.uint8,
    np.uint16: np.uint8,
    np.uint32: np.int32,
    np.uint64: np.int32,
}
_RESULT_BYTES, _REGISTER_BYTES = 1 << 21, 1 << 19
_MOST_RUNS = 60  # Lanes are numbered in 16 bits. With fewer, the last trials in play cost more.
_LANES = register_bytes()
_COUNTING = np.arange(_LANES, dtype=np.uint32)
_THROWN, _KEEP, _LOWEST, _KEPT = range(4)  # the rows of `_Table.pools`
_REROLLS = len(PoolNumbers._fields)  # the column of a pool's line that says how many faces follow


class _Table(NamedTuple):
    """Working memory for one batch of trials."""

    registers: Array
    trials: Array  # the low 32 bits of each lane's trial
    flags: Array
    swaps: Array
    entered: Array  # for each depth, how many trials were in play when its step began
    pools: Array  # what each lane of a run throws and keeps
    buffers: Buffers


def most_trials(action: Action) -> int:
    """How many trials to sample at once."""
    dtype = np.int64 if action.may_spend else _dtype_for(program_for(action))
    column_bytes = (len(action.counters) + 2) * np.dtype(dtype).itemsize
    return max(_RESULT_BYTES // column_bytes // RUN, 1) * RUN


def sample(action: Action, seed: int, trials: range, halt: Array, record: Sequence[int]) -> Trials:
    """Play some trials. `record` names the measures that are wanted trial by trial."""
    at = Address(np.uint64(seed), np.uint64(trials.start), in_action=True)
    counters, offsets = list(map(measures.counter, range(len(action.counters)))), {}
    if action.may_spend:
        found = play_trials(action, strategy_for(action), at, len(trials), halt)
    else:
        out = _run_program(action, at, len(trials), halt, in_order=bool(record))
        found = dict(zip([*counters, Measure.ROLLS, *action.results], out, strict=True))
        found |= {Measure.KEGARE: np.zeros(len(trials), np.uint8)} if action.kegare else {}
        offsets = dict(zip(counters, action.offsets, strict=True))
    tallies, rows = [], {}
    for measure, row in found.items():
        tallies.append(tally_of(measure, row))
        tallies[-1][:, 1] += offsets.get(measure, 0)
        if measure in record:
            rows[measure] = row.astype(np.int32) + offsets.get(measure, 0)
    return Trials(np.concatenate(tallies), rows)


def _run_program(action: Action, at: Address, trials: int, halt: Array, in_order: bool) -> Array:
    """The program's first registers, with a column for each trial."""
    program = program_for(action)
    dtype = _dtype_for(program)
    table = _table_for(program.registers, program.depth, program.most_dice, dtype)
    out = np.empty((len(action.counters) + 1 + len(action.results), trials), dtype)
    _play[dtype](*_tables_of(action), table, at, in_order, out, halt)
    stop_if_halted(halt)
    return out


def _dtype_for(program: Program) -> type[np.unsignedinteger[Any]]:
    """The narrowest registers that hold all the numbers, and whose dice hold all the rolls."""
    return next(
        dtype
        for dtype, dice in _DICE_TYPES.items()
        if program.highest <= np.iinfo(dtype).max and program.highest_roll <= np.iinfo(dice).max
    )


@lru_cache(maxsize=256)
def _tables_of(action: Action) -> tuple[Array, Array]:
    """The program's code, and a line for each pool: its numbers, and the faces that it rerolls."""
    pools = [throwing.numbers_of(p) for roll in rolls_in(action.steps) for p in roll.dice.pools]
    lines = [(*numbers, len(again), *again) for numbers, again in pools]
    return _padded(program_for(action).lines), _padded(lines)


def _padded(lines: list[tuple[int, ...]]) -> Array:
    width = max([ops.WIDTH, *map(len, lines)])
    padded = [line + (0,) * (width - len(line)) for line in lines]
    return np.array(padded, np.int64).reshape(-1, width)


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
        pools=scratch(dice, _KEPT + 1, RUN),
        buffers=throwing.buffers_for(2 * most_dice, dice),
    )


@helper
def _long_divide(values: Array, divisors: Array, out: Array) -> None:
    """Processors divide vectors only of floats, whose 53 bits are enough for lanes of 32."""
    if values.itemsize > 4:
        for i in range(len(out)):
            out[i] = values[i] // divisors[i]
    else:
        for i in range(len(out)):
            out[i] = np.floor(np.float64(values[i]) / np.float64(divisors[i]))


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
def _throw(line: Array, dice: Array, table: _Table, start: Address, playing: int) -> None:
    """Do a THROW line, one run of lanes at a time."""
    die, pools, whole = dice[line[5]], table.pools, table.buffers
    again = die[_REROLLS + 1 : _REROLLS + 1 + die[_REROLLS]]
    chosen = table.trials[: rounded_up(playing, _LANES)]
    all_rows = Buffers(whole.halves, whole.fractions, whole.values, whole.spare, chosen)
    at = Address(start.seed, start.trial, start.side, line[5], line[6], start.in_action)
    for first in range(0, playing, RUN):
        lanes = min(RUN, playing - first)
        thrown, dropped, kept, sure = _take_sizes(line, table.registers, first, lanes, pools)
        throwing.throw_run(_so_many(die, thrown, kept), again, all_rows, at, first)
        score_dice(_so_many(die, thrown, kept), whole.values)
        padded = _so_many(die, dropped + kept, kept)
        values = whole.values[: throwing.rows_for(padded.dice)]
        buffers = Buffers(whole.halves, whole.fractions, values, whole.spare, chosen)
        _pad(values, padded, sure, pools, lanes)
        keep_dice(padded, buffers, pools[_KEPT][:lanes])
        _unpad(padded, pools, lanes, table.registers[line[1]][first:])


@inline
def _so_many(die: Array, dice: int, keep: int) -> PoolNumbers:
    """A pool of the kind of dice that a pool's line has, which keeps the highest."""
    return PoolNumbers(dice, keep, die[2], die[3], die[4], die[5], False, die[7] != 0, die[8] != 0)


@helper
def _take_sizes(
    line: Array, rows: Array, first: int, lanes: int, pools: Array
) -> tuple[int, int, int, int]:
    """Fill in `pools`, and return the most dice that any lane throws, drops and keeps.

    The fourth result is how many dice every lane takes as they fall, without any padding.
    """
    narrow = pools.dtype.type
    dice, keep, lowest = rows[line[2]][first:], rows[line[3]][first:], rows[line[4]][first:]
    most_thrown = most_dropped = most_kept = narrow(0)
    sure = narrow(dice[0])
    for i in range(lanes):
        thrown, kept, is_lowest = narrow(dice[i]), narrow(keep[i]), narrow(lowest[i])
        pools[_THROWN, i], pools[_KEEP, i], pools[_LOWEST, i] = thrown, kept, is_lowest
        most_thrown, most_kept = max(most_thrown, thrown), max(most_kept, kept)
        most_dropped = max(most_dropped, narrow(thrown - kept))
        sure = min(sure, narrow(0) if is_lowest else thrown)
    return variable(most_thrown), variable(most_dropped), variable(most_kept), variable(sure)


@helper
def _pad(values: Array, pool: PoolNumbers, sure: int, pools: Array, lanes: int) -> None:
    top = filled(pool.top_score, values, _LANES)
    for i in range(0, lanes, _LANES):
        thrown, lowest = load(pools, (_THROWN, i), _LANES), load(pools, (_LOWEST, i), _LANES) != 0
        padded = thrown + pool.keep - load(pools, (_KEEP, i), _LANES)
        for die in range(sure, pool.dice):
            face = load(values, (die, i), _LANES)
            score = where(lowest, upside_down(face, top), face)
            store(values, (die, i), where(thrown > die, score, where(padded > die, top, 0)))
        for die in range(pool.dice, len(values)):
            store(values, (die, i), filled(0, values, _LANES))


@helper
def _unpad(pool: PoolNumbers, pools: Array, lanes: int, out: Array) -> None:
    for i in range(0, lanes, _LANES):
        most = load(pools, (_KEEP, i), _LANES) * pool.top_score
        highest = load(pools, (_KEPT, i), _LANES) - pool.keep * pool.top_score + most
        lowest = load(pools, (_LOWEST, i), _LANES) != 0
        store(out, i, where(lowest, upside_down(highest, most), highest))


@helper
def _run(
    code: Array, dice: Array, table: _Table, at: Address, lanes: int, kept_rows: int, halt: Array
) -> None:
    rows, playing, k = table.registers, lanes, variable(0)
    while k < len(code) and not halt[0]:
        k = calculate(code, k, rows, playing)  # This stops at the last line, which is a SET.
        line, k = code[k], k + 1
        op, out, a = line[0], line[1], line[2]
        if op == ops.FILL:
            for i in range(0, playing, _LANES):
                store(rows, (out, i), filled(a, rows, _LANES))
        elif op == tracing.SET and playing:
            copy_lanes(rows, (a, 0), rows, (out, 0), playing)
        elif op == tracing.THROW:
            _throw(line, dice, table, at, playing)
        elif op == tracing.KEEP_IF:
            playing = _keep_if(table, a, playing, kept_rows)
        elif op == tracing.ENTER:
            table.entered[a] = playing
        elif op == tracing.LEAVE:
            playing = table.entered[a]
        elif op == tracing.LONG_DIVIDE:
            _long_divide(rows[a], rows[line[3]], rows[out][:playing])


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
