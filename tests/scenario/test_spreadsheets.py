"""A table as designers keep it gives the clean file's combatants, or a clear refusal."""

import csv
import io
import random
import re

import pytest

import sim
from sim.scenario.cells import Cells
from sim.scenario.export import plain
from tests.support import HERO, exact, refusal, write
from tests.workbooks import WRITERS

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


def against(foes, content, name="b.csv", **include):
    """A fight against rows of this table."""
    write(name, content)
    return {
        "include": {"file": name, **include} if include else name,
        "combatants": {"hero": HERO},
        "fight": {"heroes": "hero", "foes": foes},
    }


def as_csv(rows, **style):
    text = io.StringIO()
    csv.writer(text, **style).writerows(rows)
    return text.getvalue()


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
    "bars, and blank headings at the end": SEMICOLONS.replace(";", "|").replace("\n", "|||\n"),
    "a Markdown table": "".join(
        f"| {line} |\n"
        for line in SEMICOLONS.replace("tags\n", "tags\n--;:-:;--\n")
        .replace(";", " | ")
        .splitlines()
    ),
    "dashes for nothing": CLEAN.replace(",,,", ",-,—,"),
    "quotes around each tag": CLEAN.replace('"goblinoid, small"', '"""goblinoid"",""small"""'),
    "quotes around each tag, unescaped": SEMICOLONS.replace(
        "goblinoid, small", '"goblinoid","small"'
    ),
    "a wrapped list": CLEAN.replace("goblinoid, small", "[goblinoid,\nsmall]"),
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


def test_one_line_names_the_columns_that_are_only_notes():
    text = "name,dice,notes,Habitat,,armr,Defence,empty\norc,3,{rude,hills,big,1,plate,\n"
    cells = Cells(including(text))
    assert plain(cells.first.scenario.combatants["orc"])["notes"] == {
        "notes": "{rude",
        "Habitat": "hills",
        "column 5": "big",
        "armr": "1",
        "Defence": "plate",
    }
    assert cells.notes == [
        "b.csv: only notes, which change no number: 'Habitat', 'column 5', "
        "'armr' (did you mean armor?) and 'Defence' (did you mean armor?)."
    ]


def test_values_under_blank_headings_at_the_end_are_notes():
    cells = Cells(including("name|dice||\norc|3|big|old\n"))
    assert cells.first.scenario.combatants["orc"].notes == {"column 3": "big", "column 4": "old"}
    assert "'column 3' and 'column 4'" in cells.notes[0]


def test_with_columns_no_other_column_is_a_key():
    text = "Creature,HP,AC,Wounds,Class\norc,4,2,1,Soldier\n"
    scenario = against("orc", text, columns={"name": "creature", "dice": "HP", "Armour": "AC"})
    orc = combatants(scenario)["orc"]
    assert (orc.dice, orc.armor, orc.wounds) == (4, 2, 0)
    assert "'Wounds' and 'Class'" in Cells(scenario).notes[0]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Creature,HP,AC\norc,4,2", "{name: Creature, dice: HP, armor: AC}"),
        ("Beasts;;\n\nUnit;Pts;W\norc;15;4\nrat;3;1", "{name: Unit, dice: W}"),
        (",Might,Home\norc,4,hills\nrat,1,hills", "{name: column 1, dice: Might}"),
        ("name,dcie\norc,4", "{name: name, dice: dcie}"),
        ("name,dice,Class,Wounds\norc,4,Soldier,1\nrat,2,Pest,1", "{name: name, dice: dice}"),
        (
            'Name,"HP, at most",Armor,Weapon,Tags\norc,4,plate,Axe,big\nrat,1,,Teeth,',
            "{name: Name, dice: 'HP, at most', armor: Armor, tags: Tags}",
        ),
        ("Monster,Hit Dice,HP,AC\norc,1d8+1,4,13 (hide)", "{name: Monster, dice: HP}"),
    ],
)
def test_pasting_the_line_of_the_first_error_gives_an_answer(text, columns):
    write("party.yaml", "combatants: {hero: {dice: 3}}")
    write("b.csv", text)
    question = "\nfight: {heroes: hero, foes: orc}"
    with pytest.raises(sim.ScenarioError) as caught:
        Cells(write("a.yaml", "include: [party.yaml, b.csv]" + question))
    assert len(caught.value.problems) == 1
    line = re.search("include: .*", str(caught.value))[0]
    assert line == f"include: [party.yaml, {{file: b.csv, columns: {columns}}}]"
    orc = combatants(write("a.yaml", line + question))["orc"]
    assert (orc.dice, orc.wounds) == (4, 0)


