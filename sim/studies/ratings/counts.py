"""How many of one monster a party can take on.

Each count is a new shape of fight, which costs more to trace than to play. Where more monsters can
only be harder, the search starts from what a smaller party managed, and most often needs only the
answer and the count after it. Anywhere else it plays every count from 1.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import FIGURES
from sim.analysis.goals import Goal
from sim.engine.plans import Plan
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.play.levels import at_level
from sim.execution.progress import tracked
from sim.execution.sampler import Sampler, for_close_calls
from sim.execution.scoreboard import FIRST_GLANCE, Judge, Panel, Scoreboard
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.variants import Levels
from sim.scenario.syntax.scalars import Span

_PROBES = 16  # counts that one search is expected to play, at most
_ONLY_WORSEN = {"win", "unhurt", "any_hero_falls"}  # as a fight gets harder
_MANY_UNFINISHED = 0.01
_MOST_SCANNED, _MOST_A_HERO = (
    50,
    15,
)  # Playing every count up to the limit of a side could take hours.


def shares_shown(goals: Mapping[str, Mapping[str, Span]]) -> list[str]:
    """The shares that the tables have: those that the goals name, and two in any case."""
    return list(dict.fromkeys(["win", "any_hero_falls", *(n for g in goals.values() for n in g)]))


def ease(shares: Mapping[str, Any], goal: Mapping[str, Span], prefix: str = "") -> float:
    """By how much a fight is easier than its goal asks. Below 0, it misses the goal."""
    found = ((shares[prefix + name], span) for name, span in goal.items())
    return float(min(min(share - span.low, span.high - share) for share, span in found))


class _Search:
    """For one monster, one grade and one size of party."""

    def __init__(
        self, encounters: Encounters, monster: str, grade: str, size: int, guess: float
    ) -> None:
        self.monster, self.grade, self.size, self.guess = monster, grade, size, guess
        self.goal = encounters.asked.goals[grade]
        self.may_skip = self.goal.keys() <= _ONLY_WORSEN and encounters.more_is_harder(monster)
        self.plans: dict[int, int] = {}  # the sampler's numbers, by count
        self.fair: dict[int, bool] = {}  # by count
        self.out_of_turns = set[int]()  # the counts that could have gone either way with more turns
        self.too_many = encounters.room_for(monster) + 1  # to be played at all
        if not self.may_skip:
            self.too_many = min(self.too_many, max(_MOST_SCANNED, _MOST_A_HERO * size) + 1)

    @property
    def ceiling(self) -> int:
        """The least count that is known not to be fair, or can't be played."""
        return min([self.too_many, *(count for count, fair in self.fair.items() if not fair)])

    @property
    def most(self) -> int:
        return max((count for count in self.fair if count < self.ceiling), default=0)

    def next_count(self, gallop: bool) -> int | None:
        """None once the search is over. To `gallop` is to take longer and longer steps."""
        most, ceiling = self.most, self.ceiling
        if ceiling == most + 1:
            return None
        step = 2 ** (len(self.fair) - 1) if gallop and self.fair else 1
        if not self.may_skip:
            count = most + 1
        elif not self.fair:
            count = int(self.guess)
        elif all(self.fair.values()):
            count = most + step if most + step < ceiling else (most + ceiling + 1) // 2
        elif not most:
            count = max(ceiling - step, ceiling // 2)
        else:
            count = (most + ceiling) // 2
        return min(max(count, most + 1), ceiling - 1)

    def note(self, count: int, shares: Mapping[str, float]) -> None:
        """A fight that ran out of turns might have added to any share but `unfinished`."""
        cut = shares["unfinished"] * (shares["unfinished"] > _MANY_UNFINISHED)
        higher = {name: share + cut * (name != "unfinished") for name, share in shares.items()}
        holds = [
            {ease(each, {name: span}) >= -intervals.rounding_error(1) for each in (shares, higher)}
            for name, span in self.goal.items()
        ]
        self.fair[count] = all(map(all, holds))
        if not self.fair[count] and all(map(any, holds)):
            self.out_of_turns.add(count)


class CountFinder:
    """Runs the searches for one size of party side by side."""

    def __init__(self, encounters: Encounters, driver: Driver) -> None:
        self._encounters, self._driver, asked = encounters, driver, encounters.asked
        self._levels = Levels.of(encounters.scenario)
        self._shown, self._names = shares_shown(asked.goals), dict[int, str]()
        self._sampler = Sampler([], driver.options, self._names.__getitem__)
        searches = len(asked.monsters) * len(asked.sizes) * sum(map(len, asked.goals.values()))
        options = for_close_calls(driver.options)
        self.board = Scoreboard(options, _PROBES * searches, FIRST_GLANCE, self._sampler)

    def table(self) -> pl.DataFrame:
        """A row for each monster, grade and size, in that order."""
        encounters, asked = self._encounters, self._encounters.asked
        rows = {(m, grade): list[dict[str, Any]]() for m in asked.monsters for grade in asked.goals}
        for size in asked.sizes:
            searches = []
            for key, smaller in rows.items():
                per_hero = smaller[-1]["even_at"] / smaller[-1]["size"] if smaller else 0
                searches.append(_Search(encounters, *key, size, size * per_hero))
            self._run(searches, f"Parties of {size}")
            for search in searches:
                rows[search.monster, search.grade].append(self._row(search))
        table = pl.DataFrame(
            [row for own in rows.values() for row in own], infer_schema_length=None
        )
        table = table.with_columns(pl.col("trials").cast(pl.Int64))
        return table.with_columns(pl.col(pl.Null).cast(pl.Float64))

    def _run(self, searches: Sequence[_Search], stage: str) -> None:
        options, going = self._driver.options, searches
        while going:
            planned = [(s, self._plan_next(s)) for s in tracked(going, len(going), stage)]
            probes = [(search, *probe) for search, probe in planned if probe]
            played = at_level(self._driver, [plan for _, _, plan in probes], *self._levels)
            for (search, count, _), plan in zip(probes, played, strict=True):
                number = search.plans[count] = self._sampler.number(plan)
                self._names[number] = f"a party of {search.size} against {search.monster} x{count}"
            if going := [search for search, _, _ in probes]:
                self._settle({search: count for search, count, _ in probes}, stage)
        answers = [search.plans[search.most] for search in searches if search.most]
        self._driver.play(
            self._sampler, 1 if options.exact else options.fixed_trials, answers, stage
        )

    def _plan_next(self, search: _Search) -> tuple[int, Plan] | None:
        """The next count, and its plan. One that is too large for the engine ends the search."""
        # The solver can take only small fights, so an exact search never gallops.
        while count := search.next_count(gallop=not self._driver.options.exact):
            try:
                if self._levels == Levels() and not self._driver.options.exact:
                    return count, self._encounters.shared_plan(search.size, search.monster, count)
                return count, self._encounters.plan(search.size, [search.monster] * count)
            except ScenarioError:
                if count == 1:
                    raise
                search.too_many = count
        return None

    def _settle(self, probes: Mapping[_Search, int], stage: str) -> None:
        """Play each count until its verdict is clear. One that stays close goes by the estimate."""
        panels = []
        for owner, (search, count) in enumerate(probes.items()):
            for name, span in search.goal.items():
                entry = self.board.enter_plans([search.plans[count]], FIGURES[name])
                panels.append(Panel([Goal(name, span)], np.array([[entry]]), np.array([owner])))
        Judge(self.board, panels, len(probes)).settle(self._driver, stage)
        for search, count in probes.items():
            search.note(count, self._shares(search.plans[count]))

    def _shares(self, plan: int) -> dict[str, float]:
        (table,) = self._sampler.tables([plan])
        return {n: float(table.moments(FIGURES[n])[0][0]) for n in (*self._shown, "unfinished")}

    def _row(self, search: _Search) -> dict[str, Any]:
        most, options = search.most, self._driver.options
        here, there = (
            self._shares(search.plans[count]) if count in search.plans else {}
            for count in (most, most + 1)
        )
        trials = None if options.exact else int(self._sampler.done[search.plans[max(most, 1)]])
        row: dict[str, Any] = {"monster": search.monster, "size": search.size, "most": most}
        for name in self._shown:
            estimate = intervals.certain(here.get(name))
            if trials and here:
                estimate = intervals.Estimate(*map(float, intervals.of_share(here[name], trials)))
            row |= estimate.columns(name) | {f"next_{name}": there.get(name)}
        at_limit = not there or most + 1 in search.out_of_turns
        return row | {
            "even_at": most + (0.0 if at_limit else _part_of_one_more(here, there, search.goal)),
            "at_limit": at_limit,
            "method": options.record()["method"],
            "trials": trials,
            "grade": search.grade,
        }


def _part_of_one_more(
    here: Mapping[str, float], there: Mapping[str, float], goal: Mapping[str, Span]
) -> float:
    """Where between two counts the goal would first be missed. Log odds change the most evenly."""
    parts = []
    for name, (low, high) in goal.items():
        if not low <= there[name] <= high:
            bound, with_none = (low, 1) if there[name] < low else (high, 0)
            start, wanted, end = map(_log_odds, (here.get(name, with_none), bound, there[name]))
            parts.append((start - wanted) / (start - end) if start != end else 0.5)
    return min(max(min(parts, default=1), 0.01), 0.99)


def _log_odds(share: float) -> float:
    share = min(max(share, 0.001), 0.999)
    return math.log(share / (1 - share))
