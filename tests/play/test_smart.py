"""`target: smart`, and `prefer` at a fork."""

import pytest

import sim

FOLK = {
    "hero": {"dice": 4, "armor": 3},
    "rat": {"dice": 1},
    "bear": {"dice": 5},
    "knight": {"dice": 5, "armor": 3},
}


def first_targets(heroes, foes, weights=None, combatants=None, **more):
    """Whom each hero attacks in the first turn."""
    tactics = {"heroes": {"target": "smart", "weights": weights, "order": "listed"}}
    tactics["foes"] = {"order": "listed"}
    fight = {"heroes": heroes, "foes": foes, "tactics": tactics}
    scenario = {"combatants": FOLK | (combatants or {}), "fight": fight, **more}
    turn = str(sim.replay(scenario)).split("Turn 2")[0]
    lines = [line.strip() for line in turn.splitlines() if " attacks " in line]
    return [
        line.split(" attacks ")[1].split()[0].strip(",.:") for line in lines if "hero" in line[:6]
    ]


def test_smart_avoids_armor_and_wasted_wounds():
    assert first_targets("hero", ["rat", "knight", "bear"]) == ["bear"]


def test_smart_counts_those_who_already_aim():
    assert first_targets({"hero": 2}, ["rat", "cat"], combatants={"cat": {"dice": 1}}) == [
        "rat",
        "cat",
    ]


@pytest.mark.parametrize(
    ("weights", "target"),
    [({"armor": 60}, "knight"), ({"dice": -60}, "rat"), ({"fell": 100, "dice": -10}, "rat")],
)
def test_weights_turn_it_to_other_foes(weights, target):
    assert first_targets("hero", ["bear", "knight", "rat"], weights) == [target]


def test_smart_counts_the_bonus_dice_against_each_foe():
    slayer = {"hero": {"dice": 4, "specialties": "slay"}, "knight": FOLK["knight"] | {"tags": "x"}}
    slay = {"slay": {"bonus_dice": 4, "when": {"against": "x"}}}
    assert first_targets("hero", ["bear", "knight"], None, slayer, specialties=slay) == ["knight"]


@pytest.mark.parametrize("ward", [{"immune": "attack"}, {"resists": "attack"}])
def test_smart_knows_wards(ward):
    warded = {"bear": FOLK["bear"] | ward}
    armored = {"boar": {"dice": 5, "armor": 1}}
    assert first_targets("hero", ["bear", "boar"], None, warded | armored) == ["boar"]


def test_smart_keeps_to_the_rules_of_aiming():
    archer = {"bear": FOLK["bear"] | {"rank": "back"}}
    assert first_targets("hero", ["bear", "knight"], None, archer) == ["knight"]
    crowd = first_targets(
        {"hero": 2}, ["bear", "knight"], {"armor": -100, "again": True}, rules={"engage": 1}
    )
    assert crowd == ["bear", "knight"]


@pytest.mark.parametrize("rules", [{}, {"engage": 2, "defends": "per_attacker"}])
def test_a_replay_of_smart_play_is_the_trial_that_was_sampled(rules):
    weights = {"fell": 45, "dice": 10, "armor": -15, "punch": 5, "attackers": -10, "again": True}
    tactic = {"target": "smart", "weights": weights}
    fight = {"heroes": {"hero": 3}, "foes": ["rat", "bear", "knight"]}
    fight["tactics"] = {"heroes": tactic, "foes": tactic}
    scenario = {"combatants": FOLK, "rules": rules, "fight": fight}
    trials = sim.run(scenario, trials=40, save_trials=True, out="r").trials.collect()
    for trial, turns in enumerate(trials["turns"]):
        assert str(sim.replay(scenario, trial=trial)).count("\nTurn ") == turns


def fork(*options):
    steps = [{"do": {"add": {"gold": gold}}, **keys} for gold, keys in enumerate(options, 1)]
    adventure = {"heroes": "hero", "counters": {"gold": 0}, "steps": [{"choose": steps}]}
    return {"combatants": FOLK, "adventure": adventure}


@pytest.mark.parametrize(
    ("options", "gold"),
    [
        ([{}, {"prefer": "hero_dice >= 4"}, {}], 2),
        ([{}, {"prefer": "hero_dice >= 5"}, {}], 1),
        ([{"prefer": -1}, {}, {}], 2),
        ([{}, {"prefer": 1}, {"prefer": 2, "when": "hero_dice >= 5"}], 2),
    ],
)
def test_a_fork_goes_where_the_players_prefer_if_they_may(options, gold):
    assert sim.run(fork(*options), method="exact").summary["gold_mean"][0] == gold


def test_careless_players_take_any_open_fork():
    options = [{"prefer": 5}, {"when": "hero_dice >= 5"}, {}, {}]
    result = sim.run(fork(*options), method="exact", play="careless")
    assert result.summary["gold_mean"][0] == pytest.approx((1 + 3 + 4) / 3)


def test_prefer_is_refused_on_a_step_that_is_no_choice():
    scenario = {
        "combatants": FOLK,
        "adventure": {"heroes": "hero", "steps": [{"foes": "rat", "prefer": 1}]},
    }
    with pytest.raises(sim.ScenarioError, match="prefer is for the steps of a `choose`"):
        sim.run(scenario)
