"""Each file in transcripts/ is a scenario, its typed dice, and how they must be narrated."""

import re
from pathlib import Path

import pytest

import sim
from sim.scenario.schema.groups import Group, Status
from sim.scenario.schema.powers import RECIPIENTS, TRIGGERS, When
from tests.support import write

TRANSCRIPTS = sorted((Path(__file__).parent / "transcripts").glob("*.txt"))


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_transcript(path):
    scenario, dice, told = path.read_text().split("\n\n", 2)
    story = sim.replay(write("told.yaml", scenario), dice=dice.removeprefix("Dice: "))
    assert story.lines[1:] == told.splitlines()


def test_every_effect_condition_and_trigger_is_in_one():
    keys = {*Group.model_fields, *When.model_fields, *Status.model_fields}
    keys -= {"notes", "formula", "like", "blanks"}  # These are never told.
    wanted = [f"{key}:" for key in keys]
    wanted += [
        f"trigger: {trigger}" for trigger, about in TRIGGERS.items() if about.phase != "step"
    ]
    wanted += [f"to: {recipient}" for recipient in RECIPIENTS if recipient != "self"]
    scenarios = " ".join(path.read_text().split("\n\n")[0] for path in TRANSCRIPTS)
    assert [words for words in wanted if not re.search(rf"\b{words}", scenarios)] == []
