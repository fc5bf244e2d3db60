import json

import jsonschema
import pytest
import yaml

import sim
from sim.scenario.export import json_schema
from tests.support import EXAMPLES, assert_same_tables

SCHEMA = json_schema()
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
    jsonschema.validate(yaml.safe_load(text), SCHEMA)


def test_the_schema_catches_a_misspelt_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"combatants": {"varl": {"dcie": 3}}}, SCHEMA)


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
def test_an_example_runs_without_warnings_and_its_resolved_scenario_plays_the_same(path):
    result = sim.run(path, trials=2000)
    assert result.warnings == []
    again = sim.run(
        result.info["scenario"], trials=2000, sweep=yaml.safe_load(path.read_text()).get("sweep")
    )
    assert_same_tables(result, again)
