"""What each one did: the columns and the table that `--detail` adds."""

from collections.abc import Sequence

import polars as pl

from sim.analysis.tables import TallyTable
from sim.engine.oracle.detail import FIRST_DETAIL, HERO_DICE, OF_A_COMBATANT, USES, counts_of
from sim.engine.oracle.plan import Adventure

_COUNTS = {
    "cell": pl.Int64,
    "measure": pl.Int64,
    "what": pl.String,
    "seat": pl.Int64,  # null for the party
    "part": pl.String,
    "is_own": pl.Boolean,
}
_WHO = ("side", "name", "number", "step")


def with_detail(
    tables: dict[str, pl.DataFrame], tallies: TallyTable, plans: Sequence[Adventure]
) -> dict[str, pl.DataFrame]:
    """The tables of some cells with their further columns, and `uses`."""
    means = _means(tallies, plans)

    def column(what: str) -> pl.Series:
        return means.filter(what=what)["mean"].alias(f"{what}_mean")

    found = {
        "combatants": tables["combatants"].with_columns(map(column, OF_A_COMBATANT)),
        "uses": _uses(means, tables["combatants"]),
    }
    if "steps" in tables:
        found["steps"] = tables["steps"].with_columns(column(HERO_DICE))
    return tables | found


def _means(tallies: TallyTable, plans: Sequence[Adventure]) -> pl.DataFrame:
    """A row for all that each cell could count, with its mean for a trial."""
    rows = []
    for cell, plan in zip(tallies.cells.tolist(), plans, strict=True):
        own = [{effect.source for effect in who.effects} for who in plan.combatants]
        for measure, (what, seat, part) in enumerate(counts_of(plan), FIRST_DETAIL):
            rows.append((cell, measure, what, seat, str(part), seat is None or part in own[seat]))
    totals = tallies.lines.select(
        "cell", "measure", mean=tallies.weight / tallies.whole[tallies.owner]
    )
    counts = pl.DataFrame(rows, _COUNTS, orient="row")
    means = counts.join(totals, on=["cell", "measure"], how="left", maintain_order="left")
    return means.with_columns(pl.col("mean").fill_null(0))


def _uses(means: pl.DataFrame, combatants: pl.DataFrame) -> pl.DataFrame:
    """Anyone might bear a status or try a step, so those have a row only where they acted."""
    uses = means.filter(pl.col("is_own") | (pl.col("mean") > 0), what=USES)
    who = [name for name in _WHO if name in combatants]
    seats = combatants.select("cell", *who, seat=pl.int_range(pl.len()).over("cell"))
    return uses.join(seats, on=["cell", "seat"], how="left", maintain_order="left").select(
        "cell", pl.col("side").fill_null("heroes"), *who[1:], source="part", uses_mean="mean"
    )
