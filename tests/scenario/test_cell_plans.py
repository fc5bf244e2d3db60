"""A sweep loads few of its cells, and yet each has the plan that it would have alone."""

import random
from contextlib import suppress

import pytest

import sim
from sim.scenario import cell_plans
from sim.scenario.cell_plans import plan_cells
from sim.scenario.cells import Cells
from sim.scenario.loading.paths import find_path
from sim.scenario.planning import planner
from sim.scenario.schema.validation import path_text
from tests.dungeons import dungeon
from tests.support import DUEL, GOBLIN, VARL, fight, refusal

CAST = {
    "statuses": {"weak": {"effects": {"bonus_dice": -1}}},
    "specialties": {
        "parry": {"wild": "defend"},
        "rage": {"bonus_dice": 1},
        "tough": {"toughness": 1, "armor": 1},
        "curse": {"trigger": "wild", "to": "target", "give": "weak"},
    },
    "combatants": {
        "varl": VARL,
        "goblin": GOBLIN,
        "chief": {"like": "goblin", "specialties": "tough"},
        "king": {"like": "chief", "weapon": "heavy"},
    },
}
CAST_AXES = {
    "rules.max_turns": [3, 50],
    "rules.engage": ["any", 1],
    "rules.defends": ["per_turn", "per_attacker"],
    "rules.wounds": ["lose_dice", "keep_dice"],
    "rules.excess_hits": ["lost", "spill"],
    "rules.first_strike": ["none", "foes"],
    "rules.bonus_die": ["pool", "hit_point", "hits_only"],
    "rules.armor.leather": [1, 3],
    "rules.armor.shield": [0, 2],
    "rules.faces.1": ["wild", "miss"],
    "combatants.varl.dice": [2, 5],
    "combatants.varl.wounds": [0, 1],
    "combatants.varl.armor": ["leather", 2],
    "combatants.varl.shield": [False, True],
    "combatants.varl.weapon.favorite": [True, False],
    "combatants.varl.specialties": [[], ["parry", "favorite_weapon"], "tough"],
    "combatants.varl.healing.uses": [0, 2],
    "combatants.varl.healing.dice": [1, 2],
    "combatants.varl.healing": [{"at": 2}, {"uses": 3, "who": "ally"}],
    "combatants.varl.traits": [[], "rage"],
    "combatants.chief.healing.at": [1, 2],
    "specialties.rage.bonus_dice": [1, 2],
    "combatants.goblin": [GOBLIN, {"like": "varl"}],
    "combatants.goblin.dice": [2, 3],
    "combatants.goblin.armor": [0, "leather"],
    "combatants.goblin.tags": ["small", "undead"],
    "combatants.chief.shield": [False, True],
    "combatants.chief.like": ["goblin", "varl"],
    "combatants.king.dice": [4, 6],
    "combatants.king.specialties": [[], "heavy_weapon"],
    "specialties.favorite_weapon.bonus_dice": [0, 2],
    "specialties.tough.armor": [0, 1],
    "specialties.parry.wild": ["defend", "hit"],
    "specialties.tough": [{"armor": 1}, {"companion": "goblin"}],
    "combatants.goblin.specialties": [[], "curse"],
    "combatants.goblin.counters.mana": [0, 1],
    "statuses.weak.turns": [1, 2],
    "expect.win": ["1%..", "2%.."],
}
QUESTIONS = {
    "fight": (
        {"heroes": "varl", "foes": "goblin"},
        {
            "fight.heroes": ["varl", ["varl", "chief"]],
            "fight.heroes.varl": [1, 2],
            "fight.foes": ["goblin", "king", {"varl": 2}],
            "fight.foes.goblin": [1, 3],
            "fight.foes.chief": [0, 1],
            "fight.tactics.foes": ["spread", {"flee_at": 2}],
            "fight.tactics.foes.target": ["spread", "weakest"],
            "fight.tactics.heroes.flee_at": [0, 1],
            "fight.tactics.foes.order": ["listed", "shuffled"],
            "fight.volleys": [0, 1],
        },
    ),
    "adventure": (
        {"heroes": "varl", "steps": [{"foes": "goblin", "volleys": 1}, {"foes": "chief"}]},
        {
            "adventure.heroes.varl": [1, 2],
            "adventure.volleys": [0, 2],
            "adventure.tactics.heroes": ["spread", "weakest"],
            "adventure.steps.1": [{"foes": "king"}, {"rest": 1}],
            "adventure.steps.2.foes.king": [0, 1],
        },
    ),
    "task": ({"who": "varl"}, {"task.who": ["varl", "king"], "task.successes": [1, 2]}),
    "pool": (
        {"roll": 3, "keep": 2, "difficulty": 9},
        {
            "pool": [{"roll": 2, "keep": 2, "difficulty": 5}, {"roll": 1, "keep": 4, "sides": 8}],
            "pool.roll": [2, 5],
            "pool.keep": [1, 3],
            "pool.difficulty": [5, 9, 7],
            "pool.modifier": [1, -1, 0],
            "pool.rolls": [1, 3],
            "pool.versus": ["3d6", "2k2"],
            "pool.explode": [False, True],
        },
    ),
}


