"""One hero's part of a comparison: its builds ranked, its specialties' worth, and its duels."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import FIGURES
from sim.analysis.intervals import Estimate, column_names
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.runtime.arrays import Array
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.pairing import all_as_played, at_each_level, score_levels
from sim.execution.progress import tracked
from sim.execution.sampler import Sampler, unfinished_warnings
from sim.scenario.planning.builds import Build, Lineup
from sim.scenario.planning.idle import ELSEWHERE
from sim.scenario.planning.variants import builds_of, check_plans, hero_variant
from sim.scenario.schema.studies import AS_WRITTEN
from sim.scenario.syntax import limits
from sim.studies.standings import (
    NOT_EXERCISED,
    Standings,
    hanging_on_skill,
    in_each_hand,
    skill_findings,
)

DOMINATED, PARTLY_EXERCISED = "dominated", "partly exercised"
TOO_LATE = "it acts only once the fight is decided"
_SPECIALTIES = {
    "specialty": pl.String,
    **dict.fromkeys([*column_names("worth"), *column_names("ban_loss")], pl.Float64),
    **dict.fromkeys(("verdict", "reason"), pl.String),
}
_SYNERGIES = {
    **dict.fromkeys(("specialty", "other"), pl.String),
    **dict.fromkeys(column_names("synergy"), pl.Float64),
}


def play_builds(driver: Driver, lineup: Lineup, margin: float) -> "HeroBuilds":
    """Play the hero's builds at each level, and the yardsticks that specialties are judged by."""
    written, count = builds_of([lineup]), len(lineup.builds)
    yardsticks = [hero_variant(lineup, build) for build in lineup.yardsticks]
    played = all_as_played(driver, written._replace(each=written.each + yardsticks)).each
    builds = [cast(Build, variant.build) for variant in played]
    level, plans = played[0].levels.heroes, at_each_level(driver, played)
    # Only playing can tell whether a specialty that acts after the fight changes who wins.
    # So each build that has one gets a twin in which it is switched off.
    late = [(k, name) for k, build in enumerate(builds) for name in lineup.acting_last(build)]
    twins = [
        tuple(lineup.switched_off(cast(Adventure, plan), name) for plan in plans[AS_WRITTEN][k])
        for k, name in late
    ]
    plans = {name: [*own, *twins] for name, own in plans.items()}
    by_level = score_levels(driver, plans, level, FIGURES[written.figure], ranked=count)
    idle = []
    for build, variant in zip(builds, tracked(played, len(played), "Ranking"), strict=True):
        own = dict.fromkeys([*variant.written, *variant.plans])  # Best play may use what is idle.
        idle.append(lineup.idle(build, cast(list[Adventure], list(own))))
    for twin, (number, name) in enumerate(late, len(played)):
        if by_level[AS_WRITTEN].mean.leads(number, twin).value == 0:
            idle[number][name] = TOO_LATE

    def at(level: str) -> HeroBuilds:
        standings = Standings(written._replace(each=played[:count]), by_level, level)
        return HeroBuilds(lineup, builds, idle, standings, margin)

    found = at(level)
    if lineup.specialties:
        found.at_other_levels = {name: at(name) for name in plans if plans[name] != plans[level]}
    return found


