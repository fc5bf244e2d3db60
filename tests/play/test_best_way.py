"""The search for best play."""

import threading
from concurrent.futures import CancelledError
from copy import deepcopy

import numpy as np
import pytest
import yaml

import sim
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
from tests.play.optimum import optimum, random_fight
from tests.support import EXAMPLES, write


@pytest.mark.slow
def test_best_play_is_close_to_the_true_optimum_and_never_above_it():
    fights = [random_fight(seed) for seed in range(4)]
    best = np.array([optimum(fight) for fight in fights])
    gaps = best - [exact(fight.scenario(), play="best") for fight in fights]
    assert gaps.min() > -1e-9 and gaps.mean() < 0.01 and gaps.max() < 0.03
    assert np.mean(best - [exact(fight.scenario()) for fight in fights]) > 0.03


@pytest.mark.parametrize("foes", [("rat", "giant"), ("rat", "giant", "rat")])
def test_a_power_is_saved_for_the_giant_wherever_it_comes(foes):
    scenario = day(*foes)
    result = sim.play(scenario, method="exact")
    saved = exact(scenario, set={"specialties.burst.use_when": "foe_dice == 5"})
    assert at_best(result)["win"] >= saved - 1e-9 > exact(scenario) + 0.2
    assert list(result.info["changes"]) == ["specialties.burst.use_when"]
    assert_changes_play_the_best(scenario, result)
    (row,) = result.tables["advice"].to_dicts()
    assert row["who"] == "Ash"
    assert row["worth"] == pytest.approx(at_best(result)["win"] - exact(scenario))
    assert list(yaml.safe_load(result.info["yaml"])["specialties"]["burst"]) == ["use_when"]


@pytest.mark.parametrize("rule", [{"when": "foe_dice == 1"}, {"must": True}])
def test_a_rule_is_never_overruled(rule):
    scenario = day("rat", "giant", burst=BURST | rule)
    free = exact(day("rat", "giant"), play="best")
    within = exact(scenario, set={"specialties.burst.when": "foe_dice == 1 and fights_left == 0"})
    assert exact(scenario, play="best") <= max(exact(scenario), within) + 0.02 < free - 0.1


def test_careless_play_ignores_advice_and_best_play_mends_it():
    advised = day("rat", "giant", burst=BURST | {"use_when": "fights_left == 0"})
    misled = day("rat", "giant", burst=BURST | {"use_when": "fights_left == 1"})
    assert exact(advised, play="careless") == exact(day("rat", "giant")) < exact(advised)
    assert exact(misled, play="best") == pytest.approx(exact(advised), abs=0.002)


def test_a_ward_is_kept_for_a_heavy_blow():
    scenario = day("giant", burst={"takes": 0, "uses": 1})
    scenario["rules"] = {"wounds": "keep_dice"}  # Then an early scratch costs no dice.
    result = sim.play(scenario, method="exact")
    assert at_best(result)["win"] > exact(scenario) + 0.005
    assert_changes_play_the_best(scenario, result)


def test_a_bad_power_is_left_unused():
    feeble = {"trigger": "action", "to": "enemies", "wound": "d6 == 6"}
    result = sim.play(day("giant", burst=feeble), method="exact")
    assert result.info["changes"] == {"specialties.burst.use_when": False}
    assert "never use burst" in result.findings[1]
    assert at_best(result)["win"] == pytest.approx(
        exact(day("giant"), set={"combatants.Ash.specialties": []})
    )


def test_a_steps_power_and_the_partys_are_choices():
    scenario = day("giant", burst={"bonus_dice": 1})
    scenario["combatants"]["Ash"]["wounds"] = 2
    shrine = {"name": "Shrine", "do": {"heal": 1, "use_when": False}}
    scenario["adventure"]["steps"].insert(0, shrine)
    scenario["adventure"]["powers"] = {
        "tonic": {"trigger": "before_fight", "heal": 1, "use_on": False}
    }
    result = sim.play(scenario, method="exact")
    assert result.info["changes"] == {
        "adventure.powers.tonic.use_on": True,
        "adventure.steps.1.do.use_when": True,
    }
    assert_changes_play_the_best(scenario, result)


def test_healing_is_a_choice_too():
    scenario = day("giant")
    scenario["combatants"]["Ash"] = {"dice": 4, "armor": 3, "healing": {"uses": 3, "at": 3}}
    result = sim.play(scenario, method="exact")
    assert list(result.info["changes"]) == ["combatants.Ash.healing.use_when"]
    assert_changes_play_the_best(scenario, result)


def test_an_optional_power_never_lowers_the_best():
    without = day("rat", "giant")
    wilder = deepcopy(without)
    wilder["specialties"]["rage"] = {"bonus_dice": 1, "armor": -3, "uses": 3}
    wilder["combatants"]["Ash"]["specialties"].append("rage")
    assert exact(wilder, play="best") > exact(without, play="best") - 0.002


@pytest.mark.slow
def test_the_interval_of_the_best_covers_the_true_chance_of_the_way_found():
    scenario, misses = day("rat", "giant"), 0
    for seed in range(12):
        result = sim.play(scenario, trials=1000, seed=seed)
        best, true = at_best(result), exact(scenario, set=result.info["changes"])
        misses += not best["win_lo"] <= true <= best["win_hi"]
        assert best["win"] >= result.summary["win"][1]
    assert misses <= 3  # Of true 95% intervals, more miss only once in 450 times.


