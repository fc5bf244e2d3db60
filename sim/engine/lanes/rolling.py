"""The steps of a program that roll dice, and the addresses of those dice.

A die's address is the seed, trial, fight, turn, *stream* and its number in that stream. A stream
is one purpose (rolling, rerolling, aiming) of one position on one side. One Philox block holds a
word each for the hero and the foe at two neighbouring positions.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine import dice
from sim.engine.dice import Block, Lanes, u64
from sim.engine.jit import array, helper, inline

ROLLING, REROLLING, AIMING = range(3)
PURPOSES = 3
PADDING = 31


class Address(NamedTuple):
    """What all the lanes of one turn share."""

    seed: u64
    trial: u64  # any trial of the run: only the bits above the low 32 count
    fight: int
    turn: int


class Cup(NamedTuple):
    """Room to roll dice in."""

    trials: Lanes  # the low 32 bits of each lane's trial number
    words: Lanes  # the latest block for each handful and purpose, as four rows
    drawn: Lanes  # which block each of those is, or -1
    fractions: Lanes
    faces: Lanes  # a row a die


def address_type() -> Any:
    return types.NamedTuple((types.uint64, types.uint64, types.int64, types.int64), Address)


def cup_type(lane: Any) -> Any:
    parts = (array(np.uint32), array(np.uint32, 2), array(np.int64), array(np.uint16))
    return types.NamedTuple((*parts, array(lane, 2)), Cup)


def stream(purpose: int, side: int, position: int) -> int:
    """Its low two bits choose a word of the block, and the others choose the block."""
    return purpose << 12 | position << 1 | side


@inline
def _counter(low_trial: Any, at: Address, stream: int, handful: int) -> Block:
    block = u64(handful << 16 | stream >> 2)
    # In the second word, the one part that varies by lane meets the fewest multiplications.
    return at.trial >> u64(32), u64(low_trial), u64(at.fight << 16 | at.turn), block


def word_at(at: Address, stream: int, handful: int) -> u64:
    """One word of the trial `at.trial`, for replays."""
    block = dice.philox(_counter(at.trial, at, stream, handful), at.seed)
    return block[stream & 3] & u64(0xFFFFFFFF)


@helper
def _draw(cup: Cup, at: Address, stream: int, handful: int, lanes: int) -> int:
    """The row of `cup.words` for this handful, drawn now unless a neighbour just did."""
    slot = handful * PURPOSES + (stream >> 12)
    if cup.drawn[slot] != stream >> 2:
        cup.drawn[slot] = stream >> 2
        words, trials = cup.words[4 * slot : 4 * slot + 4], cup.trials
        a, b, c, d = words[0], words[1], words[2], words[3]
        for i in range(lanes):
            a[i], b[i], c[i], d[i] = dice.philox(_counter(trials[i], at, stream, handful), at.seed)
    return 4 * slot + (stream & 3)


@helper
def roll(step: Lanes, rows: Lanes, cup: Cup, at: Address, live: int) -> int:
    """Fill `cup.faces`, and return how many of its rows that took."""
    pool, stream, sides, lanes = rows[step[2]], step[3], step[4], padded(live)
    largest, size = _largest(pool[:live]), dice.handful_size(sides)
    for handful in range(-(-largest // size)):
        words, first = cup.words[_draw(cup, at, stream, handful, lanes)], handful * size
        dice.grab_handfuls(words, sides, cup.fractions[:lanes])
        for die in range(first, min(first + size, largest)):
            dice.read_die(cup.fractions, sides, die - first, cup.faces[die][:lanes])
    return largest


@inline
def _largest(row: Lanes) -> int:
    largest = row.dtype.type(0)
    for i in range(len(row)):
        largest = max(largest, row[i])
    return int(np.int64(largest))


@helper
def count(step: Lanes, rows: Lanes, faces: Lanes, lanes: int) -> None:
    """Three dice a pass. Those beyond a lane's `pool` weren't its to roll, and don't count."""
    narrow, signed = rows.dtype.type, np.int8  # Processors compare signed bytes in one step.
    out, pool, below = rows[step[1]], rows[step[3]], signed(step[4] - 1)
    last = len(faces) - 1
    for die in range(0, len(faces), 3):
        a, b, c = faces[die], faces[min(die + 1, last)], faces[min(die + 2, last)]
        kept, first = narrow(-(die > 0)), narrow(die)
        for i in range(lanes):
            left = signed(min(narrow(pool[i] - min(pool[i], first)), narrow(3)))
            found = narrow(out[i] & kept)
            found = narrow(found + ((signed(a[i]) > below) & (left > 0)))
            found = narrow(found + ((signed(b[i]) > below) & (left > 1)))
            out[i] = found + ((signed(c[i]) > below) & (left > 2))


@helper
def pick(step: Lanes, rows: Lanes, cup: Cup, at: Address, lanes: int) -> None:
    out, among, words = rows[step[1]], rows[step[2]], cup.words[_draw(cup, at, step[3], 0, lanes)]
    for i in range(lanes):
        out[i] = dice.below(words[i], among[i])


@inline
def padded(live: int) -> int:
    """Whole vectors are quicker than a ragged end. What the spare lanes hold is never read."""
    return (live + PADDING) & ~PADDING
