import numpy as np
import polars as pl
import pytest

import sim
from benchmarks import builds
from sim.scenario.cells import Cells
from sim.scenario.planning.builds import Lineup
from sim.scenario.syntax import limits
from sim.studies.compare.hero_builds import cycles
from tests.support import GOBLIN, HERO, VARL, assert_covers, assert_share, exact, fight, refusal

SPECIALTIES = {
    "mighty": {"bonus_dice": 2},
    "brutal": {"wild": "hit"},
    "savage": {"wild": "hit"},
    "clumsy": {"bonus_dice": -1},
    "trifle": {"faces": {2: ["defend", "defend"]}},
    "locks": {"bonus_dice": 1, "when": {"task": "locks"}},
    "archery": {"wild": "hit", "when": {"weapon": "ranged"}},
}


def lineup(pick=2, among=tuple(SPECIALTIES), **more):
    asked = {"for": "hero", "pick": pick, "from": among, **more}
    return fight(HERO, HERO, specialties=SPECIALTIES, builds=asked)


@pytest.fixture(scope="module")
def by_icepool():
    return np.array(builds.by_icepool())


@pytest.mark.slow
def test_exact_matchups_and_ranks_are_icepools(by_icepool):
    result = sim.compare(builds.SCENARIO, method="exact")
    assert np.array(builds.table_of(result)) == pytest.approx(by_icepool, abs=1e-7)
    assert result.summary["win"].to_list() == pytest.approx(
        sorted(by_icepool.mean(axis=1))[::-1], abs=1e-7
    )
    assert result.summary["rank"].is_sorted()


@pytest.mark.slow
def test_sampled_tiers_never_part_builds_that_are_within_the_margin(by_icepool):
    result = sim.compare(builds.SCENARIO, trials=20_000)
    for found, truth in zip(np.ravel(builds.table_of(result)), by_icepool.ravel(), strict=True):
        assert_share(found, truth, 20_000)
    truths = dict(zip(map(" + ".join, builds.PAIRS), by_icepool.mean(axis=1), strict=True))
    tiers = [
        [truths[name] for name in tier["build"]] for tier in result.summary.partition_by("tier")
    ]
    assert len(tiers) > 10
    assert (np.diff([tier[0] for tier in tiers]) < -0.01).all()
    assert all(tier[0] - min(tier) < 0.03 for tier in tiers)


@pytest.mark.parametrize("margin", [0, 0.01, 0.1])
@pytest.mark.slow
def test_exact_tiers_follow_the_margin(margin):
    summary = sim.compare(builds.SCENARIO, method="exact", margin=margin).summary
    tiers = [tier["win"] for tier in summary.partition_by("tier")]
    assert all(tier[0] - tier[-1] <= margin + 1e-9 for tier in tiers)
    assert (np.diff([tier[0] for tier in tiers]) < -margin).all()


@pytest.mark.parametrize("method", ["sample", "exact"])
@pytest.mark.slow
def test_verdicts(method):
    result = sim.compare(lineup(), method=method, trials=100_000)
    assert dict(result.tables["specialties"].select("specialty", "verdict").rows()) == {
        "mighty": "compulsory",
        "brutal": None,
        "savage": None,
        "clumsy": "harmful",
        "trifle": "useless",
        "locks": "not exercised",
        "archery": "not exercised",
    }
    best = result.summary.filter(tier=1)
    assert best.select("build", "rank").rows() == [("mighty + brutal", 1), ("mighty + savage", 1)]
    assert len(result.summary) == 21
    assert result.summary["dominated_by"][-1] == "mighty + brutal"


def test_worth_synergy_and_ban_are_differences_of_plain_runs():
    def win(*picked):
        return exact(fight(HERO | {"specialties": picked}, HERO, specialties=SPECIALTIES))["win"]

    tables = sim.compare(lineup(among=["mighty", "brutal", "clumsy"]), method="exact").tables
    mighty = tables["specialties"].row(0, named=True)
    assert mighty["worth"] == pytest.approx(win("mighty") - win())
    assert mighty["ban_loss"] == pytest.approx(win("mighty", "brutal") - win("brutal", "clumsy"))
    synergy = win("mighty", "brutal") - win("mighty") - win("brutal") + win()
    assert tables["synergies"]["synergy"][0] == pytest.approx(synergy)


