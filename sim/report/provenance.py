"""What an answer rests on (rulings, tactics and method), and how to get it again."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from sim.catalog import STUDIES
from sim.report.blocks import Block, Words
from sim.scenario.planning.variants import LEVEL_WORDS
from sim.scenario.schema.definitions import DEFAULT_ARMOR, DEFAULT_FACES, READINGS
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.yaml_tree import to_yaml, to_yaml_line, written
from sim.store.result import Result
from sim.studies.sweep import FIGHTING
from sim.wording import listing, shell_word

_SHUFFLE_THE_HEROES = ("parties", "ratings")  # whatever the file says


def footer(result: Result) -> list[Block]:
    """The small print under a result's tables."""
    # A diff of two saved results rests on whatever the study that played them did.
    info = result.info | {"command": result.info.get("played_by", result.info["command"])}
    if info["command"] == "check":
        return []
    swept = {fold(path) for axis in info["axes"] for path in axis}
    lines = []
    if info["question"] in ("task", *FIGHTING):
        lines.append(_rulings(info, swept))
    if info["question"] in FIGHTING:
        lines.append(_tactics(info, swept))
        lines += _levels(info, swept)
    lines += [f"The {name} are played {how}." for name, how in info.get("levels", {}).items()]
    if "margin" in info:
        lines.append(f"Margin for tiers and verdicts, in points: {100 * info['margin']:g}.")
    return [Words(line, aside=True) for line in (*lines, _method(result))]


def _levels(info: dict[str, Any], swept: set[str]) -> list[str]:
    """How well each side plays the file's own question, if the study played that at one level."""
    if info["command"] == "play" or (info.get("levels") and STUDIES[info["command"]].section):
        return []
    play = info["scenario"].get("play") or {}
    heroes, foes = (
        "as swept"
        if _is_swept(f"play.{side}", swept)
        else LEVEL_WORDS[play.get(side) or "as_written"]
        for side in ("heroes", "foes")
    )
    if info.get("levels"):  # Its builds or parties have a line of their own.
        return [f"In the file's own {info['question']} the heroes are played {heroes}."]
    if heroes == foes:
        return [f"Both sides are played {heroes}."]
    return [f"The heroes are played {heroes}, and the foes {foes}."]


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
    play = info["scenario"].get("play") or {}
    is_best_by_default = "levels" in info and info["command"] in ("compare", "parties")
    usual = "best" if is_best_by_default else "as_written"
    levels = {"heroes": play.get("heroes") or usual, "foes": play.get("foes")}
    for number, path, step in _fights(question, kind):
        owners = [(path, step), (kind, question)]
        text = _fight_tactics(owners, swept, info["command"] in _SHUFFLE_THE_HEROES, levels)
        steps_by_text.setdefault(text, []).append(number)
    if len(steps_by_text) == 1:
        return f"Tactics: {next(iter(steps_by_text))}."
    return " ".join(
        f"Tactics in {'steps' if len(steps) > 1 else 'step'} {listing(steps)}: {text}."
        for text, steps in steps_by_text.items()
    )


def _fights(step: dict[str, Any], path: str, number: str = "") -> Iterator[tuple[str, str, Any]]:
    """Each fight in a question or a step, with its number, such as 2.1, and its setting's path."""
    if step.get("foes"):
        yield number.removeprefix("."), path, step
    for key in ("steps", "choose", "rows"):
        inner = step.get(key) or []
        for k, name in enumerate(inner, 1):
            part, each = (name, inner[name]) if key == "rows" else (k, name)
            yield from _fights(each, f"{path}.{key}.{part}", f"{number}.{k}")


