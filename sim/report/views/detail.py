"""What each one did, for a run of one cell with `--detail`."""

from collections.abc import Iterator

import polars as pl

from sim.report.blocks import Table

_DEEDS = {
    "hits_mean": "hits",
    "blocked_mean": "blocked",
    "wounds_taken_mean": "wounds taken",
    "healed_mean": "dice healed",
}


def tables(combatants: pl.DataFrame, uses: pl.DataFrame) -> Iterator[Table]:
    """`combatants` are named as in the other tables."""
    rows = [
        [name, side, *map(_mean_text, means)]
        for name, side, *means in combatants.select("name", "side", *_DEEDS).iter_rows()
    ]
    yield Table("What each one did, on average", ["", "side", *_DEEDS.values()], rows, (0, 1))
    if len(uses):
        yield _uses(uses)


def _uses(uses: pl.DataFrame) -> Table:
    """Like combatants share a row, which has the sum of their uses."""
    kinds = uses.group_by("side", "name", "source", maintain_order=True)
    rows = [
        [source, _owners(name, count), side, _mean_text(times)]
        for side, name, source, times, count in kinds.agg(pl.sum("uses_mean"), pl.len()).rows()
    ]
    caption = "How often each specialty and power acted, on average"
    return Table(caption, ["", "of", "side", "times"], rows, (0, 1, 2))


def _mean_text(mean: float) -> str:
    """What is rare must not read as never."""
    return "<0.01" if 0 < mean < 0.005 else f"{mean:.2f}"


def _owners(name: str | None, count: int) -> str:
    if name is None:
        return "the party"
    return name if count == 1 else f"{name} x{count}, in all"
