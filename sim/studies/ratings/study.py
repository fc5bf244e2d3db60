"""`sim ratings`: how many of each monster make a fair fight, and a rule that says so."""

import numpy as np
import polars as pl

from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.session import StudyOutput, carry_out
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.variants import group_text
from sim.store.result import Result
from sim.studies.order import order_findings
from sim.studies.ratings.costs import fit_rule
from sim.studies.ratings.counts import CountFinder
from sim.studies.ratings.findings import rating_findings, rating_warnings
from sim.studies.ratings.mixed import judged_costs, play_mixed_groups


def ratings(options: Options, scenario: Source, *, set: Assignments = None) -> Result:
    """Rate the monsters in the scenario's `ratings`, for each size of party.

    The tables `costs` and `budgets` are a rule for game masters, and `mixed` is its test. Each
    `win` is known to `precision`, 0.5% unless told, and close calls play on. None plays more than
    `trials`, if that is given.
    """
    cells = Cells(scenario, set, swept=False)
    encounters, notes = Encounters(cells, cells.first), list(cells.notes)
    if cells.sets("fight", "foes"):
        notes.append("--set fight.foes changes nothing: each monster takes the foes' place.")

    def work(driver: Driver) -> StudyOutput:
        finder, goal = CountFinder(encounters, driver), encounters.asked.win
        tables = _rated(encounters, finder.table(), driver)
        warnings = [*notes, *finder.board.warnings("matchup"), *rating_warnings(tables["summary"])]
        groups = tables["mixed"].head(1).select("size", "members").rows()
        findings = rating_findings(tables, goal)
        findings += order_findings(encounters.plan(size, members) for size, members in groups)
        return StudyOutput(tables, findings, warnings, {"goal": goal})

    return carry_out("ratings", cells, options, work)


def _rated(encounters: Encounters, counts: pl.DataFrame, driver: Driver) -> dict[str, pl.DataFrame]:
    asked = encounters.asked
    rule = fit_rule(counts, np.array(asked.sizes))
    costs = dict(zip(asked.monsters, rule.costs.tolist(), strict=True))
    budgets = dict(zip(asked.sizes, rule.budgets.tolist(), strict=True))
    summary = counts.insert_column(-2, pl.Series("by_rule", rule.allowed.ravel()))
    mixed = play_mixed_groups(encounters, costs, budgets, driver)
    parties = [group_text(hero.name for hero in encounters.party(size)) for size in budgets]
    return {
        "summary": summary,
        "costs": judged_costs(costs, summary, mixed, asked.win),
        "budgets": pl.DataFrame({"size": asked.sizes, "budget": rule.budgets, "party": parties}),
        "mixed": mixed,
    }
