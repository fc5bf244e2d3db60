"""The one driver: it plays every study's work in jobs of a comfortable size, and saves it.

A study calls `Driver.play` as often as it likes, and may choose each call by the results so far.
After a break the study starts from the top, and each call is answered from the journal as far as
that goes. So it sees just what an unbroken run saw, provided that it draws on no other chance.

A sweep may have a million units, so the driver handles them as arrays, and never one by one.
"""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from sim.engine.dispatch import best_together, part_of_a_run
from sim.engine.oracle.plan import MOST_COUNT
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import firsts, joint
from sim.errors import ScenarioError, quoted
from sim.execution.options import Options
from sim.execution.progress import Meter
from sim.execution.totals import Played, Totals, Work
from sim.execution.work import too_large
from sim.execution.workers import Workers, in_order, open_workers
from sim.store.journal import Entry, Journal, Rows
from sim.wording import counted

__all__ = ["Driver", "Totals", "driving"]

log = logging.getLogger(__name__)

# Effort is counted in trials of one combatant.
_PIECE_EFFORT = 20_000  # of starting on a piece
_FIRST_JOB_EFFORT = 1 << 19
_LEAST_JOB_EFFORT = 1 << 15
_UNIT_EFFORT = 2000  # of each unit in a piece, beside its trials
_LEAST_TRIALS = 1024  # in a piece of a unit, whose size is a multiple of this
_MOST_UNITS = 8192  # in a piece, as each takes some kilobytes while it is played


class _Batch(NamedTuple):
    """Units that are alike, and need the same trials."""

    numbers: Array
    trials: range
    trial_effort: int
    together: int  # how many units are quicker to play together than apart

    @property
    def unit_effort(self) -> int:
        return len(self.trials) * self.trial_effort + _UNIT_EFFORT

    @property
    def effort(self) -> int:
        return len(self.numbers) * self.unit_effort


class _Piece(NamedTuple):
    """A part of a batch, with the units themselves."""

    numbers: Array
    units: Sequence[Any]
    trials: range
    whole: int  # the trials of all the batch


class _Job(NamedTuple):
    work: Work[Any]
    pieces: list[_Piece]
    effort: int


def _do_job(job: _Job, halt: Array) -> tuple[list[Played], float]:
    """The pieces' results, up to the first that is cut short, and the seconds taken."""
    began, results = time.perf_counter(), list[Played]()
    for piece in job.pieces:
        with part_of_a_run(piece.whole):
            results.append(job.work.play(piece.units, piece.trials, halt))
        if len(results[-1].sums.sizes) < len(piece.numbers):
            break
    return results, time.perf_counter() - began


