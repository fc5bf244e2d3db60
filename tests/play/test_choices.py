"""What counts as a player's choice, and what is a rule."""

import pytest

from sim.catalog import STUDIES
from sim.engine.oracle.plan import HEROES
from sim.execution.jobs import driving
from sim.execution.options import read_options
from sim.execution.play.choices import Choices, KeyChoice
from sim.execution.play.levels import at_level
from sim.scenario.cells import Cells
from tests.play.days import day


def keys_to_choose(group, **statuses):
    scenario = day("giant", burst=group) | {"statuses": statuses}
    scenario["adventure"]["counters"] = {"rust": 50}
    choices = Choices(Cells(scenario).first.plan, HEROES)
    return [choice.key for choice in choices if isinstance(choice, KeyChoice)]


@pytest.mark.parametrize(
    "group",
    [
        {"bonus_dice": 1},
        {"bonus_dice": -1, "uses": 2},
        {"trigger": "turn_end", "uses": 1, "wound": 1},
        {"trigger": "action", "to": "enemies", "heal": 1},
        {"trigger": "turn_start", "uses": 1, "give": "dazed"},
        {"trigger": "turn_start", "give": "charmed"},
        {"takes": "amount + 1", "uses": 1},
        {"takes": "amount + rating - dice", "uses": 1},
        {"bonus_dice": "dice - rating", "uses": 2},
        {"bonus_dice": "-2 * (turn == 3)", "uses": 2},
        {"trigger": "turn_start", "uses": 1, "add": {"rust": -1}},
    ],
)
def test_what_is_always_on_or_only_harms_its_own_side_is_no_choice(group):
    dazed = {"effects": {"cannot_act": True}}
    charmed = {"effects": {"trigger": "action", "to": "enemies", "wound": 1}}
    assert keys_to_choose(group, dazed=dazed, charmed=charmed) == []


@pytest.mark.parametrize(
    "group",
    [
        {"bonus_dice": 1, "use_when": "wounded"},
        {"trigger": "action", "heal": 1},
        {"trigger": "on_roll", "uses": 1, "reroll": "wild"},
        {"trigger": "would_fall", "uses": 1, "heal": 1},
        {"trigger": "turn_start", "uses": 1, "wound": 1, "summon": "rat"},
        {"takes": 0, "uses": 1},
        {"takes": "amount - (rating - dice)", "uses": 1},
        {"bonus_dice": "rating - dice", "uses": 1},
        {"bonus_dice": "4 * (dice < target.dice)", "uses": 1},
        {"bonus_dice": "3 * (turn == 5 and rust >= 40) - 1", "uses": 1},
        {"trigger": "action", "add": {"rust": -1}},
        {"trigger": "turn_start", "add": {"rust": -1}, "use_when": "wounded"},
    ],
)
def test_a_limited_or_costly_group_is_a_choice(group):
    assert keys_to_choose(group) == ["use_when"]


def test_where_there_is_no_choice_nothing_is_searched():
    plan, stages = Cells(day("giant", burst={"bonus_dice": 1})).first.plan, []
    with driving(read_options(STUDIES["run"])) as driver:
        driver.play = lambda *arguments: stages.append(arguments)
        for level in ("careless", "best"):
            assert at_level(driver, [plan], level, level) == [plan]
    assert not stages


BOLT = {"trigger": "turn_start", "uses": 1, "to": "enemies", "up_to": 1, "wound": 3}
QUAKE = {"trigger": "action", "to": "side", "wound": 1, "then": {"to": "enemies", "wound": 2}}


@pytest.mark.parametrize(
    ("group", "chooses_whom"),
    [
        (BOLT, True),
        (BOLT | {"pick": "random"}, False),
        (BOLT | {"pick": "weakest"}, False),
        (BOLT | {"pick": "random", "use_on": "it.wounded"}, True),
        (QUAKE, False),
        (QUAKE | {"up_to": 1}, True),
        ({"trigger": "action", "to": "side", "heal": 1, "then": {"to": "self", "wound": 1}}, True),
    ],
)
def test_neither_a_written_pick_nor_harm_to_a_whole_side_can_be_steered(group, chooses_whom):
    assert keys_to_choose(group) == ["use_when", *["use_on"] * chooses_whom]


@pytest.mark.parametrize(
    ("advice", "is_choice"),
    [({}, False), ({"use_when": True}, True), ({"use_on": "it.wounded"}, True)],
)
def test_what_a_step_does_once_is_no_choice_unless_it_has_advice(advice, is_choice):
    scenario, trap = day("rat"), {"uses": 1, "per": "campaign", "add": {"alarm": 2}}
    steps = [{"do": trap | advice}, {"foes": {"rat": "1 + alarm"}}]
    scenario["adventure"] |= {"counters": {"alarm": 0}, "steps": steps}
    choices = Choices(Cells(scenario).first.plan, HEROES)
    assert any(isinstance(c, KeyChoice) and c.home.step for c in choices) == is_choice
