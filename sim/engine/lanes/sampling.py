"""Run programs over a table of trials, really rolling the dice.

A *batch* of columns plays its fight together, and each turn goes through it in *strips* that fit
the processor's nearest caches. After each turn, the trials that have stopped trade columns with
those at the back that go on. So the columns end up shuffled, and each carries its trial number.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types

from sim.engine.dice import Lanes
from sim.engine.halt import stop_if_halted
from sim.engine.jit import array, helper, inline, twin_kernels
from sim.engine.lanes import rolling
from sim.engine.lanes.machine import calculate, copy, fill_constants
from sim.engine.lanes.ops import Op
from sim.engine.lanes.program import GOING, Program, program_type
from sim.engine.lanes.rolling import Address, Cup
from sim.engine.scratch import kept_by_thread, scratch
from sim.engine.tally import count_values

BATCH, STRIP = 32768, 2048
ONCE = np.empty(0, np.uint8)  # The schedule of a program that is not a turn of a fight.


Span: TypeAlias = tuple[int, int]


class Table(NamedTuple):
    """The same trials for one or more cells of a sweep, one cell's columns after another's."""

    fields: Lanes  # a row a field, a column a trial
    trials: Lanes  # the low 32 bits of each column's trial number, and PADDING more
    turns: Lanes  # played so far by each column, unless this is empty
    lengths: Lanes  # a row a cell: how many fights have lasted each number of turns
    numbers: Lanes  # a row a cell: what is the same in all its trials, but isn't part of its shape
    halt: Lanes


class Bench(NamedTuple):
    rows: Lanes
    cup: Cup
    swaps: Lanes


def run(program: Program, schedule: Lanes, table: Table, at: Address) -> None:
    """Play the trials that are GOING, a turn for each phase that `schedule` lists, or else ONCE."""
    lane = table.fields.dtype.type
    bench = _bench(-(-program.rows // 16) * 16, -(-program.most_dice // 16) * 16, lane)
    _run[lane](program, schedule, table, bench, at)
    stop_if_halted(table.halt)


@kept_by_thread
def _bench(rows: int, most_dice: int, lane: type) -> Bench:
    slots = max(most_dice, 1) * rolling.PURPOSES  # With many sides, each die needs a handful.
    cup = Cup(
        trials=np.empty(0, np.uint32),
        words=scratch(np.uint32, 2 * slots, STRIP),
        fractions=scratch(np.uint16, slots, STRIP),
        held=np.empty((slots, 2), np.int64),
        faces=scratch(lane, most_dice, STRIP),
    )
    return Bench(scratch(lane, rows, STRIP), cup, scratch(np.uint16, 2, BATCH))


@helper
def _load(program: Program, table: Table, bench: Bench, first: int, live: int) -> Cup:
    for k in range(len(program.fields)):
        if program.reads[k]:
            copy(table.fields[program.fields[k]][first:], bench.rows[k][:live])
    _, words, fractions, held, faces = bench.cup
    for slot in range(len(held)):
        held[slot, 0] = held[slot, 1] = -1
    return Cup(table.trials[first:], words, fractions, held, faces)


@helper
def _store(fields: Lanes, results: Lanes, table: Table, rows: Lanes, span: Span) -> None:
    for k in range(len(fields)):
        if results[k] != k:
            copy(rows[results[k]], table.fields[fields[k]][span[0] : span[1]])


@helper
def _sweep(
    program: Program, phase: int, table: Table, bench: Bench, at: Address, span: Span
) -> None:
    """Run one phase on some columns, strip by strip.

    Its loops stay in one function: each level of calls above the steps adds seconds of compiling.
    """
    code, rows = program.code[program.starts[phase] : program.starts[phase + 1]], bench.rows
    for first in range(span[0], span[1], STRIP):
        if table.halt[0]:
            return
        live = min(STRIP, span[1] - first)
        cup, lanes, rolled = _load(program, table, bench, first, live), rolling.padded(live), 0
        for k in range(len(code)):
            step = code[k]
            if step[0] < Op.ROLL.value:
                calculate(step, rows, lanes)
            elif step[0] == Op.ROLL:
                rolled = rolling.roll(step, rows, cup, at, live)
            elif step[0] == Op.COUNT:
                rolling.count(step, rows, cup.faces[: max(rolled, 1)], lanes)
            else:
                rolling.pick(step, rows, cup, at, lanes)
        _store(program.fields, program.results[phase], table, rows, (first, first + live))


@inline
def _find(flags: Lanes, wanted: int, first: Any, found: Lanes) -> int:
    """List the lanes, from `first` on, whose flag is as wanted, with no branch to mispredict."""
    count = np.uint64(0)
    for i in range(np.uint64(first), np.uint64(len(flags))):
        found[count] = i
        count += np.uint64(flags[i]) ^ np.uint64(1 - wanted)
    return int(np.int64(count))


@inline
def _swap(row: Lanes, these: Lanes, those: Lanes) -> None:
    """In four far-apart runs at once: a load stalls behind a store to a neighbouring byte."""
    quarter = len(these) // 4
    for i in range(quarter):
        for run in range(4):
            one, other = these[i + run * quarter], those[i + run * quarter]
            row[one], row[other] = row[other], row[one]
    for i in range(4 * quarter, len(these)):
        row[these[i]], row[those[i]] = row[those[i]], row[these[i]]


@helper
def _close_ranks(table: Table, swaps: Lanes, span: Span, veterans: bool) -> int:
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


def _signature(lane: Any) -> Any:
    columns = (array(np.uint32), array(np.int32), *[array(np.int64, 2)] * 2, array(np.uint8))
    table = types.NamedTuple((array(lane, 2), *columns), Table)
    bench = types.NamedTuple((array(lane, 2), rolling.cup_type(lane), array(np.uint16, 2)), Bench)
    return program_type(), array(np.uint8), table, bench, rolling.address_type()


@twin_kernels(_signature, np.uint8, np.uint16, meanwhile=[count_values])
def _run(program: Program, schedule: Lanes, table: Table, bench: Bench, at: Address) -> None:
    fights, veterans = len(schedule) > 0, at.fight > 0
    width = table.fields.shape[1] // len(table.numbers)
    for cell in range(len(table.numbers)):
        fill_constants(program.code[: program.starts[0]], table.numbers[cell], bench.rows)
        for first in range(cell * width, (cell + 1) * width, BATCH):
            stop, turn = min(first + BATCH, (cell + 1) * width), 0
            if fights and veterans:  # Adventures that have ended sit this fight out.
                stop = _close_ranks(table, bench.swaps, (first, stop), veterans)
            while stop > first and not table.halt[0]:
                phase, turn = schedule[turn] if fights else 0, turn + 1
                now = Address(at.seed, at.trial, at.fight, turn)
                _sweep(program, phase, table, bench, now, (first, stop))
                if not fights:
                    break
                going = first
                if turn < len(schedule):
                    going = _close_ranks(table, bench.swaps, (first, stop), veterans)
                table.lengths[cell, turn] += stop - going
                stopped, stop = table.turns[going:stop], going
                for i in range(len(stopped)):
                    stopped[i] += turn
