"""Races of a user's own scenario files: what a trial costs, on one thread and on all."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import sim
from benchmarks.race import Race, timed

_SECONDS = 0.5  # of one run on one thread: long enough that setting it up counts for little
_ROUNDS = 5


def _play(file: Path, trials: int, threads: int | None) -> tuple[float, int]:
    """The seconds, and the trials that were played in all the cells."""
    seconds, result = timed(lambda: sim.run(file, trials=trials, threads=threads))
    return seconds, int(result.summary["trials"].sum())


def _enough_trials(file: Path) -> int:
    trials = 1000
    _play(file, trials, 1)  # The first run also loads the kernels.
    while (seconds := _play(file, trials, 1)[0]) < _SECONDS:
        trials *= min(math.ceil(_SECONDS / seconds), 10)
    return trials


def _nanoseconds(file: Path, trials: int, threads: int | None) -> float:
    seconds, played = _play(file, trials, threads)
    return 1e9 * seconds / played


def races(files: Iterable[Path]) -> Iterator[Race]:
    """Each file as `sim run` plays it, with its sweep. Raises ScenarioError for a bad one."""
    for file in files:
        trials = _enough_trials(file)
        contenders = {
            "one thread": partial(_nanoseconds, file, trials, 1),
            "all threads": partial(_nanoseconds, file, trials, None),
        }
        yield Race(
            f"{file}, {trials:,} trials a cell", "ns a trial", contenders, {}, _ROUNDS, False
        )
