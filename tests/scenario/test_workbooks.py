"""Workbooks: sheets, merged cells, formulas, and files that are damaged or too large."""

import datetime
import io
import random
import tracemalloc
import zipfile

import pytest

import sim
from sim.scenario.cells import Cells
from sim.scenario.loading.includes import files_read
from sim.scenario.syntax import limits
from tests.support import HERO, refusal, write
from tests.workbooks import WRITERS, ods, xlsx

ORC = [["name", "dice", "armor"], ["orc", 4, 2]]
SHEET_PARTS = {"xlsx": "xl/worksheets/sheet1.xml", "ods": "content.xml"}
each_kind = pytest.mark.parametrize("kind", WRITERS)


def against(foes, kind, content, **include):
    return {
        "include": {"file": str(write(f"b.{kind}", content)), **include},
        "combatants": {"hero": HERO},
        "fight": {"heroes": "hero", "foes": foes},
    }


def foes(scenario):
    return {foe.name: (foe.rating, foe.armor) for foe in Cells(scenario).first.plan.fights[0].foes}


def edited(kind, old, new, rows=ORC):
    """A workbook with some of its sheet's XML replaced, to be as another program writes it."""
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(WRITERS[kind]({"Beasts": rows}))) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name == SHEET_PARTS[kind]:
                assert old in content, content
                content = content.replace(old, new)
            target.writestr(name, content)
    return file.getvalue()


@each_kind
def test_a_table_as_a_designer_keeps_it(kind):
    rows = [
        [None, "Beasts of the fen"],
        [],
        [None, "Name", "Numbers", None, "Changed"],
        [None, None, "Dice", "Armor"],
        [None, "Undead"],
        [None, "wight", 4.0, "plate", datetime.date(2025, 3, 1), None, "too strong?"],
        [None, "ghoul", 0.1 * 3 * 10],
        [],
        [None, "rat", 1],
        [None, "Total", 8],
    ]
    content = WRITERS[kind]({"Beasts": rows}, ["B1:E1", "B3:B4", "C3:D3", "B5:E5", "D6:D7"])
    scenario = against({"file": f"b.{kind}"}, kind, content)
    assert foes(scenario) == {"wight": (4, 3), "ghoul": (3, 3), "rat": (1, 0)}
    notes = Cells(scenario).first.scenario.combatants["wight"].notes
    assert notes == {"column 5": "2025-03-01", "column 7": "too strong?"}
    assert [path.name for path in files_read(scenario)] == [f"b.{kind}"]


@each_kind
def test_the_one_sheet_with_combatants_is_found_and_named(kind):
    content = WRITERS[kind]({"About": [["Version", 3]], "Beasts": ORC, "Empty": []})
    assert foes(against("orc", kind, content)) == {"orc": (4, 2)}
    assert "'Beasts' was read" in Cells(against("orc", kind, content)).notes[0]
    assert "did you mean 'Beasts'?" in refusal(against("orc", kind, content, sheet="Beast"), Cells)


@each_kind
def test_of_two_sheets_with_combatants_neither_is_guessed(kind):
    content = WRITERS[kind]({"Old": ORC, "New": [ORC[0], ["ogre", 6]]})
    scenario = against({"file": f"b.{kind}"}, kind, content)
    assert refusal(scenario, Cells).endswith(f"include: {{file: b.{kind}, sheet: Old}}")
    both = [{"file": f"b.{kind}", "sheet": sheet} for sheet in ("old", "new")]
    assert foes(scenario | {"include": both}) == {"orc": (4, 2), "ogre": (6, 0)}


@each_kind
def test_the_line_to_paste_names_the_sheet(kind):
    sheets = {"About": [["By", "me"]], "Monsters": [["Creature", "HP", "AC"], ORC[1]]}
    assert refusal(against("orc", kind, WRITERS[kind](sheets)), Cells).endswith(
        f"{{file: b.{kind}, sheet: Monsters, columns: {{name: Creature, dice: HP, armor: AC}}}}"
    )


XLSX_ARMOR = b'<c r="C2" t="n"><v>2</v></c>'
ODS_ARMOR = b"<text:p>2</text:p>"


