"""Races of actions: what each roll of an action costs, against that roll made singly."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import sim
from benchmarks.race import CLOSE_ROUNDS, Race, Target
from benchmarks.workloads import Workload

SINGLY, IN_AN_ACTION = "made singly", "in the action"
_ROLL = {"roll": "lore", "keep": "craft"}
_REVISION = {"progress": "max(progress, 2 * insight + total - progress)"}
# For each action: its counters, its steps, and its success. Every roll is about roll 4 keep 2.
ACTIONS: dict[str, tuple[dict[str, int], list[dict[str, Any]], str]] = {
    "a creation": (
        {"need": 0, "progress": 0, "insight": 0},
        [
            _ROLL | {"set": {"need": "20 - max(total - 4, 0)"}},
            _ROLL | {"set": {"progress": "total"}},
            {
                "repeat": 3,
                "when": "progress < need",
                "steps": [
                    _ROLL | {"set": {"insight": "total"}},
                    _ROLL | {"when": "2 * insight > progress", "set": _REVISION},
                ],
            },
        ],
        "progress >= need",
    ),
    "tries until one succeeds": (
        {"best": 0},
        [_ROLL | {"repeat": 20, "when": "best < 11", "set": {"best": "max(best, total)"}}],
        "best >= 11",
    ),
    "a pool that follows the last roll": (
        {"progress": 0, "last": 9},
        [
            {
                "repeat": 5,
                "roll": "lore + (last > 10) - (last < 8)",
                "keep": "craft",
                "set": {"progress": "progress + total", "last": "total"},
            }
        ],
        "progress >= 45",
    ),
}
# From icepool.
_SINGLE = Workload("roll 4 keep 2", {"pool": "4k2"}, "mean", 9.34413580, 1.96, 100_000_000)


def races() -> Iterator[Race]:
    for name in ACTIONS:
        contenders = {SINGLY: _SINGLE.sampled(), IN_AN_ACTION: partial(_cost_of_a_roll, name)}
        targets = {IN_AN_ACTION: Target(high=3)}
        yield Race(f"action, {name}", "ns a roll", contenders, targets, CLOSE_ROUNDS)


def scenario_of(name: str) -> dict[str, Any]:
    counters, steps, success = ACTIONS[name]
    action = {"persona": "Aiko", "counters": counters, "steps": steps, "success": success}
    return {"personae": {"Aiko": {"lore": 4, "craft": 2}}, "action": action}


def _cost_of_a_roll(name: str) -> float:
    """Only the rolls that are really made count. The answer is checked against the exact one."""
    scenario = scenario_of(name)
    success = sim.run(scenario, method="exact").summary["success"][0]
    sd = math.sqrt(success * (1 - success))
    seconds, row = Workload(name, scenario, "success", success, sd, 15_000_000).run()
    return float(seconds * 1e9 / (row["trials"] * row["rolls_mean"]))
