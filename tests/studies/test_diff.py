import math

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import sim
from tests.support import HERO, assert_covers, exact, fight, refusal, row

OLD, NEW = fight(HERO, HERO), fight(HERO | {"armor": "chain"}, HERO, rules={"max_turns": 90})
POOL = {"roll": 3, "keep": 2}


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
@pytest.mark.slow
def test_paired_intervals_cover(old, new, figure):
    truth, seeds = exact(new)[figure] - exact(old)[figure], range(150)
    rows = pl.concat(sim.diff(old, new, trials=1000, seed=s, threads=1).summary for s in seeds)
    rows = rows.filter(figure=figure)
    assert_covers(((rows["change_lo"] <= truth) & (truth <= rows["change_hi"])).sum(), len(seeds))


@pytest.mark.slow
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
    unmatched = result.tables["unmatched"]
    assert unmatched.select("version", "fight.foes.foe").rows() == [("old", 1), ("new", 4)]
    alone = [row(OLD, set={"fight.foes.foe": count}, trials=1000)["win"] for count in (1, 4)]
    assert unmatched["win"].to_list() == alone
    assert result.findings[-2] == f"No longer swept: fight.foes.foe=1 (win {alone[0]:.1%})."
    assert result.findings[-1].startswith("Newly swept: fight.foes.foe=4 (win ")


def test_a_version_with_one_more_axis_meets_the_same_cell_along_it():
    old = {"pool": POOL, "sweep": {"pool.modifier": [-1, 1]}}
    new = {"pool": POOL, "sweep": {"pool.difficulty": [8, 9], "Pool.Modifier": ["+1", 2]}}
    tables = sim.diff(old, new, method="exact").tables
    assert tables["summary"].filter(figure="mean")[:, 1:3].rows() == [(8, 1), (9, 1)]
    assert not tables["summary"]["real"].any()
    assert tables["unmatched"][:, :3].rows() == [("old", None, -1), ("new", 8, 2), ("new", 9, 2)]


POOL_AXES = {
    "pool.modifier": [-12, -1, 0, 1, 12, "+1"],
    "pool.difficulty": [-3, 3, 9],
}
NOTATION_AXES = {"pool.dice": ["3d6-1", "3d6+1", "3d61", "3D6", "3d6", "2k3"]}
FIGHT_AXES = {
    "fight.foes": ["foe", "Foe", ["foe", "hero"], ["hero", "foe"], {"foe": 2}, ["foe", "foe"]],
    "combatants.hero.armor": ["leather", "Chain", 1, 2],
    "combatants.foe.dice": [1, "1D", 2],
    "rules.engage": ["any", 1],
}


@st.composite
def swept_scenarios(draw):
    scenario, axes = draw(
        st.sampled_from(
            [
                ({"pool": POOL}, POOL_AXES),
                ({"pool": {"dice": "3d6"}}, NOTATION_AXES),
                (OLD, FIGHT_AXES),
            ]
        )
    )
    paths = draw(st.lists(st.sampled_from(list(axes)), max_size=2, unique=True))
    values = (st.lists(st.sampled_from(axes[path]), min_size=1, max_size=4) for path in paths)
    return scenario, dict(zip(paths, map(draw, values), strict=True))


@pytest.mark.slow
@settings(max_examples=60)
@given(swept_scenarios(), st.sampled_from(["exact", "sample"]))
@example(({"pool": POOL}, {"pool.modifier": [-1, 0, 1]}), "exact")
def test_a_scenario_never_differs_from_itself(swept, method):
    scenario, sweep = swept
    tables = sim.diff(scenario, scenario, sweep=sweep, method=method, trials=200).tables
    assert tables["summary"]["cell"].n_unique() == math.prod(map(len, sweep.values()))
    assert (tables["summary"]["change"] == 0).all()
    assert not tables["summary"]["real"].any()
    assert tables["settings"].is_empty()
    assert tables["unmatched"].is_empty()


def test_the_order_of_a_side_is_a_setting():
    old, new = (fight(how={"foes": side}) for side in (["hero", "foe"], ["foe", "hero"]))
    assert sim.diff(old, new, trials=10).tables["settings"]["path"].to_list() == ["fight.foes"]


def test_exact_changes_are_judged_relative_to_their_size():
    def real(old, new, figure):
        summary = sim.diff({"pool": old}, {"pool": new}, method="exact").summary
        return summary.filter(figure=figure)["real"].item()

    assert real({"dice": "18d6", "difficulty": 108}, {"dice": "18d6", "difficulty": 107}, "success")
    assert not real("100d100", "101d99", "mean")  # Both are 5,050.


def test_a_pool_and_a_fight():
    assert "no figures to compare" in refusal(OLD, lambda old: sim.diff(old, {"pool": "7k4"}))
