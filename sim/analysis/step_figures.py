"""The figures of an adventure's steps: their table, and the names by which a goal finds one."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sim.analysis.figures import Figure, Rate, party_counters
from sim.analysis.intervals import column_names
from sim.analysis.seats import most_plays, rows_by_cell
from sim.analysis.tables import TallyTable
from sim.engine.measures import counter_after, of_step
from sim.engine.oracle.plan import (
    Adventure,
    Block,
    Do,
    Fight,
    Path,
    Rest,
    Retreat,
    Step,
    TaskStep,
    path_text,
    walk,
)
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns
from sim.errors import quoted, suggestion
from sim.scenario.planning.describe import step_text
from sim.scenario.schema.rosters import row_text
from sim.scenario.syntax import scalars
from sim.scenario.syntax.names import fold
from sim.wording import listing

BRANCHING = ("table", "choose")  # the kinds of step that play one of their steps at most
BLOCKS = ("steps", *BRANCHING)
_KINDS = {Fight: "fight", TaskStep: "task", Rest: "rest", Do: "do", Retreat: "retreat"}
_LABELS = {"step": pl.Int64} | dict.fromkeys(("path", "name", "kind", "row", "what"), pl.String)
# Those with intervals, which a goal may name.
STEP_FIGURES = (
    *("passed", "entered", "taken", "won", "stopped", "wiped_out"),
    *("turns_mean", "any_hero_falls"),
)


class _Place(NamedTuple):
    """All that a step's figures need to know of it."""

    path: Path
    kind: str
    most: int  # times that one trial could play it


def _places(steps: Sequence[Step]) -> tuple[_Place, ...]:
    most = most_plays(steps)
    return tuple(_Place(path, _kind(step), most[path]) for path, step in walk(steps))


def _kind(step: Step) -> str:
    return step.key if isinstance(step, Block) else _KINDS[type(step)]


