import polars as pl
import pytest

import sim
from tests.support import HERO, assert_covers, exact, fight, refusal

OLD, NEW = fight(HERO, HERO), fight(HERO | {"armor": "chain"}, HERO, rules={"max_turns": 90})


def test_settings_and_figures():
    result = sim.diff(OLD, NEW, method="exact")
    assert result.tables["settings"].rows() == [
        ("rules.max_turns", "100", "90"),
        ("combatants.hero.armor", "leather", "chain"),
    ]
    for figure, change in result.summary.select("figure", "change").rows():
        assert change == pytest.approx(exact(NEW)[figure] - exact(OLD)[figure], abs=1e-9)


@pytest.mark.parametrize(
    ("old", "new", "figure"),
    [(OLD, NEW, "win"), (OLD, NEW, "turns_mean"), ({"pool": "7k4"}, {"pool": "6k4"}, "mean")],
)
def test_paired_intervals_cover(old, new, figure):
    truth, seeds = exact(new)[figure] - exact(old)[figure], range(150)
    rows = pl.concat(sim.diff(old, new, trials=1000, seed=s, threads=1).summary for s in seeds)
    rows = rows.filter(figure=figure)
    assert_covers(((rows["change_lo"] <= truth) & (truth <= rows["change_hi"])).sum(), len(seeds))


def test_noise_in_many_cells_is_not_called_real():
    """The new die is the old one with its faces in another order: same odds, other luck."""
    shuffled = fight(HERO, HERO, rules={"faces": ["hit", "hit", "hit", "wild", "defend", "defend"]})
    sweep = {"combatants.hero.dice": "2..9", "combatants.foe.dice": "2..9"}
    summary = sim.diff(OLD, shuffled, sweep=sweep, trials=4000).summary
    assert ((summary["change_lo"] > 0) | (summary["change_hi"] < 0)).any()
    assert not summary["real"].any()


def test_cells_are_paired_by_their_values():
    old, new = (OLD | {"sweep": {"fight.foes.foe": values}} for values in ("1..3", [4, 3, 2]))
    result = sim.diff(old, new, trials=1000)
    assert result.summary.filter(figure="win").select("fight.foes.foe", "change").rows() == [
        (3, 0),
        (2, 0),
    ]
    assert result.warnings == ["The other version lacks 2 cells."]


def test_a_pool_and_a_fight():
    assert "no figures to compare" in refusal(OLD, lambda old: sim.diff(old, {"pool": "7k4"}))
