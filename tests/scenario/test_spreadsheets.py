"""A CSV file as spreadsheets save it gives the clean file's combatants, or a clear refusal."""

import pytest

from sim.scenario.cells import Cells
from sim.scenario.export import plain
from tests.support import refusal, write

CLEAN = """\
name,dice,armor,shield,weapon,tags
goblin,2,leather,,,"goblinoid, small"
Großer Bär,5,1,true,heavy,beast
"""
SAME_IN_YAML = {
    "goblin": {"dice": 2, "armor": "leather", "tags": ["goblinoid", "small"]},
    "Großer Bär": {"dice": 5, "armor": 1, "shield": True, "weapon": "heavy", "tags": "beast"},
}


def including(content, name="b.csv"):
    return {"include": str(write(name, content)), "pool": "7k4"}


def combatants(scenario):
    return Cells(scenario).first.scenario.combatants


SEMICOLONS = CLEAN.replace(",", ";").replace('"goblinoid; small"', "goblinoid, small")
FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs in UTF-16": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "other letter case": CLEAN.replace("name,dice,armor", "Name,DICE,Armour").replace(
        "true", "TRUE"
    ),
    "a title": 'The "big, bad bestiary,,\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,,\n\n"),
    "empty columns": "".join(f",{line}{',' * 2000}\n" for line in CLEAN.splitlines()),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "a repeated header": CLEAN + CLEAN.splitlines()[0],
    "a wrapped name": CLEAN.replace("Großer Bär", '"Großer\nBär"'),
    "decimals": CLEAN.replace(",5,", ",5.0,"),
    "YAML in a cell": CLEAN.replace("heavy", "{kind: heavy}").replace("beast", "[beast]"),
    "a part of a key": CLEAN.replace("weapon", "Weapon.kind"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    assert combatants(including(FORMS[form])) == combatants(
        {"combatants": SAME_IN_YAML, "pool": "7k4"}
    )


def test_a_key_and_its_parts_in_several_columns():
    text = "name,weapon.favorite,weapon,healing.uses,like,dice\na,yes,heavy,3,,2\nb,,,,a,\n"
    for who in combatants(including(text, "B.CSV")).values():
        assert (who.weapon.kind, who.weapon.favorite, who.healing.uses) == ("heavy", True, 3)


def test_other_columns_are_notes_and_near_keys_are_warned_of():
    cells = Cells(including("name,dice,notes,Habitat,armr,Armor value\norc,3,{rude,hills,,2\n"))
    orc = plain(cells.first.scenario.combatants["orc"])
    assert orc["notes"] == {"notes": "{rude", "Habitat": "hills", "Armor value": "2"}
    assert cells.notes == [
        f"b.csv: the column {heading!r} is kept as notes; did you mean 'armor'?"
        for heading in ("armr", "Armor value")
    ]


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("Title\n\nname;dice\n\norc;2,5", "5:2", "combatants.orc.dice: expected a whole number"),
        ("name,dice,tags\norc,3,big,bad", "2:4", "'bad' has no heading above it"),
        ("name,dice\norc,3\n,4", "3:1", "this row has no name"),
        ("name,dice\norc,3\nOrc,4", "3:1", "'Orc' is a duplicate of 'orc' on line 2"),
        ("name,dice\norc,3\nTotal,3", "3:1", "looks like a sum of the rows"),
        ("name,dice,Dice\norc,3,4", "1:3", "the columns 'dice' and 'Dice' are the same"),
        ("name,dcie\norc,3", "1:1", "no column is called 'dice'; is it 'dcie'?"),
        ("monster,dice\norc,3", "1:1", "this table has no header"),
        ('name,dice,tags\nrat,1,"a\nb"\norc,3,"big\nelf,2', "3:3", 'a " in this cell'),
        ("name,dice,weapon\norc,3,{kind: heavy", "2:3", "weapon: this is not valid YAML"),
        ("name,dice,healing,healing.at\norc,3,yes,2", "2:3", "healing is given whole"),
    ],
)
def test_a_refusal_gives_the_row_the_column_and_the_cause(text, place, cause):
    message = refusal(including(text), Cells)
    assert message.startswith(f"b.csv:{place}: ") and cause in message


def test_a_stray_nul_is_not_taken_for_utf_16():
    assert refusal(including(b"name,dice\nGoblin\0,2\n"), Cells).startswith("b.csv:2:1: ")