@lru_cache(maxsize=64)
def _figures(places: tuple[_Place, ...]) -> list[dict[str, Figure]]:
    """By name, the figures that each step has."""
    numbers = {place.path: number for number, place in enumerate(places)}
    most = {place.path: place.most for place in places}

    def figures(number: int, path: Path) -> Iterator[Figure]:
        def share(name: str, what: str, *over: Any) -> Figure:
            measure = of_step(number, what)
            return Figure(name, measure, 1, rate=Rate(((measure, 1),), *over))

        plays, around = ((of_step(number, "played"),), most[path]), path[:-1]
        yield from (share(name, name) for name in ("passed", "entered"))
        if around and places[numbers[around]].kind in BRANCHING:
            yield share("taken", "taken", (of_step(numbers[around], "played"),), most[around])
        yield from (share(name, name, *plays) for name in ("won", "stopped", "wiped_out"))
        yield share("any_hero_falls", "hero_fell", *plays)
        inside = (p.path for p in places if p.kind == "fight" and p.path[: len(path)] == path)
        if turns := tuple((of_step(numbers[p], "turns"), most[p] // most[path]) for p in inside):
            yield Figure("turns_mean", of_step(number, "turns"), rate=Rate(turns, *plays, None))

    return [{f.name: f for f in figures(number, path)} for path, number in numbers.items()]


def steps_table(tallies: TallyTable, plans: Columns[Adventure]) -> pl.DataFrame:
    """A row for each step of each cell, with each step before those inside it."""
    labels, which = plans.fields["steps"].mapped(_labels)
    named, sizes = rows_by_cell(labels, which, _LABELS)
    counters = [figure.name for figure in party_counters(plans)]
    owner, columns = np.repeat(np.arange(len(sizes)), sizes), dict[str, Array]()
    layouts, which = plans.fields["steps"].mapped(_places)
    for code, places in enumerate(layouts):
        rows, cells = which[owner] == code, which == code
        found = [
            _columns(tallies, number, figures, counters)
            for number, figures in enumerate(_figures(places))
        ]
        for name in found[0]:
            values = np.column_stack([step[name][cells] for step in found])
            columns.setdefault(name, np.empty(len(owner)))[rows] = values.ravel()
    numbers = [pl.Series(name, values, nan_to_null=True) for name, values in columns.items()]
    return pl.DataFrame([pl.Series("cell", tallies.cells[owner]), *named, *numbers])


def with_stops(steps: pl.DataFrame) -> pl.DataFrame:
    """The table of steps with `stops` and its interval: how many parties each stops in a trial.

    It is 0 for a step that holds others, so that no party is counted twice.
    """
    plays = pl.when(pl.col("kind").is_in(BLOCKS)).then(0).otherwise("played_mean")
    return steps.with_columns(
        (pl.col(stopped).fill_null(0) * plays).alias(stops)
        for stopped, stops in zip(column_names("stopped"), column_names("stops"), strict=True)
    )


def _columns(
    tallies: TallyTable, number: int, figures: dict[str, Figure], counters: Sequence[str]
) -> dict[str, Array]:
    """The numbers of one step in each cell."""
    columns, missing = {}, np.full(len(tallies.cells), np.nan)
    for name in STEP_FIGURES:
        value, *ends = tallies.rate(figures[name]) if name in figures else [missing] * 3
        columns[name] = value
        columns[f"{name}_lo"], columns[f"{name}_hi"] = np.where(np.isnan(value), np.nan, ends)
    played, before, after = (
        tallies.total(of_step(number, what)) for what in ("played", "dice_before", "dice_after")
    )
    sums = {"dice_lost_mean": before - after, "dice_left_mean": after}
    for k, name in enumerate(counters):
        sums[name] = tallies.total(counter_after(number, k, len(counters)))
    columns["played_mean"] = played / tallies.whole
    return columns | {name: x / np.where(played > 0, played, np.nan) for name, x in sums.items()}


def _labels(steps: tuple[Step, ...]) -> tuple[tuple[Any, ...], ...]:
    rows = {
        (*path, number): row_text(*row)
        for path, step in walk(steps)
        if isinstance(step, Block)
        for number, row in enumerate(step.rows, 1)
    }
    return tuple(
        (path[0], path_text(path), step.header.name, _kind(step), rows.get(path), step_text(step))
        for path, step in walk(steps)
    )


def step_figure(plan: Adventure, typed: str) -> Figure:
    """The figure that `steps.TYPED` names, such as `Cave.won`. Raises ValueError if none."""
    which, _, what = typed.rpartition(".")
    if not which:
        raise ValueError("say which step and what of it, as in steps.2.won or steps.Cave.won")
    number, spelling = _step_called(plan, which)
    name = scalars.choice(what, STEP_FIGURES, "figure of a step")
    if not (figure := _figures(_places(plan.steps))[number].get(name)):
        why = "is no row of a `table` or way of a `choose`" if name == "taken" else "has no fight"
        raise ValueError(f"step {quoted(spelling)} {why}, so it has no {name}")
    return figure._replace(name=f"steps.{spelling}.{name}")


def _step_called(plan: Adventure, typed: str) -> tuple[int, str]:
    """The number of the one step that is meant, and the proper spelling.

    A step goes by its path, by its name, or by its name after that of a step around it.
    """
    steps, found = dict(walk(plan.steps)), dict[Path, str]()
    for path, step in steps.items():
        around = filter(None, (steps[path[:k]].header.name for k in range(1, len(path))))
        name = step.header.name
        names = [name, *(f"{outer}.{name}" for outer in around)] if name else []
        if spelt := [text for text in (path_text(path), *names) if fold(text) == fold(typed)]:
            found[path] = spelt[0]
    if not found:
        known = dict.fromkeys(step.header.name or path_text(path) for path, step in steps.items())
        raise ValueError(f"unknown step {quoted(typed)}{suggestion(typed, tuple(known))}")
    if len(found) > 1:
        paths = listing(map(path_text, found))
        raise ValueError(
            f"{quoted(typed)} could mean the steps {paths}; give the path of one, "
            "or put the name of a step around it in front"
        )
    ((path, spelling),) = found.items()
    return list(steps).index(path), spelling
