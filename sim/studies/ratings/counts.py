"""How many of one monster a party can take on, found by a search that plays few counts.

Each count is a new shape of fight, which costs more to trace than to play. So the search starts
from what a smaller party managed, and most often needs only the answer and the count after it.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.progress import tracked
from sim.execution.scoreboard import Scoreboard
from sim.execution.sharpness import FIRST_GLANCE, most_trials, with_trials
from sim.scenario.planning.encounters import Encounters

_PROBES = 16  # that one search may be expected to make, at most
_SCHEMA = {
    "monster": pl.String,
    "size": pl.Int64,
    "most": pl.Int64,
    **dict.fromkeys(("win", "win_lo", "win_hi", "next_win", "even_at"), pl.Float64),
    "at_limit": pl.Boolean,
    "method": pl.String,
    "trials": pl.Int64,
}


class _Search:
    """For one monster and one size of party."""

    def __init__(self, encounters: Encounters, monster: str, size: int, guess: float) -> None:
        self.encounters, self.monster, self.size, self.guess = encounters, monster, size, guess
        self.entries: dict[int, int] = {}  # on the scoreboard, by count
        self.fair: dict[int, bool] = {}  # by count
        self.too_many = encounters.room_for(monster) + 1  # to be played at all

    @property
    def ceiling(self) -> int:
        """The least count that is known not to do."""
        return min([self.too_many, *(count for count, fair in self.fair.items() if not fair)])

    @property
    def most(self) -> int:
        return max((count for count in self.fair if count < self.ceiling), default=0)

    def next_count(self, gallop: bool) -> int | None:
        """None once the search is over. To `gallop` is to take longer and longer steps."""
        most, ceiling = self.most, self.ceiling
        if ceiling == most + 1:
            points = self.encounters.turning_points(self.size, self.monster, below=most)
            return next((count for count in points if count not in self.fair), None)
        step = 2 ** (len(self.fair) - 1) if gallop and self.fair else 1
        if not self.fair:
            count = int(self.guess)
        elif all(self.fair.values()):
            count = most + step if most + step < ceiling else (most + ceiling + 1) // 2
        elif not most:
            count = max(ceiling - step, ceiling // 2)
        else:
            count = (most + ceiling) // 2
        return min(max(count, most + 1), ceiling - 1)


class CountFinder:
    """Runs the searches of one size of party side by side."""

    def __init__(self, encounters: Encounters, driver: Driver) -> None:
        self._encounters, self._driver, self._goal = encounters, driver, encounters.asked.win
        asked, options = encounters.asked, driver.options
        among = _PROBES * len(asked.monsters) * len(asked.sizes)
        self.board = Scoreboard(with_trials(options, most_trials(options)), among, FIRST_GLANCE)

    def table(self) -> pl.DataFrame:
        """A row for each monster and size."""
        asked, rows = self._encounters.asked, list[dict[str, Any]]()
        per_hero = dict.fromkeys(asked.monsters, 0.0)
        for size in asked.sizes:
            searches = [_Search(self._encounters, m, size, size * per_hero[m]) for m in per_hero]
            self._run(searches, f"Parties of {size}")
            found = list(map(self._row, searches))
            per_hero = {row["monster"]: row["even_at"] / size for row in found}
            rows += found
        listed = {monster: place for place, monster in enumerate(asked.monsters)}
        return pl.DataFrame(sorted(rows, key=lambda row: listed[row["monster"]]), _SCHEMA)

    def _run(self, searches: Sequence[_Search], stage: str) -> None:
        options, going = self._driver.options, searches
        while going:
            probes = [(s, self._enter_next(s)) for s in tracked(going, len(going), stage)]
            entries = {(s, count): s.entries[count] for s, count in probes if count is not None}
            fair = self._are_fair(np.array(list(entries.values()), np.int64), stage)
            for (search, count), verdict in zip(entries, fair, strict=True):
                search.fair[count] = verdict
            going = [search for search, _ in entries]
        answers = [search.entries[search.most] for search in searches if search.most]
        self.board.play(self._driver, answers, 1 if options.exact else options.fixed_trials, stage)

    def _enter_next(self, search: _Search) -> int | None:
        """A count that is too large for the engine ends the search there. The solver has so
        little room that it gets no leaps.
        """
        while count := search.next_count(gallop=not self._driver.options.exact):
            try:
                plan = self._encounters.plan(search.size, [search.monster] * count)
            except ScenarioError:
                if count == 1:
                    raise
                search.too_many = count
                continue
            name = f"a party of {search.size} against {search.monster} x{count}"
            search.entries[count] = self.board.enter_plan(plan, name)
            return count
        return None

    def _are_fair(self, entries: Any, stage: str) -> list[bool]:
        """Whether `win` reaches the goal. A call that stays too close goes by the estimate."""
        doubtful = entries
        for trials in self.board.checkpoints:
            self.board.play(self._driver, doubtful.tolist(), trials, stage)
            scores = self.board.scores(doubtful)
            doubtful = doubtful[(scores.low < self._goal) & (scores.high >= self._goal)]
        wins = self.board.scores(entries).value
        return list((wins >= self._goal - intervals.rounding_error(1)).tolist())

    def _row(self, search: _Search) -> dict[str, Any]:
        most, options = search.most, self._driver.options
        win, next_win = (
            float(self.board.scores([search.entries[count]]).value[0])
            if count in search.entries
            else None
            for count in (most, most + 1)
        )
        trials = None if options.exact else self.board.trials(search.entries[max(most, 1)])
        estimate = intervals.certain(win)
        if trials and win is not None:
            estimate = intervals.Estimate(*map(float, intervals.of_share(win, trials)))
        return {
            "monster": search.monster,
            "size": search.size,
            "most": most,
            **estimate.columns("win"),
            "next_win": next_win,
            "even_at": most + _part_of_one_more(win, next_win, self._goal),
            "at_limit": next_win is None,
            "method": options.record()["method"],
            "trials": trials,
        }


def _part_of_one_more(win: float | None, next_win: float | None, goal: float) -> float:
    """Where between two counts `win` would meet the goal. Log odds fall more evenly than odds."""
    if next_win is None:
        return 0.0
    here, wanted, there = (_log_odds(share) for share in (win or 1, goal, next_win))
    return min(max((here - wanted) / (here - there), 0.01), 0.99) if here > there else 0.5


def _log_odds(share: float) -> float:
    share = min(max(share, 0.001), 0.999)
    return math.log(share / (1 - share))
