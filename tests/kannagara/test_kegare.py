"""Kegare and helpers, against a referee that follows every throw."""

import random
from collections import Counter
from functools import cache
from itertools import product

import pytest

import sim
from tests.support import assert_mean, assert_share, exact, refusal, row

TRIALS = 100_000


def referee(roll, keep, sides, modifier, difficulty, kegare, helpers):
    """The chance of each final total and number of points spent."""

    def total(dice):
        return sum(sorted(dice, reverse=roll >= keep)[:keep]) + modifier

    @cache
    def throw(held, count, points):
        ends = Counter()
        for faces in product(range(1, sides + 1), repeat=count):
            for end, chance in settle(tuple(sorted(held + faces)), points).items():
                ends[end] += chance / sides**count
        return ends

    def settle(dice, points):
        high = tuple(face for face in dice if face > sides / 2)
        if total(dice) < difficulty and points < kegare and high != dice:
            return throw(high, len(dice) - len(high), points + 1)
        for _ in range(helpers):
            if total(dice) < difficulty:
                dice, points = [sides] * min(2, len(dice)) + sorted(dice)[2:], points + 1
        return {(total(dice), points): 1}

    return throw((), roll if roll >= keep else roll + 2 * (keep - roll), 0)


def random_pool(seed):
    rng = random.Random(seed)
    keep, sides, modifier = rng.randint(0, 2), rng.choice([2, 3, 5, 6]), rng.randint(-2, 2)
    return {
        "roll": rng.randint(0, 4),
        "keep": keep,
        "sides": sides,
        "modifier": modifier,
        "difficulty": rng.randint(keep * sides // 2, keep * sides + 1) + modifier,
        "kegare": rng.randint(0, 3),
        "helpers": rng.randint(0, 2),
    }


@pytest.mark.parametrize("seed", range(40))
def test_random_pools_agree_with_the_referee(seed):
    pool = random_pool(seed)
    ends = referee(**pool).items()
    truth = {
        "mean": sum(total * chance for (total, _), chance in ends),
        "kegare_mean": sum(points * chance for (_, points), chance in ends),
        "success": sum(chance for (total, _), chance in ends if total >= pool["difficulty"]),
    }
    solved, sampled = exact({"pool": pool}), row({"pool": pool}, trials=TRIALS, seed=seed)
    assert {name: solved[name] for name in truth} == pytest.approx(truth)
    assert_share(sampled["success"], truth["success"], TRIALS)
    assert_mean(sampled["mean"], truth["mean"], solved["sd"], TRIALS)
    assert_mean(sampled["kegare_mean"], truth["kegare_mean"], 2.5, TRIALS)


@pytest.mark.slow
def test_totals_too_large_for_a_byte():
    pool = {"dice": "3d100kl3", "difficulty": 220, "kegare": 2, "helpers": 1}
    solved = exact({"pool": pool})
    assert_share(row({"pool": pool}, trials=TRIALS)["success"], solved["success"], TRIALS)


def test_a_helper_makes_any_reachable_difficulty_certain_when_two_dice_are_kept():
    pool = {"roll": 4, "keep": 2, "helpers": 1}
    result = sim.run({"pool": pool}, sweep={"pool.difficulty": "11..13"}, method="exact")
    assert result.summary["success"].to_list() == pytest.approx([1, 1, 0])


def test_no_points_meet_the_dice_of_a_plain_pool():
    pool = {"dice": "7k4", "difficulty": 4}
    swept = sim.run({"pool": pool}, sweep={"pool.kegare": [0, 2]}, trials=5000).summary
    assert swept["mean"].to_list() == [row({"pool": pool}, trials=5000)["mean"]] * 2
    assert swept["kegare_mean"].to_list() == [0, 0]


def test_a_replay_takes_the_new_faces_of_each_point():
    pool = {"dice": "3k3", "difficulty": 17, "kegare": 2, "helpers": 1}
    replay = sim.replay({"pool": pool}, dice="5 3 1; 4 2; 1")
    assert replay.measures == {"kegare": 3, "total": 17, "success": True}
    assert "roll 3 1 again: the dice now show 5 4 2" in replay.text
    assert "rolls 2 dice, but 3" in refusal({"pool": pool}, sim.replay, dice="5 3 1; 4 2 2")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"difficulty": None}, "spent to meet a difficulty"),
        ({"explode": True}, "can't go with explode"),
        ({"reroll": 1}, "can't go with reroll"),
        ({"rolls": 2}, "can't go with rolls"),
        ({"versus": "2k2"}, "can't go with versus"),
        ({"dice": "4k2+1d4"}, "can't go with a sum"),
        ({"dice": "3d6!!"}, "can't go with explode"),
        ({"kegare": 101}, "over the limit of 100"),
    ],
)
def test_refusals(keys, cause):
    assert cause in refusal({"pool": {"dice": "4k2", "difficulty": 9, "kegare": 1} | keys})


def test_too_many_hands_are_refused_before_they_are_listed():
    pool = {"dice": "30d20kh5", "difficulty": 95, "kegare": 1}
    assert "too large" in refusal({"pool": pool}, method="exact")
