"""Run a program exactly: every way that the dice can fall gets a lane and a chance.

At each step that needs chance, the lanes that no later step can tell apart are merged, and then
each is split into one lane for each result. Merging keeps the lanes few: once some dice have
been added to a total, it no longer matters how they fell.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.backends.arithmetic import LANES, calculate, constant_of
from sim.engine.ir import ops
from sim.engine.ir.assembler import Program, program_type
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget, TooLargeError
from sim.engine.runtime.jit import array, helper, kernel, maker
from sim.engine.runtime.simd import filled, store

MOST_BYTES = 256 << 20
_VALUE_OPERANDS = np.array(ops.VALUE_OPERANDS)


class Transitions(NamedTuple):
    """Where some states lead."""

    source: Array
    chance: Array
    states: Array  # a column for each transition
    totals: Array  # a column for each source: the mean of each total that the program records


def enumerate_outcomes(
    program: Program, states: Array, numbers: Array, turn: int, budget: Budget
) -> Transitions:
    """Where each column of `states` leads in one run of the program."""
    found, first, batch, room = [], 0, states.shape[1], max(2048, states.shape[1])
    most_room = MOST_BYTES // (2 * program.registers + 64)
    while first < states.shape[1]:
        some = np.ascontiguousarray(states[:, first : first + batch])
        room = min(room, max(most_room, batch))
        totals = np.zeros((program.totals, some.shape[1]))
        source, chance, after, work = _enumerate(program, some, numbers, turn, room, totals)
        budget.spend(work)
        if len(source):
            found.append(Transitions(source + first, chance, after, totals))
            first += batch
        elif batch > 1 and room >= min(1 << 15, most_room):
            batch = -(-batch // 4)
        elif room < most_room:
            room *= 4
        else:
            raise TooLargeError
    if len(found) == 1:
        return found[0]
    return Transitions(*(np.hstack(parts) for parts in zip(*found, strict=True)))


@helper
def _fill_constants(code: Array, numbers: Array, turn: int, rows: Array, lanes: int) -> None:
    """Run the lines that give the same value in every lane."""
    for k in range(len(code)):
        out, value = code[k, 1], filled(constant_of(code[k], numbers, turn), rows, LANES)
        for i in range(0, lanes, LANES):
            store(rows, (out, i), value)


@helper
def _copy(source: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = source[i]


@helper
def _gather(source: Array, chosen: Array, out: Array) -> None:
    """Safe in place, as long as `chosen` ascends."""
    for i in range(len(chosen)):
        out[i] = source[chosen[i]]


@helper
def _label(rows: Array, keys: Array, digests: Array, slots: Array, labels: Array) -> int:
    """Number the distinct lanes in order of first appearance, and return how many there are.

    Lanes are alike if their `digests` start out equal and they agree in the rows `keys`. Each
    mixing step can be undone, so equal rows and equal digests mean that they did start out equal.
    """
    lanes = len(labels)
    for key in keys:
        row = rows[key]
        for i in range(lanes):
            digests[i] = (digests[i] + row[i]) * np.uint64(0x9E3779B97F4A7C15)
    bits = 1
    while 1 << bits < 2 * lanes:
        bits += 1
    for slot in range(1 << bits):
        slots[slot] = -1
    distinct = 0
    for i in range(lanes):
        slot = int(np.int64(digests[i] >> np.uint64(64 - bits)))
        while slots[slot] >= 0 and not _alike(rows, keys, digests, slots[slot], i):
            slot = (slot + 1) & ((1 << bits) - 1)
        if slots[slot] < 0:
            slots[slot], labels[i] = i, distinct
            distinct += 1
        else:
            labels[i] = labels[slots[slot]]
    return distinct


@helper
def _alike(rows: Array, keys: Array, digests: Array, one: int, other: int) -> bool:
    if digests[one] != digests[other]:
        return False
    differences = 0
    for key in keys:
        differences += rows[key, one] != rows[key, other]
    return differences == 0


@kernel(lambda: [(array(np.uint16, 2),)], makes_arrays=True)
def distinct(states: Array) -> tuple[Array, Array]:
    """A label for each column, in order of first appearance, and the first column with each."""
    lanes = states.shape[1]
    labels, slots = np.empty(lanes, np.uint32), np.empty(4 * lanes, np.int32)
    count = _label(states, np.arange(len(states)), np.zeros(lanes, np.uint64), slots, labels)
    firsts = np.empty(count, np.int64)
    for i in range(lanes - 1, -1, -1):
        firsts[labels[i]] = i
    return labels, firsts


class _LaneState(NamedTuple):
    """What each lane has besides its rows, and room to rearrange them."""

    source: Array
    chance: Array
    parent: Array
    labels: Array
    sums: Array
    digests: Array
    slots: Array


@helper
def _mark_live(code: Array, results: Array, live: Array) -> None:
    """The rows that the remaining `code`, or the `results`, will read."""
    for row in range(len(live)):
        live[row] = False
    for row in results:
        live[row] = True
    for k in range(len(code) - 1, -1, -1):
        live[code[k, 1]] = False
        for operand in range(_VALUE_OPERANDS[code[k, 0]]):
            live[code[k, 2 + operand]] = True


@helper
def _merge(rows: Array, keys: Array, each: _LaneState, lanes: int) -> int:
    """Leave in `parent` the first lane of each kind, and in `sums` the chance of its kind."""
    for i in range(lanes):
        each.digests[i] = np.uint64(each.source[i] + 1) * np.uint64(0xD1342543DE82EF95)
    kinds = _label(rows, keys, each.digests, each.slots, each.labels[:lanes])
    for kind in range(kinds):
        each.sums[kind] = 0
    for i in range(lanes - 1, -1, -1):
        each.parent[each.labels[i]] = i
        each.sums[each.labels[i]] += each.chance[i]
    return kinds


@helper
def _split(step: Array, sizes: Array, out: Array, each: _LaneState, kinds: int, odds: Array) -> int:
    """Give each kind a lane for each result, or return 0 if they don't fit."""
    picks, lanes = step[0] == ops.PICK, 0
    for kind in range(kinds):
        size = sizes[each.parent[kind]]
        results = max(size, 1) if picks else size + 1
        if lanes + results > len(out):
            return 0
        for result in range(results):
            out[lanes], each.labels[lanes] = result, each.parent[kind]
            each.chance[lanes] = each.sums[kind] * (1 / results if picks else odds[size, result])
            lanes += 1
    return lanes


