"""What `sim diff` says in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from sim.analysis.figures import is_share, shown
from sim.scenario.settings import SettingChange
from sim.studies.diff.matchups import (
    SECTIONS,
    Verdict,
    by_opponent,
    leading_figure,
    unmatched_figure,
)
from sim.studies.findings import axis_name, swept_text
from sim.wording import counted, listing

_MOST_NAMED = 4  # cells, or causes, in one sentence
_STATUSES_COUNTED = ("added", "removed", "renamed", "replaced")


def of_one_scenario(verdict: Verdict, question: str, limit: float | None) -> list[str]:
    """The findings for two versions of a scenario, whose `question` is such as "fight"."""
    tables = verdict.tables
    sections = [section for section in SECTIONS if section in tables]
    of_cells = _cells_moved(verdict, f" of the {question} itself" if sections else "")
    of_sections = [line for section in sections for line in _section_moved(verdict, section)]
    only_sections_moved = tables["matchups"]["real"].any() and not tables["summary"]["real"].any()
    return [
        *_not_judged(verdict, limit),
        *(_matchups_moved(verdict, limit) if limit is not None else ()),
        *(of_sections + of_cells if only_sections_moved else of_cells + of_sections),
        *_unmatched_cells(tables["unmatched"], verdict.paths),
        *verdict.notes,
    ]


def of_several_files(verdict: Verdict, limit: float | None) -> list[str]:
    """The top of a pull request's summary. Its tables name the scenarios and matchups."""
    said = [*_not_judged(verdict, limit), *_matchups_moved(verdict, limit)]
    files = verdict.tables["files"]
    statuses = Counter(files["status"])
    if counts := [f"{statuses[each]:,} {each}" for each in _STATUSES_COUNTED if statuses[each]]:
        said.append(f"Of {counted(len(files), 'scenario')}: {listing(counts)}.")
    said += _came_and_went(verdict.tables["matchups"], "matchup")
    if noted := files["note"].count():
        said.append(f"See the notes on {counted(noted, 'scenario')}, below.")
    return said


def limit_text(limit: float, matchups: pl.DataFrame) -> str:
    """A limit such as 0.05, as "5 points", or as "5%" where a mean or count went over it."""
    number, over = f"{100 * limit:g}", matchups.filter("over")
    points = f"{number} point{'' if number == '1' else 's'}"
    are_shares = [is_share(name) for name in over["figure"].unique()]
    if all(are_shares):
        return points
    return f"{points}, or {number}% of a mean or count" if any(are_shares) else f"{number}%"


def _not_judged(verdict: Verdict, limit: float | None) -> Iterator[str]:
    for why in verdict.unjudged:
        if limit is None:
            yield f"{why[0].upper()}{why[1:]}."
        else:
            yield f"No pass, as this could not be judged: {why}."


def _matchups_moved(verdict: Verdict, limit: float | None) -> Iterator[str]:
    compared = verdict.tables["matchups"].drop_nulls("change")
    real = int(compared["real"].sum())
    because = _because([cause for cause in verdict.causes if cause not in verdict.harmless])
    count, moved = real, "really moved"
    if limit is not None:
        count = int(compared["over"].sum())
        moved = f"moved by over {limit_text(limit, compared)}"
    of_all = f"of {counted(len(compared), 'matchup')}"
    if compared.is_empty():
        no_pass = "" if limit is None or verdict.unjudged else ", which is no pass"
        yield f"No matchup is in both versions, so none could be compared{no_pass}."
    elif count:
        yield f"{count:,} {of_all} {moved}{because}."
        if real > count:
            yield f"Another {real - count:,} moved by less, or only in a mean."
    else:
        yield f"None {of_all} {moved}."
        if real:
            yield f"{real:,} moved by less, or only in a mean{because}."


def _because(causes: Sequence[SettingChange]) -> str:
    texts = list(dict.fromkeys(map(_cause, causes)))
    if len(texts) > _MOST_NAMED:
        texts[_MOST_NAMED - 1 :] = [f"{len(texts) - _MOST_NAMED + 1:,} more settings changed"]
    return f", because {listing(texts)}" if texts else ""


