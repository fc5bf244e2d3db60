"""`sim diff` of builds and parties, of sweeps with nothing in common, and of result folders."""

import json
import shutil

import polars as pl
import pytest

import sim
from sim.report.provenance import footer
from tests.support import EXAMPLES, GOBLIN, HERO, assert_covers, exact, fight, refusal, write

PICKS = ["keen", "heavy_weapon", "favorite_weapon"]


def builds(bonus=1, **asked):
    asked = {"for": "hero", "pick": 2, "from": PICKS} | asked
    return fight(specialties={"keen": {"bonus_dice": bonus}}, builds=asked)


def parties(dice=2, members=("hero", "page")):
    scenario = fight(foe={"dice": 4}, parties={"size": 2, "from": list(members)})
    scenario["combatants"] |= {"page": {"dice": dice}, "squire": {"dice": 1}}
    return scenario


def wins(scenario):
    return dict(sim.compare(scenario, method="exact").summary.select("build", "win").rows())


def test_builds_move_as_compare_says():
    old, new = builds(1, against=["foe", {"foe": 2}]), builds(3, against=["foe", {"foe": 2}])
    result = sim.diff(old, new, method="exact")
    was, now = wins(old), wins(new)
    assert not result.summary["real"].any()
    assert len(result.tables["builds"]) == 3
    for row in result.tables["builds"].iter_rows(named=True):
        name = row["build"]
        assert (row["old"], row["new"]) == pytest.approx((was[name], now[name]))
        assert row["change"] == pytest.approx(now[name] - was[name])
        assert row["real"] == ("keen" in name)
    assert result.findings[0].startswith("2 of 3 builds really moved.")


def test_builds_are_known_in_any_order_and_new_ones_are_listed():
    old, new = builds(**{"from": PICKS[:2]}), builds(**{"from": PICKS[::-1]})
    result = sim.diff(old, new, trials=1000)
    assert result.tables["builds"].select("build", "change").rows() == [("heavy_weapon + keen", 0)]
    assert "2 build matchups are new." in result.findings


@pytest.mark.slow
@pytest.mark.parametrize("against", [["foe"], ["foe", {"foe": 2}]])
def test_the_intervals_of_builds_cover(against):
    level, seeds = {"play": "as_written"}, range(60)  # Each seed would find its own best way.
    old, new = builds(1) | level, builds(2, against=against) | level
    build = "keen + heavy_weapon"
    truth = wins(new)[build] - wins(old)[build]
    tables = (sim.diff(old, new, trials=1000, seed=s, threads=1).tables["builds"] for s in seeds)
    rows = pl.concat(tables).filter(build=build)
    assert_covers(((rows["change_lo"] <= truth) & (truth <= rows["change_hi"])).sum(), len(seeds))


def test_a_move_against_one_opponent_is_not_averaged_away():
    def version(dice, rats):
        scenario = builds(against=[*rats, "orc"])
        scenario["combatants"] |= {rat: {"dice": 1} for rat in rats} | {"orc": {"dice": dice}}
        return scenario

    rats = [f"rat {number}" for number in range(20)]
    result = sim.diff(version(3, rats), version(4, rats[::-1]), method="exact", fail_over="5%")
    assert result.tables["builds"]["change"].abs().max() < 0.05
    assert result.findings[0].startswith("3 of 64 matchups moved by over 5 points, because orc.d")
    over = result.tables["matchups"].filter("over")
    assert over["matchup"].str.ends_with(" v orc").all()
    means = result.tables["builds"]["change"]
    assert over["change"].to_list() == pytest.approx((21 * means).to_list())


def test_a_new_opponent_is_new_and_no_move():
    new = builds(against=["foe", {"foe": 3}])
    result = sim.diff(builds(), new, trials=1000, fail_over=0)
    assert result.info["met"]
    assert "3 build matchups are new." in result.findings


def test_a_swept_setting_is_listed_if_builds_play_its_written_value():
    sweep = {"sweep": {"specialties.keen.bonus_dice": "1..2"}}
    settings = sim.diff(builds(1) | sweep, builds(3) | sweep, trials=10).tables["settings"]
    assert settings.rows() == [("specialties.keen.bonus_dice", "1", "3")]