def test_whoever_starts_hurt_is_named_in_the_headline():
    result = sim.run(against("Trooper", "name,dice,Wounds\nTrooper,4,1"), method="exact")
    assert "Trooper starts with 1 of 4 dice lost" in result.findings[0]
    assert "'Wounds' is read as dice lost before the start" in result.warnings[0]


FAULTY = """\
name,dice,like,weapon,class,tags
orc,4,,heavy,,foe
titan,900,,,,giant
ghost,,,,,spirit
shade,,ghost,,,
ooze,2,,{kind: heavy,,
twin,2,,,,
Twin,3,,,,double
bard,2,,,singer,
wight,2,,,,old,undead
ghoul,2,,,,[hungry
,3,,,,nobody
"""


def test_rows_that_nothing_uses_are_not_held_to_the_rules(here):
    scenario = against({"orc": 1}, FAULTY)
    assert exact(scenario) == exact(against("orc", "name,dice,weapon\norc,4,heavy", "clean.csv"))
    result = sim.run(scenario, trials=10, out="saved")
    (here / "b.csv").unlink()
    assert Cells(sim.open_result("saved").record.input["scenario"]).first.plan.fights
    assert not result.warnings


@pytest.mark.parametrize(
    ("use", "row"),
    [
        ({"set": {"fight.foes": "Titan"}}, 3),
        ({"set": {"fight.foes.ghost": 1}}, 4),
        ({"set": {"fight.foes": "shade"}}, 4),
        ({"set": {"combatants.hero.like": "ooze"}}, 6),
        ({"sweep": {"fight.foes": ["twin", "orc"]}}, 8),
        ({"set": {"fight.foes": {"tagged": "double"}}}, 8),
        ({"set": {"specialties.pet": {"companion": "bard"}}}, 9),
        ({"set": {"fight.foes": {"tagged": "undead"}}}, 10),
        ({"set": {"fight.foes": {"tagged": "hungry"}}}, 11),
        ({"set": {"fight.foes": {"tagged": "nobody"}}}, 12),
    ],
)
def test_a_row_is_held_to_the_rules_by_any_use(use, row):
    message = refusal(against("orc", FAULTY), Cells, **use)
    assert message.startswith(f"b.csv:{row}:") and "unknown combatant" not in message


def test_subheadings_and_totals_are_left_out_of_the_whole_file_and_named():
    text = "name,dice\nBeasts,\nrat,1\nUndead,\nwight,4\nTotal:,5\n"
    cells = Cells(against({"file": "b.csv"}, text))
    assert [foe.name for foe in cells.first.plan.fights[0].foes] == ["rat", "wight"]
    assert "'Beasts', 'Undead' and 'Total:'" in cells.notes[0]


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("Title\n\nname;dice\n\norc;2,5", "5:2", "combatants.orc.dice: expected a whole number"),
        ("name,dice,tags\norc,3,big,bad", "2:4", "'bad' has no heading above it"),
        ("name,dice\norc,3\n,4", "3:1", "this row has no name"),
        ("name,dice\norc,3\nOrc,4", "3:1", "'Orc' is a duplicate of 'orc' on line 2"),
        ("name,dice,Dice\norc,3,4", "1:3", "the columns 'dice' and 'Dice' are the same"),
        ("name,dcie\norc,3", "1:1", "no column is headed 'dice'"),
        ("monster,dice\norc,3", "1:1", "no column is headed 'name'"),
        ("Name,Hit Points\norc,7 (2d6)", "1:1", "{name: Name, dice: Hit Points}"),
        ("orc,3\nrat,1", "1:1", "this table has no header"),
        ("name,dice,armor\norc,3,1\nname,armor,dice\nrat,2,1", "3:1", "a second header"),
        ('name,dice,tags\nrat,1,"a\nb"\norc,3,"big\nelf,2', "3:3", 'a " in this cell'),
        ('name\tdice\ttags\nrat\t1\tx\norc\t3\t"\nelf\t2\t"\n', "3:3", 'a " in this cell'),
        ('name\ttags\tdice\nrat\tx\t1\norc\t"\t3\nelf\t"\t2\n', "3:2", 'a " in this cell'),
        ('name\tdice\tnotes\norc\t3\t"Big\nelf\t2\t6 ft 1"\n', "2:3", 'a " in this cell'),
        ("name,dice,weapon\norc,3,{kind: heavy", "2:3", "weapon: this is not valid YAML"),
        ("name,dice,healing,healing.at\norc,3,yes,2", "2:4", "healing is given whole"),
        ("name,dice,armor\norc,3,lether", "2:3", "did you mean 'leather'?"),
    ],
)
def test_a_refusal_gives_the_row_the_column_and_the_cause(text, place, cause):
    message = refusal(against({"file": "b.csv"}, text), Cells)
    assert message.startswith(f"b.csv:{place}: ") and cause in message


