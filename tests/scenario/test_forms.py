"""Files as people really write them give the clean file's result."""

import codecs
import json
import unicodedata

import pytest
import yaml

import sim
from sim.scenario.cells import Cells
from tests.support import assert_same_tables, write

CLEAN = """\
name: Café brawl
rules:
  defends: per_attacker
  max_turns: 1000
specialties:
  parry: {wild: defend, armor: -1}
combatants:
  Zoë:
    dice: 3
    armor: chain
    weapon: {kind: heavy, favorite: true}
    specialties: [favorite_weapon, parry]
  goblin: {dice: 2, armor: leather, specialties: [parry]}
fight:
  heroes: [Zoë]
  foes: {goblin: 2}
"""


def played(path):
    return sim.run(path, trials=2000)


def assert_reads_as_clean(content, name="given.yaml"):
    found = Cells(write(name, content)).first
    assert found.plan == Cells(write("clean.yaml", CLEAN)).first.plan
    assert found.scenario.name == "Café brawl"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encodings(encoding, newline):
    assert_reads_as_clean(CLEAN.replace("\n", newline).encode(encoding))


@pytest.mark.parametrize("name", ["寸豢拜窗" * 8, "№ ℃ 🎲⚔️ µ✅" * 3, "Ã©"])
def test_unusual_text_in_utf_8_is_not_taken_for_another_encoding(name):
    for text in (CLEAN, "name: Café brawl\npool: 7k4"):
        file = write("a.yaml", text.replace("Café brawl", name))
        assert Cells(file).first.scenario.name == name


def test_big_endian_utf_16_with_its_mark():
    assert_reads_as_clean(codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"))


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json(indent):
    assert_reads_as_clean(json.dumps(yaml.safe_load(CLEAN), indent=indent), "given.json")


@pytest.mark.parametrize("name", ["given.yml", "my games/[draft] été (2)/*a.yaml"])
def test_file_names(name):
    assert_reads_as_clean(CLEAN, name)
    assert_same_tables(
        sim.run(name, trials=10, out=f"{name} [out]"), sim.open_result(f"{name} [out]")
    )


REWRITES = {
    "document marker": ("name:", "---\nname:"),
    "code fence": ("name:", "```yaml\nname:"),
    "anchor": ("  goblin: {dice: 2,", "  spare: &small {dice: 2}\n  goblin: {<<: *small,"),
    "like": ("  goblin: {dice: 2,", "  rat: {dice: 2, armor: plate}\n  goblin: {like: rat,"),
    "quoted number": ("dice: 3", 'dice: "3"'),
    "non-breaking spaces": (" ", "\u00a0"),
    "curly double quotes": ("chain", "\u201cchain\u201d"),
    "curly single quotes": ("Café brawl", "\u2018Café brawl\u2019"),
    "unicode minus": ("-1", "\u22121"),
    "case of keys": ("dice:", "DICE:"),
    "case of sections": ("combatants:", "Combatants:"),
    "case of values": ("per_attacker", "PER_ATTACKER"),
    "case of flags": ("true", "Yes"),
    "spaces in a name": ("favorite_weapon", "Favorite Weapon"),
    "hyphens in a value": ("per_attacker", "per-attacker"),
    "spaces in a key": ("max_turns", "Max turns"),
    "armour": ("armor", "armour"),
    "favourite": ("favorite", "favourite"),
    "defence": ("wild: defend", "wild: defence"),
    "defence as a ruling": ("defends:", "defence:"),
    "specialities": ("specialties", "specialities"),
    "3D": ("dice: 3", "dice: 3D"),
    "3d6": ("dice: 3", "dice: 3d6"),
    "3 dice": ("dice: 3", "dice: 3 dice"),
    "one item for a list": ("[parry]", "parry"),
    "one name for a side": ("[Zoë]", "Zoë"),
    "a side as a list": ("{goblin: 2}", "[goblin, Goblin]"),
    "another Unicode form": ("[Zoë]", unicodedata.normalize("NFD", "[ZOË]")),
    "a key with no value": ("    dice: 3", "    dice: 3\n    healing:"),
}


@pytest.mark.parametrize("form", REWRITES)
def test_rewrites(form):
    assert REWRITES[form][0] in CLEAN
    assert_reads_as_clean(CLEAN.replace(*REWRITES[form]))


@pytest.mark.parametrize("million", ["1e6", "1_000_000", "1M", "1,000,000"])
def test_large_numbers(million):
    text = f"pool:\n  dice: 1d6\n  difficulty: {million}"
    result = sim.run(write("large.yaml", text), trials=million)
    assert result.info["scenario"]["pool"]["difficulty"] == result.summary["trials"][0] == 10**6


@pytest.mark.parametrize(
    "name", ["no", "007", "Orc Chief", "小鬼", "Гоблин", "1.5", "St. Olaf", "on"]
)
def test_names_keep_their_spelling(name):
    text = CLEAN.replace("  goblin:", f"  {name}:").replace("{goblin", "{" + name.upper())
    result = played(write("named.yaml", text))
    assert result.combatants["name"].to_list() == ["Zoë", name, name]
    assert result.summary.equals(played(write("clean.yaml", CLEAN)).summary)


def test_a_later_entry_replaces_an_included_one_whole():
    write("lib/first.yaml", "combatants: {orc: {dice: 9, armor: plate}, rat: {dice: 9}}")
    write("lib/second.yaml", "include: first.yaml\ncombatants: {Rat: {dice: 1}}")
    text = "include: lib/second.yaml\ncombatants: {orc: {dice: 2}}\nfight: {heroes: orc, foes: rat}"
    found = played(write("main.yaml", text)).info["scenario"]["combatants"]
    assert {name: (who["dice"], who["armor"]) for name, who in found.items()} == {
        "orc": (2, "none"),
        "Rat": (1, "none"),
    }
