"""Corners of the rules in which random scenarios have found the engine wrong, worked by hand."""

import pytest

import sim
from tests.support import exact, row

NOBODY_HITS = {"faces": ["miss", "miss"], "max_turns": 4}


def adventure(*steps, hero=None, **sections):
    combatants = {"hero": {"dice": 3} | (hero or {}), "rat": {"dice": 1}}
    question = {"heroes": "hero", "counters": {"gold": 0}, "steps": list(steps)}
    return {"rules": NOBODY_HITS, "combatants": combatants, "adventure": question} | sections


def uses(scenario):
    table = sim.run(scenario, method="exact", detail=True).tables["uses"]
    return dict(table["source", "uses_mean"].rows())


@pytest.mark.parametrize(("ends", "turns"), [("turn > turns", 2 + 3), ("won", 2 + 1)])
def test_the_end_of_a_fight_knows_how_the_last_one_went(ends, turns):
    scenario = adventure(
        {"foes": "rat", "win_when": "turn == 2"}, {"foes": "rat", "win_when": ends}
    )
    assert row(scenario, trials=10)["turns_mean"] == turns
    assert exact(scenario)["turns_mean"] == turns
    assert sim.replay(scenario).measures["turns"] == turns


def test_a_repeated_power_asks_its_when_each_time_in_a_replay_too():
    scenario = adventure({"do": {"when": "d2 == 1", "repeat": 20, "add": {"gold": 1}}})
    assert exact(scenario)["gold_mean"] == pytest.approx(10)
    assert min(sim.replay(scenario, trial=k).measures["gold"] for k in range(1, 9)) > 2


def test_a_rating_that_grows_in_every_turn_is_not_refused():
    gifts = {
        "call": {"trigger": "turn_start", "summon": {"imp": 2}, "most": 2},
        "growth": {"trigger": "on_roll", "add": {"rating": "min(3, spare_wilds)"}},
    }
    scenario = adventure({"foes": "rat"}, hero={"traits": "call"}, specialties=gifts, rules={})
    scenario["combatants"]["imp"] = {"dice": 3, "traits": "growth"}
    assert row(scenario, trials=1000)["win"] == 1


def test_a_then_is_no_second_use():
    prayer = {"trigger": "before_fight", "add": {"gold": 1}, "then": {"add": {"gold": 1}}}
    scenario = adventure({"foes": "rat"}, hero={"traits": "prayer"}, specialties={"prayer": prayer})
    assert uses(scenario)["prayer"] == 1


def test_a_save_that_is_never_called_for_is_no_use():
    gifts = {"nimble": {"bonus_dice": 1, "when": {"task": "dodge"}}}
    trap = {"when": "d6 + d6 == 12", "wound": 1, "unless": "it.saves(dodge)"}
    scenario = adventure({"do": trap}, hero={"traits": "nimble"}, specialties=gifts)
    assert uses(scenario)["nimble"] <= 1 / 36


def test_the_fled_are_out_whether_or_not_anyone_could_be_raised():
    shout = {"trigger": "turn_start", "to": "enemies", "flee": True}
    revival = {"trigger": "turn_end", "to": "fallen", "heal": 1}
    fight = {"foes": "rat", "win_when": "turn == 2"}
    for gifts in ([shout], [shout, revival]):
        scenario = adventure(fight, hero={"traits": "gifts"}, specialties={"gifts": gifts})
        assert sim.run(scenario, trials=10, detail=True).combatants["turns_out_mean"][1] == 2


@pytest.mark.parametrize(
    ("share", "gold", "left"),
    [
        ("gold * 10 / 100", 7_050, 705),
        ("3 * gold / 4", 25_001, 18_750),
        ("(gold + gold + 1) / 2", 40_000, 40_000),
        ("gold * gold / 100", 333, 1_108),
        ("gold + gold * -15 / 100", 59_999, 50_999),
        ("gold * 2 - gold", 40_000, 40_000),
        ("gold * 3 - gold * 2", 40_000, 40_000),
        ("gold * 2 > gold + 30000", 40_000, 1),
        ("gold * 2 > 70000", 40_000, 1),
        ("gold * gold / 60000", 40_000, 26_666),
        ("gold * 7 % 1000", 40_001, 7),
    ],
)
def test_a_share_of_a_large_purse_is_not_cut_on_the_way(share, gold, left):
    """The die keeps the purse from being a constant, and takes it to both sides of the limit."""
    purse = {"do": {"set": {"gold": f"{gold} * (d2 - 1)"}}}
    scenario = adventure(purse, {"do": {"set": {"gold": share}}})
    for options in ({"trials": 100}, {"method": "exact"}):
        result = sim.run(scenario, **options)
        assert result.distributions.filter(measure="gold")["value"].to_list() == [0, left]
        assert not result.warnings
    assert {sim.replay(scenario, trial=k).measures["gold"] for k in range(1, 9)} == {0, left}


@pytest.mark.parametrize(("per", "gold"), [("adventure", 2), ("campaign", 1)])
def test_a_steps_power_has_uses_of_its_own(per, gold):
    chest = {"repeat": 3, "do": {"uses": 1, "per": per, "add": {"gold": 1}}}
    days = {"repeat": 2, "steps": [chest, {"rest": 0, "refresh": True}]}
    prize = {"uses": 2, "add": {"gold": 10}}
    scenario = adventure(days, {"repeat": 3, "foes": "rat", "win_when": "turn == 1"})
    scenario["adventure"]["steps"][1]["success"] = prize
    wage = {"trigger": "before_fight", "uses": 1, "add": {"gold": 100}}
    scenario["adventure"]["powers"] = {"wage": wage}
    assert sim.replay(scenario).measures["gold"] == 120 + gold
    sweep = {"adventure.steps.2.success.uses": [2, 3]}
    found = sim.run(scenario, method="exact", sweep=sweep).summary["gold_mean"]
    assert list(found) == [120 + gold, 130 + gold]
