"""The kernel that rolls a pool, and spends kegare and helpers while its total falls short."""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine.kannagara import throwing
from sim.engine.kannagara.keeping import keep_dice
from sim.engine.kannagara.pool import DICE_HELPED, PoolQuestion, highest_low_face, upside_down
from sim.engine.kannagara.throwing import RUN, Address, Buffers, PoolNumbers
from sim.engine.runtime import generator
from sim.engine.runtime.arrays import Array, kept_by_thread, scratch
from sim.engine.runtime.halt import stop_if_halted
from sim.engine.runtime.jit import array, helper, inline, kernel_for_each

_GOING, _NEW, _LOWEST = 2, 3, 4  # Rows of `Buffers.spare` that `keep_dice` leaves alone.
_KEPT, _SPENT = 0, 1  # Rows of the kernel's result.
inline(highest_low_face)


class _Stakes(NamedTuple):
    points: int
    helpers: int
    needed: int  # of the kept dice


class _Hands(NamedTuple):
    """Where each trial of a run stands."""

    faces: Array  # a row a die
    kept: Array
    spent: Array


def roll_with_kegare(
    question: PoolQuestion, at: Address, trials: int, halt: Array
) -> tuple[Array, Array]:
    """The final total and the points spent, for each trial from `at.trial` on."""
    assert question.kegare is not None and question.difficulty is not None
    (pool,), modifier = question.pool.pools, question.pool.modifier
    stakes = _Stakes(*question.kegare, question.difficulty - modifier)
    (start, skipped), dtype = throwing.start_of_run(at), throwing.dtype_for(pool)
    out = np.zeros((2, -(-(skipped + trials) // RUN) * RUN), dtype)
    numbers, buffers = throwing.numbers_of(pool)[0], throwing.buffers_for(pool.dice, dtype)
    _roll[dtype](numbers, stakes, buffers, _faces_for(pool.dice, dtype), start, out, halt)
    stop_if_halted(halt)
    kept, spent = out[:, skipped : skipped + trials]
    return kept.astype(np.int32) + modifier, spent


@kept_by_thread
def _faces_for(count: int, dtype: Any) -> Array:
    return scratch(dtype, count, RUN)


@helper
def _throw_low_dice(
    pool: PoolNumbers, buffers: Buffers, faces: Array, at: Address, throw: int
) -> None:
    """In the lanes that are going."""
    going, new, size = (
        buffers.spare[_GOING],
        buffers.spare[_NEW][:RUN],
        generator.handful_size(pool.sides),
    )
    for die in range(pool.dice):
        if die % size == 0:
            throwing.throw_handful(buffers, at, throw, die // size, pool.sides)
        generator.read_die(buffers.fractions, pool.sides, die % size, new)
        row = faces[die]
        for i in range(RUN):
            old, thrown = row[i], new[i]
            row[i] = thrown if (going[i] != 0) & (old <= highest_low_face(pool.sides)) else old


@helper
def _find_lowest(faces: Array, sides: int, lowest: Array) -> None:
    lowest[:] = sides
    for die in range(len(faces)):
        row = faces[die]
        for i in range(RUN):
            lowest[i] = min(lowest[i], row[i])


@helper
def _turn_lowest_die(faces: Array, sides: int, spare: Array) -> None:
    """To its top face, in the lanes that are going."""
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
def _spend(hands: _Hands, needed: int, sides: int, spare: Array, is_helper: bool) -> bool:
    """Marks the lanes that spend this point as going. Returns whether any does."""
    lowest, going, kept, spent = spare[_LOWEST], spare[_GOING], hands.kept, hands.spent
    _find_lowest(hands.faces, sides, lowest)
    anyone = False
    for i in range(RUN):
        spends = (kept[i] < needed) & (is_helper | (lowest[i] <= highest_low_face(sides)))
        going[i] = spends
        spent[i] += spends
        anyone |= spends
    return anyone


@helper
def _play_run(
    pool: PoolNumbers, stakes: _Stakes, buffers: Buffers, hands: _Hands, at: Address
) -> None:
    faces, spare = hands.faces, buffers.spare
    for die in range(pool.dice):
        faces[die][:] = 0  # Low, so the first throw takes every die.
    spare[_GOING][:] = 1
    _throw_low_dice(pool, buffers, faces, at, throwing.FIRST_THROW)
    _add_up(pool, buffers, hands)
    for point in range(stakes.points):
        if not _spend(hands, stakes.needed, pool.sides, spare, False):
            break
        _throw_low_dice(pool, buffers, faces, at, throwing.KEGARE + point)
        _add_up(pool, buffers, hands)
    for _ in range(stakes.helpers):
        if not _spend(hands, stakes.needed, pool.sides, spare, True):
            break
        for _ in range(DICE_HELPED):
            _turn_lowest_die(faces, pool.sides, spare)
        _add_up(pool, buffers, hands)


def _signature(dtype: Any) -> Any:
    stakes, rows = types.NamedUniTuple(types.int64, 3, _Stakes), array(dtype, 2)
    buffers, halt = throwing.buffers_type(dtype), array(np.uint8)
    return throwing.NUMBERS_TYPE, stakes, buffers, rows, throwing.ADDRESS_TYPE, rows, halt


@kernel_for_each(_signature, *throwing.DTYPES)
def _roll(
    pool: PoolNumbers,
    stakes: _Stakes,
    buffers: Buffers,
    faces: Array,
    at: Address,
    out: Array,
    halt: Array,
) -> None:
    for first in range(0, out.shape[1], RUN):
        if halt[0]:
            return
        hands = _Hands(faces, out[_KEPT][first : first + RUN], out[_SPENT][first : first + RUN])
        _play_run(pool, stakes, buffers, hands, throwing.later(at, first))
