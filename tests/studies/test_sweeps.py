import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sim
from tests.support import GOBLIN, VARL, assert_covers, assert_same_tables, exact, fight, refusal

AXES = {
    "combatants.hero.specialties": [[], ["favorite_weapon", "heavy_weapon"]],
    "fight.foes": ["foe", {"foe": 2, "hero": 1}],
    "rules.engage": ["any", 1],
    "fight.tactics.heroes.target": ["random"],
    "combatants.foe.dice": "1..5 step 4",
}


def test_a_cell_is_the_same_as_running_it_alone():
    swept = sim.run(fight(VARL, sweep=AXES), trials=3000)
    assert swept.summary["combatants.foe.dice"].to_list() == [1, 5] * 8
    for cell, picks in {5: (0, 1, 0), 11: (1, 0, 1), 15: (1, 1, 1)}.items():
        changes = {
            path: values[k] for (path, values), k in zip(AXES.items(), (*picks, 0), strict=False)
        }
        alone = sim.run(fight(VARL, GOBLIN | {"dice": 5}), set=changes, trials=3000)
        for name, table in alone.tables.items():
            found = swept.tables[name].filter(cell=cell).select(table.columns)
            assert_frame_equal(found.drop("cell"), table.drop("cell"), check_exact=True)


def test_mixed_and_structured_values_become_text():
    summary = sim.run(fight(VARL), sweep=AXES, trials=10).summary
    assert summary["rules.engage"].unique(maintain_order=True).to_list() == ["any", "1"]
    assert summary["fight.foes"][-1] == "{foe: 2, hero: 1}"


def test_linked_axes_move_in_step():
    axes = [
        {"fight.heroes.hero": "1..2", "fight.foes.foe": "2..4 step 2"},
        {"rules.engage": [1, 2]},
    ]
    summary = sim.run(fight(sweep=axes), trials=10).summary
    assert summary[:, 1:4].rows() == [(1, 2, 1), (1, 2, 2), (2, 4, 1), (2, 4, 2)]


def test_a_bad_cell_is_named_before_anything_runs(here):
    message = refusal(fight(), sweep="combatants.hero.wounds=0..3", out="never")
    assert "cell 3 (combatants.hero.wounds=3)" in message
    assert not (here / "never").exists()


def test_an_axis_that_changes_nothing_is_pointed_out():
    scenario = fight()
    scenario["combatants"]["extra"] = GOBLIN
    (warning,) = sim.run(scenario, sweep="combatants.extra.dice=1..2", trials=10).warnings
    assert "changes nothing" in warning


def test_precision_stops_easy_cells_early_at_any_thread_count():
    one, many = (
        sim.run(fight(VARL), sweep="fight.foes.foe=1..3", precision="0.2%", threads=n)
        for n in (1, 3)
    )
    assert_same_tables(one, many)
    easy, even, _ = one.summary["trials"]
    assert easy * 20 < even < 400_000
    for name in ("win", "loss", "both_fall"):
        reach = pl.max_horizontal(
            pl.col(f"{name}_hi") - pl.col(name), pl.col(name) - pl.col(f"{name}_lo")
        )
        assert one.summary.select(reach.max()).item() <= 0.002


def test_precision_is_relative_for_a_mean():
    found = sim.run({"pool": "7k4"}, precision="0.1%").summary.row(0, named=True)
    assert 0.0008 < (found["mean_hi"] - found["mean"]) / found["mean"] <= 0.001


@pytest.mark.parametrize("options", [{"precision": "1%"}, {"trials": 500}])
@pytest.mark.parametrize(("foes", "figures"), [(2, ["win", "turns_mean"]), (3, ["win"])])
@pytest.mark.slow
def test_intervals_cover(foes, figures, options):
    truths, seeds = exact(fight(VARL, foes=foes)), range(200)
    rows = pl.concat(
        sim.run(fight(VARL, foes=foes), seed=s, threads=1, **options).summary for s in seeds
    )
    for name in figures:
        holds = (rows[f"{name}_lo"] <= truths[name]) & (truths[name] <= rows[f"{name}_hi"])
        assert_covers(holds.sum(), len(seeds))


def test_what_never_happened_keeps_a_wilson_interval():
    result = sim.run({"pool": {"dice": "3d6", "difficulty": 19}}, trials=100)
    assert result.summary.select("success_lo", "success_hi").row(0) == (
        0,
        pytest.approx(0.03699, abs=1e-5),
    )
    assert "in none of 100 trials" in result.findings[1]


def test_a_counter_has_a_figure_a_distribution_and_a_column_of_trials():
    def action(**counters):
        step = {"roll": 1, "keep": 1, "set": {"debt": "debt - total"}}
        return {"action": {"counters": counters, "steps": [step], "success": "debt < -3"}}

    result = sim.run(action(debt=0, spare=5), trials=1000, save_trials=True, out="saved")
    debts = result.trials.collect()["debt"]
    assert result.summary["debt_mean"].item() == pytest.approx(debts.mean())
    assert result.distributions.filter(measure="debt")["value"].to_list() == list(range(-6, 0))
    moves = sim.diff(action(debt=0, spare=5), action(spare=7, debt=0), trials=1000).summary
    assert dict(moves.filter("real").select("figure", "change").rows()) == {"spare_mean": 2}
