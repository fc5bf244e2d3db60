"""What turning a knob does to a game's files, and how edits from elsewhere are merged."""

import json
import random
from difflib import ndiff
from pathlib import Path

import pytest

import sim
from sim.errors import ScenarioError
from sim.scenario.cells import Cells
from sim.web import knobs
from sim.web.changes import applied, library_names, read_changes, with_pick
from sim.web.game import Draft, Game, merge
from tests.support import EXAMPLES, write

FIGHT = "fight: {heroes: hero, foes: rat}\n"
RAT = "  rat: {dice: 1}\n"


def turned(changes, name="game.yaml", folder="."):
    game = Game(Path(folder))
    drafts = applied(game, name, {}, read_changes(game.cells(name, {}), changes))
    assert game.save(drafts)
    return sorted(drafts)


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ("    dice: 3   # hit points\n", {"dice": 12}, "    dice: 12  # hit points\n"),
        ("    Dice: 3D\n    Armour: none\n", {"armor": 2}, "    Dice: 3D\n    Armour: 2\n"),
        ("    dice: 3 # é\n", {"shield": True}, "    dice: 3 # é\n    shield: true\n"),
        ("    dice: 3\n    armor:\n", {"armor": "plate"}, "    dice: 3\n    armor: plate\n"),
        ("    {dice: 3}  # ok\n", {"rank": "back"}, "    {dice: 3, rank: back}  # ok\n"),
        (
            "    dice: 3\n    weapon: heavy\n",
            {"weapon.favorite": True},
            "    dice: 3\n    weapon: {kind: heavy, favorite: true}\n",
        ),
        (
            "    dice: 3\n    specialties:\n    - heavy_weapon  # why\n",
            {"specialties": ["heavy_weapon", "favorite_weapon"]},
            "    dice: 3\n    specialties:\n    - heavy_weapon  # why\n    - favorite_weapon\n",
        ),
        (
            "    dice: 3\n    traits:\n      - heavy_weapon\n      - favorite_weapon  # kept\n",
            {"traits": ["favorite_weapon"]},
            "    dice: 3\n    traits:\n      - favorite_weapon  # kept\n",
        ),
        (
            "    dice: 3\n    specialties:\n    - heavy_weapon\n",
            {"specialties": []},
            "    dice: 3\n    specialties: []\n",
        ),
        (
            "    dice: 3\n    notes: |\n      two\n      lines\n\n",
            {"wounds": 1},
            "    dice: 3\n    notes: |\n      two\n      lines\n    wounds: 1\n\n",
        ),
        (
            "    notes: “curly”\n    dice:\u00a03\n",
            {"dice": 4},
            "    notes: “curly”\n    dice: 4\n",
        ),
    ],
)
def test_only_the_value_concerned_changes(before, changes, after):
    def game(hero):
        return f"# Ours\ncombatants:\n  hero:\n{hero}{RAT}\n{FIGHT}"

    file = write("game.yaml", game(before))
    turned({f"combatants.hero.{key}": value for key, value in changes.items()})
    assert file.read_text("utf-8") == game(after)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_keeps_its_encoding_its_line_endings_and_its_permissions(encoding):
    text = "# Éowyn's\r\ncombatants:\r\n  hero: {dice: %d}\r\n  rat: {dice: 1}\n" + FIGHT
    file = write("game.yaml", (text % 3).encode(encoding))
    file.chmod(0o640)
    mode = file.stat().st_mode
    turned({"combatants.hero.dice": 4})
    assert (file.read_bytes(), file.stat().st_mode) == ((text % 4).encode(encoding), mode)


def test_json_stays_json():
    game = {"combatants": {"hero": {"dice": 3}}, "fight": {"heroes": "hero", "foes": "hero"}}
    file = write("game.json", json.dumps(game, indent=2))
    turned({"combatants.hero.shield": True, "rules.engage": 1}, "game.json")
    game["combatants"]["hero"]["shield"] = True
    assert json.loads(file.read_text()) == game | {"rules": {"engage": 1}}


