"""Compare the summaries of two results, without playing anything.

The two are taken to have met different dice, so intervals are wider than those of paired trials.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import FAIR_COUNT, is_share
from sim.analysis.intervals import Estimate, column_names
from sim.analysis.moves import move_columns
from sim.catalog import STUDIES
from sim.errors import ScenarioError
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import Result
from sim.studies.diff.matchups import NO_MOVES, Comparison, Rows, join, leading_figure
from sim.studies.diff.step_moves import step_moves
from sim.wording import listing

_NOT_FIGURES = ("change", "gain")  # They have intervals, but are differences within one result.


def join_rows(old: Result, new: Result) -> Rows:
    """Rows are paired where the columns that say what they are about have equal values."""
    command = new.record.command
    keys = [key for key in STUDIES[command].row_keys if key in old.summary and key in new.summary]
    if not keys:
        raise ScenarioError(f"these two results of {command} have no rows to compare")
    columns = [{key: result.summary[key] for key in keys} for result in (old, new)]
    texts = [list(map(written, result.summary.select(keys).rows())) for result in (old, new)]
    return Rows.of(join(*texts), *columns)


def compare_summaries(old: Result, new: Result, rows: Rows) -> Comparison:
    names = [name for name in _figures(new.summary) if name in _figures(old.summary)]
    if not names:
        raise nothing_to_compare(old.record.question, new.record.question)
    joined = rows.joined
    was, now = old.summary[joined.olds], new.summary[joined.news]
    moves = _moves(was, now, names)
    if "steps" in old.tables and "steps" in new.tables:
        steps = step_moves(_steps_of(old, joined.olds), _steps_of(new, joined.news))
        played = moves.select("cell", "method", "trials").unique("cell")
        moves = pl.concat([moves, steps.join(played, "cell", maintain_order="left")])
    leading = leading_figure(names)
    went = _with_interval(old.summary[joined.went], leading)
    came = _with_interval(new.summary[joined.came], leading)
    comparison = rows.compared(moves, went, came, new.record.labels, new.record.title)
    kept = _filled(now)
    lost = [name for name in _filled(was) if name not in kept]
    return comparison._replace(lost=lost, warnings=[*_open_counts(was, now)])


def _open_counts(*versions: pl.DataFrame) -> Iterator[str]:
    """A fair count is only a lower bound where no count that was tried proved too many."""
    for version, rows in zip(("old", "new"), versions, strict=True):
        if FAIR_COUNT in rows and (monsters := rows.filter("at_limit")["monster"].to_list()):
            yield (
                f"In the {version} version no limit was found for {listing(sorted({*monsters}))}, "
                f"so `{FAIR_COUNT}` is only the largest count that was tried."
            )


def _steps_of(result: Result, cells: list[int]) -> pl.DataFrame:
    """The steps of these cells, with each cell's place in the list as its `cell`."""
    wanted = pl.DataFrame({"cell": cells, "pair": range(len(cells))}).cast(pl.Int64)
    steps = wanted.join(result.tables["steps"], "cell", maintain_order="left_right")
    return steps.drop("cell").rename({"pair": "cell"})


def nothing_to_compare(old_question: str, new_question: str) -> ScenarioError:
    kinds = f"the old {old_question} and the new {new_question}"
    return ScenarioError(f"{kinds} have no figures to compare")


def _figures(summary: pl.DataFrame) -> list[str]:
    """The names of the figures that can be compared."""
    if FAIR_COUNT in summary:  # Its `win` is against that many monsters, so it is of another fight.
        return [FAIR_COUNT]
    # A goal on a step or a combatant has a column too, but rests on fewer trials than its row.
    own = (n for n in summary.columns if not n.startswith(("steps.", "combatants.")))
    return [n for n in own if f"{n}_lo" in summary and n not in _NOT_FIGURES]


def _filled(rows: pl.DataFrame) -> list[str]:
    """The figures that any of these rows has a value for."""
    return [name for name in _figures(rows) if rows[name].count()]


def _with_interval(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """A figure with no interval, such as a fair count, is taken as certain."""
    return rows.select(
        pl.col(end if end in rows else name).alias(end) for end in column_names(name)
    )


def _moves(old: pl.DataFrame, new: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """A row for each figure of each pair, with the lesser of its two counts of trials."""
    counts = pl.DataFrame({"old": _trials(old), "new": _trials(new)})
    trials = counts.select(trials=pl.min_horizontal("old", "new"))["trials"]
    method = pl.when(pl.col("trials").is_null()).then(pl.lit("exact")).otherwise(pl.lit("sample"))
    frames, among = [NO_MOVES.with_columns(trials=pl.lit(None, pl.Int64))], len(new) * len(names)
    for name in names:
        was, now = _estimate(old, name), _estimate(new, name)
        judged = intervals.of_difference(_widened(old, name, among), _widened(new, name, among))
        move = move_columns(name, was.value, now.value, intervals.of_difference(was, now), judged)
        columns = {"cell": np.arange(len(new)), **move, "trials": trials}
        frames.append(pl.DataFrame(columns, nan_to_null=True))
    moves = pl.concat(frames, how="vertical_relaxed").drop_nulls("change")
    return moves.select(pl.exclude("trials"), method.alias("method"), "trials")


def _trials(rows: pl.DataFrame) -> pl.Series:
    return rows["trials"] if "trials" in rows else pl.Series([None] * len(rows), dtype=pl.Int64)


def _estimate(rows: pl.DataFrame, name: str) -> Estimate:
    return Estimate(*(end.cast(pl.Float64).to_numpy() for end in _with_interval(rows, name)))


def _widened(rows: pl.DataFrame, name: str, among: int) -> Estimate:
    """A saved interval, widened so that it holds for all of `among` figures at once."""
    value, low, high = intervals.widened(_estimate(rows, name), among)
    if is_share(name):  # The interval of a rare event grows faster than that.
        rare = intervals.of_share(value, _trials(rows).fill_null(1).to_numpy(), among)
        sampled = _trials(rows).is_not_null().to_numpy()
        low, high = np.where(sampled, rare.low, low), np.where(sampled, rare.high, high)
    return Estimate(value, low, high)
