"""The sample campaign at its defaults, and what a longer adventure costs."""

import sys
from collections.abc import Iterator
from functools import partial

import sim
from benchmarks.balancing import Cost, races_of
from benchmarks.race import Race, Target, timed
from benchmarks.workloads import SCENARIOS
from sim.engine.oracle.compile.programs import forget_programs

CAMPAIGN = SCENARIOS / "drowned-bell.yaml"
_TRIALS = 200_000
_A_DAY = [  # Seven steps, with the nested ones. They are easy, so most parties see every day.
    {"task": {"tags": "force"}, "failure": {"wound": 1}},
    {"foes": {"goblin": "2 + 1d3"}, "success": {"add": {"gold": "2d6"}}},
    {"table": "d6", "rows": {"1": {"foes": "ogre"}, "2..3": {"do": {"add": {"gold": -1}}}}},
    {"foes": {"skeleton": 2, "ghoul": 1}},
    {"rest": "full", "revive": True, "refresh": True},
]


def _check_campaign(result: sim.Result) -> None:
    found = result.summary.row(0, named=True)
    assert found["trials"] == 1_000_000
    other_dice = sim.run(CAMPAIGN, trials=20_000, seed=1).summary["win"][0]
    assert abs(found["win"] - other_dice) < 0.018  # five standard errors


def _days(days: int, trials: int = _TRIALS) -> float:
    """The seconds of a whole run, with its loading and tracing."""
    adventure = {"heroes": ["Varl", "Sable", "Odo", "Wren"], "counters": {"gold": 0}}
    scenario = {
        "include": str(SCENARIOS / "goblin-warrens.yaml"),
        "adventure": adventure | {"steps": _A_DAY * days},
    }
    forget_programs()
    seconds, result = timed(lambda: sim.run(scenario, trials=trials, threads=1))
    assert result.tables["steps"]["entered"][-1] > 0.8
    return seconds


def races() -> Iterator[Race]:
    if sys.platform == "linux":  # where a process can tell its peak memory
        arguments = ["run", str(CAMPAIGN)]
        yield from races_of("the whole campaign", arguments, _check_campaign, Cost(60, 1000))
    contenders = {"14 steps": partial(_days, 2), "140 steps": partial(_days, 20)}
    yield Race("a campaign ten times as long", "s", contenders, {"140 steps": Target(high=12)}, 3)
