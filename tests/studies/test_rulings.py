import pytest

import sim
from sim.engine import dispatch
from sim.engine.runtime.halt import TooLargeError
from tests.support import VARL, assert_share, exact, fight

THREE_GOBLINS = fight(VARL, foes=3)
BOTH_ORDERS = (["page", "knight"], ["knight", "page"])


@pytest.fixture(scope="module")
def solved():
    return sim.rulings(THREE_GOBLINS, method="exact")


def test_each_alternative_is_the_scenario_with_that_change(solved):
    as_written = exact(THREE_GOBLINS)["win"]
    assert len(solved.summary) == 21
    for path, value, win, change in solved.summary.select("path", "value", "win", "change").rows():
        assert win == pytest.approx(exact(THREE_GOBLINS, set={path: value})["win"])
        assert change == pytest.approx(win - as_written, abs=1e-9)


def test_the_largest_effect_comes_first(solved):
    assert solved.summary["change"].abs().is_sorted(descending=True)
    assert solved.findings[0] == "As written, win is 5.1%; rules.engage=1 would make it 72.7%."


def test_sampling_finds_the_same_and_calls_no_noise_real(solved):
    sampled = sim.rulings(THREE_GOBLINS, trials=100_000).summary
    both = solved.summary.join(sampled, on=["path", "value"])
    for truth, found in both.select("win", "win_right").rows():
        assert_share(found, truth, 100_000)
    assert not both.filter(real=False)["real_right"].any()
    assert both.head(8)["real_right"].all()


def mixed(**tactics):
    combatants = {
        "knight": {"dice": 2, "armor": 3},
        "page": {"dice": 4},
        "orc": {"dice": 4, "armor": 1},
    }
    question = {"heroes": ["page", "knight"], "foes": "orc", "tactics": tactics}
    return {"combatants": combatants, "fight": question}


def test_a_shuffle_is_the_mean_of_both_orders_and_is_in_the_headline():
    result = sim.rulings(mixed(heroes={"order": "listed"}), method="exact")
    both = [exact(mixed(), set={"fight.heroes": side})["win"] for side in BOTH_ORDERS]
    shuffled = result.summary.filter(path="fight.tactics.heroes.order", value="shuffled")
    assert shuffled["win"].item() == pytest.approx(sum(both) / 2)
    assert "heroes order" in result.findings[2]


def test_a_shuffle_that_is_too_large_to_solve_is_left_out(monkeypatch):
    def solve(plan, halt, solve=dispatch.solve):
        if plan.fights[0].tactics[0].shuffled:
            raise TooLargeError
        return solve(plan, halt)

    monkeypatch.setattr(dispatch, "solve", solve)
    result = sim.rulings(mixed(heroes={"order": "listed"}), method="exact")
    assert (len(result.summary), "shuffled` was not tried" in result.warnings[0]) == (20, True)
