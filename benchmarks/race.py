"""A race: contenders take turns at one workload, and each is compared with the first."""

import gc
import math
import time
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias, TypeVar

import polars as pl

R = TypeVar("R")
Contender: TypeAlias = Callable[[], float]  # does the work, checks the answer, and returns its cost
CLOSE_ROUNDS = 15  # for ratios that lie nearer to their targets than one round's noise


class Target(NamedTuple):
    """Bounds on a contender's cost as a multiple of the first one's, or else on the cost itself."""

    low: float = 0
    high: float = math.inf
    absolute: bool = False


class Race(NamedTuple):
    workload: str
    unit: str
    contenders: Mapping[str, Contender]
    targets: Mapping[str, Target]
    rounds: int = 7
    warm_up: bool = True


def timed(work: Callable[[], R]) -> tuple[float, R]:
    gc.collect()
    began = time.perf_counter()
    answer = work()
    return time.perf_counter() - began, answer


def run_race(race: Race) -> pl.DataFrame:
    """A row for each contender in each round. Taking turns spreads a busy spell over them all."""
    for contender in race.contenders.values() if race.warm_up else ():
        contender()
    rows = []
    for number in range(race.rounds):
        costs = {name: contender() for name, contender in race.contenders.items()}
        first = next(iter(costs.values()))
        rows += [
            {
                "workload": race.workload,
                "contender": name,
                "unit": race.unit,
                "round": number,
                "cost": float(cost),
                "ratio": cost / first,
                **{k: float(v) for k, v in race.targets.get(name, Target())._asdict().items()},
            }
            for name, cost in costs.items()
        ]
    return pl.DataFrame(rows).cast({"absolute": pl.Boolean})


def medians(rounds: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """A row a contender. `spread` is half the range of its rounds, relative to their median."""
    cost = pl.col("cost")
    table = (
        pl.concat(rounds)
        .group_by("workload", "contender", "unit", "low", "high", "absolute", maintain_order=True)
        .agg(
            cost.median(),
            pl.col("ratio").median(),
            spread=(cost.max() - cost.min()) / 2 / cost.median(),
        )
    )
    judged = pl.when("absolute").then("cost").otherwise("ratio")
    return table.with_columns(met=judged.is_between("low", "high"))
