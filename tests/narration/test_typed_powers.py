"""Typed faces for the rolls of powers and task steps."""

import re

import pytest

import sim
from tests.dungeons import dungeon
from tests.support import fight, refusal

WARD = {"trigger": "after_roll", "roll": 2, "block": "roll_hits"}
WARDED = fight({"dice": 1, "specialties": "ward"}, {"dice": 1}, specialties={"ward": WARD})
PIT = {
    "combatants": {"hero": {"dice": 1}},
    "adventure": {
        "heroes": "hero",
        "steps": [{"task": {}, "failure": {"roll": 2, "wound": "roll_hits"}}, {"foes": "hero"}],
    },
}


def faces_told(lines):
    """As a reader would copy them out: a ; around each turn and step, and a / between rolls."""
    parts = [[]]
    for line in lines:
        if line.startswith(("Turn", "Step", "After", "  Dice left")):
            parts.append([])
        parts[-1] += re.findall("rolls ([0-9>+ ]+)[:,]", line)
    return "; ".join(" / ".join(part) for part in parts if part)


@pytest.mark.parametrize("seed", range(200, 215))
def test_typing_the_faces_of_a_replay_tells_the_same_story(seed):
    told = sim.replay(dungeon(seed), seed=seed).lines[1:]
    assert sim.replay(dungeon(seed), seed=seed, dice=faces_told(told)).lines[1:] == told


@pytest.mark.parametrize(
    ("scenario", "dice", "cause"),
    [
        (WARDED, "2 / 4", "turn 1: expected the dice of hero, foe and hero's ward"),
        (WARDED, "2 / 4 / 6", "turn 1: hero's ward rolls 2 dice, but 1 was given"),
        (WARDED, "2 / 4 / 6 7", "turn 1: 7 is not a face"),
        (WARDED, "2 / 4 / 6 1>4", "a 1 is not rerolled"),
        (PIT, "2 2", "step 1: hero rolls 1 die, but 2 were given"),
        (PIT, "2 / 1", "step 1: hero's failure rolls 2 dice, but 1 was given"),
        (PIT, "4 / 1 1; 4 / 2", "1 1 is left over before a turn"),
        (PIT, "2 / 4 4; 4 / 2", "it is over"),
    ],
)
def test_faces_that_a_power_cannot_have_rolled(scenario, dice, cause):
    assert cause in refusal(scenario, sim.replay, dice=dice)
