"""`sim compare`: which builds are best, and what each specialty is worth."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from sim.engine.oracle.plan import Adventure, Task
from sim.execution.jobs import Driver
from sim.execution.options import Number, Options
from sim.execution.session import StudyOutput, carry_out, method_columns
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.planning.builds import Lineup, lineups_of
from sim.scenario.planning.idle import ELSEWHERE
from sim.scenario.planning.variants import builds_of
from sim.store.result import Result
from sim.studies.compare.hero_builds import (
    DOMINATED,
    PARTLY_EXERCISED,
    TOO_LATE,
    HeroBuilds,
    check_round_robin,
    play_builds,
    play_round_robin,
)
from sim.studies.compare.persona_builds import compare_personae
from sim.studies.standings import NOT_EXERCISED, lopsided_warnings, read_margin, tier_text
from sim.wording import counted, listing, percent, points

_NAMED = 5  # specialties in one warning


def compare(
    options: Options,
    scenario: Source,
    *,
    set: Assignments = None,
    margin: Number = "1%",
    round_robin: bool = False,
) -> Result:
    """Rank the scenario's `builds`. Differences within `margin`, such as 0.01, don't count."""
    cells, margin = Cells(scenario, set, swept=False), read_margin(margin)
    if not isinstance(cells.first.plan, Adventure | Task):
        return compare_personae(cells, options, margin, round_robin)
    lineups, notes = lineups_of(cells), list(cells.notes)
    builds_of(lineups)  # Too many orders are refused before any is played.
    if round_robin:
        check_round_robin(lineups)
    if lineups[0].asked.against and cells.sets("fight", "foes"):
        notes.append("--set fight.foes changes nothing: builds.against takes the foes' place.")

    def work(driver: Driver) -> StudyOutput:
        found = _compare(driver, lineups, margin, round_robin)
        return found._replace(warnings=notes + found.warnings)

    settings = {"margin": margin, "round_robin": bool(round_robin)}
    return carry_out("compare", cells, options, work, settings)


def _compare(
    driver: Driver, lineups: list[Lineup], margin: float, round_robin: bool
) -> StudyOutput:
    heroes = [play_builds(driver, lineup, margin) for lineup in lineups]
    first = heroes[0].standings
    findings = [text for hero in heroes for text in _findings(hero, len(heroes) > 1)]
    findings += _order_findings(heroes)
    warnings = [text for hero in heroes for text in hero.standings.scored.warnings]
    by_opponent = np.hstack([hero.standings.by_opponent for hero in heroes])
    warnings += [*lopsided_warnings(first.builds, by_opponent), *_idle_warnings(heroes)]
    details: dict[str, Any] = {
        "baseline": {first.builds.figure: first.baseline},
        "baselines": {hero.lineup.name: hero.standings.baseline for hero in heroes},
        "levels": {"builds": str(first.builds.each[0].levels)},
    }
    if round_robin:
        details["cycles"] = []
        for hero in heroes:
            ranked = [hero.builds[k] for k in hero.standings.order]
            duels = play_round_robin(driver, hero.lineup, ranked, margin)
            hero.tables["round_robin"], warnings = duels.table, warnings + duels.warnings
            details["cycles"] += duels.cycles
        loops = [" beats ".join([*cycle, cycle[0]]) for cycle in details["cycles"]]
        findings += [f"Rock-paper-scissors: {loop}." for loop in loops]
        findings += [] if loops else ["There is no rock-paper-scissors cycle."]

    return StudyOutput(_joined(heroes, driver), findings, list(dict.fromkeys(warnings)), details)


def _joined(heroes: list[HeroBuilds], driver: Driver) -> dict[str, pl.DataFrame]:
    """Each table, with the rows of all the heroes."""
    tables = {
        name: pl.concat(h.tables[name].with_columns(hero=pl.lit(h.lineup.name)) for h in heroes)
        for name in heroes[0].tables
    }
    summary = tables["summary"].with_columns(**method_columns(driver.options))
    return tables | {"summary": summary.select(pl.exclude("verdict", "hero"), "verdict", "hero")}


def _findings(hero: HeroBuilds, is_one_of_several: bool) -> Iterator[str]:
    """The best build, and the verdicts on the specialties and on the other builds."""
    summary, figure, name = hero.tables["summary"], hero.standings.builds.figure, hero.lineup.name
    best, verdicts = summary.row(0, named=True), list(_verdicts(hero.tables))
    winner = (
        f"The best of {counted(len(summary), 'build')} is {best['build']}, with {figure} "
        f"{percent(best[figure])} ({points(best['gain'])} points over no specialty); "
        f"{tier_text(summary)}."
    )
    if is_one_of_several:
        yield " ".join([f"{name}: {winner}", *verdicts])
    else:
        yield from filter(None, [winner, " ".join(verdicts)])
    for finding in hero.skill_findings():
        yield f"{name}: {finding}" if is_one_of_several else finding
    if hero.inherited is not None:  # Part of a named build's gain is then not its own.
        already = f"already has {figure} {percent(hero.inherited)}"
        yield f"{name} as written, specialties included, {already}."


def _verdicts(tables: dict[str, pl.DataFrame]) -> Iterator[str]:
    """A sentence for each verdict on specialties, and then for each on builds."""
    of_builds = [DOMINATED, NOT_EXERCISED, PARTLY_EXERCISED]
    if "specialties" in tables:
        for verdict in ("compulsory", "useless", "harmful", NOT_EXERCISED):
            if names := tables["specialties"].filter(verdict=verdict)["specialty"].to_list():
                yield f"{verdict.capitalize()}: {listing(names, 20)}."
        if NOT_EXERCISED in tables["specialties"]["verdict"]:
            of_builds = [DOMINATED]  # The builds that hold such a specialty need no sentence too.
    for verdict in of_builds:
        if names := tables["summary"].filter(verdict=verdict)["build"].to_list():
            yield f"{verdict.capitalize()}: {listing(names[::-1], 4)}."


def _order_findings(heroes: Sequence[HeroBuilds]) -> Iterator[str]:
    """Where the order of a build's specialties could matter, or did."""
    could, did = [], []
    for hero in heroes:
        asked = hero.lineup.asked
        for listed, build in zip(hero.lineup.builds, hero.builds, strict=True):
            order = ", then ".join(build.sheet.specialties)
            if build.sheet.specialties != listed.sheet.specialties:
                did.append(f"{build.name} ({order})" if asked.named else build.name)
            elif asked.order == "listed" and hero.lineup.rivals(build):
                could.append(build.name)
    if could:
        names = listing(dict.fromkeys(could), 3)
        yield f"The order of specialties could matter in {names}: `order: best` tries each."
    elif did:
        yield f"Best in another order than listed: {listing(dict.fromkeys(did), 4)}."


def _idle_warnings(heroes: Sequence[HeroBuilds]) -> Iterator[str]:
    """One warning for all the specialties of named builds that can't act."""
    builds: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for hero in (hero for hero in heroes if hero.lineup.asked.named):
        for build, idle in zip(hero.builds, hero.idle, strict=False):
            for specialty, why in idle.items():
                if why not in (ELSEWHERE, TOO_LATE):
                    builds[specialty, why][build.name] = None
    said = [
        f"In the {'build' if len(names) == 1 else 'builds'} {listing(names)}, "
        f"{specialty} can never act: {why}."
        for (specialty, why), names in builds.items()
    ]
    if len(said) > _NAMED:
        said[_NAMED - 1 :] = [f"Nor can {len(said) - _NAMED + 1:,} more specialties."]
    if said:
        yield " ".join(said)
