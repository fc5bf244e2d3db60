"""`sim pool`, and what a pool's findings and warnings say."""

import io
import re

import polars as pl
import pytest
from icepool import d6

import sim
from tests.support import refusal

EXACT = ("--method", "exact")


def summary(cli, *arguments):
    ran = cli("pool", *arguments, "--format", "csv")
    assert ran.status == 0, ran.err
    return pl.read_csv(io.StringIO(ran.out))


def findings(pool, **options):
    return " ".join(sim.run({"pool": pool}, method="exact", **options).findings)


def test_several_pools_are_compared(cli):
    found = summary(cli, "5k4", "4k5", "2d6", "+", "1d4", "4d6", "kh", "3", *EXACT)
    assert found["pool.dice"].to_list() == ["5k4", "4k5", "2d6 + 1d4", "4d6 kh 3"]
    means = [d6.highest(5, 4).mean(), d6.lowest(6, 5).mean(), 9.5, d6.highest(4, 3).mean()]
    assert found["mean"].to_list() == pytest.approx(list(map(float, means)))


@pytest.mark.parametrize("words", [("7k4", "vs", "5k5"), ("7k4 VS 5k5",)])
def test_two_pools_are_opposed(cli, words):
    lead = d6.highest(7, 4) - 5 @ d6
    assert summary(cli, *words, *EXACT)["win"][0] == pytest.approx(float(lead.probability(">", 0)))


@pytest.mark.parametrize("sides", ["10", "6,10"])
def test_the_options_of_a_die_apply_to_both_sides(cli, sides):
    found = summary(
        cli, "3k2", "vs", "3k2", "--sides", sides, "--reroll", "1,2", "--explode", *EXACT
    )
    assert found["win"].to_list() == pytest.approx(found["loss"].to_list())


def test_a_pool_of_ten_sided_dice(cli):
    as_typed = cli("pool", "6k3", "--difficulty", 25, *EXACT)
    assert "6d6" in as_typed.out and "the most is 18" in as_typed.err
    meant = summary(cli, "6k3", "--difficulty", 25, "--sides", 10, "--explode", *EXACT)
    assert meant["success"][0] == pytest.approx(0.5158, abs=5e-5)


@pytest.mark.parametrize("words", [("7k4", "vs"), ("7k4", "vs", "5k5", "vs", "2k2")])
def test_vs_stands_between_two_pools(cli, words):
    ran = cli("pool", *words)
    assert ran.status == 2 and "between two pools" in ran.err


@pytest.mark.parametrize("method", ["exact", "sample"])
@pytest.mark.parametrize("rolls", [1, 3])
def test_chance_finds_the_highest_difficulty(cli, method, rolls):
    total, chances = rolls @ d6.highest(4, 2), [0.05, 0.7, 1]
    options = ("--rolls", rolls, "--method", method, "--trials", 50_000)[
        : 4 if method == "exact" else 6
    ]
    found = summary(cli, "4k2", "--chance", "5%,0.7,100%", *options)
    truth = [max(t for t in total.outcomes() if total.probability(">=", t) >= c) for c in chances]
    assert (found["difficulty_lo"] <= pl.Series(truth)).all()
    assert (found["difficulty_hi"] >= pl.Series(truth)).all()
    assert (found["difficulty_hi"] - found["difficulty_lo"]).max() <= (method == "sample")


def test_a_chance_that_is_met_exactly():
    assert "is 11." in findings({"dice": "3d6", "chance": "50%"})


def test_a_sampled_chance_names_every_difficulty_that_it_could_be():
    result = sim.run({"pool": {"dice": "3d6", "chance": "50%"}}, trials=10_000)
    assert "is 10 or 11" in " ".join(result.findings)


def test_a_contest_beside_several_rolls_says_that_one_roll_counts():
    assert "Its first roll beats" in findings({"dice": "2d6", "rolls": 3, "versus": "3d6"})


def test_the_higher_of_two_rolls_is_one_pool_among_others(cli):
    found = summary(cli, "max(1d2,", "1d2)", "1d4", "min(1d2,1d2)", *EXACT)
    assert found["mean"].to_list() == pytest.approx([1.75, 2.5, 1.25])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"chance": 70}, "such as 70%"),
        ({"chance": "70%", "difficulty": 9}, "give only one"),
        ({"chance": "70%", "rolls": 2, "dice": "4dF"}, "may be below 0"),
        ({"chance": "100%", "dice": "1d6-1d6!"}, "no least total"),
    ],
)
def test_refusals(keys, cause):
    assert cause in refusal({"pool": {"dice": "3d6"} | keys})


def test_one_more_die_to_roll_against_one_more_to_keep():
    text = findings({"dice": "3k3+1", "difficulty": 12})
    rolling, keeping = d6.highest(4, 3) + 1, d6.lowest(5, 4) + 1
    assert f"roll (4k3) adds {float(rolling.mean()) - 11.5:.2f}" in text
    assert f"keep (3k4) adds {float(keeping.mean()) - 11.5:.2f}" in text
    assert (
        "succeed {:.1%} and {:.1%}".format(
            *(float(o.probability(">=", 12)) for o in (rolling, keeping))
        )
        in text
    )
    lead = {t: rolling.probability(">=", t) - keeping.probability(">=", t) for t in range(30)}
    ahead = [t for t in lead if lead[t] > 0.001]
    assert f"roll is better at difficulties {ahead[0]} to {ahead[-1]}," in text
    assert re.search(f"keep is better at difficulties .*{ahead[-1] + 1} to ", text)
    assert "more die" not in findings("3d6")


def test_a_larger_action_gives_the_total_that_meets_the_difficulty():
    pool = {"dice": "2d6", "rolls": 3, "difficulty": 36}
    assert "the action's total is 21.00" in findings(pool)


def test_a_sweep_names_its_dice_and_warns_once():
    result = sim.run({"pool": "4k2"}, sweep={"pool.difficulty": "12..40"}, method="exact")
    assert "The dice are d6." in result.findings
    assert [warning[:18] for warning in result.warnings] == ["In 28 of 29 cells,"]


@pytest.mark.parametrize(
    ("pool", "warning"),
    [
        ({"dice": "2d6+1d4", "difficulty": 16}, None),
        ({"dice": "2d6+1d4", "difficulty": 17}, "the most is 16"),
        ({"dice": "2d6-1d4!!", "difficulty": 12}, "the most is 11"),
        ({"dice": "2d6", "rolls": 3, "difficulty": 37}, "the most is 36"),
        ({"dice": "5d10!!cs>=12", "difficulty": 6}, "the most is 5"),
        ({"dice": "1d6!!", "difficulty": 900}, None),
        ({"dice": "2d10!cs>=8", "difficulty": 90}, None),
        ({"roll": 1, "keep": 1, "sides": 66}, None),
    ],
)
def test_warnings(pool, warning):
    warnings = sim.run({"pool": pool}, method="exact").warnings
    assert [warning in text for text in warnings] == ([True] if warning else [])
