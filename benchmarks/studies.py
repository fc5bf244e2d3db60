"""Races of whole questions: sweeps, comparisons, exact answers and saved trials."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow.parquet as pq

import sim
from benchmarks import builds
from benchmarks.peers import exact
from benchmarks.peers.exact import Fighter
from benchmarks.race import CLOSE_ROUNDS, Contender, Race, Target, timed
from benchmarks.workloads import DUEL, EXPLODING, GOBLIN, HERO, POOL, WEAKEST, Workload
from sim.engine.oracle.compile.programs import forget_programs
from sim.store.journal import writer_options


def duel_sweep(cells: int) -> dict[str, str]:
    """Cell 0 is the plain duel. Ratings go up to 12, so most cells are longer fights than that."""
    paths = ("hero.dice", "goblin.dice", "hero.armor", "goblin.armor")
    values = ("3..12", "2..11", "1..10", "1..10")
    sweep = {f"combatants.{path}": text for path, text in zip(paths, values, strict=True)}
    return {"rules.max_turns": f"100..{99 + cells // 10_000}"} | sweep


def races() -> Iterator[Race]:
    yield _larger_sweep()
    yield _threaded_sweep()
    yield _comparison()
    yield from _solving()
    yield _saving()


def _afresh(work: Callable[[], float]) -> Contender:
    """Wildkeep remembers the programs that it has traced, which would flatter a second round."""

    def cost() -> float:
        forget_programs()
        return work()

    return cost


def _sweep(axes: dict[str, str], threads: int, trials: int = 10_000) -> Contender:
    return _afresh(lambda: DUEL.run(threads, trials=trials, sweep=axes)[0])


def _larger_sweep() -> Race:
    contenders = {f"{cells:,} cells": _sweep(duel_sweep(cells), 2) for cells in (10_000, 100_000)}
    targets = {"100,000 cells": Target(high=12)}
    return Race("a larger sweep", "s", contenders, targets, 3, warm_up=False)


def _threaded_sweep() -> Race:
    axes = {path: values for path, values in duel_sweep(10_000).items() if path.endswith("dice")}
    contenders = {"two threads": _sweep(axes, 2, 10**6), "one thread": _sweep(axes, 1, 10**6)}
    targets = {"one thread": Target(low=1.8)}
    name = "threads, 100 cells of a million"
    return Race(name, "s", contenders, targets, CLOSE_ROUNDS, warm_up=False)


def _comparison() -> Race:
    answers = np.array(builds.by_icepool())

    def ours(**options: Any) -> float:
        seconds, result = timed(lambda: sim.compare(builds.SCENARIO, threads=1, **options))
        found = builds.table_of(result)
        allowed = 5 * 0.5 / np.sqrt(options.get("trials", np.inf)) + 1e-9
        np.testing.assert_allclose(found, answers, atol=allowed)
        return seconds

    contenders = {
        "icepool": lambda: timed(builds.by_icepool)[0],
        "Wildkeep, 100,000 fights each": _afresh(partial(ours, trials=100_000)),
        "Wildkeep, exact": _afresh(partial(ours, method="exact")),
    }
    targets = dict(zip(list(contenders)[1:], (Target(high=0.5), Target(high=0.2)), strict=True))
    return Race("45 builds, 5 opponents", "s", contenders, targets, 5)


def _solving() -> Iterator[Race]:
    hero, goblin = Fighter(*HERO), Fighter(*GOBLIN)
    peers: list[tuple[Workload, dict[str, Callable[[], float]]]] = [
        (
            POOL,
            {"icepool": lambda: exact.icepool_pool(7, 4), "dyce": lambda: exact.dyce_pool(7, 4)},
        ),
        (EXPLODING, {"icepool": lambda: exact.icepool_pool(20, 10, 10, explosions=9)}),
        (
            DUEL,
            {
                "icepool": lambda: exact.icepool_wins([hero], [goblin])[0][0],
                "dyce": lambda: exact.dyce_duel(hero, goblin),
            },
        ),
        (WEAKEST, {"icepool": lambda: exact.icepool_on_the_weakest(hero, 4, goblin, 6)}),
    ]
    for workload, solvers in peers:
        contenders = {"Wildkeep": _afresh(partial(_solve, workload))}
        contenders |= {name: partial(_answer, workload, solve) for name, solve in solvers.items()}
        yield Race(f"exact, {workload.name}", "ms", contenders, {}, 5)


def _solve(workload: Workload) -> float:
    return 1000 * workload.run(method="exact")[0]


def _answer(workload: Workload, solve: Callable[[], float]) -> float:
    seconds, found = timed(solve)
    workload.check(found)
    return 1000 * seconds


def _saving() -> Race:
    trials = 8_000_000
    with tempfile.TemporaryDirectory() as folder:
        saved = sim.run(DUEL.scenario, trials=trials, save_trials=True, out=folder)
        table = pq.read_table(f"{saved.folder}/trials", read_dictionary=["outcome"])

    def ours() -> float:
        with tempfile.TemporaryDirectory() as folder:
            return DUEL.run(trials=trials, save_trials=True, out=folder)[0] / trials * 1e9

    def pyarrow_alone() -> float:
        with tempfile.TemporaryDirectory() as folder:
            options = writer_options(table.schema.names)
            seconds, _ = timed(lambda: pq.write_table(table, f"{folder}/t.parquet", **options))
        return seconds / len(table) * 1e9

    contenders = {"PyArrow alone, given the table": pyarrow_alone, "Wildkeep": ours}
    return Race("saving trials", "ns a row", contenders, {"Wildkeep": Target(high=2)}, 5)
