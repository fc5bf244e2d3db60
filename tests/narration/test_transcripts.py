"""Each file in transcripts/ is a scenario, its typed dice, and how they must be narrated."""

from pathlib import Path

import pytest

import sim
from sim.scenario.schema.groups import Group
from sim.scenario.schema.powers import When
from tests.support import write

TRANSCRIPTS = sorted((Path(__file__).parent / "transcripts").glob("*.txt"))


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_transcript(path):
    scenario, dice, told = path.read_text().split("\n\n", 2)
    story = sim.replay(write("told.yaml", scenario), dice=dice.removeprefix("Dice: "))
    assert story.lines[1:] == told.splitlines()


def test_every_effect_and_condition_has_one():
    wanted = {f"effect-{name}" for name in Group.model_fields if name != "when"}
    wanted |= {f"when-{name}" for name in When.model_fields}
    assert wanted <= {"-".join(path.stem.split("-")[:2]) for path in TRANSCRIPTS}