def _fight_tactics(
    owners: list[tuple[str, Any]], swept: set[str], shuffles_heroes: bool, levels: dict[str, Any]
) -> str:
    """One fight's tactics. `owners` are its step and then the question, each with its path.

    A setting is taken from the first of them that has it.
    """

    def setting(*keys: str) -> Any:
        for path, owner in owners:
            if _is_swept(".".join((path, *keys)), swept):
                return "as swept"
            if owner.get(keys[0]) is not None:
                return reduce(dict.get, keys, owner)  # Early records have no `order`.
        return None

    said = []
    for side in ("heroes", "foes"):
        target, flee_at, order = (
            setting("tactics", side, key) for key in ("target", "flee_at", "order")
        )
        target = {"careless": "random", "best": "as is best"}.get(levels[side], target)
        if side == "heroes" and shuffles_heroes:
            order = "shuffled"
        fleeing = f" and flee at {flee_at}" if flee_at else ""
        ordered = "" if order == "shuffled" else f" (order {order or 'listed'})"
        said.append(f"{side}{ordered} target {target}{fleeing}")
    if volleys := setting("volleys"):
        said.append(f"volleys {volleys}")
    return ", ".join(said)


def _is_swept(path: str, swept: set[str]) -> bool:
    """Whether cells differ in this setting. The record holds only cell 0's value of it."""
    ours = fold(path) + "."
    return any(ours.startswith(other + ".") or other.startswith(ours) for other in swept)


def _method(result: Result) -> str:
    trials = result.summary["trials"].drop_nulls().to_numpy()
    if result.info["method"] == "exact" and len(trials):
        return f"Exact, except for the figures with an interval, which had {trials.min():,} trials."
    if result.info["method"] == "exact":
        return "Exact: there is no sampling noise."
    if "compared" in result.info:
        return (
            "The two results count as independent samples, "
            "so the intervals are wider than on shared dice."
        )
    if not len(trials):
        return f"Seed {result.info['seed']}."
    low, high = f"{trials.min():,}", f"{trials.max():,}"
    each = " each" if len(result.summary) > 1 and result.info["command"] != "diff" else ""
    return f"{low if low == high else f'{low} to {high}'} trials{each}, seed {result.info['seed']}."


def scenario_files(info: dict[str, Any]) -> dict[str, str]:
    """The scenarios that reproduce a result, by file name, with their includes written out."""
    if "arguments" in info:  # A diff of many files, or of two results.
        return {}
    inputs = {"scenario.yaml": info["input"]}
    if "old" in info:
        inputs = {"old.yaml": info["old"]["input"], "new.yaml": info["input"]}
    return {
        name: to_yaml({key: value for key, value in given["scenario"].items() if value})
        for name, given in inputs.items()
    }


def command(info: dict[str, Any], files: Sequence[str] = ()) -> str:
    """The command that reproduces a result, or else a Python call.

    It plays `files`, or by default those of `scenario_files`.
    """
    if "compared" in info:  # Two saved results, which no option plays again.
        return " ".join(map(shell_word, ["sim", "diff", *info["arguments"]]))
    given, options = info["input"], _options(info)
    files = files or info.get("arguments") or list(scenario_files(info))
    if any(len(axis) > 1 for axis in given["sweep"]):  # No option can link paths.
        arguments = {"set": given["set"], "sweep": given["sweep"], **options}
        said = [*map(repr, files), *(f"{key}={value!r}" for key, value in arguments.items())]
        return f"sim.{info['command']}({', '.join(said)})"
    words = ["sim", info["command"], *files]
    for option in ("set", "sweep"):
        for path, value in (change for entries in given[option] for change in entries.items()):
            words += [f"--{option}", f"{path}={to_yaml_line(value)}"]
    for goal in options.pop("goal", []):
        words += ["--goal", goal]
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        words += [flag] if value is True else [flag, str(value)]
    return " ".join(map(shell_word, words))


def _options(info: dict[str, Any]) -> dict[str, Any]:
    """The study's options that decide its numbers, as the record has them."""
    apart = ("goal", "base", "save_trials")  # given another way, or changing no number
    names = [each.name for each in STUDIES[info["command"]].options if each.name not in apart]
    options = {n: info[n] for n in names if info.get(n) is not None and info[n] is not False}
    if goals := info.get("goals"):
        ranges = (["" if end is None else str(end) for end in ends] for ends in goals.values())
        options["goal"] = [f"{n}={'..'.join(r)}" for n, r in zip(goals, ranges, strict=True)]
    return options
