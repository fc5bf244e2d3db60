"""`sim diff`: what changed between two versions of a scenario, and how far each figure moved."""

import polars as pl

from sim.errors import ScenarioError
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.scenario.settings import changed_settings
from sim.store.result import Result
from sim.study.diff.findings import move_findings, unmatched_findings
from sim.study.diff.versions import Matching, match_cells
from sim.study.execution.contrast import contrast
from sim.study.execution.jobs import Driver
from sim.study.execution.options import Number, Out, read_options
from sim.study.execution.sampler import Sampler
from sim.study.execution.session import Study, StudyOutput, method_columns
from sim.study.execution.sweep import Sweep
from sim.study.kannagara.findings import sides_findings
from sim.study.stats.figures import headline
from sim.study.stats.moves import FigurePair

TABLES = ("summary", "settings", "unmatched")


def diff(
    old: Source,
    new: Source,
    *,
    set: Assignments = None,
    sweep: Assignments = None,
    trials: Number | None = None,
    precision: Number | None = None,
    seed: Number = 0,
    method: str = "sample",
    threads: Number | None = None,
    scheduler: str | None = None,
    out: Out = None,
    force: bool = False,
) -> Result:
    """Play two scenarios on the same dice. The summary has a row for each figure of each cell."""
    options = read_options(trials, precision, seed, method, threads, scheduler, out, force)
    old_cells = Cells(old, set, sweep)
    # What was given may be a generator, which can't be read twice.
    new_cells = Cells(new, old_cells.input["set"], old_cells.input["sweep"])
    before, after = Sweep(old_cells), Sweep(new_cells)
    if type(before.plans[0]) is not type(after.plans[0]):
        kinds = f"the old {before.kind} and the new {after.kind}"
        raise ScenarioError(f"{kinds} have no figures to compare")
    matching = match_cells(old_cells, new_cells)
    earlier = {"old": {"title": old_cells.stem, "input": old_cells.input}}
    study = Study("diff", new_cells, options, earlier, TABLES)
    return study.carry_out(lambda driver: _diff(driver, before, after, matching))


def _diff(driver: Driver, before: Sweep, after: Sweep, matching: Matching) -> StudyOutput:
    summary, paths = _moves(driver, before, after, matching), matching.paths
    changes = changed_settings(before.cells, after.cells)
    settings = pl.DataFrame(changes, dict.fromkeys(("path", "old", "new"), pl.String), orient="row")
    unmatched = _unmatched(driver, before, after, matching)
    findings = [
        *move_findings(summary, len(settings), paths),
        *unmatched_findings(unmatched, paths),
    ]
    findings += sides_findings([*before.plans, *after.plans])
    shares = summary.filter(figure="unfinished").select(unfinished=pl.max_horizontal("old", "new"))
    warnings = after.warnings(shares)
    if changes and after.cells.first.scenario.builds is not None:
        warnings.append("The file's builds were not played; run `sim compare` on each version.")
    tables = {"summary": summary, "settings": settings, "unmatched": unmatched}
    return StudyOutput(tables, findings, warnings, {"paths": paths})


def _moves(driver: Driver, before: Sweep, after: Sweep, matching: Matching) -> pl.DataFrame:
    """A row for each figure that both versions have, in each pair of cells."""
    pairs = [(before.plans[a], after.plans[b]) for a, b in matching.pairs]
    olds = {figure.name: figure for figure in before.figures}
    figures = [FigurePair(olds[new.name], new) for new in after.figures if new.name in olds]
    moved = contrast(driver, pairs, figures).moves(figures)
    cells = pl.DataFrame(
        [pl.Series("cell", range(len(pairs)), pl.Int64), *matching.paired_values()]
    )
    summary = cells.join(moved, on="cell", maintain_order="left_right")
    return summary.with_columns(**method_columns(driver.options))


def _unmatched(driver: Driver, before: Sweep, after: Sweep, matching: Matching) -> pl.DataFrame:
    """A row for each cell that only one version has, with its headline figure."""
    figure, frames = headline(each.name for each in after.figures), []
    columns = [figure.name, f"{figure.name}_lo", f"{figure.name}_hi"]
    for version, sweep, cells, values in (
        ("old", before, matching.went, matching.old_values),
        ("new", after, matching.came, matching.new_values),
    ):
        found = pl.DataFrame(schema=dict.fromkeys(columns, pl.Float64))
        if cells:
            sampler = Sampler(sweep.plans, driver.options, sweep.cells.describe)
            sampler.sample_until(driver, [driver.options.fixed_trials], cells=cells)
            blocks = (table.figures([figure]) for table in sampler.tables(cells))
            found = pl.concat(pl.DataFrame(block, nan_to_null=True) for block in blocks)
        labels = pl.Series("version", [version] * len(cells), pl.String)
        swept = [column.gather(cells) for column in values.values()]
        frames.append(pl.DataFrame([labels, *swept, *found]))
    return pl.concat(frames, how="diagonal_relaxed").select("version", *matching.paths, *columns)
