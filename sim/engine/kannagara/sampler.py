"""Sample a pool question: one roll, a contest, rolls that add up, or a roll with kegare."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.engine.kannagara import rules, tallies
from sim.engine.kannagara.kegare_rolling import roll_with_kegare
from sim.engine.kannagara.plan import DiceSum, PoolQuestion
from sim.engine.kannagara.rolling import roll_kept
from sim.engine.kannagara.throwing import Address
from sim.engine.measures import Measure
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.tally import Tally, Trials, counted, weighed


def most_trials(question: PoolQuestion) -> int:
    """How many trials to sample at once."""
    return 1 << 20 if _is_one_pool(question) else 1 << 16


def sample(
    question: PoolQuestion, seed: int, trials: range, halt: Array, record: Sequence[int]
) -> Trials:
    """`record` names the measures wanted trial by trial."""
    at = Address(np.uint64(seed), np.uint64(trials.start))
    if _is_one_pool(question) and not record:
        kept = roll_kept(question.pool.pools[0], at, len(trials), halt)
        return Trials(_tally_one_pool(question, kept), {})
    rows = _play(question, at, len(trials), halt)
    tally = np.concatenate([tallies.count(measure, row) for measure, row in rows.items()])
    return Trials(tally, {measure: rows[measure] for measure in record if measure in rows})


def _is_one_pool(question: PoolQuestion) -> bool:
    alone = question.rolls == 1 and question.versus is None and question.kegare is None
    return alone and len(question.pool.pools) == 1


def _tally_one_pool(question: PoolQuestion, kept: Array) -> Tally:
    """The commonest question: count first, and apply the rules to the few distinct totals."""
    tally = counted(Measure.TOTAL, kept)
    tally[:, 1] = rules.pool_total(tally[:, 1], question.pool.pools[0]) + question.pool.modifier
    if question.difficulty is None:
        return tally
    success = rules.meets(tally[:, 1], question.difficulty)
    return np.concatenate([tally, weighed(Measure.SUCCESS, success, tally[:, 2])])


def _play(question: PoolQuestion, at: Address, trials: int, halt: Array) -> dict[Any, Array]:
    """Each measure, trial by trial."""
    if question.may_spend:
        total, spent = roll_with_kegare(question, at, trials, halt)
    else:
        total, spent = _totals(question.pool, at, trials, halt), np.zeros(trials, np.uint8)
    rows = {Measure.TOTAL: total}
    if question.kegare is not None:
        rows[Measure.KEGARE] = spent
    if question.versus is not None:
        theirs = _totals(question.versus, at._replace(side=1), trials, halt)
        rows[Measure.OUTCOME] = rules.contest(total, theirs)
    so_far, rolls = total, np.ones(trials, np.uint8)
    for roll in range(1, question.rolls):
        going = ~rules.meets(so_far, question.difficulty)
        if not going.any():
            break
        so_far = so_far + going * _totals(question.pool, at._replace(roll=roll), trials, halt)
        rolls += going
    if question.rolls > 1:
        rows |= {Measure.ACTION_TOTAL: so_far, Measure.ROLLS: rolls}
    if question.difficulty is not None:
        rows[Measure.SUCCESS] = rules.meets(so_far, question.difficulty).view(np.uint8)
    return rows


def _totals(roll: DiceSum, at: Address, trials: int, halt: Array) -> Array:
    total = np.full(trials, roll.modifier, np.int32)
    for number, pool in enumerate(roll.pools):
        kept = roll_kept(pool, at._replace(pool=number), trials, halt)
        total += rules.pool_total(kept.astype(np.int32), pool)
    return total
