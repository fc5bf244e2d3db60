"""Many saved results as one frame."""

import json
from pathlib import Path

import sim
from tests.support import fight, refusal, write


def test_set_values_become_columns_that_line_up_with_swept_ones(cli):
    write("duel.json", json.dumps(fight()))
    cli("run", "duel.json", "--set", "combatants.hero.dice=4D", "--trials", 99, "--out", "runs/a")
    sim.run(fight(), set={"combatants.hero.armor": "chain"}, trials=99, out="runs/b")
    swept = sim.run(fight(), sweep="combatants.Hero.dice=4,5", trials=99, out="runs/c")
    frame = sim.open_results(sorted(Path("runs").iterdir()))
    assert frame[:, :3].to_dict(as_series=False) == {
        "run": ["a", "b", "c", "c"],
        "combatants.hero.dice": [4, None, 4, 5],
        "combatants.hero.armor": [None, "chain", None, None],
    }
    assert frame["win"][0] == frame["win"][2] == swept.summary["win"][0]
    assert sim.open_results("runs").equals(frame)


def test_folders_of_one_name_are_told_apart():
    for folder in ("old/duel", "new/duel"):
        sim.run(fight(), trials=10, out=folder)
    assert sim.open_results(["old/duel", "new/duel"])["run"].to_list() == ["old/duel", "new/duel"]


def test_what_is_no_result_is_refused():
    assert "not a result folder" in refusal(["nowhere"], sim.open_results)
    assert "no result folders" in refusal([], sim.open_results)
