"""The table `matchups`: a row for each cell, party, and build against an opponent."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from sim.analysis.figures import FIGURES, is_share
from sim.analysis.intervals import TOLERANCE
from sim.studies.several import swept_text

CHANGE = ("change", "change_lo", "change_hi")
MOVE_SCHEMA = {
    "figure": pl.String(),
    **dict.fromkeys(("old", "new", *CHANGE), pl.Float64()),
    "real": pl.Boolean(),
}
SCHEMA = {"kind": pl.String(), "matchup": pl.String(), **MOVE_SCHEMA, "over": pl.Boolean()}
_LEADING = ("most", "difficulty", "win", "success", "mean")


class Naming(NamedTuple):
    """What to call the cells of a scenario."""

    axes: dict[str, str]  # each swept path's label, or else the path
    unswept: str  # the one cell of a scenario that has no sweep

    def of(self, rows: pl.DataFrame) -> list[str]:
        return [swept_text(row, self.axes) or self.unswept for row in rows.iter_rows(named=True)]


def leading_figure(names: Sequence[str]) -> str:
    """The one that a designer asks about first."""
    return next((name for name in _LEADING if name in names), names[0])


def is_over(fail_over: float | None) -> pl.Expr:
    """Whether a row of moves is of a share that really moved by more than this."""
    if fail_over is None:
        return pl.lit(False)
    share = pl.col("figure").is_in(list(filter(is_share, FIGURES)))
    return pl.col("real") & share & (pl.col("change").abs() > fail_over + TOLERANCE)


def of_cells(summary: pl.DataFrame, naming: Naming, fail_over: float | None) -> pl.DataFrame:
    """Each cell's leading figure, unless only another went over the limit, or really moved."""
    if summary.is_empty():
        return pl.DataFrame(schema=SCHEMA)
    leading = leading_figure(summary["figure"].unique(maintain_order=True).to_list())
    share = pl.col("figure").is_in(list(filter(is_share, FIGURES)))
    ranking = ["over", "real", pl.col("figure") == leading, share, pl.col("change").abs()]
    ranked = summary.with_columns(over=is_over(fail_over))
    ranked = ranked.sort(ranking, descending=True, maintain_order=True)
    rows = ranked.unique("cell", keep="first").sort("cell")
    return _labelled(rows, "cell", naming.of(rows))


def of_unmatched(unmatched: pl.DataFrame, naming: Naming) -> pl.DataFrame:
    """The cells that only one version has. The other's figure is null."""
    figure = unmatched_figure(unmatched, list(naming.axes))
    versions = {v: pl.when(version=v).then(pl.col(figure)) for v in ("old", "new")}
    rows = unmatched.select(figure=pl.lit(figure), **versions) if len(unmatched) else pl.DataFrame()
    return _labelled(rows, "cell", naming.of(unmatched))


def of_variants(moves: pl.DataFrame, kind: str, fail_over: float | None) -> pl.DataFrame:
    """The moves of builds or parties, whose column `kind` names them."""
    return _labelled(moves.with_columns(over=is_over(fail_over)), kind, moves[kind].to_list())


def by_opponent(matchups: pl.DataFrame, means: pl.DataFrame) -> bool:
    """Whether a section's matchups say more than its own table, since it has several opponents."""
    return not matchups.drop_nulls("change")["matchup"].equals(means.to_series())


def unmatched_figure(unmatched: pl.DataFrame, paths: Sequence[str]) -> str:
    """The figure that the table `unmatched` gives."""
    return next(name for name in unmatched.columns if name not in ("version", *paths))


def _labelled(rows: pl.DataFrame, kind: str, labels: list[str]) -> pl.DataFrame:
    empty = pl.DataFrame(schema=SCHEMA)
    if rows.is_empty():
        return empty
    rows = rows.with_columns(kind=pl.lit(kind), matchup=pl.Series(labels))
    rows = pl.concat([empty, rows.select(n for n in SCHEMA if n in rows)], how="diagonal_relaxed")
    return rows.with_columns(pl.col("real", "over").fill_null(False))
