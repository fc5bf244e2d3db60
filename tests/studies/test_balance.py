import json
from functools import cache
from itertools import product

import pytest

import sim
from sim.scenario.cells import Cells
from sim.studies.balance import search
from tests.support import EXAMPLES, GOBLIN, HERO, assert_same_tables, fight, refusal, write

SPECIALTIES = {
    "mighty": {"bonus_dice": 3, "when": {"attacking": True}},
    "hardy": {"toughness": 1},
    "wary": {"armor": 1, "bonus_dice": 0},
}
GAME = fight(
    HERO,
    HERO,
    specialties=SPECIALTIES,
    builds={"for": "hero", "pick": 1, "from": list(SPECIALTIES)},
)
SWEEP = {
    "specialties.mighty.bonus_dice": [1, 2, 3],
    "specialties.hardy.toughness": [1, 2, 3],
    "specialties.wary.bonus_dice": [0, 1, 2],
    "combatants.foe.dice": [3, 4],
}
AS_WRITTEN = (3, 1, 0, 3)


@cache
def wins_of(values):
    changes = dict(zip(SWEEP, values, strict=True))
    return sim.compare(GAME, set=changes, method="exact").summary["win"].to_list()


def brute_force():
    """For each setting: the paths changed, the steps, the spread, the best win, and the values."""
    for values in product(*SWEEP.values()):
        moves = [abs(new - old) for new, old in zip(values, AS_WRITTEN, strict=True)]
        wins = wins_of(values)
        yield sum(map(bool, moves)), sum(moves), wins[0] - wins[-1], wins[0], values


@pytest.mark.slow
@pytest.mark.parametrize(("spread", "most"), [(0.7, 1), (0.45, 1), (0.2, 1), (0.1, 1), (0.2, 0.6)])
def test_the_fewest_changes_are_those_of_brute_force(spread, most):
    truth = sorted(row for row in brute_force() if row[2] <= spread and row[3] <= most)
    goal = {"builds.spread": f"..{spread}", "builds.win": f"..{most:.0%}"}
    summary = sim.balance(GAME, sweep=SWEEP, goal=goal, method="exact").summary
    assert set(summary["verdict"]) == {"pass"}
    for row, (changed, steps, width, _, values) in zip(summary.to_dicts(), truth, strict=False):
        assert (row["changed"], row["steps"], row["spread"]) == (
            changed,
            steps,
            pytest.approx(width),
        )
        assert tuple(row[path] for path in SWEEP) == values


@pytest.mark.slow
def test_when_nothing_fits_it_gives_the_nearest_and_exits_1(cli):
    flags = [f"--sweep={path}={values}" for path, values in SWEEP.items()]
    file = write("game.json", json.dumps(GAME))
    ran = cli("balance", file, *flags, "--goal=builds.spread=..0.1%", "--method=exact", "--out=out")
    nearest = sim.open_result("out").summary.row(0, named=True)
    assert (ran.status, nearest["verdict"]) == (1, "fail")
    assert nearest["spread"] == pytest.approx(min(row[2] for row in brute_force()))
    assert "None of 54 settings meets the goals" in ran.out
    assert "In the way: builds.spread is" in ran.out


def test_a_build_that_no_path_reaches_is_named():
    sweep = "specialties.hardy.toughness=1..2"
    result = sim.balance(GAME, sweep=sweep, goal="builds.win=..80%", method="exact")
    assert "No swept path affects mighty." in result.findings[1]
    assert result.info["plans"] == 4


@pytest.mark.slow
def test_a_setting_that_passes_holds():
    """The goal is a hair below what the simplest good setting has, so that luck could pass it."""
    edge = min(row for row in brute_force() if row[2] <= 0.2)[2] - 0.001
    goal, passes = f"builds.spread=..{edge:.5f}", 0
    for seed in range(12):
        result = sim.balance(GAME, sweep=SWEEP, goal=goal, precision="2%", seed=seed, threads=1)
        for row in result.summary.filter(verdict="pass").to_dicts():
            wins = wins_of(tuple(row[path] for path in SWEEP))
            assert wins[0] - wins[-1] <= edge
            passes += 1
    assert passes >= 12


def test_the_figures_come_from_other_dice_than_the_search():
    result = sim.balance(GAME, sweep="combatants.foe.dice=3..4", goal="win=..100%", trials=5000)
    assert result.findings[0].startswith("Nothing needs to change")
    assert result.tables["goals"]["value"][0] != sim.run(GAME, trials=5000).summary["win"][0]