def test_a_formula_gives_its_saved_value():
    def with_armor(cell):
        return foes(against("orc", "xlsx", edited("xlsx", XLSX_ARMOR, cell)))["orc"][1]

    assert with_armor(b'<c r="C2"><f>B2-1</f><v>3</v></c>') == 3
    assert with_armor(b'<c r="C2" t="str"><f>IF(B2,"","x")</f><v></v></c>') == 0


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("xlsx", lambda: xlsx({"B": [ORC[0], ["orc", 4, "=B2-1"]]}), "no saved value"),
        ("xlsx", lambda: xlsx({"B": [ORC[0], ["orc", 4, "#N/A"]]}), "#N/A"),
        ("ods", lambda: edited("ods", ODS_ARMOR, b"<text:p>#DIV/0!</text:p>"), "#DIV/0!"),
        ("ods", lambda: ods({"B": [ORC[0], ["orc", 4, 2.5]]}), "2.5"),
        ("xlsx", lambda: xlsx({"B": [ORC[0], ["orc", 4, datetime.date(2025, 1, 2)]]}), "2025-01"),
        ("ods", lambda: ods({"B": [ORC[0], ["orc", 4, datetime.date(2025, 1, 2)]]}), "is a date"),
    ],
)
def test_a_cell_without_a_usable_value_is_not_taken_for_empty(kind, content, cause):
    message = refusal(against("orc", kind, content()), Cells)
    assert message.startswith(f"b.{kind}:2:3: ") and cause in message


def test_a_saved_result_needs_no_workbook(here):
    sim.run(against("orc", "xlsx", xlsx({"Beasts": ORC})), trials=10, out="saved")
    (here / "b.xlsx").unlink()
    assert foes(sim.open_result("saved").record.input["scenario"]) == {"orc": (4, 2)}


@each_kind
def test_a_damaged_workbook_is_refused_or_unharmed(kind):
    sound, rng = WRITERS[kind]({"Beasts": ORC}), random.Random(1)
    halved = edited(kind, b"</", b"<")
    for content in (b"", b"name,dice\norc,4", sound[: len(sound) // 2], halved):
        assert "damaged" in refusal(against("orc", kind, content), Cells)
    for _ in range(25):
        content = bytearray(sound)
        content[rng.randrange(len(sound))] ^= 1 << rng.randrange(8)
        try:
            assert foes(against("orc", kind, bytes(content))) == {"orc": (4, 2)}
        except sim.ScenarioError as error:
            assert str(error).startswith(f"b.{kind}: ")


def understated(content):
    """The archive's directory claims that each part unpacks to 100 bytes."""
    first, *entries = content.split(b"PK\1\2")
    return b"PK\1\2".join(
        [first, *(e[:20] + (100).to_bytes(4, "little") + e[24:] for e in entries)]
    )


def padded(kind):
    end = b"<sheetData>" if kind == "xlsx" else b"<office:body>"
    return edited(kind, end, end + b" " * 2 * limits.UNPACKED_BYTES)


ROWS = b'<table:table-row table:number-rows-repeated="999999999">'
MERGE = b'</sheetData><mergeCells><mergeCell ref="C2:XFD1048576"/></mergeCells>'
FAR = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("xlsx", lambda: padded("xlsx"), "unpacks to more than the limit"),
        ("ods", lambda: padded("ods"), "unpacks to more than the limit"),
        ("xlsx", lambda: understated(padded("xlsx")), "damaged"),
        ("ods", lambda: edited("ods", b"<table:table-row>", ROWS), "limit of 200,000 values"),
        ("xlsx", lambda: edited("xlsx", b"</sheetData>", MERGE), "limit of 200,000 values"),
        ("xlsx", lambda: edited("xlsx", b"</sheetData>", FAR), "unknown combatant"),
    ],
)
def test_a_huge_workbook_is_refused_in_little_memory(kind, content, cause):
    scenario = against("ogre", kind, content())
    tracemalloc.start()
    try:
        message = refusal(scenario, Cells)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert cause in message and peak < 10_000_000
