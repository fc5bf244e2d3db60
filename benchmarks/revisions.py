"""Two git revisions at the same workloads. Each runs in its own process, and they take turns."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.race import Race
from benchmarks.workloads import SAMPLED

HERE = Path(__file__).parent
_STOPWATCH = """
import sys
from benchmarks.workloads import SAMPLED
for line in sys.stdin:
    print(SAMPLED[int(line)].sampled()(), flush=True)
"""


@contextmanager
def package_of(revision: str) -> Iterator[str]:
    """A folder with the revision's `sim`. A Python started there finds that one first."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "sim.zip")
        git = ["git", "archive", "-o", str(archive), "--end-of-options", revision, "sim"]
        subprocess.run(git, cwd=HERE.parent, check=True)
        shutil.unpack_archive(archive, folder)
        yield folder


@contextmanager
def _stopwatch(revision: str) -> Iterator["subprocess.Popen[str]"]:
    """The revision's `sim` with today's workloads."""
    with package_of(revision) as folder:
        shutil.copytree(HERE, Path(folder, HERE.name))
        command, pipe = [sys.executable, "-c", _STOPWATCH], subprocess.PIPE
        with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True) as process:
            yield process


def _cost(process: "subprocess.Popen[str]", workload: int) -> float:
    assert process.stdin and process.stdout
    print(workload, file=process.stdin, flush=True)
    if not (line := process.stdout.readline()):
        raise ChildProcessError(f"a revision failed at {SAMPLED[workload].name}")
    return float(line)


def races(old: str, new: str) -> Iterator[Race]:
    with ExitStack() as stack:
        names = {f"old: {old}": old, f"new: {new}": new}
        watches = {name: stack.enter_context(_stopwatch(rev)) for name, rev in names.items()}
        for number, workload in enumerate(SAMPLED):
            contenders = {name: partial(_cost, watch, number) for name, watch in watches.items()}
            yield Race(workload.name, "ns a trial", contenders, {})
