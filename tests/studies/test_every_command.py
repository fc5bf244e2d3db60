"""Whatever `check` calls valid, every command that the file is for accepts."""

import pytest

import sim
from tests.dungeons import dungeon

pytestmark = pytest.mark.slow
QUICK = {"trials": 50, "threads": 1}


def assert_accepted(scenario):
    hero = (scenario.get("fight") or scenario["adventure"])["heroes"][0]
    scenario |= {"builds": {"for": hero, "pick": 1, "from": ["gift_a", "gift_b", "gift_c"]}}
    assert sim.check(scenario, **QUICK).info["met"]
    result = sim.run(scenario, detail=True, **QUICK)
    assert sim.replay(scenario).outcome
    for study in (sim.compare, sim.rulings):
        assert len(study(scenario, **QUICK).summary)
    tuned = sim.tune(scenario, sweep="rules.max_turns=1..2", goal="win=..50%", **QUICK)
    assert len(tuned.summary) == 2
    assert sim.diff(scenario, scenario, **QUICK).tables["settings"].is_empty()
    assert (sim.diff(scenario, result.info["scenario"], **QUICK).summary["change"] == 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_random_dungeon(seed):
    assert_accepted(dungeon(seed, most_a_side=2, most_groups=1))
