"""The charts of a run with one cell."""

import math
from collections.abc import Iterator

import polars as pl

from sim.engine.oracle.plan import Adventure
from sim.report.cell_view import LABELS, figures_in, labelled_combatants
from sim.report.page import marks
from sim.report.page.marks import Chart, Scale
from sim.scenario.cells import Cell
from sim.store.result import Result
from sim.study import death_spiral
from sim.study.stats import intervals
from sim.study.stats.figures import FIGURES

_MOST_BARS, _TAIL = 150, 1e-4
_CHANCE = Scale("chance")
_MEASURES = {
    "total": ("Totals", "total"),
    "rolls": ("How many rolls it takes", "rolls"),
    "successes": ("Successes", "successes"),
    "turns": ("How long it lasts", "turns"),
}


def cell_charts(result: Result, cell: Cell | None) -> Iterator[Chart]:
    """Without the `cell`, which a result of another engine version lacks, nothing is played."""
    row = result.summary.row(0, named=True)
    if len(outcomes := [n for n in figures_in(result.summary) if FIGURES[n].is_outcome]) > 1:
        rows = [_CHANCE.point(row, n, LABELS.get(n, n)) for n in outcomes if row[n] or n == "win"]
        yield Chart("outcomes", "Outcomes", marks.bars(rows, _CHANCE))
    if "steps" in result.tables:
        yield _survival(result.tables["steps"])
    for measure, (title, along) in _MEASURES.items():
        if len(shares := result.distributions.filter(measure=measure)):
            yield from _distribution(_binned(shares), row["trials"], measure, title, along)
    if len(result.combatants):
        yield _falls(result, row["trials"])
    if cell and isinstance(cell.plan, Adventure) and max(h.rating for h in cell.plan.heroes) > 1:
        yield _spiral(cell.plan, result.info["seed"] or 0)


def _with_interval(table: pl.DataFrame, name: str, trials: int | None) -> pl.DataFrame:
    shares = table[name].to_numpy().clip(0, 1)
    estimate = intervals.of_share(shares, trials) if trials else intervals.certain(shares)
    return table.with_columns(**estimate.columns(name))


def _binned(shares: pl.DataFrame) -> pl.DataFrame:
    """The far tails are left out, and neighbours share a bar if there are many."""
    share, value = pl.col("share"), pl.col("value")
    shares = shares.with_columns(at_least=share.cum_sum(reverse=True))
    common = shares.filter(share.cum_sum() > _TAIL, pl.col("at_least") > _TAIL)
    low, high = common["value"][0], common["value"][-1]
    width = math.ceil((high - low + 1) / _MOST_BARS)
    bins = common.group_by(first=low + (value - low) // width * width, maintain_order=True)
    binned = bins.agg(share.sum(), pl.col("at_least").max())
    return binned.with_columns(last=pl.col("first") + width - 1)


def _distribution(
    bins: pl.DataFrame, trials: int | None, measure: str, title: str, along: str
) -> Iterator[Chart]:
    table = _with_interval(_with_interval(bins, "share", trials), "at_least", trials).to_dicts()
    rows = [_CHANCE.point(row, "share", row["first"]) | {"last": row["last"]} for row in table]
    yield Chart(measure, title, marks.columns(rows, along, _CHANCE))
    if measure in ("total", "successes"):
        rows = [_CHANCE.point(row, "at_least", row["first"]) for row in table]
        title = f"The chance of at least {'this total' if measure == 'total' else 'this many'}"
        yield Chart("at-least", title, marks.lines(rows, along, _CHANCE))


def _survival(steps: pl.DataFrame) -> Chart:
    rows = [_CHANCE.point(s, "passed", f"{s['step']}. {s['what']}") for s in steps.to_dicts()]
    return Chart("survival", "The chance to get past each step", marks.bars(rows, _CHANCE))


def _falls(result: Result, trials: int | None) -> Chart:
    # The interval of one combatant is wide enough for the mean of a crowd of them.
    combatants = _with_interval(labelled_combatants(result), "falls", trials)
    twin = pl.col("name").is_duplicated() & (pl.col("side") == "foes")
    name = pl.when(twin).then(pl.format("enemy {}", "name")).otherwise("name")
    table = combatants.with_columns(name=name).to_dicts()
    rows = [_CHANCE.point(who, "falls", who["name"], group=who["side"]) for who in table]
    return Chart("falls", "Who falls", marks.bars(rows, _CHANCE))


def _spiral(plan: Adventure, seed: int) -> Chart:
    scale = Scale("chance to win")
    table = death_spiral.death_spiral(plan, seed).to_dicts()
    rows = [scale.point(row, "win", row["wounds"]) for row in table]
    title = f"The death spiral, from {death_spiral.TRIALS:,} trials a point"
    along = "wounds that each hero starts with (one die is always left)"
    return Chart("death-spiral", title, marks.lines(rows, along, scale))
