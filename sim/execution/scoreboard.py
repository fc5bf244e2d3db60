"""Scores with intervals to judge by, and the judge that plays on while a verdict is in doubt.

Each distinct plan is played once, and looked at after fixed doublings of its trials. The chance of
an error is shared among all looks at all plans. Barring that error every interval holds, and so
does every verdict that is drawn from them, however many there are.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sim.analysis.figures import FIGURES, Figure
from sim.analysis.goals import PASS, Goal, Judgement, verdict_of
from sim.analysis.intervals import Estimate
from sim.engine.runtime.arrays import Array
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.pairing import as_played
from sim.execution.sampler import Sampler, refine, unfinished_warnings
from sim.scenario.planning.variants import Variant, Variants

FIRST_LOOK = 10_000  # trials
FIRST_GLANCE = 2_000  # trials, for a search, which has many verdicts that are far from close
# The value, the ends of its interval and its size, for an entry that has not played.
_UNKNOWN_SHARE, _UNKNOWN_MEAN = (np.nan, 0.0, 1.0, 1.0), (np.nan, -np.inf, np.inf, 1.0)


def doublings(options: Options, first: int = FIRST_LOOK) -> list[int]:
    """The counts of trials at which to look: `options.trials`, and its halves down to `first`."""
    checkpoints = [1 if options.exact else options.trials]
    while checkpoints[0] // 2 >= first:
        checkpoints.insert(0, checkpoints[0] // 2)
    return checkpoints


class Scoreboard:
    """Numbered entries, each a figure averaged over some of a sampler's plans."""

    def __init__(
        self, options: Options, among: int, first: int = FIRST_LOOK, sampler: Sampler | None = None
    ) -> None:
        """`among` bounds how many figures of plans are looked at. `options.trials` is the cap."""
        self.checkpoints = doublings(options, first)
        self._among = among * len(self.checkpoints)
        self._names: dict[int, str] = {}  # of plans, for an error
        self.sampler = sampler or Sampler([], options, self._names.__getitem__)
        self._numbers: dict[Hashable, int] = {}
        self._waiting: dict[int, tuple[Variants, Variant]] = {}  # by entry, until it first plays
        self._figures, self._plans = list[Figure](), list[Sequence[int]]()
        self._scores, self._trials = list[Sequence[float]](), list[int]()

    def enter_plans(self, plans: Sequence[int], figure: Figure) -> int:
        """A new entry for the sampler's plans of these numbers."""
        self._figures.append(figure)
        self._plans.append(plans)
        self._scores.append(_UNKNOWN_SHARE if figure.is_share else _UNKNOWN_MEAN)
        self._trials.append(0)
        return len(self._trials) - 1

    def enter(self, variants: Variants, variant: Variant, figure: Figure) -> int:
        """The entry of one of these variants. Those that have the same plans share an entry."""
        plans = tuple(self.sampler.number(plan) for plan in variant.all_plans)
        if (key := (figure, plans, variant.levels)) not in self._numbers:
            self._numbers[key] = self.enter_plans((), figure)
            self._waiting[self._numbers[key]] = variants._replace(each=[]), variant
        return self._numbers[key]

    def scores(self, entries: Array | Sequence[int]) -> tuple[Estimate, Array]:
        """The estimates and their sizes, each in the shape of `entries`."""
        distinct, at = np.unique(entries, return_inverse=True)
        found = np.array([self._scores[entry] for entry in distinct]).reshape(-1, 4)
        *estimate, sizes = found.T[:, at]
        return Estimate(*estimate), sizes

    def trials(self, entry: int) -> int:
        return self._trials[entry]

    def play(self, driver: Driver, entries: Iterable[int], trials: int, stage: str = "") -> None:
        """Bring these entries up to so many trials, which must be one of the checkpoints."""
        trials = 1 if self.sampler.exact else trials
        behind = sorted({int(entry) for entry in entries if self._trials[entry] < trials})
        if not behind:
            return
        self._admit(driver, [entry for entry in behind if entry in self._waiting])
        usual = "Solving" if self.sampler.exact else f"Rolling up to {trials:,} trials"
        driver.play(self.sampler, trials, self._plans_of(behind), stage or usual)
        by_figure = defaultdict(list)
        for entry in behind:
            by_figure[self._figures[entry]].append(entry)
        for figure, numbers in by_figure.items():
            tables = self.sampler.tables(plans := self._plans_of(numbers))
            found = np.hstack([table.to_judge(figure, self._among) for table in tables])
            for entry in numbers:
                own = found[:, np.searchsorted(plans, self._plans[entry])]
                self._scores[entry], self._trials[entry] = own.mean(axis=1).tolist(), trials

    def warnings(self) -> list[str]:
        """About fights that ran out of turns."""
        tables = self.sampler.tables(sorted(self.sampler.sums))
        shares = [table.moments(FIGURES["unfinished"])[0] for table in tables]
        return unfinished_warnings(np.concatenate(shares), "matchup") if shares else []

    def _plans_of(self, entries: Iterable[int]) -> Array:
        return np.unique([plan for entry in entries for plan in self._plans[entry]])

    def _admit(self, driver: Driver, entries: list[int]) -> None:
        """Making a variant ready to play is costly, so it waits until the variant is wanted."""
        waiting = [self._waiting.pop(entry) for entry in entries]
        for entry, variant in zip(entries, as_played(driver, waiting), strict=True):
            self._plans[entry] = [self.sampler.number(plan) for plan in variant.plans]
            self._names |= dict.fromkeys(self._plans[entry], variant.name or "this scenario")


