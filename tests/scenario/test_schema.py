import json

import jsonschema
import pytest
import yaml
from polars.testing import assert_frame_equal

import sim
from sim.scenario.cells import Cells
from sim.scenario.schema.file import json_schema
from tests.scenario.test_forms import CLEAN, REWRITES
from tests.support import EXAMPLES, write

SCHEMA = json_schema()
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
SCENARIOS = sorted(EXAMPLES.glob("*.yaml"))


def test_the_examples_point_to_a_schema_that_is_current(cli):
    """To mend this: sim schema > scenarios/scenario.schema.json"""
    assert json.loads((EXAMPLES / "scenario.schema.json").read_text()) == json.loads(
        cli("schema").out
    )


def test_every_key_has_a_description():
    for part in (SCHEMA, *SCHEMA["$defs"].values()):
        assert all("description" in key for key in part["properties"].values())


@pytest.mark.parametrize("path", sorted(EXAMPLES.rglob("*.yaml")), ids=lambda path: path.stem)
def test_examples_fit_the_schema(path):
    text = path.read_text()
    assert (path.parent / text.splitlines()[0].split("$schema=")[1]).is_file()
    VALIDATOR.validate(yaml.safe_load(text))


def test_the_schema_is_a_schema():
    VALIDATOR.check_schema(SCHEMA)


# What the loader mends before YAML sees it is beyond any schema.
PASTED = ("code fence", "non-breaking spaces", "curly double quotes", "curly single quotes")


@pytest.mark.parametrize("form", [form for form in REWRITES if form not in PASTED])
def test_the_schema_accepts_every_form_that_loads(form):
    VALIDATOR.validate(yaml.safe_load(CLEAN.replace(*REWRITES[form])))


BASE = {
    "combatants": {"a": {"dice": 3}},
    "specialties": {"s": {"wild": "hit"}},
    "fight": {"heroes": "a", "foes": "a"},
}
SETTINGS = {
    "rules": [None, {}, 3, {"Max Turns": 5}, {"defence": "Per Attacker"}, {"max_turn": 5}],
    "rules.engage": ["any", "ANY", "all", 0, 1, "2", "2 each", 1.5, True, None],
    "rules.max_turns": ["1e3", "1k", "1,000", 10_000, 10_001, "3D", [3]],
    "combatants.a": [{"dcie": 3}, {"DICE": 3}, {"armor": 1}, None, 3],
    "combatants.a.dice": [
        "3D",
        "3d6",
        "3 dice",
        "1 die",
        "3 goblins",
        0,
        200,
        201,
        "1 + party_size",
    ],
    "combatants.a.armour": ["plate", 2, -1, 1001, ["plate"]],
    "combatants.a.shield": ["yes", "Off", True, None, "maybe", 1],
    "combatants.a.weapon": ["heavy", "Heavy", "sword", {"favourite": True}, {"kind": "sword"}, 1],
    "combatants.a.tags": ["x", ["x", 7], None, {"x": 1}, [["x"]]],
    "specialties.s.wild": ["defence", "Un-blockable", "miss"],
    "fight": [{"heroes": "a"}, {"Heroes": "a", "FOES": "a"}],
    "fight.foes": [
        ["a", {"a": 2}],
        {"a": "1d3"},
        {"a": ["two"]},
        {"a": 201},
        None,
        {"file": "a.yaml"},
    ],
    "fight.tactics": [{"heroes": "weakest"}, {"heroes": "nonsense"}, {"foes": None}, "weakest"],
    "expect": [{"win": ">=70%"}, {"win": "..5%"}, {"win": "1..2"}, {"win": "lots"}, {"win": 0.5}],
}


@pytest.mark.parametrize(
    ("path", "value"), [(path, value) for path in SETTINGS for value in SETTINGS[path]], ids=str
)
def test_the_schema_and_the_loader_agree(path, value):
    node = scenario = json.loads(json.dumps(BASE))
    *above, key = path.split(".")
    for step in above:
        node = node.setdefault(step, {})
    node[key] = value
    try:
        loads = bool(Cells(write("a.yaml", json.dumps(scenario))))
    except sim.ScenarioError:
        loads = False
    assert VALIDATOR.is_valid(scenario) == loads


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", [path for path in SCENARIOS if path.stem != "drowned-bell"], ids=lambda path: path.stem
)
def test_an_example_runs_without_warnings_and_its_resolved_scenario_plays_the_same(path):
    """The campaign takes long to trace, and the test of its page in the manual runs it already."""
    result = sim.run(path, trials=2000)
    assert result.warnings == []
    first_cell = sim.run(result.info["scenario"], trials=2000)
    assert first_cell.tables.keys() == result.tables.keys()
    for name, table in first_cell.tables.items():
        assert_frame_equal(table, result.tables[name].filter(cell=0)[table.columns])
