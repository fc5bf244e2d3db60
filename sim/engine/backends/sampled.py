"""The kernel that runs a program over a table of trials, really rolling the dice.

A program runs once on every trial, or in a *loop*: once a turn, on the trials that are GOING. The
table stays in the order of its trials, and a loop touches only the fields that its program uses.

A loop must keep its vectors full as trials stop, and has two ways to. If each lane is a trial, the
fields are copied into bundles, and the place of a trial that stops is refilled from the back. If
the lanes are *spread* over the cells of one trial, they meet the same dice and mostly stop
together, so nothing moves: a vector plays on, under a mask, until its last cell stops.
"""

import weakref
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types

from sim.engine.backends import native, strips
from sim.engine.backends.dice_ops import CELLS, Address, Lanes, address_type
from sim.engine.backends.strips import (
    STRIP,
    Fields,
    Machine,
    fill_constants,
    read_field,
    run_strip,
    write_field,
)
from sim.engine.ir.assembler import GOING, Program
from sim.engine.runtime.arrays import Array, kept_by_thread, rounded_up, scratch
from sim.engine.runtime.compaction import BUNDLE, BUNDLED, bundle, find, place_in_bundles, unbundle
from sim.engine.runtime.halt import stop_if_halted
from sim.engine.runtime.jit import Kernel, array, inline, variable, vector_helper
from sim.engine.runtime.simd import Vector, bits, convert, copy_lanes, filled, load, store

LAST_TURN = 0  # where a cell's numbers have the turn after which a loop stops in any case
BATCH = 16_384  # columns that go through a loop together

_COUNTING = np.arange(BATCH + CELLS, dtype=np.uint16)


class Turns(NamedTuple):
    """Where a loop counts its turns."""

    by_column: Array  # how many each has played in all its loops; empty if nobody asks
    by_turn: Array  # a row for each turn of this loop: how many trials of each cell played it


class _Loop(NamedTuple):
    """What a loop needs beside its machine."""

    repeats: bool  # If not, the program runs once, and only `halt` is used.
    # For each bundle, four rows: its eight fields, their registers before and after a turn, and
    # rows to pass through at other times. The bundles of fields that change come first, and spare
    # places have the field GOING.
    carried: Array
    changing: int  # how many bundles have fields that change
    goes_on: int  # the register that says whether a trial does
    bundles: Array  # a row for each, with the trials that go on at the front; then see `_refill`
    going: Array  # a flag for each column
    lists: Array  # four rows of columns. The first has the trials that are going.
    turns: Turns
    halt: Array


class _Batch(NamedTuple):
    """Some trials of one cell, or of CELLS cells if they are spread."""

    fields: Fields
    first: int  # column
    lanes: Lanes  # of all the trials, in order
    cell: int  # the first
    numbers: Array  # a row for each of its cells


_Prepared: TypeAlias = tuple[native.Tier, Array, int, int]
_PREPARED: dict[int, _Prepared] = {}
_NOWHERE = Turns(np.empty(0, np.int32), np.empty((0, 0), np.int32))


def run(
    program: Program,
    fields: Fields,
    trials: Lanes,
    numbers: Array,
    turns: Turns | None,
    halt: Array,
) -> Array:
    """Run a program once or, given where to count its `turns`, as a loop.

    `numbers` has a row for each cell. So has the result: the totals that the program records.
    """
    dtype = np.uint8 if program.highest <= np.iinfo(np.uint8).max else np.uint16
    room, (tier, carried, changing, goes_on) = strips.room_for(program, dtype), _prepared(program)
    totals = np.zeros((program.totals, len(numbers)), np.int64)
    machine = Machine(program, tier.address(program, room[0]), *room, totals)
    loop_room = _room(rounded_up(2 * len(carried) + 1, 32), dtype)
    loop = _Loop(turns is not None, carried, changing, goes_on, *loop_room, turns or _NOWHERE, halt)
    whole = _Batch(fields, 0, trials._replace(offsets=_COUNTING), 0, numbers)
    spread = trials.spread if trials.spread > 1 else None
    lanes = _KERNELS[dtype, spread](machine, loop, whole, spread)
    tier.lanes, tier.trials = tier.lanes + lanes, tier.trials + trials.trials * len(numbers)
    stop_if_halted(halt)
    return totals.T


