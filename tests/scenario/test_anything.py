"""Whatever they are given, the loader and the notation parser succeed or raise ScenarioError."""

import copy
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.scenario.cells import Cells
from sim.scenario.schema.file import File
from tests.scenario.test_forms import CLEAN
from tests.strategies import fights, pools
from tests.support import write

pytestmark = pytest.mark.slow

SCHEMA = File.model_json_schema()
KEYS = sorted({key for part in (SCHEMA, *SCHEMA["$defs"].values()) for key in part["properties"]})
WORDS = st.sampled_from(
    [*KEYS, "a", "x", "hit", "any", "1..3", "3D", "-1", "1e99", "", "50%..", "<<"]
)
ANYTHING = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


def assert_loads_or_refuses(source, **options):
    try:
        cells = Cells(source, **options)
    except sim.ScenarioError as error:
        assert error.problems and all(problem.cause for problem in error.problems)
    else:
        with suppress(sim.ScenarioError):
            assert cells[len(cells) - 1].plan


@settings(max_examples=300)
@given(
    st.binary(max_size=60) | st.text("abd: -[]{},&*!|>'\"#%?<\n\t1.", max_size=40).map(str.encode)
)
def test_any_bytes(data):
    assert_loads_or_refuses(write("any.yaml", data))


@settings(max_examples=250)
@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text(max_size=4) | WORDS)
def test_any_slip_of_the_keyboard(at, lost, typed):
    assert_loads_or_refuses(write("slip.yaml", CLEAN[:at] + typed + CLEAN[at + lost :]))


@settings(max_examples=250)
@given(fights(2, 3) | pools(), st.randoms(use_true_random=False), WORDS, ANYTHING)
def test_any_value_in_any_place(scenario, random, new_key, value):
    node = scenario = copy.deepcopy(scenario)
    while True:
        key = random.choice([*node, new_key] if isinstance(node, dict) else range(len(node)))
        child = node.get(key) if isinstance(node, dict) else node[key]
        if not (child and isinstance(child, dict | list)) or random.random() < 0.2:
            break
        node = child
    node[key] = value
    assert_loads_or_refuses(scenario)


@settings(max_examples=150)
@given(
    st.lists(WORDS | st.sampled_from(["Zoë", "goblin", "1", "parry"]), min_size=1, max_size=4),
    ANYTHING,
    st.sampled_from(["set", "sweep"]),
)
def test_any_path_and_value(words, value, option):
    for start in ([], ["combatants", "Zoë"], ["fight"], ["specialties", "parry"], ["rules"]):
        assert_loads_or_refuses(yaml.safe_load(CLEAN), **{option: {".".join(start + words): value}})


@settings(max_examples=500)
@given(st.text("0123456789dkhl!+-% ", max_size=12) | st.text(max_size=8))
def test_any_notation(text):
    assert_loads_or_refuses({"pool": {"dice": text}})
