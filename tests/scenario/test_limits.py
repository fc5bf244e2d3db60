import pytest

from sim.scenario.cells import Cells
from sim.study.execution.options import read_options
from tests.support import fight, refusal, write

LAUGHS = "x-0: &a0 [ha, ha]\n" + "".join(
    f"x-{k}: &a{k} [*a{k - 1}, *a{k - 1}]\n" for k in range(1, 35)
)
MILLION_CELLS = {"pool.difficulty": "1..1000", "pool.modifier": "1..1000"}


def test_a_million_cells_and_ten_billion_trials_are_accepted():
    assert len(Cells({"pool": {"roll": 3, "keep": 2}}, sweep=MILLION_CELLS)) == 10**6
    assert read_options("1e10", None, 0, "sample", 1, None, None, False).trials == 10**10


@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        (fight(foes=201), {}),
        (fight({"dice": 201}), {}),
        (fight({"dice": 200}, heroes=200, rules={"faces": ["miss", ["hit", "hit"]]}), {}),
        (fight(rules={"max_turns": 10_001}), {}),
        (fight(), {"trials": "1e12"}),
        ({"pool": "1001d6"}, {}),
        ({"pool": "1d1001"}, {}),
        ({"pool": {"roll": 0, "keep": 600}}, {}),
        ({"pool": "3d6"}, {"sweep": MILLION_CELLS | {"pool.rolls": "1..2"}}),
        ({"pool": "3d6"}, {"sweep": "pool.difficulty=1..999999999999"}),
    ],
)
def test_sizes_over_a_limit(scenario, options):
    assert "limit" in refusal(scenario, **options)


@pytest.mark.parametrize(
    "text",
    ["# " + "x" * 2_000_000, "name: " + "[" * 100 + "]" * 100, LAUGHS],
    ids=["size", "nesting", "aliases"],
)
def test_files_over_a_limit(text):
    assert "limit" in refusal(write("huge.yaml", text + "\npool: 7k4"))