@pytest.mark.slow
def test_paired_intervals_cover_though_opponents_share_dice():
    """These opponents are nearly the same, so intervals for independent ones would not cover."""
    scenario = lineup(among=["mighty", "brutal"], against=["foe", "twin", "triplet"])
    scenario["combatants"] |= {"twin": HERO, "triplet": HERO | {"shield": True}}
    truth = sim.compare(scenario, method="exact").tables
    runs = [sim.compare(scenario, trials=1000, seed=seed, threads=1).tables for seed in range(200)]
    for table, name in (("summary", "gain"), ("summary", "win"), ("synergies", "synergy")):
        rows, value = pl.concat(run[table] for run in runs), truth[table][name][0]
        assert_covers(
            ((rows[f"{name}_lo"] <= value) & (value <= rows[f"{name}_hi"])).sum(), len(runs)
        )


def test_an_interval_keeps_some_width_when_no_trial_differs():
    (row,) = sim.compare(lineup(1, ["locks"]), trials=1000).summary.to_dicts()
    assert row["gain_lo"] < row["gain"] == 0 < row["gain_hi"]


def test_opponents_that_cannot_separate_builds():
    asked = {
        "for": "hero",
        "pick": 1,
        "from": VARL["specialties"],
        "against": ["foe", "orc", {"orc": 5}],
    }
    scenario = fight(VARL, GOBLIN, builds=asked)
    scenario["combatants"]["orc"] = {"dice": 4, "armor": "leather"}
    weak, strong = sim.compare(scenario, trials=10_000).warnings
    assert weak.startswith("foe is too weak")
    assert strong.startswith("orc x5 is too strong")


def test_named_builds_may_differ_in_gear():
    named = {"tank": {"armor": "plate"}, "brute": {"specialties": "brutal", "dice": 4}}
    scenario = fight(HERO, HERO, specialties=SPECIALTIES, builds={"for": "hero", "named": named})
    wins = dict(sim.compare(scenario, method="exact").summary.select("build", "win").rows())
    assert wins["tank"] == pytest.approx(exact(fight(HERO | {"armor": "plate"}, HERO))["win"])
    assert wins["brute"] > wins["tank"]


@pytest.mark.parametrize(
    ("question", "figure", "best"),
    [
        ({"task": {"who": "hero", "tags": "locks"}}, "success", "locks"),
        ({"adventure": {"heroes": "hero", "steps": [{"foes": "foe"}] * 2}}, "win", "mighty"),
    ],
)
def test_tasks_and_adventures(question, figure, best):
    scenario = lineup(1, ["mighty", "locks"]) | question | {"fight": None}
    top = sim.compare(scenario, method="exact").summary.row(0, named=True)
    alone = exact(scenario, set={"combatants.hero.specialties": best})
    assert (top["build"], top[figure]) == (best, pytest.approx(alone[figure]))


@pytest.mark.parametrize("method", ["sample", "exact"])
def test_round_robin(method):
    result = sim.compare(
        lineup(1, ["mighty", "brutal"]), round_robin=True, method=method, trials=50_000
    )
    sheets = (HERO | {"specialties": name} for name in ("brutal", "mighty"))
    truth = exact(fight(*sheets, specialties=SPECIALTIES))["win"]
    assert_share(
        result.tables["round_robin"].filter(build="brutal", opponent="mighty")["win"][0],
        truth,
        50_000,
    )


def test_rock_paper_scissors():
    beats = np.zeros((4, 4), bool)
    beats[[0, 0, 0, 1, 2], [1, 2, 3, 2, 3]] = True
    assert cycles(beats) == []
    beats[3, 1] = True
    assert cycles(beats) == [[1, 2, 3]]


def test_it_says_that_it_ignores_the_sweep():
    scenario = lineup(1, ["mighty"]) | {"sweep": {"fight.foes.foe": "1..2"}}
    assert "This command ignores the file's sweep." in sim.compare(scenario, trials=100).warnings


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        (fight(), "no builds"),
        (lineup(3, ["mighty"]), "cannot pick 3"),
        (lineup(**{"for": "foe"}), "not a hero"),
    ],
)
def test_refusals(scenario, cause):
    assert cause in refusal(scenario, sim.compare)


def test_named_builds_say_what_the_hero_already_had():
    hero = HERO | {"specialties": "brutal"}
    builds = {"for": "hero", "named": {"tank": {"armor": "plate"}}}
    scenario = fight(hero, HERO, specialties=SPECIALTIES, builds=builds)
    finding = sim.compare(scenario, method="exact").findings[-1]
    assert finding.endswith(f"already has win {exact(scenario)['win']:.1%}.")


def test_setting_foes_that_the_opponents_replace():
    result = sim.compare(lineup(against=["foe"]), set="fight.foes.foe=2", method="exact")
    assert "builds.against takes the foes' place" in result.warnings[0]


