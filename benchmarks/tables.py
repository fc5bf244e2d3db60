"""Medians as Markdown, under the machine and the versions that they were measured with."""

import math
import os
import platform
import re
import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.peers.compiled import COMPILER
from sim.engine.runtime.jit import target

_INSTRUCTIONS = ("avx2", "avx512bw", "neon", "aes", "vaes")
_PACKAGES = ("wildkeep", "numba", "numpy", "polars", "pyarrow", "d20", "icepool", "dyce")


def machine() -> str:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    versions = [f"Python {platform.python_version()}", *(f"{p} {version(p)}" for p in _PACKAGES)]
    if COMPILER:
        versions += subprocess.check_output([COMPILER, "--version"], text=True).splitlines()[:1]
    else:
        versions.append("no C compiler, so no C baseline")
    vectors = ", ".join(filter(target().has, _INSTRUCTIONS)) or "no extensions"
    host = f"{processor} with {vectors}, {os.cpu_count()} cores, {platform.system()}"
    return f"{host}. {', '.join(versions)}."


def by_contender(medians: pl.DataFrame) -> str:
    rows, last = [], None
    for row in medians.iter_rows(named=True):
        first, last = row["workload"] != last, row["workload"]
        ratio = "" if first else f"{_rounded(row['ratio'])}×"
        rows.append(
            [row["workload"] if first else "", row["contender"], _cost(row), ratio, _target(row)]
        )
    return _markdown(["Workload", "Contender", "Median and spread", "To the first", "Target"], rows)


def old_and_new(medians: pl.DataFrame) -> str:
    news, olds = (medians.gather_every(2, side).rows(named=True) for side in (0, 1))
    rows = []
    for old, new in zip(olds, news, strict=True):
        change = 1 / old["ratio"] - 1
        verdict = "slower" if change > 0 else "faster"
        if abs(change) <= max(old["spread"] + new["spread"], 0.02):
            verdict = "within noise"
        rows.append([old["workload"], _cost(old), _cost(new), f"{change:+.1%}", verdict])
    return _markdown(["Workload", olds[0]["contender"], news[0]["contender"], "Time", ""], rows)


def _markdown(headers: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headers, ["---"] * len(headers), *rows))


def _rounded(value: float) -> str:
    return f"{value:,.{max(2 - math.floor(math.log10(value)), 0)}f}"


def _cost(row: dict[str, Any]) -> str:
    return f"{_rounded(row['cost'])} {row['unit']} ±{row['spread']:.0%}"


def _target(row: dict[str, Any]) -> str:
    if not row["low"] and math.isinf(row["high"]):
        return ""
    bound = f"≥ {row['low']:g}" if row["low"] else f"≤ {row['high']:g}"
    unit = f" {row['unit']}" if row["absolute"] else "×"
    return f"{bound}{unit}: {'met' if row['met'] else '**missed**'}"