class Panel(NamedTuple):
    """Some goals, and the entries of the variants that they are about."""

    goals: Sequence[Goal]
    entries: Array  # by row and variant
    owners: Array  # for each row, the number of the cell or setting whose verdict it counts for


class Standing(NamedTuple):
    verdicts: Array  # by owner: it fails if any of its goals does, and passes if all do
    wanted: Array  # the entries whose further trials could settle a goal


class Judge(NamedTuple):
    """Holds some cells or settings, its `owners`, to their goals."""

    board: Scoreboard
    panels: Sequence[Panel]
    owners: int
    stop_at_a_failure: bool = True  # Otherwise an owner's other goals are settled as well.

    def judgements(self, panel: Panel) -> list[Judgement]:
        """One for each of the panel's goals."""
        scores, sizes = self.board.scores(panel.entries)
        return [goal.judge(scores, sizes) for goal in panel.goals]

    def standing(self) -> Standing:
        failed, in_doubt = np.zeros((2, self.owners), np.bool_)
        deciding = []
        for panel in self.panels:
            scores, sizes = self.board.scores(panel.entries)
            for goal in panel.goals:
                judged = goal.judge(scores, sizes)
                fails = np.asarray(judged.failed.any(axis=1))  # One that fails settles its goal.
                failed[panel.owners] |= fails
                in_doubt[panel.owners] |= judged.in_doubt.any(axis=1)
                deciding.append((panel, goal.deciding(scores, judged.in_doubt) & ~fails[:, None]))
        going_on = ~(failed & self.stop_at_a_failure)
        wanted = [p.entries[flags & going_on[p.owners, None]] for p, flags in deciding]
        return Standing(verdict_of(failed, in_doubt), np.unique(np.concatenate(wanted)))

    def play_all(self, driver: Driver, trials: int, stage: str = "") -> None:
        entries = np.concatenate([panel.entries.ravel() for panel in self.panels])
        self.board.play(driver, np.unique(entries), trials, stage)

    def settle(
        self,
        driver: Driver,
        stage: str = "",
        most: float = math.inf,
        enough: float = math.inf,
        only: Array | None = None,
    ) -> Array:
        """The verdicts, once none is in doubt, or `enough` pass, or `most` trials are played.

        With `only`, no other entries than those are played.
        """

        def in_doubt(played: Array | None) -> Array:
            verdicts, wanted = self.standing()
            if played is not None and (verdicts == PASS).sum() >= enough:
                return wanted[:0]
            return wanted if only is None else np.intersect1d(wanted, only)

        refine(
            [trials for trials in self.board.checkpoints if trials <= most],
            in_doubt(None),
            lambda entries, trials: self.board.play(driver, entries, trials, stage),
            in_doubt,
        )
        return self.standing().verdicts