@pytest.mark.slow
def test_a_path_that_matters_only_after_another_is_changed():
    """The foe has `hardy` only in some settings, and only there does its toughness matter."""
    sweep = {"combatants.foe.specialties": [[], ["hardy"]], "specialties.hardy.toughness": [1, 3]}
    cells = sim.run(GAME, sweep=sweep, method="exact").summary
    goal = f"win=..{cells['win'][-1] + 0.001:.4f}"
    best = sim.balance(GAME, sweep=sweep, goal=goal, method="exact").summary.row(0, named=True)
    assert (best["changed"], best["verdict"]) == (2, "pass")


@pytest.mark.slow
def test_a_local_search_says_so(monkeypatch):
    full = sim.balance(GAME, sweep=SWEEP, goal="builds.spread=..20%", method="exact")
    monkeypatch.setattr(search, "MOST_SETTINGS", 10)
    local = sim.balance(GAME, sweep=SWEEP, goal="builds.spread=..20%", method="exact")
    assert local.summary.row(0) == full.summary.row(0)
    assert "The search was local" in local.findings[-1]


@pytest.mark.slow
def test_more_settings_than_a_sweep_may_have():
    idle = {f"idle {k}": {"armor": 1} for k in range(8)}
    game = GAME | {"specialties": SPECIALTIES | idle}
    sweep = SWEEP | {f"specialties.{name}.armor": "1..5" for name in idle}
    result = sim.balance(game, sweep=sweep, goal="builds.spread=..20%", method="exact")
    assert (result.info["search"], result.info["met"]) == ("local", True)
    assert set(result.info["changes"]) <= set(SWEEP)


@pytest.mark.parametrize(
    ("path", "values", "steps"),
    [("armor", "0,2,plate", 2), ("armor", "none,leather,chain,plate", 2), ("dice", "1,2,5,9", 2)],
)
def test_steps_count_from_the_files_own_value(path, values, steps):
    sweep = f"combatants.foe.{path}={values}"
    game = fight({"dice": 6}, HERO)
    goal = f"win=..{sim.run(game, sweep=sweep, method='exact').summary['win'][-1] + 1e-6:.7f}"
    best = sim.balance(game, sweep=sweep, goal=goal, method="exact").summary.row(0, named=True)
    assert (best["changed"], best["steps"]) == (1, steps)


@pytest.mark.parametrize(
    "change",
    [
        "specialties.mighty.bonus_dice=1",
        "specialties.favorite_weapon.bonus_dice=0",
        "combatants.heir.weapon.favorite=false",
        "rules.armor.leather=0",
        "fight.foes.foe=2",
    ],
)
def test_the_yaml_pasted_over_an_included_file_is_the_setting(change):
    hero = HERO | {"specialties": ["mighty", "favorite_weapon"]}
    hero["weapon"] = {"kind": "heavy", "favorite": True}
    game = fight(hero, {"dice": 6}, specialties=SPECIALTIES)
    game["combatants"]["heir"], game["fight"]["heroes"] = {"like": "hero"}, "heir"
    file = write("game.json", json.dumps(game))
    goal = f"win=..{sim.run(file, method='exact').summary['win'][0] - 0.001:.4f}"
    result = sim.balance(file, sweep=change, goal=goal, method="exact")
    pasted = write("pasted.yaml", f"include: game.json\n{result.info['yaml']}")
    assert Cells(pasted).first.plan == Cells(file, change).first.plan


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"goal": "win=..50%"}, "nothing that may change"),
        ({"sweep": "combatants.foe.dice=3..4"}, "nothing to aim for"),
        ({"sweep": "builds.pick=1..2", "goal": "builds.win=..9%"}, "the same builds"),
        ({"sweep": "combatants.foe.armor=1,lether", "goal": "win=0%.."}, "did you mean 'leather'"),
        ({"sweep": "combatants.foe.dice=3..4", "goal": "parties.win=9%.."}, "no `parties`"),
    ],
)
def test_refusals(options, cause):
    assert cause in refusal(GAME, sim.balance, **options)


@pytest.mark.slow
def test_check_catches_a_stronger_charge(cli):
    file = EXAMPLES / "fighter-builds.yaml"
    assert cli("check", file).status == 0
    assert cli("check", file, "--set", "specialties.charge.bonus_dice=+9D").status == 1


ALL = GAME | {
    "combatants": GAME["combatants"] | {"goblin": GOBLIN, "rat": {"dice": 1}},
    "parties": {"size": 2, "from": ["hero", "goblin"]},
    "ratings": {"monsters": ["goblin", "rat"], "sizes": 2},
    "play": "as_written",
}
STUDIES = {
    "parties": {},
    "ratings": {},
    "balance": {"sweep": SWEEP, "goal": ["builds.spread=..20%", "parties.win=1%..", "win=1%.."]},
}


