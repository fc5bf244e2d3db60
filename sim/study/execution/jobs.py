"""The one driver: it plays every study's work in jobs of a comfortable size, and saves it.

A *unit* is what a study wants numbers for, most often a plan. A kind of `Work` plays some trials
of some units, and gives each an array of sums. Those add up, so neither the size of the jobs nor
who runs them changes any number.

A study calls `Driver.play` as often as it likes, and may choose each call by the results so far.
After a break the study starts from the top, and each call is answered from the journal as far as
that goes. So it sees just what an unbroken run saw, provided that it draws on no other chance.
"""

import logging
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from sim.engine.arrays import Array
from sim.engine.budget import TooLargeError
from sim.errors import ScenarioError
from sim.store.journal import Entry, Journal
from sim.store.trials import Rows
from sim.study.execution.options import Options
from sim.study.execution.progress import Meter
from sim.study.execution.workers import Workers, in_order, open_workers
from sim.wording import counted

U = TypeVar("U", bound=Hashable)
U_contra = TypeVar("U_contra", bound=Hashable, contravariant=True)

log = logging.getLogger(__name__)

# Effort is counted in trials of one combatant.
_UNIT_EFFORT = 20_000  # of starting on a unit
_FIRST_JOB_EFFORT = 1 << 17
_LEAST_JOB_EFFORT = 1 << 15
_LEAST_TRIALS = 1024  # in a piece of a unit, whose size is a multiple of this
_TOO_LARGE = "is too large to solve exactly; sample it instead, with --method sample"


class Played(NamedTuple):
    """What some trials of one unit came to."""

    sums: Array  # with two dimensions
    rows: Mapping[Any, Array]  # by measure, trial by trial, if the trials are to be saved


class Work(Protocol[U_contra]):
    """A way to play units. It is pickled for a cluster, so it should be small."""

    @property
    def most_trials(self) -> int:
        """In one job, over all its units, for work whose memory grows with trials."""

    def effort(self, unit: U_contra) -> int:
        """Roughly what one trial costs, beside other units."""

    def play(self, units: Sequence[U_contra], trials: range, halt: Array) -> Iterable[Played]:
        """The same trials of each unit, in order."""

    def add(self, sums: Array, trials: int, more: Array) -> Array:
        """The `sums` of so many `trials`, with the next ones added, as a new array."""


class Totals(Generic[U]):
    """Numbered units, with how many trials each has played, and their sums."""

    def __init__(
        self,
        work: Work[U],
        units: Iterable[U] = (),
        name: Callable[[int], str] = lambda _: "this scenario",
        first_trial: int = 0,
    ) -> None:
        """`name` says in an error which unit is meant."""
        self.work, self.name, self.first_trial = work, name, first_trial
        self.units = list(units)
        self.done = [0] * len(self.units)
        self.sums: dict[int, Array] = {}
        self._numbers: dict[U, int] = {}
        self.first_equal = [self._numbers.setdefault(u, k) for k, u in enumerate(self.units)]

    def number(self, unit: U) -> int:
        """The number of the first such unit. One that is new is added, with no trials yet."""
        number = self._numbers.setdefault(unit, len(self.units))
        if number == len(self.units):
            self.units.append(unit)
            self.done.append(0)
            self.first_equal.append(number)
        return number

    def add(self, number: int, trials: int, more: Array) -> None:
        done = self.done[number]
        self.sums[number] = self.work.add(self.sums[number], done, more) if done else more
        self.done[number] = done + trials


class _Piece(NamedTuple):
    number: int
    unit: Any
    trials: range


class _Job(NamedTuple):
    work: Work[Any]
    pieces: list[_Piece]
    effort: int


def _do_job(job: _Job, halt: Array) -> tuple[list[Played], float]:
    """The pieces' results, up to the first that is too large to solve, and the seconds taken."""
    began, results = time.perf_counter(), list[Played]()
    with suppress(TooLargeError):
        for trials, pieces in groupby(job.pieces, lambda piece: piece.trials):
            for played in job.work.play([piece.unit for piece in pieces], trials, halt):
                results.append(played)
    return results, time.perf_counter() - began


