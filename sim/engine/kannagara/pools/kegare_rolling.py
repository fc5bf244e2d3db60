"""Sample a roll that spends kegare and helpers, and decide how a pool question spends them."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.kannagara import throwing
from sim.engine.kannagara.keeping import keep_dice, lanes_for
from sim.engine.kannagara.pool import (
    AS_WRITTEN,
    DICE_HELPED,
    Choices,
    Pool,
    PoolQuestion,
    RuleOfThumb,
    Stakes,
    upside_down,
)
from sim.engine.kannagara.pools.kegare_solver import best_for_success, set_starts
from sim.engine.kannagara.throwing import RUN, Address, Buffers, PoolNumbers
from sim.engine.runtime import generator
from sim.engine.runtime.arrays import Array, kept_by_thread, rounded_up, scratch
from sim.engine.runtime.halt import Budget, TooLargeError, new_halt, stop_if_halted
from sim.engine.runtime.jit import array, helper, kernel_for_each

_GOING, _NEW, _LOWEST = 2, 3, 4  # Rows of `Buffers.spare` that `keep_dice` leaves alone.
_KEPT, _SPENT = 0, 1  # Rows of the kernel's result.

# Where the exact choices would take too long to find, these rules race on dice of their own.
_RULES = [RuleOfThumb(percent, True) for percent in (50, 60, 70, 80, 85, 90)]
_RACE, _RACE_TRIALS = Address(np.uint64(0), np.uint64(1 << 62)), 1 << 15
_SEARCH_WORK = 1_500_000_000


class _Choosing(NamedTuple):
    """`Choices`, with what the kernel needs to look them up."""

    low_face: int
    least: int
    table: Array
    starts: Array  # from `set_starts`
    counts: Array  # working memory: how many dice show each face


class _Hands(NamedTuple):
    """Where each trial of a run stands."""

    faces: Array  # a row for each die
    kept: Array
    spent: Array
    rows: Array  # of the choices' table


def choices_for(question: PoolQuestion) -> Choices:
    """How a question that `may_spend` chooses its dice. It always gets the same choices."""
    (pool,), at_best = question.pool.pools, question.kegare and question.kegare.at_best
    return _best_choices(pool, question.stakes) if at_best else AS_WRITTEN.choices(pool)


@lru_cache(maxsize=32)
def _best_choices(pool: Pool, stakes: Stakes) -> Choices:
    with suppress(TooLargeError):
        return best_for_success(pool, stakes, search_budget())

    def successes(rule: RuleOfThumb, at: Address, trials: int) -> Array:
        kept, _ = roll_with_kegare(pool, stakes, rule.choices(pool), 0, at, trials, new_halt())
        return kept >= stakes.needed

    return best_rule(successes).choices(pool)


def search_budget() -> Budget:
    """The work that finding the exact best choices may take."""
    budget = Budget(new_halt())
    budget.left = _SEARCH_WORK
    return budget


def best_rule(successes: Callable[[RuleOfThumb, Address, int], Array]) -> RuleOfThumb:
    """The rule that succeeds most often. It must beat the written one by four standard errors."""
    as_written = successes(AS_WRITTEN, _RACE, _RACE_TRIALS).astype(np.int64)
    gains = {rule: successes(rule, _RACE, _RACE_TRIALS) - as_written for rule in _RULES}
    best = max(gains, key=lambda rule: gains[rule].sum())
    return best if gains[best].sum() > 4 * np.sqrt(np.count_nonzero(gains[best])) else AS_WRITTEN


def roll_with_kegare(
    pool: Pool,
    stakes: Stakes,
    choices: Choices,
    rows: Array | int,
    at: Address,
    trials: Array | int,
    halt: Array,
) -> tuple[Array, Array]:
    """For each trial, the final sum of the kept dice and the points spent.

    `rows` is each trial's row of the choices. `trials` is as `lanes_for` takes it.
    """
    start, wanted, buffers = lanes_for(pool, at, trials)
    dtype, lanes = throwing.dtype_for(pool), rounded_up(wanted.stop, RUN)
    out, lane_rows = np.zeros((2, lanes), dtype), np.zeros(lanes, np.int32)
    lane_rows[wanted] = rows
    starts = set_starts(pool.dice if choices.table.size else 0, pool.sides)
    choosing = _Choosing(*choices, starts, np.zeros(pool.sides + 1, np.int32))
    stakes = stakes._replace(needed=min(max(stakes.needed, 0), pool.span[1] + 1))
    numbers, faces = throwing.numbers_of(pool)[0], _faces_for(pool.dice, dtype)
    _roll[dtype](numbers, stakes, choosing, lane_rows, buffers, faces, start, out, halt)
    stop_if_halted(halt)
    return out[_KEPT, wanted].astype(np.int32), out[_SPENT, wanted]


@kept_by_thread
def _faces_for(count: int, dtype: Any) -> Array:
    return scratch(dtype, count, RUN)


@helper
def _throw_low_dice(
    pool: PoolNumbers, buffers: Buffers, faces: Array, low_face: int, at: Address, throw: int
) -> None:
    """Throw the dice that show `low_face` or less, in the lanes that are going."""
    going, new = buffers.spare[_GOING], buffers.spare[_NEW][:RUN]
    size, low = generator.handful_size(pool.sides), faces.dtype.type(low_face)
    for die in range(pool.dice):
        if die % size == 0:
            throwing.throw_handful(buffers, at, throw, die // size, pool.sides)
        generator.read_die(buffers.fractions, pool.sides, die % size, new)
        row = faces[die]
        for i in range(RUN):
            old, thrown = row[i], new[i]
            row[i] = thrown if (going[i] != 0) & (old <= low) else old


@helper
def _find_lowest(faces: Array, sides: int, lowest: Array) -> None:
    lowest[:] = sides
    for die in range(len(faces)):
        row = faces[die]
        for i in range(RUN):
            lowest[i] = min(lowest[i], row[i])


@helper
def _turn_lowest_die(faces: Array, sides: int, spare: Array) -> None:
    """Turn the lowest die to its top face, in the lanes that are going."""
    lowest, going, top = spare[_LOWEST], spare[_GOING], faces.dtype.type(sides)
    none = faces.dtype.type(0)
    _find_lowest(faces, sides, lowest)
    for die in range(len(faces)):
        row = faces[die]
        for i in range(RUN):
            face, sought = row[i], lowest[i]
            found = (going[i] != 0) & (face == sought)
            row[i], lowest[i] = (top, none) if found else (face, sought)


@helper
def _add_up(pool: PoolNumbers, buffers: Buffers, hands: _Hands) -> None:
    kept = hands.kept
    for die in range(pool.dice):
        face, value = hands.faces[die], buffers.values[die]
        for i in range(RUN):
            value[i] = face[i]
    if pool.keep:
        keep_dice(pool, buffers, kept)
    for i in range(RUN if pool.lowest else 0):
        kept[i] = upside_down(kept[i], pool.keep * pool.top_score)


@helper
def _take_up(faces: Array, lane: int, choosing: _Choosing, row: int, left: int) -> None:
    """Blank the lowest dice of one lane, as many as the choices say."""
    counts, count = choosing.counts, choosing.least
    counts[:] = 0
    for die in range(len(faces)):
        counts[faces[die, lane]] += 1
    if choosing.table.size:
        hand = nth = 0
        for face in range(1, len(counts)):
            for _ in range(counts[face]):
                hand, nth = hand + choosing.starts[nth, face - 1], nth + 1
        count = choosing.table[row, left - 1, hand]
    bar, on_bar = 0, count  # All the dice below the bar are taken, and so many of those on it.
    while on_bar > counts[bar]:
        bar, on_bar = bar + 1, on_bar - counts[bar]
    for die in range(len(faces)):
        face = faces[die, lane]
        if face < bar or (face == bar and on_bar > 0):
            faces[die, lane], on_bar = 0, on_bar - (face == bar)


@helper
def _spend(hands: _Hands, needed: int, low_face: int, sides: int, spare: Array) -> bool:
    """Spend a point in each lane that falls short and has a low die. Returns whether any does.

    Those lanes are marked as going.
    """
    lowest, going, kept, spent = spare[_LOWEST], spare[_GOING], hands.kept, hands.spent
    _find_lowest(hands.faces, sides, lowest)
    anyone, low = False, lowest.dtype.type(low_face)
    for i in range(RUN):
        spends = (kept[i] < needed) & (lowest[i] <= low)
        going[i] = spends
        spent[i] += spends
        anyone |= spends
    return anyone


@helper
def _play_run(
    pool: PoolNumbers,
    stakes: Stakes,
    choosing: _Choosing,
    buffers: Buffers,
    hands: _Hands,
    at: Address,
) -> None:
    faces, spare, low_face = hands.faces, buffers.spare, choosing.low_face
    for die in range(pool.dice):
        faces[die][:] = 0  # Blank dice are low, so the first throw takes them all.
    spare[_GOING][:] = 1
    _throw_low_dice(pool, buffers, faces, low_face, at, throwing.FIRST_THROW)
    _add_up(pool, buffers, hands)
    for point in range(stakes.points):
        for i in range(RUN if choosing.least or choosing.table.size else 0):
            if spare[_GOING, i] and hands.kept[i] < stakes.needed:
                _take_up(faces, i, choosing, hands.rows[i], stakes.points - point)
        if not _spend(hands, stakes.needed, low_face, pool.sides, spare):
            break
        _throw_low_dice(pool, buffers, faces, low_face, at, throwing.KEGARE + point)
        _add_up(pool, buffers, hands)
    for _ in range(stakes.helpers):
        if not _spend(hands, stakes.needed, pool.sides, pool.sides, spare):
            break
        for _ in range(DICE_HELPED):
            _turn_lowest_die(faces, pool.sides, spare)
        _add_up(pool, buffers, hands)


def _signature(dtype: Any) -> Any:
    stakes, rows = types.NamedUniTuple(types.int64, 3, Stakes), array(dtype, 2)
    tables = array(np.uint16, 3), array(np.int32, 2), array(np.int32)
    choosing = types.NamedTuple((types.int64, types.int64, *tables), _Choosing)
    hands = array(np.int32), throwing.buffers_type(dtype), rows
    return (
        throwing.NUMBERS_TYPE,
        stakes,
        choosing,
        *hands,
        throwing.ADDRESS_TYPE,
        rows,
        array(np.uint8),
    )


@kernel_for_each(_signature, *throwing.DTYPES)
def _roll(
    pool: PoolNumbers,
    stakes: Stakes,
    choosing: _Choosing,
    rows: Array,
    whole: Buffers,
    faces: Array,
    start: Address,
    out: Array,
    halt: Array,
) -> None:
    for first in range(0, out.shape[1], RUN):
        if halt[0]:
            return
        kept, spent = out[_KEPT][first : first + RUN], out[_SPENT][first : first + RUN]
        chosen = whole.chosen[first : first + RUN]
        buffers = Buffers(whole.halves, whole.fractions, whole.values, whole.spare, chosen)
        at = throwing.later(start, 0 if start.in_action else first)
        _play_run(pool, stakes, choosing, buffers, _Hands(faces, kept, spent, rows[first:]), at)
