"""What `sim diff` says in words."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from sim.analysis.figures import shown
from sim.scenario.settings import SettingChange
from sim.studies.diff.matchups import leading_figure, unmatched_figure
from sim.studies.findings import axis_name, settings_text
from sim.wording import counted, listing

_NAMED = 4  # cells, or causes, in one sentence


def figure_shown(name: str, value: float) -> str:
    """As `shown`, for the counts of saved results too."""
    return f"{value:.0f}" if name == "most" else shown(name, value)


def move_findings(
    summary: pl.DataFrame, changed: int, paths: list[str], whose: str = ""
) -> list[str]:
    """How many settings changed, and the largest real move of the figure that matters most.

    `whose` sets these figures apart from those of builds or parties, as in " of the fight itself".
    """
    real, opening = summary.filter("real"), f"{counted(changed, 'setting')} changed"
    if summary.is_empty():
        return [f"{opening}, and the two versions have no cell in common."]
    if real.is_empty():
        noise = " by more than noise" if "sample" in summary["method"] else ""
        return [f"{opening}, and no figure{whose} moved{noise}."]
    rows = real.filter(figure=leading_figure(real["figure"].to_list()))
    top = max(rows.iter_rows(named=True), key=lambda row: abs(row["change"]))
    if not paths:
        figures = f"{len(real)} of {len(summary)} figures{whose}"
        return [f"{opening}, and {figures} really moved: {_move(top)}."]
    cells = f"{real['cell'].n_unique():,} of {counted(summary['cell'].n_unique(), 'cell')}"
    where = settings_text(top, [path for path in paths if top[path] is not None])
    return [f"{opening}, and {cells} really moved.", f"At most, {_move(top)} ({where})."]


def variant_findings(moves: pl.DataFrame, kind: str, plural: str) -> Iterator[str]:
    """How many builds or parties really moved, and which moved most."""
    real, of_all = moves.filter("real"), f"of {counted(len(moves), kind, plural)}"
    if len(real):
        top = max(real.iter_rows(named=True), key=lambda row: abs(row["change"]))
        yield f"{len(real):,} {of_all} really moved. At most, {_move(top)} ({top[kind]})."
    elif len(moves):
        yield f"None {of_all} moved{' by more than noise' if moves['change'].abs().max() else ''}."


def opponent_findings(matchups: pl.DataFrame) -> Iterator[str]:
    """The largest move of a build against one opponent, which its mean may hide."""
    if len(real := matchups.filter("real")):
        top = max(real.iter_rows(named=True), key=lambda row: abs(row["change"]))
        count = f"{len(real):,} of {counted(matchups['change'].count(), 'matchup')}"
        yield f"By opponent, {count} really moved. At most, {_move(top)} ({top['matchup']})."


def lone_findings(matchups: pl.DataFrame, noun: str) -> Iterator[str]:
    """How many of these rows of `matchups` only one version has."""
    lone = matchups.filter(pl.col("change").is_null())
    counts = (("new", lone["new"].count()), ("gone", lone["old"].count()))
    said = [f"{counted(n, noun)} {'is' if n == 1 else 'are'} {w}" for w, n in counts if n]
    if said:
        yield f"{listing(said)}."


def unmatched_findings(unmatched: pl.DataFrame, paths: list[str]) -> Iterator[str]:
    """The cells that only one version has."""
    figure = unmatched_figure(unmatched, paths)
    for version, opening in (("old", "No longer swept"), ("new", "Newly swept")):
        rows, texts = unmatched.filter(version=version), []
        for row in rows.head(_NAMED).iter_rows(named=True):
            text = settings_text(row, [path for path in paths if row[path] is not None])
            value = "" if row[figure] is None else f"{figure} {figure_shown(figure, row[figure])}"
            texts.append(f"{text} ({value})" if value else text)
        if len(rows) > _NAMED:
            texts.append(counted(len(rows) - _NAMED, "more cell"))
        if texts:
            yield f"{opening}: {listing(texts)}."


def matchup_findings(
    matchups: pl.DataFrame, causes: Sequence[SettingChange], fail_over: float | None
) -> Iterator[str]:
    """The lead of a pull request: how many matchups moved, and why."""
    compared = matchups.drop_nulls("change")
    real, over = int(compared["real"].sum()), int(compared["over"].sum())
    count = real if fail_over is None else over
    moved = "really moved" if fail_over is None else f"moved by over {points_text(fail_over)}"
    of_all = f"of {counted(len(compared), 'matchup')}"
    if compared.is_empty():
        yield "No matchup is in both versions, so none could be compared."
    elif count:
        yield f"{count:,} {of_all} {moved}{_because(causes)}."
        if real > count:
            yield f"Another {real - count:,} moved by less, or only in a mean."
    else:
        yield f"None {of_all} {moved}."
        if real:
            yield f"{real:,} moved by less, or only in a mean{_because(causes)}."


def points_text(share: float) -> str:
    """A limit such as 0.05, as "5 points"."""
    number = f"{100 * share:g}"
    return f"{number} point" if number == "1" else f"{number} points"


def _because(causes: Sequence[SettingChange]) -> str:
    texts = list(dict.fromkeys(map(_cause, causes)))
    if len(texts) > _NAMED:
        texts[_NAMED - 1 :] = [f"{len(texts) - _NAMED + 1:,} more settings changed"]
    return f", because {listing(texts)}" if texts else ""


def _cause(change: SettingChange) -> str:
    path = axis_name([change.path], {}).removeprefix("specialties.").removeprefix("statuses.")
    if change.old is None:
        return f"{path} is now {change.new}"
    if change.new is None:
        return f"{path} is no longer {change.old}"
    return f"{path} went from {change.old} to {change.new}"


def _move(row: dict[str, Any]) -> str:
    name = row["figure"]
    old, new = (figure_shown(name, row[version]) for version in ("old", "new"))
    return f"{name} went from {old} to {new}"
