"""Scenarios and assertions that many tests share."""

import json
import math
import signal
import sys
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import sim

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "scenarios"
DUEL = EXAMPLES / "varl-vs-goblin.yaml"
SIM = [sys.executable, "-m", "sim"]
Z = 5  # standard errors: a sound test fails about once in two million seeds

AS_LISTED = {"heroes": {"order": "listed"}, "foes": {"order": "listed"}}
HERO, GOBLIN = {"dice": 3, "armor": "leather"}, {"dice": 2, "armor": "leather"}
VARL = HERO | {
    "weapon": {"kind": "heavy", "favorite": True},
    "specialties": ["favorite_weapon", "heavy_weapon"],
}


def fight(hero=HERO, foe=GOBLIN, heroes=1, foes=1, how=None, **sections):
    question = {"heroes": {"hero": heroes}, "foes": {"foe": foes}, **(how or {})}
    return {"combatants": {"hero": hero, "foe": foe}, "fight": question, **sections}


def row(scenario, **options):
    return sim.run(scenario, **options).summary.row(0, named=True)


def exact(scenario, **options):
    return row(scenario, method="exact", **options)


def assert_share(found, truth, trials):
    """A few more trials' worth of room, since counts of rare events aren't normal."""
    error = math.sqrt(max(truth * (1 - truth), 0) / trials)
    assert found == pytest.approx(truth, abs=Z * error + Z / trials)


def assert_mean(found, truth, sd, trials):
    assert found == pytest.approx(truth, abs=Z * sd / math.sqrt(trials) + 1e-9)


def assert_covers(hits, tries):
    """Intervals of 95% may miss only so often."""
    assert hits / tries > 0.95 - 3.5 * math.sqrt(0.95 * 0.05 / tries)


def assert_same_tables(one, other):
    assert one.tables.keys() == other.tables.keys()
    for name, table in one.tables.items():
        assert_frame_equal(table, other.tables[name], check_exact=True)


def refusal(scenario, call=sim.run, **options):
    with pytest.raises(sim.ScenarioError) as caught:
        call(scenario, **options)
    return str(caught.value)


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def duel_of(name, file="named.json"):
    question = {"heroes": name, "foes": "foe"}
    return write(
        file,
        json.dumps({"name": name, "combatants": {name: GOBLIN, "foe": GOBLIN}, "fight": question}),
    )


def heed_ctrl_c():
    """For `preexec_fn`: the child of a background job would inherit a deaf ear."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
