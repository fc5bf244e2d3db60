"""Kegare at its best, against a referee that tries every set of dice; and degrees of success."""

import random
from collections import Counter
from functools import cache
from itertools import combinations, product

import pytest
from icepool import d6

import sim
from sim.engine import dispatch
from sim.engine.measures import DEGREE, Measure, counter
from sim.engine.runtime.halt import new_halt
from sim.scenario.cells import Cells
from tests.kannagara.test_kegare import random_pool
from tests.support import assert_mean, assert_share, exact, refusal, row

TRIALS = 20_000


def worth_of_a_roll(roll, keep, sides, needed, points, worth_of, at_best=True):
    """`worth_of(dice, points left)` is what it is worth to stop."""

    @cache
    def throw(held, count, left):
        faces = product(range(1, sides + 1), repeat=count)
        return sum(settle(tuple(sorted(held + new)), left) for new in faces) / sides**count

    @cache
    def settle(dice, left):
        if not left or kept(dice, roll, keep) >= needed:
            return worth_of(dice, left)
        if not at_best:
            high = tuple(face for face in dice if face > sides / 2)
            return (
                throw(high, len(dice) - len(high), left - 1)
                if high != dice
                else worth_of(dice, left)
            )
        helds = {held for size in range(len(dice)) for held in combinations(dice, size)}
        return max([worth_of(dice, left), *(throw(h, len(dice) - len(h), left - 1) for h in helds)])

    return throw((), max(roll, 2 * keep - roll), points)


def kept(dice, roll, keep):
    return sum(sorted(dice, reverse=roll >= keep)[:keep])


@pytest.mark.parametrize(
    ("dice", "difficulty", "kegare", "as_written", "best"),
    [
        ("7k4", 22, 1, 0.40936, 0.50560),
        ("7k4", 22, 3, 0.61783, 0.89155),
        ("4k4", 18, 1, 0.4756, 0.47676),
    ],
)
def test_known_figures(dice, difficulty, kegare, as_written, best):
    scenario = {"pool": {"dice": dice, "difficulty": difficulty, "kegare": kegare}}
    found = [exact(scenario, play=level)["success"] for level in (None, "careless", "best")]
    assert found == pytest.approx([as_written, as_written, best], abs=6e-6)
    assert_share(row(scenario | {"play": "best"}, trials=TRIALS)["success"], best, TRIALS)


@pytest.mark.parametrize("seed", range(30))
def test_a_pool_at_best_reaches_the_optimum(seed):
    pool = random_pool(seed)
    roll, keep, sides = pool["roll"], pool["keep"], pool["sides"]
    needed = pool["difficulty"] - pool["modifier"]

    def succeeds(dice, _):
        helped = min(2 * pool["helpers"], len(dice))
        return kept([*dice[helped:], *[sides] * helped], roll, keep) >= needed

    solved = exact({"pool": pool}, play="best")
    optimum = worth_of_a_roll(roll, keep, sides, needed, pool["kegare"], succeeds)
    assert solved["success"] == pytest.approx(optimum)
    sampled = row({"pool": pool}, play="best", trials=TRIALS, seed=seed)
    assert_share(sampled["success"], optimum, TRIALS)
    assert_mean(sampled["kegare_mean"], solved["kegare_mean"], 2.5, TRIALS)


def random_action(seed):
    rng = random.Random(seed)
    steps = [
        {
            "roll": rng.choice([1, 2, 3, "1 + (x > 2)"]),
            "keep": rng.choice([1, 2]),
            "sides": rng.choice([3, 4]),
            "modifier": rng.choice([0, 1, "x % 2"]),
            "difficulty": rng.choice([None, 4, 6, "7 - x"] if number else [3, 5]),
            "when": rng.choice([1, 1, "x < 5"]),
            "set": {"x": rng.choice(["x + total / 2", "x + 2 * (total >= 4)", "total"])},
        }
        for number in range(rng.randint(2, 3))
    ]
    question = {"counters": {"x": 0}, "steps": steps, "success": f"x >= {rng.randint(3, 6)}"}
    return {"action": question | {"kegare": rng.randint(1, 3)}}


def chance_of(action, at_best):
    def value(formula, **names):
        return int(eval(str(formula).replace("/", "//"), names))

    @cache
    def from_step(number, x, points):
        if number == len(action["steps"]):
            return value(action["success"], x=x)
        step = action["steps"][number]
        if not value(step["when"], x=x):
            return from_step(number + 1, x, points)
        roll, keep, modifier = (value(step[key], x=x) for key in ("roll", "keep", "modifier"))
        needed = value(step["difficulty"] or -99, x=x) - modifier

        def worth_of(dice, left):
            after = value(step["set"]["x"], x=x, total=kept(dice, roll, keep) + modifier)
            return from_step(number + 1, after, left)

        return worth_of_a_roll(roll, keep, step["sides"], needed, points, worth_of, at_best)

    return from_step(0, 0, action["kegare"])