def each_alone(scenario, sweep):
    cells = Cells(scenario, sweep=sweep)
    return [cell.plan for cell in cells]


@pytest.fixture
def always_merged(monkeypatch):
    """Without the spot checks, which would hide a wrong merge by loading every cell."""
    monkeypatch.setattr(cell_plans, "FEW_CELLS", 1)
    monkeypatch.setattr(cell_plans, "_spread", lambda count, most: set())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "sweeps"), [("fight", 150), ("adventure", 30), ("task", 20), ("pool", 40)]
)
def test_random_axes_in_random_order(always_merged, kind, sweeps):
    question, own_axes = QUESTIONS[kind]
    axes = own_axes if kind == "pool" else CAST_AXES | own_axes
    scenario, chooser, saved = CAST | {kind: question}, random.Random(kind), 0
    for _ in range(sweeps):
        paths = {chooser.choice(list(own_axes)), *chooser.sample(list(axes), 4)}
        paths = chooser.sample(sorted(paths), len(paths))
        sweep = {path: chooser.sample(axes[path], len(axes[path])) for path in paths}
        try:
            plans = each_alone(scenario, sweep)
        except sim.ScenarioError:
            with pytest.raises(sim.ScenarioError):
                plan_cells(Cells(scenario, sweep=sweep))
            continue
        found = plan_cells(Cells(scenario, sweep=sweep))
        assert list(found.plans) == plans, sweep
        saved += found.loaded < len(found.plans)
    assert saved > sweeps / 4


def test_a_cell_has_the_plan_that_set_gives():
    sweep = [
        {"combatants.varl.dice": "1..9", "fight.foes.goblin": "1..9"},
        {"rules.engage": [1]},
        {"rules.max_turns": "1..200"},
        {"combatants.goblin.armor": "0..2"},
    ]
    cells = Cells(DUEL, sweep=sweep)
    plans = plan_cells(cells).plans
    for number in random.Random(0).sample(range(len(cells)), 20):
        alone = Cells(DUEL, set={path.text: value for path, value in cells.changes(number)})
        assert plans[number] == alone.first.plan


def test_few_cells_are_loaded_and_plans_share_their_parts():
    sweep = {"rules.max_turns": "1..100"} | {
        f"combatants.{name}.{key}": "1..4"
        for name in ("varl", "goblin")
        for key in ("dice", "armor")
    }
    found = plan_cells(Cells(DUEL, sweep=sweep))
    assert len(set(found.plans)) == 25_600 and found.loaded < 40
    assert len({id(plan.heroes) for plan in found.plans}) == 16


@pytest.mark.parametrize(
    "hub",
    [
        {"rules.bonus_die": ["pool", "hit_point"]},
        {"rules.faces.1": ["wild", "miss"]},
        {"fight.foes.goblin": [1, 2]},
    ],
)
def test_an_axis_that_is_linked_to_all_others_does_not_have_every_cell_loaded(hub):
    sweep = {"combatants.goblin.dice": "1..12", **hub, "combatants.goblin.armor": "0..11"}
    found = plan_cells(Cells(DUEL, sweep=sweep))
    assert list(found.plans) == each_alone(DUEL, sweep) and found.loaded < 70


def test_a_specialty_that_nobody_has_in_the_first_cell(always_merged):
    scenario = CAST | {"fight": QUESTIONS["fight"][0]}
    sweep = {"combatants.varl.traits": [[], "rage"], "specialties.rage.bonus_dice": [1, 2]}
    assert list(plan_cells(Cells(scenario, sweep=sweep)).plans) == each_alone(scenario, sweep)


def test_a_wrong_merge_is_noticed(monkeypatch):
    monkeypatch.setattr(cell_plans._Links, "groups", lambda *_: [[0], [1]])
    scenario = CAST | {"fight": QUESTIONS["fight"][0]}
    sweep = {"fight.foes": ["goblin", "king"], "combatants.king.dice": "1..40"}
    assert list(plan_cells(Cells(scenario, sweep=sweep)).plans) == each_alone(scenario, sweep)


