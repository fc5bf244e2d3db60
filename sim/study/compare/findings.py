"""What `sim compare` says in words."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

import numpy as np
import polars as pl

from sim.engine.arrays import Array
from sim.scenario.planning.builds import Lineup
from sim.scenario.planning.idle import ELSEWHERE
from sim.wording import counted, listing, percent, points

_LOPSIDED = 0.05
_ALWAYS = 1 - 1e-6  # A higher chance has no digits left to show.
_NAMED = 5  # opponents in one warning


def build_findings(tables: dict[str, pl.DataFrame], figure: str) -> list[str]:
    """The best build, and the verdicts on specialties and on other builds."""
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
    hero = lineup.name
    return f"{hero} as written, specialties included, already has {figure} {percent(share)}."


def cycle_findings(cycles: list[list[str]]) -> list[str]:
    loops = [f"Rock-paper-scissors: {' beats '.join([*cycle, cycle[0]])}." for cycle in cycles]
    return loops or ["There is no rock-paper-scissors cycle."]


def lopsided_warnings(lineup: Lineup, by_opponent: Array) -> Iterator[str]:
    """One warning for all the opponents that are too weak, and one for those too strong."""
    chances = np.sort(by_opponent, axis=1)
    middle, best = chances[:, (chances.shape[1] - 1) // 2], chances[:, -1]
    if (weak := middle >= 1 - _LOPSIDED).any():
        who, them = _opponents_text(lineup, weak)
        least = middle[weak].min()
        often = "every time" if least > _ALWAYS else f"{percent(least)} of the time or more"
        yield f"{who} too weak to separate builds: most beat {them} {often}."
    if (strong := best <= _LOPSIDED).any():
        who, them = _opponents_text(lineup, strong)
        often = f"{percent(best[strong].max())} of the time"
        if strong.sum() > 1 and best[strong].any():
            often += " at most"
        yield f"{who} too strong to separate builds: the best beats {them} {often}."


def _opponents_text(lineup: Lineup, chosen: Array) -> tuple[str, str]:
    """The chosen opponents as a subject with its verb, and as a pronoun."""
    names = list(compress(lineup.opponents, chosen))
    if len(names) == 1:
        return f"{names[0]} is", "it"
    # An opponent's own name may hold commas and "and".
    some = "; ".join(names if len(names) <= _NAMED else [*names[:_NAMED], "..."])
    return f"{len(names):,} of {len(chosen):,} opponents ({some}) are", "each"


def idle_build_warnings(lineup: Lineup) -> Iterator[str]:
    """One warning for each specialty that can't act, with all the builds where that is so."""
    builds = defaultdict(list)
    for build in lineup.builds:
        for specialty, why in lineup.idle(build).items():
            if why != ELSEWHERE:
                builds[specialty, why].append(build.name)
    for (specialty, why), names in builds.items():
        noun = "build" if len(names) == 1 else "builds"
        yield f"In the {noun} {listing(names)}, {specialty} can never act: {why}."
