"""How far each figure moves between two plans that meet the same dice."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from sim.engine import dispatch
from sim.engine.arrays import Array
from sim.engine.plans import Plan
from sim.engine.tally import Tally, merged
from sim.study.execution.options import Options
from sim.study.execution.sampler import Sampler
from sim.study.execution.workers import Workers, in_order, progress
from sim.study.stats import intervals
from sim.study.stats.figures import MEAN, Figure
from sim.study.stats.intervals import Z95, Estimate, z_for
from sim.study.stats.tables import TallyTable

_JOB_TRIALS = 1 << 18

Pairs: TypeAlias = Sequence[tuple[Plan, Plan]]


class _Played(NamedTuple):
    old: TallyTable
    new: TallyTable
    squares: dict[str, Array]  # by figure and cell: the mean squared difference of one trial

    def change(self, name: str, moved: Array, z: float) -> Estimate:
        if self.old.trials is None:
            return intervals.certain(np.round(moved, 12))
        if name == "sd":  # Not a mean of trials, so its bounds are those of the two versions.
            was, now = self.old.sd(z), self.new.sd(z)
            return Estimate(moved, now.low - was.high, now.high - was.low)
        return intervals.of_mean(moved, self.squares[name] - moved**2, self.old.trials, z)


def moves(
    pairs: Pairs, figures: Sequence[Figure], options: Options, workers: Workers
) -> pl.DataFrame:
    """A row for each figure of each pair. It is `real` if noise can't explain it in any row."""
    if options.exact:
        played = _solved(pairs, options, workers)
    else:
        played = _sampled(pairs, figures, options, workers)
    was, now = played.old.figures(figures), played.new.figures(figures)
    names, frames = [figure.name for figure in figures] + ["sd"] * (MEAN in figures), []
    for name in names:
        moved = now[name] - was[name]
        _, low, high = played.change(name, moved, z_for(len(pairs) * len(names)))
        columns = {"cell": played.old.cells, "figure": name, "old": was[name], "new": now[name]}
        columns |= played.change(name, moved, Z95).columns("change")
        frames.append(pl.DataFrame(columns | {"real": (low > 0) | (high < 0)}, nan_to_null=True))
    return pl.concat(frames).drop_nulls("change")


def _solved(pairs: Pairs, options: Options, workers: Workers) -> _Played:
    sampler = Sampler([plan for pair in pairs for plan in pair], options, lambda _: "this scenario")
    sampler.sample_until(workers, [1])
    cells = range(len(pairs))
    olds, news = ([sampler.tallies[2 * cell + side] for cell in cells] for side in (0, 1))
    return _Played(TallyTable(cells, olds, None), TallyTable(cells, news, None), {})


class _Job(NamedTuple):
    cell: int
    plans: tuple[Plan, Plan]
    trials: range
    seed: int
    figures: Sequence[Figure]


def _play(job: _Job, halt: Array) -> tuple[Tally, Tally, Array]:
    """Both tallies, and for each figure the sum of squared differences."""
    keep = list({figure.measure for figure in job.figures})
    old, new = (dispatch.sample(plan, job.seed, job.trials, halt, keep) for plan in job.plans)
    squares = np.zeros(len(job.figures))
    for k, figure in enumerate(job.figures):
        if figure.measure in old.rows and figure.measure in new.rows:
            was, now = (figure.of(version.rows[figure.measure]) for version in (old, new))
            if figure.is_share:
                squares[k] = np.count_nonzero(was != now)
            else:
                squares[k] = np.square(now - was.astype(np.float64)).sum()
    return old.tally, new.tally, squares


def _sampled(
    pairs: Pairs, figures: Sequence[Figure], options: Options, workers: Workers
) -> _Played:
    total, cells = options.fixed_trials, range(len(pairs))
    jobs = (
        _Job(cell, pairs[cell], range(total)[first : first + _JOB_TRIALS], options.seed, figures)
        for cell in cells
        for first in range(0, total, _JOB_TRIALS)
    )
    olds, news, squares = list[Tally](), list[Tally](), np.zeros((len(figures), len(pairs)))
    for job, (old, new, more) in in_order(workers, _play, jobs):
        for tallies, tally in ((olds, old), (news, new)):
            tallies.append(merged([tallies.pop(), tally]) if job.trials.start else tally)
        squares[:, job.cell] += more
        progress.get()(job.cell * total + job.trials.stop, len(pairs) * total)
    trials = [total] * len(pairs)
    by_name = {figure.name: row / total for figure, row in zip(figures, squares, strict=True)}
    return _Played(TallyTable(cells, olds, trials), TallyTable(cells, news, trials), by_name)
