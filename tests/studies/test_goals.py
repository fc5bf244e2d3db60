"""`sim check` and `sim tune`."""

import json
import random

import pytest

import sim
from sim import check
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


@pytest.mark.slow
def test_check_goes_through_every_file(cli):
    ran = cli("check", write("bad.yaml", "pool: 7x4"), *sorted(EXAMPLES.glob("*.yaml")))
    assert (ran.status, ran.err.split(":")[0]) == (2, "bad.yaml")
    assert "1 pass, 0 fail" in ran.out


def test_check_holds_every_cell(cli):
    ran = cli("check", DUEL, "--sweep", "fight.foes.goblin=1..2")
    assert ran.status == 1
    assert "1 pass, 1 fail" in ran.out


@pytest.mark.slow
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


@pytest.mark.parametrize(
    ("pool", "expect", "met"),
    [
        ("100d100", {"mean": "5050..5050"}, True),
        ("100d100", {"mean": "5050.000001.."}, False),
        ("7d6+1000000", {"mean": "1000024.5..1000024.5"}, True),
        ("100d100-5050", {"mean": "0..0"}, True),
        ({"dice": "18d6", "difficulty": 108}, {"success": "..0%"}, False),
    ],
)
def test_exact_figures_have_a_relative_tolerance(pool, expect, met):
    assert check({"pool": pool, "expect": expect}, method="exact").info["met"] == met


@pytest.mark.slow
def test_a_rare_event_is_rarely_failed_wrongly():
    """The true chance is 0.000357%, so one success in 10,000 trials is far over the bound."""
    rare = {"pool": {"dice": "7d6", "difficulty": 42}, "expect": {"success": "..0.0004%"}}
    verdicts = [check(rare, trials=160_000, seed=s).summary["verdict"][0] for s in range(100)]
    assert verdicts.count("fail") <= 0.025 * 100


BUILDS = {
    "for": ["hero", "hero", "foe"],
    "pick": [1, 1, 2, 9],
    "from": [VARL["specialties"], VARL["specialties"], "figter", ["heavy_weapon", "nonsense"]],
    "against": [[], ["foe", {"foe": 2}], ["foe", {"foe": 1}]],
}


@pytest.mark.slow
def test_compare_accepts_just_the_builds_that_check_calls_valid():
    def accepts(study, scenario):
        try:
            return bool(study(scenario, trials=10))
        except sim.ScenarioError:
            return False

    chance, valid = random.Random(1), []
    for _ in range(80):
        asked = {key: chance.choice(values) for key, values in BUILDS.items()}
        scenario = chance.choice([fight(VARL)] * 5 + [fight() | {"fight": None, "pool": "3d6"}])
        scenario = scenario | {"builds": asked}
        valid.append(accepts(check, scenario))
        assert valid[-1] == accepts(sim.compare, scenario), scenario
    assert 5 < sum(valid) < 75


def test_check_validates_the_builds_in_every_cell():
    scenario = fight(VARL, builds={"for": "hero", "pick": 1, "from": VARL["specialties"]})
    message = refusal(scenario, check, sweep="fight.heroes=hero,foe")
    assert "not a hero of this fight, in cell 1 (fight.heroes=foe)" in message


@pytest.mark.parametrize("span", ["..1", "1..", "0..1", "<1", "..1.0"])
def test_a_share_of_one_is_refused_as_ambiguous(span):
    assert "1% or 100%" in refusal(fight(expect={"loss": span}), sim.check)
    builds = {"for": "hero", "pick": 1, "from": VARL["specialties"]}
    options = {"sweep": "fight.foes.foe=1..2", "goal": {"builds.spread": span}}
    for study in (sim.tune, sim.balance):
        assert "1% or 100%" in refusal(fight(VARL, builds=builds), study, **options)


@pytest.mark.parametrize("span", ["..100%", "0..100%", "0.1..1", "1..99%"])
def test_a_share_that_can_be_read_only_one_way_is_taken(span):
    assert sim.check(fight(expect={"win": span}), method="exact").info["met"]


def test_a_mean_in_percent_is_refused():
    assert "not a share" in refusal(fight(expect={"turns_mean": "50%.."}), sim.check)


def test_tune_does_not_pass_a_cell_that_has_no_goals():
    scenario = fight(sweep={"expect": [{"win": "..1%"}, {}]})
    assert "nothing to aim for" in refusal(scenario, sim.tune, method="exact")


def test_tune_shows_goals_about_builds(cli):
    builds = {"for": "hero", "pick": 1, "from": VARL["specialties"]}
    file = write("game.json", json.dumps(fight(VARL, builds=builds)))
    flags = ["--sweep=fight.foes.foe=1..3", "--goal=builds.spread=..5%"]
    ran = cli("tune", file, *flags, "--method=exact")
    assert ran.status == 0
    assert "meet builds.spread ..5%: fight.foes.foe=1 and fight.foes.foe=3." in ran.out