def test_each_value_goes_to_the_file_that_defines_it_or_else_into_the_scenario():
    kept = {
        "game/foes.csv": "name,dice,armor\nrat,1,chain\n",
        "far.yaml": "combatants: {bat: {dice: 1}}",
    }
    for name, text in kept.items():
        write(name, text)
    heroes = write("game/lib/heroes.yaml", "combatants:\n  hero: {dice: 3}\n")
    main = "include: [lib/heroes.yaml, foes.csv, ../far.yaml]\n" + FIGHT
    scenario = write("game/game.yaml", main)
    changes = {f"combatants.{name}.dice": 5 for name in ("hero", "rat", "bat")}
    assert turned(changes, folder="game") == ["game.yaml", "lib/heroes.yaml"]
    assert heroes.read_text() == "combatants:\n  hero: {dice: 5}\n"
    overrides = "\ncombatants:\n  rat: {dice: 5, armor: chain}\n  bat: {dice: 5}\n"
    assert scenario.read_text() == main + overrides
    assert {name: Path(name).read_text() for name in kept} == kept


def test_a_part_of_something_inherited_keeps_the_other_parts():
    rat = "  rat: {dice: 1, weapon: ranged}\n"
    file = write("game.yaml", f"combatants:\n{rat}  hero: {{like: rat}}\n{FIGHT}")
    turned({"combatants.hero.weapon.favorite": True})
    assert (
        f"{rat}  hero: {{like: rat, weapon: {{kind: ranged, favorite: true}}}}" in file.read_text()
    )


def test_an_alias_can_change_but_not_the_anchor_under_it():
    file = write("game.yaml", f"combatants:\n  hero: &it {{dice: 2}}\n  rat: *it\n{FIGHT}")
    with pytest.raises(ScenarioError, match="change it in the text"):
        turned({"combatants.hero.dice": 3})
    turned({"combatants.rat.dice": 3})
    assert "hero: &it {dice: 2}\n  rat: {dice: 3}\n" in file.read_text()


def test_a_pick_from_the_library_brings_what_it_needs():
    write("game.yaml", f"combatants:\n  hero: {{dice: 3}}\n{RAT}{FIGHT}")
    game = Game(Path())
    assert "giant_spider" in library_names()["combatant"]["warrens/bestiary.yaml"]
    game.save(with_pick(game, "game.yaml", {}, "warrens/bestiary.yaml", "giant_spider"))
    turned({"fight.foes.giant_spider": 1})
    scenario = Cells("game.yaml").first.scenario
    assert "venom" in scenario.specialties
    assert "poisoned" in scenario.statuses
    assert "ogre" not in scenario.combatants


def test_a_combatant_from_each_library_that_is_offered_can_join_a_fight():
    """The Warrens' heroes need definitions, and the campaign's monsters its counters."""
    game = Game(Path())
    for file, names in library_names()["combatant"].items():
        for name in names[-2:]:
            write("game.yaml", f"combatants:\n  hero: {{dice: 3}}\n{RAT}{FIGHT}")
            game.save(with_pick(game, "game.yaml", {}, file, name))
            turned({f"fight.foes.{name}": 1})
            assert name in Cells("game.yaml").first.scenario.combatants


def test_a_ready_made_rule_is_picked_and_its_blanks_are_knobs():
    game = Game(Path())
    write("foes.yaml", f"combatants:\n{RAT}")
    file = write("game.yaml", f"include: [foes.yaml]\ncombatants: {{hero: {{dice: 3}}}}\n{FIGHT}")
    assert "breath" in library_names()["specialty"]["standard"]
    game.save(with_pick(game, "game.yaml", {}, "standard", "breath"))
    turned({"combatants.hero.specialties": ["breath"]})
    groups = knobs.groups(Cells("game.yaml"), None, ["specialties.breath"])
    (blanks,) = ({k["label"]: k for k in g["knobs"] if k["main"]} for g in groups if "knobs" in g)
    turned({blanks["wounds"]["path"]: 7})
    assert file.read_text().startswith("include: [standard, foes.yaml]")
    assert "wounds: 7" in file.read_text()
    assert "$wounds" in file.read_text()


