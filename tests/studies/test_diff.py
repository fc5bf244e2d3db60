import contextlib
import math
import random

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import sim
from sim.scenario.cells import Cells
from sim.scenario.loading.paths import find_path, steps_key
from sim.studies.diff.versions import Versions
from sim.studies.sweep import Sweep
from tests.dungeons import dungeon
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


def test_a_version_with_one_more_axis_meets_the_other_at_its_written_value():
    old = {"pool": POOL | {"difficulty": 9}, "sweep": {"pool.modifier": [-1, 1]}}
    new = {"pool": POOL, "sweep": {"pool.difficulty": [8, 9], "Pool.Modifier": ["+1", 2]}}
    tables = sim.diff(old, new, method="exact").tables
    assert tables["summary"].filter(figure="mean")[:, 1:3].rows() == [(9, 1)]
    assert not tables["summary"]["real"].any()
    lone = [("old", None, -1), ("new", 8, 1), ("new", 8, 2), ("new", 9, 2)]
    assert tables["unmatched"][:, :3].rows() == lone


@pytest.mark.parametrize("dice", ["2..4", "5..6"], ids=["with the old value", "without it"])
def test_a_new_sweep_neither_fails_the_gate_nor_hides_a_move(dice):
    def met(old, new):
        return sim.diff(old, new, method="exact", fail_over="5%").info["met"]

    sweep = {"sweep": {"combatants.foe.dice": dice}}
    assert met(fight(), fight() | sweep) and met(fight() | sweep, fight())
    assert not met(fight(), fight(HERO | {"dice": 1}) | sweep)


def test_comparing_nothing_is_no_pass():
    def version(hero, dice):
        return {
            "combatants": {hero: HERO, "orc": {"dice": dice}},
            "fight": {"heroes": hero, "foes": "orc"},
            "sweep": {f"fight.heroes.{hero}": "1..2"},
        }

    old, new = version("Varl", 3), version("Varla", 6)
    result = sim.diff(old, new, method="exact", fail_over="5%")
    assert not result.info["met"] and "could not be judged" in result.findings[0]
    assert sim.diff(old, new, method="exact").info["met"]


@pytest.mark.parametrize(("new", "met"), [("2d6+1", False), ("2d6", True), ("1d13", True)])
def test_a_matchup_without_a_share_is_judged_by_its_mean(new, met):
    result = sim.diff({"pool": "2d6"}, {"pool": new}, method="exact", fail_over="10%")
    assert result.info["met"] == met


def test_because_names_a_trait_and_not_a_bystander():
    def version(toughness, rat):
        scenario = fight(foe={"dice": 3, "traits": "hide"})
        scenario["combatants"]["rat"] = {"dice": rat}
        return scenario | {"specialties": {"hide": {"toughness": toughness}}}

    result = sim.diff(version(4, 1), version(1, 2), method="exact", fail_over="5%")
    assert result.findings[0].endswith(", because hide.toughness went from 4 to 1.")


def numbers_in(node, path=()):
    """The path of each whole number in a scenario, with that number."""
    if isinstance(node, dict | list):
        for step, part in node.items() if isinstance(node, dict) else enumerate(node, 1):
            yield from numbers_in(part, (*path, str(step)))
    elif type(node) is int:
        yield ".".join(path), node


@pytest.mark.parametrize("seed", range(12))
def test_because_names_every_setting_whose_reversal_changes_the_plan(seed):
    scenario = dungeon(seed, most_a_side=2, most_groups=2, steps=2)
    numbers, changes = list(numbers_in(scenario)), {}
    for path, number in random.Random(seed).sample(numbers, min(len(numbers), 10)):
        with contextlib.suppress(sim.ScenarioError):
            Cells(scenario, changes | {path: number + 1})
            changes[path] = number + 1
    old, new = Cells(scenario), Cells(scenario, changes)
    named = Versions(Sweep(old), Sweep(new)).causes_in_cells([0])
    named_steps = [steps_key(change.path.steps) for change in named]
    mattered = 0
    for path in changes:
        others = {other: number for other, number in changes.items() if other != path}
        if Cells(scenario, others).first.plan != new.first.plan:
            steps, mattered = find_path(path, new.tree).key, mattered + 1
            assert any(own[: len(steps)] == steps[: len(own)] for own in named_steps), path
    assert mattered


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


def against(name, dice):
    combatants = {"hero": HERO, "rat": {"dice": 1}, "imp": {"dice": 2}, name: {"dice": dice}}
    question = {"heroes": "hero", "foes": "rat"}
    return {"combatants": combatants, "fight": question, "sweep": {"fight.foes": ["rat", name]}}


