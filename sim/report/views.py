"""From any result to blocks: the findings first, then tables, then what the answer rests on."""

from collections.abc import Iterator
from typing import Any

from sim.report import study_views
from sim.report.blocks import Block, Title, Words
from sim.report.cell_view import cell_view
from sim.report.sweep_view import MOST_ROWS, sweep_view
from sim.scenario.content import DEFAULT_ARMOR, DEFAULT_FACES, READINGS
from sim.scenario.names import fold
from sim.scenario.tree import written
from sim.store.result import Result

_VIEWS = {
    "compare": study_views.compare_view,
    "rulings": study_views.rulings_view,
    "tune": study_views.tune_view,
    "check": study_views.check_view,
    "diff": study_views.diff_view,
}


def view(result: Result, most_rows: int = MOST_ROWS) -> list[Block]:
    title, findings = Title(result.info["title"]), map(Words, result.findings)
    return [title, *findings, *tables(result, most_rows), *footing(result)]


def tables(result: Result, most_rows: int) -> Iterator[Block]:
    if result.info["command"] in _VIEWS:
        return _VIEWS[result.info["command"]](result, most_rows)
    return sweep_view(result, most_rows) if result.info["axes"] else cell_view(result)


def footing(result: Result) -> list[Block]:
    info = result.info
    if info["command"] == "check":
        return []
    swept = {fold(path) for axis in info["axes"] for path in axis}
    lines = [] if info["question"] == "pool" else [_rulings(info, swept)]
    if info["question"] in ("fight", "adventure"):
        lines.append(_tactics(info, swept))
    return [Words(line, aside=True) for line in (*lines, _method(result))]


def _rulings(info: dict[str, Any], swept: set[str]) -> str:
    rules = info["scenario"]["rules"]
    keys = ["wounds"] if info["question"] == "task" else [*READINGS, "engage", "max_turns"]
    usual = {"faces": DEFAULT_FACES, "armor": DEFAULT_ARMOR}
    keys += [key for key in usual if rules[key] != usual[key]]
    said = (
        f"{key} {'swept' if _is_swept(f'rules.{key}', swept) else written(rules[key])}"
        for key in keys
    )
    return f"Rulings: {', '.join(said)}."


def _tactics(info: dict[str, Any], swept: set[str]) -> str:
    kind = info["question"]
    question, said = info["scenario"][kind], []
    for side, tactic in question["tactics"].items():
        target, flee_at = (
            "as swept" if _is_swept(f"{kind}.tactics.{side}.{key}", swept) else tactic[key]
            for key in ("target", "flee_at")
        )
        said.append(f"{side} target {target}" + f" and flee at {flee_at}" * bool(flee_at))
    if volleys := "swept" if _is_swept(f"{kind}.volleys", swept) else question["volleys"]:
        said.append(f"volleys {volleys}")
    if any("tactics" in step for step in question.get("steps", ())):
        said.append("some steps have their own")
    return f"Tactics: {', '.join(said)}."


def _is_swept(path: str, swept: set[str]) -> bool:
    """The resolved scenario is that of cell 0, which doesn't speak for the others."""
    ours = fold(path) + "."
    return any(ours.startswith(other + ".") or other.startswith(ours) for other in swept)


def _method(result: Result) -> str:
    if result.info["method"] == "exact":
        return "Exact: there is no sampling noise."
    trials = result.summary["trials"].to_numpy()
    low, high = f"{trials.min():,}", f"{trials.max():,}"
    each = " each" * (len(result.summary) > 1 and result.info["command"] != "diff")
    return f"{low if low == high else f'{low} to {high}'} trials{each}, seed {result.info['seed']}."
