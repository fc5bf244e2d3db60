"""`sim diff`: what changed between two versions of a scenario, and how far each figure moved."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sim.engine import work
from sim.engine.dice import Lanes
from sim.engine.plans import Plan
from sim.engine.tally import Tally, merged
from sim.errors import ScenarioError
from sim.scenario.cells import Cells
from sim.scenario.checking import path_text
from sim.scenario.document import Source
from sim.scenario.export import resolved, settings
from sim.scenario.names import fold
from sim.scenario.sweep import Assignments
from sim.scenario.tree import written
from sim.store.result import Result
from sim.study import intervals
from sim.study.aggregate import Counts
from sim.study.figures import MEAN, Figure, shown
from sim.study.findings import settings_text
from sim.study.intervals import Estimate
from sim.study.options import Number, Options, Out, read_options
from sim.study.sampling import Sampler
from sim.study.saving import Findings, Study, method_columns
from sim.study.sweeping import Sweep, swept_columns
from sim.study.workers import Workers, hired, in_order, watcher
from sim.wording import counted

_JOB_TRIALS = 1 << 18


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
    before, after = (Sweep(Cells(source, set, sweep), options) for source in (old, new))
    if type(before.plans[0]) is not type(after.plans[0]):
        raise ScenarioError(f"a {before.kind} and a {after.kind} have no figures to compare")
    cells, unmatched = _matched(before.cells, after.cells)
    pairs = [
        (before.plans[a], after.plans[b]) for a, b in cells.select("old_cell", "new_cell").rows()
    ]
    figures = [figure for figure in after.figures if figure in before.figures]
    paths = cells.columns[3:]

    def work(folder: Path | None) -> Findings:
        with hired(options) as workers:
            moves = _moves(pairs, figures, options, workers)
        summary = cells.drop("old_cell", "new_cell").join(
            moves, on="cell", maintain_order="left_right"
        )
        tables = {
            "summary": summary.with_columns(**method_columns(options)),
            "settings": _changed(before.cells, after.cells),
        }
        warnings = [
            f"{counted(unmatched, 'cell')} of one version have no match in the other."
        ] * bool(unmatched)
        warnings += after.warnings(moves.filter(figure="unfinished").select(unfinished="new"))
        return Findings(
            tables, _findings(summary, len(tables["settings"]), paths), warnings, {"paths": paths}
        )

    earlier = {"old": {"title": before.cells.stem, "input": before.cells.input}}
    return Study("diff", after.cells, options, earlier, ["summary", "settings"]).carry_out(work)


def _matched(old: Cells, new: Cells) -> tuple[pl.DataFrame, int]:
    """Cells are paired where the paths that both versions sweep agree."""
    keys = [{column.path.key: column.path.text for column in cells.columns} for cells in (old, new)]
    shared = [key for key in keys[1] if key in keys[0]]
    if all(len(own) > len(shared) for own in keys):
        raise ScenarioError(
            "each version sweeps a path that the other doesn't, so cells can't be paired"
        )
    frames = [
        pl.DataFrame([pl.Series(name, range(len(cells)), pl.Int64), *swept_columns(cells)])
        for name, cells in (("old_cell", old), ("new_cell", new))
    ]
    at: dict[tuple[str, ...], list[int]] = {}
    places = [
        [
            tuple(fold(written(row[own[key]])) for key in shared)
            for row in frame.iter_rows(named=True)
        ]
        for own, frame in zip(keys, frames, strict=True)
    ]
    for cell, place in enumerate(places[0]):
        at.setdefault(place, []).append(cell)
    pairs = [(a, b) for b, place in enumerate(places[1]) for a in at.get(place, [])]
    if not pairs:
        raise ScenarioError("the two versions sweep different values, so no cells can be paired")
    olds, news = ([pair[side] for pair in pairs] for side in (0, 1))
    only_old = [text for key, text in keys[0].items() if key not in shared]
    before, after = frames[0][olds], frames[1][news]
    table = pl.DataFrame(
        [
            pl.Series("cell", range(len(pairs)), pl.Int64),
            before["old_cell"],
            *after,
            *before.select(only_old),
        ]
    )
    return table, len(old) - len({*olds}) + len(new) - len({*news})


def _changed(old: Cells, new: Cells) -> pl.DataFrame:
    versions = []
    for cells in (old, new):
        found = {
            path_text(at): written(value)
            for at, value in settings(resolved(cells.first, unused=True))
        }
        for column in cells.columns:
            swept = fold(path_text(column.path.steps))
            found = {
                path: text
                for path, text in found.items()
                if fold(path) != swept and not fold(path).startswith(swept + ".")
            }
            found[path_text(column.path.steps)] = "swept over " + written(
                cells.column_values(column)
            )
        versions.append(
            {fold(path): (path, text) for path, text in found.items() if path != "name"}
        )
    rows = []
    for key, (path, _) in (versions[0] | versions[1]).items():
        was, now = (version[key][1] if key in version else None for version in versions)
        rows += [(path, was, now)] * (was != now)
    return pl.DataFrame(rows, dict.fromkeys(("path", "old", "new"), pl.String), orient="row")


class _Job(NamedTuple):
    cell: int
    plans: tuple[Plan, Plan]
    trials: range
    seed: int
    figures: Sequence[Figure]


def _play(job: _Job, halt: Lanes) -> tuple[Tally, Tally, Lanes]:
    """Both tallies, and for each figure the sum of squared differences."""
    keep = list({figure.measure for figure in job.figures})
    old, new = (work.sample(plan, job.seed, job.trials, halt, keep) for plan in job.plans)
    squares = np.zeros(len(job.figures))
    for k, figure in enumerate(job.figures):
        if figure.measure in old.rows and figure.measure in new.rows:
            was, now = (figure.of(version.rows[figure.measure]) for version in (old, new))
            squares[k] = (
                np.count_nonzero(was != now)
                if figure.is_share
                else np.square(now - was.astype(np.float64)).sum()
            )
    return old.tally, new.tally, squares


def _sampled(
    pairs: Sequence[tuple[Plan, Plan]],
    figures: Sequence[Figure],
    options: Options,
    workers: Workers,
) -> tuple[list[Tally], list[Tally], Lanes]:
    total = options.fixed_trials

    def jobs() -> Iterator[_Job]:
        for cell, plans in enumerate(pairs):
            for first in range(0, total, _JOB_TRIALS):
                yield _Job(
                    cell,
                    plans,
                    range(first, min(first + _JOB_TRIALS, total)),
                    options.seed,
                    figures,
                )

    olds, news, squares = list[Tally](), list[Tally](), np.zeros((len(pairs), len(figures)))
    for job, (old, new, more) in in_order(workers, _play, jobs()):
        for tallies, tally in ((olds, old), (news, new)):
            tallies.append(merged([tallies.pop(), tally]) if job.trials.start else tally)
        squares[job.cell] += more
        watcher.get()(job.cell * total + job.trials.stop, len(pairs) * total)
    return olds, news, squares / total


def _moves(
    pairs: Sequence[tuple[Plan, Plan]],
    figures: Sequence[Figure],
    options: Options,
    workers: Workers,
) -> pl.DataFrame:
    cells, trials = range(len(pairs)), options.fixed_trials
    if options.exact:
        sampler = Sampler(
            [plan for pair in pairs for plan in pair], options, lambda _: "this scenario"
        )
        sampler.climb(workers, [1])
        olds, news = ([sampler.tallies[2 * cell + side] for cell in cells] for side in (0, 1))
    else:
        olds, news, squares = _sampled(pairs, figures, options, workers)
    old, new = (
        Counts(cells, tallies, None if options.exact else [trials] * len(cells))
        for tallies in (olds, news)
    )
    was, now = old.figures(figures), new.figures(figures)

    def change(name: str, z: float) -> Estimate:
        moved = now[name] - was[name]
        if options.exact:
            return intervals.certain(np.round(moved, 12))
        if name == "sd":  # Not a mean of trials, so its bounds are those of the two versions.
            return Estimate(moved, new.sd(z).low - old.sd(z).high, new.sd(z).high - old.sd(z).low)
        return intervals.of_mean(moved, squares[:, names.index(name)] - moved**2, trials, z)

    names = [figure.name for figure in figures] + ["sd"] * (MEAN in figures)
    frames = []
    for name in names:
        _, low, high = change(name, intervals.z_for(len(cells) * len(names)))
        columns: dict[str, Any] = {
            "cell": np.arange(len(cells)),
            "figure": name,
            "old": was[name],
            "new": now[name],
        }
        columns |= change(name, intervals.Z95).columns("change") | {"real": (low > 0) | (high < 0)}
        frames.append(pl.DataFrame(columns, nan_to_null=True))
    return pl.concat(frames).drop_nulls("change")


def _findings(summary: pl.DataFrame, changed: int, paths: list[str]) -> list[str]:
    real, opening = summary.filter("real"), f"{counted(changed, 'setting')} changed"
    if real.is_empty():
        return [f"{opening}, and no figure moved by more than noise."]
    first = next(
        name for name in ("win", "success", "mean", *real["figure"]) if name in real["figure"]
    )
    top = (
        real.filter(figure=first)
        .sort(pl.col("change").abs(), descending=True, maintain_order=True)
        .row(0, named=True)
    )
    move = f"{first} went from {shown(first, top['old'])} to {shown(first, top['new'])}"
    if not paths:
        return [f"{opening}, and {len(real)} of {len(summary)} figures really moved: {move}."]
    cells = f"{real['cell'].n_unique():,} of {counted(summary['cell'].n_unique(), 'cell')}"
    return [
        f"{opening}, and {cells} really moved.",
        f"At most, {move} ({settings_text(top, paths)}).",
    ]
