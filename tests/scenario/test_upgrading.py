"""A result of engine version 1 opens, though its scenario says what is now refused."""

import json
from pathlib import Path

import pytest
import yaml

import sim
from sim.scenario.cells import Cells
from sim.scenario.loading.upgrading import upgraded
from tests.support import fight

FILE = """
specialties:
  zap: {trigger: action, to: enemies, roll: %s, wound: roll_hits, when: %s}
  burn: {Trigger: wild, wound: 1, %s}
  mend: {trigger: turn_end, heal: 1, %s}
combatants:
  hero: {dice: 3, specialties: [zap, burn, mend]}
  imp: {dice: 1, arrives: %s}
adventure:
  heroes: hero
  tactics: %s
  steps: [{foes: [hero, imp], tactics: %s}]
"""
OLD = FILE % ("2d6", "turn == 1 or 2", "", "Even If Felled: true", 3, "{foes: weakest}", "{}")
LISTED = "{heroes: {order: listed}, foes: {order: listed, target: %s}}"
NEW = FILE % (2, "(turn == 1) or 2", "to: self", "", 1, LISTED % "weakest", LISTED % "spread")


def saved_input():
    changes = [{"combatants.hero.dice": "+4"}]
    scenario = yaml.load(OLD, yaml.BaseLoader)
    return {"scenario": scenario, "set": changes, "sweep": [{"specialties.zap.roll": ["1d6"]}]}


def test_it_is_reworded_to_the_same_plan():
    cells = Cells(*upgraded(saved_input()).values())
    changes = {"combatants.hero.dice": 4, "specialties.zap.roll": 1}
    assert cells.first.plan == Cells(yaml.safe_load(NEW), changes).first.plan


def test_diff_opens_it_and_lists_the_change_of_order():
    for folder in ("old", "new"):
        sim.run(fight(), trials=100, out=folder)
    record = json.loads(Path("old/run.json").read_text(encoding="utf-8"))
    record["engine_version"] = 1
    record["input"]["scenario"]["specialties"]["zap"] = saved_input()["scenario"]["specialties"][
        "zap"
    ]
    Path("old/run.json").write_text(json.dumps(record), encoding="utf-8")
    settings = sim.diff("old", "new").tables["settings"].select("path", "old", "new").rows()
    assert ("fight.tactics.heroes.order", "listed", "shuffled") in settings


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"pool": {"dice": "2D66+d6"}}, {"pool": {"dice": "2d(66)+d6"}}),
        ({"pool": "d666"}, {"pool": "d(666)"}),
    ],
)
def test_d66_is_still_one_die(old, new):
    scenario = upgraded({"scenario": old, "set": [], "sweep": []})["scenario"]
    assert Cells(scenario).first.plan == Cells(new).first.plan
