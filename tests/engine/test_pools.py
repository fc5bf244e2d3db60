"""Pools, sampled and exact, against icepool."""

import pytest
from icepool import Die, d, d6

import sim
from sim.engine import dispatch
from sim.engine.measures import Measure
from sim.engine.runtime.halt import new_halt
from sim.narration.pool_stories import replay_rolls
from sim.scenario.cells import Cells
from tests.support import assert_mean, assert_share, exact, refusal, row

TRIALS = 200_000
POOLS = [
    ({"roll": 7, "keep": 4}, d6.highest(7, 4)),
    ({"roll": 1, "keep": 4}, d6.lowest(7, 4)),
    ({"roll": 4, "keep": 4}, 4 @ d6),
    ({"roll": 0, "keep": 3}, d6.lowest(6, 3)),
    ({"roll": 3, "keep": 0, "modifier": 2}, Die([2])),
    ({"roll": 5, "keep": 2, "sides": 20, "modifier": -30}, d(20).highest(5, 2) - 30),
    ({"roll": 4, "keep": 3, "reroll": [1, 2]}, d6.reroll([1, 2], depth=1).highest(4, 3)),
    ({"roll": 2, "keep": 3, "explode": True}, d6.explode(depth=14).lowest(4, 3)),
    ({"roll": 60, "keep": 50}, d6.highest(60, 50)),
    ({"dice": "3d6+2"}, 3 @ d6 + 2),
    ({"dice": "4d6kh3"}, d6.highest(4, 3)),
    ({"dice": "4d6dl1"}, d6.highest(4, 3)),
    ({"dice": "2d20kl1"}, d(20).lowest(2, 1)),
    ({"dice": "2d100kh1"}, d(100).highest(2, 1)),
    ({"dice": "4d10!!kh2"}, d(10).explode(depth=11).highest(4, 2)),
    (
        {"dice": "2d4!!", "reroll": [1]},  # The rolls that an explosion adds aren't rerolled.
        2 @ d(4).reroll([1], depth=1).map({4: 4 + d(4).explode(depth=18)}),
    ),
]


@pytest.mark.parametrize(("pool", "truth"), POOLS, ids=[str(pool) for pool, _ in POOLS])
def test_totals(pool, truth):
    difficulty = int(truth.median_high())
    scenario = {"pool": pool | {"difficulty": difficulty}}
    mean, sd, success = map(float, (truth.mean(), truth.sd(), truth.probability(">=", difficulty)))
    solved, sampled = exact(scenario), row(scenario, trials=TRIALS)
    assert [solved[name] for name in ("mean", "sd", "success")] == pytest.approx(
        [mean, sd, success]
    )
    assert_mean(sampled["mean"], mean, sd, TRIALS)
    assert_share(sampled["success"], success, TRIALS)


@pytest.mark.parametrize(
    "pool",
    [
        *(f"{dice}d20{end}{keep}" for dice in (3, 8, 9) for end in ("kh", "kl") for keep in (1, 3)),
        *(f"8d30kh{keep}" for keep in (2, 4, 5, 6, 7, 8)),
        "(4d6ro1kh3 - 4dFkl2) * 2 + 9d10!!kl5cs<=4 + 4k2 - 4k2",
        {"dice": "2k5", "difficulty": 22, "kegare": 2, "helpers": 1},
        {"dice": "9d8kh3+1", "difficulty": 24, "kegare": 1, "helpers": 2},
    ],
    ids=str,
)
def test_the_kernels_add_up_what_a_player_would(pool):
    """A replay rolls each die by plain arithmetic, and sorts them."""
    plan, trials = Cells({"pool": pool}).first.plan, range(1000, 1060)
    sampled = dispatch.sample(plan, 3, trials, new_halt(), [Measure.TOTAL]).rows[Measure.TOTAL]
    assert sampled.tolist() == [replay_rolls(plan, 3, t, None).measures["total"] for t in trials]


def test_versus_inherits_nothing():
    scenario = {"pool": {"roll": 5, "keep": 2, "modifier": 1, "versus": {"roll": 2, "keep": 3}}}
    lead = d6.highest(5, 2) + 1 - d6.lowest(4, 3)
    solved, sampled = exact(scenario), row(scenario, trials=TRIALS)
    for name, sign in {"win": ">", "tie": "==", "loss": "<"}.items():
        assert solved[name] == pytest.approx(float(lead.probability(sign, 0)))
        assert_share(sampled[name], solved[name], TRIALS)


def test_a_larger_action_stops_at_the_difficulty():
    scenario, one = {"pool": {"roll": 3, "keep": 2, "rolls": 3, "difficulty": 19}}, d6.highest(3, 2)
    solved = exact(scenario)
    assert solved["success"] == pytest.approx(float((3 @ one).probability(">=", 19)))
    assert solved["rolls_mean"] == pytest.approx(2 + float((2 @ one).probability("<", 19)))
    assert solved["mean"] == pytest.approx(float(one.mean()))


def test_a_persona_supplies_the_numbers():
    pool = {"persona": "aiko", "roll": "Lore", "keep": "ritual"}
    named = {"personae": {"Aiko": {"lore": 7, "ritual": 4}}, "pool": pool}
    assert exact(named) == exact({"pool": "7k4"})


def test_exact_tables_have_no_counts_and_no_width():
    result = sim.run({"pool": "2d6"}, method="exact")
    assert result.summary.select("trials", "mean_lo", "mean_hi").row(0) == (
        None,
        *[pytest.approx(7)] * 2,
    )
    assert result.distributions["count"].null_count() == 11


@pytest.mark.parametrize(
    ("pool", "cause"),
    [("4d6!kh3", "!!"), ("2d6kh3", "cannot keep 3 of 2"), ({"roll": -1, "keep": 2}, "at least 0")],
)
def test_refusals(pool, cause):
    assert cause in refusal({"pool": pool})
