"""A large fight takes seconds to trace, so no turn is traced twice."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import sim
from sim.engine import dispatch
from sim.engine.oracle.compile import programs, turns
from sim.engine.runtime.halt import new_halt
from sim.scenario.cells import Cells
from tests.support import EXAMPLES, fight


@pytest.fixture
def turns_traced(monkeypatch):
    traced, real = [], turns.play_turn

    def slow_turn(*arguments):
        traced.append(1)
        time.sleep(0.05)  # so that other threads ask meanwhile
        return real(*arguments)

    programs.forget_programs()
    monkeypatch.setattr(turns, "play_turn", slow_turn)
    return traced


def play(plan):
    return dispatch.sample(plan, 0, range(10), new_halt())


def test_threads_share_one_trace(turns_traced):
    plan = Cells(fight(heroes=2, foes=3)).first.plan
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(play, [plan] * 8))
    assert len(turns_traced) == 1


def test_equal_fights_share_one_trace(turns_traced):
    adventure = {"heroes": {"hero": 2}, "steps": [{"foes": {"foe": 2}}, {"rest": 1}] * 10}
    play(Cells({"combatants": fight()["combatants"], "adventure": adventure}).first.plan)
    assert len(turns_traced) == 1


def test_a_sweep_of_specialties_is_traced_once_though_its_sides_are_shuffled(turns_traced):
    names = [[name] for name in ("parry", "charge", "last_stand", "tough")]
    sweep = {"combatants.Varl.specialties": names}
    sim.run(EXAMPLES / "party-fight.yaml", sweep=sweep, trials=10)
    assert len(turns_traced) == 1
