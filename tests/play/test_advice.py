"""What `sim play` says of the best way: its advice, and the YAML that plays it."""

import numpy as np
import pytest
import yaml

import sim
from sim.analysis.paired import Scores
from sim.engine.oracle.plan import HEROES, Weights
from sim.execution.play.choices import Aiming, Choices
from sim.scenario.cells import Cells
from sim.studies.play.advice import Advice
from tests.play.days import (
    BURST,
    DRAIN,
    HALL,
    STAIR,
    assert_changes_play_the_best,
    at_a_fork,
    at_best,
    day,
    exact,
)


def test_the_better_fork_is_found_and_named():
    scenario = day("rat")
    ways = [{"name": "Hall", "foes": "giant"}, {"name": "Drain", "foes": "rat"}]
    scenario["adventure"]["steps"] = [{"name": "Gate", "choose": ways}]
    result = sim.play(scenario, method="exact")
    assert result.info["changes"] == {"adventure.steps.1.choose.2.prefer": 1}
    assert any("At Gate, Drain is always the better" in line for line in result.findings)
    assert_changes_play_the_best(scenario, result)


@pytest.mark.parametrize(
    "foe",
    [
        {"dice": 5, "specialties": ["burst"]},
        {"dice": 5, "specialties": ["frenzy"]},
    ],
)
def test_the_changes_leave_foes_with_the_same_power_as_they_were(foe):
    scenario = day("rat", "brute", "rat", brute=foe)
    scenario["specialties"]["frenzy"] = {"like": "burst", "bonus_dice": 2}
    result = sim.play(scenario, method="exact")
    assert at_best(result)["win"] > exact(scenario) + 0.05
    assert_changes_play_the_best(scenario, result)


@pytest.mark.slow
def test_the_changes_leave_a_foe_who_is_like_a_hero_as_it_was():
    combatants = {
        "Ash": {"dice": 3, "target": "first"},
        "Bo": {"dice": 2},
        "shade": {"like": "Ash", "armor": 3},
        "imp": {"dice": 2},
    }
    scenario = {
        "combatants": combatants,
        "fight": {"heroes": ["Ash", "Bo"], "foes": ["shade", "imp"]},
    }
    result = sim.play(scenario, method="exact")
    assert "combatants.Ash.target" in result.info["changes"]
    assert_changes_play_the_best(scenario, result)
    careless, written, best, cunning = result.summary["win"]
    assert best > max(careless, written, cunning)
    for tactic in ("spread", "weakest", "strongest", "first", "random", "smart"):
        both = {"combatants.Ash.target": tactic, "combatants.Bo.target": tactic}
        assert exact(scenario, set=both | {"combatants.shade.target": "first"}) <= best + 0.002


def test_powers_that_stand_in_for_each_other_are_not_called_worthless():
    ward = {"trigger": "would_fall", "uses": 1, "heal": 2, "when": "not has(spent)"}
    scenario = day("giant", burst=ward | {"give": "spent"}) | {"statuses": {"spent": {}}}
    scenario["specialties"]["charm"] = {"like": "burst"}
    scenario["combatants"]["Ash"]["specialties"].append("charm")
    findings = " ".join(sim.play(scenario, method="exact").findings)
    assert "never worth" not in findings and "burst and charm" in findings


@pytest.mark.parametrize("where", ["define", "hero", "party"])
def test_advice_uses_no_name_to_which_the_file_gives_another_meaning(where):
    scenario, own = day("rat", "giant"), {"fights_left": 1}
    if where == "define":
        scenario["define"] = own
    else:
        holder = scenario["combatants"]["Ash"] if where == "hero" else scenario["adventure"]
        holder["counters"] = own
    result = sim.play(scenario, method="exact")
    assert at_best(result)["win"] == pytest.approx(exact(day("rat", "giant"), play="best"))
    assert_changes_play_the_best(scenario, result)


def test_a_status_that_only_foes_bear_is_not_called_worthless():
    rage = {"effects": {"bonus_dice": 1, "use_when": "wounded"}}
    scenario = day("giant", burst={"bonus_dice": 1}) | {"statuses": {"rage": rage}}
    scenario["adventure"]["steps"][0]["under"] = {"foes": "rage"}
    assert "rage" not in " ".join(sim.play(scenario, method="exact").findings)


def test_the_yaml_for_a_ready_made_rule_can_be_pasted_into_the_scenario():
    scenario = day("rat", "giant") | {"include": "standard"}
    scenario["combatants"]["Ash"]["specialties"] = ["rage"]
    result = sim.play(scenario, method="exact")
    pasted = scenario | yaml.safe_load(result.info["yaml"])
    assert exact(pasted) == pytest.approx(at_best(result)["win"]) != exact(scenario)


