"""What a sweep's findings say, and that noise makes them say nothing."""

import numpy as np
import polars as pl
import pytest

import sim
from sim.analysis import intervals
from sim.studies.findings import Axis, trends

LEVEL = Axis("level", [1, 2, 3], is_numeric=True)
ARMOR = Axis("armor", ["hide", "plate"], is_numeric=False)


def said(values, *axes, trials=None):
    shares = np.ravel(values).astype(float)
    estimate = intervals.of_share(shares, trials) if trials else intervals.certain(shares)
    return trends(pl.DataFrame(estimate.columns("win")), "win", axes)


@pytest.mark.parametrize(
    ("wins", "sentences"),
    [
        ([0.1, 0.2, 0.3], []),
        ([0.9, 0.8, 0.3], ["More level is worse: win falls most from 80.0% at 2 to 30.0% at 3."]),
        ([0.1, 0.6, 0.5], ["More level can be worse: win falls from 60.0% at 2 to 50.0% at 3."]),
        (
            [0.5, 0.6, 0.1],
            ["More level is mostly worse, but win rises from 50.0% at 1 to 60.0% at 2."],
        ),
    ],
)
def test_where_more_is_worse(wins, sentences):
    assert said(wins, LEVEL) == sentences
    assert said(wins[::-1], LEVEL._replace(values=[3, 2, 1])) == sentences


def test_which_axis_matters_most():
    assert said([[0.1, 0.3, 0.6], [0.2, 0.4, 0.7]], ARMOR, LEVEL) == [
        "level matters most: on average it moves win by 50.0 points, and armor by 10.0 points."
    ]


def test_an_axis_that_does_nothing():
    assert said([[0.1, 0.3, 0.6]] * 2, ARMOR, LEVEL) == ["armor makes no difference that shows."]


def test_two_pools_cross_where_they_should():
    sweep = {"pool.difficulty": "2..12", "pool.dice": ["1d12", "2d6"]}
    findings = sim.run({"pool": "2d6"}, sweep=sweep, method="exact").findings
    # 21/36 beats 6/12 for a 7, and the two are level for an 8.
    assert any("higher with 2d6 at difficulty 7, and with 1d12 at 9." in text for text in findings)


def test_noise_is_no_finding():
    dice, many = np.random.default_rng(0), Axis("level", list(range(30)), is_numeric=True)
    noisy = (dice.binomial(1000, 0.5, (2, 30)) / 1000 for _ in range(100))
    assert sum(bool(said(wins, ARMOR, many, trials=1000)) for wins in noisy) <= 5


def test_cells_that_lack_the_figure_are_passed_over():
    wins = [[np.nan, 0.5, 0.4], [np.nan, np.nan, np.nan]]
    assert "from 50.0% at 2 to 40.0% at 3 (armor hide)" in said(wins, ARMOR, LEVEL)[-1]
