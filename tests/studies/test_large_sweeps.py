"""However a sweep is planned, sorted and batched, each cell has the numbers that it has alone."""

import random
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import sim
from benchmarks import sweeps
from sim.engine.oracle import sampler as oracle
from sim.engine.oracle.compile import programs
from sim.execution import sampler
from sim.scenario import cell_plans
from sim.scenario.cells import Cells
from tests.scenario.test_cell_plans import CAST, CAST_AXES, QUESTIONS
from tests.support import DUEL, assert_same_tables, fight

MIXED = {
    "combatants.hero.armor": [2, 0, 1],
    "combatants.foe.dice": [4, 1, 6, 2],
    "combatants.spare": [{"dice": 1}, {"dice": 2}],
    "rules.max_turns": [2, 300, 50],
}


def assert_as_alone(swept, cell, alone):
    assert swept.tables.keys() == alone.tables.keys()
    for name, table in alone.tables.items():
        found = swept.tables[name].filter(cell=cell).select(table.columns)
        assert_frame_equal(found.drop("cell"), table.drop("cell"), check_exact=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "count"), [("fight", 8), ("adventure", 3), ("task", 3), ("pool", 3)]
)
def test_cells_of_random_sweeps(monkeypatch, kind, count):
    monkeypatch.setattr(cell_plans, "FEW_CELLS", 1)
    monkeypatch.setattr(cell_plans, "SPOT_CHECKS", 2)
    monkeypatch.setattr(sampler, "_BLOCK", 7)
    question, own_axes = QUESTIONS[kind]
    axes = own_axes if kind == "pool" else CAST_AXES | own_axes
    scenario, chooser = CAST | {kind: question}, random.Random(kind)
    while count:
        paths = sorted({chooser.choice(list(own_axes)), *chooser.sample(list(axes), 4)})
        sweep = {path: axes[path] for path in chooser.sample(paths, len(paths))}
        options = {"trials": chooser.choice([1, 64, 333, 5000]), "seed": chooser.randrange(99)}
        options["detail"] = kind in ("fight", "adventure") and chooser.random() < 0.3
        if any(one.startswith(f"{other}.") for one in paths for other in paths):
            continue  # --set would apply a whole and its part in the order given.
        try:
            swept = sim.run(scenario, sweep=sweep, threads=2, **options)
        except sim.ScenarioError:
            continue
        sizes = list(map(len, sweep.values()))
        for cell in chooser.sample(range(len(swept.summary)), 4):
            places = zip(sweep.items(), np.unravel_index(cell, sizes), strict=True)
            settings = {path: values[k] for (path, values), k in places}
            assert_as_alone(swept, cell, sim.run(scenario, set=settings, threads=1, **options))
        count -= 1


@pytest.mark.parametrize("options", [{"trials": 100}, {"precision": "2%"}, {"method": "exact"}])
def test_every_cell_is_as_when_none_is_merged_or_batched(monkeypatch, options):
    scenario = fight()
    scenario["combatants"]["spare"] = {"dice": 1}
    with sweeps.cell_by_cell():
        slowly = sim.run(scenario, sweep=MIXED, **options)
    monkeypatch.setattr(sampler, "_BLOCK", 10)
    assert_same_tables(sim.run(scenario, sweep=MIXED, **options), slowly)


def work_of(setting):
    """How many cells are loaded, how often the engine is called, and how many shapes it traces."""
    sweep = {
        "rules.max_turns": "1..9",
        "combatants.Varl.armor": "0..3",
        "fight.foes.goblin": "1..2",
    }
    programs.forget_programs()
    with (
        patch.object(Cells, "varied", autospec=True, side_effect=Cells.varied) as loads,
        patch.object(oracle, "sample", wraps=oracle.sample) as calls,
        patch.object(programs, "Trace", wraps=programs.Trace) as traces,
        setting(),
    ):
        sim.run(DUEL, sweep=sweep, trials=10, threads=1)
    return np.array([loads.call_count, calls.call_count, traces.call_count])


@pytest.mark.slow
def test_the_fast_paths_are_taken_and_the_gate_can_switch_them_off():
    assert (work_of(nullcontext) <= (36, 4, 2)).all()
    assert (work_of(sweeps.cell_by_cell)[:2] >= 72).all()
    assert (work_of(sweeps.tracing_every_cell) >= 72).all()
