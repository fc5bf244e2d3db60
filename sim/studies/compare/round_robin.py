"""Builds against each other, one on one."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import FIGURES
from sim.analysis.intervals import Estimate
from sim.engine.oracle.plan import Task
from sim.engine.runtime.arrays import Array
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.sampler import Sampler, unfinished_warnings
from sim.scenario.planning.builds import Build, Lineup
from sim.scenario.syntax import limits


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
