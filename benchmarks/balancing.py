"""Whole balancing commands at their defaults: their seconds, and their peak memory."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import sim
from benchmarks.processes import WITH_PEAK
from benchmarks.race import Race, Target, timed
from benchmarks.workloads import SCENARIOS

PARTIES, RATINGS = SCENARIOS / "warrens-parties.yaml", SCENARIOS / "warrens-ratings.yaml"
DUNGEON = SCENARIOS / "goblin-warrens.yaml"
BUILDS = SCENARIOS / "fighter-builds.yaml"
WARRENS_BUILDS = SCENARIOS / "warrens-builds.yaml"
THREE_PATHS = {
    "combatants.Mira.armor": "none,leather",
    "statuses.blessed.effects.bonus_dice": "1..3",
    "specialties.sneak_attack.bonus_dice": "1..2",
}
SIX_PATHS = {
    "specialties.charge.bonus_dice": "1..4",
    "specialties.parry.armor": "0..3",
    "specialties.tough.toughness": "0..3",
    "specialties.last_stand.bonus_dice": "0..3",
    "specialties.favorite_weapon.bonus_dice": "0..3",
    "specialties.heavy_weapon.bonus_dice": "0..3",
}
SPREAD = 0.40  # Few settings meet it, so most of the search is needed.
_KNACKS = {
    f"knack {k}": {"bonus_dice": k % 4, "armor": k // 4 % 3, "toughness": k // 12}
    for k in range(60)
}
MANY_BUILDS = {  # Each two of 60 specialties make 1,770 builds.
    "specialties": _KNACKS,
    "combatants": {"hero": {"dice": 3}, "ogre": {"dice": 9, "armor": 2}},
    "fight": {"heroes": "hero", "foes": "ogre"},
    "builds": {"for": "hero", "pick": 2, "from": list(_KNACKS)},
}
_MANY_FILE = "many-builds.json"
_NARROW = 0.015  # The parties lie further apart, so something has to change.
_HEROES = ["Varl", "Sable", "Odo", "Wren", "Mira"]
_TRIALS, _SLACK = 100_000, 0.015  # of a plain run that checks a figure: five standard errors


class Cost(NamedTuple):
    seconds: float
    megabytes: float


_USUAL, _AT_BEST = Cost(60, 1000), Cost(120, 1000)


def _win(file: Path, changes: dict[str, Any]) -> float:
    """By `sim run`, on other dice."""
    return float(sim.run(file, set=changes, trials=_TRIALS, seed=1).summary["win"][0])


def _check_parties(result: sim.Result) -> None:
    assert len(result.summary) == 70
    for party in result.summary[[0, 35, 69]].to_dicts():
        heroes = {"adventure.heroes": party["members"]}
        assert abs(party["win_as_written"] - _win(PARTIES, heroes)) < _SLACK
        assert abs(party["win"] - _win(PARTIES, heroes | {"play": "best"})) < 2 * _SLACK


def _check_builds(result: sim.Result) -> None:
    gains = result.summary["win"] - result.summary["win_as_written"]
    assert len(gains) == 20 + 28
    assert gains.to_numpy().min() >= 0 < gains.to_numpy().max()


def _check_balance_at_best(result: sim.Result) -> None:
    assert (result.info["settings"], result.info["levels"]) == (12, {"parties": "at best"})
    (goal,) = result.tables["goals"].to_dicts()
    assert goal["after_most"] < goal["before_most"]


def _check_ratings(result: sim.Result) -> None:
    assert len(result.summary) == 15 * 5
    assert len(result.tables["mixed"]) >= 30
    for row in result.summary.filter(result.summary["most"] > 0).gather_every(18).to_dicts():
        heroes, monster = (2 * _HEROES)[: row["size"]], row["monster"]
        fair, unfair = (
            _win(RATINGS, {"fight.heroes": heroes, "fight.foes": {monster: count}})
            for count in (row["most"], row["most"] + 1)
        )
        assert abs(fair - row["win"]) < _SLACK
        assert fair + _SLACK > 0.75 > unfair - _SLACK


def _check_balance(result: sim.Result) -> None:
    assert (result.info["met"], result.info["settings"]) == (True, 4**6)
    wins = sim.compare(BUILDS, set=result.info["changes"], method="exact").summary["win"]
    assert wins[0] - wins[-1] <= SPREAD


def _check_many_builds(result: sim.Result) -> None:
    assert len(result.summary) == 1770
    best = result.summary.row(0, named=True)
    alone = sim.run(MANY_BUILDS, set={"combatants.hero.specialties": best["specialties"]}, seed=1)
    assert abs(best["win"] - alone.summary["win"][0]) < _SLACK


def _check_play(result: sim.Result) -> None:
    _, as_written, best, _ = result.summary["win"]
    assert best > as_written + _SLACK
    assert abs(best - _win(DUNGEON, result.info["changes"])) < _SLACK


def _cost(arguments: list[str], check: Callable[[sim.Result], None]) -> Cost:
    sim.run(DUNGEON, trials=10)  # Compiling is timed elsewhere.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, _MANY_FILE).write_text(json.dumps(MANY_BUILDS))
        command = [sys.executable, "-c", WITH_PEAK, *arguments, "--out", f"{folder}/out"]
        seconds, done = timed(
            lambda: subprocess.run(command, cwd=folder, check=False, capture_output=True, text=True)
        )
        assert done.returncode in (0, 1), done.stderr  # A goal that can't be met is an answer too.
        check(sim.open_result(f"{folder}/out"))
    return Cost(seconds, int(done.stderr.split()[-1]) / 1024)


def races_of(
    workload: str, arguments: list[str], check: Callable[[sim.Result], None], most: Cost = _USUAL
) -> Iterator[Race]:
    """One run gives both figures."""
    name, cost = f"sim {arguments[0]}", cache(lambda: _cost(arguments, check))
    seconds, megabytes = (Target(high=limit, absolute=True) for limit in most)
    yield Race(workload, "s", {name: lambda: cost().seconds}, {name: seconds}, 1, warm_up=False)
    contenders, targets = {name: lambda: cost().megabytes}, {name: megabytes}
    yield Race(f"{workload}, peak memory", "MB", contenders, targets, 1, warm_up=False)


def races() -> Iterator[Race]:
    if sys.platform != "linux":  # where a process can tell its peak memory
        return
    arguments = ["play", str(DUNGEON)]
    yield from races_of("best play in the dungeon", arguments, _check_play, Cost(12, 1000))
    yield from races_of(
        "70 parties in the dungeon", ["parties", str(PARTIES)], _check_parties, _AT_BEST
    )
    arguments = ["compare", str(WARRENS_BUILDS)]
    yield from races_of("the Warrens' 48 builds at best", arguments, _check_builds, _AT_BEST)
    sweeps = [f"--sweep={path}={values}" for path, values in THREE_PATHS.items()]
    arguments = ["balance", str(PARTIES), "--set=parties.repeats=false", *sweeps]
    arguments.append(f"--goal=parties.spread=..{_NARROW}")
    yield from races_of("balance at best, 3 paths", arguments, _check_balance_at_best, _AT_BEST)
    yield from races_of("15 monsters at 5 sizes", ["ratings", str(RATINGS)], _check_ratings)
    sweeps = [f"--sweep={path}={values}" for path, values in SIX_PATHS.items()]
    arguments = ["balance", str(BUILDS), f"--goal=builds.spread=..{SPREAD}", *sweeps]
    yield from races_of("balance over 6 paths of 4 values", arguments, _check_balance)
    arguments = ["compare", _MANY_FILE, "--trials=100000"]
    yield from races_of("1,770 builds", arguments, _check_many_builds, Cost(60, 700))
