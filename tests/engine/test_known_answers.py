"""Lists of steps that can fail, armor that changes, and a `then` that knows the first's amount.

Each answer is worked out by hand, and both the sampler and the solver must give it.
"""

import pytest

import sim
from tests.support import assert_share, exact, refusal, row

TRIALS = 20_000
# A hero who can't be hurt and a foe of one die: with one turn to do it, it is beaten half the time.
COIN = {
    "rules": {"max_turns": 1},
    "combatants": {"hero": {"dice": 1, "immune": True}, "imp": {"dice": 1}},
}
FIGHT = {"foes": "imp"}


def adventure(*steps, **sections):
    return COIN | sections | {"adventure": {"heroes": "hero", "counters": {"n": 0}, "steps": steps}}


def assert_chance(scenario, figure, truth):
    assert exact(scenario)[figure] == pytest.approx(truth, abs=1e-9)
    assert_share(row(scenario, trials=TRIALS)[figure], truth, TRIALS)


def is_over(when):
    return {"retreat": True, "when": when}


def test_a_list_is_tried_again_from_its_start():
    quest = {"steps": [FIGHT, FIGHT], "repeat": 2, "until": "won", "failure": []}
    assert_chance(adventure(quest, is_over("not won")), "win", 1 - (3 / 4) ** 2)


def test_a_failure_skips_the_rest_of_its_list_and_no_more():
    inner = {"steps": [FIGHT, {"do": {"add": {"n": 1}}}], "failure": {"add": {"n": 2}}}
    outer = {"steps": [inner, {"do": {"add": {"n": 4}}}], "failure": {"add": {"n": 8}}}
    assert_chance(adventure(outer, is_over("n == 6")), "retreat", 1 / 2)
    assert_chance(adventure(outer, is_over("n != 5 and n != 6")), "win", 1)


def test_a_retreat_leaves_only_the_list_that_has_a_failure():
    quest = {"steps": [is_over("d4 == 1"), FIGHT], "success": {"add": {"n": 1}}, "failure": []}
    assert_chance(adventure(quest, is_over("n == 0")), "win", 3 / 4 * 1 / 2)


def test_a_list_without_a_failure_ends_the_adventure_as_before():
    assert_chance(adventure({"steps": [FIGHT], "success": {"add": {"n": 1}}}), "unfinished", 1 / 2)


@pytest.mark.parametrize(("failure", "loss"), [([], 1), ({"to": "fallen", "heal": 1}, 0)])
def test_a_failure_must_leave_somebody_standing(failure, loss):
    quest = {"steps": [{"do": {"wound": 1}}], "failure": failure}
    assert exact(adventure(quest, combatants={"hero": {"dice": 1}}))["loss"] == loss


def test_fights_left_counts_those_after_a_list_that_may_be_left_before_its_refresh():
    quest = {"steps": [FIGHT, {"rest": 1, "refresh": True}], "failure": []}
    first = {"do": {"add": {"n": "fights_left"}}}
    story = sim.replay(adventure(first, quest, FIGHT, FIGHT))
    assert "adds 3 to the counter n" in story.text


@pytest.mark.parametrize(
    ("change", "unhurt"),
    [
        ({"add": {"it.armor": -5}}, 1 / 2),
        ({"set": {"it.armor": 0}}, 1 / 2),
        ([{"add": {"it.armor": -5}}, {"add": {"it.armor": 1}}], 1 / 2 + 1 / 2 * 1 / 3),
    ],
)
def test_armor_changes_for_good_and_stops_at_nothing(change, unhurt):
    """The imp hits half the time, and a hero with any armor defends a third of those."""
    cast = {"hero": {"dice": 1, "armor": 2}, "imp": {"dice": 1, "immune": True}}
    steps = {"do": change}, {"rest": "full", "refresh": True}, FIGHT
    assert_chance(adventure(*steps, combatants=cast), "any_hero_falls", 1 - unhurt)


def test_armor_grows_in_a_fight():
    """In turn 1 nobody attacks, and the hero hardens. So it can defend in turn 2."""
    specialties = {"hardens": {"trigger": "turn_end", "add": {"armor": 1}}}
    cast = {"hero": {"dice": 1, "traits": "hardens"}, "imp": {"dice": 1, "immune": True}}
    steps = (FIGHT | {"volleys": 1},)
    file = adventure(*steps, combatants=cast, specialties=specialties, rules={"max_turns": 2})
    assert_chance(file, "any_hero_falls", 1 / 2 * 2 / 3)


def test_a_then_knows_what_the_first_power_came_to():
    """Each of two heroes takes its own d2, and `amount` is their sum."""
    toll = {"do": {"wound": "d2", "then": {"add": {"n": "amount"}}}}
    file = adventure(toll, is_over("n + hero_dice == 6 and n == 3"))
    file["combatants"], file["adventure"]["heroes"] = {"hero": {"dice": 3}}, {"hero": 2}
    assert_chance(file, "retreat", 1 / 2)


def test_the_first_power_has_no_amount_to_ask_about():
    assert "a `then`" in refusal(adventure({"do": {"wound": "amount"}}))


@pytest.mark.parametrize("heroes", [["knight", "wizard"], ["wizard", "knight"]])
def test_a_side_is_shuffled_by_default(heroes):
    """In these two orders as listed, the heroes win 77.9% and 73.7% of the time."""
    combatants = {
        "knight": {"dice": 4, "armor": "plate", "shield": True},
        "wizard": {"dice": 4},
        "troll": {"dice": 7, "armor": 1},
    }
    found = exact({"combatants": combatants, "fight": {"heroes": heroes, "foes": "troll"}})
    assert found["win"] == pytest.approx(0.758, abs=5e-4)
