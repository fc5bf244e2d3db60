"""The files and the command that give a result again."""

from typing import Any

from sim.scenario.syntax.yaml_tree import to_yaml, to_yaml_line
from sim.wording import shell_word


def scenario_files(info: dict[str, Any]) -> dict[str, str]:
    """The text of each scenario by its file name, with its includes written out."""
    if "arguments" in info:  # A diff of many files, or of two results.
        return {}
    inputs = {"scenario.yaml": info["input"]}
    if "old" in info:
        inputs = {"old.yaml": info["old"]["input"], "new.yaml": info["input"]}
    return {
        name: to_yaml({key: value for key, value in given["scenario"].items() if value})
        for name, given in inputs.items()
    }


def command(info: dict[str, Any]) -> str:
    """The command line that plays those files, or a Python call if no command line can."""
    if "compared" in info:  # Two saved results, which no option plays again.
        return " ".join(map(shell_word, ["sim", "diff", *info["arguments"]]))
    given, options = info["input"], _options(info)
    files = info.get("arguments") or list(scenario_files(info))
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
    names = (
        "method",
        "trials",
        "precision",
        "seed",
        "margin",
        "round_robin",
        "detail",
        "fail_over",
    )
    options = {n: info[n] for n in names if info.get(n) is not None and info[n] is not False}
    if goals := info.get("goals"):
        ranges = (["" if end is None else str(end) for end in ends] for ends in goals.values())
        options["goal"] = [f"{n}={'..'.join(r)}" for n, r in zip(goals, ranges, strict=True)]
    return options