def test_a_stray_nul_is_not_taken_for_utf_16():
    assert refusal(including(b"name,dice\nGoblin\0,2\n"), Cells).startswith("b.csv:2:1: ")


def test_inches_are_text_and_a_ditto_mark_repeats_the_cell_above():
    text = 'name\tdice\tarmor\tnotes\norc\t3\tplate\t5\'9" tall\nelf\t2\t""""\t6" ears\n'
    orc, elf = combatants(including(text, "b.tsv")).values()
    assert (orc.notes, elf.notes, elf.armor) == ("5'9\" tall", '6" ears', "plate")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Höhlentroll", "mac_roman"),
        ("Żółw", "cp1250"),
        ("Гоблин", "cp1251"),
        ("鬼、大", "shift_jis"),
    ],
)
def test_a_file_that_is_not_unicode_gets_one_line(name, encoding):
    (note,) = Cells(including(f"name,dice\n{name},2\n".encode(encoding))).notes
    assert "Windows-1252" in note and "UTF-8" in note
    assert not Cells(including(f"name,dice\n{name},2\n")).notes


PIECES = ["a", "b c", "é", "7", ",", ";", "\t", "|", '"', "'", "\n", ",\n", "[", "\\", "#"]


def random_text(rng):
    return "x" + "".join(rng.choices(PIECES, k=rng.randrange(6))) + rng.choice(['"', ",", "y"])


def test_what_the_csv_module_writes_reads_back_cell_for_cell():
    rng = random.Random(1)
    for _ in range(200):
        headings = [f"h{column}" for column in range(rng.randint(1, 4))]
        notes = {f"n{row}": {h: random_text(rng) for h in headings} for row in range(3)}
        rows = [["name", "dice", *headings], *([n, 2, *row.values()] for n, row in notes.items())]
        text = as_csv(
            rows,
            delimiter=rng.choice(",;\t|"),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
            lineterminator=rng.choice(["\n", "\r\n"]),
        )
        found = combatants(including(text))
        assert {name: plain(who.notes) for name, who in found.items()} == notes, text


@pytest.mark.parametrize("seed", range(8))
def test_csv_tsv_and_workbooks_give_the_same_scenario(seed):
    rng = random.Random(seed)
    values = {
        "name": lambda: f"{rng.choice(['orc', 'Bär', '007'])} {rng.randrange(10**6)}",
        "Dice": lambda: rng.choice([1, 12, 4.0, "3d6"]),
        "armor": lambda: rng.choice([None, 0, 2, "plate"]),
        "shield": lambda: rng.choice([None, True, False, "yes"]),
        "tags": lambda: rng.choice([None, "big, old", "[big,\nold]", 7]),
        "counters.mana": lambda: rng.choice([None, 3]),
        "Lore": lambda: rng.choice([None, 0.25, random_text(rng)]),
    }
    header = rng.sample(list(values), len(values))
    rows = [header, *([values[heading]() for heading in header] for _ in range(6))]
    rows[:0] = [["Bestiary"], []][: rng.randrange(3)]
    rows.insert(rng.randrange(len(rows)), [])
    files = {"b.csv": as_csv(rows), "b.tsv": as_csv(rows, delimiter="\t")}
    files |= {f"b.{kind}": workbook({"Beasts": rows}) for kind, workbook in WRITERS.items()}
    first, *others = (combatants(including(content, name)) for name, content in files.items())
    assert len(first) == 6 and others == [first] * 3


@pytest.mark.parametrize("column", ["dice", "armor", "counters.gold"])
@pytest.mark.parametrize(
    "date", ["2025-01-02", "02-Jan", "4-Mar-25", "Jan-02", "3/4/2025", "01/02/25", "02.01.2025"]
)
def test_a_number_that_became_a_date(column, date):
    row = {"name": "orc", "dice": 2, "changed": date, column: date}
    message = refusal(against("orc", as_csv([row, row.values()])), Cells)
    assert f"{column}: {date!r} is a date" in message
    assert combatants(against("orc", as_csv([row, (row | {column: "4/2"}).values()])))
