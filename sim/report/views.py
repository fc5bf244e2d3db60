"""From any result to blocks: the findings first, then tables, then what the answer rests on."""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

from sim.report import study_views
from sim.report.blocks import Block, Title, Words
from sim.report.cell_view import cell_view
from sim.report.sweep_view import MOST_ROWS, sweep_view
from sim.scenario.schema.definitions import DEFAULT_ARMOR, DEFAULT_FACES, READINGS
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.yaml_tree import written
from sim.store.result import Result
from sim.wording import listing

_VIEWS = {
    "compare": study_views.compare_view,
    "rulings": study_views.rulings_view,
    "tune": study_views.tune_view,
    "check": study_views.check_view,
    "diff": study_views.diff_view,
}


def view(result: Result, most_rows: int = MOST_ROWS) -> list[Block]:
    title, findings = Title(result.info["title"]), map(Words, result.findings)
    return [title, *findings, *tables(result, most_rows), *footer(result)]


def tables(result: Result, most_rows: int) -> Iterator[Block]:
    if result.info["command"] in _VIEWS:
        return _VIEWS[result.info["command"]](result, most_rows)
    return sweep_view(result, most_rows) if result.info["axes"] else cell_view(result)


def footer(result: Result) -> list[Block]:
    info = result.info
    if info["command"] == "check":
        return []
    swept = {fold(path) for axis in info["axes"] for path in axis}
    lines = [] if info["question"] == "pool" else [_rulings(info, swept)]
    if info["question"] in ("fight", "adventure"):
        lines.append(_tactics(info, swept))
    if "margin" in info:
        lines.append(f"Margin for tiers and verdicts, in points: {100 * info['margin']:g}.")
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
    question, steps_by_text = info["scenario"][kind], dict[str, list[str]]()
    for number, step in enumerate(question.get("steps", [question]), 1):
        if step.get("foes"):
            owners = [(f"{kind}.steps.{number}", step), (kind, question)]
            steps_by_text.setdefault(_fight_tactics(owners, swept), []).append(str(number))
    if len(steps_by_text) == 1:
        return f"Tactics: {next(iter(steps_by_text))}."
    return " ".join(
        f"Tactics in step{'s' * (len(steps) > 1)} {listing(steps)}: {text}."
        for text, steps in steps_by_text.items()
    )


def _fight_tactics(owners: list[tuple[str, Any]], swept: set[str]) -> str:
    """`owners` are the step and then the question, with their paths. The first to say decides."""

    def setting(*keys: str) -> Any:
        for path, owner in owners:
            if _is_swept(".".join((path, *keys)), swept):
                return "as swept"
            if owner.get(keys[0]) is not None:
                return reduce(getitem, keys, owner)
        return None

    said = []
    for side in ("heroes", "foes"):
        target, flee_at = (setting("tactics", side, key) for key in ("target", "flee_at"))
        said.append(f"{side} target {target}" + f" and flee at {flee_at}" * bool(flee_at))
    volleys = setting("volleys")
    return ", ".join(said) + f", volleys {volleys}" * bool(volleys)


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