@helper
def _fill_binomial(odds: Array, chance: float) -> None:
    """odds[n, k]: that k of n dice succeed."""
    odds[0, 0] = 1
    for n in range(1, len(odds)):
        odds[n, 0] = odds[n - 1, 0] * (1 - chance)
        for k in range(1, n + 1):
            odds[n, k] = odds[n - 1, k] * (1 - chance) + odds[n - 1, k - 1] * chance


@helper
def _reorder(row: Array, chosen: Array, spare: Array) -> None:
    _gather(row, chosen, spare)
    _copy(spare, row[: len(chosen)])


@helper
def _listed(flags: Array, out: Array) -> int:
    count = 0
    for row in range(len(flags)):
        out[count] = row
        count += flags[row]
    return count


def _signatures() -> list[Any]:
    number, states, totals = types.int64, array(np.uint16, 2), array(np.float64, 2)
    return [(program_type(), states, array(np.int64), number, number, totals)]


@kernel(_signatures, makes_arrays=True)
def _enumerate(
    program: Program, states: Array, numbers: Array, turn: int, room: int, totals: Array
) -> tuple[Array, Array, Array, int]:
    """The transitions, or none if they need more than `room` lanes; and the work that it took."""
    code, results = program.code[program.constants :], program.stores[:, 0].copy()
    lanes, work = states.shape[1], room
    rows, each = np.empty((program.registers + 1, room + LANES), np.uint16), _new_lane_state(room)
    _fill_constants(program.code[: program.constants], numbers, turn, rows, room)
    for k in range(len(program.loads)):
        _copy(states[program.loads[k, 1]], rows[program.loads[k, 0]][:lanes])
    for i in range(lanes):
        each.source[i], each.chance[i] = i, 1
    # Only rows that depend on the dice can differ between the lanes of one source.
    chancy, live = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.bool_)
    sizes = program.most_dice + 1
    keys, odds = np.empty(len(rows), np.int64), np.zeros((sizes, sizes))
    for k in range(len(code)):
        step = code[k]
        work += lanes // 8
        if not lanes:
            break
        if step[0] < ops.RECORD:
            calculate(code[: k + 1], k, rows, lanes)
            chancy[step[1]] = _depends_on_dice(step, chancy)
            continue
        if step[0] == ops.RECORD:
            for i in range(lanes):
                totals[step[3], each.source[i]] += each.chance[i] * rows[step[2], i]
            continue
        _mark_live(code[k:], results, live)
        for row in range(len(live)):
            chancy[row] &= live[row]
        kinds = _merge(rows, keys[: _listed(chancy, keys)], each, lanes)
        if step[0] == ops.BINOMIAL:
            _fill_binomial(odds, step[3] / step[4])
        work += lanes * 40 + len(code) * 4 + odds.size
        lanes = _split(step, rows[step[2]], rows[step[1]][:room], each, kinds, odds)
        chancy[step[1]] = True
        _reorder(each.source, each.labels[:lanes], each.parent)
        for line in range(program.constants):  # Those are alike in any order.
            live[program.code[line, 1]] = False
        for row in keys[: _listed(live, keys)]:
            _reorder(rows[row], each.labels[:lanes], rows[-1])
            work += lanes
    kinds = _merge(rows, results, each, lanes)
    after = np.empty((len(states), kinds), np.uint16)
    source = np.empty(kinds, np.uint32)
    _gather(each.source, each.parent[:kinds], source)
    for field in range(len(states)):
        _gather(states[field], source, after[field])
    for k in range(len(results)):
        _gather(rows[results[k]], each.parent[:kinds], after[program.stores[k, 1]])
    return source, each.sums[:kinds].copy(), after, work + lanes * 40


@helper
def _depends_on_dice(step: Array, chancy: Array) -> bool:
    found = False
    for operand in range(_VALUE_OPERANDS[step[0]]):
        found |= chancy[step[2 + operand]]
    return found


@maker
def _new_lane_state(room: int) -> _LaneState:
    whole, real = np.empty((3, room), np.uint32), np.empty((2, room), np.float64)
    digests, slots = np.empty(room, np.uint64), np.empty(4 * room, np.int32)
    return _LaneState(whole[0], real[0], whole[1], whole[2], real[1], digests, slots)
