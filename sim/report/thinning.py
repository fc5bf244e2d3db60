"""Which rows to show when there are too many, and the notes that say so."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from sim.report.blocks import Words

MOST_IN_A_CHART = 80  # builds, parties or heroes


def largest(table: pl.DataFrame, column: str, most: int) -> pl.DataFrame:
    """The `most` rows that are furthest from 0 in a column."""
    return table.sort(pl.col(column).abs(), descending=True, maintain_order=True).head(most)


def ends(table: pl.DataFrame, column: str, most: int) -> pl.DataFrame:
    """All the rows if there are at most so many; or else half as many, the highest and lowest."""
    return table[extremes(table[column], table[column], most // 2)] if len(table) > most else table


def extremes(lows: Any, highs: Any, most: int) -> list[int]:
    """The indexes, in order, of up to `most` items: those that reach lowest and highest."""
    lowest_first = np.argsort(np.asarray(lows), kind="stable")
    highest_first = np.argsort(-np.asarray(highs), kind="stable")
    in_turn = np.column_stack([lowest_first[:most], highest_first[:most]]).ravel().tolist()
    return sorted(list(dict.fromkeys(in_turn))[:most])


def evenly(lows: Any, highs: Any, most: int) -> list[int]:
    """As `extremes`, for items along a scale: evenly spaced ones, the lowest and the highest."""
    if len(lows) <= most:
        return list(range(len(lows)))
    spaced = np.linspace(0, len(lows) - 1, most - 2).round().astype(int).tolist()
    return sorted({*spaced, *extremes(lows, highs, 2)})


def extremes_note(shown: int, total: int, noun: str) -> str:
    """The sentence that says how many items `extremes` kept. It is empty if that is all."""
    if shown == total:
        return ""
    return f"Of {total:,} {noun}, the {shown:,} with the lowest and highest figures are shown."


def ends_note(shown: int, total: int, noun: str) -> str:
    """As `extremes_note`, for the `ends` of a ranking."""
    return f"Of {total:,} {noun}, the {shown:,} best and worst are shown." if shown < total else ""


def see_table(note: str, table: str) -> Iterator[Words]:
    """If there is a note on what was left out, print it, and name the table that has all."""
    if note:
        yield Words(f"{note} The table `{table}` has all.", aside=True)
