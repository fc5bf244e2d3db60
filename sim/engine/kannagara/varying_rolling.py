"""How a kernel makes a roll whose `roll` and `keep` may differ from trial to trial.

Every lane throws as many dice as any in its run needs, and blanks those that it doesn't. A lane
that keeps fewer than the most is given that many more dice on their top face, whose worth is taken
off again. So all lanes keep the same number, as `keep_dice` needs.
"""

from sim.engine.kannagara import rules, throwing
from sim.engine.kannagara.keeping import keep_dice
from sim.engine.kannagara.plan import dice_thrown
from sim.engine.kannagara.throwing import NOT_COUNTED, RUN, Address, Buffers, PoolNumbers
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import helper, inline, register_bytes, variable
from sim.engine.runtime.simd import filled, load, store, where

POOL_ROWS = 4
_THROWN, _KEEP, _LOWEST, _KEPT = range(POOL_ROWS)  # What is known of each lane's pool.
_LANES = register_bytes()
inline(dice_thrown)  # Plans are made without Numba, so it is marked here.


@helper
def roll_varying(
    die: PoolNumbers,
    again: Array,
    roll: Array,
    keep: Array,
    whole: Buffers,
    pools: Array,
    at: Address,
    count: int,
    out: Array,
) -> None:
    """What the kept dice add up to in `count` lanes. They are those that `roll_kept` rolls.

    `die` is one of the dice, and `again` has the faces that it rerolls. `pools` is working memory,
    and `out` needs room for a whole last vector.
    """
    for first in range(0, count, RUN):
        lanes = min(RUN, count - first)
        thrown, dropped, kept, sure = _take_pools(roll[first:], keep[first:], lanes, pools)
        throwing.throw_run(_so_many(die, thrown, kept), again, whole, at, first)
        padded = _so_many(die, dropped + kept, kept)
        values = whole.values[: throwing.rows_for(padded.dice)]
        buffers = Buffers(whole.words, whole.fractions, values, whole.spare, whole.chosen)
        _pad(values, padded, sure, pools, lanes)
        keep_dice(padded, buffers, pools[_KEPT][:lanes])
        _unpad(padded, pools, lanes, out[first:])


@inline
def _so_many(die: PoolNumbers, dice: int, keep: int) -> PoolNumbers:
    return PoolNumbers(dice, keep, die.sides, die.explosions, die.top_score, NOT_COUNTED, False)


@helper
def _take_pools(roll: Array, keep: Array, lanes: int, pools: Array) -> tuple[int, int, int, int]:
    """Fills in `pools`. Returns the most dice that any lane throws, drops and keeps.

    Last comes how many dice every lane takes as they fall.
    """
    narrow, given = pools.dtype.type, roll.dtype.type
    most_thrown = most_dropped = most_kept = narrow(0)
    sure = narrow(max(roll[0], given(0)))
    for i in range(lanes):
        rolled, kept = narrow(max(roll[i], given(0))), narrow(max(keep[i], given(0)))
        thrown = narrow(dice_thrown(rolled, kept))
        pools[_THROWN, i], pools[_KEEP, i], pools[_LOWEST, i] = thrown, kept, rolled < kept
        most_thrown, most_kept = max(most_thrown, thrown), max(most_kept, kept)
        most_dropped = max(most_dropped, narrow(thrown - kept))
        sure = min(sure, narrow(0) if rolled < kept else thrown)
    return variable(most_thrown), variable(most_dropped), variable(most_kept), variable(sure)


@helper
def _pad(values: Array, pool: PoolNumbers, sure: int, pools: Array, lanes: int) -> None:
    top = filled(pool.top_score, values, _LANES)
    for i in range(0, lanes, _LANES):
        thrown, lowest = load(pools, (_THROWN, i), _LANES), load(pools, (_LOWEST, i), _LANES) != 0
        padded = thrown + pool.keep - load(pools, (_KEEP, i), _LANES)
        for die in range(sure, pool.dice):
            face = load(values, (die, i), _LANES)
            score = where(lowest, rules.upside_down(face, top), face)
            store(values, (die, i), where(thrown > die, score, where(padded > die, top, 0)))
        for die in range(pool.dice, len(values)):
            store(values, (die, i), filled(0, values, _LANES))


@helper
def _unpad(pool: PoolNumbers, pools: Array, lanes: int, out: Array) -> None:
    for i in range(0, lanes, _LANES):
        most = load(pools, (_KEEP, i), _LANES) * pool.top_score
        highest = load(pools, (_KEPT, i), _LANES) - pool.keep * pool.top_score + most
        lowest = load(pools, (_LOWEST, i), _LANES) != 0
        store(out, i, where(lowest, rules.upside_down(highest, most), highest))
