"""The search for best play, and `sim play`."""

import threading
from concurrent.futures import CancelledError
from copy import deepcopy

import numpy as np
import pytest
import yaml

import sim
from sim.analysis.paired import Scores
from sim.catalog import STUDIES
from sim.engine.oracle.plan import HEROES, Weights
from sim.execution.jobs import driving
from sim.execution.options import read_options
from sim.execution.play.choices import Aiming, Choices, KeyChoice
from sim.execution.play.levels import at_level
from sim.scenario.cells import Cells
from sim.studies.play.advice import Advice
from tests.play.optimum import optimum, random_fight
from tests.support import EXAMPLES, write

BURST = {"bonus_dice": 4, "uses": 1, "per": "adventure"}


def day(*foes, burst=BURST, **more):
    """A hero with one burst of strength for all these fights."""
    return {
        "specialties": {"burst": burst},
        "combatants": {
            "Ash": {"dice": 4, "armor": 3, "specialties": ["burst"]},
            "rat": {"dice": 1},
            "giant": {"dice": 5},
            **more,
        },
        "adventure": {"heroes": "Ash", "steps": [{"foes": foe} for foe in foes]},
    }


def exact(scenario, **keywords):
    return sim.run(scenario, method="exact", **keywords).summary["win"][0]


def at_best(result):
    return result.summary.row(2, named=True)


def assert_changes_play_the_best(scenario, result):
    assert not [warning for warning in result.warnings if "YAML" in warning]
    assert exact(scenario, set=result.info["changes"]) == pytest.approx(
        at_best(result)["win"], abs=1e-12
    )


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


def keys_to_choose(group, **statuses):
    scenario = day("giant", burst=group) | {"statuses": statuses}
    scenario["adventure"]["counters"] = {"rust": 50}
    choices = Choices(Cells(scenario).first.plan, HEROES)
    return [choice.key for choice in choices if isinstance(choice, KeyChoice)]


@pytest.mark.parametrize(
    "group",
    [
        {"bonus_dice": 1},
        {"bonus_dice": -1, "uses": 2},
        {"trigger": "turn_end", "uses": 1, "wound": 1},
        {"trigger": "action", "to": "enemies", "heal": 1},
        {"trigger": "turn_start", "uses": 1, "give": "dazed"},
        {"trigger": "turn_start", "give": "charmed"},
        {"takes": "amount + 1", "uses": 1},
        {"takes": "amount + rating - dice", "uses": 1},
        {"bonus_dice": "dice - rating", "uses": 2},
        {"bonus_dice": "-2 * (turn == 3)", "uses": 2},
        {"trigger": "turn_start", "uses": 1, "add": {"rust": -1}},
    ],
)
def test_what_is_always_on_or_only_harms_its_own_side_is_no_choice(group):
    dazed = {"effects": {"cannot_act": True}}
    charmed = {"effects": {"trigger": "action", "to": "enemies", "wound": 1}}
    assert keys_to_choose(group, dazed=dazed, charmed=charmed) == []


@pytest.mark.parametrize(
    "group",
    [
        {"bonus_dice": 1, "use_when": "wounded"},
        {"trigger": "action", "heal": 1},
        {"trigger": "on_roll", "uses": 1, "reroll": "wild"},
        {"trigger": "would_fall", "uses": 1, "heal": 1},
        {"trigger": "turn_start", "uses": 1, "wound": 1, "summon": "rat"},
        {"takes": 0, "uses": 1},
        {"takes": "amount - (rating - dice)", "uses": 1},
        {"bonus_dice": "rating - dice", "uses": 1},
        {"bonus_dice": "4 * (dice < target.dice)", "uses": 1},
        {"bonus_dice": "3 * (turn == 5 and rust >= 40) - 1", "uses": 1},
        {"trigger": "action", "add": {"rust": -1}},
        {"trigger": "turn_start", "add": {"rust": -1}, "use_when": "wounded"},
    ],
)
def test_a_limited_or_costly_group_is_a_choice(group):
    assert keys_to_choose(group) == ["use_when"]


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


