"""`sim compare`: the builds, their matchups, and what each specialty or characteristic is worth."""

from collections.abc import Iterator

import polars as pl

from sim.analysis.figures import headline
from sim.report.blocks import Block, Layout, Table
from sim.report.charts import MOST_LINES, Bars, Chart, HeatMap, Lines, Scale
from sim.report.numbers import change_text, figure_text, value_text
from sim.report.thinning import (
    MOST_IN_A_CHART,
    ends,
    ends_note,
    extremes,
    extremes_note,
    largest,
    see_table,
)
from sim.store.result import Result
from sim.wording import percent, plain

_MOST_ROWS, _MOST_ACROSS = 120, 60  # of a heat map
_MOST_BUILDS = 60  # down a heat map, since a build's name may take several lines
_MOST_OPPONENTS, _MOST_DUELLISTS = 12, 20  # that get a column each in a table
_LEAST_ROWS = 20  # of one hero's builds, however many heroes there are
_PLURALS = {
    "build": "builds",
    "opponent": "opponents",
    "specialty": "specialties",
    "other": "specialties",
}


def tables(result: Result, layout: Layout) -> Iterator[Block]:
    heroes = _by_hero(result)
    most_rows = max(layout.most_rows // len(heroes), _LEAST_ROWS)
    for hero, own in heroes.items():
        for block in _hero_tables(own, most_rows):
            if hero and isinstance(block, Table):
                block = block._replace(caption=f"{hero}: {block.caption}")
            yield block


def _by_hero(result: Result) -> dict[str, Result]:
    """Each hero's part, as a result of its own. A lone hero goes unnamed."""
    if len(baselines := result.info.get("baselines", {})) <= 1:
        return {"": result}
    figure = headline(result.summary.columns).name
    return {
        hero: Result(
            {name: table.filter(hero=hero) for name, table in result.tables.items()},
            result.info | {"baseline": {figure: baseline}},
        )
        for hero, baseline in baselines.items()
    }


def _hero_tables(result: Result, most_rows: int) -> Iterator[Block]:
    figure, matchups = headline(result.summary.columns).name, result.tables["matchups"]
    shown, opponents = ends(result.summary, figure, most_rows), len(matchups) // len(result.summary)
    yield _ranking(result, shown, figure, with_worst=opponents > 1 and figure == "win")
    yield from see_table(ends_note(len(shown), len(result.summary), "builds"), "summary")
    if opponents > _MOST_OPPONENTS:
        yield from _opponents(matchups, figure, most_rows)
    elif opponents > 1:
        matchups = matchups.filter(pl.col("build").is_in(shown["build"].to_list()))
        yield _matrix(matchups, figure, f"{figure} against each opponent")
    if "specialties" in result.tables:
        yield from _specialties(result)
    if "characteristics" in result.tables:
        yield _characteristics(result.tables["characteristics"])
    if "round_robin" in result.tables:
        best = result.summary["build"].head(_MOST_DUELLISTS).to_list()
        among = pl.col("build").is_in(best) & pl.col("opponent").is_in(best)
        yield _round_robin(result.tables["round_robin"].filter(among))
        if len(best) < len(result.summary):
            yield from see_table(f"These are the best {len(best)} builds.", "round_robin")


def _ranking(result: Result, summary: pl.DataFrame, figure: str, with_worst: bool) -> Table:
    """A persona's builds are told by a column for each characteristic, and a hero's by name."""
    points = result.tables.get("characteristics")
    names, rows = ["build"] if points is None else points["characteristic"].to_list(), []
    levels = other_levels(summary, figure)
    for build in summary.iter_rows(named=True):
        row = [str(build[key]) for key in ("rank", "tier", *names)]
        row[-1] += f" ({build['verdict']})" if "exercised" in (build.get("verdict") or "") else ""
        row += [figure_text(build, figure), change_text(build, "gain")]
        row += [percent(build[name]) for name in levels.values()]
        if with_worst:
            row.append(f"{percent(build['worst'])} v {build['worst_opponent']}")
        rows.append(row)
    headers = ["rank", "tier", *names, figure, "gain", *levels, *(["worst"] if with_worst else [])]
    words = [k for k, name in enumerate(headers) if name in ("build", "worst")]
    over, baseline = result.info.get("as_written", "no specialty"), result.info["baseline"][figure]
    caption = f"Builds, with their gain in points over {over} ({percent(baseline)})"
    return Table(caption, headers, rows, words, summary[figure].to_list())


def other_levels(summary: pl.DataFrame, figure: str) -> dict[str, str]:
    """By its heading, each column for another level of play, unless it only repeats the figure."""
    columns = {"as written": f"{figure}_as_written", "careless": f"{figure}_careless"}
    return {
        heading: name
        for heading, name in columns.items()
        if name in summary and (summary[name] != summary[figure]).any()
    }


def _matrix(table: pl.DataFrame, figure: str, caption: str) -> Table:
    opponents = table["opponent"].unique(maintain_order=True).to_list()
    by_build = table.group_by("build", maintain_order=True).agg(figure)
    rows = [[build, *(value_text(figure, x) for x in shares)] for build, shares in by_build.rows()]
    return Table(caption, ["build", *opponents], rows, shades=by_build[figure].to_list())


def _opponents(matchups: pl.DataFrame, figure: str, most: int) -> Iterator[Block]:
    """Where opponents are too many for a column each: a row each, with its worst and best build."""
    share, build = pl.col(figure), pl.col("build")
    spans = matchups.group_by("opponent", maintain_order=True).agg(
        low=share.min(),
        worst=build.get(share.arg_min()),
        high=share.max(),
        best=build.get(share.arg_max()),
    )
    spans = spans.sort("high", "low", maintain_order=True)
    kept = spans[extremes(spans["high"], spans["low"], most)]
    rows = [
        [name, percent(low), worst, percent(high), best]
        for name, low, worst, high, best in kept.rows()
    ]
    headers = ["opponent", "from", "worst build", "to", "best build"]
    yield Table(f"{figure} against each opponent, hardest first", headers, rows, (0, 2, 4))
    yield from see_table(extremes_note(len(kept), len(spans), "opponents"), "matchups")


def _round_robin(table: pl.DataFrame) -> Table:
    caption = "Round robin, as written: how often each build (down) beats each other (across)"
    win = pl.when(pl.col("build") != pl.col("opponent")).then("win")  # None meets itself.
    matrix = _matrix(table.with_columns(win=win), "win", caption)
    rows = [[f"{number}. {name}", *cells] for number, (name, *cells) in enumerate(matrix.rows, 1)]
    return matrix._replace(headers=["build", *map(str, range(1, len(rows) + 1))], rows=rows)


def _specialties(result: Result) -> Iterator[Block]:
    rows = []
    for row in result.tables["specialties"].iter_rows(named=True):
        numbers = change_text(row, "worth"), change_text(row, "ban_loss")
        verdict = ": ".join(filter(None, (row["verdict"], row["reason"])))
        rows.append([row["specialty"], *numbers, verdict])
    headers = ["specialty", "worth alone", "lost if banned", "verdict"]
    yield Table("Specialties, in points", headers, rows, (0, 3))
    margin, synergies = result.info["margin"], result.tables["synergies"]
    clear = synergies.filter((pl.col("synergy_lo") > margin) | (pl.col("synergy_hi") < -margin))
    rows = [
        [f"{pair['specialty']} + {pair['other']}", change_text(pair, "synergy")]
        for pair in largest(clear, "synergy", 10).iter_rows(named=True)
    ]
    if rows:
        caption = "The strongest synergies: points beyond the sum of the two"
        yield Table(caption, ["pair", "synergy"], rows)


def _characteristics(table: pl.DataFrame) -> Table:
    rows = []
    for row in table.to_dicts():
        numbers = str(row["least"]), str(row["best"]), change_text(row, "worth")
        rows.append([row["characteristic"], *numbers, row["verdict"] or ""])
    caption = "Characteristics: the best build with more than the least, against the best without"
    headers = ["characteristic", "least", "in the best", "worth", "verdict"]
    return Table(caption, headers, rows, (0, 4))


def charts(result: Result, layout: Layout) -> Iterator[Chart]:
    for number, (hero, own) in enumerate(_by_hero(result).items(), 1):
        for chart in _hero_charts(own):
            if hero:
                name, title = f"{chart.name}-{number}", f"{hero}: {chart.title}"
                chart = chart._replace(name=name, title=title)
            yield chart


def _hero_charts(result: Result) -> Iterator[Chart]:
    summary, tables = result.summary, result.tables
    figure = headline(summary.columns).name
    scale, builds = Scale(figure), ends(summary, figure, MOST_IN_A_CHART)
    note = extremes_note(len(builds), len(summary), "builds")
    yield Chart("builds", "Builds, best first", tiered_dots(builds, "build", figure), note)
    if len(matchups := tables["matchups"]) > len(summary):
        sides = ("build", "opponent")
        if matchups["opponent"].n_unique() > max(len(summary), _MOST_OPPONENTS):
            sides = ("opponent", "build")
        yield _grid("matchups", "Each build against each opponent", matchups, sides, figure, scale)
    if "specialties" in tables:
        yield from _specialty_charts(tables["specialties"], tables["synergies"])
    if "characteristics" in tables:
        yield _best_by_value(summary, tables["characteristics"], scale)
    if "round_robin" in tables:
        title = "How often each build (down) beats each other (across)"
        duels = tables["round_robin"]
        yield _grid("round-robin", title, duels, ("build", "opponent"), "win", Scale("win"))


def tiered_dots(summary: pl.DataFrame, label: str, figure: str) -> Bars:
    """A dot for each row, with the first tier in a colour of its own."""
    scale = Scale(figure)
    points = [
        scale.point(row, figure, row[label], group="lower" if row["tier"] > 1 else "tier 1")
        for row in summary.to_dicts()
    ]
    return Bars(points, scale, dots=True)


def _grid(
    name: str, title: str, table: pl.DataFrame, sides: tuple[str, str], figure: str, scale: Scale
) -> Chart:
    """A heat map. `sides` names the columns whose values run down and across."""
    (down, across), kept, notes = sides, table, []
    most_down = _MOST_BUILDS if down == "build" else _MOST_ROWS
    for side, most in ((down, most_down), (across, _MOST_ACROSS)):
        spans = table.group_by(side, maintain_order=True).agg(
            low=pl.col(figure).min(), high=pl.col(figure).max()
        )
        names = spans[side].gather(extremes(spans["low"], spans["high"], most))
        kept = kept.filter(pl.col(side).is_in(names.to_list()))
        notes.append(extremes_note(len(names), len(spans), _PLURALS[side]))
    rows = [scale.point(r, figure, r[across], group=plain(r[down])) for r in kept.to_dicts()]
    return Chart(name, title, HeatMap(rows, scale), " ".join(filter(None, notes)))


def _best_by_value(summary: pl.DataFrame, characteristics: pl.DataFrame, scale: Scale) -> Chart:
    by_worth = characteristics.sort("worth", descending=True, nulls_last=True, maintain_order=True)
    names, points = by_worth["characteristic"].to_list(), []
    for name in names[:MOST_LINES]:
        best = {build[name]: build for build in summary.reverse().to_dicts()}
        points += [scale.point(best[n], "success", n, group=plain(name)) for n in sorted(best)]
    note = f"These are the {MOST_LINES} that are worth most." if len(names) > MOST_LINES else ""
    lines = Lines(points, "points in it", scale, "characteristic")
    return Chart("characteristics", "The best build with so many points in each", lines, note)


def _specialty_charts(worths: pl.DataFrame, synergies: pl.DataFrame) -> Iterator[Chart]:
    scale = Scale("points over no specialty", signed=True)
    rows = [scale.point(row, "worth", row["specialty"]) for row in worths.to_dicts()]
    yield Chart("specialties", "What each specialty is worth alone", Bars(rows, scale))
    if len(synergies):
        title = "Synergy: the points that a pair is worth beyond the sum of its two"
        sides, scale = ("specialty", "other"), Scale("points", signed=True)
        yield _grid("synergy", title, synergies, sides, "synergy", scale)