@pytest.mark.parametrize("level", ["as_written", "best"])
@pytest.mark.parametrize("seed", range(15))
def test_an_action_shares_its_kegare(seed, level):
    scenario = random_action(seed) | {"play": level}
    truth, solved = chance_of(scenario["action"], level == "best"), exact(scenario)
    assert solved["success"] == pytest.approx(truth)
    sampled = row(scenario, trials=TRIALS, seed=seed)
    assert_share(sampled["success"], truth, TRIALS)
    assert_mean(sampled["kegare_mean"], solved["kegare_mean"], 1.5, TRIALS)


RITE = {
    "counters": {"x": 0},
    "kegare": 1,
    "steps": [
        {"name": "errand", "dice": "1d6", "difficulty": 6},
        {"name": "rite", "dice": "1d6", "difficulty": 5, "set": {"x": "total"}},
    ],
    "success": "x >= 5",
}
TOO_MANY_HANDS = {"dice": "14d20kh5", "difficulty": 93, "kegare": 2}
TOO_MANY_STATES = RITE | {
    "steps": [{"dice": "14d20kh5", "difficulty": 93, "set": {"x": "total"}}],
    "success": "x >= 93",
}


def test_at_best_kegare_is_saved_for_the_roll_that_counts():
    scenario = {"action": RITE}
    assert exact(scenario)["success"] == pytest.approx(1 / 3 + 1 / 2 * 1 / 2 * 1 / 3)
    assert exact(scenario, play="best")["success"] == pytest.approx(1 / 3 + 2 / 3 * 1 / 3)
    replay = sim.replay(scenario, play="best", dice="1; 4; 5")
    assert replay.measures == {"success": True, "rolls": 2, "x": 5, "kegare": 1}
    assert "Keep the kegare" in replay.lines[4] and "roll 4 again" in replay.text


@pytest.mark.parametrize("scenario", [{"pool": TOO_MANY_HANDS}, {"action": TOO_MANY_STATES}])
def test_with_too_many_cases_a_rule_of_thumb_beats_the_written_one(scenario):
    written, best = (sim.run(scenario, play=level, trials=TRIALS) for level in (None, "best"))
    assert best.summary["success_lo"][0] > written.summary["success_hi"][0] + 0.1
    assert "rules of thumb" in " ".join(best.findings)


@pytest.mark.slow
def test_a_rule_of_thumb_is_solved_exactly():
    scenario = {"pool": {"dice": "40d6kh20", "difficulty": 112, "kegare": 1}, "play": "best"}
    solved = sim.run(scenario, method="exact")
    assert "rules of thumb" in " ".join(solved.findings)
    assert_share(row(scenario, trials=TRIALS)["success"], solved.summary["success"][0], TRIALS)


@pytest.mark.parametrize(
    "question",
    [
        {"pool": {"dice": "7k4+1", "difficulty": 24, "kegare": 3, "degrees": {"a": 20, "b": 24}}},
        {"pool": {"dice": "2k4", "difficulty": 21, "kegare": 2, "helpers": 1}},
        {"pool": TOO_MANY_HANDS},
        {"action": TOO_MANY_STATES | {"degrees": {"a": "x > 80", "b": "x % 2"}}},
        *map(random_action, range(4)),
    ],
)
def test_a_replay_at_best_is_the_trial_that_was_sampled(question):
    scenario, trials = question | {"play": "best"}, range(1010, 1030)
    codes = {"total": Measure.TOTAL, "x": counter(0), "kegare": Measure.KEGARE, "degree": DEGREE}
    rows = dispatch.sample(
        Cells(scenario).first.plan, 0, trials, new_halt(), [*codes.values()]
    ).rows
    for lane, trial in enumerate(trials):
        told = sim.replay(scenario, trial=trial).measures
        assert {code: told[name] for name, code in codes.items() if name in told} == {
            code: values[lane] for code, values in rows.items()
        }


def test_an_action_without_points_meets_the_dice_of_one_that_never_needs_them():
    easy = RITE | {"steps": [step | {"difficulty": 1} for step in RITE["steps"]]}
    swept = sim.run({"action": easy}, sweep={"action.kegare": [0, 2]}, trials=3000).summary
    assert swept["x_mean"].n_unique() == 1
    assert swept["kegare_mean"].to_list() == [0, 0]


