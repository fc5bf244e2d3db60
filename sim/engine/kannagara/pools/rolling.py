"""Sample a pool question: one roll, a contest, rolls that add up, or a roll with kegare."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.engine.kannagara import throwing
from sim.engine.kannagara.keeping import keep_dice, keep_few_dice, lanes_for, score_dice
from sim.engine.kannagara.pool import DiceSum, Pool, PoolQuestion, contest, meets
from sim.engine.kannagara.pools.kegare_rolling import choices_for, roll_with_kegare
from sim.engine.kannagara.pools.totals import WIDEST_HISTOGRAM, verdicts
from sim.engine.kannagara.throwing import FEW_DICE, RUN, Address, Buffers, PoolNumbers
from sim.engine.measures import DEGREE, Measure
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import stop_if_halted
from sim.engine.runtime.jit import array, kernel, kernel_for_each
from sim.engine.runtime.tally import Tally, Trials, counted


def most_trials(question: PoolQuestion) -> int:
    """How many trials to sample at once."""
    return 1 << 20 if _is_one_pool(question) else 1 << 16


def sample(
    question: PoolQuestion, seed: int, trials: range, halt: Array, record: Sequence[int]
) -> Trials:
    """Play some trials. `record` names the measures that are wanted trial by trial."""
    at = Address(np.uint64(seed), np.uint64(trials.start))
    if _is_one_pool(question) and not record:
        kept = _roll_kept(question.pool.pools[0], at, len(trials), halt)
        return Trials(_tally_one_pool(question, kept), {})
    rows = _play(question, at, len(trials), halt)
    tally = np.concatenate([tally_of(measure, row) for measure, row in rows.items()])
    return Trials(tally, {measure: rows[measure] for measure in record if measure in rows})


def tally_of(measure: int, values: Array) -> Tally:
    """The tally of one value for each trial. The values may lie far apart."""
    least, most = int(values.min()), int(values.max())
    if most - least > WIDEST_HISTOGRAM:
        distinct, counts = np.unique(values.astype(np.int64), return_counts=True)
        return np.column_stack([np.full(len(counts), measure), distinct, counts])
    if values.itemsize == 1 and least >= 0:
        return counted(measure, values.view(np.uint8))
    # Bytes are counted fastest. A difference that wraps around comes right again as a byte.
    offsets = (
        (values - least).astype(np.uint8) if most - least < 256 else values.astype(np.int32) - least
    )
    tally = counted(measure, offsets)
    tally[:, 1] += least
    return tally


def _is_one_pool(question: PoolQuestion) -> bool:
    alone = question.rolls == 1 and question.versus is None and question.kegare is None
    return alone and question.pool.lone_pool is not None


def _tally_one_pool(question: PoolQuestion, kept: Array) -> Tally:
    """The commonest question: count first, and apply the rules to the few distinct totals."""
    tally = counted(Measure.TOTAL, kept)
    tally[:, 1] = question.pool.pools[0].total(tally[:, 1]) + question.pool.modifier
    return np.concatenate([tally, *verdicts(question, tally[:, 1], tally[:, 2])])


def _play(question: PoolQuestion, at: Address, trials: int, halt: Array) -> dict[Any, Array]:
    """Play the trials, and return each measure trial by trial."""
    if question.may_spend:
        (pool,), choices = question.pool.pools, choices_for(question)
        kept, spent = roll_with_kegare(pool, question.stakes, choices, 0, at, trials, halt)
        total = kept + question.pool.modifier
    else:
        total, spent = totals_of(question.pool, at, trials, halt), np.zeros(trials, np.uint8)
    rows: dict[int, Array] = {Measure.TOTAL: total}
    if question.kegare is not None:
        rows[Measure.KEGARE] = spent
    if question.versus is not None:
        theirs = totals_of(question.versus, at._replace(side=1), trials, halt)
        rows[Measure.OUTCOME] = contest(total, theirs)
    so_far, rolls = total, np.ones(trials, np.uint8)
    for roll in range(1, question.rolls):
        going = ~meets(so_far, question.difficulty)
        if not going.any():
            break
        so_far = so_far + going * totals_of(question.pool, at._replace(roll=roll), trials, halt)
        rolls += going
    if question.rolls > 1:
        rows |= {Measure.ACTION_TOTAL: so_far, Measure.ROLLS: rolls}
    if question.difficulty is not None:
        rows[Measure.SUCCESS] = meets(so_far, question.difficulty).view(np.uint8)
    if question.degrees:
        rows[DEGREE] = question.degree_of(so_far)
    return rows


def totals_of(roll: DiceSum, at: Address, trials: Array | int, halt: Array) -> Array:
    """The roll's total in each trial. `trials` is as `lanes_for` takes it."""
    total: Array = roll.total(
        pool.total(_roll_kept(pool, at._replace(pool=number), trials, halt).astype(np.int32))
        for number, pool in enumerate(roll.pools, at.pool)
    )
    return total


def _roll_kept(pool: Pool, at: Address, trials: Array | int, halt: Array) -> Array:
    """For each trial, the sum of the highest scores, as `Pool.total` takes it."""
    (start, wanted, buffers), dtype = lanes_for(pool, at, trials), throwing.dtype_for(pool)
    if not pool.keep:
        return np.zeros(wanted.stop, dtype)[wanted]
    out, (numbers, again) = np.empty(wanted.stop, dtype), throwing.numbers_of(pool)
    is_plain = not (pool.reroll or pool.explode or pool.counted)
    if is_plain and pool.dice <= FEW_DICE and dtype is np.uint8:
        _roll_few(numbers, buffers, start, out, halt)
    else:
        _roll[dtype](numbers, again, buffers, start, out, halt)
    stop_if_halted(halt)
    return out[wanted]


def _signature(dtype: Any, *faces: Any) -> Any:
    buffers, out, halt = throwing.buffers_type(dtype), array(dtype), array(np.uint8)
    return throwing.NUMBERS_TYPE, *faces, buffers, throwing.ADDRESS_TYPE, out, halt


@kernel(lambda: [_signature(np.uint8)])
def _roll_few(pool: PoolNumbers, buffers: Buffers, at: Address, out: Array, halt: Array) -> None:
    """Most pools are a few plain dice, and a kernel for those alone compiles sooner."""
    for first in range(0, len(out), RUN):
        if halt[0]:
            return
        throwing.throw_run(pool, None, buffers, at, first)
        keep_few_dice(pool, buffers, out[first : first + RUN])


@kernel_for_each(lambda dtype: _signature(dtype, array(np.int64)), *throwing.DTYPES)
def _roll(
    pool: PoolNumbers, again: Array, buffers: Buffers, at: Address, out: Array, halt: Array
) -> None:
    for first in range(0, len(out), RUN):
        if halt[0]:
            return
        throwing.throw_run(pool, again, buffers, at, first)
        score_dice(pool, buffers.values)
        keep_dice(pool, buffers, out[first : first + RUN])