@pytest.mark.parametrize(
    ("sweep", "cell"),
    [
        (
            {"combatants.hero.wounds": "0..3"},
            "cell 3 (rules.max_turns=1, combatants.hero.wounds=3)",
        ),
        ({"fight.volleys": [*range(70), "x", 1]}, "cell 70 (rules.max_turns=1, fight.volleys=x)"),
    ],
)
def test_an_error_names_its_cell(sweep, cell):
    assert refusal(fight(), sim.run, sweep={"rules.max_turns": "1..99"} | sweep).endswith(cell)


def test_a_limit_that_only_two_groups_together_pass(always_merged):
    cast = {name: {"dice": 1} for name in "abc"}
    scenario = {
        "rules": {"faces": ["miss", ["hit", "hit"]]},
        "combatants": cast,
        "fight": {"heroes": {"a": 100, "b": 100}, "foes": "c"},
    }
    cells = Cells(
        scenario, sweep={"combatants.a.dice": [1, 200, 2], "combatants.b.dice": [1, 200, 2]}
    )
    with pytest.raises(sim.ScenarioError, match=r"over the limit .* in cell 4 "):
        plan_cells(cells)


def test_a_specialty_that_is_idle_in_some_cells_of_a_large_sweep():
    sweep = {"rules.max_turns": "1..99", "combatants.varl.weapon.kind": ["heavy", "normal"]}
    (warning,) = plan_cells(Cells(DUEL, sweep=sweep)).warnings
    assert "'heavy_weapon' can never act" in warning


def test_a_swept_name_that_is_spelled_another_way(always_merged):
    cast = {"hero": {"dice": 5}, "rat": {"dice": 1}, "Armoured Orc": {"dice": 2}}
    scenario = {"combatants": cast, "fight": {"heroes": "hero", "foes": "rat"}}
    sweep = {"fight.foes": ["rat", "Armored Orc"], "combatants.Armoured Orc.dice": [2, 9]}
    plans = plan_cells(Cells(scenario, sweep=sweep)).plans
    assert [plan.steps[0].foes[0].rating for plan in plans] == [1, 1, 2, 9]


def settings_of(node, at=()):
    """The path of each setting in a scenario, whole or part, with its value."""
    if len(at) > 1:
        yield path_text(at), node
    if isinstance(node, dict | list):
        for step, part in node.items() if isinstance(node, dict) else enumerate(node):
            yield from settings_of(part, (*at, step if isinstance(node, list) else str(step)))


def random_axes(seed, count):
    """A random scenario, and some of its settings, each with its value in another such scenario."""
    scenario, chooser, axes = dungeon(seed, most_a_side=3, most_groups=1), random.Random(seed), {}
    own = dict(settings_of(scenario))
    others = (
        dungeon(1000 + other, most_a_side=3, most_groups=1) for other in range(seed, seed + 9)
    )
    offers = [(p, v) for other in others for p, v in settings_of(other) if own.get(p, v) != v]
    for path, value in chooser.sample(offers, len(offers)):
        if len(axes) < count and not any(p.startswith(path) or path.startswith(p) for p in axes):
            with suppress(sim.ScenarioError):
                Cells(scenario, set={path: value})
                axes[path] = [own[path], value]
    return scenario, axes


@pytest.fixture
def untraced(monkeypatch):
    """Tracing only looks for faults, and would take nearly all the time."""
    monkeypatch.setattr(planner, "faults_of", lambda plan: ())
    monkeypatch.setattr(cell_plans, "faults_of", lambda plan: ())
    monkeypatch.setattr(cell_plans, "warnings_about", lambda *_: [])


@pytest.mark.slow
def test_merged_plans_of_random_scenarios_are_those_loaded_alone(always_merged, untraced):
    saved = 0
    for seed in range(10):
        scenario, axes = random_axes(seed, 4)
        try:
            plans = each_alone(scenario, axes)
        except sim.ScenarioError:
            continue
        found = plan_cells(Cells(scenario, sweep=axes))
        assert list(found.plans) == plans, (seed, axes)
        saved += found.loaded < len(plans)
    assert saved >= 4


@pytest.mark.slow
def test_a_setting_that_was_not_read_changes_no_plan(untraced):
    unread = 0
    for seed in range(10):
        scenario, axes = random_axes(seed, 4)
        cells = Cells(scenario)
        read = cells.first.scenario.reads.of([cells.first.plan])
        for path, (_, value) in axes.items():
            if not read.touches(find_path(path, cells.tree).steps):
                unread += 1
                assert Cells(scenario, set={path: value}).first.plan == cells.first.plan, path
    assert unread >= 3
