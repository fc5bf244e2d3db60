"""Wrong and ambiguous input is refused, with its file, line, path and cause."""

import pytest

import sim
from tests.support import GOBLIN, HERO, fight, refusal, write

FIGHT = "fight: {heroes: varl, foes: varl}\n"


def varl(*lines):
    return "combatants:\n  varl:\n" + "".join(f"    {line}\n" for line in lines) + FIGHT


WRONG = {
    "tab": ("combatants:\n\tvarl: {dice: 3}\n" + FIGHT, 2, "tab"),
    "duplicate key": (varl("dice: 3", "dice: 4"), 4, "duplicate"),
    "duplicate in another case": (varl("dice: 3", "Dice: 4"), 4, "duplicate"),
    "names that differ in case": (
        "combatants:\n  varl: {dice: 3}\n  Varl: {dice: 2}\n" + FIGHT,
        3,
        "case",
    ),
    "fraction": (varl("dice: 2.5"), 3, "combatants.varl.dice: expected a whole number"),
    "flag for a number": (varl("dice: yes"), 3, "expected a whole number, not 'yes'"),
    "another die": (varl("dice: 3d8"), 3, "6 faces, not 8"),
    "two questions": (varl("dice: 3") + "pool: 7k4\n", 5, "one question"),
    "no question": ("name: nothing\n", 1, "question"),
    "unknown key": (varl("dice: 3", "armr: leather"), 4, "did you mean 'armor'?"),
    "unknown value": (varl("dice: 3", "armor: lether"), 4, "did you mean 'leather'?"),
    "unknown specialty": (varl("dice: 3", "specialties: heavy"), 4, "unknown specialty"),
    "missing key": (varl("armor: plate"), 3, "dice"),
    "all dice lost": (varl("dice: 3", "wounds: 3"), 4, "wounds"),
    "like cycle": (
        "combatants:\n  varl: {like: orc}\n  orc: {like: varl}\n" + FIGHT,
        "[23]",
        "cycle",
    ),
    "include cycle": ("name: loop\ninclude: wrong.yaml\npool: 7k4", 2, "cycle"),
    "missing include": ("name: lost\ninclude: gone.yaml\npool: 7k4", 2, "gone.yaml"),
    "code": ("pool: 7k4\nname: !!python/object/apply:os.getcwd []", 2, "tag"),
    "range without quotes": ("pool: 7k4\nexpect:\n  success: >=70%", 3, 'write ">=70%", or 70%..'),
    "the same in braces": ("pool: 7k4\nexpect: {mean: >12}", 2, 'write ">12", or 12..'),
    "the same as a block": ("pool: 7k4\nexpect:\n  mean: >9\n", 3, "starts with > needs quotes"),
    "comma in braces": (
        "pool: 7k4\nspecialties: {a: {armor: max(min(dice, 2), 1), wild: hit}}",
        2,
        'put it in quotes: "max(min(dice, 2), 1)"',
    ),
    "comma in a list": ("pool: 7k4\nsweep: {a: [1, min(hits,2)]}", 2, '"min(hits, 2)"'),
    "! for not": ("pool: 7k4\nspecialties: {a: {when: !wounded }}", 2, "write: not wounded"),
    "two documents": ("pool: 7k4\n---\npool: 4k4", 3, "second"),
    "unclosed bracket": ("pool: {roll: 3\nname: x\n", "[12]", "not valid YAML"),
}


@pytest.mark.parametrize("kind", WRONG)
def test_the_message_names_the_line_and_the_cause(kind):
    text, line, cause = WRONG[kind]
    with pytest.raises(sim.ScenarioError, match=rf"wrong\.yaml:{line}:") as caught:
        sim.run(write("wrong.yaml", text))
    assert cause in str(caught.value)


def test_an_error_in_an_included_file_is_placed_there():
    write("lib.yaml", "combatants:\n  varl:\n    dice: many")
    assert refusal(write("main.yaml", "include: lib.yaml\n" + FIGHT)).startswith("lib.yaml:3:")


def test_all_errors_come_at_once():
    text = "rules: {engage: 0}\nnmae: x\n" + varl("dice: 0", "shield: 2") + "expect: {win: lots}"
    lines = [int(problem.split(":")[1]) for problem in refusal(write("a.yaml", text)).splitlines()]
    assert sorted(lines) == [1, 2, 5, 6, 8]


def with_specialty(group):
    return fight(HERO | {"specialties": "odd"}, specialties={"odd": group})


def with_class(*picked):
    specialties = {name: {"armor": 1} for name in "abcd"}
    hero = HERO | {"class": "monk", "specialties": picked}
    return fight(hero, specialties=specialties, classes={"monk": list("abc")})


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        (fight(foes=0), "may not be empty"),
        (with_class("a", "b", "c"), "max_specialties"),
        (with_class("d"), "class 'monk'"),
        (with_specialty({"toughness": 1, "when": {"wounded": True}}), "no condition but weapon"),
        (with_specialty({"armor": 1, "when": {"task": "any", "attacking": True}}), "beside task"),
        (with_specialty({"reroll": 7}), "7"),
        (fight(foe=GOBLIN | {"healing": {"who": "foe"}}), "healing.who"),
    ],
)
def test_rules_of_the_book(scenario, cause):
    assert cause in refusal(scenario)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"trials": 0}, "--trials"),
        ({"trials": 10, "precision": "1%"}, "not both"),
        ({"seed": -1}, "--seed"),
        ({"method": "exakt"}, "did you mean 'exact'?"),
        ({"set": "combatants.hreo.dice=2"}, "did you mean 'hero'?"),
        ({"set": "rules.engage"}, "NAME=VALUE"),
        ({"save_trials": True}, "needs a folder"),
    ],
)
def test_options(options, cause):
    assert cause in refusal(fight(), **options)


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        ("fight.foes=foe x2", "a count is written {foe: 2}"),
        ("fight.foes={foe:2}", "a count is written {foe: 2}"),
        ("fight.foes=foe, hero", "a list is written [foe, hero]"),
    ],
)
def test_a_hint_keeps_all_that_was_meant(change, hint):
    assert hint in refusal(fight(), set=change)


def test_only_a_side_is_told_how_to_write_a_count():
    assert "a count" not in refusal(fight(), set="combatants.hero.like=foe x2")


def test_an_action_refuses_dice_where_nothing_is_rolled():
    action = {"steps": [{"roll": 2, "keep": 1, "modifier": "1d6"}], "success": "1 > 0"}
    assert "can't be '1d6'" in refusal({"action": action})