class HeroBuilds:
    """A hero's builds and yardsticks, which are numbered in that order, at one level of play."""

    def __init__(
        self,
        lineup: Lineup,
        played: list[Build],
        idle: list[dict[str, str]],
        standings: Standings,
        margin: float,
    ) -> None:
        """For each of the `played`, `idle` has the specialties that do nothing here, and why."""
        self.lineup, self.idle, self.standings, self._margin = lineup, idle, standings, margin
        self._all, self._scores, count = played, standings.scored.mean, standings.count
        self.builds = played[:count]
        self.at_other_levels: dict[str, HeroBuilds] = {}
        self._yardsticks = {
            frozenset(build.sheet.specialties): number
            for number, build in enumerate(self._all[count:], count)
        }

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {"summary": self._summary(), "matchups": self.standings.matchups()}
        if self.lineup.specialties:
            tables |= {"specialties": self._worths(), "synergies": self._synergies()}
        return tables

    def skill_findings(self) -> Iterator[str]:
        """What skill is worth, and which specialties get another verdict in other hands."""
        builds, margin = self.standings.builds, self._margin
        yield from skill_findings(builds, self.standings.by_level, margin)
        verdicts = defaultdict[str, dict[str, str | None]](dict)  # by specialty and level
        for level, other in self.at_other_levels.items():
            for row in self.tables["specialties"].join(other._worths(), on="specialty").to_dicts():
                moved = (
                    abs((row[c] or 0) - (row[f"{c}_right"] or 0)) for c in ("worth", "ban_loss")
                )
                if row["verdict"] != row["verdict_right"] and max(moved) > margin:
                    own = {builds.each[0].levels.heroes: row["verdict"]}
                    verdicts[row["specialty"]] |= own | {level: row["verdict_right"]}
        said = [
            f"{name} is {in_each_hand({n: v or 'ordinary' for n, v in verdicts[name].items()})}."
            for name in self.lineup.specialties
            if name in verdicts
        ]
        if said:
            yield hanging_on_skill(said)

    @property
    def inherited(self) -> float | None:
        """The score of the hero as written, if its builds are named and inherit its specialties."""
        inherits = self.lineup.asked.named and self.lineup.hero.specialties
        return float(self._scores.means[len(self._all) - 1]) if inherits else None

    def _summary(self) -> pl.DataFrame:
        picks = pl.Series([b.sheet.specialties for b in self.builds], dtype=pl.List(pl.String))
        summary = self.standings.summary(self._margin, {"specialties": picks})
        unused = pl.Series(map(self._not_exercised, self.standings.order), dtype=pl.String)
        verdict, better = pl.col("verdict"), pl.col("dominated_by")
        return summary.with_columns(verdict=unused).with_columns(
            dominated_by=pl.when(verdict.is_null()).then(better),
            verdict=verdict.fill_null(pl.when(better.is_not_null()).then(pl.lit(DOMINATED))),
        )

    def _not_exercised(self, number: int) -> str | None:
        """A build is not called dominated in a question that never calls for what it has."""
        build, idle, hero = self.builds[number], self.idle[number], self.lineup.hero
        if idle and len(idle) == len(build.sheet.specialties):
            only_gear = build.sheet.model_copy(update={"specialties": hero.specialties})
            if only_gear.by_key() == hero.by_key():
                return NOT_EXERCISED
        for_tasks = {effect.source for effect in build.plan.effects if effect.task}
        if any(why in (ELSEWHERE, TOO_LATE) or name in for_tasks for name, why in idle.items()):
            return PARTLY_EXERCISED
        return None

    def _worths(self) -> pl.DataFrame:
        """A row a specialty, best first: its worth alone, and what a ban costs the best build."""
        order, rows = self.standings.order, []
        for name in self.lineup.specialties:
            without = [build for build in order if name not in self.builds[build].sheet.specialties]
            worth = self._scores.contrast({self._at(name): 1, self._at(): -1})
            ban = Estimate(None, None, None)
            if without:
                ban = Estimate(*map(float, self._scores.leads(order[0], without[0])))
            reason = self._why_idle(name)
            verdict = NOT_EXERCISED if reason else self._verdict(name, without)
            rows.append((name, *worth, *ban, verdict, reason))
        table = pl.DataFrame(rows, _SPECIALTIES, orient="row")
        return table.sort("worth", descending=True, maintain_order=True)

    def _why_idle(self, name: str) -> str | None:
        """The reason, if the specialty does nothing alone and nothing beside any other."""
        whys = [self.idle[k].get(name) for picked, k in self._yardsticks.items() if name in picked]
        return whys[0] if all(whys) else None

    def _verdict(self, name: str, without: list[int]) -> str | None:
        specialties, best, margin = self.lineup.specialties, self.standings.order[0], self._margin
        among = len(specialties) * (len(specialties) + len(self.builds) ** 2)
        if without and (self._scores.leads(best, np.array(without), among).low > margin).all():
            return "compulsory"
        holding = [picked for picked in self._yardsticks if name in picked]  # alone, then in pairs
        ones, others = np.array([(self._at(*p), self._at(*p - {name})) for p in holding]).T
        most = self._scores.leads(ones, others, among).high
        if most.max() > margin or not self.standings.has_room:
            return None
        return "harmful" if most[0] < -margin else "useless"

    def _synergies(self) -> pl.DataFrame:
        """What each pair that `never` allows is worth beyond the sum of its two."""
        rows = []
        for one, other in combinations(self.lineup.specialties, 2):
            if frozenset((one, other)) in self._yardsticks:
                weights = {self._at(one, other): 1, self._at(one): -1, self._at(other): -1}
                rows.append((one, other, *self._scores.contrast(weights | {self._at(): 1})))
        return pl.DataFrame(rows, _SYNERGIES, orient="row")

    def _at(self, *picked: str) -> int:
        """The number of the yardstick that has just these specialties."""
        return self._yardsticks[frozenset(picked)]


