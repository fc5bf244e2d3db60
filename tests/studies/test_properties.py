"""What must hold between the studies, on random scenarios that use the whole language."""

import pytest

import sim
from tests.dungeons import dungeon

TRIALS = 2000


def lone_fight(seed):
    return dungeon(seed, most_a_side=2, most_dice=4, most_groups=2, steps=0)


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(k, marks=pytest.mark.slow) for k in range(quick, slow))]


@pytest.mark.parametrize("seed", seeds(2, 10))
def test_a_round_robin_does_not_depend_on_the_order_of_its_builds(seed):
    scenario = lone_fight(seed)
    scenario["fight"]["heroes"] = "a"
    names = [f"gift_{member}" for member in "abc"]

    def duels(order):
        named = {name: {"specialties": [name], "traits": []} for name in order}
        asked = scenario | {"builds": {"for": "a", "named": named}, "play": "as_written"}
        table = sim.compare(asked, round_robin=True, trials=TRIALS).tables["round_robin"]
        return {(one, other): win for one, other, win in table["build", "opponent", "win"].rows()}

    assert duels(names) == duels(names[::-1])


@pytest.mark.parametrize("seed", seeds(2, 8))
def test_ratings_equal_a_linear_scan(seed):
    """With fixed trials both meet the same dice, so they must agree even on a close call."""
    scenario = lone_fight(seed)
    scenario["fight"] |= {"heroes": "a", "foes": "d"}
    scenario["combatants"]["a"] |= {"dice": 6, "armor": 1}
    scenario["rules"]["max_turns"] = 6
    if seed % 2:  # Without specialties, the search may skip counts.
        for sheet in scenario["combatants"].values():
            sheet |= {"specialties": [], "traits": [], "healing": None}
    asked = {"monsters": ["d"], "sizes": 1, "win": "30%"}
    (most,) = sim.ratings(
        scenario | {"ratings": asked, "play": "as_written"}, trials=TRIALS
    ).summary["most"]
    sweep = {"fight.foes.d": f"1..{most + 1}"}
    shuffled = {"fight.tactics.heroes.order": "shuffled"}
    wins = sim.run(scenario, set=shuffled, sweep=sweep, trials=TRIALS).summary["win"]
    assert (wins[:most] >= 0.3).all()
    assert wins[most] < 0.3


def test_what_balance_passes_check_passes():
    met = []
    for seed in range(8):
        scenario = lone_fight(seed)
        scenario["fight"] |= {"heroes": "a", "foes": "d"}
        scenario |= {"sweep": {"fight.foes": ["d", "e"]}, "expect": {"win": "40%.."}}
        found = sim.balance(scenario, sweep="combatants.a.dice=4,8,15", trials=TRIALS).info
        checked = sim.check(scenario, set=found["changes"], trials=20 * TRIALS).info
        assert checked["met"] or not found["met"], seed
        met.append(found["met"] and bool(found["changes"]))
    assert any(met)