class Driver:
    """Plays the work of one study. Get one from `driving`."""

    def __init__(self, options: Options, journal: Journal | None) -> None:
        self.options, self._journal = options, journal
        self._saves_trials = bool(journal and journal.saved_measures)
        self._workers: Workers | None = None
        self._calls = 0
        self._topped: set[str] = set()
        self._job_effort = _FIRST_JOB_EFFORT
        self._effort_left = 0  # in this call, that no job has yet

    def play(
        self,
        totals: Totals[Any],
        trials: int,
        numbers: Iterable[int] | None = None,
        progress: str | Meter = "Rolling",
    ) -> None:
        """Bring the units with these numbers, or all, up to so many trials. Equal ones play once.

        `progress` names this stage, or is the meter of a stage that takes several calls.
        """
        self._calls += 1
        behind = totals.done < trials
        if numbers is not None:
            behind &= np.bincount(np.fromiter(numbers, np.int64), minlength=len(behind)) > 0
        wanted = np.flatnonzero(behind)
        leaders = self._leaders(totals, wanted)
        playing = wanted[wanted == leaders]
        total = int((trials - totals.done[playing]).sum())
        meter = Meter(progress, total) if isinstance(progress, str) else progress
        if self._journal:
            for entry in self._journal.replay(self._calls):
                totals.add(entry.units, entry.trials, entry.sums)
                self._topped.update(entry.topped)
                meter.done += len(entry.units) * entry.trials
        if len(unfinished := playing[totals.done[playing] < trials]):
            self._play_jobs(totals, self._batches(totals, trials, unfinished), meter)
        totals.share(leaders, wanted)

    def warnings(self) -> list[str]:
        """About all that has been played, whatever the study."""
        return [
            f"The counter {quoted(name)} reaches its limit of {MOST_COUNT:,} in some trials, "
            "and loses what is added beyond that. Count it in larger units."
            for name in sorted(self._topped)
        ]

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _leaders(self, totals: Totals[Any], numbers: Array) -> Array:
        """For each of these units, the one that plays its trials: it, or an equal one."""
        if self._saves_trials:  # Each needs rows of its own.
            return numbers
        first, which = firsts(joint(totals.identities[numbers], totals.done[numbers]))
        return numbers[first][which]

    def _batches(self, totals: Totals[Any], trials: int, numbers: Array) -> list[_Batch]:
        """Units that are alike come together, whatever the order of a sweep's axes."""
        keys = joint(totals.work.batch_keys(totals.take(numbers)), totals.done[numbers])
        if not self._saves_trials:  # Rows are saved in the order that they are played.
            order = np.argsort(keys, kind="stable")
            numbers, keys = numbers[order], keys[order]
        batches, first_trial = [], totals.first_trial
        for alike in np.split(numbers, np.flatnonzero(np.diff(keys)) + 1):
            span = range(first_trial + int(totals.done[alike[0]]), first_trial + trials)
            unit = totals.units[alike[0]]
            together = 1 if self._saves_trials or self.options.exact else best_together(unit)
            together = together if 2 * len(alike) > together else 1
            batches.append(_Batch(alike, span, totals.work.effort(unit), together))
        return batches

    def _play_jobs(self, totals: Totals[Any], batches: list[_Batch], meter: Meter) -> None:
        workers = self._workers = self._workers or open_workers(self.options)
        jobs = self._jobs(totals, batches, workers.threads())
        for job, (results, seconds) in in_order(workers, _do_job, jobs, meter.report):
            for piece, played in zip(job.pieces, results, strict=False):
                count = len(played.sums.sizes)
                if count:
                    self._keep(totals, piece.numbers[:count], piece.trials, played)
                    meter.done += count * len(piece.trials)
                if count < len(piece.numbers):
                    number = int(piece.numbers[count])
                    raise ScenarioError(f"{totals.name(number)} {too_large(totals.units[number])}")
            fitting = int(job.effort * workers.job_seconds / max(seconds, 1e-4))
            self._job_effort = max(min(fitting, 8 * self._job_effort), _LEAST_JOB_EFFORT)
            meter.report()

    def _keep(self, totals: Totals[Any], numbers: Array, trials: range, played: Played) -> None:
        if self._journal:
            rows = (Rows(int(numbers[k]), trials, each) for k, each in enumerate(played.rows))
            entry = Entry(self._calls, numbers, len(trials), played.sums, played.topped)
            self._journal.add(entry, rows)
        self._topped.update(played.topped)
        totals.add(numbers, len(trials), played.sums)

    def _jobs(self, totals: Totals[Any], batches: list[_Batch], threads: int) -> Iterator[_Job]:
        """Large batches are cut into pieces, and small ones share a job."""
        most_trials = totals.work.most_trials
        self._effort_left = sum(batch.effort for batch in batches)
        pieces, effort, held = list[_Piece](), 0, 0
        for batch in batches:
            whole = len(batch.numbers) * len(batch.trials)
            for part in self._parts(batch, most_trials, threads):
                pieces.append(_Piece(part.numbers, totals.take(part.numbers), part.trials, whole))
                effort += part.effort + _PIECE_EFFORT
                held += len(part.numbers) * len(part.trials)
                if 2 * effort >= self._next_effort(threads) or 2 * held >= most_trials:
                    yield _Job(totals.work, pieces, effort)
                    self._effort_left -= effort - len(pieces) * _PIECE_EFFORT
                    pieces, effort, held = [], 0, 0
        if pieces:
            yield _Job(totals.work, pieces, effort)

    def _parts(self, batch: _Batch, most_trials: int, threads: int) -> Iterator[_Batch]:
        """Each has as many whole units as fit in a job, or else some trials of a few."""
        numbers, trials = batch.numbers, batch.trials
        while len(numbers):
            fitting = self._next_effort(threads, batch.together) // batch.unit_effort
            count = min(fitting, most_trials // len(trials), len(numbers), _MOST_UNITS)
            if count := count if count == len(numbers) else count - count % batch.together:
                yield batch._replace(numbers=numbers[:count])
                numbers = numbers[count:]
                continue
            few, left = numbers[: batch.together], trials
            while left:
                room = self._next_effort(threads, batch.together) // batch.trial_effort
                count = min(room, most_trials) // len(few)
                count = max(count - count % _LEAST_TRIALS, _LEAST_TRIALS)
                yield batch._replace(numbers=few, trials=left[:count])
                left = left[count:]
            numbers = numbers[len(few) :]

    def _next_effort(self, threads: int, together: int = 1) -> int:
        """Jobs shrink near the end, so that all threads finish together.

        Units that play together get longer jobs, since each job has to set them all up again.
        """
        usual = self._job_effort * min(together, 8)
        if threads == 1:
            return usual
        return min(usual, max(self._effort_left // threads, self._job_effort // 8))


@contextmanager
def driving(options: Options, journal: Journal | None = None) -> Iterator[Driver]:
    """A driver. With a journal it goes on from the saved work, and a break loses none."""
    if journal and (done := journal.recover()):
        unit = "exact answer" if options.exact else "trial"
        log.warning("Resuming in %s, with %s done.", journal.folder, counted(done, unit))
    driver = Driver(options, journal)
    try:
        try:
            yield driver
        finally:
            driver.close()
        if journal and (journal.saved_measures or journal.has_parts):
            journal.save()
    except BaseException:
        if journal:
            with suppress(OSError):
                journal.save()
            journal.abandon()
        raise
