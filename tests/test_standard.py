"""Each ready-made rule does what its notes say, shown with typed dice."""

import re

import pytest
import yaml

import sim
from sim.scenario.cells import Cells
from tests.support import AS_LISTED, ROOT, exact

LIBRARY = yaml.safe_load((ROOT / "sim" / "scenario" / "standard.yaml").read_text(encoding="utf-8"))
CAST = {
    "man": {"dice": 3},
    "hurt": {"dice": 3, "wounds": 2},
    "knight": {"dice": 3, "armor": 3},
    "imp": {"dice": 1},
    "pup": {"dice": 1, "tags": ["pack", "undead", "leader"]},
    "torch": {"dice": 3, "deals": "fire"},
    "frost": {"dice": 3, "deals": "cold"},
    "ghost": {"dice": 3, "traits": "weapon_immunity"},
    "medusa": {"dice": 1, "traits": "gaze"},
    "dread": {"dice": 1, "traits": "frightful"},
    "adder": {"dice": 1, "traits": "poison"},
}
ALONE, IN_PAIRS = ("owner", "man"), ("owner", {"man": 2})
A_MISS = "1 1 1 / 1 1 1"
A_WOUND = "4 1 1 / 1 1 1"

# A rule, the two sides, typed dice, and everyone's dice after the last turn. `owner` has 3 dice and
# that rule. A replay refuses dice unless each roll is given just as many as it throws, so these
# also hold each rule to its bonus dice and its saves.
CLAIMS = [
    ("multiattack", *IN_PAIRS, "4 4 4 1 / 1 1 1 / 1 1 1", [3, 1, 2]),
    ("immunity", "owner", ["torch", "man"], "1 1 1 / 4 4 4 / 4 1 1", [2, 3, 3]),
    ("mindless", "owner", "dread", "4 1 1 / 1", [3, 0]),
    ("resistance", "owner", "frost", "1 1 1 / 4 4 4", [2, 3]),
    ("breath", *IN_PAIRS, f"1 / {A_MISS} / 1 1 1 / 4 1 1 / 1 1 1", [3, 2, 1]),
    ("breath", *ALONE, f"1 / {A_MISS} / 4 1 1; 4 / 1 1 1 / 1 1; 5 / 1 1 1 / 1 1 / 4 1", [3, 1]),
    ("blast", *ALONE, f"{A_MISS} / 1 1 1; 1 1 1 / 1", [3, 1]),
    ("weapon_immunity", *ALONE, "1 1 1 / 4 4 4", [3, 3]),
    ("knockdown", *ALONE, f"{A_WOUND} / 1 1; 1 1 1 / 4; 1 1 / 1 1", [2, 2]),
    ("knockdown", *ALONE, f"{A_WOUND} / 4 1; 1 1 1 / 4 4", [1, 2]),
    ("searing", *ALONE, A_WOUND, [3, 1]),
    ("numbing_touch", *ALONE, f"{A_WOUND}; 1 1 1 / 4 4 / 4 1; 1 1 1 / 4 1", [2, 2]),
    ("sting", *ALONE, f"{A_WOUND} / 1 1; 1 1 1 / 1; 1 1 1 / 1; 1 1 1 / 4 4", [1, 2]),
    ("grab", "owner", "knight", f"{A_WOUND}; 4 1 1 / 2 2 / 1 1", [3, 1]),
    ("spellcasting", "owner", "knight", "4 4 1 / 2 2 2", [3, 1]),
    ("magic_resistance", "owner", "medusa", "2 2 2 / 1 / 1 2 2; 4 1 1 / 1 / 4 1 1", [3, 0]),
    ("stench", *ALONE, "1 1 1 / 1 1 1 / 1 1; 4 1 1 / 1 1 1 / 1 1; 1 1 1 / 4 1 1", [2, 3]),
    ("frightful", *ALONE, "1 1 1 / 1 1 1 / 1 1 / 4 1 1; 1 1 1 / 4 1 1", [2, 3]),
    ("legendary_actions", *ALONE, f"{A_MISS} / 4 4 1", [3, 1]),
    ("legendary_actions", "owner", {"imp": 3}, "1 1 1 / 1 / 1 / 1 / 4 / 4 / 1 / 4", [3, 0, 1, 0]),
    ("gaze", "owner", "knight", f"{A_MISS} / 1 1 1; 4 4 1 / 2 2 4 / 1", [3, 1]),
    ("legendary_resistance", "owner", "medusa", "1 1 1 / 1 / 1 1 1; 4 1 1 / 1 / 4 1 1", [3, 0]),
    ("charge", *ALONE, "1 1 2 2 / 1 1 1; 1 1 1 / 1", [3, 1]),
    ("poison", *ALONE, f"{A_WOUND}; 1 1 1 / 4 4 / 1", [2, 2]),
    ("screech", *ALONE, f"{A_MISS} / 1 1 1; 4 1 1 / 4 4 4", [3, 2]),
    ("shapechange", *ALONE, "4 4 4 / 1 1 1; 1 2 2 2 / 4 4 4", [2, 2]),
    ("pack_tactics", ["owner", "pup"], "man", "4 4 1 1 / 1 / 1 1 1", [3, 1, 1]),
    ("pack_tactics", ["owner", "imp"], "man", "4 4 1 / 1 / 1 1 1", [3, 1, 1]),
    ("ignite", *ALONE, f"{A_WOUND}; 1 1 1 / 4; 1 1 1 / 4", [2, 1]),
    ("venom", *ALONE, f"{A_WOUND} / 1 1", [3, 1]),
    ("venom", *ALONE, f"{A_WOUND} / 4 1", [3, 2]),
    ("brave", "owner", "dread", "1 1 1 4 / 4 1 1 / 1", [3, 0]),
    ("magic_weapons", "owner", "ghost", A_WOUND, [3, 2]),
    ("vulnerability", "owner", "torch", "1 1 1 / 4 1 1", [1, 3]),
    ("wither", *ALONE, f"{A_WOUND} / 1 1", [3, 2]),
    ("regeneration", *ALONE, "1 1 1 / 4 4 1", [2, 3]),
    ("regeneration", "owner", "torch", "1 1 1 / 4 4 1", [1, 3]),
    ("undying", *ALONE, "1 1 1 / 4 4 4 / 5", [1, 3]),
    ("undying", "owner", "torch", "1 1 1 / 4 4 4 / 5", [0, 3]),
    ("death_burst", *ALONE, "1 1 1 / 4 4 4 / 1 1 1", [0, 2]),
    ("swarm", *ALONE, "1 1 1 / 4 4 4", [2, 3]),
    ("thorns", *ALONE, "1 1 1 / 4 1 1", [2, 2]),
    ("charm", *IN_PAIRS, f"{A_MISS} / 1 1 1 / 1 1 1; 1 1 1 / 4 4 1 / 1 1 1", [3, 3, 1]),
    ("morale", "man", ["pup", "owner", "man"], "4 1 1 / 1 / 1 1 1 / 1 1 1 / 1 2 3", [3, 0, 0, 3]),
    ("cleave", "owner", ["imp", "man"], "4 4 4 / 1 / 1 1 1", [3, 0, 1]),
    ("sneak_attack", ["man", "owner"], "man", "1 1 1 / 4 4 1 1 1 / 1 1 1", [3, 3, 1]),
    ("slayer", "owner", "pup", "4 1 1 1 / 1", [3, 0]),
    ("critical_hit", *ALONE, "6+4 1 1 / 1 1 1", [3, 1]),
    ("rage", *ALONE, "1 1 1 / 4 4 1; 4 4 1 1 / 1 1 1", [1, 1]),
    ("life_drain", *ALONE, "4 1 1 / 4 4 1", [2, 2]),
    ("lucky", *ALONE, f"{A_MISS} / 4 4 1; 1 1 1 / 1", [3, 1]),
    ("dodge", *ALONE, "1 1 2 / 4 4 4", [2, 3]),
    ("taunt", ["man", "owner"], "imp", "1 1 1 / 1 1 1 / 4", [3, 2, 1]),
    ("guardian", ["hurt", "owner"], "imp", "1 / 1 1 1 / 4", [1, 2, 1]),
    ("relentless", *ALONE, "1 1 1 / 4 4 4; 1 / 4 1 1", [0, 3]),
    ("fireball", *IN_PAIRS, "4 4 1 / 1 1 1 / 1 1 1", [3, 1, 1]),
    ("magic_missile", "owner", "knight", "4 4 1 / 2 2 2", [3, 1]),
    ("sleep", "owner", ["imp", "pup"], "4 4 1 / 1 / 1; 1 1 1 / 4 / 4", [2, 1, 1]),
    ("bless", ["owner", "imp"], "man", "1 2 2 / 1 / 1 1 1; 2 2 2 / 4 4 / 1 1 1", [3, 1, 1]),
    ("aura", ["owner", "imp"], "man", "1 1 1 / 4 4 / 1 1 1", [3, 1, 1]),
    ("healing_touch", ["owner", "hurt"], "man", "4 4 4 / 1 / 1 1 1", [3, 3, 3]),
    ("revive", ["imp", "owner"], "man", "1 / 1 1 1 / 4 1 1; 4 4 4 / 1 1 1", [1, 3, 3]),
]  # fmt: skip
AFTER_A_FIGHT = [
    ("first_aid", "imp", "4 1 1 / 4; 1 1 1 / 1", [3, 1]),
    ("antidote", "adder", "4 1 1 / 4; 4 1 / 1", [2, 0]),
]