class RoundRobin(NamedTuple):
    """What the duels showed."""

    table: pl.DataFrame  # a row for each build against each
    cycles: list[list[str]]  # rock, paper, scissors
    warnings: list[str]


def check_round_robin(lineups: list[Lineup]) -> None:
    """Refuse a round robin that can't be played, before any time is spent on the builds."""
    if isinstance(lineups[0].plan, Task):
        raise ScenarioError("--round-robin: builds can't be set against each other in a task")
    if (duels := sum(math.comb(len(each.builds), 2) for each in lineups)) > limits.MATCHUPS:
        cause = f"{duels:,} duels is over the limit of {limits.MATCHUPS:,}; compare fewer builds"
        raise ScenarioError(f"--round-robin: {cause}")


def play_round_robin(
    driver: Driver, lineup: Lineup, builds: list[Build], margin: float
) -> RoundRobin:
    """Set each of one hero's builds against each."""
    trials = driver.options.fixed_trials
    count, names = len(builds), [build.name for build in builds]
    wins, unfinished = _duels(lineup, builds, driver)
    lead = wins - wins.T
    if driver.options.exact:
        win = intervals.certain(intervals.without_rounding_error(wins, wins))
        usual = sure = intervals.certain(intervals.without_rounding_error(lead, wins + wins.T))
    else:
        win, variance = intervals.of_share(wins, trials), wins + wins.T - lead**2
        usual = intervals.of_mean(lead, variance, trials)
        sure = intervals.of_mean(lead, variance, trials, among=math.comb(count, 2))
    columns = {"build": np.repeat(names, count).tolist(), "opponent": names * count}
    for name, estimate in (("win", win), ("lead", usual)):
        columns |= Estimate(*(part.ravel() for part in estimate)).columns(name)
    loops = [[names[k] for k in cycle] for cycle in cycles(sure.low > margin)]
    return RoundRobin(pl.DataFrame(columns), loops, unfinished_warnings(unfinished, "duel"))


def _duels(lineup: Lineup, builds: list[Build], driver: Driver) -> tuple[Array, Array]:
    """At [a, b], how often a beats b; and the share of each duel that is unfinished.

    Each pair meets twice, so that each build has a turn in the heroes' place.
    """
    duels = [lineup.duel(one, other) for one in builds for other in builds]
    check_plans(lineup.planner, tracked(duels, len(duels), "Planning duels"), "builds")
    sampler = Sampler(duels, driver.options, lambda _: "a duel")
    sampler.sample_until(driver, [driver.options.fixed_trials])
    shares = sampler.means(*(FIGURES[name] for name in ("win", "loss", "unfinished")))
    won, lost, unfinished = shares.reshape(3, len(builds), len(builds))
    return (won + lost.T) / 2, unfinished


def cycles(beats: Array) -> list[list[int]]:
    """Shortest cycles, until every build that is in any cycle is in one of them."""
    found: list[list[int]] = []
    for start in range(len(beats)):
        if not any(start in cycle for cycle in found) and (cycle := _shortest_cycle(beats, start)):
            found.append(cycle)
    return found


def _shortest_cycle(beats: Array, start: int) -> list[int] | None:
    paths, seen = deque([[start]]), {start}
    while paths:
        path = paths.popleft()
        if beats[path[-1], start]:
            return path
        for beaten in np.flatnonzero(beats[path[-1]]).tolist():
            if beaten not in seen:
                seen.add(beaten)
                paths.append([*path, beaten])
    return None