def picking(name, bonus):
    specialties = {"keen": {"wild": "hit"}, name: {"bonus_dice": bonus}}
    asked = {"for": "hero", "pick": 1, "from": list(specialties), "against": ["foe"]}
    return fight(HERO, HERO, specialties=specialties, builds=asked, play="as_written")


@pytest.mark.parametrize("version", [against, picking])
def test_a_new_name_does_not_hide_a_move_from_the_gate(version):
    def gate(number):
        return sim.diff(
            version("old one", 1), version("new", number), method="exact", fail_over="5%"
        )

    assert gate(1).info["met"]
    assert not gate(5).info["met"]
    assert "seems to be" in gate(5).findings[0]


def test_another_opponent_in_a_sweep_is_no_new_name():
    other = against("orc", 7) | {"sweep": {"fight.foes": ["rat", "imp"]}}
    assert sim.diff(against("orc", 7), other, method="exact", fail_over="5%").info["met"]


@pytest.mark.parametrize(
    ("old", "new"),
    [(fight(HERO, HERO), fight(HERO, HERO | {"dice": 5})), ({"pool": "1d4"}, {"pool": "1d6"})],
    ids=["a share", "a mean"],
)
def test_too_few_trials_to_judge_a_move_are_no_pass(old, new):
    result = sim.diff(old, new, trials=8, fail_over="5%")
    assert not result.summary["real"].any()
    assert not result.info["met"]
    assert "more trials" in result.findings[0]


def armed(**specialties):
    hero = HERO | {"traits": list(specialties)}
    return fight(hero, HERO, specialties=specialties)


@pytest.mark.parametrize("options", [{"method": "exact"}, {"trials": 2000}])
def test_because_leaves_out_a_change_that_made_no_difference(options):
    old = armed(hide={"toughness": 1}, late={"bonus_dice": 1, "when": "turn > 70"})
    new = armed(hide={"toughness": 4}, late={"bonus_dice": 1, "when": "turn > 80"})
    finding = sim.diff(old, new, fail_over="5%", **options).findings[0]
    assert finding.endswith("because hide.toughness went from 1 to 4.")


def test_because_names_changes_of_which_each_is_enough():
    old = armed(late={"bonus_dice": 3, "when": "turn > 0"}, hide={"toughness": 1})
    new = armed(late={"bonus_dice": 1, "when": "turn > 80"}, hide={"toughness": 2})
    finding = sim.diff(old, new, fail_over="5%", method="exact").findings[0]
    assert all(path in finding for path in ("late.bonus_dice", "late.when", "hide.toughness"))


def pool(**asked):
    return {"pool": {"dice": "3d6", **asked}}


@pytest.mark.parametrize(
    ("asked", "figure"),
    [
        ({"difficulty": 11}, "success"),
        ({"chance": "70%"}, "difficulty"),
        ({"versus": "2d6"}, "win"),
        ({"degrees": {"fine": 14}}, "fine"),
    ],
)
def test_a_figure_that_the_new_version_lacks_is_no_pass(asked, figure):
    sim.run(pool(**asked), method="exact", out="with")
    sim.run(pool(), method="exact", out="without")
    for has, lacks, options in (
        (pool(**asked), pool(), {"method": "exact"}),
        ("with", "without", {}),
    ):
        lost = sim.diff(has, lacks, fail_over="5%", **options)
        assert not lost.info["met"]
        assert f"only the old version has {figure}" in lost.findings[0]
        assert sim.diff(lacks, has, fail_over="5%", **options).info["met"]


@pytest.mark.parametrize("options", [{"method": "exact"}, {"trials": 5000}])
def test_the_difficulty_that_answers_a_chance_is_compared(options):
    result = sim.diff(pool(chance="70%"), pool(chance="30%"), fail_over="5%", **options)
    assert result.summary.filter("real").select("figure", "old", "new").rows() == [
        ("difficulty", 9, 12)
    ]
    assert not result.info["met"]
    assert sim.diff(pool(chance="70%"), pool(chance="70%"), fail_over=0, **options).info["met"]


def test_a_cell_without_a_share_is_judged_beside_cells_that_have_one():
    sweep = {"sweep": {"pool.difficulty": [None, 1]}}
    result = sim.diff(pool() | sweep, pool(dice="4d6") | sweep, method="exact", fail_over="5%")
    assert result.tables["matchups"].filter("over")["figure"].to_list() == ["mean"]
