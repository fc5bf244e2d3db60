"""`sim run`: the odds of every cell of a scenario."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from sim.analysis.figures import FIGURES, MEAN, Figure
from sim.analysis.intervals import Z95
from sim.analysis.tables import TallyTable
from sim.catalog import STUDIES
from sim.engine.oracle.plan import Adventure
from sim.engine.runtime.arrays import Array
from sim.errors import ScenarioError
from sim.execution.jobs import Driver, driving
from sim.execution.options import Options, read_options
from sim.execution.play.levels import at_own_levels
from sim.execution.sampler import Sampler
from sim.execution.session import StudyOutput, carry_out
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.store.result import Result
from sim.studies.findings import run_findings
from sim.studies.pool_findings import dice_findings
from sim.studies.sweep import FIGHTING, Sweep

_SPIRAL_TRIALS, _SPIRAL_POINTS = 100_000, 12


def run(
    options: Options,
    scenario: Source,
    *,
    set: Assignments = None,
    sweep: Assignments = None,
    save_trials: bool = False,
    detail: bool = False,
) -> Result:
    """Answer a scenario's question, given as a path or a mapping. Files are written only to `out`.

    `set` and `sweep` map paths to values. By default, a million trials are played.
    `detail` also counts what each combatant and each specialty did.
    """
    if save_trials and (options.exact or options.out is None):
        why = "the exact method plays no trials" if options.exact else "it needs a folder, out=..."
        raise ScenarioError(f"cannot save trials: {why}")
    cells = Cells(scenario, set, sweep)
    if detail and (asked := cells.first.scenario.kind) not in FIGHTING:
        raise ScenarioError(f"--detail is for a fight or an adventure, and not for this {asked}")
    checked = Sweep(cells, detail=bool(detail))

    def work(driver: Driver) -> StudyOutput:
        imprecise = partial(_imprecise, checked.figures, options.precision or 0)
        sampler = checked.play(driver, _checkpoints(options), imprecise, save_trials)
        tables = checked.tables(sampler, drain=True)
        findings = run_findings(tables, cells)
        if cells.axes:  # One cell's findings name its dice anyway.
            findings += dice_findings(checked.plans)
        return StudyOutput(tables, findings, checked.warnings(tables["summary"]))

    settings, saved = {"save_trials": bool(save_trials)}, checked.measures if save_trials else []
    if detail:
        settings["detail"] = True
    return carry_out("run", cells, options, work, settings, saved)


def _checkpoints(options: Options) -> list[int]:
    """For a precision: from the fewest trials that could reach it, up by a quarter at a time."""
    if options.precision is None:
        return [options.trials]
    checkpoints = [max(math.ceil(Z95**2 / options.precision), 1000)]
    while checkpoints[-1] < options.trials:
        checkpoints.append(min(checkpoints[-1] * 5 // 4, options.trials))
    return checkpoints


def _imprecise(figures: Sequence[Figure], precision: float, counts: TallyTable) -> Array:
    """For each cell, whether an outcome's interval, or else the mean's, is still too wide."""
    judged = [figure for figure in figures if figure.is_outcome or figure == MEAN]
    columns, reach = counts.figures(judged), {}
    for name in (figure.name for figure in judged):
        reach[name] = np.maximum(
            columns[f"{name}_hi"] - columns[name], columns[name] - columns[f"{name}_lo"]
        )
    # A mean near 0 can't be pinned down relatively, so below 1 the precision is absolute.
    relative = reach.pop("mean") / np.maximum(abs(columns["mean"]), 1) if MEAN in judged else np.nan
    widest = np.fmax.reduce([np.full(len(counts.cells), np.nan), *reach.values()])
    return np.where(np.isnan(widest), relative, widest) > precision


def death_spiral(plan: Adventure, seed: int) -> pl.DataFrame:
    """The chance to win as every hero starts with more `wounds`. Each keeps at least one die."""
    most = max(hero.rating for hero in plan.heroes)
    wounds = range(0, most, math.ceil(most / _SPIRAL_POINTS))
    parties = (
        tuple(hero._replace(wounds=min(count, hero.rating - 1)) for hero in plan.heroes)
        for count in wounds
    )
    options = read_options(STUDIES["run"], trials=_SPIRAL_TRIALS, seed=seed)
    with driving(options) as driver:
        plans = at_own_levels(driver, [plan._replace(heroes=heroes) for heroes in parties])
        sampler = Sampler(plans, options, str)
        sampler.sample_until(driver, [options.trials])
    figures = next(sampler.tables()).figures([FIGURES["win"]])
    return pl.DataFrame({"wounds": wounds, "trials": options.trials, **figures})
