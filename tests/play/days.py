"""A hero's day of fights, which the tests of best play vary, and ways to read its answers."""

import pytest

import sim

BURST = {"bonus_dice": 4, "uses": 1, "per": "adventure"}
HALL, DRAIN = {"name": "Hall", "foes": "giant"}, {"name": "Drain", "foes": "orc"}
STAIR = {"name": "Stair", "foes": "rat", "when": "d6 >= 4"}


def day(*foes, burst=BURST, **more):
    """A hero with one burst of strength for all these fights."""
    return {
        "specialties": {"burst": burst},
        "combatants": {
            "Ash": {"dice": 4, "armor": 3, "specialties": ["burst"]},
            "rat": {"dice": 1},
            "giant": {"dice": 5},
            **more,
        },
        "adventure": {"heroes": "Ash", "steps": [{"foes": foe} for foe in foes]},
    }


def exact(scenario, **keywords):
    return sim.run(scenario, method="exact", **keywords).summary["win"][0]


def at_best(result):
    return result.summary.row(2, named=True)


def assert_changes_play_the_best(scenario, result):
    assert not [warning for warning in result.warnings if "YAML" in warning]
    assert exact(scenario, set=result.info["changes"]) == pytest.approx(
        at_best(result)["win"], abs=1e-12
    )


def at_a_fork(*ways):
    scenario = day("rat", burst={"bonus_dice": 1}, orc={"dice": 4})
    scenario["adventure"]["steps"] = [{"name": "Gate", "choose": list(ways)}]
    return scenario
