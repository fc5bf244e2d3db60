"""Tasks and fights against outside answers."""

import math

import pytest

import sim
from benchmarks.builds import SPECIALTIES
from benchmarks.peers.exact import Fighter, icepool_duel, icepool_on_the_weakest, icepool_rolls
from tests.support import HERO, VARL, assert_mean, assert_share, exact, fight, refusal, row

TRIALS = 200_000
WEAKEST = {"tactics": {"heroes": "weakest", "foes": "weakest"}}


def assert_duel(scenario, hero, foe):
    ends = icepool_duel(hero, foe, icepool_rolls())
    solved, sampled = exact(scenario), row(scenario, trials=TRIALS)
    for name, stand in {
        "win": (True, False),
        "loss": (False, True),
        "both_fall": (False, False),
    }.items():
        truth = float(ends.map(lambda end: (end[0] > 0, end[1] > 0), star=False).probability(stand))
        assert solved[name] == pytest.approx(truth, abs=1e-8)
        assert_share(sampled[name], truth, TRIALS)


@pytest.mark.parametrize(
    ("sheet", "hero"),
    [
        (HERO, Fighter(3, 1)),
        (VARL, Fighter(3, 1, bonus=1, wild="hit")),
        ({"dice": 4, "armor": "chain", "shield": True}, Fighter(4, 3)),
        ({"dice": 6, "wounds": 2}, Fighter(4)),
        (VARL | {"weapon": "normal"}, Fighter(3, 1)),
    ],
)
def test_duels(sheet, hero):
    assert_duel(fight(sheet, HERO), hero, Fighter(3, 1))


@pytest.mark.parametrize("name", SPECIALTIES)
def test_specialties(name):
    ours, theirs = SPECIALTIES[name]
    scenario = fight(HERO | {"specialties": name}, HERO, specialties={name: ours})
    assert_duel(scenario, theirs(Fighter(3, 1)), Fighter(3, 1))


@pytest.mark.parametrize(
    ("rules", "hero", "foe"),
    [
        (
            {"wounds": "keep_dice"},
            Fighter(3, 1, 1, wild="hit", ignores_wounds=True),
            Fighter(3, 1, ignores_wounds=True),
        ),
        ({"bonus_die": "hit_point"}, Fighter(4, 1, wild="hit"), Fighter(3, 1)),
        ({"armor": {"leather": 2}}, Fighter(3, 2, 1, wild="hit"), Fighter(3, 2)),
    ],
)
def test_rulings(rules, hero, foe):
    assert_duel(fight(VARL, HERO, rules=rules), hero, foe)


def test_four_against_six_on_the_weakest():
    scenario = fight(heroes=4, foes=6, how=WEAKEST)
    truth = icepool_on_the_weakest(Fighter(3, 1), 4, Fighter(2, 1), 6)
    assert exact(scenario)["win"] == pytest.approx(truth, abs=1e-8)
    assert_share(row(scenario, trials=TRIALS)["win"], truth, TRIALS)


@pytest.mark.parametrize(("dice", "needed"), [(1, 1), (3, 1), (3, 2), (5, 6)])
def test_tasks_are_binomial(dice, needed):
    scenario = {
        "combatants": {"varl": VARL | {"dice": dice}},
        "task": {"who": "varl", "successes": needed},
    }
    truth = sum(math.comb(dice, hits) for hits in range(needed, dice + 1)) / 2**dice
    sampled = row(scenario, trials=TRIALS)
    assert exact(scenario)["success"] == pytest.approx(truth)
    assert_share(sampled["success"], truth, TRIALS)
    assert_mean(sampled["successes_mean"], dice / 2, math.sqrt(dice) / 2, TRIALS)


@pytest.mark.parametrize(("tags", "mean"), [("locks", 4 * 4 / 6), ("force", 3 / 2)])
def test_a_task_specialty_needs_its_tag(tags, mean):
    scenario = {
        "specialties": {"picks": {"bonus_dice": 1, "wild": "hit", "when": {"task": "locks"}}},
        "combatants": {"wren": {"dice": 3, "specialties": "picks"}},
        "task": {"who": "wren", "tags": tags},
    }
    assert exact(scenario)["successes_mean"] == pytest.approx(mean)


@pytest.mark.parametrize("target", ["spread", "weakest", "strongest", "first", "random"])
def test_mirror_matches_are_even(target):
    tactics = {"tactics": {"heroes": target, "foes": target}}
    found = row(fight(VARL, VARL, 3, 3, tactics), trials=TRIALS)
    assert_mean(found["win"] - found["loss"], 0, math.sqrt(found["win"] + found["loss"]), TRIALS)


def test_a_full_rest_makes_the_fights_of_an_adventure_independent():
    once, steps = (
        exact(fight(HERO, HERO))["win"],
        [{"foes": "foe"}, {"rest": "full"}, {"foes": "foe"}],
    )
    scenario = {
        "combatants": {"hero": HERO, "foe": HERO},
        "adventure": {"heroes": "hero", "steps": steps},
    }
    passed = sim.run(scenario, method="exact").tables["steps"]["passed"]
    assert passed.to_list() == pytest.approx([once, once, once**2])


def test_a_fight_too_large_to_solve_points_to_sampling():
    assert "--method sample" in refusal(fight(heroes=12, foes=18), method="exact")
