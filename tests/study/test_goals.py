"""`sim check` and `sim tune`."""

import json

import pytest

import sim
from tests.support import DUEL, EXAMPLES, VARL, exact, fight, refusal, write

COIN = "pool: {dice: 1d2, difficulty: 2}\nexpect: {success: %s}"


@pytest.mark.parametrize(
    ("span", "verdict", "trials"),
    [("40%..60%", "pass", 10_000), ("60%..", "fail", 10_000), ("50%..60%", "undecided", 640_000)],
)
def test_check_samples_only_while_in_doubt(cli, span, verdict, trials):
    ran = cli("check", write("coin.yaml", COIN % span), "--trials", "640k", "--format", "json")
    (row,) = json.loads(ran.out)
    assert (row["verdict"], row["trials"], ran.status) == (verdict, trials, int(verdict != "pass"))


def test_an_exact_figure_on_the_bound_passes(cli):
    assert cli("check", write("coin.yaml", COIN % "50%..60%"), "--method", "exact").status == 0


def test_check_goes_through_every_file(cli):
    ran = cli("check", write("bad.yaml", "pool: 7x4"), *sorted(EXAMPLES.glob("*.yaml")))
    assert (ran.status, ran.err.split(":")[0]) == (2, "bad.yaml")
    assert "1 pass, 0 fail" in ran.out


def test_check_holds_every_cell(cli):
    ran = cli("check", DUEL, "--sweep", "fight.foes.goblin=1..2")
    assert ran.status == 1
    assert "1 pass, 1 fail" in ran.out


def test_repeated_looks_rarely_give_a_wrong_verdict():
    """The truth lies on the bound, so any verdict but undecided is chance."""
    pool = {"pool": {"dice": "1d2", "difficulty": 2}}
    options = {"sweep": "pool.rolls=1", "goal": "success=50%..", "trials": 160_000, "threads": 1}
    verdicts = [sim.tune(pool, seed=seed, **options).summary["verdict"][0] for seed in range(150)]
    assert verdicts.count("undecided") >= 0.95 * 150 - 3 * (150 * 0.05 * 0.95) ** 0.5


@pytest.mark.parametrize("method", ["sample", "exact"])
def test_tune_finds_a_kannagara_difficulty(method):
    pool, sweep = {"pool": {"roll": 5, "keep": 3}}, {"pool.difficulty": "3..18"}
    truth = sim.run(pool, sweep=sweep, method="exact").summary
    tuned = sim.tune(pool, sweep=sweep, goal={"success": "60%..70%"}, method=method).summary
    assert tuned.filter(verdict="pass")["pool.difficulty"].to_list() == [13]
    assert (tuned["verdict"] == "pass").to_list() == truth["success"].is_between(0.6, 0.7).to_list()


def test_tune_needs_every_goal_met():
    sweep = {"fight.foes.foe": "1..3", "combatants.hero.dice": "3..6"}
    truth = sim.run(fight(VARL), sweep=sweep, method="exact").summary
    tuned = sim.tune(fight(VARL), sweep=sweep, goal=["win=50%..", "turns_mean=2.4..4"]).summary
    wanted = (truth["win"] >= 0.5) & truth["turns_mean"].is_between(2.4, 4)
    assert 0 < wanted.sum() < (truth["win"] >= 0.5).sum()
    assert (tuned["verdict"] == "pass").to_list() == wanted.to_list()


def test_tune_shows_the_nearest_on_each_side(cli):
    ran = cli(
        "tune",
        DUEL,
        "--sweep",
        "fight.foes.goblin=1..4",
        "--goal",
        "win=70%..85%",
        "--method",
        "exact",
    )
    assert ran.status == 1
    assert (
        f"Nearest below on win: {exact(fight(VARL, foes=2))['win']:.1%}, with fight.foes.goblin=2"
        in ran.out
    )
    assert "Nearest above on win: 99.96%, with fight.foes.goblin=1" in ran.out


@pytest.mark.parametrize(("goal", "cause"), [("win=70..85", "percent"), ("wins=1%..2%", "'win'?")])
def test_bad_goals(goal, cause):
    assert cause in refusal(fight(), sim.tune, sweep="fight.foes.foe=1..2", goal=goal)
