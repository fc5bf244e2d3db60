"""What `sim compare` says in words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import polars as pl

from sim.engine.runtime.arrays import Array
from sim.scenario.planning.builds import TOO_LATE, Lineup
from sim.scenario.planning.lint import ELSEWHERE
from sim.studies.compare.hero import DOMINATED, PARTLY_EXERCISED, HeroResult
from sim.studies.compare.specialties import NOT_EXERCISED
from sim.wording import counted, listing, percent, points

_LOPSIDED = 0.05
_ALWAYS = 1 - 1e-6  # A higher chance has no digits left to show.
_NAMED = 5  # opponents or specialties in one warning


def comparison_findings(heroes: Sequence[HeroResult], figure: str) -> list[str]:
    """For each hero its best build, and the verdicts on its specialties and its other builds."""
    findings = []
    for hero in heroes:
        name, verdicts = hero.entrants.lineup.name, " ".join(_verdicts(hero.tables))
        if len(heroes) == 1:
            findings += [_winner(hero.tables["summary"], figure), verdicts]
        else:
            findings.append(f"{name}: {_winner(hero.tables['summary'], figure)} {verdicts}".strip())
        if hero.as_written is not None:  # Part of a named build's gain is then not its own.
            already = f"already has {figure} {percent(hero.as_written)}"
            findings.append(f"{name} as written, specialties included, {already}.")
    return [finding for finding in (*findings, _order_finding(heroes)) if finding]


def _winner(summary: pl.DataFrame, figure: str) -> str:
    best, sharing = summary.row(0, named=True), len(summary.filter(tier=1)) - 1
    company = f"it shares its tier with {counted(sharing, 'other')}"
    return (
        f"The best of {counted(len(summary), 'build')} is {best['build']}, with {figure} "
        f"{percent(best[figure])} ({points(best['gain'])} points over no specialty); "
        f"{company if sharing else 'it is alone in its tier'}."
    )


def _verdicts(tables: dict[str, pl.DataFrame]) -> Iterator[str]:
    """Specialties that aren't exercised stand for the builds that hold them."""
    of_builds, named = [DOMINATED, NOT_EXERCISED, PARTLY_EXERCISED], []
    if "specialties" in tables:
        for verdict in ("compulsory", "useless", "harmful", NOT_EXERCISED):
            if names := tables["specialties"].filter(verdict=verdict)["specialty"].to_list():
                named.append(verdict)
                yield f"{verdict.capitalize()}: {listing(names, 20)}."
    for verdict in of_builds[:1] if NOT_EXERCISED in named else of_builds:
        if names := tables["summary"].filter(verdict=verdict)["build"].to_list():
            yield f"{verdict.capitalize()}: {listing(names[::-1], 4)}."


def _order_finding(heroes: Sequence[HeroResult]) -> str:
    """Where the order of a build's specialties could matter, or did."""
    could, did = [], []
    for lineup, played, _ in (hero.entrants for hero in heroes):
        for listed, build in zip(lineup.builds, played, strict=True):
            order = ", then ".join(build.sheet.specialties)
            if build.sheet.specialties != listed.sheet.specialties:
                did.append(f"{build.name} ({order})" if lineup.asked.named else build.name)
            elif lineup.asked.order == "listed" and lineup.order_could_matter(build):
                could.append(build.name)
    if could:
        names = listing(dict.fromkeys(could), 3)
        return f"The order of specialties could matter in {names}: `order: best` tries each."
    return f"Best in another order than listed: {listing(dict.fromkeys(did), 4)}." if did else ""


def comparison_warnings(heroes: Sequence[HeroResult]) -> list[str]:
    by_opponent = np.hstack([hero.by_opponent for hero in heroes])
    return [*_lopsided_warnings(heroes[0].entrants.lineup, by_opponent), *_idle_warnings(heroes)]


def cycle_findings(cycles: list[list[str]]) -> list[str]:
    loops = [f"Rock-paper-scissors: {' beats '.join([*cycle, cycle[0]])}." for cycle in cycles]
    return loops or ["There is no rock-paper-scissors cycle."]


def _lopsided_warnings(lineup: Lineup, by_opponent: Array) -> Iterator[str]:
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


def _idle_warnings(heroes: Sequence[HeroResult]) -> Iterator[str]:
    """One warning for all the specialties of named builds that can't act."""
    builds: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for hero in (hero for hero in heroes if hero.entrants.lineup.asked.named):
        for build, idle in zip(hero.entrants.builds, hero.idle, strict=True):
            for specialty, why in idle.items():
                if why not in (ELSEWHERE, TOO_LATE):
                    builds[specialty, why][build.name] = None
    said = [
        f"In the {'build' if len(names) == 1 else 'builds'} {listing(names)}, "
        f"{specialty} can never act: {why}."
        for (specialty, why), names in builds.items()
    ]
    if len(said) > _NAMED:
        said[_NAMED - 1 :] = [f"So it is with {len(said) - _NAMED + 1:,} more specialties."]
    if said:
        yield " ".join(said)
