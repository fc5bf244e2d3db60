"""Includes, and naming many combatants at once."""

import json
from pathlib import Path

import pytest

from sim.scenario.cells import Cells
from sim.scenario.loading.includes import ScenarioFile, asks_question, files_read
from tests.support import refusal, write

BESTIARY = """\
include: heroes.yaml
combatants:
  skeleton: {dice: 2, tags: Undead}
  wight: {like: skeleton, dice: 4}
  orc: {dice: 3, tags: [living]}
"""
DUEL = "include: lib/bestiary.yaml\nfight: {heroes: varl, foes: orc}\n"


@pytest.fixture(autouse=True)
def library(here):
    write("lib/heroes.yaml", "combatants: {varl: {dice: 3}}\nspecialties: {parry: {wild: defend}}")
    write("lib/bestiary.yaml", BESTIARY)


def foes(cells):
    return [[seat.name for seat in cell.plan.fights[0].foes] for cell in cells]


def opponents(text, **options):
    file = write("main.yaml", f"{DUEL}builds: {{for: varl, against: {text}}}")
    sides = Cells(file, **options).first.scenario.builds.against
    return ["+".join(name for counts in side for name in counts) for side in sides]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("{tagged: undead}", ["skeleton", "wight"]),
        ("{file: bestiary.yaml}", ["skeleton", "wight", "orc"]),
        ("{File: lib/bestiary.yaml}", ["skeleton", "wight", "orc"]),
        ("[orc, {tagged: undead}]", ["orc", "skeleton", "wight"]),
        ("[wight, {tagged: undead}, {file: bestiary.yaml}]", ["wight", "skeleton", "orc"]),
        ("[[{tagged: undead}]]", ["skeleton+wight"]),
    ],
)
def test_a_selector_stands_for_many(text, names):
    assert opponents(text) == names


def test_tags_are_those_after_set():
    changes = ["combatants.orc.tags=undead", "combatants.wight.tags=royal"]
    assert opponents("{tagged: undead}", set=changes) == ["skeleton", "orc"]


def test_a_selector_as_a_sweeps_values():
    each = [["skeleton"], ["wight"]]
    assert foes(Cells(write("a.yaml", DUEL), sweep="fight.foes={tagged: undead}")) == each
    assert foes(Cells(write("a.yaml", DUEL + "sweep: {fight.foes: {tagged: undead}}"))) == each


def test_sweeping_tags_beside_a_selector_is_refused():
    options = {"set": "fight.foes={tagged: undead}", "sweep": "combatants.orc.tags=undead,living"}
    assert "{tagged: ...} chooses once" in refusal(write("a.yaml", DUEL), Cells, **options)


def test_a_count_within_a_selected_side():
    changes = ["fight.foes={tagged: undead}", "fight.foes.skeleton=2"]
    assert foes(Cells(write("a.yaml", DUEL), set=changes)) == [["skeleton", "skeleton", "wight"]]


def test_a_file_stands_for_its_specialties_where_those_are_wanted():
    file = write("a.yaml", DUEL + "builds: {for: varl, from: {file: heroes.yaml}}")
    assert Cells(file).first.scenario.builds.among == ["parry"]


def test_the_recorded_input_needs_no_file():
    cells = Cells(write("a.yaml", DUEL), sweep="fight.foes={file: bestiary.yaml}")
    recorded = json.loads(json.dumps(cells.input))
    assert foes(Cells(recorded["scenario"], recorded["set"], recorded["sweep"])) == foes(cells)


def test_a_combatant_may_be_called_file():
    scenario = {
        "combatants": {"file": {"dice": 1}},
        "fight": {"heroes": "file", "foes": {"file": 2}},
    }
    assert foes(Cells(scenario)) == [["file", "file"]]


@pytest.mark.parametrize(
    ("selector", "cause"),
    [
        ("{tagged: unded}", "no combatant has the tag 'unded'; did you mean 'Undead'?"),
        ("{tagged: [undead, living]}", "tagged takes one name, not a list"),
        ("{file: beastiary.yaml}", "not listed under include; did you mean 'bestiary.yaml'?"),
    ],
)
def test_a_selector_that_names_nobody(selector, cause):
    message = refusal(write("a.yaml", f"{DUEL}sweep: {{fight.foes: {selector}}}"), Cells)
    assert message.startswith("a.yaml:3:") and message.endswith(cause)


def test_a_file_without_a_question_takes_its_last_includes():
    write("duel.yaml", DUEL + "sweep: {rules.engage: 1..2}")
    write("roll.yaml", "pool: 7k4")
    text = "include: [roll.yaml, duel.yaml, lib/heroes.yaml]\ncombatants: {orc: {dice: 9}}\n"
    cells = Cells(write("a.yaml", text))
    assert (len(cells), cells.first.plan.fights[0].foes[0].rating) == (1, 9)
    assert Cells(write("b.yaml", text + "task: {who: orc}")).first.scenario.kind == "task"


def test_the_files_that_were_read_also_when_one_is_missing():
    read = [Path("a.yaml"), Path("lib/bestiary.yaml"), Path("lib/heroes.yaml")]
    assert Cells(write("a.yaml", DUEL)).files == files_read("a.yaml") == read
    Path("lib/heroes.yaml").unlink()
    assert files_read("a.yaml") == read


@pytest.mark.parametrize(
    ("text", "asks"),
    [(BESTIARY, False), ("pool: 7k4", True), ("figth: {}", True), ("a: [", True)],
)
def test_whether_a_file_asks_a_question(text, asks):
    assert asks_question(write("lib/a.yaml", text)) == asks


def test_files_can_come_from_elsewhere_than_the_disk():
    files = {
        "old/a.yaml": DUEL,
        "old/lib/bestiary.yaml": "combatants: {varl: {dice: 7}, orc: {dice: 1}}",
    }

    def read(path):
        if path.as_posix() not in files:
            raise FileNotFoundError(2, "not in this revision")
        return files[path.as_posix()].encode()

    assert Cells(ScenarioFile(Path("old/a.yaml"), read)).first.plan.heroes[0].rating == 7
    assert "not in this revision" in refusal(ScenarioFile(Path("lib/heroes.yaml"), read), Cells)


def test_a_file_that_many_include_counts_once():
    for depth in range(30):
        write(f"{depth}.yaml", f"include: [{depth + 1}.yaml, ./{depth + 1}.yaml]")
    write("30.yaml", "pool: 7k4")
    assert len(Cells("0.yaml").files) == 31
