"""Bring many cells up to the trials that they need, in jobs of a comfortable size.

Cells climb a *ladder* of trial counts together, and after each rung a rule says which need more.
That depends only on counts at fixed sizes, never on how the work was split or when it broke off.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sim.engine import dispatch
from sim.engine.arrays import Array
from sim.engine.budget import TooLargeError
from sim.engine.kannagara.plan import Action
from sim.engine.measures import Measure
from sim.engine.plans import Plan
from sim.engine.tally import Tally, Trials, merged
from sim.errors import ScenarioError
from sim.store.journal import Journal
from sim.store.trials import Rows
from sim.study.execution.options import Options
from sim.study.execution.workers import Workers, in_order, progress
from sim.study.stats.figures import Figure
from sim.study.stats.tables import TallyTable

_CELL_EFFORT = 20_000  # Starting on a cell costs about as much as this many dice.
_MOST_ROWS = 1 << 19  # in a job that keeps them
_BLOCK = 20_000  # cells aggregated at a time
_TOO_LARGE = "is too large to solve exactly; sample it instead, with --method sample"

Unsettled = Callable[[TallyTable], Sequence[bool]]


class Job(NamedTuple):
    pieces: list[tuple[int, Plan, range]]
    effort: int
    seed: int | None  # None to solve
    keep: Sequence[Measure]


def do_job(job: Job, halt: Array) -> tuple[list[Trials | None], float]:
    """Each piece's trials, or None where it is too large to solve, and the seconds taken."""
    began, results = time.perf_counter(), list[Trials | None]()
    if job.seed is None:
        try:
            for _, plan, _ in job.pieces:
                results.append(Trials(dispatch.solve(plan, halt), {}))
        except TooLargeError:
            return [*results, None], 0
    else:
        for trials, pieces in groupby(job.pieces, lambda piece: piece[2]):
            plans = [plan for _, plan, _ in pieces]
            results += dispatch.sample_each(plans, job.seed, trials, halt, job.keep)
    return results, time.perf_counter() - began


class Sampler:
    def __init__(self, plans: Sequence[Plan], options: Options, name: Callable[[int], str]) -> None:
        self.plans, self.options, self.name = plans, options, name
        self.tallies: dict[int, Tally] = {}
        self.done = [0] * len(plans)
        self.journal: Journal | None = None
        self._effort = 1 << 17  # of the next job

    def resume(self, journal: Journal) -> None:
        self.journal = journal
        for entry in journal.recover():
            self._add(*entry)

    def sample_until(
        self, workers: Workers, checkpoints: Sequence[int], unsettled: Unsettled | None = None
    ) -> None:
        cells = list(range(len(self.plans)))
        for rung in [1] if self.options.exact else checkpoints:
            self._reach(workers, cells, rung)
            if unsettled is None or rung == checkpoints[-1] or self.options.exact:
                continue
            # After a break, a cell may already be past this rung: so it wasn't settled there.
            level = [cell for cell in cells if self.done[cell] == rung]
            verdicts = (more for counts in self.counts(level) for more in unsettled(counts))
            settled = {cell for cell, more in zip(level, verdicts, strict=True) if not more}
            if not (cells := [cell for cell in cells if cell not in settled]):
                return

    def counts(self, cells: Sequence[int] | None = None) -> Iterator[TallyTable]:
        cells = range(len(self.plans)) if cells is None else cells
        for first in range(0, len(cells), _BLOCK):
            block = cells[first : first + _BLOCK]
            trials = None if self.options.exact else [self.done[cell] for cell in block]
            yield TallyTable(block, [self.tallies[cell] for cell in block], trials)

    def means(self, *figures: Figure) -> Array:
        """A row for each figure, and a column for each cell."""
        return np.hstack([[counts.moments(f)[0] for f in figures] for counts in self.counts()])

    def _reach(self, workers: Workers, cells: list[int], rung: int) -> None:
        total, tell = len(cells) * rung, progress.get()
        done = sum(min(self.done[cell], rung) for cell in cells)
        jobs = self._jobs(cells, rung, workers.count)
        for job, (results, seconds) in in_order(workers, do_job, jobs):
            for (cell, _, trials), played in zip(job.pieces, results, strict=False):
                if played is None:
                    raise ScenarioError(f"{self.name(cell)} {_TOO_LARGE}")
                if self.journal:
                    self.journal.add(Rows(cell, trials, played.rows), played.tally)
                self._add(cell, len(trials), played.tally)
                done += len(trials)
            fitting = job.effort * workers.job_seconds / max(seconds, 1e-4)
            self._effort = max(min(int(fitting), 8 * self._effort), 1 << 15)
            tell(done, total)

    def _jobs(self, cells: list[int], rung: int, hands: int) -> Iterator[Job]:
        seed = None if self.options.exact else self.options.seed
        keep = self.journal.saved_measures if self.journal else ()
        pieces, effort, rows = list[tuple[int, Plan, range]](), 0, 0
        for cell in cells:
            plan, start = self.plans[cell], self.done[cell]
            each = 1 if isinstance(plan, Action) else len(plan.seats)
            while start < rung:
                count = min(max(self._effort // each, 1024), _MOST_ROWS if keep else rung)
                if cell == cells[-1] and hands > 1:  # Jobs shrink near the end, to finish together.
                    count = min(count, max((rung - start) // hands, count // 8, 1024))
                trials = range(start, min(start + count, rung))
                pieces.append((cell, plan, trials))
                start, rows = trials.stop, rows + len(trials)
                effort += len(trials) * each + _CELL_EFFORT
                if start < rung or effort >= self._effort or (keep and rows >= _MOST_ROWS):
                    yield Job(pieces, effort, seed, keep)
                    pieces, effort, rows = [], 0, 0
        if pieces:
            yield Job(pieces, effort, seed, keep)

    def _add(self, cell: int, trials: int, tally: Tally) -> None:
        self.tallies[cell] = merged([self.tallies[cell], tally]) if self.done[cell] else tally
        self.done[cell] += trials