def _prepared(program: Program) -> _Prepared:
    """What `run` works out about a program, which is remembered while the program exists."""
    key = id(program.code)
    if key not in _PREPARED:
        _PREPARED[key] = native.tier_of(program), *_carried(program)
        weakref.finalize(program.code, _PREPARED.pop, key, None)
    return _PREPARED[key]


def _carried(program: Program) -> tuple[Array, int, int]:
    """`carried`, `changing` and `goes_on` of a _Loop."""
    loads, stores = ({f: r for r, f in lines.tolist()} for lines in (program.loads, program.stores))
    spare = program.registers
    goes_on = stores.pop(GOING, spare)
    changed = [(field, loads.get(field, spare), stores[field]) for field in stores]
    kept = [(field, loads[field], spare) for field in loads if field not in stores]
    for kind in changed, kept:
        kind += [(GOING, spare, spare)] * (-len(kind) % BUNDLE)
    lines = np.array([(*line, k % BUNDLE) for k, line in enumerate(changed + kept)], np.int64)
    return lines.reshape(-1, BUNDLE, 4).swapaxes(1, 2).copy(), len(changed) // BUNDLE, goes_on


@kept_by_thread
def _room(bundles: int, dtype: type) -> tuple[Array, Array, Array]:
    going, lists = scratch(dtype, 1, BATCH)[0], scratch(np.uint16, 4, BATCH)
    return scratch(dtype, bundles, BUNDLE * BATCH), going, lists


