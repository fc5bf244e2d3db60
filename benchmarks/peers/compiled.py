"""The C baseline, built for this processor."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

COMPILER = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")


@cache
def _built() -> tempfile.TemporaryDirectory[str]:
    folder, source = tempfile.TemporaryDirectory(), Path(__file__).with_name("baseline.c")
    command = [str(COMPILER), "-O3", "-march=native", "-o", f"{folder.name}/baseline", str(source)]
    subprocess.run(command, check=True)
    return folder


def c_baseline(mode: str, trials: int) -> tuple[float, float]:
    """Its own count of processor seconds, which leaves out starting it, and its answer."""
    output = subprocess.check_output([f"{_built().name}/baseline", mode, str(trials)], text=True)
    rate, answer = map(float, output.split())
    return trials / rate, answer
