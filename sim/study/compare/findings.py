"""What `sim compare` says in words."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sim.engine.arrays import Array
from sim.scenario.planning.builds import Lineup
from sim.scenario.planning.idle import ELSEWHERE
from sim.wording import counted, listing, percent, points


def build_findings(tables: dict[str, pl.DataFrame], figure: str) -> list[str]:
    summary = tables["summary"]
    best, sharing = summary.row(0, named=True), len(summary.filter(tier=1)) - 1
    company = f"it shares its tier with {counted(sharing, 'other')}"
    winner = (
        f"The best of {counted(len(summary), 'build')} is {best['build']}, with {figure} "
        f"{percent(best[figure])} ({points(best['gain'])} points over no specialty); "
        f"{company if sharing else 'it is alone in its tier'}."
    )
    verdicts = " ".join(_verdicts(tables))
    return [winner, verdicts] if verdicts else [winner]


def _verdicts(tables: dict[str, pl.DataFrame]) -> Iterator[str]:
    if "specialties" in tables:
        for verdict in ("compulsory", "useless", "harmful", "not exercised"):
            if names := tables["specialties"].filter(verdict=verdict)["specialty"].to_list():
                yield f"{verdict.capitalize()}: {listing(names, 20)}."
    if dominated := tables["summary"].drop_nulls("dominated_by")["build"].to_list():
        yield f"Dominated: {listing(dominated[::-1], 4)}."


def as_written_finding(lineup: Lineup, figure: str, share: float) -> str:
    """Named builds inherit the hero's specialties, so part of their gain is not their own."""
    hero = lineup.asked.who
    return f"{hero} as written, specialties included, already has {figure} {percent(share)}."


def cycle_findings(cycles: list[list[str]]) -> list[str]:
    loops = [f"Rock-paper-scissors: {' beats '.join([*cycle, cycle[0]])}." for cycle in cycles]
    return loops or ["There is no rock-paper-scissors cycle."]


def lopsided_warnings(lineup: Lineup, by_opponent: Array) -> Iterator[str]:
    for name, means in zip(lineup.opponents, by_opponent, strict=True):
        chances = np.sort(means)
        middle, best = chances[(len(chances) - 1) // 2], chances[-1]
        if middle >= 0.95:
            evidence = f"most beat it {percent(middle)} of the time or more"
            yield f"{name} is too weak to separate builds: {evidence}."
        elif best <= 0.05:
            evidence = f"the best beats it {percent(best)} of the time"
            yield f"{name} is too strong to separate builds: {evidence}."


def idle_build_warnings(lineup: Lineup) -> Iterator[str]:
    for build in lineup.builds:
        for name, why in lineup.idle(build).items():
            if why != ELSEWHERE:
                yield f"In the build {build.name}, {name} can never act: {why}."