def test_opponents_are_told_apart_by_who_they_are():
    scenario = lineup(
        1, ["mighty"], against=[["foe", "rat", "foe"], ["foe", "foe", "rat"], "foe x2", {"foe": 2}]
    )
    scenario["combatants"] |= {"rat": {"dice": 1}, "foe x2": GOBLIN}
    assert sim.compare(scenario, trials=100).tables["matchups"]["opponent"].to_list() == [
        "foe then rat then foe",
        "foe x2 then rat",
        "foe x2",
        "foe x2 (2)",
    ]
    assert "listed twice" in refusal(lineup(against=[["foe", "foe"], {"foe": 2}]), sim.compare)


def crowded(builds, opponents):
    named = {f"build {k}": {} for k in range(builds)}
    rats = {f"rat {k}": {"dice": 1} for k in range(opponents)}
    scenario = fight({"dice": 30}, builds={"for": "hero", "named": named, "against": list(rats)})
    scenario["combatants"] |= rats
    return scenario


def test_opponents_that_are_too_weak_share_one_warning():
    scenario = crowded(2, 38) | {"rules": {"faces": ["hit", "hit"]}}
    (warning,) = sim.compare(scenario, trials=100).warnings
    assert warning.startswith("38 of 38 opponents (rat 0; rat 1; ")
    assert warning.endswith("are too weak to separate builds: most beat each every time.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("builds", "most"), [(2000, limits.BUILD_PAIRS // 2000**2), (400, limits.MATCHUPS // 400)]
)
def test_builds_times_opponents_is_limited(builds, most):
    assert len(Lineup(Cells(crowded(builds, most))).opponents) == most
    assert f"over the limit of {most} for" in refusal(crowded(builds, most + 1), sim.compare)


def test_a_round_robin_is_limited():
    assert "200,028 duels is over" in refusal(crowded(633, 1), sim.compare, round_robin=True)


def test_several_heroes_each_get_what_they_would_alone():
    scenario = lineup(among=["mighty", "brutal", "clumsy"])
    scenario["combatants"]["squire"], scenario["fight"]["heroes"] = GOBLIN, ["hero", "squire"]
    both = sim.compare(scenario, set={"builds.for": ["hero", "squire"]}, trials=2000)
    for hero in ("hero", "squire"):
        alone = sim.compare(scenario, set={"builds.for": hero}, trials=2000)
        for name, table in alone.tables.items():
            assert both.tables[name].filter(hero=hero).equals(table)
    assert both.findings[1].startswith("squire: The best of 3 builds")
    assert set(both.charts) >= {"builds-1", "builds-2"}


def test_never_rules_out_builds_and_their_synergies():
    asked = lineup(among=["mighty", "brutal", "clumsy"], never=[["brutal", "mighty"]])
    tables = sim.compare(asked, method="exact").tables
    assert set(tables["summary"]["build"]) == {"mighty + clumsy", "brutal + clumsy"}
    assert len(tables["synergies"]) == 2


def test_the_best_order_is_the_best_of_brute_force():
    specialties = {"brutal": {"wild": "hit"}, "parry": {"wild": "defend"}}
    asked = {"for": "hero", "from": list(specialties)}
    scenario = fight(HERO, HERO, specialties=specialties, builds=asked)
    wins = {
        " + ".join(order): exact(scenario, set={"combatants.hero.specialties": order})["win"]
        for order in (["parry", "brutal"], ["brutal", "parry"])
    }
    listed = sim.compare(scenario, method="exact")
    assert "order of specialties could matter in brutal + parry" in listed.findings[-1]
    best = sim.compare(scenario, set="builds.order=best", method="exact").summary
    assert best["build", "win"].rows() == [("parry + brutal", pytest.approx(max(wins.values())))]
    assert best["win"][0] > listed.summary["win"][0]


@pytest.mark.parametrize(("pick", "verdict"), [(1, "not exercised"), (2, "partly exercised")])
@pytest.mark.parametrize("idle", ["locks", "herbs"])
def test_a_build_that_cannot_act_is_never_dominated(pick, verdict, idle):
    scenario = lineup(pick, ["mighty", "brutal", idle])
    scenario["specialties"] = SPECIALTIES | {"herbs": {"trigger": "after_fight", "heal": 1}}
    result = sim.compare(scenario, method="exact")
    unused = result.summary.filter(pl.col("specialties").list.contains(idle))
    assert set(unused["verdict", "dominated_by"].rows()) == {(verdict, None)}
    assert f"Not exercised: {idle}." in result.findings[1]


