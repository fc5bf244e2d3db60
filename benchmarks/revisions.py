"""Two revisions at the same jobs. Each runs in its own process, and they take turns."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.jobs import JOBS
from benchmarks.race import Race, Target

HERE = Path(__file__).parent
RELEASE = "3b7a369"
_STOPWATCH = """
import logging, pathlib, sys
from benchmarks.jobs import JOBS, compile_kernels
logging.getLogger("sim").setLevel(logging.ERROR)
compile_kernels()
print("ready", flush=True)
for line in sys.stdin:
    print(JOBS[line.strip()].seconds(pathlib.Path(sys.argv[1])), flush=True)
"""


@contextmanager
def package_of(revision: str) -> Iterator[str]:
    """A folder with the revision's `sim` and examples. A Python started there finds that `sim`."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "sim.zip")
        git = ["git", "archive", "-o", str(archive), "--end-of-options", revision]
        subprocess.run([*git, "sim", "scenarios"], cwd=HERE.parent, check=True)
        shutil.unpack_archive(archive, folder)
        shutil.copytree(HERE, Path(folder, HERE.name))
        yield folder


def _stopwatch(folder: str | Path, scenarios: Path) -> "subprocess.Popen[str]":
    command, pipe = [sys.executable, "-c", _STOPWATCH, str(scenarios)], subprocess.PIPE
    return subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True)


def _cost(process: "subprocess.Popen[str]", job: str) -> float:
    assert process.stdin and process.stdout
    print(job, file=process.stdin, flush=True)
    if not (line := process.stdout.readline()):
        raise ChildProcessError(f"a revision failed at {job}")
    return float(line)


def races(old: str = RELEASE, new: str | None = None) -> Iterator[Race]:
    """The new revision is by default the working tree. Only the release has targets to beat."""
    with ExitStack() as stack:
        before = stack.enter_context(package_of(old))
        after = stack.enter_context(package_of(new)) if new else HERE.parent
        watches = {
            name: stack.enter_context(_stopwatch(folder, Path(before, "scenarios")))
            for name, folder in {f"new: {new}" if new else "now": after, old: before}.items()
        }
        for watch in watches.values():
            assert watch.stdout
            watch.stdout.readline()
        for job, (_, times, rounds) in JOBS.items():
            contenders = {name: partial(_cost, watch, job) for name, watch in watches.items()}
            targets = {RELEASE: Target(low=times)}
            yield Race(job, "s", contenders, targets, rounds, warm_up=rounds > 1)