def scenario(rule, **question):
    combatants = CAST | {"owner": {"dice": 3, "traits": "rule"}}
    file = {"include": "standard", "specialties": {"rule": rule}, "combatants": combatants}
    return file | {kind: keys | {"tactics": AS_LISTED} for kind, keys in question.items()}


def left(story):
    return list(story.turns[-1].dice_left.values())


@pytest.mark.parametrize(("rule", "heroes", "foes", "dice", "dice_left"), CLAIMS)
def test_in_a_fight(rule, heroes, foes, dice, dice_left):
    file = scenario({"like": rule}, fight={"heroes": heroes, "foes": foes})
    assert left(sim.replay(file, dice=dice)) == dice_left


@pytest.mark.parametrize(("rule", "foe", "dice", "dice_left"), AFTER_A_FIGHT)
def test_after_a_fight(rule, foe, dice, dice_left):
    adventure = {"heroes": "owner", "steps": [{"foes": foe}, {"foes": "imp"}]}
    story = sim.replay(scenario({"like": rule}, adventure=adventure), dice=dice)
    assert left(story) == dice_left


def test_dice_that_are_withered_are_not_healed():
    steps = [{"foes": "owner"}, {"rest": "full"}]
    file = scenario({"like": "wither"}, adventure={"heroes": "man", "steps": steps})
    assert sim.replay(file, dice="4 4 4 / 4 1 1 / 1 1").measures["hero_dice_left"] == 2


