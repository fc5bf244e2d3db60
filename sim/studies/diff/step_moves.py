"""Pair the steps of two versions of an adventure, and find the figures that really moved.

A step is played a different number of times in each version, so its figures can't be compared trial
by trial. The two count as independent samples.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import polars as pl

from sim.analysis.intervals import Estimate, column_names
from sim.analysis.moves import unpaired_move
from sim.studies.diff.matchups import NO_MOVES

_COMPARED = ("won", "any_hero_falls", "turns_mean", "entered", "taken")


def step_moves(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """From two tables of steps, in both of which `cell` is the number of a pair of cells."""
    if any("entered" not in steps or steps.is_empty() for steps in (old, new)):
        return NO_MOVES  # An early result lacks these figures.
    both = _keyed(new).join(_keyed(old), ["cell", "key"], suffix="_old", maintain_order="left")
    frames = [NO_MOVES]
    for name in _COMPARED:
        was, now = (
            Estimate(*(both[column + version].to_numpy() for column in column_names(name)))
            for version in ("_old", "")
        )
        figure = "steps." + both["label"] + f".{name}"
        move = unpaired_move(figure, was, now, among=len(both) * len(_COMPARED))
        frames.append(pl.DataFrame({"cell": both["cell"], **move}).filter("real"))
    return pl.concat(frames)


def _keyed(steps: pl.DataFrame) -> pl.DataFrame:
    """With a `key` that finds each step in the other version, and a `label` for its figures."""
    keys_of = cache(_keys)
    cells = steps.group_by("cell", maintain_order=True).agg("path", "name", "kind").drop("cell")
    keys = [key for columns in cells.rows() for key in keys_of(*map(tuple, columns))]
    is_unique = pl.col("name").is_not_null() & (pl.len().over("cell", "name") == 1)
    label = pl.when(is_unique).then("name").otherwise("path")
    return steps.with_columns(key=pl.Series(keys), label=label)


def _keys(paths: Sequence[str], names: Sequence[str | None], kinds: Sequence[str]) -> list[str]:
    """For each step, the key by which it is paired.

    A step with a name of its own is found anywhere, and one that shares its name only within the
    same outer step. A step without a name is found by its place, so long as the steps beside it
    are of the same kinds. Otherwise, putting in a step would pair all the later ones wrongly.
    """
    arounds = [path.rpartition(".")[0] for path in paths]
    keys, namesakes, seen = {"": ""}, Counter(names), Counter[str]()
    for path, around, name in zip(paths, arounds, names, strict=True):
        beside = [kind for kind, its in zip(kinds, arounds, strict=True) if its == around]
        key = repr(name) if name and namesakes[name] == 1 else f"{keys[around]}/{name or beside!r}"
        seen[key] += 1
        keys[path] = f"{key} {seen[key]}"
    return [keys[path] for path in paths]
