"""`sim diff`: what changed between two versions of a scenario, and how far each figure moved."""

import polars as pl

from sim.errors import ScenarioError
from sim.scenario.cells import Cells
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import Source
from sim.store.result import Result
from sim.study.diff.versions import Matching, changed_settings, match_cells
from sim.study.execution.contrast import contrast
from sim.study.execution.jobs import Driver
from sim.study.execution.options import Number, Out, read_options
from sim.study.execution.session import Study, StudyOutput, method_columns
from sim.study.execution.sweep import Sweep
from sim.study.findings import settings_text
from sim.study.stats.figures import shown
from sim.study.stats.moves import FigurePair
from sim.wording import counted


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
    before, after = (Sweep(Cells(source, set, sweep)) for source in (old, new))
    if type(before.plans[0]) is not type(after.plans[0]):
        raise ScenarioError(f"a {before.kind} and a {after.kind} have no figures to compare")
    matching = match_cells(before.cells, after.cells)

    def work(driver: Driver) -> StudyOutput:
        return _diff(before, after, matching, driver)

    earlier = {"old": {"title": before.cells.stem, "input": before.cells.input}}
    return Study("diff", after.cells, options, earlier, ["summary", "settings"]).carry_out(work)


def _diff(before: Sweep, after: Sweep, matching: Matching, driver: Driver) -> StudyOutput:
    pairs = [(before.plans[a], after.plans[b]) for a, b in matching.pairs]
    olds = {figure.name: figure for figure in before.figures}
    figures = [FigurePair(olds[new.name], new) for new in after.figures if new.name in olds]
    moved = contrast(driver, pairs, figures).moves(figures)
    cells = pl.DataFrame([pl.Series("cell", range(len(pairs)), pl.Int64), *matching.swept])
    summary = cells.join(moved, on="cell", maintain_order="left_right")
    settings, paths = changed_settings(before.cells, after.cells), cells.columns[1:]
    unfinished = moved.filter(figure="unfinished").select(
        unfinished=pl.max_horizontal("old", "new")
    )
    warnings = after.warnings(unfinished)
    if matching.unmatched:
        warnings.append(f"The other version lacks {counted(matching.unmatched, 'cell')}.")
    summary = summary.with_columns(**method_columns(driver.options))
    tables = {"summary": summary, "settings": settings}
    return StudyOutput(tables, _findings(summary, len(settings), paths), warnings, {"paths": paths})


def _findings(summary: pl.DataFrame, changed: int, paths: list[str]) -> list[str]:
    real, opening = summary.filter("real"), f"{counted(changed, 'setting')} changed"
    if real.is_empty():
        noise = " by more than noise" if "sample" in summary["method"] else ""
        return [f"{opening}, and no figure moved{noise}."]
    name = next(n for n in ("win", "success", "mean", *real["figure"]) if n in real["figure"])
    rows = real.filter(figure=name).iter_rows(named=True)
    top = max(rows, key=lambda row: abs(row["change"]))
    move = f"{name} went from {shown(name, top['old'])} to {shown(name, top['new'])}"
    if not paths:
        return [f"{opening}, and {len(real)} of {len(summary)} figures really moved: {move}."]
    cells = f"{real['cell'].n_unique():,} of {counted(summary['cell'].n_unique(), 'cell')}"
    where = settings_text(top, paths)
    return [f"{opening}, and {cells} really moved.", f"At most, {move} ({where})."]
