"""The steps of a program that roll dice, and the addresses of those dice.

A die's address is the seed, trial, fight, turn, *stream* and its number in that stream. A stream
is one purpose (rolling, rerolling, aiming) of one position on one side, on one *occasion*: 0 for a
combatant's own roll in a turn, and another number for each roll of a power or a task step.

All of that but the trial is the same in every lane, so wide Philox boils it down, once, to a key
for narrow Philox, which costs each lane half as much. A narrow block has a word each for two
neighbouring positions. The hero and the foe at a position take half of the word's dice each.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from sim.engine import dice
from sim.engine.arrays import Array
from sim.engine.dice import Block, u64
from sim.engine.jit import array, helper, inline

ROLLING, REROLLING, AIMING = range(3)
PURPOSES = 4  # Each side aims with words of its own.
PADDING = 31


class Address(NamedTuple):
    """What all the lanes of one turn share."""

    seed: u64
    trial: u64  # any trial of the run: only the bits above the low 32 count
    fight: int
    turn: int


class DiceBuffers(NamedTuple):
    """Room to roll dice in."""

    trials: Array  # the low 32 bits of each lane's trial number
    # The next three have a *slot* for each handful and purpose.
    words: Array  # two rows a slot: its latest block
    fractions: Array  # a row a slot: the handfuls in one of those words
    held: Array  # a line a slot: which block and which word those are, or -1
    faces: Array  # a row a die


def address_type() -> Any:
    return types.NamedTuple((types.uint64, types.uint64, types.int64, types.int64), Address)


def buffers_type(dtype: Any) -> Any:
    parts = (array(np.uint32), array(np.uint32, 2), array(np.uint16, 2), array(np.int64, 2))
    return types.NamedTuple((*parts, array(dtype, 2)), DiceBuffers)


def stream(purpose: int, side: int, position: int, occasion: int) -> int:
    """Its lowest bit chooses half of a word, the next one the word, and the others the block."""
    if purpose == AIMING:
        purpose, side = AIMING + side, 0
    return occasion << 14 | purpose << 12 | position << 1 | side


@helper
def _key(at: Address, stream: int, handful: int) -> Block:
    turn, block = u64(at.fight << 16 | at.turn), u64(handful << 16 | stream >> 2 & 0xFFF)
    return dice.philox((at.trial >> u64(32), turn, block, u64(stream >> 14)), at.seed)


@inline
def _block(key: Block, trial: Any) -> tuple[u64, u64]:
    # In the second word, the one part that varies by lane meets the fewest multiplications.
    return dice.narrow_philox(key[0], u64(trial), key[1])


def word_at(at: Address, stream: int, handful: int) -> u64:
    """One word of the trial `at.trial`, for replays."""
    return _block(_key(at, stream, handful), at.trial)[stream >> 1 & 1] & u64(0xFFFFFFFF)


def face_at(at: Address, stream: int, die: int, sides: int) -> int:
    """One face of the trial `at.trial`, for replays."""
    half = dice.handful_size(sides) // 2
    return dice.face_in(word_at(at, stream, die // half), sides, (stream & 1) * half + die % half)


@helper
def _draw(buffers: DiceBuffers, at: Address, stream: int, handful: int, lanes: int) -> int:
    """The row of `cup.words` for this handful, drawn now unless a neighbour just did."""
    slot = handful * PURPOSES + (stream >> 12 & 3)
    if buffers.held[slot, 0] != stream >> 2:
        buffers.held[slot, 0], key = stream >> 2, _key(at, stream, handful)
        a, b, trials = buffers.words[2 * slot], buffers.words[2 * slot + 1], buffers.trials
        for i in range(lanes):
            a[i], b[i] = _block(key, trials[i])
    return 2 * slot + (stream >> 1 & 1)


@helper
def roll(step: Array, rows: Array, buffers: DiceBuffers, at: Address, live: int) -> int:
    """Fill `cup.faces`, and return how many of its rows that took."""
    pool, stream, sides, lanes = rows[step[2]], step[3], step[4], padded(live)
    largest, half = _largest(pool[:live]), dice.handful_size(sides) // 2
    for handful in range(-(-largest // half)):
        word = _draw(buffers, at, stream, handful, lanes)
        slot, first = word // 2, handful * half
        if buffers.held[slot, 1] != stream >> 1:
            buffers.held[slot, 1] = stream >> 1
            dice.grab_handfuls(buffers.words[word], sides, buffers.fractions[slot][:lanes])
        for die in range(min(half, largest - first)):
            faces = buffers.faces[first + die][:lanes]
            dice.read_die(buffers.fractions[slot], sides, (stream & 1) * half + die, faces)
    return largest


@inline
def _largest(row: Array) -> int:
    largest = row.dtype.type(0)
    for i in range(len(row)):
        largest = max(largest, row[i])
    return int(np.int64(largest))


@helper
def count(step: Array, rows: Array, faces: Array, lanes: int) -> None:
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
def pick(step: Array, rows: Array, buffers: DiceBuffers, at: Address, lanes: int) -> None:
    out, among, words = (
        rows[step[1]],
        rows[step[2]],
        buffers.words[_draw(buffers, at, step[3], 0, lanes)],
    )
    for i in range(lanes):
        out[i] = dice.below(words[i], among[i])


@inline
def padded(live: int) -> int:
    """Whole vectors are quicker than a ragged end. What the spare lanes hold is never read."""
    return (live + PADDING) & ~PADDING
