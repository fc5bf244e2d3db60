"""What an adventure's results say of its steps, its counters and those who seldom take part."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import sim
from sim.analysis.step_figures import steps_table
from sim.analysis.tables import TallyTable
from sim.engine import dispatch
from sim.engine.runtime.columns import Columns
from sim.engine.runtime.halt import new_halt
from sim.report import views
from sim.report.blocks import Layout
from sim.scenario.cells import Cells
from sim.studies.rulings import short_name
from tests.support import assert_covers, assert_share, refusal

CAST = {"hero": {"dice": 3}, "rat": {"dice": 1}, "ogre": {"dice": 3}}


def adventure(*steps, counters=None, **sections):
    question = {"heroes": "hero", "counters": counters or {}, "steps": list(steps)}
    return {"combatants": CAST, "adventure": question, **sections}


def steps_of(scenario, **options):
    rows = sim.run(scenario, **(options or {"method": "exact"})).tables["steps"].to_dicts()
    return {row["path"]: row for row in rows}


# Plain dice decide all of it. A third of the parties meet the pit, which kills half of those.
PIT = {"name": "Pit", "do": {"when": "d2 == 1", "wound": 3}}
CHEST = {"name": "Chest", "do": {"add": {"gold": 30}}}
HALL = {"name": "Hall", "table": "d6", "rows": {"1..2": PIT, "3..6": CHEST, "7..": {"foes": "rat"}}}
TRAPS = adventure(HALL, {"name": "Stairs", "do": {"wound": 1}}, counters={"gold": 6})
# Half of the parties reach the ogre.
LAIR = adventure({"do": {"when": "d2 == 1", "wound": 3}}, {"name": "Lair", "foes": "ogre"})


def test_a_steps_figures_are_over_the_times_that_it_is_played():
    steps = steps_of(TRAPS)
    names = ("entered", "taken", "won", "stopped", "wiped_out", "any_hero_falls", "passed")
    assert [steps["1.1"][n] for n in names] == pytest.approx([1 / 3, 1 / 3, *[0.5] * 4, 5 / 6])
    assert [steps["1"][n] for n in ("won", "dice_lost_mean", "gold_mean")] == pytest.approx(
        [5 / 6, 0.5, 26]
    )
    assert [steps["2"][n] for n in ("entered", "dice_left_mean", "gold_mean")] == pytest.approx(
        [5 / 6, 2, 30]
    )
    assert [steps["1.3"][n] for n in ("row", "kind", "name")] == ["7..", "fight", None]


@pytest.mark.parametrize("options", [{"method": "exact"}, {"trials": 100}])
def test_a_step_that_nobody_enters_has_no_figures(options):
    step = steps_of(TRAPS, **options)["1.3"]
    figures = ("won", "stopped", "wiped_out", "turns_mean", "any_hero_falls")
    assert {step[name + end] for name in figures for end in ("", "_lo", "_hi")} == {None}
    assert (step["entered"], step["dice_lost_mean"], step["gold_mean"]) == (0, None, None)


def test_a_room_is_the_same_fight_for_those_who_reach_it():
    alone = sim.run(
        {"combatants": CAST, "fight": {"heroes": "hero", "foes": "ogre"}}, method="exact"
    )
    expected = alone.summary.select("win", "turns_mean", "any_hero_falls").row(0)
    lair = steps_of(LAIR)["2"]
    assert (lair["won"], lair["turns_mean"], lair["any_hero_falls"]) == pytest.approx(expected)
    assert_share(steps_of(LAIR, trials=20_000)["2"]["won"], expected[0], 10_000)


def test_cells_with_different_steps_each_get_their_own_rows():
    scenario = adventure({"repeat": 1, "do": {"add": {"gold": 2}}}, counters={"gold": 0})
    sweep = {"adventure.steps.1.repeat": [3, 1, 2]}
    steps = sim.run(scenario, sweep=sweep, trials=10).tables["steps"]
    assert steps.select("cell", "played_mean", "gold_mean").rows() == [
        (0, 3, 4),
        (1, 1, 2),
        (2, 2, 3),
    ]


def test_intervals_cover_when_the_plays_of_a_trial_all_go_one_way():
    """One throw decides whether every fight of a trial is short and won, or long and lost."""
    duel = {"foes": "wall", "win_when": "luck == 1", "lose_when": "turn == 3", "failure": []}
    scenario = adventure(
        {"do": {"set": {"luck": "d2"}}}, {"steps": [duel | {"repeat": 6}]}, counters={"luck": 0}
    )
    idle = {"dice": 1, "specialties": "idle"}
    scenario |= {"combatants": {"hero": idle, "wall": idle}}
    plan = Cells(scenario | {"specialties": {"idle": {"cannot_act": True}}}).first.plan
    runs, trials = 300, 200
    tallies = [dispatch.sample(plan, seed, range(trials), new_halt()).tally for seed in range(runs)]
    steps = steps_table(
        TallyTable(range(runs), tallies, [trials] * runs), Columns.of([plan] * runs)
    )
    for path, name, truth in (
        ("2.1", "won", 0.5),
        ("2.1", "turns_mean", 2),
        ("2", "turns_mean", 12),
    ):
        low, high = steps.filter(path=path).select(f"{name}_lo", f"{name}_hi").to_numpy().T
        assert_covers(np.sum((low <= truth) & (truth <= high)), runs)
        assert np.median(high - low) < 0.3 * truth


def test_a_counter_is_in_the_summary_the_distributions_and_the_trials():
    result = sim.run(TRAPS, trials=3000, save_trials=True, out="saved")
    gold = result.trials.collect()["gold"]
    assert set(gold) == {6, 36}
    assert result.summary["gold_mean"][0] == pytest.approx(gold.mean())
    assert result.distributions.filter(measure="gold", value=36)["count"][0] == (gold == 36).sum()


def test_a_counter_may_be_called_like_a_column_of_the_steps():
    step = steps_of(adventure({"do": {"add": {"played": 5}}}, counters={"played": 0}))["1"]
    assert (step["played_mean"], step["counter_played_mean"]) == (1, 5)


def test_counted_foes_that_only_a_shuffle_tells_apart_share_their_figures():
    def against(count):
        return {"combatants": CAST, "fight": {"heroes": "hero", "foes": {"ogre": count}}}

    one, two, either = (
        sim.run(against(count), method="exact").combatants.filter(name="ogre")
        for count in (1, 2, "1d2")
    )
    falls = (one["falls"].sum() + two["falls"].sum()) / 3
    assert either["present"].to_list() == pytest.approx([1, 0.5])
    assert either["falls"].to_list() == pytest.approx([falls, falls])
    expect = {"combatants.ogre.falls": "0..", "combatants.ogre 2.present": "0.."}
    found = sim.check(against("1d2") | {"expect": expect}, method="exact").tables["goals"]["value"]
    assert found.to_list() == pytest.approx([falls, 0.5])


HOARD = adventure(
    {"repeat": 3, "do": {"add": {"gold": 1000}}},
    {"foes": "rat"},
    counters={"gold": 59_000, "arrows": 0},
    specialties={"keen": {"bonus_dice": 1}, "tough": {"armor": 1}},
    builds={"for": "hero", "pick": 1, "from": ["keen", "tough"]},
    parties={"from": ["hero", "ogre"], "size": 1},
)


@pytest.mark.parametrize(
    "study",
    [
        lambda: sim.run(HOARD, trials=10),
        lambda: sim.run(HOARD, method="exact"),
        lambda: sim.check(HOARD | {"expect": {"win": "1%.."}}, trials=100),
        lambda: sim.compare(HOARD, trials=10),
        lambda: sim.parties(HOARD, trials=10),
        lambda: sim.diff(HOARD, HOARD, trials=10),
    ],
)
def test_every_study_says_that_a_counter_reached_its_limit(study):
    (warning,) = (warning for warning in study().warnings if "limit" in warning)
    assert "'gold' reaches its limit of 60,000" in warning


def test_a_resumed_run_remembers_that_a_counter_reached_its_limit(monkeypatch):
    def break_off(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("sim.studies.run.run_findings", break_off)  # All has been played by then.
        sim.run(HOARD, trials=10, out="saved")
    assert list(Path("saved").glob("unfinished/counts-*"))
    assert "reaches its limit" in sim.run(HOARD, trials=10, out="saved").warnings[-1]


def test_a_counter_below_its_limit_gets_no_warning():
    assert not sim.run(HOARD, trials=10, set={"adventure.counters.gold": 56_999}).warnings


def test_findings_name_the_killer_the_cost_and_the_loot():
    assert sim.run(TRAPS, method="exact").findings == [
        "hero gets through the adventure 83.3% of the time.",
        "Pit kills the most parties: 50.0% of those who enter (33.3% of parties get there).",
        "No other step costs more than a die, on average.",
        "Win or lose, parties end with an average of 26 gold (most with 6 to 36).",
    ]


def test_a_rare_step_that_nobody_survives_is_not_hidden_behind_the_killer():
    doom = {"name": "Doom", "when": "d20 == 1", "do": {"wound": 3}}
    said = sim.run(adventure(PIT, doom), method="exact").findings
    assert (
        said[2]
        == "Doom is worse to meet: it kills 100% of those who enter (2.5% of parties get there)."
    )


def test_a_fight_whose_failure_goes_on_kills_nobody():
    siege = {"name": "Siege", "foes": "rat", "win_when": "turn == 2", "lose_when": "turn == 1"}
    scenario = adventure(siege | {"failure": []}, {"name": "Home", "retreat": True})
    scenario["combatants"] = CAST | {"hero": {"dice": 9}}
    said = sim.run(scenario, method="exact").findings
    assert said[1:3] == [
        "Siege is lost by 100% of those who enter, but the adventure goes on.",
        "100% of parties turn back, at Home.",
    ]


def lone_fight(**keys):
    cast = CAST | {"dragon": {"dice": 9, "arrives": "turn == 4"}}
    scenario = {"combatants": cast, "fight": {"heroes": "hero", "foes": "rat", **keys}}
    return sim.run(scenario, trials=4000).findings


def test_nobody_is_said_to_beat_a_foe_whom_they_seldom_meet():
    first, second = lone_fight(foes=["rat", "dragon"])
    assert first.startswith("hero beats rat 9")
    assert second.startswith("dragon takes part in ")
    first, second = lone_fight(foes={"ogre": "d6 == 1"})
    assert first.startswith("hero wins the fight 9")
    assert second.startswith("ogre takes part in 1")


def test_allies_share_the_credit_and_holding_out_beats_nobody():
    assert lone_fight(allies="ogre")[0].startswith("hero and ogre beat rat ")
    assert lone_fight(win_when="turn == 1")[0].startswith("hero wins the fight against rat ")


def test_a_step_that_nobody_of_the_party_survives_is_not_won():
    fight = {"foes": "ogre", "allies": "ogre"}
    result = sim.run(adventure(fight), method="exact")
    (step,), win = result.tables["steps"].to_dicts(), result.summary["win"].item()
    assert (step["won"], step["stopped"]) == pytest.approx((win, 1 - win))
    alone = sim.run({"combatants": CAST, "fight": fight | {"heroes": "hero"}}, method="exact")
    assert alone.summary["win"].item() > win + 0.01


def verdicts(scenario, expect, **options):
    goals = sim.check(scenario | {"expect": expect}, **options).tables["goals"]
    return dict(goals.select("figure", "verdict").rows())


@pytest.mark.parametrize("options", [{"method": "exact"}, {"trials": 20_000}])
def test_ranges_name_steps_and_counters(options):
    expect = {
        "steps": {"pit": {"won": "45%..55%"}, "1.2": {"taken": "..50%"}},
        "steps.Hall.Chest.entered": "60%..70%",
        "steps.1.3.won": "0%..100%",
        "gold_mean": "25..",
    }
    assert verdicts(TRAPS, expect, **options) == {
        "steps.Pit.won": "pass",
        "steps.1.2.taken": "fail",
        "steps.Hall.Chest.entered": "pass",
        "steps.1.3.won": "undecided",
        "gold_mean": "pass",
    }


def test_ranges_name_combatants():
    table = sim.run(LAIR, method="exact", detail=True).combatants.filter(name="ogre")
    names = ("present", "falls", "dice_left_mean", "turns_out_mean")
    expect = {f"combatants.ogre.{name}": "0.." for name in names}
    found = sim.check(LAIR | {"expect": expect}, method="exact").tables["goals"]["value"]
    assert found.to_list() == pytest.approx(table.select(names).row(0))


TWINS = adventure(
    {"name": "Cave", "foes": {"rat": 2}}, {"name": "Cave", "rest": 1}, {"name": "1", "rest": 1}
)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("steps.cave.won", "could mean the steps 1 and 2"),
        ("steps.1.won", "could mean the steps 1 and 3"),
        ("steps.Cove.won", "unknown step 'Cove'"),
        ("steps.2.wonn", "unknown figure of a step"),
        ("steps.2.turns_mean", "has no fight"),
        ("steps.won", "say which step"),
        ("combatants.rat.present", "could mean foes.rat 1 and foes.rat 2"),
        ("combatants.hero.present", "always takes part"),
    ],
)
def test_a_name_that_is_not_of_one_figure_is_refused(name, cause):
    assert cause in refusal(TWINS | {"expect": {name: "0.."}}, sim.check)


def test_tune_and_balance_set_a_boss_for_those_who_get_there(cli):
    """Half never reach it, so no ogre lets 70% of all parties through."""
    asked = {"goal": {"steps.Lair.won": "60%..85%"}, "sweep": {"combatants.ogre.dice": "1..4"}}
    tuned = sim.tune(LAIR, **asked, out="tuned")
    assert tuned.summary.filter(verdict="pass")["combatants.ogre.dice"].to_list() == [2]
    assert "steps.Lair.won" in cli("show", "tuned").out
    assert sim.balance(LAIR, **asked).summary.row(0)[0] == 2


@pytest.mark.parametrize("study", [sim.tune, sim.balance])
def test_no_setting_passes_by_a_step_that_nobody_enters(study, cli):
    asked = {"goal": {"steps.1.3.won": "0%.."}, "sweep": {"combatants.rat.dice": "1..2"}}
    result = study(TRAPS, **asked, method="exact", out="saved")
    assert not result.info["met"]
    assert "no trial comes to" in cli("show", "saved").out
    assert all(chart.drawing.points for chart in views.charts(result, Layout()))


def test_diff_follows_a_named_step_to_its_new_place():
    harder = adventure({"rest": 1}, *LAIR["adventure"]["steps"])
    harder["combatants"] = CAST | {"ogre": {"dice": 4}}
    old, new = steps_of(LAIR)["2"]["won"], steps_of(harder)["3"]["won"]
    sim.run(LAIR, method="exact", out="old"), sim.run(harder, method="exact", out="new")
    for result in (sim.diff(LAIR, harder, method="exact"), sim.diff("old", "new")):
        moves = result.summary.filter(pl.col("figure").str.starts_with("steps."))
        assert {name.rpartition(".")[0] for name in moves["figure"]} == {"steps.Lair"}
        found = moves.filter(figure="steps.Lair.won").select("old", "new").row(0)
        assert found == pytest.approx((old, new))


def test_the_way_through_shows_each_branch_with_its_share(cli):
    sim.run(TRAPS, method="exact", out="saved")
    lines = cli("show", "saved").out.splitlines()
    pit = next(line for line in lines if line.startswith("  1.1 Pit (1..2: 33%)"))
    assert pit.split()[4:8] == ["33.3%", "50.0%", "50.0%", "50.0%"]
    assert "| &emsp;1.1 Pit (1..2: 33%) |" in cli("show", "saved", "--format", "markdown").out


def test_uses_are_added_up_over_all_trials(cli):
    """A rat comes in a third of the trials, and shrieks once."""
    rats = {"when": "d3 == 1", "foes": "rat"}
    lock = {"task": {}, "success": {"add": {"gold": 1}}}
    scenario = adventure(rats, lock, counters={"gold": 0})
    scenario["combatants"] = CAST | {"rat": {"dice": 1, "specialties": "shriek"}}
    scenario["specialties"] = {"shriek": {"bonus_dice": 1, "uses": 1}}
    result = sim.run(scenario, method="exact", detail=True, out="saved")
    assert result.tables["uses"]["name"].to_list() == ["hero", "rat"]
    assert "shriek rat foes 0.33" in " ".join(cli("show", "saved").out.split())


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        ("fight", "foes order"),
        ("adventure.steps.2.steps.1.choose.3", "step 2.1.3 foes order"),
        ('adventure.steps.2.rows."1..4"', "step 2 (row 1..4) foes order"),
    ],
)
def test_rulings_call_a_nested_step_by_its_path(owner, name):
    assert short_name(f"{owner}.tactics.foes.order") == name


def test_a_long_adventure_keeps_its_killer_and_the_steps_around_it(cli):
    quiet = [{"steps": [{"rest": 1}] * 9} for _ in range(8)]
    deep = {"name": "Deep", "steps": [{"name": "Deeper", "when": "d20 == 1", "steps": [PIT]}]}
    sim.run(adventure(*quiet, deep), trials=2000, out="saved")
    shown = cli("show", "saved").out
    assert "\n    9.1.1 Pit " in shown and "\n  9.1 Deeper " in shown
    assert "has the 23 that are left out" in shown


def test_an_adventure_that_the_first_release_saved_is_shown_with_what_it_has():
    old = sim.open_result(Path(__file__).parents[1] / "store/fixtures/format-1/run")
    first = {name: table.filter(cell=0) for name, table in old.tables.items()}
    one_cell = sim.Result(first, old.info | {"axes": [], "axis_sizes": []})
    by_caption = {getattr(b, "caption", ""): b for b in views.tables(one_cell, Layout())}
    assert len(by_caption["The parties that are still going after each step"].rows) == 6
    assert by_caption["What it costs"].headers == ["", "side", "falls", "dice left, mean"]
    assert {"survival", "falls"} <= {chart.name for chart in views.charts(one_cell, Layout())}


def test_a_step_inside_a_quest_that_is_tried_again_kills_nobody():
    quest = {"steps": [PIT], "failure": {"to": "fallen", "heal": 3}}
    result = sim.run(adventure(quest), method="exact")
    assert result.summary["win"][0] == 1
    assert result.findings[1] == (
        "Pit stops the most parties: 50.0% of those who enter. "
        "They may go on from step 1's failure."
    )