def duels_of(specialties, **sections):
    asked = {"for": "hero", "pick": 1, "from": list(specialties)}
    scenario = fight({"dice": 3}, {"dice": 6}, specialties=specialties, builds=asked, **sections)
    table = sim.compare(scenario, round_robin=True, method="exact").tables["round_robin"]
    return {(build, other): win for build, other, win in table["build", "opponent", "win"].rows()}


@pytest.mark.parametrize(
    "twin",
    [
        {"trigger": "before_fight", "give": "ready"},
        {"bonus_dice": 2, "when": "foe_dice > 0"},
        [{"bonus_dice": 2}, {"trigger": "after_fight", "wound": 9}],
    ],
)
def test_builds_that_fight_alike_are_even_in_a_round_robin(twin):
    statuses = {"ready": {"effects": {"bonus_dice": 2}}}
    wins = duels_of({"plain": {"bonus_dice": 2}, "twin": twin}, statuses=statuses)
    assert list(wins.values()) == pytest.approx([wins["plain", "plain"]] * 4)


@pytest.mark.parametrize("trigger", ["before_fight", "turn_start"])
def test_each_duellist_has_the_partys_counters_to_itself(trigger):
    def duels(party, own):
        specialties = {
            "drink": {"trigger": trigger, "when": "ale > 0", "add": {"ale": -1}, "give": "bold"},
            "hoard": {"bonus_dice": 1, "when": "ale > 0"},
        }
        scenario = {
            "statuses": {"bold": {"effects": {"bonus_dice": 2}}},
            "specialties": specialties,
            "combatants": {"hero": {"dice": 3, "counters": own}, "foe": {"dice": 3}},
            "adventure": {"heroes": "hero", "counters": party, "steps": [{"foes": "foe"}]},
            "builds": {"for": "hero", "pick": 1, "from": list(specialties)},
        }
        result = sim.compare(scenario, round_robin=True, method="exact", play="as_written")
        return result.tables["round_robin"].sort("build", "opponent")["win"].to_list()

    assert duels({"ale": 1}, {}) == pytest.approx(duels({}, {"ale": 1}))


def test_in_a_duel_the_foes_are_whoever_is_on_the_other_side():
    named = {"sided": {"bonus_dice": 3, "when": "foe_dice < hero_dice"}}
    named["relative"] = {"bonus_dice": 3, "when": "target.dice < dice"}
    wins = duels_of(named)
    assert list(wins.values()) == pytest.approx([wins["relative", "relative"]] * 4)


def test_a_power_that_acts_after_the_fight_is_judged_if_it_changes_the_outcome():
    scenario = lineup(1, ["mighty", "collapse"])
    scenario["specialties"] = SPECIALTIES | {"collapse": {"trigger": "after_fight", "wound": 2}}
    tables = sim.compare(scenario, method="exact").tables
    assert tables["specialties"].filter(specialty="collapse")["verdict"].item() == "harmful"
    assert tables["summary"].filter(build="collapse")["verdict"].item() == "dominated"


def test_a_specialty_called_healing_is_not_the_key_of_that_name():
    def verdict(name):
        scenario = lineup(1, ["mighty", name])
        scenario["specialties"] = SPECIALTIES | {name: {"trigger": "after_fight", "heal": 1}}
        scenario["combatants"]["hero"] = HERO | {"healing": {"dice": 2}}
        specialties = sim.compare(scenario, method="exact", play="as_written").tables["specialties"]
        return specialties.filter(specialty=name)["verdict"].item()

    assert verdict("healing") == verdict("salves")


@pytest.mark.parametrize("foe", [{"dice": 1}, {"dice": 40, "armor": 5}])
def test_no_specialty_is_called_useless_in_a_fight_that_none_could_change(foe):
    scenario = lineup(1, ["mighty", "brutal"])
    scenario["combatants"] = {"hero": {"dice": 5, "armor": 2}, "foe": foe}
    assert sim.compare(scenario, trials=5000).tables["specialties"]["verdict"].is_null().all()


def test_the_order_of_plain_bonuses_is_not_said_to_matter():
    daily = [{"bonus_dice": 1, "uses": 1, "per": "adventure"}, {"armor": 1}]
    scenario = lineup(among=["mighty", "daily"]) | {"specialties": SPECIALTIES | {"daily": daily}}
    assert "order" not in " ".join(sim.compare(scenario, trials=100).findings)


def test_in_a_duel_either_build_can_be_made_to_flee():
    scare = {"trigger": "turn_start", "to": "enemies", "flee": True}
    wins = duels_of({"plain": {"bonus_dice": 2}, "scare": scare})
    assert (wins["scare", "plain"], wins["plain", "scare"]) == (1, 0)