def test_where_there_is_no_choice_nothing_is_searched():
    plan, stages = Cells(day("giant", burst={"bonus_dice": 1})).first.plan, []
    with driving(read_options(STUDIES["run"])) as driver:
        driver.play = lambda *arguments: stages.append(arguments)
        for level in ("careless", "best"):
            assert at_level(driver, [plan], level, level) == [plan]
    assert not stages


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


BOLT = {"trigger": "turn_start", "uses": 1, "to": "enemies", "up_to": 1, "wound": 3}
QUAKE = {"trigger": "action", "to": "side", "wound": 1, "then": {"to": "enemies", "wound": 2}}


@pytest.mark.parametrize(
    ("group", "chooses_whom"),
    [
        (BOLT, True),
        (BOLT | {"pick": "random"}, False),
        (BOLT | {"pick": "weakest"}, False),
        (BOLT | {"pick": "random", "use_on": "it.wounded"}, True),
        (QUAKE, False),
        (QUAKE | {"up_to": 1}, True),
        ({"trigger": "action", "to": "side", "heal": 1, "then": {"to": "self", "wound": 1}}, True),
    ],
)
def test_neither_a_written_pick_nor_harm_to_a_whole_side_can_be_steered(group, chooses_whom):
    assert keys_to_choose(group) == ["use_when", *["use_on"] * chooses_whom]


@pytest.mark.parametrize(
    ("advice", "is_choice"),
    [({}, False), ({"use_when": True}, True), ({"use_on": "it.wounded"}, True)],
)
def test_what_a_step_does_once_is_no_choice_unless_it_has_advice(advice, is_choice):
    scenario, trap = day("rat"), {"uses": 1, "per": "campaign", "add": {"alarm": 2}}
    steps = [{"do": trap | advice}, {"foes": {"rat": "1 + alarm"}}]
    scenario["adventure"] |= {"counters": {"alarm": 0}, "steps": steps}
    choices = Choices(Cells(scenario).first.plan, HEROES)
    assert any(isinstance(c, KeyChoice) and c.home.step for c in choices) == is_choice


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


def test_check_takes_a_level_on_the_command_line(cli):
    scenario = day("rat", "giant") | {"expect": {"win": "80%..100%"}}
    file = write("day.yaml", yaml.safe_dump(scenario))
    assert cli("check", file, "--method", "exact").status == 1
    assert cli("check", file, "--method", "exact", "--play", "best").status == 0


def test_rulings_at_another_level_do_not_call_their_baseline_as_written():
    result = sim.rulings(day("rat", "giant"), play="careless", method="exact")
    assert result.findings[0].startswith("Under the file's rulings, win is ")


def at_a_fork(*ways):
    scenario = day("rat", burst={"bonus_dice": 1}, orc={"dice": 4})
    scenario["adventure"]["steps"] = [{"name": "Gate", "choose": list(ways)}]
    return scenario


HALL, DRAIN = {"name": "Hall", "foes": "giant"}, {"name": "Drain", "foes": "orc"}
STAIR = {"name": "Stair", "foes": "rat", "when": "d6 >= 4"}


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


def test_a_potion_is_saved_for_a_tagged_step_on_a_later_day():
    potion = {"trigger": "before_fight", "give": "strong", "uses": 1, "per": "campaign"}
    scenario = day("rat", burst=potion) | {"statuses": {"strong": {"effects": {"bonus_dice": 3}}}}
    night, lair = {"rest": "full", "refresh": True}, {"foes": "giant", "tags": "lair"}
    scenario["adventure"]["steps"] += [night, lair]
    result = sim.play(scenario, method="exact")
    assert result.info["changes"] == {"specialties.burst.use_when": "here(lair)"}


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


def test_cunning_foes_are_never_easier_than_foes_as_written():
    scenario = day("giant", burst={"takes": 0, "to": "side", "uses": 1}, Bo={"dice": 1})
    scenario["adventure"]["heroes"] = ["Ash", "Bo"]
    *_, best, cunning = sim.play(scenario, method="exact").summary["win"]
    assert cunning <= best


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