def test_builds_are_played_at_best_unless_a_level_is_given():
    scenario = {
        "personae": {"Aiko": {"lore": 7, "ritual": 4}},
        "pool": {
            "persona": "Aiko",
            "roll": "lore",
            "keep": "ritual",
            "difficulty": 22,
            "kegare": 1,
        },
        "builds": {"for": "Aiko", "spend": 11, "among": {"lore": "7..8", "ritual": "3..4"}},
    }
    for play, success, said in [(None, 0.5056, "at best"), ("as written", 0.40936, "as written")]:
        result = sim.compare(scenario, method="exact", play=play)
        assert result.summary["success"][0] == pytest.approx(success, abs=1e-5)
        assert f"Kegare is spent {said}." in result.findings
    assert "spent as written" in " ".join(sim.run(scenario, method="exact").findings)


def test_the_option_overrules_the_file_and_a_saved_result_keeps_it(cli, tmp_path):
    pool = {"dice": "7k4", "difficulty": 22, "kegare": 1}
    result = sim.run(
        {"pool": pool, "play": "careless"}, play="best", trials=100, out=tmp_path / "r"
    )
    assert exact(result.info["scenario"])["success"] == pytest.approx(0.5056, abs=1e-5)
    assert "roll 4 1 1 1 again" in sim.replay(tmp_path / "r", dice="6 6 5 4 1 1 1").text
    ran = cli(
        "pool", "7k4", "--difficulty", 22, "--kegare", 1, "--play", "best", "--method", "exact"
    )
    assert "50.6%" in ran.out
    assert "--play: " in refusal({"pool": pool}, play="perfect")


def test_degrees_of_a_pool_are_the_highest_that_the_total_reaches():
    scenario, total = (
        {"pool": {"dice": "7k4", "degrees": {"superb": 22, "fair": 12, "fine": 18}}},
        d6.highest(7, 4),
    )
    truth = Counter()
    for value, chance in zip(total.outcomes(), total.probabilities(), strict=True):
        truth[[None, "fair", "fine", "superb"][(value >= 12) + (value >= 18) + (value >= 22)]] += (
            float(chance)
        )
    solved, sampled = exact(scenario), row(scenario, trials=TRIALS)
    for name in ("fair", "fine", "superb"):
        assert solved[name] == pytest.approx(truth[name])
        assert_share(sampled[name], truth[name], TRIALS)
        assert sampled[f"{name}_lo"] < sampled[name] < sampled[f"{name}_hi"]
    several = exact({"pool": {"dice": "1d6", "rolls": 2, "degrees": {"success": 11}}})
    assert several["success"] == pytest.approx(3 / 36)


def test_the_last_degree_of_an_action_that_holds_counts():
    degrees = {"high": "x >= 4", "even": "x % 2 == 0", "never": "x - x"}
    scenario = {"action": RITE | {"kegare": 0, "degrees": degrees}}
    solved, sampled = exact(scenario), row(scenario, trials=TRIALS)
    for name, truth in {"high": 1 / 6, "even": 1 / 2, "never": 0}.items():
        assert solved[name] == pytest.approx(truth)
        assert_share(sampled[name], truth, TRIALS)


def test_a_degree_is_a_share_like_any_other(cli):
    old, new = ({"pool": {"dice": "2d6", "degrees": {"fine": least}}} for least in (7, 8))
    goal = {"expect": {"fine": "50%..60%"}}
    assert [sim.check(each | goal, method="exact").info["met"] for each in (old, new)] == [
        True,
        False,
    ]
    assert sim.diff(old, new, method="exact", fail_over="5%").info["met"] is False
    assert "58.3%" in cli("pool", "2d6", "--degrees", "fine=7", "--method", "exact").out


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ({"action": RITE | {"steps": [{"dice": "1d6"}]}}, "so give a step one"),
        ({"action": RITE | {"steps": [{"dice": "1d6!", "difficulty": 3}]}}, "go with explode"),
        ({"action": RITE | {"counters": {"x": 0, "kegare": 0}}}, "can't be called 'kegare'"),
        ({"action": RITE | {"degrees": {"success": "x"}}}, "can't be called 'success'"),
        ({"action": RITE | {"degrees": {"fine": "total > 3"}}}, "degrees.fine: 'total' is known"),
        ({"pool": {"dice": "2d6", "degrees": {"mean": 3}}}, "results use that name"),
        ({"pool": {"dice": "2d6", "degrees": {"^a.*$": 3}}}, "use letters and digits"),
        ({"pool": "2d6", "play": "bset"}, "did you mean 'best'"),
    ],
)
def test_refusals(scenario, cause):
    assert cause in refusal(scenario)


def test_a_difficulty_without_kegare_is_warned_of():
    assert "it has none" in sim.run({"action": RITE | {"kegare": None}}, trials=10).warnings[0]
