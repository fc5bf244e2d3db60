"""Cells that share a table must get what each would get alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import sim
from sim.analysis.figures import measures_of
from sim.engine import dispatch
from sim.engine.measures import Measure
from sim.engine.oracle.compile.merging import within
from sim.engine.oracle.compile.shape import shape_of
from sim.engine.runtime.halt import new_halt
from sim.engine.runtime.tally import merged as in_order
from sim.scenario.cells import Cells
from tests.dungeons import dungeon
from tests.strategies import fights
from tests.support import EXAMPLES, fight


def assert_together_as_alone(scenario, sweep, trials):
    cells = Cells(scenario, sweep=sweep)
    plans = [cell.plan for cell in cells]
    for keep in ((), measures_of(plans, cells.first.scenario.kind)):
        together = dispatch.sample_each(plans, 5, trials, new_halt(), keep)
        for plan, found in zip(plans, together, strict=True):
            alone = dispatch.sample(plan, 5, trials, new_halt(), keep)
            assert_array_equal(found.tally, alone.tally)
            for measure in keep:
                assert_array_equal(found.rows[measure], alone.rows[measure])


@settings(max_examples=25)
@given(fights(most_a_side=3, most_dice=3), st.integers(1, 3000))
def test_random_fights(scenario, trials):
    sweep = {"combatants.a.dice": "6..7", "combatants.c.armor": "0..2"}
    assert_together_as_alone(scenario, sweep, range(77, 77 + trials))


ARMOR = {"combatants.hero.armor": "0..3"}
CASES = {
    "several batches a cell": (fight(), ARMOR, range(70_001)),
    "more cells than a table takes": (
        fight(),
        ARMOR | {"combatants.foe.armor": "0..15"},
        range(7000),
    ),
    "across 2**32": (fight(), ARMOR, range(2**32 - 50, 2**32 + 50)),
    "wide lanes": (fight({"dice": 200}, {"dice": 200}), ARMOR, range(301)),
    "max_turns": (fight(), {"rules.max_turns": "1..3"}, range(500)),
    "volleys": (fight({"dice": 2, "weapon": "ranged"}), {"fight.volleys": "0..3"}, range(500)),
    "a task": (EXAMPLES / "force-a-door.yaml", {"combatants.Varl.dice": "1..8"}, range(999)),
    "pools": ({"pool": {"roll": 4, "keep": 2}}, {"pool.keep": "1..3"}, range(500)),
}


@pytest.mark.parametrize("case", CASES)
def test_the_edges(case):
    assert_together_as_alone(*CASES[case])


def test_amounts_are_numbers_and_each_is_read_from_its_own_place(here):
    specialties = {
        "rage": {"bonus_dice": 4, "armor": 4, "uses": 4},
        "bolt": {"trigger": "turn_start", "to": "enemies", "roll": 4, "wound": "roll_hits > 2"},
    }
    hero = {"dice": 9, "specialties": ["rage"], "healing": {"uses": 4, "dice": 4, "at": 4}}
    scenario = fight(hero, {"dice": 9, "specialties": ["rage", "bolt"]}, specialties=specialties)
    paths = [f"specialties.rage.{key}" for key in specialties["rage"]] + ["specialties.bolt.roll"]
    paths += [f"combatants.hero.healing.{key}" for key in ("uses", "dice", "at")]
    sweep = dict.fromkeys(paths, "4..5")
    assert len({shape_of(cell.plan) for cell in Cells(scenario, sweep=sweep)}) == 1
    for path in paths:
        changed = {"set": {path: 5}}
        played = sim.run(
            scenario, trials=12, save_trials=True, out=here / path, **changed
        ).trials.collect()
        told = [len(sim.replay(scenario, trial=trial, **changed).turns) for trial in range(12)]
        assert played["turns"].to_list() == told


@pytest.mark.parametrize("bonus_die", ["pool", "hits_only"])
@pytest.mark.parametrize("who", ["bandit", "goblin"])
def test_merged_specialties_share_a_shape_and_change_no_tally(who, bonus_die):
    names = ["parry", "smite", "second_wind", "charge", "keen_edge", "lucky", "tough", "berserk"]
    builds = [[], *([name] for name in names), ["smite", "parry"], ["parry", "smite", "lucky"]]
    sweep = {f"combatants.{who}.specialties": builds, "fight.tactics.foes.flee_at": [2, 7]}
    changes = {"rules.bonus_die": bonus_die, "fight.heroes": ["Odo", "bandit", "Sable"]}
    cells = Cells(EXAMPLES / "party-fight.yaml", changes, sweep)
    plans = [cell.plan for cell in cells]
    merged = dispatch.made_alike(plans, 500)
    assert len(set(dispatch.batch_keys(merged))) == 1
    together = dispatch.sample_each(merged, 5, range(500), new_halt())
    for plan, found in zip(plans, together, strict=True):
        assert_array_equal(found.tally, dispatch.sample(plan, 5, range(500), new_halt()).tally)
    assert list(dispatch.made_alike(plans, 10**6)) == plans


def lone_fight(scenario, heroes, foes):
    fight = {key: value for key, value in scenario["fight"].items() if key != "allies"}
    return Cells(scenario | {"fight": fight | {"heroes": heroes, "foes": {"d": foes}}}).first.plan


@pytest.mark.parametrize("seeds", [range(2, 5), pytest.param(range(5, 12), marks=pytest.mark.slow)])
def test_empty_places_change_no_figure_of_a_fight(seeds):
    shared = 0
    for seed in seeds:
        scenario = dungeon(seed, steps=0)
        plan, larger = lone_fight(scenario, ["a", "b"], 2), lone_fight(scenario, list("abc"), 4)
        padded = within(plan, larger)
        if padded is not plan:
            shared += 1
            found = [
                dispatch.sample(p, seed, range(2000), new_halt()).tally for p in (plan, padded)
            ]
            assert_array_equal(*(in_order([t[t[:, 0] <= max(Measure)]]) for t in found), seed)
    assert shared