@pytest.mark.parametrize(
    "name", ["party-fight.yaml", "goblin-warrens.yaml", "kannagara-creation.yaml"]
)
def test_any_number_that_is_turned_plays_as_set_does_and_changes_a_line_or_so(name):
    game, tried = Game(EXAMPLES), 0
    cells = game.cells(name, {})
    opened = [group["id"] for group in knobs.groups(cells, None, [])]
    every = [knob for group in knobs.groups(cells, None, opened) for knob in group["knobs"]]
    numbers = [knob for knob in every if knob["kind"] == "number" and knob["main"]]
    for knob in random.Random(name).sample(numbers, 8):
        change = {knob["path"]: (knob["value"] or 0) + 1}
        drafts = applied(game, name, {}, read_changes(cells, change))
        assert (
            Cells(game.source(name, drafts)).first.plan == Cells(EXAMPLES / name, change).first.plan
        )
        (draft,) = drafts.values()
        lines = ndiff(draft.base.splitlines(), draft.text.splitlines())
        tried += sum(line.startswith("- ") for line in lines) <= 1
    assert tried == 8


def test_only_what_takes_part_is_listed_as_in_play():
    cells = Cells(EXAMPLES / "goblin-warrens.yaml")
    headings = {group["id"]: group["heading"] for group in knobs.groups(cells, None, [])}
    assert headings["combatants.ogre"] == "Combatants"
    assert headings["statuses.poisoned"] == headings["adventure.powers.drink"] == "Rules"
    assert headings["adventure.steps.2"] == "Steps"
    assert headings["combatants.Mira"] == headings["specialties.fireball"] == "Not in play here"


@pytest.mark.parametrize(
    ("mine", "theirs", "keep", "both"),
    [
        ("Abc", "abC", None, "AbC"),
        ("Abc", "Abc", None, "Abc"),
        ("ac", "abcd", None, "acd"),
        ("Abc", "XbC", None, None),
        ("abcd", "abce", None, None),
        ("Abc", "XbC", "mine", "AbC"),
        ("AbC", "Xbc", "theirs", "XbC"),
        ("Abc", "XYc", "mine", "AYc"),
    ],
)
def test_merging(mine, theirs, keep, both):
    def lines(letters):
        return letters and "".join(f"{letter}\n" for letter in letters)

    write("a.yaml", lines(theirs))
    drafts, clashes = Game(Path()).rebased({"a.yaml": Draft(lines("abc"), lines(mine))}, keep)
    merged = drafts["a.yaml"].text if drafts else lines(theirs)
    assert (merged, bool(clashes)) == (lines(both or mine), both is None)


def test_a_clash_shows_only_the_lines_that_the_choice_decides():
    write("a.yaml", "X\nY\nc\nd\n")
    _, clashes = Game(Path()).rebased({"a.yaml": Draft("a\nb\nc\nd\n", "a\nB\nc\nD\n")})
    assert clashes == {"a.yaml": [{"line": 2, "mine": "B\n", "theirs": "Y\n"}]}


def test_nothing_is_saved_if_any_file_has_changed_on_disk():
    files = [write("a.yaml", "old"), write("b.yaml", "theirs"), write("c.yaml", "theirs")]
    for other, base in (("b.yaml", "old"), ("c.yaml", None)):
        assert not Game(Path()).save({"a.yaml": Draft("old", "mine"), other: Draft(base, "mine")})
    assert [file.read_text() for file in files] == ["old", "theirs", "theirs"]


