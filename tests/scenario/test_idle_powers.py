"""A power that can never fire gets a warning, and one that can fire gets none."""

import copy
import re

import pytest

import sim
from sim.scenario.cells import Cells
from sim.scenario.planning.lint import warnings_about
from tests.dungeons import dungeon
from tests.support import HERO, assert_same_tables, fight

STRIKE = {"trigger": "action", "to": "enemies", "wound": 1}


def idle_warnings(power, **how):
    hero = HERO | {"specialties": "gift", "counters": {"mana": 1}}
    sections = {"specialties": {"gift": power}, "statuses": {"asleep": {"turns": 1}}}
    warnings = sim.run(fight(hero, **how, **sections), trials=100).warnings
    return [warning for warning in warnings if "'gift'" in warning and "never" in warning]


@pytest.mark.parametrize(
    "power",
    [
        STRIKE | {"when": "enemies >= 3"},
        STRIKE | {"when": "mana >= 2", "add": {"mana": -2}},
        STRIKE | {"when": "has(asleep)"},
        STRIKE | {"only": "it.tagged(undead)"},
        STRIKE | {"to": "allies"},
        STRIKE | {"uses": 0},
        {"trigger": "after_fight", "to": "fallen", "heal": 1},
    ],
)
def test_a_power_that_can_never_fire(power):
    assert len(idle_warnings(power)) == 1


def test_the_same_power_where_it_can():
    assert idle_warnings(STRIKE | {"when": "enemies >= 3"}, foes=3) == []


def test_a_power_of_the_party():
    powers = {"rally": {"trigger": "after_fight", "when": "foes > 0", "heal": 1}}
    adventure = {"heroes": "hero", "powers": powers, "steps": [{"foes": "foe"}]}
    result = sim.run({"combatants": fight()["combatants"], "adventure": adventure}, trials=100)
    assert "'rally' can never fire" in result.warnings[0]


@pytest.mark.slow
def test_what_is_called_idle_never_acts():
    warned = 0
    for seed in range(10):
        result = sim.run(dungeon(seed, most_a_side=2, most_groups=1), trials=2000, detail=True)
        for who, source, uses in result.tables["uses"].select("name", "source", "uses_mean").rows():
            said = f"{who}'s specialty '{source}' can never act"
            if any(warning.startswith(said) for warning in result.warnings):
                warned += 1
                assert uses == 0, (seed, said)
    assert warned


@pytest.mark.parametrize(("dice", "warned"), [(0, True), (1, False)])
def test_a_rest_that_revives_nobody(dice, warned):
    steps = [{"foes": "foe"}, {"rest": dice, "revive": True}]
    adventure = {"heroes": "hero", "steps": steps}
    result = sim.run({"combatants": fight()["combatants"], "adventure": adventure}, trials=100)
    assert any("Step 2 revives nobody" in warning for warning in result.warnings) == warned


def without(scenario, idle):
    """The scenario in which these specialties of these combatants do nothing.

    Each gives way to as many empty groups, so that all the others keep their dice.
    """
    scenario = copy.deepcopy(scenario)
    for who, name in idle:
        sheet, groups = scenario["combatants"][who], scenario["specialties"][name]
        blank = {"trigger": "turn_end", "when": False, "heal": 0}
        scenario["specialties"][f"no {name}"] = [blank] * (
            len(groups) if isinstance(groups, list) else 1
        )
        for key in {"specialties", "traits"} & set(sheet):
            sheet[key] = [f"no {name}" if each == name else each for each in sheet[key]]
    return scenario


@pytest.mark.slow
def test_what_is_called_idle_can_be_removed_without_changing_a_tally():
    removed = 0
    for seed in range(10):
        scenario = dungeon(seed, most_a_side=2, most_groups=1)
        said = " ".join(warnings_about(*Cells(scenario).first))
        if idle := re.findall(r"(\w+)'s specialty '(\w+)' can never act", said):
            removed += len(idle)
            before, after = (sim.run(s, trials=2000) for s in (scenario, without(scenario, idle)))
            assert_same_tables(before, after)
    assert removed >= 3
