"""The options that every study shares, checked."""

import hashlib
import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from sim.analysis.intervals import Z95
from sim.errors import Place, Problem, ScenarioError
from sim.scenario.syntax import limits, scalars

R = TypeVar("R")
DEFAULT_TRIALS = 1_000_000


class Under(NamedTuple):
    """As `out`: a folder under this one, named after the scenario and the run's hash."""

    parent: Path


Out: TypeAlias = str | os.PathLike[str] | Under | None
Number: TypeAlias = int | float | str


class Options(NamedTuple):
    """How a study is played and where it is saved."""

    trials: int  # the most, when sampling can stop early
    precision: float | None
    seed: int
    exact: bool
    threads: int
    scheduler: str | None
    out: Out
    force: bool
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
        """The same with another seed for each `draw`, to confirm what a search has picked."""
        digest = hashlib.sha256(f"{self.seed} {draw}".encode()).digest()
        return self._replace(seed=int.from_bytes(digest[:8]))

    @property
    def fixed_trials(self) -> int:
        """For paired studies, which can't stop some cells early: enough for any share."""
        return math.ceil((Z95 / self.precision / 2) ** 2) if self.precision else self.trials


def option(name: str, read: Callable[..., R], value: object, *arguments: object) -> R:
    """`read(value, *arguments)`, whose ValueError becomes an error about the option."""
    try:
        return read(value, *arguments)
    except ValueError as error:
        raise ScenarioError(Problem(str(error), place=Place(f"--{name}"))) from None


def read_seed(seed: Number) -> int:
    return option("seed", scalars.whole, seed, 0, 2**64 - 1)


def read_options(
    trials: Number | None,
    precision: Number | None,
    seed: Number,
    method: str,
    threads: Number | None,
    scheduler: str | None,
    out: Out,
    force: bool,
) -> Options:
    if trials is not None and precision is not None:
        raise ScenarioError("give --trials or --precision, not both")
    if trials is None:
        trials = DEFAULT_TRIALS if precision is None else limits.TRIALS
    return Options(
        trials=option("trials", scalars.whole, trials, 1, limits.TRIALS),
        precision=None if precision is None else option("precision", _precision, precision),
        seed=read_seed(seed),
        exact=option("method", scalars.choice, method, ("sample", "exact"), "method") == "exact",
        threads=_cores() if threads is None else option("threads", scalars.whole, threads, 1, 1024),
        scheduler=scheduler,
        out=out,
        force=force,
        began=time.monotonic(),
    )


def _precision(value: object) -> float:
    precision = scalars.real(value)
    if not 1e-5 <= precision < 0.5:
        raise ValueError(f"must be from 0.001% to under 50%, such as 0.1%, not {value}")
    return precision


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