class Driver:
    """Plays the work of one study. Get one from `driving`."""

    def __init__(self, options: Options, journal: Journal | None) -> None:
        self.options, self._journal = options, journal
        self._workers: Workers | None = None
        self._calls = 0
        self._job_effort = _FIRST_JOB_EFFORT

    def play(
        self,
        totals: Totals[U],
        trials: int,
        numbers: Iterable[int] | None = None,
        progress: str | Meter = "Rolling",
    ) -> None:
        """Bring the units with these numbers, or all, up to so many trials. Equal ones play once.

        `progress` names this stage, or is the meter of a stage that takes several calls.
        """
        self._calls += 1
        leaders = self._leaders(totals, trials, numbers)
        playing = [number for number, leader in leaders.items() if number == leader]
        wanted = sum(trials - totals.done[number] for number in playing)
        meter = Meter(progress, wanted) if isinstance(progress, str) else progress
        if self._journal:
            for entry in self._journal.replay(self._calls):
                totals.add(entry.unit, entry.trials, entry.sums)
                meter.done += entry.trials
        if unfinished := [number for number in playing if totals.done[number] < trials]:
            self._play_jobs(totals, trials, unfinished, meter)
        for number, leader in leaders.items():
            totals.sums[number], totals.done[number] = totals.sums[leader], trials

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _leaders(
        self, totals: Totals[U], trials: int, numbers: Iterable[int] | None
    ) -> dict[int, int]:
        """For each unit that needs more trials, the one that plays them: it, or an equal one."""
        numbers = range(len(totals.units)) if numbers is None else numbers
        behind = (number for number in numbers if totals.done[number] < trials)
        if self._journal and self._journal.saved_measures:  # Each needs rows of its own.
            return {number: number for number in behind}
        first: dict[tuple[int, int], int] = {}
        return {k: first.setdefault((totals.first_equal[k], totals.done[k]), k) for k in behind}

    def _play_jobs(self, totals: Totals[U], trials: int, numbers: list[int], meter: Meter) -> None:
        workers = self._workers = self._workers or open_workers(self.options)
        jobs = self._jobs(totals, trials, numbers, workers)
        for job, (results, seconds) in in_order(workers, _do_job, jobs, meter.report):
            for (number, _, span), played in zip(job.pieces, results, strict=False):
                if self._journal:
                    entry = Entry(self._calls, number, len(span), played.sums)
                    self._journal.add(entry, Rows(number, span, played.rows))
                totals.add(number, len(span), played.sums)
                meter.done += len(span)
            if len(results) < len(job.pieces):
                raise ScenarioError(f"{totals.name(job.pieces[len(results)].number)} {_TOO_LARGE}")
            fitting = int(job.effort * workers.job_seconds / max(seconds, 1e-4))
            self._job_effort = max(min(fitting, 8 * self._job_effort), _LEAST_JOB_EFFORT)
            meter.report()

    def _jobs(
        self, totals: Totals[U], trials: int, numbers: list[int], workers: Workers
    ) -> Iterator[_Job]:
        """Large units are cut into pieces, and small ones share a job."""
        work, stop = totals.work, totals.first_trial + trials
        most_trials = work.most_trials
        pieces, effort, held = list[_Piece](), 0, 0
        for number in numbers:
            unit, start = totals.units[number], totals.first_trial + totals.done[number]
            each = work.effort(unit)
            while start < stop:
                count = min(self._job_effort // each, most_trials)
                if number == numbers[-1] and (threads := workers.threads()) > 1:
                    # Jobs shrink near the end, so that all threads finish together.
                    count = min(count, max((stop - start) // threads, count // 8))
                count = max(count - count % _LEAST_TRIALS, _LEAST_TRIALS)
                span = range(start, min(start + count, stop))
                pieces.append(_Piece(number, unit, span))
                start, held = span.stop, held + len(span)
                effort += len(span) * each + _UNIT_EFFORT
                if start < stop or effort >= self._job_effort or held >= most_trials:
                    yield _Job(work, pieces, effort)
                    pieces, effort, held = [], 0, 0
        if pieces:
            yield _Job(work, pieces, effort)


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
