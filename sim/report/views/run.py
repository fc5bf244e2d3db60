"""`sim run` and `sim pool`: one cell in full, or a sweep of many."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import FIGURES, is_share
from sim.report.axes import Axes
from sim.report.blocks import Block, Layout, Table, Words
from sim.report.charts import CHANCE, Bars, Chart, Histogram, Lines, Scale
from sim.report.numbers import figure_label, figure_text, figures_in, interval_text
from sim.report.views import sweep, way_through
from sim.store.result import Result
from sim.studies.fight_findings import MOST_COUNTERS, varying_counters
from sim.studies.sweep import FIGHTING
from sim.wording import percent

_BARS = 12  # of a histogram in a table, or twice as many for totals
_CROWD = 16  # With more combatants, those of one name share a row.
_ROUNDING = 1e-9
_CAPTIONS = {
    "action_total": "The action's total",
    "total": "Totals",
    "successes": "Successes",
    "turns": "How long it lasts",
    "rolls": "How many rolls it takes",
    "kegare": "Kegare spent",
}
_TOTALS = ("action_total", "total")
_MOST_BARS = 150  # of a histogram in a chart
_TAIL = 1e-4  # the share that such a chart leaves out at each end
_DEEDS = {
    "hits_mean": "hits",
    "blocked_mean": "blocked",
    "wounds_taken_mean": "wounds taken",
    "healed_mean": "dice healed",
    "turns_out_mean": "turns out",
}
_DETAIL_OF_A_SWEEP = (
    "What each one did is in the tables combatants and uses. "
    "To print it for one cell, give its values with --set."
)


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    if not result.info["axes"]:
        yield from _cell_tables(result, layout)
        return
    yield from sweep.tables(Axes(result, layout.figure), layout)
    if "uses" in result.tables:
        yield Words(_DETAIL_OF_A_SWEEP, aside=True)


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    if result.info["axes"]:
        return sweep.charts(Axes(result, layout.figure), layout)
    return _cell_charts(result)


def _cell_tables(result: Result, layout: Layout) -> Iterator[Block]:
    row, exact = result.summary.row(0, named=True), result.info["method"] == "exact"
    names = [name for name in figures_in(result.summary) if name != "retreat" or row[name]]
    headers = ["", "exact"] if exact else ["", "estimate", "95% interval"]
    rows = [[figure_label(n), *_estimate(row, n, exact)] for n in names]
    if "action_total_mean" in names and "mean" in names:
        rows[names.index("mean")][0] = "one roll, mean"
    bars = [row[name] if is_share(name) else 0 for name in names]
    yield Table("", headers, rows, bars=bars)
    if "steps" in result.tables:
        yield from way_through.tables(result, layout)
    if len(result.combatants):
        yield from _costs(result, row)
    if "uses" in result.tables:
        yield from _detail_tables(result)
    for measure, caption in _measures(result).items():
        yield _histogram(result.distributions.filter(measure=measure), measure, caption)


def _measures(result: Result) -> dict[str, str]:
    """The distributions worth showing, with their captions."""
    present = result.distributions["measure"].unique(maintain_order=True).to_list()
    if result.info["question"] == "action":  # Its counters may have any name, even "turns".
        counters = result.info["scenario"]["action"].get("counters", {})
        captions = {name: f"{name}, at the end" for name in present if name in counters}
        return captions | {n: _CAPTIONS[n] for n in present if n in _CAPTIONS and n not in counters}
    if "action_total" in present:  # The difficulty is for that, and not for one roll's total.
        present.remove("total")
    captions = {measure: caption for measure, caption in _CAPTIONS.items() if measure in present}
    if result.info["question"] not in FIGHTING:
        return captions
    counters = varying_counters(result.summary, result.distributions)[:MOST_COUNTERS]
    return captions | {name: f"{name}, at the end" for name in counters}


def _estimate(row: dict[str, Any], name: str, exact: bool) -> list[str]:
    value = figure_text(row, name)
    return [value] if exact else [value, interval_text(row, name)]


def _labelled_combatants(result: Result) -> pl.DataFrame:
    """Like combatants are numbered, as in "goblin 2". In a crowd, they share one row.

    There `present` is how many take part, on average. Those who never do are left out.
    """
    combatants, present = result.combatants, pl.col("present")
    if "present" not in combatants:  # Early results lack it, and count over all the trials.
        combatants = combatants.with_columns(present=1.0)
    if len(combatants) > _CROWD:
        kinds = combatants.group_by("side", "name", maintain_order=True).agg(
            (pl.selectors.float().exclude("present") * present).sum() / present.sum(),
            present.sum(),
            seats=pl.len(),
        )
        always = (pl.col("seats") > 1) & (pl.col("seats") - present < _ROUNDING)
        name = pl.when(always).then(pl.format("{} x{}", "name", "seats")).otherwise("name")
        return kinds.with_columns(name=name).filter(present > 0)
    numbered = pl.when(pl.len().over("side", "name") > 1).then(pl.format("{} {}", "name", "number"))
    return combatants.with_columns(name=numbered.otherwise("name"), seats=1).filter(present > 0)


def _costs(result: Result, row: dict[str, Any]) -> Iterator[Block]:
    combatants, headers = _labelled_combatants(result), ["", "side", "falls", "dice left, mean"]
    rows = [
        [who["name"], who["side"], percent(min(who["falls"], 1)), f"{who['dice_left_mean']:.2f}"]
        for who in combatants.iter_rows(named=True)
    ]
    seats = result.combatants
    if some_stay_away := "present" in seats and (seats["present"] < 1 - _ROUNDING).any():
        is_crowd = len(seats) > _CROWD
        headers.insert(2, "how many, mean" if is_crowd else "takes part")
        for cells, present in zip(rows, combatants["present"], strict=True):
            cells.insert(2, _mean_text(present) if is_crowd else percent(round(present, 12)))
    yield Table("What it costs", headers, rows, (0, 1))
    if some_stay_away:
        yield Words("Each one's figures are for the times that it takes part.", aside=True)
    if row["unhurt"]:
        unhurt = percent(min(row["unhurt"] / row["win"], 1))
        yield Words(f"Of the wins, {unhurt} cost no hero a die.")


def _histogram(distribution: pl.DataFrame, measure: str, caption: str) -> Table:
    """Rare tails are gathered into the end bars, and neighbours share a bar if there are many."""
    values, shares = distribution["value"].to_numpy(), distribution["share"].to_numpy()
    common = values[(shares.cumsum() > 0.002) & (shares[::-1].cumsum()[::-1] > 0.002)]
    low, high = int(common[0]), int(common[-1])
    width = math.ceil((high - low + 1) / (2 * _BARS if measure in _TOTALS else _BARS))
    rows, bars = [], []
    for start in range(low, high + 1, width):
        first = int(values[0]) if start == low else start
        last = int(values[-1]) if start + width > high else start + width - 1
        label = str(first) if first == last else f"{first} to {last}"
        bars.append(float(shares[(values >= first) & (values <= last)].sum()))
        at_least = 1 if first == values[0] else float(shares[values >= first].sum())
        rows.append([label, percent(min(bars[-1], 1)), percent(min(at_least, 1))])
    heights = [bar / max(bars) for bar in bars]
    return Table(caption, [_noun(measure), "share", "at least"], rows, (), heights)


def _cell_charts(result: Result) -> Iterator[Chart]:
    row = result.summary.row(0, named=True)
    outcomes = [n for n in result.summary.columns if n in FIGURES and FIGURES[n].is_outcome]
    if len(outcomes) > 1:
        rows = [CHANCE.point(row, n, figure_label(n)) for n in outcomes if row[n] or n == "win"]
        yield Chart("outcomes", "Outcomes", Bars(rows, CHANCE))
    if "steps" in result.tables:
        yield from way_through.charts(result)
    for number, (measure, caption) in enumerate(_measures(result).items()):
        bins = _binned(result.distributions.filter(measure=measure))
        yield from _distribution(bins, row["trials"], measure, caption, is_first=not number)
    if len(result.combatants):
        yield _falls(result, row["trials"])
    if "death_spiral" in result.tables:
        yield _death_spiral(result.tables["death_spiral"])


def _with_interval(table: pl.DataFrame, name: str, trials: Any) -> pl.DataFrame:
    shares = table[name].to_numpy().clip(0, 1)
    estimate = intervals.certain(shares) if trials is None else intervals.of_share(shares, trials)
    return table.with_columns(**estimate.columns(name))


def _noun(measure: str) -> str:
    return "total" if measure in _TOTALS else measure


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
    bins: pl.DataFrame, trials: int | None, measure: str, title: str, is_first: bool
) -> Iterator[Chart]:
    along = _noun(measure)
    name = along if measure in _CAPTIONS else f"counter-{measure}"
    table = _with_interval(_with_interval(bins, "share", trials), "at_least", trials).to_dicts()
    rows = [CHANCE.point(row, "share", row["first"]) | {"last": row["last"]} for row in table]
    span = f"{table[0]['first']} to {table[-1]['last']}"
    is_cut = bins["share"].sum() < 1 - _ROUNDING
    note = f"Rare values outside {span} are left out." if is_cut else ""
    yield Chart(name, title, Histogram(rows, along, CHANCE), note)
    if is_first and measure in (*_TOTALS, "successes"):
        rows = [CHANCE.point(row, "at_least", row["first"]) for row in table]
        title = f"The chance of at least {'this total' if measure in _TOTALS else 'this many'}"
        yield Chart("at-least", title, Lines(rows, along, CHANCE))


def _falls(result: Result, trials: int | None) -> Chart:
    # The interval of one combatant is wide enough for the mean of a crowd of them.
    combatants = _labelled_combatants(result)
    shares = (combatants["present"] / combatants["seats"]).to_numpy()
    combatants = _with_interval(combatants, "falls", trials and np.maximum(trials * shares, 1))
    twin = pl.col("name").is_duplicated() & (pl.col("side") == "foes")
    name = pl.when(twin).then(pl.format("enemy {}", "name")).otherwise("name")
    table = combatants.with_columns(name=name).to_dicts()
    rows = [CHANCE.point(who, "falls", who["name"], group=who["side"]) for who in table]
    note = "Each is for the times that it takes part." if (shares < 1 - _ROUNDING).any() else ""
    return Chart("falls", "Who falls", Bars(rows, CHANCE), note)


def _death_spiral(table: pl.DataFrame) -> Chart:
    scale = Scale("chance to win")
    rows = [scale.point(row, "win", row["wounds"]) for row in table.to_dicts()]
    title = f"The death spiral, from {table['trials'][0]:,} trials a point"
    along = "wounds that each hero starts with (one die is always left)"
    return Chart("death-spiral", title, Lines(rows, along, scale))


def _detail_tables(result: Result) -> Iterator[Table]:
    combatants, uses = _labelled_combatants(result), _uses_per_trial(result)
    deeds = {name: heading for name, heading in _DEEDS.items() if name in combatants}
    rows = [
        [name, side, *map(_mean_text, means)]
        for name, side, *means in combatants.select("name", "side", *deeds).iter_rows()
    ]
    yield Table("What each one did, on average", ["", "side", *deeds.values()], rows, (0, 1))
    if len(uses):
        yield _uses(uses)


def _uses_per_trial(result: Result) -> pl.DataFrame:
    """The table `uses`, with its means over all the trials, so that they can be added up."""
    uses, who = result.tables["uses"], ["side", "name", "number"]
    if "present" not in result.combatants:
        return uses
    uses = uses.join(result.combatants.select(*who, "present"), who, "left", maintain_order="left")
    return uses.with_columns(pl.col("uses_mean") * pl.col("present").fill_null(1))


def _uses(uses: pl.DataFrame) -> Table:
    """Like combatants share a row, which has the sum of their uses."""
    kinds = uses.drop_nulls("uses_mean").group_by("side", "name", "source", maintain_order=True)
    rows = [
        [source, _owners(name, count), side, _mean_text(times)]
        for side, name, source, times, count in kinds.agg(pl.sum("uses_mean"), pl.len()).rows()
    ]
    caption = "How often each specialty and power acted in a trial, on average"
    return Table(caption, ["", "of", "side", "times"], rows, (0, 1, 2))


def _mean_text(mean: float) -> str:
    """What is rare must not read as never."""
    return "<0.01" if 0 < mean < 0.005 else f"{mean:.2f}"


def _owners(name: str | None, count: int) -> str:
    if name is None:
        return "the party"
    return name if count == 1 else f"{name} x{count}, in all"
