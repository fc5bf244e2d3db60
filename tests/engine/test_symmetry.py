"""With powers of every kind, neither side is favored, and a shuffle forgets the typed order."""

import math
from itertools import permutations

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sim
from tests.dungeons import even_handed
from tests.support import assert_mean, exact, row

pytestmark = pytest.mark.slow
TRIALS = 100_000
SMALL = (1, 3, 4, 5)  # seeds whose fights can be solved quickly with five in them


def assert_close(one, other):
    assert_frame_equal(one, other, rel_tol=1e-7, abs_tol=1e-9, check_row_order=False)


@pytest.mark.parametrize("seed", range(6))
def test_a_solved_mirror_match_is_even(seed):
    scenario = even_handed(seed, "ab", "ab", "shuffled" if seed % 2 else "listed")
    result = sim.run(scenario, method="exact", detail=True)
    assert result.summary["win"][0] == pytest.approx(result.summary["loss"][0])
    # Dice that healers of both sides restore to one patient are credited to the heroes.
    sides = result.combatants.drop("healed_mean").partition_by("side", include_key=False)
    assert_close(*sides)


@pytest.mark.parametrize("seed", range(6))
def test_a_sampled_mirror_match_is_even(seed):
    order = "shuffled" if seed % 2 else "listed"
    found = row(even_handed(seed, "abca", "abca", order, 5, 30), trials=TRIALS)
    assert_mean(found["win"] - found["loss"], 0, math.sqrt(found["win"] + found["loss"]), TRIALS)


@pytest.mark.parametrize("seed", SMALL)
def test_typing_a_shuffled_side_in_another_order_changes_no_figure(seed):
    one, other = (
        sim.run(even_handed(seed, *sides, "shuffled"), method="exact", detail=True).tables
        for sides in (("aab", "bc"), ("aba", "cb"))
    )
    for name, table in one.items():
        assert_close(table, other[name])


@pytest.mark.parametrize("seed", SMALL[:2])
def test_a_shuffle_is_the_mean_of_all_listed_orders(seed):
    orders = [(heroes, foes) for heroes in permutations("abc") for foes in ("ab", "ba")]
    listed = pl.DataFrame([exact(even_handed(seed, *sides, "listed")) for sides in orders])
    shuffled = exact(even_handed(seed, "abc", "ab", "shuffled"))
    for figure in ("win", "loss", "both_fall", "unhurt", "any_hero_falls", "turns_mean"):
        assert shuffled[figure] == pytest.approx(listed[figure].mean())


def test_the_credit_for_healing_follows_the_shuffle():
    """Two healers mend the one die that their patient has lost."""
    healer = {"dice": 1, "healing": {"who": "ally"}}
    scenario = {
        "rules": {"max_turns": 1, "faces": ["miss", "miss"]},
        "combatants": {"Odo": healer, "Ama": healer, "Varl": {"dice": 2, "wounds": 1}},
        "fight": {"heroes": ["Odo", "Ama", "Varl"], "foes": "Varl"},
    }
    for order, credits in (("listed", [1, 0]), ("shuffled", [0.5, 0.5])):
        chosen = {"fight.tactics.heroes.order": order}
        result = sim.run(scenario, set=chosen, method="exact", detail=True)
        assert result.combatants["healed_mean"].to_list()[:2] == pytest.approx(credits)