def test_parties():
    result = sim.diff(parties(2), parties(3, ("hero", "page", "squire")), method="exact")
    table = result.tables["parties"]
    assert table.select("party", "real").rows() == [
        ("hero x2", False),
        ("hero + page", True),
        ("page x2", True),
    ]
    pages = [exact(fight({"dice": dice}, {"dice": 4}, heroes=2))["win"] for dice in (2, 3)]
    assert [table["old"][2], table["new"][2]] == pytest.approx(pages)
    assert "3 party matchups are new." in result.findings


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (fight(), builds(), "Only the new version has builds"),
        (parties(), fight(), "Only the old version has parties"),
        (builds(), builds(**{"for": "foe"}), "The builds were not compared: "),
        (builds(), builds(against=[{"foe": 2}]), "The opponents of the builds changed"),
        (builds(), builds() | {"sweep": {"fight.foes.foe": "1..2"}}, "without the sweep"),
        (fight(), fight(ratings={"monsters": ["foe"]}), "Only the new version has ratings"),
    ],
)
def test_no_section_is_passed_over_in_silence(old, new, said):
    assert said in " ".join(sim.diff(old, new, trials=100).findings)


@pytest.mark.slow
def test_check_and_diff_both_catch_a_mighty_charge(cli, here):
    shutil.copytree(EXAMPLES, here / "game")
    library = here / "game/library/specialties.yaml"
    text = library.read_text("utf-8")
    write(library, text.replace("charge: {bonus_dice: +2D", "charge: {bonus_dice: +9D"))
    old, new = EXAMPLES / "fighter-builds.yaml", "game/fighter-builds.yaml"
    ran = cli("diff", old, new, "--trials", 5000, "--fail-over", "5%")
    assert ran.status == 1
    assert "15 of 46 matchups moved by over 5 points, because charge.bonus_dice went" in ran.out
    assert [cli("check", file).status for file in (old, new)] == [0, 1]


def test_sweeps_with_no_cell_in_common_are_both_listed(cli):
    old, new = (fight(sweep={"fight.foes.foe": counts}) for counts in ([1], [2, 3]))
    result = sim.diff(old, new, trials=100, out="saved")
    assert "no cell in common" in result.findings[0]
    assert result.tables["unmatched"][:, :2].rows() == [("old", 1), ("new", 2), ("new", 3)]
    assert "Cells that came" in cli("show", "saved").out


@pytest.mark.parametrize(("limit", "met"), [("25%", True), ("24.9%", False), (0, False)])
def test_the_limit_is_in_points(limit, met):
    old, new = ({"pool": {"dice": "1d4", "difficulty": n}} for n in (2, 3))
    assert sim.diff(old, new, method="exact", fail_over=limit).info["met"] == met


def test_a_limit_of_five_is_not_taken_for_five_points():
    assert "such as 5%" in refusal(fight(), lambda s: sim.diff(s, s, fail_over=5))


def test_two_result_folders(cli):
    new = fight(HERO, GOBLIN | {"dice": 3})
    old_win = sim.run(fight(), method="exact", sweep="fight.foes.foe=1..2", out="a").summary["win"]
    new_win = sim.run(new, trials=4000, sweep="fight.foes.foe=2..3", out="b").summary["win"]
    tables = sim.diff("a", "b").tables
    (win,) = tables["summary"].filter(figure="win").to_dicts()
    assert (win["fight.foes.foe"], win["old"], win["new"]) == (2, old_win[1], new_win[0])
    assert win["real"]
    assert ("combatants.foe.dice", "2", "3") in tables["settings"].rows()
    assert cli("diff", "a", "b", "--fail-over", "1%").status == 1
    assert cli("diff", "b", "b", "--fail-over", "0").status == 0
    assert "not played again" in cli("diff", "a", "b", "--trials", 10).err


def test_two_result_folders_keep_the_title_of_the_new_one():
    sim.run(write("duel.json", json.dumps(fight())), method="exact", out="a")
    assert sim.diff("a", "a").record.title == "duel"