def test_other_numbers_take_one_line():
    """A man of 3 dice takes 3 wounds of cold, and falls, unless his save has a success."""
    frost = {"like": "breath", "with": {"wounds": 3, "kind": "cold"}}
    file = scenario(frost, fight={"heroes": "man", "foes": "owner"}) | {"rules": {"max_turns": 1}}
    assert exact(file)["any_hero_falls"] == pytest.approx(1 / 8)
    assert exact(file, set={"combatants.man.resists": "cold"})["any_hero_falls"] == 0


@pytest.mark.parametrize("rule", ["breath", "blast"])
def test_wounds_that_are_dice_are_thrown_once(rule):
    """A man of 3 dice falls to a 3 if he fails his save, and to a 6 in any case."""
    wild = {"like": rule, "with": {"wounds": "1d6"}}
    file = scenario(wild, fight={"heroes": "man", "foes": "owner"}) | {"rules": {"max_turns": 1}}
    assert exact(file)["any_hero_falls"] == pytest.approx(1 / 8 * 4 / 6 + 7 / 8 * 1 / 6)


def test_a_blank_for_a_kind_takes_several():
    hide = {"like": "weapon_immunity", "with": {"kind": ["silver", "holy"]}}
    file = scenario(hide, fight={"heroes": "man", "foes": "owner"}) | {"rules": {"max_turns": 1}}
    wins = [exact(file, set={"combatants.man.deals": k})["win"] for k in ("silver", "holy", "iron")]
    assert wins[0] == wins[1] > wins[2] == 0


def test_a_value_for_a_blank_that_is_not_there_is_refused():
    file = scenario({"like": "undying"}, fight={"heroes": "man", "foes": "owner"})
    with pytest.raises(sim.ScenarioError, match="no blank called 'rol'; did you mean 'roll'"):
        exact(file, set={"specialties.undying.with.rol": 3})


def test_every_rule_is_tested():
    assert {rule for rule, *_ in CLAIMS + AFTER_A_FIGHT} == set(LIBRARY["specialties"])


def test_the_manual_lists_every_rule_with_its_words_and_blanks():
    page = (ROOT / "docs" / "ready-made.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (.*) \| `?(.*?)`? \|$", page, re.MULTILINE)
    rules = LIBRARY["specialties"] | LIBRARY["statuses"]
    assert [name for name, *_ in rows] == list(rules)
    for name, words, blanks in rows:
        rule = rules[name][0] if isinstance(rules[name], list) else rules[name]
        parent = rules.get(rule.get("like"), {})
        assert yaml.safe_load(f"{{{blanks}}}") == parent.get("with", {}) | rule.get("with", {})
        assert without_blanks(words) == without_blanks((parent | rule)["notes"])


def without_blanks(words):
    """The manual fills each blank in, and puts a noun after 1 in the singular."""
    noun = "( more| fewer)? (die|dice|enemy|enemies|(wound|time|turn|victim)s?)"
    return re.sub(rf"(\*\*.*?\*\*|\$\w+)({noun}\b)?", "_", words)


def test_every_rule_is_told_in_words_with_its_blanks_filled():
    loaded = Cells(scenario({"like": "aura"}, fight={"heroes": "man", "foes": "man"}))[0].scenario
    notes = [groups[0].notes for groups in loaded.specialties.values() if groups[0].notes]
    assert len(notes) == len(LIBRARY["specialties"]) + 1
    notes += [status.notes for status in loaded.statuses.values()]
    assert [text for text in notes if "$" in text or not text.endswith(".")] == []
