"""`--detail`, against values worked out by hand."""

import pytest
from polars.testing import assert_frame_equal

import sim
from tests.support import assert_mean, fight, refusal

DEEDS = ["hits_mean", "blocked_mean", "wounds_taken_mean", "healed_mean"]
BOTH_METHODS = pytest.mark.parametrize("options", [{"method": "exact"}, {"trials": 50}])

# Every die shows a hit and a defend, so nothing is left to chance.
CERTAIN = {
    "rules": {"faces": [["hit", "defend"]] * 6},
    "specialties": {
        "charge": {"bonus_dice": 1, "when": "first_turn"},
        "mend": {"trigger": "after_fight", "heal": 1},
        "unused": {"bonus_dice": 1, "when": "turn > 50"},
    },
    "combatants": {
        "hero": {"dice": 4, "armor": 1, "specialties": ["charge", "mend", "unused"]},
        "orc": {"dice": 3, "armor": 1},
        "rat": {"dice": 2},
    },
    "adventure": {
        "heroes": "hero",
        "powers": {"cheer": {"trigger": "before_fight", "heal": 1}},
        "steps": [{"foes": "orc"}, {"foes": "rat"}],
    },
}


@BOTH_METHODS
def test_an_adventure_without_chance(options):
    """The hero throws 5 at the orc's 3, blocks 1 and loses 2 dice. It mends 1 and is cheered by 1.

    Then it throws 5 at the rat's 2, blocks 1, loses 1 and mends it.
    """
    tables = sim.run(CERTAIN, detail=True, **options).tables
    assert tables["combatants"].select("name", *DEEDS).rows() == [
        ("hero", 10, 2, 3, 2),
        ("orc", 3, 1, 3, 0),
        ("rat", 2, 0, 2, 0),
    ]
    assert tables["steps"]["hero_dice_mean"].to_list() == [3, 4]
    assert tables["uses"].select("side", "name", "source", "uses_mean").rows() == [
        ("heroes", None, "cheer", 1),
        ("heroes", "hero", "charge", 2),
        ("heroes", "hero", "mend", 2),
        ("heroes", "hero", "unused", 0),
    ]


@BOTH_METHODS
def test_a_key_a_specialty_and_a_status_of_one_name_are_counted_apart(options):
    """Of three turns, the potion is drunk in one, the specialty acts in all, the status in two."""
    scenario = {
        "rules": {"faces": ["miss"] * 6, "max_turns": 3},
        "statuses": {"healing": {"effects": {"bonus_dice": 1}}},
        "specialties": {"healing": {"trigger": "turn_end", "give": "healing"}},
        "combatants": {
            "hero": {"dice": 2, "wounds": 1, "healing": {"uses": 1}, "specialties": "healing"},
            "orc": {"dice": 2, "wounds": 1, "healing": {"uses": 1}},
        },
        "fight": {"heroes": "hero", "foes": "orc"},
    }
    uses = sim.run(scenario, detail=True, **options).tables["uses"]
    assert uses.select("name", "source", "uses_mean").rows() == [
        ("hero", "healing (key)", 1),
        ("hero", "healing", 3),
        ("hero", "healing (status)", 2),
        ("orc", "healing", 1),
    ]


def test_one_turn_of_chance():
    """Each die hits or defends, evenly. The hero blocks if the foe hits and its own die defends."""
    rules = {"faces": ["hit", "defend"] * 3, "max_turns": 1}
    scenario = fight({"dice": 1, "armor": 1}, {"dice": 1}, rules=rules)
    worked = [(0.5, 0.25, 0.25, 0), (0.5, 0, 0.5, 0)]
    solved = sim.run(scenario, detail=True, method="exact").combatants.select(DEEDS).rows()
    assert solved == [pytest.approx(row) for row in worked]
    sampled = sim.run(scenario, detail=True, trials=100_000).combatants.select(DEEDS).rows()
    for found, truth in zip(sum(sampled, ()), sum(worked, ()), strict=True):
        assert_mean(found, truth, 0.5, 100_000)


@BOTH_METHODS
def test_it_changes_no_other_number_and_each_cell_is_its_own(options):
    scenario = {**CERTAIN, "rules": {}}
    options = options | {"sweep": {"combatants.hero.specialties": [["mend"], [], ["charge"]]}}
    plain, full = sim.run(scenario, **options), sim.run(scenario, detail=True, **options)
    assert full.tables.keys() - plain.tables.keys() == {"uses"}
    for name, table in plain.tables.items():
        assert_frame_equal(full.tables[name].select(table.columns), table)
    options |= {"sweep": None, "set": "combatants.hero.specialties=[charge]"}
    alone = sim.run(scenario, detail=True, **options)
    for name in ("combatants", "steps", "uses"):
        last = full.tables[name].filter(cell=2)
        assert_frame_equal(last.drop("cell"), alone.tables[name].drop("cell"))


def test_it_is_printed_and_saved(cli):
    sim.run(CERTAIN, detail=True, trials=10, out="saved")
    assert len(sim.open_result("saved").tables["uses"]) == 4
    lines = [" ".join(line.split()) for line in cli("show", "saved").out.splitlines()]
    assert {"hero heroes 10.00 2.00 3.00 2.00 0.00", "cheer the party heroes 1.00"} <= set(lines)


def test_a_fight_without_specialties_has_no_uses():
    assert sim.run(fight(), detail=True, trials=10).tables["uses"].is_empty()


def test_only_fights_have_detail():
    assert "is for a fight or an adventure" in refusal({"pool": "3d6"}, detail=True)
