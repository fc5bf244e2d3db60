"""The race of --watch: from saving a file to its answer, against running the command again."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import sim
from benchmarks.processes import run_duel
from benchmarks.race import Race, Target, timed
from benchmarks.workloads import DUEL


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


def races() -> Iterator[Race]:
    contenders = {"sim run": lambda: run_duel().seconds, "--watch": save_to_answer}
    yield Race("from a save to its answer", "s", contenders, {"--watch": Target(high=1 / 3)})