def test_what_play_finds_can_be_written_into_the_file():
    file = write(
        "game.yaml",
        "specialties:\n  blast: {trigger: action, uses: 1, per: adventure, to: enemies, wound: 2}"
        "  # once\n"
        "combatants:\n  hero: {dice: 4, specialties: blast}\n  rat: {dice: 1}\n  ogre: {dice: 4}\n"
        "adventure:\n  heroes: hero\n  steps:\n    - foes: rat\n    - foes: [ogre, rat]\n",
    )
    changes = sim.play("game.yaml", trials=2000).info["changes"]
    before, found = (sim.run("game.yaml", set=s, trials=2000).summary for s in (None, changes))
    assert found["win"][0] > before["win"][0] + 0.1
    turned(changes)
    assert sim.run("game.yaml", trials=2000).summary.equals(found)
    assert "# once" in file.read_text()


BESTIARY = "combatants: {hero: {dice: 3}, rat: {dice: 1}, bat: {dice: 1}, cat: {dice: 1}}\n"


def test_a_lone_name_becomes_a_mapping_when_another_joins_it():
    file = write("game.yaml", BESTIARY + FIGHT)
    turned({"fight.foes.cat": 1})
    assert file.read_text() == BESTIARY + FIGHT.replace("rat", "{rat: 1, cat: 1}")


def test_a_side_that_is_a_mapping_gains_a_line_for_a_newcomer():
    text = BESTIARY + "fight:\n  heroes: hero\n  foes:\n    rat: 2  # below\n    bat: 1  # above\n"
    file = write("game.yaml", text)
    turned({"fight.foes.cat": 1})
    assert file.read_text() == text + "    cat: 1\n"


@pytest.mark.parametrize(
    ("before", "kept"),
    [
        (" [\n      heavy_weapon,  # why\n      favorite_weapon, # so\n    ]", ["heavy_weapon"]),
        ("  # why\n    # so\n    - heavy_weapon", []),
    ],
)
def test_the_comments_inside_a_value_that_is_replaced_move_above_it(before, kept):
    def game(lines):
        return f"combatants:\n  hero:\n    dice: 3\n{lines}\n{RAT}{FIGHT}"

    file = write("game.yaml", game(f"    specialties:{before}"))
    turned({"combatants.hero.specialties": kept})
    after = f"    # why\n    # so\n    specialties: [{', '.join(kept)}]"
    assert file.read_text() == game(after)


@pytest.mark.parametrize(("comment", "ending"), [("# a\u2028# b\x85# c", "\n"), ("# a", "\r")])
def test_unusual_line_breaks_are_kept(comment, ending):
    text = f"{comment}\ncombatants:\n  hero: {{dice: %d}}\n{RAT}{FIGHT}".replace("\n", ending)
    file = write("game.yaml", (text % 3).encode())
    turned({"combatants.hero.dice": 4})
    assert file.read_bytes() == (text % 4).encode()


def test_a_line_added_elsewhere_is_not_joined_to_an_unfinished_last_line():
    assert merge("a: 1\n", "a: 2 # mine", "a: 1\nb: 2\n") == "a: 2 # mine\nb: 2\n"


def test_a_long_alias_is_written_out_over_several_lines():
    rooms = "".join(f"    - {{name: Room number {number}, foes: rat}}\n" for number in range(4))
    text = f"{BESTIARY}x-wing: &wing\n  name: Wing\n  steps:\n{rooms}"
    text += "adventure:\n  heroes: hero\n  steps:\n  - *wing\n  - *wing  # again\n"
    file = write("game.yaml", text)
    turned({"adventure.steps.2.steps.1.foes": "bat"})
    own = "".join(f"  {line}\n" for line in rooms.replace("rat", "bat", 1).splitlines())
    copy = f"  - name: Wing  # again\n    steps:\n{own}"
    assert file.read_text() == text.replace("  - *wing  # again\n", copy)