@inline
def _vectors(start: int, stop: int) -> slice:
    """Those that hold these columns of a batch."""
    return slice(start // CELLS, -(-stop // CELLS))


@inline
def _in_turn(lanes: Lanes, turn: int, offsets: Array, trials: int) -> Lanes:
    at = Address(lanes.at.seed, lanes.at.trial, lanes.at.loop, turn)
    return Lanes(at, offsets, trials, lanes.spread)


@vector_helper
def _play_in_place(machine: Machine, batch: _Batch, lanes: Lanes, vectors: Array) -> None:
    """Run one strip straight from these vectors of the table."""
    loads, stores, rows = machine.program.loads, machine.program.stores, machine.rows
    for k in range(len(loads)):
        read_field(batch.fields, loads[k, 1], batch.first, vectors, rows[loads[k, 0]])
    run_strip(machine, lanes, batch.cell)
    for k in range(len(stores)):
        write_field(
            batch.fields, stores[k, 1], batch.first, vectors, rows[stores[k, 0]], machine.playing
        )


@vector_helper
def _run_once(machine: Machine, batch: _Batch) -> int:
    """Returns how many lanes it has run the code on, as the two loops do."""
    at, counting, trials, spread = batch.lanes
    fill_constants(machine.program, batch.numbers, at.turn, machine.rows, trials * spread)
    for i in range(0, STRIP, CELLS):
        store(machine.playing, i, filled(1, machine.playing, CELLS))
    for start in range(0, trials * spread, STRIP):
        stop = min(start + STRIP, trials * spread)
        lanes = Lanes(at, counting[start // spread :], (stop - start) // spread, spread)
        _play_in_place(machine, batch, lanes, batch.lanes.offsets[_vectors(start, stop)])
    return trials * spread


@inline
def _add_to(row: Array, first: int, values: Vector) -> None:
    store(row, first, load(row, first, CELLS) + convert(values, row))


@vector_helper
def _loop_spread(machine: Machine, loop: _Loop, batch: _Batch) -> int:
    """Each vector is a trial, and plays for as long as any of its cells is going."""
    going, offsets, last_turns, playing = loop.going, loop.lists[0], loop.lists[1], machine.playing
    live, turn, played = 0, variable(0), 0
    for cell in range(CELLS):
        last_turns[cell] = batch.numbers[cell, LAST_TURN]
    every_trial = batch.lanes.offsets[: batch.lanes.trials]
    read_field(batch.fields, variable(GOING), batch.first, every_trial, going)
    for trial in range(batch.lanes.trials):
        offsets[live] = trial
        live += bits(load(going, CELLS * trial, CELLS) != 0) != 0
    while live and not loop.halt[0]:
        turn, played, listed, live = turn + 1, played + CELLS * live, live, 0
        may_go_on = convert(load(last_turns, 0, CELLS) > turn, going)
        fill_constants(machine.program, batch.numbers, turn, machine.rows, CELLS * listed)
        for start in range(0, listed, STRIP // CELLS):
            trials = offsets[start : min(start + STRIP // CELLS, listed)]
            for k in range(len(trials)):
                store(playing, CELLS * k, load(going, CELLS * trials[k], CELLS))
            lanes = _in_turn(batch.lanes, turn, offsets[start:], len(trials))
            _play_in_place(machine, batch, lanes, trials)
            for k in range(len(trials)):
                column, did = CELLS * trials[k], load(playing, CELLS * k, CELLS)
                _add_to(loop.turns.by_turn[turn], batch.cell, did)
                if len(loop.turns.by_column):
                    _add_to(loop.turns.by_column, batch.first + column, did)
                goes_on = load(machine.rows, (loop.goes_on, CELLS * k), CELLS) & did & may_go_on
                store(going, column, goes_on)
                offsets[live] = trials[k]
                live += bits(goes_on != 0) != 0
    return played


@vector_helper
def _bundle(rows: Array, which: Array, bundles: Array, start: int, stop: int) -> None:
    """Put a strip of these eight rows into the bundles from `start` to `stop`."""
    for i in range(start, stop, BUNDLED):
        bundle(rows, which, i - start, bundles, i)


@vector_helper
def _unbundle(rows: Array, which: Array, bundles: Array, start: int, stop: int) -> None:
    for i in range(start, stop, BUNDLED):
        unbundle(rows, which, i - start, bundles, i)


@vector_helper
def _move(source: Array, columns: Array, target: Array, places: Array) -> None:
    for k in range(len(columns)):
        moved = load(source, BUNDLE * np.int64(columns[k]), BUNDLE)
        store(target, BUNDLE * np.int64(places[k]), moved)


@vector_helper
def _refill(loop: _Loop, first: int, live: int, turn: int) -> int:
    """Set aside the trials that stop after this turn, and return how many go on.

    Their bundles go to the second half of `loop.bundles`, each to its trial's own column.
    """
    bundles, lists, turns = loop.bundles, loop.lists, loop.turns.by_column
    offsets, stopped = lists[0], find(loop.going, variable(0), variable(0), live, lists[1])
    moving = find(loop.going, variable(1), live - stopped, live, lists[2])
    gaps, back, homes = lists[1][:stopped], lists[2][:moving], lists[3]
    for k in range(stopped):
        homes[k] = offsets[gaps[k]]
    for k in range(stopped if len(turns) else 0):
        turns[first + homes[k]] += turn
    for k in range(moving):
        offsets[gaps[k]] = offsets[back[k]]
    for row in range(1, 4):
        place_in_bundles(lists[row], stopped, bundles.itemsize)
    for row in range(len(loop.carried)):
        if turn and row < loop.changing:
            _move(bundles[row], gaps, bundles[len(loop.carried) + row], homes)
        _move(bundles[row], back, bundles[row], gaps)
    return live - stopped


@vector_helper
def _loop_by_trial(machine: Machine, loop: _Loop, batch: _Batch) -> int:
    fields, first, trials, rows = batch.fields, batch.first, batch.lanes.trials, machine.rows
    carried, bundles, offsets = loop.carried, loop.bundles, loop.lists[0]
    for start in range(0, trials, STRIP):
        stop = min(start + STRIP, trials)
        vectors = batch.lanes.offsets[_vectors(start, stop)]
        read_field(fields, variable(GOING), first, vectors, loop.going[start:])
        for row in range(len(carried)):
            for k in range(BUNDLE):
                read_field(fields, carried[row, 0, k], first, vectors, rows[k])
            _bundle(rows, carried[row, 3], bundles[row], start, stop)
    copy_lanes(batch.lanes.offsets, 0, offsets, 0, trials)
    live, turn, played = _refill(loop, first, trials, variable(0)), variable(0), 0
    while live and not loop.halt[0]:
        turn, played = turn + 1, played + live
        loop.turns.by_turn[turn, batch.cell] += live
        may_go_on = int(turn < batch.numbers[0, LAST_TURN])
        fill_constants(machine.program, batch.numbers, turn, rows, live)
        for start in range(0, live, STRIP):
            stop = min(start + STRIP, live)
            for row in range(len(carried)):
                _unbundle(rows, carried[row, 1], bundles[row], start, stop)
            run_strip(
                machine, _in_turn(batch.lanes, turn, offsets[start:], stop - start), batch.cell
            )
            for row in range(loop.changing):
                _bundle(rows, carried[row, 2], bundles[row], start, stop)
            for i in range(start, stop, CELLS):
                store(loop.going, i, load(rows, (loop.goes_on, i - start), CELLS) & may_go_on)
        live = _refill(loop, first, live, turn)
    for start in range(0, trials, STRIP):
        stop = min(start + STRIP, trials)
        vectors = batch.lanes.offsets[_vectors(start, stop)]
        read_field(fields, variable(GOING), first, vectors, machine.playing)
        for row in range(loop.changing):
            _unbundle(rows, carried[row, 3], bundles[len(carried) + row], start, stop)
            for k in range(BUNDLE):
                if carried[row, 0, k] != GOING:
                    write_field(
                        fields, carried[row, 0, k], first, vectors, rows[k], machine.playing
                    )
    return played


def _run(machine: Machine, loop: _Loop, whole: _Batch, spread: int | None) -> int:
    """Run every batch. Numba compiles only the loop that `spread` calls for: None, or CELLS."""
    at, counting, trials, cells = whole.lanes
    width, played = -(-trials * cells // CELLS) * CELLS, 0
    for cell in range(0, len(whole.numbers), cells):
        for trial in range(0, trials, BATCH // cells):
            start = Address(at.seed, at.trial + np.uint64(trial), at.loop, at.turn)
            lanes = Lanes(start, counting, min(BATCH // cells, trials - trial), cells)
            first = cell // cells * width + trial * cells
            batch = _Batch(whole.fields, first, lanes, cell, whole.numbers[cell : cell + cells])
            if loop.halt[0]:
                return played
            if not loop.repeats:
                played += _run_once(machine, batch)
            elif spread is None:
                played += _loop_by_trial(machine, loop, batch)
            else:
                played += _loop_spread(machine, loop, batch)
    return played


def _signatures(dtype: Any, spread: int | None) -> list[Any]:
    number, halt = types.int64, array(np.uint8)
    turns = types.NamedTuple((array(np.int32), array(np.int32, 2)), Turns)
    room = array(dtype, 2), array(dtype), array(np.uint16, 2)
    loop = types.NamedTuple(
        (types.boolean, array(np.int64, 3), number, number, *room, turns, halt), _Loop
    )
    fields = types.NamedTuple((array(np.uint8, 2), array(np.uint16, 2)), Fields)
    lanes = types.NamedTuple((address_type(), array(np.uint16), number, number), Lanes)
    batch = types.NamedTuple((fields, number, lanes, number, array(np.int64, 2)), _Batch)
    return [(strips.machine_type(dtype), loop, batch, number if spread else types.none)]


_KERNELS = {
    (dtype, spread): Kernel(_run, partial(_signatures, dtype, spread), f"{dtype.__name__}-{spread}")
    for dtype in (np.uint8, np.uint16)
    for spread in (None, CELLS)
}
