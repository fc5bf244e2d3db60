"""No count wraps at the largest sizes."""

import math

import numpy as np
import pytest

import sim
from sim.analysis.figures import MEAN
from sim.analysis.tables import TallyTable
from sim.engine.measures import MEASURES, Measure
from sim.engine.oracle import solver
from sim.engine.oracle.compile import recording
from sim.engine.runtime.tally import merged
from tests.support import assert_mean, exact, fight, refusal, row

ALWAYS_HITS = {"faces": ["hit", "hit"]}


def test_a_hundred_a_side_with_a_hundred_dice_each():
    """All 10,000 hits land on the first foe, and spill to fell the others exactly."""
    rules = ALWAYS_HITS | {"excess_hits": "spill", "first_strike": "heroes"}
    result = sim.run(
        fight(
            {"dice": 100}, {"dice": 100}, 100, 100, {"tactics": {"heroes": "first"}}, rules=rules
        ),
        trials=64,
    )
    assert result.summary.select("unhurt", "turns_mean").row(0) == (1, 1)
    assert result.distributions.filter(measure="hero_dice_left")["value"].to_list() == [10_000]


@pytest.mark.parametrize("heroes", [127, 128, 129])
def test_hits_that_outgrow_a_byte(heroes):
    scenario = fight({"dice": 2}, {"dice": 200}, heroes, rules=ALWAYS_HITS)
    assert row(scenario, trials=64)["turns_mean"] == 1


def test_a_pool_of_200_dice_with_100_sides():
    sd = math.sqrt(200 * (100**2 - 1) / 12)
    assert_mean(row({"pool": "200d100"}, trials=20_000)["mean"], 10_100, sd, 20_000)


def test_the_highest_of_a_thousand_dice_with_a_thousand_sides():
    truth = exact({"pool": "1000d1000kh1"})
    assert_mean(
        row({"pool": "1000d1000kh1"}, trials=2000)["mean"], truth["mean"], truth["sd"], 2000
    )


@pytest.mark.parametrize("options", [{"trials": 100}, {"method": "exact"}])
def test_ten_thousand_turns(options):
    found = row(fight(rules={"max_turns": 10_000, "faces": ["miss", "miss"]}), **options)
    assert (found["unfinished"], found["turns_mean"]) == pytest.approx((1, 10_000))


def test_counts_beyond_32_bits():
    half = np.array([[Measure.TOTAL, 10**6, 5 * 10**10]], np.int64)
    counts = TallyTable([0], [merged([half, half])], [10**11])
    assert counts.distributions([MEASURES[Measure.TOTAL]])["count"].to_list() == [10**11]
    assert counts.figures([MEAN])["mean"] == [10**6]


def test_a_crowd_is_refused_an_exact_answer_before_it_is_traced_to_the_end(monkeypatch):
    monkeypatch.setattr(recording, "_MOST_EXACT_STEPS", 1000)
    monkeypatch.setattr(solver, "enumerate_outcomes", None)
    with pytest.raises(sim.ScenarioError, match="exact"):
        exact(fight(heroes=17, foes=19))


@pytest.mark.parametrize(("other", "is_given"), [("foe", False), ("hero", True)])
def test_the_refusal_of_a_shuffled_fight_gives_the_step(monkeypatch, other, is_given):
    monkeypatch.setattr(recording, "_MOST_EXACT_STEPS", 100)
    scenario = fight(heroes=5, how={"foes": [{"foe": 6}, other]})
    assert ("tactics: {foes: {order: listed}}" in refusal(scenario, method="exact")) == is_given
