"""Sample a pool: one roll, a contest, or a larger action."""

from collections.abc import Sequence

import numpy as np

from sim.engine.arrays import Array
from sim.engine.kannagara import rules
from sim.engine.kannagara.plan import Pool, PoolQuestion
from sim.engine.kannagara.rolling import Address, roll_kept
from sim.engine.measures import Measure
from sim.engine.tally import Trials, counted, weighed


def most_trials(action: PoolQuestion) -> int:
    return 1 << 20 if action.rolls == 1 and action.versus is None else 1 << 16


def sample(
    action: PoolQuestion, seed: int, trials: range, halt: Array, keep: Sequence[Measure]
) -> Trials:
    def kept(pool: Pool, side: int, roll: int) -> Array:
        at = Address(np.uint64(seed), np.uint64(trials.start), side, roll)
        return roll_kept(pool, at, len(trials), halt)

    def totals(pool: Pool, side: int, roll: int) -> Array:
        return rules.pool_total(kept(pool, side, roll).astype(np.int32), pool)

    if action.rolls == 1 and action.versus is None and not keep:
        return Trials(_single_roll(action, kept(action.pool, 0, 0)), {})
    rows = {Measure.TOTAL: totals(action.pool, 0, 0)}
    if action.versus is not None:
        rows[Measure.OUTCOME] = rules.contest(rows[Measure.TOTAL], totals(action.versus, 1, 0))
    so_far, rolls = rows[Measure.TOTAL], np.ones(len(trials), np.uint8)
    for roll in range(1, action.rolls):
        going = ~rules.meets(so_far, action.difficulty)
        if not going.any():
            break
        so_far, rolls = so_far + going * totals(action.pool, 0, roll), rolls + going
    if action.rolls > 1:
        rows |= {Measure.ACTION_TOTAL: so_far, Measure.ROLLS: rolls}
    if action.difficulty is not None:
        rows[Measure.SUCCESS] = rules.meets(so_far, action.difficulty).view(np.uint8)
    tally = np.concatenate([counted(measure, row) for measure, row in rows.items()])
    return Trials(tally, {measure: rows[measure] for measure in keep if measure in rows})


def _single_roll(action: PoolQuestion, kept: Array) -> Array:
    """The commonest question: count first, and apply the rules to the few distinct totals."""
    tally = counted(Measure.TOTAL, kept)
    tally[:, 1] = rules.pool_total(tally[:, 1], action.pool)
    if action.difficulty is None:
        return tally
    success = rules.meets(tally[:, 1], action.difficulty)
    return np.concatenate([tally, weighed(Measure.SUCCESS, success, tally[:, 2])])
