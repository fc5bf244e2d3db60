"""Each recipe of docs/cookbook.md does what its words say, shown with typed dice."""

import re

import pytest
import yaml

import sim
from sim.scenario.cells import Cells
from sim.scenario.planning.lint import warnings_about
from tests.support import AS_LISTED, ROOT

PAGE = (ROOT / "docs" / "cookbook.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^### (.*?)\n.*?^```yaml\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))
CAST = {
    "hero": {"dice": 3},
    "hurt": {"dice": 3, "wounds": 2},
    "goblin": {"dice": 2},
    "imp": {"dice": 1},
    "giant": {"dice": 6},
    "smith": {"dice": 3, "deals": "silver"},
    "torch": {"dice": 3, "deals": "fire"},
    "knight": {"dice": 3, "armor": 1},
}


def fight(heroes, foes):
    return {"fight": {"heroes": heroes, "foes": foes}}


def two_fights(heroes, foes):
    return {"adventure": {"heroes": heroes, "steps": [{"foes": foes}, {"foes": foes}]}}


# By recipe: a question, typed dice, and everyone's dice after the last turn. `owner` has 3 dice and
# the recipe's specialty. A replay refuses dice unless each is given just as many as it rolls.
FIGHTS = [
    ("A bonus in some situation", fight(["hero", "owner"], "giant"),
     "1 1 1 / 4 4 4 4 4 / 1 1 1 1 1 1", [3, 3, 1]),
    ("A bonus in some situation", fight("owner", "hero"), "4 4 1 / 1 1 1", [3, 1]),
    ("A bonus that grows", fight([{"imp": 3}, "owner"], {"hero": 3}),
     "1 / 1 / 1 / 1 1 1 / 4 1 1 / 1 1 1 / 1 1 1; 1 / 1 / 1 1 1 1 / 4 1 1 / 4 1 1 / 1 1 1;"
     "4 4 1 1 1 / 1 1 1 / 1 1 1 / 1 1 1", [0, 0, 0, 3, 1, 3, 3]),
    ("An ally rolls more", fight(["owner", "hurt", "hero"], "hero"),
     "1 1 1 / 4 4 / 1 1 1 / 4 4 4; 1 / 1 1 1 / 1", [0, 1, 3, 1]),
    ("A foe rolls less next turn", fight("owner", "hero"),
     "1 2 2 / 2 2 2; 2 2 2 / 2 2; 2 2 2 / 4 1 1", [2, 3]),
    ("Once a fight", two_fights("owner", "imp"),
     "1 1 1 / 4; 1 1 1 1 / 1; 4 1 / 1; 1 1 1 1 / 1; 1 1 / 1", [2, 1]),
    ("Once a day", fight("owner", {"hero": 4}),
     "4 4 1 / 1 1 1 / 1 1 1 / 1 1 1 / 1 1 1", [3, 1, 1, 1, 3]),
    ("Once a day", two_fights("owner", {"imp": 2}), "4 1 1 / 1 / 1; 4 1 1 / 1 / 1", [3, 0, 1]),
    ("Spell points", fight("mage", ["goblin", "hero"]),
     "4 4 4 / 1 1 / 1 1 1; 4 1 1 / 1 1 / 1 1", [3, 1, 2]),
    ("Poison", fight("owner", "hero"),
     "1 2 2 / 2 2 2; 2 2 2 / 2 2 2; 2 2 2 / 4 2; 2 2 / 2 2", [2, 2]),
    ("Stunned by a wound", fight("owner", "hero"),
     "4 1 1 / 1 1 1; 1 1 1 / 4 4; 1 1 1 / 4 1", [2, 2]),
    ("Strength in numbers", fight(["owner", "hurt"], "hero"), "4 4 1 1 / 1 / 1 1 1", [3, 1, 1]),
    ("A second chance", fight("owner", "hero"), "1 1 1 / 4 4 2 / 1 4; 1 1 / 4 4 1", [0, 3]),
    ("Doubles", fight("owner", "hero"), "2 2 2 / 1 1 1; 2 2 3 / 1 1", [3, 2]),
    ("One die, several results", fight("owner", {"hero": 2}),
     "6 / 1 1 1 / 4 4 / 1 1; 2 / 1 1 / 1 1 / 1 1", [2, 2, 2]),
    ("A saving throw", fight("owner", {"hero": 2}),
     "4 4 4 / 1 1 1 / 1 1 1 / 4 1 1 / 1 2 3", [3, 3, 2]),
    ("Held fast", fight(["hero", "hero"], ["owner", "imp"]),
     "4 1 1 / 1 1 1 / 4 1 1 / 1; 4 4 / 4 4 1 / 1 1 / 1; 4 1 / 1 1 1 / 1", [2, 3, 0, 0]),
    ("Ruined armor", fight("owner", "knight"), "4 1 2 / 2 2 2; 4 2 2 / 2 2 2", [3, 2]),
    ("Draining life", fight("owner", "hero"), "1 1 1 / 4 4 1 / 1; 1 / 1 1 / 2", [3, 0]),
    ("A parting blow", fight({"hero": 2}, ["owner", "imp"]),
     "4 4 4 / 1 1 1 / 1 1 1 / 1", [2, 2, 0, 1]),
    ("Calling for help", fight("hero", "owner"),
     "4 1 1 / 1 1 1; 1 1 1 / 1 1 / 4 / 4", [1, 2, 1, 1]),
    ("Taking the blow", fight(["hero", "owner"], "hero"), "1 1 1 / 1 1 1 / 4 4 1", [3, 1, 3]),
    ("Out of reach", fight("hero", "owner"), "4 1 1 / 1 1 1; 4 4 4 / 4 4", [3, 2]),
    ("Refusing to die", fight("owner", "hero"), "1 1 1 / 4 4 4", [1, 3]),
    ("Morale", fight("hero", ["imp", "owner"]), "4 1 1 / 1 / 1 1 1 / 1 2 3", [3, 0, 0]),
    ("Morale", fight("hero", ["imp", "owner"]),
     "4 1 1 / 1 / 1 1 1 / 1 2 4; 1 1 1 / 1 1 1", [3, 0, 3]),
    ("Resistance", fight("hero", "owner"), "4 4 4 / 1 1 1", [3, 1]),
    ("Resistance", fight("smith", "owner"), "4 4 4 / 1 1 1", [3, 0]),
    ("Guarding an ally", fight(["hero", "owner", "imp"], "hero"),
     "1 1 1 / 1 1 2 / 1 / 4 4 4", [2, 3, 1, 3]),
    ("Drawing the attacks", fight(["hero", "owner"], "imp"),
     "1 1 1 / 1 1 1 / 4; 1 1 1 / 1 1 / 4; 1 1 / 1 1 / 4", [1, 2, 1]),
    ("A healing spell", fight(["owner", "hurt"], "hero"), "4 4 1 / 1 / 1 1 1", [3, 3, 3]),
    ("Regeneration", fight("hero", "owner"), "4 4 1 / 1 1 1", [3, 2]),
    ("Regeneration", fight("torch", "owner"), "4 4 1 / 1 1 1", [3, 1]),
    ("A price in wilds", fight("owner", "giant"),
     "1 1 2 / 2 2 2 2 2 2; 1 2 2 / 2 2 2 2; 1 2 2 / 2 2", [3, 2]),
    ("Two wilds at once", fight("owner", {"goblin": 2}),
     "1 2 2 / 2 2 / 2 2; 1 1 2 / 2 2 / 2 2", [3, 1, 1]),
    ("An antidote", {"fight": {"heroes": "owner", "foes": "hero", "under": {"heroes": "poisoned"}}},
     "4 1 1 / 1 1 1; 4 1 / 1 1 1", [2, 2]),
    ("An antidote", fight("owner", "hero"), "4 1 1 / 1 1 1", [3, 2]),
    ("A reward for a kill", fight("owner", "goblin"), "4 1 1 / 4 1; 4 1 / 1", [3, 0]),
    ("A reward for a kill", fight(["owner", "hero"], "imp"), "1 1 1 / 4 1 1 / 4", [2, 3, 0]),
    ("Reinforcements", {}, "1 1 1 / 1 1; 1 1 1 / 1 1 / 4 4", [1, 2, 2]),
]  # fmt: skip

# By recipe: typed dice, the outcome, and the heroes' dice at the end.
DUNGEONS = [
    ("A trap", "4 1 1; 1 2 3", "win", 5),
    ("A failure that brings a fight", "1 1 1; 4 1 1", "win", 3),
    ("A failure that brings a fight", "1 1 1; 1 1 1; 4 4 1 / 4 1", "win", 2),
    ("Wandering monsters", "2; 1; 4 4 1 / 4 1", "win", 2),
    ("Wandering monsters", "3", "win", 3),
    ("A fork, and treasure", "4 4 1 / 4 1; 3 4", "win", 2),
    ("Holding out", "1 1 / 1 / 4 1 / 1 1; 1 / 1 / 1 1 / 1 1", "win", 2),
    ("Holding out", "1 1 / 1 / 1 1 / 4 1", "loss", 3),
    ("Starting again", "4 4 1 / 4 4; 1 / 4 1; 4 4 1 / 1 1; 4 4 1 / 4 1", "win", 2),
    ("Starting again", "4 4 1 / 4 4; 1 / 4 1; 4 4 1 / 4 4; 1 / 4 1", "retreat", 3),
    ("A night's rest, and a new level", "4 4 1 / 4 4", "win", 4),
    ("A time limit", "4 1 1 / 1 1; 4 1 1 / 1; 4 4 1 / 1 1", "win", 3),
    ("A time limit", "4 1 1 / 1 1; 4 1 1 / 1; 4 1 1 / 1 1", "loss", 3),
    ("A penalty on every roll", "4 1; 4 4 / 4 1", "win", 2),
    ("A hireling", "1 1 1 / 4 4 / 4 1", "win", 2),
    ("Shared potions", "4 4 1 / 4 4; 4 4 1 / 4 1", "win", 2),
    ("Knocked out, and turning back",
     "4 4 1 / 4 4 1 / 4 4 / 1 1 / 4 1; 4 4 1 / 1 1; 1 / 4 4 1 / 1 1", "win", 4),
    ("Knocked out, and turning back", "4 4 1 / 4 4 1 / 4 4 / 4 1 / 4 1; 4 4 / 1 1", "retreat", 3),
]  # fmt: skip


def scenario(recipe, question):
    file = yaml.safe_load(RECIPES[recipe])
    owner = {"dice": 3, "specialties": list(file.get("specialties", ()))}
    file |= question | {"combatants": CAST | {"owner": owner} | file.get("combatants", {})}
    (file.get("fight") or file["adventure"])["tactics"] = AS_LISTED
    return file


@pytest.mark.parametrize(("recipe", "question", "dice", "dice_left"), FIGHTS)
def test_in_a_fight(recipe, question, dice, dice_left):
    replay = sim.replay(scenario(recipe, question), dice=dice)
    assert list(replay.turns[-1].dice_left.values()) == dice_left


@pytest.mark.parametrize(("recipe", "dice", "outcome", "dice_left"), DUNGEONS)
def test_in_a_dungeon(recipe, dice, outcome, dice_left):
    replay = sim.replay(scenario(recipe, {}), dice=dice)
    assert (replay.outcome, replay.measures["hero_dice_left"]) == (outcome, dice_left)


def test_every_recipe_is_tested_and_draws_no_warning():
    questions = {recipe: {} for recipe, *_ in DUNGEONS}
    questions |= {recipe: question for recipe, question, *_ in reversed(FIGHTS)}
    assert questions.keys() == set(re.findall("^### (.*)", PAGE, re.MULTILINE))
    for recipe, question in questions.items():
        assert warnings_about(*Cells(scenario(recipe, question)).first) == []
