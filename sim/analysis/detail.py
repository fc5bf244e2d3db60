"""What each one did: the columns and the table that `--detail` adds."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sim.analysis.seats import Seats
from sim.analysis.tables import TallyTable
from sim.engine.measures import FIRST_DETAIL
from sim.engine.oracle.compile.counting import HERO_DICE, OF_A_COMBATANT, USES, Source, details_of
from sim.engine.oracle.compile.facts import cast_of
from sim.engine.oracle.plan import Adventure, TaskStep, powers_of, walk

_COUNTS = {
    "cell": pl.Int64,
    "measure": pl.Int64,
    "what": pl.String,
    "row": pl.Int64,  # in the table of combatants; null for the party
    "part": pl.String,
    "is_own": pl.Boolean,
    "whole": pl.Float64,  # the cell's trials
}


def with_detail(
    tables: dict[str, pl.DataFrame], tallies: TallyTable, plans: Sequence[Adventure], seats: Seats
) -> dict[str, pl.DataFrame]:
    """The tables of some cells with their further columns, and `uses`.

    A combatant's means are over the trials in which it took part.
    """
    totals = _totals(tallies, plans, seats)

    def column(what: str) -> pl.Series:
        means = seats.mean(totals.filter(what=what)["total"].to_numpy(), seats.present)
        return pl.Series(f"{what}_mean", means, nan_to_null=True)

    found = {
        "combatants": tables["combatants"].with_columns(map(column, OF_A_COMBATANT)),
        "uses": _uses(totals.filter(what=USES), seats),
    }
    if "steps" in tables:
        dice = totals.filter(what=HERO_DICE)
        found["steps"] = tables["steps"].with_columns(hero_dice_mean=dice["total"] / dice["whole"])
    return tables | found


def _totals(tallies: TallyTable, plans: Sequence[Adventure], seats: Seats) -> pl.DataFrame:
    """A row for all that each cell could count, with its total over the trials."""
    rows = []
    for number, (cell, plan) in enumerate(zip(tallies.cells.tolist(), plans, strict=True)):
        places, whole = cast_of(plan).seats(plan), float(tallies.whole[number])
        owned = [set(map(Source.of, place.who.effects)) for place in places]
        of_party = set(map(Source.of, plan.effects)) - _of_single_tries(plan)
        for measure, (what, seat, part) in enumerate(details_of(plan, places), FIRST_DETAIL):
            row = None if seat is None else int(seats.starts[number]) + seat
            own = of_party if seat is None else owned[seat]
            label = _label(part, own) if isinstance(part, Source) else str(part)
            rows.append((cell, measure, what, row, label, part in own, whole))
    found = tallies.lines.select("cell", "measure", total=pl.col("weight").cast(pl.Float64))
    counts = pl.DataFrame(rows, _COUNTS, orient="row")
    joined = counts.join(found, on=["cell", "measure"], how="left", maintain_order="left")
    return joined.with_columns(pl.col("total").fill_null(0))


def _label(source: Source, own: set[Source]) -> str:
    """Its name, and its kind too if its user has something else of that name."""
    has_a_namesake = any(other.name == source.name for other in own - {source})
    return f"{source.name} ({source.kind})" if source.kind and has_a_namesake else source.name


def _of_single_tries(plan: Adventure) -> set[Source]:
    """The sources of the powers that follow one hero's try at a task, and so count as its own."""
    tasks = (step for _, step in walk(plan.steps) if isinstance(step, TaskStep))
    alone = (task for task in tasks if task.who != "together")
    return {Source.of(power) for task in alone for power in powers_of(task)}


def _uses(totals: pl.DataFrame, seats: Seats) -> pl.DataFrame:
    """The table `uses`. A source that is not its own, such as a status, has a row if it acted."""
    who = seats.who.drop("cell").with_columns(
        row=np.arange(len(seats.who)), alike=seats.alike, present=seats.present
    )
    uses = totals.join(who, on="row", how="left", maintain_order="left")
    pool = ("cell", "alike", "part")
    total, trials = pl.sum("total").over(pool), pl.coalesce("present", "whole").sum().over(pool)
    uses = uses.with_columns(uses_mean=(total / trials).fill_nan(None))
    return uses.filter(pl.col("is_own") | (pl.col("uses_mean") > 0)).select(
        "cell",
        pl.col("side").fill_null("heroes"),
        *seats.who.columns[2:],
        source="part",
        uses_mean="uses_mean",
    )