def _cause(change: SettingChange) -> str:
    path = axis_name([change.path], {}).removeprefix("specialties.").removeprefix("statuses.")
    if change.old is None:
        return f"{path} is now {change.new}"
    if change.new is None:
        return f"{path} is no longer {change.old}"
    return f"{path} went from {change.old} to {change.new}"


def _cells_moved(verdict: Verdict, whose: str) -> list[str]:
    """`whose` sets these figures apart from those of builds, as in " of the fight itself"."""
    summary, paths = verdict.tables["summary"], verdict.paths
    opening = f"{counted(len(verdict.tables['settings']), 'setting')} changed"
    if summary.is_empty():
        return [f"{opening}."]
    if (real := summary.filter("real")).is_empty():
        noise = " by more than noise" if "sample" in summary["method"] else ""
        return [f"{opening}, and no figure{whose} moved{noise}."]
    top = _largest(real.filter(figure=leading_figure(real["figure"])))
    if not (where := swept_text(top, paths, {})):
        figures = f"{len(real)} of {len(summary)} figures{whose}"
        said = [f"{opening}, and {figures} really moved: {_move(top)}."]
        won = real.filter(pl.col("figure").str.contains(r"^steps\..*\.won$"))
        if len(won) and (step := _largest(won)) != top:
            said.append(f"Among the steps, {_move(step)}.")
        return said
    cells = f"{real['cell'].n_unique():,} of {counted(summary['cell'].n_unique(), 'cell')}"
    return [f"{opening}, and {cells} really moved.", f"At most, {_move(top)} ({where})."]


def _section_moved(verdict: Verdict, section: str) -> Iterator[str]:
    """A build's mean may hide its move against one opponent, so the largest of each is told."""
    kind, means = SECTIONS[section], verdict.tables[section]
    of_all = f"of {counted(len(means), kind, section)}"
    if len(real := means.filter("real")):
        top = _largest(real)
        yield f"{len(real):,} {of_all} really moved. At most, {_move(top)} ({top[kind]})."
    elif len(means):
        yield f"None {of_all} moved{' by more than noise' if means['change'].abs().max() else ''}."
    matchups = verdict.tables["matchups"].filter(kind=kind)
    if by_opponent(matchups, means) and len(real := matchups.filter("real")):
        top, of_all = _largest(real), f"of {counted(matchups['change'].count(), 'matchup')}"
        largest = f"At most, {_move(top)} ({top['matchup']})"
        yield f"By opponent, {len(real):,} {of_all} really moved. {largest}."
    yield from _came_and_went(matchups, f"{kind} matchup")


def _came_and_went(matchups: pl.DataFrame, noun: str) -> Iterator[str]:
    lone = matchups.filter(pl.col("change").is_null())
    counts = (("new", lone["new"].count()), ("gone", lone["old"].count()))
    said = [f"{counted(n, noun)} {'is' if n == 1 else 'are'} {word}" for word, n in counts if n]
    if said:
        yield f"{listing(said)}."


def _unmatched_cells(unmatched: pl.DataFrame, paths: list[str]) -> Iterator[str]:
    figure = unmatched_figure(unmatched, paths)
    for version, opening in (("old", "No longer swept"), ("new", "Newly swept")):
        rows, texts = unmatched.filter(version=version), []
        for row in rows.head(_MOST_NAMED).iter_rows(named=True):
            text = swept_text(row, paths, {})
            value = "" if row[figure] is None else f"{figure} {shown(figure, row[figure])}"
            texts.append(f"{text} ({value})" if value else text)
        if len(rows) > _MOST_NAMED:
            texts.append(counted(len(rows) - _MOST_NAMED, "more cell"))
        if texts:
            yield f"{opening}: {listing(texts, _MOST_NAMED + 1)}."


def _largest(moves: pl.DataFrame) -> dict[str, Any]:
    return moves.row(moves["change"].abs().arg_max() or 0, named=True)


def _move(row: dict[str, Any]) -> str:
    old, new = (shown(row["figure"], row[version]) for version in ("old", "new"))
    return f"{row['figure']} went from {old} to {new}"
