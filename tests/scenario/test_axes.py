"""A sweep's values, and what its columns are called."""

import numpy as np
import polars as pl
import pytest

from sim.scenario.cells import Cells
from tests.support import HERO, fight, refusal, write

POOL = {"pool": "400d6"}
CAST = fight() | {"combatants": {"hero": HERO, "foe": HERO, "orc": {"dice": 4}}}


def values(scenario, **options):
    cells = Cells(scenario, **options)
    return cells.column_values(cells.columns[0])


@pytest.mark.parametrize(
    "typed", ["1,500", "100,200", "900,1,500", "1,000,2,000", "1,200..1,500 step 100", "[1,500]"]
)
def test_a_comma_that_reads_as_thousands_is_refused(typed):
    assert "is ambiguous" in refusal(POOL, Cells, sweep=f"pool.difficulty={typed}")


@pytest.mark.parametrize("typed", ["[1,500]", "[1,400, 1,500]", "100,200"])
def test_a_comma_that_reads_as_thousands_is_refused_in_a_file(typed):
    file = write("a.yaml", f"pool: 400d6\nsweep:\n  pool.difficulty: {typed}")
    assert refusal(file, Cells).startswith("a.yaml:3:20: pool.difficulty: '1")


@pytest.mark.parametrize(
    ("typed", "swept"),
    [
        ("6,10,14", [6, 10, 14]),
        ("1, 500", [1, 500]),
        ("'1,500'", [1500]),
        ("50,100,150", [50, 100, 150]),
        ("5,10,100", [5, 10, 100]),
        ("1400,1500", [1400, 1500]),
    ],
)
def test_commas_that_can_only_part_values(typed, swept):
    assert values(POOL, sweep=f"pool.difficulty={typed}") == swept


def test_thousands_that_the_setting_could_not_be():
    assert values(fight(), sweep="rules.max_turns=50,100") == [50, 100]


@pytest.mark.parametrize(
    "iterable",
    [
        np.arange(9, 12),
        np.linspace(9, 11, 3),
        pl.Series([9, 10, 11]),
        {11, 9, 10},
        dict.fromkeys([9, 10, 11]).keys(),
        (number for number in (9, 10, 11)),
        [np.int8(9), np.array(10), 11],
    ],
    ids=lambda iterable: type(iterable).__name__,
)
def test_any_iterable(iterable):
    assert values(POOL, sweep={"pool.difficulty": iterable}) == [9, 10, 11]


def test_a_set_within_a_swept_whole_is_in_the_label_and_warned_of():
    cells = Cells(CAST, set="fight.foes.foe=3", sweep="fight.foes=foe,orc")
    assert cells.column_values(cells.columns[0]) == ["{foe: 3}", "{orc: 1, foe: 3}"]
    assert [seat.name for seat in cells[1].plan.fights[0].foes] == ["orc", "foe", "foe", "foe"]
    assert cells.notes == [
        "--set fight.foes.foe=3 also applies within every swept value of fight.foes."
    ]


def test_the_files_sweep_within_a_set_whole_is_warned_of():
    cells = Cells(CAST | {"sweep": {"fight.foes.foe": "1..2"}}, set="fight.foes=orc")
    assert cells.notes == [
        "The file's sweep of fight.foes.foe still applies within --set fight.foes=orc."
    ]
    assert Cells(CAST, set="fight.foes=orc", sweep="fight.foes.orc=1..2").notes == []


def test_a_set_within_another_kind_of_whole():
    options = {"set": "combatants.hero.weapon.favorite=true"}
    assert values(CAST, sweep="combatants.hero.weapon=heavy,ranged", **options) == [
        "{kind: heavy, favorite: true}",
        "{kind: ranged, favorite: true}",
    ]


def test_a_set_that_a_later_one_replaced_stays_replaced():
    cells = Cells(CAST, set=["fight.foes.foe=3", "fight={heroes: hero, foes: orc}"])
    assert cells.first.plan == Cells(CAST, set="fight.foes=orc").first.plan
    assert not cells.sets("fight", "foes")


def test_labels_go_by_the_path_in_any_spelling():
    labels = {"Combatants.HERO.armour": "Armor", "rules.engage": "Not swept"}
    cells = Cells(fight(labels=labels), sweep="combatants.hero.armor=1,2")
    assert cells.labels == {"combatants.hero.armor": "Armor"}


def test_a_label_for_no_path_is_refused():
    file = write("a.yaml", "pool: 7k4\nlabels:\n  pool.dificulty: Target")
    assert refusal(file, Cells).startswith("a.yaml:3:")
    assert "did you mean 'difficulty'?" in refusal(file, Cells)
