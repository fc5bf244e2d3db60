"""Races of whole processes: start-up, compiling and peak memory."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import sim
from benchmarks.race import Race, Target, timed
from benchmarks.revisions import RELEASE, package_of
from benchmarks.workloads import DUEL, SCENARIOS

# Peak memory is asked of the process itself: what the system tells a parent includes the parent's.
WITH_PEAK = """
import atexit, pathlib, re, sys
from sim.cli.main import main
def peak():
    status = pathlib.Path("/proc/self/status").read_text()
    print(re.search(r"VmHWM:\\s*(\\d+)", status)[1], file=sys.stderr, flush=True)
atexit.register(peak)
main()
"""


class Cost(NamedTuple):
    seconds: float
    messages: str


def run_duel(
    *flags: str, launch: tuple[str, ...] = ("-m", "sim"), cold: bool = False, cwd: str | None = None
) -> Cost:
    """`sim run` as a designer types it, printing its table and saving its folder."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "duel.json"), Path(folder, "out")
        file.write_text(json.dumps(DUEL.scenario))
        command = [sys.executable, *launch, "run", str(file), "--out", str(out), *flags]
        env = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
        seconds, done = timed(
            lambda: subprocess.run(
                command, cwd=cwd, env=env, check=True, capture_output=True, text=True
            )
        )
        row = sim.open_result(out).summary.row(0, named=True)
    DUEL.check(row["win"], row["trials"])
    return Cost(seconds, done.stderr)


def megabytes(*flags: str) -> float:
    return int(run_duel(*flags, launch=("-c", WITH_PEAK)).messages.split()[-1]) / 1024


def _refusing_an_army() -> float:
    """Two hundred a side, with the powers of the Warrens, is far over the limit on tracing."""
    heroes = dict.fromkeys(("Varl", "Sable", "Odo", "Wren", "Mira"), 40)
    foes = dict.fromkeys(("goblin", "ghoul", "giant_spider", "ogre", "goblin_shaman"), 40)
    warrens = str(SCENARIOS / "goblin-warrens.yaml")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "army.json")
        file.write_text(json.dumps({"include": warrens, "fight": {"heroes": heroes, "foes": foes}}))
        command = [sys.executable, "-m", "sim", "run", str(file), "--out", f"{folder}/out"]
        seconds, done = timed(lambda: subprocess.run(command, capture_output=True, text=True))
    assert done.returncode == 2 and "steps of arithmetic" in done.stderr, done.stderr
    return seconds


def _first_run_of_the_release() -> float:
    with package_of(RELEASE) as folder:
        return run_duel(cold=True, cwd=folder).seconds


def _imports() -> float:
    command = [sys.executable, "-c", "import numba, polars, pyarrow.parquet"]
    return timed(lambda: subprocess.run(command, check=True))[0]


def first_run(rounds: int) -> Race:
    contenders = {"now": lambda: run_duel(cold=True).seconds, RELEASE: _first_run_of_the_release}
    targets = {RELEASE: Target(low=1)}
    return Race("first run, with compiling", "s", contenders, targets, rounds, warm_up=False)


def races() -> Iterator[Race]:
    contenders = {"importing Numba, Polars and PyArrow": _imports}
    contenders["sim run"] = lambda: run_duel().seconds
    yield Race("warm start", "s", contenders, {"sim run": Target(high=2)})
    contenders = {"a warm start": lambda: run_duel().seconds, "the refusal": _refusing_an_army}
    yield Race("refusing 200 a side with powers", "s", contenders, {"the refusal": Target(high=3)})
    yield first_run(3)
    if sys.platform != "linux":
        return
    contenders = {
        "ten million trials": lambda: megabytes("--trials", "10M"),
        "a billion trials": lambda: megabytes("--trials", "1e9"),
    }
    targets = {"a billion trials": Target(high=1.1)}
    yield Race("peak memory", "MB", contenders, targets, 3, warm_up=False)