def test_result_folders_of_other_studies():
    for folder, bonus in (("a", 1), ("b", 3)):
        sim.compare(builds(bonus), method="exact", out=folder)
    moved = sim.diff("a", "b").summary.filter("real", figure="win")
    assert sorted(moved["build"]) == ["keen + favorite_weapon", "keen + heavy_weapon"]
    sim.run(fight(), trials=10, out="c")
    assert "a result of compare with one of run" in refusal("a", lambda a: sim.diff(a, "c"))


@pytest.mark.parametrize(
    ("study", "scenario"), [(sim.play, fight()), (sim.compare, builds()), (sim.parties, parties())]
)
def test_saved_results_keep_the_footer_that_says_how_they_were_played(study, scenario):
    saved = study(scenario, trials=100, out="saved")
    own = [block.text for block in footer(saved) if not block.text.startswith("Margin")]
    *how, method = (block.text for block in footer(sim.diff("saved", "saved")))
    assert how == own[:-1]
    assert "independent samples" in method


@pytest.mark.slow
def test_saved_ratings_differ_in_their_counts_alone():
    for dice in (1, 2):
        asked = {"monsters": ["foe"], "sizes": 1}
        sim.ratings(fight(foe={"dice": dice}, ratings=asked), trials=500, out=str(dice))
    counts = [sim.open_result(folder).summary["most"].item() for folder in "12"]
    assert sim.diff("1", "2").summary.select("figure", "old", "new").rows() == [("most", *counts)]


def rated(dice):
    scenario = fight(heroes=2, ratings={"monsters": ["rat"], "sizes": 2})
    scenario["combatants"]["rat"] = {"dice": dice}
    return scenario


def test_a_fair_count_that_falls_fails_the_gate():
    for dice in (1, 3):
        sim.ratings(rated(dice), trials=500, out=str(dice))
    assert not sim.diff("1", "3", fail_over=0).info["met"]
    assert sim.diff("1", "1", fail_over=0).info["met"]


def test_a_count_without_a_limit_is_not_passed_off_as_one():
    harmless = rated(1) | {"specialties": {"meek": {"cannot_act": True}}}
    harmless["combatants"]["rat"]["specialties"] = ["meek"]
    warnings = sim.diff(rated(1), harmless, trials=100).warnings
    assert any("the new version no limit was found for rat" in each for each in warnings)


def test_the_gate_judges_the_ratings_of_a_scenario():
    result = sim.diff(rated(1), rated(3), trials=500, fail_over="5%")
    assert not result.info["met"] and "because rat.dice went from 1 to 3" in result.findings[0]
    counts = [sim.ratings(rated(dice), trials=500).summary["most"].item() for dice in (1, 3)]
    assert result.tables["ratings"].select("old", "new").rows() == [tuple(counts)]


@pytest.mark.parametrize("new", [builds(pick=1), builds(**{"for": "foe"})], ids=["others", "wrong"])
def test_builds_that_could_not_be_compared_are_no_pass(new):
    assert not sim.diff(builds(), new, trials=100, fail_over="5%").info["met"]


@pytest.mark.parametrize("version", [builds(), parties(), rated(1)])
def test_a_section_that_is_dropped_is_no_pass(version):
    without = {key: version[key] for key in version.keys() - {"builds", "parties", "ratings"}}
    result = sim.diff(version, without, trials=100, fail_over="5%")
    assert not result.info["met"] and "only the old version has" in result.findings[0]
    assert sim.diff(without, version, trials=100, fail_over="5%").info["met"]


def test_invalid_builds_may_be_dropped():
    assert sim.diff(builds(**{"for": "foe"}), fight(), trials=100, fail_over="5%").info["met"]


def test_the_change_that_mends_invalid_builds_passes():
    result = sim.diff(builds(**{"for": "foe"}), builds(), trials=100, fail_over="5%")
    assert result.info["met"] and "The old builds are invalid" in result.findings[-1]


@pytest.mark.slow
def test_other_seeds_in_saved_results_are_noise():
    sweep = {"combatants.hero.dice": "2..9", "combatants.foe.dice": "2..9"}
    for seed in (1, 2):
        sim.run(fight(), sweep=sweep, trials=2000, seed=seed, out=str(seed))
    summary = sim.diff("1", "2").summary
    wins = summary.filter(figure="win")
    assert_covers(((wins["change_lo"] <= 0) & (wins["change_hi"] >= 0)).sum(), len(wins))
    assert not summary["real"].any()
