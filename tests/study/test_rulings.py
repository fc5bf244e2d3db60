import pytest

import sim
from tests.support import VARL, assert_share, exact, fight

THREE_GOBLINS = fight(VARL, foes=3)


@pytest.fixture(scope="module")
def solved():
    return sim.rulings(THREE_GOBLINS, method="exact")


def test_each_alternative_is_the_scenario_with_that_change(solved):
    as_written = exact(THREE_GOBLINS)["win"]
    assert len(solved.summary) == 17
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