def interrupt_once_rolling(done, total, stage):
    if done > 2000:
        raise KeyboardInterrupt


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_a_broken_run_resumes_and_is_shown(cli, caplog, name):
    study, options = getattr(sim, name), STUDIES[name] | {"precision": "1%", "threads": 1}
    with pytest.raises(KeyboardInterrupt):
        study(ALL, **options, out="out", progress=interrupt_once_rolling)
    resumed = study(ALL, **options, out="out")
    assert "Resuming" in caplog.text
    assert_same_tables(resumed, study(ALL, **options))
    assert cli("show", "out", "--format", "markdown").out.count("| :--") >= 2
    assert all(chart.to_dict() for chart in resumed.charts.values())


CASES = {
    "combatants": {"knight": {"dice": 4, "armor": 2}, "orc": HERO, "ogre": {"dice": 6}},
    "fight": {"heroes": "knight", "foes": "orc"},
    "sweep": {"fight.foes": ["orc", "ogre"]},
    "expect": {"win": "60%..99%"},
}


def test_the_files_sweep_is_cases_that_must_all_hold():
    assert not sim.check(CASES, method="exact").info["met"]
    result = sim.balance(CASES, sweep="combatants.ogre.dice=3..6", method="exact")
    assert result.info["changes"] == {"combatants.ogre.dice": "4"}
    assert result.tables["goals"]["case"].to_list() == ["fight.foes=orc", "fight.foes=ogre"]
    assert sim.check(CASES, set=result.info["changes"], method="exact").info["met"]


def test_each_case_has_its_own_ranges():
    ranges = {"fight.foes": ["orc", "ogre"], "expect.win": ["60%..", "..5%"]}
    game, sweep = CASES | {"sweep": [ranges]}, "combatants.ogre.dice=6..20"
    changes = sim.balance(game, sweep=sweep, method="exact").info["changes"]
    assert sim.check(game, set=changes, method="exact").info["met"]
    fewer = {"combatants.ogre.dice": int(changes["combatants.ogre.dice"]) - 1}
    assert not sim.check(game, set=fewer, method="exact").info["met"]


def test_a_case_that_stands_in_the_way_is_named():
    result = sim.balance(CASES, sweep="combatants.orc.dice=2..3", method="exact")
    assert not result.info["met"]
    assert "with fight.foes=ogre, which is outside 60%..99%" in result.findings[1]


@pytest.mark.parametrize(
    ("sweep", "cause"),
    [
        (None, "`check` holds every cell"),
        ("fight.foes=orc,ogre", "`check` holds every cell"),
        ("fight.foes.orc=1..2", "the file's sweep of fight.foes would undo"),
    ],
)
def test_balance_does_not_pass_a_file_that_check_fails(sweep, cause):
    assert cause in refusal(CASES, sim.balance, sweep=sweep, method="exact")


def test_values_chosen_from_the_files_sweep_take_its_place():
    game = CASES | {"expect": {"win": "..50%"}}
    game["sweep"] = CASES["sweep"] | {"combatants.knight.dice": [4, 9]}
    result = sim.balance(game, method="exact")
    assert "out of the file's sweep" in " ".join(result.findings)
    assert sim.check(game, set=result.info["changes"], method="exact").info["met"]


def test_an_answer_that_check_would_refuse_is_refused():
    game = GAME | {"builds": {"for": "hero", "pick": 1, "from": ["hardy"]}}
    options = {"sweep": "fight.heroes=hero,foe", "set": "combatants.foe.dice=9", "method": "exact"}
    assert "not a hero" in refusal(game, sim.balance, goal="win=30%..", **options)


def test_a_setting_is_ruled_out_by_its_likeliest_failure_alone():
    """Finding a build's best play is costly, so the other builds are then never played."""
    knacks = {f"knack {k}": {"bonus_dice": k} for k in range(8)}
    game = fight(
        HERO, HERO, specialties=knacks, builds={"for": "hero", "pick": 1, "from": knacks.keys()}
    )
    sweep = "combatants.foe.dice=3..12"
    wins = sim.run(game, set="combatants.hero.specialties=knack 7", sweep=sweep, method="exact")
    goal = f"builds.win=..{wins.summary['win'][-1] + 0.001:.4f}"
    result = sim.balance(game, sweep=sweep, goal=goal, method="exact")
    assert result.info["changes"] == {"combatants.foe.dice": "12"}
    assert result.info["plans"] <= 2 * 8 + 8 * 2
