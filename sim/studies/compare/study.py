"""`sim compare`: which builds are best, and what each specialty is worth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from sim.analysis.figures import FIGURES, SUCCESS, Figure
from sim.engine.oracle.plan import Adventure, Task
from sim.execution.jobs import Driver
from sim.execution.options import Number, Options
from sim.execution.paired import best_orders, score
from sim.execution.progress import tracked
from sim.execution.session import StudyOutput, carry_out, method_columns
from sim.execution.sharpness import read_margin
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.planning.builds import Build, Lineup, lineups_of
from sim.scenario.planning.variants import check_plans, variant_of, variants_in
from sim.store.result import Result
from sim.studies.compare.findings import comparison_findings, comparison_warnings, cycle_findings
from sim.studies.compare.hero import Entrants, HeroResult, hero_result
from sim.studies.compare.personae import compare_personae
from sim.studies.compare.round_robin import check_round_robin, play_round_robin
from sim.studies.order import order_findings


def compare(
    options: Options,
    scenario: Source,
    *,
    set: Assignments = None,
    margin: Number = "1%",
    round_robin: bool = False,
) -> Result:
    """Rank the scenario's `builds`. Differences within `margin`, such as 0.01, don't count."""
    cells, trifle = Cells(scenario, set, swept=False), read_margin(margin)
    if not isinstance(cells.first.plan, Adventure | Task):
        return compare_personae(cells, options, trifle, round_robin)
    lineups, notes = lineups_of(cells), list(cells.notes)
    variants_in(lineups)  # Too many orders are refused before any is played.
    if round_robin:
        check_round_robin(lineups)
    if lineups[0].asked.against and cells.sets("fight", "foes"):
        notes.append("--set fight.foes changes nothing: builds.against takes the foes' place.")

    def work(driver: Driver) -> StudyOutput:
        found = _compare(lineups, trifle, round_robin, driver)
        return found._replace(warnings=notes + found.warnings)

    settings = {"margin": trifle, "round_robin": bool(round_robin)}
    return carry_out("compare", cells, options, work, settings)


def _compare(
    lineups: list[Lineup], margin: float, round_robin: bool, driver: Driver
) -> StudyOutput:
    figure = SUCCESS if isinstance(lineups[0].plan, Task) else FIGURES["win"]
    everyone = [_entrants(lineup, figure, driver) for lineup in lineups]
    builds = [each.lineup.plans(build) for each in everyone for build in each.builds]
    yardsticks = [each.lineup.plans(build) for each in everyone for build in each.yardsticks]
    scored = score(driver, builds + yardsticks, figure, ranked=len(builds))
    heroes = [
        hero_result(entrants, scored.part(own_builds, own_yardsticks), figure.name, margin)
        for entrants, own_builds, own_yardsticks in _numbered(everyone)
    ]
    findings = comparison_findings(heroes, figure.name)
    warnings = scored.warnings + comparison_warnings(heroes)
    details: dict[str, Any] = {
        "baseline": {figure.name: heroes[0].baseline},
        "baselines": {hero.entrants.lineup.name: hero.baseline for hero in heroes},
    }
    if round_robin:
        details["cycles"] = []
        for hero in heroes:
            ranked = [hero.entrants.builds[k] for k in hero.order]
            duels = play_round_robin(hero.entrants.lineup, ranked, margin, driver)
            hero.tables["round_robin"], warnings = duels.table, warnings + duels.warnings
            details["cycles"] += duels.cycles
        findings += cycle_findings(details["cycles"])
    findings += order_findings(plan for plans in builds for plan in plans)
    return StudyOutput(_joined(heroes, driver), findings, warnings, details)


def _entrants(lineup: Lineup, figure: Figure, driver: Driver) -> Entrants:
    """Under `order: best`, this plays the orders to pick among them."""
    listed = [*lineup.builds, *lineup.yardsticks]
    variants = [variant_of(lineup, build) for build in listed]
    for variant in tracked(variants, len(variants), "Planning builds"):
        check_plans(lineup.planner, (p for plans in variant.orders for p in plans), ("builds",))
    played: list[Build] = []
    for build, order in zip(listed, best_orders(driver, variants, figure), strict=True):
        if order:
            build = lineup.orders(build)[order]
            if not lineup.asked.named:
                build = build._replace(name=" + ".join(build.sheet.specialties))
        played.append(build)
    return Entrants(lineup, played[: len(lineup.builds)], played[len(lineup.builds) :])


def _numbered(everyone: list[Entrants]) -> Iterator[tuple[Entrants, Any, Any]]:
    """Each with the numbers of its builds and its yardsticks. All the builds come first."""
    build, yardstick = 0, sum(len(each.builds) for each in everyone)
    for each in everyone:
        yield each, build + np.arange(len(each.builds)), yardstick + np.arange(len(each.yardsticks))
        build, yardstick = build + len(each.builds), yardstick + len(each.yardsticks)


def _joined(heroes: list[HeroResult], driver: Driver) -> dict[str, pl.DataFrame]:
    """Each table of all the heroes. Newer columns come last, where no script can trip on them."""
    tables = {
        name: pl.concat(
            hero.tables[name].with_columns(hero=pl.lit(hero.entrants.lineup.name))
            for hero in heroes
        )
        for name in heroes[0].tables
    }
    summary, newer = (
        tables["summary"].with_columns(**method_columns(driver.options)),
        ["verdict", "hero"],
    )
    return tables | {"summary": summary.select(pl.exclude(newer), *newer)}
