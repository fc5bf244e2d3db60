"""One notion of equal settings, for swept values and for what `diff` lists."""

import pytest
from hypothesis import given, settings

from sim.scenario.cells import Cells
from sim.scenario.export import resolved
from sim.scenario.loading.paths import find_path
from sim.scenario.settings import changed_settings, value_at
from tests.strategies import fights, pools
from tests.support import EXAMPLES, HERO, fight

POOL = {"pool": {"roll": 3, "keep": 2}}
CAST = fight() | {"combatants": {"hero": HERO, "foe": HERO, "rat": {"dice": 1}}}


def keys(scenario, path, *values):
    cells = Cells(scenario, sweep={path: values})
    return cells.value_keys(cells.columns[0])


def changes(old, new, scenario=CAST):
    return changed_settings(Cells(scenario, set=old), Cells(scenario, set=new))


@pytest.mark.parametrize(
    ("scenario", "path", "one", "other"),
    [
        (POOL, "pool.modifier", -1, 1),
        ({"pool": "3d6"}, "pool.dice", "3d6-1", "3d61"),
        ({"pool": "3d6"}, "pool", "3d6-1", "3d6+1"),
        (CAST, "specialties.favorite_weapon.bonus_dice", "-1D", "1D"),
        (CAST, "specialties.heavy_weapon", {"armor": -1}, {"armor": 1}),
        (CAST, "fight.foes", {"foe": 1, "rat": 2}, {"rat": 2, "foe": 1}),
        (CAST, "fight.foes", ["foe", "rat", "foe"], ["foe", "foe", "rat"]),
        (CAST, "expect.win", "1.5%..", "15%.."),
    ],
)
def test_different_settings(scenario, path, one, other):
    first, second = keys(scenario, path, one, other)
    assert first != second


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("combatants.hero.dice", 3, "3D"),
        ("combatants.hero.armor", "Leather", "leather"),
        ("combatants.hero.tags", "Half-Orc", ["half orc"]),
        ("combatants.hero.weapon", "heavy", {"kind": "HEAVY", "favourite": "no"}),
        ("fight.foes", ["rat", "rat"], {"foe": 0, "Rat": 2}),
    ],
)
def test_one_setting_in_two_spellings(path, one, other):
    first, second = keys(CAST, path, one, other)
    assert first == second
    assert changes({path: one}, {path: other}) == []


@pytest.mark.parametrize(
    ("old", "new", "listed"),
    [
        ("{foe: 1, rat: 2}", "{rat: 2, foe: 1}", [("", "{foe: 1, rat: 2}", "{rat: 2, foe: 1}")]),
        ("{foe: 1, rat: 2}", "{foe: 1, rat: 3}", [(".rat", "2", "3")]),
        ("foe", "[rat, foe]", [(".rat", None, "1")]),
        (
            "[foe, rat, foe, foe]",
            "[foe, foe, rat, foe]",
            [("", "[{foe: 1}, {rat: 1}, {foe: 2}]", "[{foe: 2}, {rat: 1}, {foe: 1}]")],
        ),
    ],
)
def test_the_order_of_a_side_is_a_setting(old, new, listed):
    found = changes(f"fight.foes={old}", f"fight.foes={new}")
    assert found == [(f"fight.foes{part}", was, now) for part, was, now in listed]


@pytest.mark.parametrize(
    ("change", "listed"),
    [
        ("specialties.heavy_weapon.armor=-1", [("specialties.heavy_weapon.armor", "0", "-1")]),
        ("combatants.ogre={dice: 6}", [("combatants.ogre.dice", None, "6")]),
        ("builds.for=hero", [("builds.for", None, "[hero]")]),
        ("name=Another title", []),
    ],
)
def test_what_is_listed(change, listed):
    assert changes(None, change) == listed


def test_a_key_with_nothing_in_it_can_be_a_change():
    assert [path for path, *_ in changes(None, "combatants.hero.healing={}")] == [
        "combatants.hero.healing"
    ]


def test_the_order_of_definitions_is_no_setting():
    backwards = CAST | {"combatants": dict(reversed(CAST["combatants"].items()))}
    assert changed_settings(Cells(CAST), Cells(backwards)) == []


def test_swept_settings():
    def listed(old, new):
        return changed_settings(Cells(POOL, sweep=old), Cells(POOL, sweep=new))

    assert listed("pool.modifier=-1..1", "Pool.Modifier=-1,0,+1") == []
    assert listed(None, "pool.roll=3..4") == [("pool.roll", "3", "swept over [3, 4]")]
    assert listed("pool.modifier=0,-1", "pool.modifier=0,1") == [
        ("pool.modifier", "swept over [0, -1]", "swept over [0, 1]")
    ]


@settings(max_examples=40)
@given(fights(2, 3) | pools())
def test_a_scenario_has_the_settings_of_its_export(scenario):
    cells = Cells(scenario)
    assert changed_settings(cells, Cells(resolved(cells.first, unused=True))) == []


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("combatants.VARL.armor", "Leather"),
        ("fight.foes.goblin", 1),
        ("specialties.favorite_weapon.bonus_dice", "+1D"),
        ("rules.armor.chain", 2),
        ("rules.faces.1", "wild"),
    ],
)
def test_the_value_that_a_file_has(path, value):
    cells = Cells(EXAMPLES / "varl-vs-goblin.yaml")
    own = value_at(cells.first.scenario, find_path(path, cells.tree))
    assert [own] == keys(EXAMPLES / "varl-vs-goblin.yaml", path, value)
