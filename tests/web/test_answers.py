"""What the workbench answers, held to what the designer asked. No browser is needed."""

import threading
from pathlib import Path

import pytest

import sim
from sim.web import answers
from sim.web.answers import Bench, Results
from sim.web.game import Draft, Game
from sim.wording import percent
from tests.support import write
from tests.web.conftest import TRIALS

GAME = """combatants:
  rat: {dice: 1}
  ogre: {dice: 3}
  hero: {dice: 4}
fight: {heroes: hero, foes: [ogre, rat]}
expect: {win: 20%..}
"""
WATCH = (lambda *_: None), threading.Event()


@pytest.fixture
def bench():
    write("game.yaml", GAME)
    return Bench(Game(Path()), Results(), "game.yaml", {}, [], None)


def answer(bench, study):
    return list(bench.study(study, {"trials": "2000"}, *WATCH))[-1]["answer"]


def test_an_axis_does_not_hide_a_change_from_diff_or_fail_check(bench):
    bench.axes = ["combatants.hero.dice=1..5"]
    bench.drafts = {"game.yaml": Draft(GAME, GAME.replace("dice: 4", "dice: 5"))}
    assert "1 setting changed" in answer(bench, "diff")["html"]
    assert ">fail<" not in answer(bench, "check")["html"]
    assert "Over 5 cells" in answer(bench, "run")["html"]


def test_a_replay_follows_the_knobs_and_not_the_files_sweep(bench):
    told = sim.replay("game.yaml").lines
    write("game.yaml", GAME + "sweep: {combatants.hero.dice: 1..2}\n")
    (event,) = bench.replay({})
    story = event["story"]
    assert [story["title"], *(line for frame in story["frames"] for line in frame)] == [
        line for line in told if line
    ]


def test_a_studys_tables_can_be_taken_away_after_many_turns_of_a_knob(bench):
    number = answer(bench, "run")["number"]
    for _ in range(answers._KEPT_RESULTS):
        list(bench.live({}, *WATCH))
    assert b",2000," in bench.results.file(number, "summary.csv")


def test_a_slow_answer_is_sharpened_and_has_rough_charts_first(bench, monkeypatch):
    monkeypatch.setattr(answers, "_PATIENCE_SECONDS", 0)
    events = list(bench.live({}, *WATCH))
    looks = [(event["trials"], event["is_rough"]) for event in events if "figures" in event]
    assert looks == [(2000, True), (4000, True), (TRIALS, False)]
    rough, final = (event["answer"]["html"] for event in events if "answer" in event)
    assert (f">{TRIALS // 25} trials" in rough, f">{TRIALS:,} trials" in final) == (True, True)


def test_saving_does_not_make_an_answer_old(bench):
    before, drafts = bench.version(), {"game.yaml": Draft(GAME, GAME.replace("4", "5"))}
    bench.drafts = drafts
    unsaved = bench.version()
    bench.game.save(drafts)
    bench.drafts = {}
    assert before != unsaved == bench.version()


def test_the_text_comes_before_the_scenario_is_loaded(bench, monkeypatch):
    monkeypatch.delattr(Game, "cells")
    assert next(bench.live({}, *WATCH))["texts"] == {"game.yaml": GAME}


def test_a_change_is_in_the_text_before_best_play_is_searched_for(bench):
    changes = {"play.heroes": "best"}
    events = list(bench.live({"changes": changes}, *WATCH))
    assert "drafts" in events[0]
    (*_, last) = (event for event in events if "figures" in event)
    win = sim.run("game.yaml", set=changes, trials=TRIALS).summary["win"][0]
    assert last["figures"][0]["text"] == percent(win)


def test_combatants_are_listed_as_the_question_names_them(bench):
    groups = bench.controls()["groups"]
    names = [group["title"] for group in groups if group["heading"] == "Combatants"]
    assert names == ["hero", "ogre", "rat"]


def test_steps_are_numbered_as_in_the_answer(bench):
    rows = "{1..2: {name: Rats, foes: rat}, 3..6: {name: Ogre, foes: ogre}}"
    steps = f"[{{name: Hall, table: d6, rows: {rows}}}]"
    write("game.yaml", GAME.split("fight")[0] + f"adventure: {{heroes: hero, steps: {steps}}}")
    titles = [group["title"] for group in bench.controls()["groups"] if group["heading"] == "Steps"]
    assert titles == ["1. Hall", "1.1 Rats (on 1..2)", "1.2 Ogre (on 3..6)"]


def test_a_condition_that_is_not_set_is_typed_and_not_stepped(bench):
    kinds = {knob["label"]: knob["kind"] for knob in bench.controls()["groups"][0]["knobs"]}
    assert (kinds["win when"], kinds["volleys"]) == ("text", "number")


def test_a_pool_that_asks_for_a_difficulty_leads_with_it(bench):
    write("game.yaml", "pool: {roll: 1, keep: 1, chance: 60%}\n")
    events = list(bench.live({"changes": {"pool.chance": "25%"}}, *WATCH))
    headline = events[0]["figures"][0]  # A d6 meets 3 two times in three, and 5 one in three.
    assert [headline[key] for key in ("label", "text", "change")] == ["difficulty", "5", "+2"]
    knobs = {knob["label"]: knob for knob in bench.controls()["groups"][0]["knobs"]}
    assert knobs["roll"]["kind"] == "number"