@pytest.mark.slow
def test_every_command_plays_the_same_way_on_any_threads():
    scenario, options = day("rat", {"rat": 1, "giant": 1}), {"trials": 3000, "seed": 5}
    result = sim.play(scenario, threads=1, **options)
    best = at_best(result)["win"]
    assert sim.run(scenario, set=result.info["changes"], **options).summary["win"][0] == best
    swept = sim.run(scenario, sweep={"play.heroes": ["as_written", "best"]}, threads=3, **options)
    assert swept.summary["win"].to_list() == [result.summary["win"][1], best]
    told = sim.replay(scenario, play="best", seed=5)
    assert str(told) == str(sim.replay(scenario, set=result.info["changes"], seed=5))
    assert str(told) != str(sim.replay(scenario, seed=5))


def test_rulings_are_judged_at_the_level_that_is_asked_for():
    result = sim.rulings(
        day("rat", "giant"),
        play="careless",
        method="exact",
        set={"specialties.burst.use_when": "fights_left == 0"},
    )
    assert result.info["baseline"]["win"] == pytest.approx(exact(day("rat", "giant")))
    assert "adventure.tactics.heroes.target" not in result.summary["path"]


def test_a_search_that_is_broken_off_resumes_to_the_same_answer(caplog):
    scenario, cancel, stages = day("rat", "giant"), threading.Event(), set()

    def watch(done, total, stage):
        stages.add(stage)
        if "best play" in stage and done > 0.1:
            cancel.set()

    with pytest.raises(CancelledError):
        sim.play(scenario, trials=2000, out="broken", progress=watch, cancel=cancel)
    resumed, whole = sim.play(scenario, trials=2000, out="broken"), sim.play(scenario, trials=2000)
    assert "Resuming" in caplog.text and "Finding the heroes' best play" in stages
    assert resumed.summary.equals(whole.summary) and resumed.findings == whole.findings


@pytest.mark.slow
def test_in_the_warrens_best_play_beats_simple_good_advice():
    dungeon, party = (
        EXAMPLES / "goblin-warrens.yaml",
        {"adventure.heroes": ["Odo", "Wren", {"Mira": 2}]},
    )
    tuned = {
        "specialties.choosy": {"prefer": "it.dice - 2 * it.base_armor"},
        "specialties.healing_touch.use_on": "it.wounded",
        "specialties.fireball.use_when": "fights_left == 0",
    }
    for name, race in ("Odo", "dwarf"), ("Wren", "halfling"), ("Mira", "elf"):
        tuned[f"combatants.{name}.traits"] = [race, "choosy"]
    advised = sim.run(dungeon, set=party | tuned, trials=20_000).summary
    best = sim.run(dungeon, set=party, play="best", trials=20_000).summary
    assert best["win_lo"][0] > advised["win_hi"][0]


def test_a_task_is_refused():
    with pytest.raises(sim.ScenarioError, match="play is for a fight or an adventure"):
        sim.play({"combatants": {"Ash": {"dice": 3}}, "task": {"who": "Ash"}})


def test_check_takes_a_level_on_the_command_line(cli):
    scenario = day("rat", "giant") | {"expect": {"win": "80%..100%"}}
    file = write("day.yaml", yaml.safe_dump(scenario))
    assert cli("check", file, "--method", "exact").status == 1
    assert cli("check", file, "--method", "exact", "--play", "best").status == 0


def test_rulings_at_another_level_do_not_call_their_baseline_as_written():
    result = sim.rulings(day("rat", "giant"), play="careless", method="exact")
    assert result.findings[0].startswith("Under the file's rulings, win is ")


def test_a_potion_is_saved_for_a_tagged_step_on_a_later_day():
    potion = {"trigger": "before_fight", "give": "strong", "uses": 1, "per": "campaign"}
    scenario = day("rat", burst=potion) | {"statuses": {"strong": {"effects": {"bonus_dice": 3}}}}
    night, lair = {"rest": "full", "refresh": True}, {"foes": "giant", "tags": "lair"}
    scenario["adventure"]["steps"] += [night, lair]
    result = sim.play(scenario, method="exact")
    assert result.info["changes"] == {"specialties.burst.use_when": "here(lair)"}


def test_cunning_foes_are_never_easier_than_foes_as_written():
    scenario = day("giant", burst={"takes": 0, "to": "side", "uses": 1}, Bo={"dice": 1})
    scenario["adventure"]["heroes"] = ["Ash", "Bo"]
    *_, best, cunning = sim.play(scenario, method="exact").summary["win"]
    assert cunning <= best


def test_two_bad_actions_are_both_left_unused():
    feeble = {"trigger": "action", "to": "enemies", "wound": "d6 >= 5"}
    scenario = day("giant", burst=feeble)
    scenario["specialties"]["feebler"] = feeble | {"wound": "d6 == 6"}
    with_one = exact(scenario, play="best")
    scenario["combatants"]["Ash"]["specialties"].append("feebler")
    assert exact(scenario, play="best") == pytest.approx(with_one, abs=0.002)


def test_best_play_uses_two_powers_that_need_each_other():
    ready = {"trigger": "action", "uses": 1, "give": "ready", "use_when": False}
    blast = {"trigger": "action", "when": "has(ready)", "to": "enemies", "wound": 5}
    scenario = day("giant", burst=[ready, blast | {"use_when": False}])
    scenario["statuses"] = {"ready": {}}
    assert exact(scenario, play="best") >= exact(scenario, play="careless") > exact(scenario)


def test_a_fork_has_a_second_choice_for_when_the_first_is_shut():
    scenario = at_a_fork(STAIR | {"when": "d6 >= 2"}, HALL, DRAIN)
    scenario["combatants"]["Ash"]["dice"] = 3
    advice = sim.play(scenario, method="exact").tables["advice"]["advice"]
    assert advice.to_list() == ["at Gate, take Stair if you may, or else take Drain"]
