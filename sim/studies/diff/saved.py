"""`sim diff` of two result folders: their saved figures are compared, and nothing is played."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.figures import is_share
from sim.analysis.intervals import Estimate
from sim.catalog import STUDIES
from sim.errors import ScenarioError
from sim.execution.options import Options
from sim.execution.session import carry_out
from sim.scenario.cells import Cells
from sim.scenario.settings import changed_settings
from sim.store.result import Result, RunRecord, in_folder, open_result
from sim.studies.diff import matchups
from sim.studies.diff.output import limit_setting, one_scenario
from sim.studies.diff.scenario import Moves, cell_naming, no_moves, settings_table
from sim.studies.diff.versions import Matching, match_cells, match_rows
from sim.studies.several import saved_cells
from sim.wording import listing

_SWEEPS = [name for name, study in STUDIES.items() if study.has_cells]
_KEYS = {n: study.row_keys for n, study in STUDIES.items() if study.row_keys and n not in _SWEEPS}
_NOT_FIGURES = ("change", "gain")  # They have intervals, but are differences within one result.


def diff_saved(old: Path, new: Path, options: Options, fail_over: float | None) -> Result:
    """The two are taken to have met different dice, so intervals are wider than paired ones."""
    before, after = _open(old), _open(new)
    commands = {"run" if r.record.command in _SWEEPS else r.record.command for r in (before, after)}
    if len(commands) > 1:
        kinds = f"a result of {before.record.command} with one of {after.record.command}"
        raise ScenarioError(f"cannot compare {kinds}")
    cells = saved_cells(after.record)
    moves = _moves(before, after, saved_cells(before.record), cells, fail_over)
    found = one_scenario(moves, after.record.question, fail_over)
    settings = {
        "old": {"title": before.record.title, "input": before.record.input},
        "arguments": [old.as_posix(), new.as_posix()],
        "compared": [result.record.files["summary.parquet"] for result in (before, after)],
        **limit_setting(fail_over),
    }
    exact = before.record.method == after.record.method == "exact"
    seed = after.record.seed or before.record.seed or 0
    trials = after.record.trials or before.record.trials or options.trials
    options = options._replace(exact=exact, seed=seed, trials=trials)
    return carry_out("diff", cells, options, lambda _: found, settings)


def _open(folder: Path) -> Result:
    result = open_result(folder)
    if (command := result.record.command) not in (*_SWEEPS, *_KEYS):
        cause = (
            f"a result of {command} can't be compared; those of {listing([*_SWEEPS, *_KEYS])} can"
        )
        raise ScenarioError(in_folder(folder, cause))
    return result


def _moves(before: Result, after: Result, old: Cells, new: Cells, limit: float | None) -> Moves:
    matching = _matching(before, after, old, new)
    olds, news = _figures(before.summary), _figures(after.summary)
    names = [name for name in news if name in olds]
    if not names or type(old.first.plan) is not type(new.first.plan):
        kinds = f"the old {before.record.question} and the new {after.record.question}"
        raise ScenarioError(f"{kinds} have no figures to compare")
    summary = matching.summary(_changes(before.summary, after.summary, matching, names))
    leading = matchups.leading_figure(names)
    unmatched = matching.unmatched(
        _with_interval(before.summary[matching.went], leading),
        _with_interval(after.summary[matching.came], leading),
    )
    changes, paths = changed_settings(old, new), matching.paths
    naming = cell_naming(paths, new)
    rows = [
        matchups.of_cells(summary, naming, limit),
        matchups.of_unmatched(unmatched, naming),
    ]
    tables = {
        "summary": summary,
        "settings": settings_table(changes),
        "unmatched": unmatched,
        "matchups": pl.concat(rows),
    }
    # No cause is named, as a summary doesn't say which combatants took part in each row.
    return Moves(tables, paths, [], list(_notes(before.record, after.record)), [])


def _matching(before: Result, after: Result, old: Cells, new: Cells) -> Matching:
    command = after.record.command
    if command in _SWEEPS:
        return match_cells(old, new)
    keys = [key for key in _KEYS[command] if key in before.summary and key in after.summary]
    if not keys:
        raise ScenarioError(f"these two results of {command} have no rows to compare")
    return match_rows(before.summary, after.summary, keys)


def _figures(summary: pl.DataFrame) -> list[str]:
    if "most" in summary:  # In ratings, `win` is that against `most`, which is another fight.
        return ["most"]
    return [
        name for name in summary.columns if f"{name}_lo" in summary and name not in _NOT_FIGURES
    ]


def _with_interval(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    ends = (name + end for end in ("", "_lo", "_hi"))
    return rows.select(pl.col(end if end in rows else name).alias(end) for end in ends)


def _changes(
    old: pl.DataFrame, new: pl.DataFrame, matching: Matching, names: list[str]
) -> pl.DataFrame:
    """A row for each figure of each pair, with the lesser of its two counts of trials."""
    old, new = old[[a for a, _ in matching.pairs]], new[[b for _, b in matching.pairs]]
    counts = pl.DataFrame({"old": _trials(old), "new": _trials(new)})
    trials = counts.select(trials=pl.min_horizontal("old", "new"))["trials"]
    method = pl.when(pl.col("trials").is_null()).then(pl.lit("exact")).otherwise(pl.lit("sample"))
    frames = [no_moves().with_columns(trials=pl.lit(None, pl.Int64))]
    for name in names:
        was, now = _estimate(old, name), _estimate(new, name)
        among = len(new) * len(names)
        judged = _difference(_estimate(old, name, among), _estimate(new, name, among))
        columns: dict[str, Any] = {"cell": np.arange(len(new)), "figure": name}
        columns |= {"old": was.value, "new": now.value, **_difference(was, now).columns("change")}
        columns |= {"real": (judged.low > 0) | (judged.high < 0), "trials": trials}
        frames.append(pl.DataFrame(columns, nan_to_null=True))
    moves = pl.concat(frames, how="vertical_relaxed").drop_nulls("change")
    return moves.select(pl.exclude("trials"), method.alias("method"), "trials")


def _trials(rows: pl.DataFrame) -> pl.Series:
    return rows["trials"] if "trials" in rows else pl.Series([None] * len(rows), dtype=pl.Int64)


def _estimate(rows: pl.DataFrame, name: str, among: int | None = None) -> Estimate:
    """A figure with its saved interval, or with `among`, with a wider one to judge by."""
    value, low, high = (end.cast(pl.Float64).to_numpy() for end in _with_interval(rows, name))
    if among is None:
        return Estimate(value, low, high)
    wider = intervals.z_for(among) / intervals.Z95
    low, high = value - wider * (value - low), value + wider * (high - value)
    if is_share(name):  # The interval of a rare event grows faster than that.
        rare = intervals.of_share(value, _trials(rows).fill_null(1).to_numpy(), among)
        sampled = _trials(rows).is_not_null().to_numpy()
        low, high = np.where(sampled, rare.low, low), np.where(sampled, rare.high, high)
    return Estimate(value, low, high)


def _difference(old: Estimate, new: Estimate) -> Estimate:
    """Newcombe's interval: the reaches of two independent intervals add up as squares."""
    size = np.maximum(np.abs(old.value), np.abs(new.value))
    change = intervals.without_rounding_error(new.value - old.value, size)
    down = np.hypot(new.value - new.low, old.high - old.value)
    up = np.hypot(new.high - new.value, old.value - old.low)
    return Estimate(change, change - down, change + up)


def _notes(old: RunRecord, new: RunRecord) -> Iterator[str]:
    yield f"These are the saved figures of {new.command}; nothing was played again."
    if not old.same_software(new):
        yield "Different versions of Wildkeep made the two, so a mended rule may show as a move."
