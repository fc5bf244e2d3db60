"""From a change to its answer, under --watch and in the workbench, against `sim run` again."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import sim
from benchmarks.processes import run_duel
from benchmarks.race import Race, Target, timed
from benchmarks.workloads import DUEL, SCENARIOS, Workload
from sim.analysis.figures import FIGURES
from sim.catalog import STUDIES
from sim.execution.jobs import driving
from sim.execution.options import read_options
from sim.execution.sampler import Sampler
from sim.scenario.cells import Cells
from sim.web.changes import read_changes


def _save(file: Path, name: str) -> None:
    """By renaming, as editors do. A new name makes it a new run, which can't be reused."""
    draft = file.with_suffix(".tmp")
    draft.write_text(json.dumps(DUEL.scenario | {"name": name}))
    draft.replace(file)


def _wait_for_answer(watcher: subprocess.Popen[str]) -> None:
    assert watcher.stdout is not None
    if not any(line.startswith("Watching") for line in watcher.stdout):
        raise ChildProcessError("sim run --watch ended without an answer")


def save_to_answer() -> float:
    """The seconds until a watching `sim run` has printed and saved the duel's new answer."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "duel.json"), Path(folder, "out")
        _save(file, "before")
        command = [sys.executable, "-m", "sim", "run", str(file), "--out", str(out), "--watch"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, text=True, **pipes) as watcher:
            try:
                _wait_for_answer(watcher)
                time.sleep(0.5)  # A designer takes longer than this to make an edit.
                seconds, _ = timed(lambda: (_save(file, "after"), _wait_for_answer(watcher)))
            finally:
                watcher.kill()
        result = sim.open_result(out)
    if result.info["title"] != "after":
        raise ChildProcessError("sim run --watch answered the file as it was before the save")
    DUEL.check(result.summary["win"][0], result.summary["trials"][0])
    return seconds


def knob_to_answer(name: str) -> float:
    """The seconds from the request that the page sends for a knob to the first figures back."""
    command = [sys.executable, "-m", "sim", "serve", str(SCENARIOS), "--no-browser", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            assert server.stdout is not None
            address = server.stdout.readline().split()[-1] + "live"

            def ask(changes: dict[str, int]) -> Iterator[bytes]:
                body = json.dumps({"scenario": name, "changes": changes}).encode()
                request = Request(address, body, {"Content-Type": "application/json"})
                return iter(build_opener(ProxyHandler({})).open(request))

            list(ask({}))  # The page has opened, and shown the saved file's answer.
            turn = {"combatants.goblin.dice": 3}
            seconds, first = timed(
                lambda: next(e for e in map(json.loads, ask(turn)) if "figures" in e)
            )
        finally:
            server.kill()
    if not first["figures"][0]["change"].startswith("-"):
        raise ChildProcessError("the workbench didn't show that stronger goblins lower the odds")
    return seconds


def loaded_to_answer(dungeon: Workload, edits: list[dict[str, int]]) -> float:
    """The mean seconds to plan an edit of a loaded dungeon, and to play it 20,000 times."""
    cells = Cells(dungeon.scenario)
    options = read_options(STUDIES["run"], trials=20_000, threads=1)

    def answer(edit: dict[str, int]) -> float:
        sampler = Sampler([cells.varied(read_changes(cells, edit)).plan], options, str)
        with driving(options) as driver:
            driver.play(sampler, 20_000)
        return float(sampler.means(FIGURES["win"]).item())

    seconds, wins = timed(lambda: list(map(answer, edits)))
    for win in wins:
        dungeon.check(win, 20_000)
    return seconds / len(edits)


def _run_seconds(name: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "sim", "run", str(SCENARIOS / name), "--out", out]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))[0]


def races() -> Iterator[Race]:
    contenders = {"sim run": lambda: run_duel().seconds, "--watch": save_to_answer}
    yield Race("from a save to its answer", "s", contenders, {"--watch": Target(high=1 / 3)})
    for title, name in (("duel", "varl-vs-goblin.yaml"), ("dungeon", "goblin-warrens.yaml")):
        contenders = {
            "sim run": partial(_run_seconds, name),
            "sim serve": partial(knob_to_answer, name),
        }
        targets = {"sim serve": Target(high=1 / 10)}
        yield Race(f"from a knob to its first answer, {title}", "s", contenders, targets)
