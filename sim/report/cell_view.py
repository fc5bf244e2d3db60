"""The view of a run with one cell."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from sim.report.blocks import Block, Table, Words, figure_text, interval_text
from sim.store.result import Result
from sim.study.stats.figures import FIGURES, is_share
from sim.wording import percent

LABELS = {
    "both_fall": "both fall",
    "turns_mean": "turns, mean",
    "any_hero_falls": "a hero falls",
    "unhurt": "win unhurt",
    "successes_mean": "successes, mean",
    "rolls_mean": "rolls, mean",
    "action_total_mean": "sum of rolls, mean",
}
_CAPTIONS = {"turns": "How long it lasts", "successes": "Successes", "total": "Totals"}
_BARS = 12


def figures_in(summary: pl.DataFrame) -> list[str]:
    return [name for name in summary.columns if name in FIGURES]


def cell_view(result: Result) -> Iterator[Block]:
    row, exact = result.summary.row(0, named=True), result.info["method"] == "exact"
    names = [name for name in figures_in(result.summary) if name != "retreat" or row[name]]
    rows = [
        [LABELS.get(n, n), figure_text(row, n), *[interval_text(row, n)] * (not exact)]
        for n in names
    ]
    bars = [row[name] if is_share(name) else 0 for name in names]
    yield Table("", ["", "exact"] if exact else ["", "estimate", "95% interval"], rows, bars=bars)
    if "steps" in result.tables:
        yield _steps(result.tables["steps"], exact)
    if "turns_mean" in row:
        yield from _costs(result, row)
    measure = next(name for name in _CAPTIONS if name in result.distributions["measure"])
    yield _histogram(result.distributions.filter(measure=measure), measure)


def _steps(steps: pl.DataFrame, exact: bool) -> Table:
    rows = [
        [
            f"{step['step']}. {step['what']}",
            percent(step["passed"]),
            *[interval_text(step, "passed", True)] * (not exact),
        ]
        for step in steps.iter_rows(named=True)
    ]
    headers = ["step", "passed", *["95% interval"] * (not exact)]
    return Table("The chance to get past each step", headers, rows, bars=steps["passed"].to_list())


def labelled_combatants(result: Result) -> pl.DataFrame:
    """goblin 1, goblin 2; or, in a crowd, one row for all of a kind."""
    combatants = result.combatants
    if len(combatants) > 16:
        kinds = combatants.group_by("side", "name", maintain_order=True)
        combatants = kinds.agg(pl.col("falls", "dice_left_mean").mean(), number=pl.len())
        return combatants.with_columns(name=pl.format("{} x{}", "name", "number"))
    numbered = pl.when(pl.len().over("side", "name") > 1).then(pl.format("{} {}", "name", "number"))
    return combatants.with_columns(name=numbered.otherwise("name"))


def _costs(result: Result, row: dict[str, Any]) -> Iterator[Block]:
    rows = [
        [who["name"], who["side"], percent(who["falls"]), f"{who['dice_left_mean']:.2f}"]
        for who in labelled_combatants(result).iter_rows(named=True)
    ]
    yield Table("What it costs", ["", "side", "falls", "dice left, mean"], rows, (0, 1))
    if row["unhurt"]:
        unhurt = percent(min(row["unhurt"] / row["win"], 1))
        yield Words(f"Of the wins, {unhurt} cost no hero a die.")


def _histogram(distribution: pl.DataFrame, measure: str) -> Table:
    """Rare tails are gathered into the end bars, and neighbours share a bar if there are many."""
    values, shares = distribution["value"].to_numpy(), distribution["share"].to_numpy()
    common = values[(shares.cumsum() > 0.002) & (shares[::-1].cumsum()[::-1] > 0.002)]
    low, high = int(common[0]), int(common[-1])
    width = math.ceil((high - low + 1) / (2 * _BARS if measure == "total" else _BARS))
    rows, bars = [], []
    for start in range(low, high + 1, width):
        first = int(values[0]) if start == low else start
        last = int(values[-1]) if start + width > high else start + width - 1
        label = str(first) if first == last else f"{first} to {last}"
        bars.append(float(shares[(values >= first) & (values <= last)].sum()))
        at_least = 1 if first == values[0] else float(shares[values >= first].sum())
        rows.append([label, percent(min(bars[-1], 1)), percent(min(at_least, 1))])
    heights = [bar / max(bars) for bar in bars]
    return Table(_CAPTIONS[measure], [measure, "share", "at least"], rows, (), heights)