@pytest.mark.parametrize(
    ("ways", "advice"),
    [
        ([HALL | {"prefer": 2}, DRAIN | {"prefer": 1}], "take Drain"),
        ([HALL, STAIR], "take Stair if you may, or else take Hall"),
        ([HALL, DRAIN, STAIR], "take Stair if you may, or else take Drain"),
        (
            [HALL | {"prefer": 9}, DRAIN | {"prefer": "hero_dice"}],
            "take the step that you prefer most: Hall 0; Drain as written",
        ),
    ],
)
def test_the_advice_at_a_fork_names_the_steps_that_are_taken(ways, advice):
    scenario = at_a_fork(*ways)
    result = sim.play(scenario, method="exact")
    assert result.tables["advice"]["advice"].to_list() == [f"at Gate, {advice}"]
    assert_changes_play_the_best(scenario, result)


def test_a_step_that_may_be_shut_is_not_blamed_for_the_step_that_is_taken_instead():
    rare = STAIR | {"when": "d100 == 1"}
    result = sim.play(at_a_fork(HALL, DRAIN, rare), method="exact")
    assert "Stair costs" not in " ".join(result.findings)


def test_a_hero_who_is_also_a_foe_changes_its_aim_alone():
    combatants = {"orc": {"dice": 2, "target": "weakest"}, "imp": {"dice": 1}}
    scenario = {"combatants": combatants, "fight": {"heroes": {"orc": 2}, "foes": ["imp", "orc"]}}
    result = sim.play(scenario, method="exact")
    assert at_best(result)["win"] > exact(scenario) + 0.05
    assert_changes_play_the_best(scenario, result)


def test_advice_takes_no_hit_point_away():
    scenario = day("rat", "giant", burst=BURST | {"bonus_dice": 1, "wild": "hit"})
    scenario["rules"] = {"bonus_die": "hit_point"}
    result = sim.play(scenario, method="exact")
    assert at_best(result)["win"] > exact(scenario) + 0.02
    assert_changes_play_the_best(scenario, result)


def test_yaml_that_plays_another_way_gets_a_warning():
    """No file can tell an ally from a foe of the same name."""
    combatants = {"orc": {"dice": 2, "target": "weakest"}, "imp": {"dice": 1}}
    fight = {"heroes": "imp", "allies": "orc", "foes": ["imp", "orc"]}
    scenario = {"combatants": combatants, "fight": fight}
    result = sim.play(scenario, method="exact")
    assert abs(exact(scenario, set=result.info["changes"]) - at_best(result)["win"]) > 0.02
    assert any("The YAML" in warning for warning in result.warnings)


def test_the_last_fight_before_a_refresh_is_not_called_the_last_of_all():
    scenario = day("rat", "giant", "rat", "giant")
    scenario["adventure"]["steps"].insert(2, {"rest": "full", "refresh": True})
    advice = sim.play(scenario, method="exact").tables["advice"]["advice"]
    assert advice.to_list() == ["keep burst for the last fight of the day"]


def test_advice_on_aiming_says_that_a_preference_comes_first():
    scenario = day(["rat", "rat"], burst={"prefer": "it.wounded", "must": True})
    scenario["combatants"]["Ash"]["dice"] = 1
    scenario["adventure"] |= {"heroes": {"Ash": 2}, "tactics": {"heroes": {"target": "first"}}}
    (advice,) = sim.play(scenario, method="exact").tables["advice"]["advice"]
    assert advice.endswith("The targets that burst prefers still come first")


def test_a_power_that_the_best_way_uses_is_not_said_never_to_act():
    scenario = day("rat", "giant", burst=BURST | {"use_when": "foes >= 2"})
    assert "can never act" in " ".join(sim.run(scenario, method="exact").warnings)
    assert sim.play(scenario, method="exact").warnings == []


def test_heroes_whose_weights_read_alike_share_one_line_of_advice():
    scenario = day(["rat", "giant"], burst={"bonus_dice": 1}, Bo={"dice": 2})
    scenario["adventure"]["heroes"] = ["Ash", "Bo"]
    choices = Choices(Cells(scenario).first.plan, HEROES)
    advice = Advice(choices, tuple(Aiming("smart", Weights(dice=n)) for n in (20, 40)))
    assert advice.ways[1:] == [choices.as_written]
    assert advice.table(Scores.exact(np.array([0.6, 0.5])))["who"].to_list() == ["All"]
