"""The options that every study shares."""

import hashlib
import math
import os
import threading
import time
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from sim.analysis.intervals import Z95
from sim.catalog import Study
from sim.errors import Place, ScenarioError
from sim.execution.progress import Progress
from sim.scenario.loading.axes import Assignments, given
from sim.scenario.schema.studies import LEVELS
from sim.scenario.syntax import limits, scalars

R = TypeVar("R")


class Under(NamedTuple):
    """As `out`: a folder under this one, named after the scenario and the run's hash."""

    parent: Path


Out: TypeAlias = str | os.PathLike[str] | Under | None
Number: TypeAlias = int | float | str


class Options(NamedTuple):
    """How a study is played, where it is saved, and who watches it."""

    trials: int  # the most, when sampling can stop early
    precision: float | None
    by_default: bool  # Neither the trials nor the precision was given.
    seed: int
    exact: bool
    threads: int
    scheduler: str | None
    out: Out
    force: bool
    progress: Progress | None
    cancel: threading.Event | None  # Once it is set, the study stops with CancelledError.
    began: float  # on the monotonic clock

    def record(self) -> dict[str, Any]:
        """The options that decide the numbers. Threads and clusters don't."""
        if self.exact:
            return {"method": "exact", "seed": None, "trials": None, "precision": None}
        trials = None if self.precision else self.trials
        return {
            "method": "sample",
            "seed": self.seed,
            "trials": trials,
            "precision": self.precision,
        }

    def with_fresh_dice(self, draw: int = 1) -> "Options":
        """These options with another seed for each `draw`, to confirm what a search picked."""
        digest = hashlib.sha256(f"{self.seed} {draw}".encode()).digest()
        return self._replace(seed=int.from_bytes(digest[:8]))

    @property
    def fixed_trials(self) -> int:
        """Enough trials for any share to reach the precision, where all must play as many."""
        return math.ceil((Z95 / self.precision / 2) ** 2) if self.precision else self.trials


def option(name: str, read: Callable[..., R], value: object, *arguments: object) -> R:
    """`read(value, *arguments)`, whose ValueError becomes an error about the option."""
    try:
        return read(value, *arguments)
    except ValueError as error:
        raise ScenarioError.at(Place(f"--{name}"), str(error)) from None


def read_seed(seed: Number) -> int:
    return option("seed", scalars.whole, seed, 0, 2**64 - 1)


def with_level(set: Assignments, play: str | None) -> Assignments:
    """The option `play` is short for a last `set`, so records and replays need know only that."""
    if play is None:
        return set
    level = option("play", scalars.choice, play, LEVELS, "level")
    return [*given(set, "--set"), {"play.heroes": level}]


def read_options(
    study: Study,
    *,
    trials: Number | None = None,
    precision: Number | None = None,
    seed: Number = 0,
    method: str = "sample",
    threads: Number | None = None,
    scheduler: str | None = None,
    out: Out = None,
    force: bool = False,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> Options:
    """Check the options as a user gives them, and fill in the study's defaults."""
    if trials is not None and precision is not None:
        raise ScenarioError("give --trials or --precision, not both")
    by_default = trials is None and precision is None
    if by_default:
        precision = study.default_precision
    if trials is None:
        trials = study.default_trials if precision is None else limits.TRIALS
    return Options(
        trials=option("trials", scalars.whole, trials, 1, limits.TRIALS),
        precision=None if precision is None else option("precision", _precision, precision),
        by_default=by_default,
        seed=read_seed(seed),
        exact=option("method", scalars.choice, method, ("sample", "exact"), "method") == "exact",
        threads=_cores() if threads is None else option("threads", scalars.whole, threads, 1, 1024),
        scheduler=scheduler,
        out=out,
        force=force,
        progress=progress,
        cancel=cancel,
        began=time.monotonic(),
    )


SHARED_KEYWORDS = {n: k for n, k in signature(read_options).parameters.items() if n != "study"}


def _precision(value: object) -> float:
    precision = scalars.real(value)
    if not 1e-5 <= precision < 0.5:
        raise ValueError(f"must be from 0.001% to under 50%, such as 0.1%, not {value}")
    return precision


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
