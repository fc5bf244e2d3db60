"""Levels of play in the studies of builds, parties and monsters."""

import polars as pl
import pytest

import sim
from tests.support import assert_share, fight

EXACT = {"method": "exact"}
# The burst can be used once a day. As written it goes on the rat, and at best on the giant.
DAY = {
    "specialties": {
        "burst": {"bonus_dice": 5, "uses": 1, "per": "adventure"},
        "keen": {"wild": "hit"},
    },
    "combatants": {
        "knight": {"dice": 4, "armor": 3},
        "rat": {"dice": 1},
        "giant": {"dice": 5},
        "burster": {"like": "knight", "specialties": "burst"},
        "fencer": {"like": "knight", "specialties": "keen"},
    },
    "adventure": {"heroes": "knight", "steps": [{"foes": "rat"}, {"foes": "giant"}]},
    "builds": {"for": "knight", "pick": 1, "from": ["burst", "keen"]},
    "parties": {"size": 1, "from": ["burster", "fencer"]},
}


def win_of(hero, **changes):
    changes = {"adventure.heroes": hero} | {k.replace("__", "."): v for k, v in changes.items()}
    return sim.run(DAY, set=changes, **EXACT).summary["win"].item()


@pytest.fixture(scope="module")
def compared():
    return sim.compare(DAY, **EXACT)


def test_builds_are_ranked_at_best_beside_the_other_levels(compared):
    burst = compared.summary.row(0, named=True)
    saved = win_of("burster", specialties__burst__when="foe_dice > 1")
    assert (burst["build"], burst["win"] > saved - 0.01) == ("burst", True)
    assert burst["win_as_written"] == burst["win_careless"] == pytest.approx(win_of("burster"))
    assert compared.info["levels"] == {"builds": "at best"}
    said = " ".join(compared.findings)
    assert "The best is keen in careless hands or as written, and burst at best." in said
    assert "keen is compulsory in careless hands or as written, and ordinary at best" in said


@pytest.mark.parametrize("how", [{"play": "as_written"}, {"set": "play=as_written"}])
def test_builds_can_be_played_as_written(compared, how):
    result = sim.compare(DAY, **how, **EXACT)
    assert result.summary["build"].to_list() == ["keen", "burst"]
    assert result.summary["win"].to_list() == compared.summary["win_as_written"].to_list()[::-1]
    assert result.info["levels"] == {"builds": "as written"}


def test_every_command_gives_a_build_the_same_figure(compared):
    best = pytest.approx(compared.summary["win"][0])
    assert sim.parties(DAY, **EXACT).summary["win"][0] == best
    game = DAY | {"expect": {"builds": {"win": "..1%"}}}
    assert sim.check(game, **EXACT).tables["goals"]["value"].item() == best
    balanced = sim.balance(game, sweep="combatants.giant.dice=5..6", **EXACT)
    assert balanced.tables["builds"]["before"][0] == best
    harder = DAY | {"combatants": DAY["combatants"] | {"giant": {"dice": 6}}}
    assert sim.diff(DAY, harder, **EXACT).tables["builds"]["old"].max() == best


def test_parties_say_whose_verdict_hangs_on_skill():
    result = sim.parties(DAY, precision="1%")
    expected = "burster is below average in careless hands or as written, and above average at best"
    assert expected in " ".join(result.findings)
    burster = result.summary.filter(party="burster").row(0, named=True)
    assert_share(burster["win_as_written"], win_of("burster"), burster["trials"])


@pytest.mark.parametrize("seed", range(6))
def test_best_is_never_shown_worse_than_as_written(seed):
    """With so few trials, chance alone would often put a slightly better way behind."""
    game = DAY | {"combatants": DAY["combatants"] | {"rat": {"dice": 3}, "giant": {"dice": 3}}}
    summary = sim.parties(game, trials=100, seed=seed).summary
    assert (summary["win"] >= summary["win_as_written"]).all()


def test_skill_gap_is_best_less_careless(compared):
    burst = compared.summary.row(0, named=True)
    expect = {
        "skill_gap": "..5%",
        "builds": {"skill_gap": "..5%"},
        "parties": {"skill_gap": "0%.."},
    }
    goals = sim.check(DAY | {"expect": expect}, **EXACT).tables["goals"]
    assert set(goals["figure", "verdict", "subject"].rows()) == {
        ("skill_gap", "pass", None),
        ("builds.skill_gap", "fail", "burst"),
        ("parties.skill_gap", "pass", "fencer"),
    }
    gap = goals.filter(figure="builds.skill_gap")["value"].item()
    assert gap == pytest.approx(burst["win"] - burst["win_careless"])


def test_balance_and_tune_can_aim_at_a_skill_gap():
    game = DAY | {"builds": None, "adventure": DAY["adventure"] | {"heroes": "burster"}}
    options = {"sweep": "specialties.burst.bonus_dice=0,5", "goal": "skill_gap=..3%"}
    assert sim.balance(game, **options).info["changes"] == {"specialties.burst.bonus_dice": "0"}
    tuned = sim.tune(game, **options)
    assert tuned.summary["verdict"].to_list() == ["pass", "fail"]
    assert all(chart.to_dict() for chart in tuned.charts.values())


def test_a_skill_gap_in_kannagara_is_what_choosing_the_dice_adds():
    pool = {"roll": 7, "keep": 4, "difficulty": 22, "kegare": 1}
    goals = sim.check({"pool": pool, "expect": {"skill_gap": "..5%"}}, **EXACT).tables["goals"]
    assert goals["value"].item() == pytest.approx(0.50560 - 0.40936, abs=1e-5)


@pytest.mark.slow
def test_ratings_count_as_written_and_try_mixed_groups_at_best():
    game = fight(
        {"dice": 5, "armor": 2}, {"dice": 3}, ratings={"monsters": ["foe", "rat"], "sizes": 2}
    )
    game["combatants"]["rat"] = {"dice": 1, "armor": 2}
    result = sim.ratings(game, trials=5000)
    mixed = (
        result.tables["mixed"]
        .drop_nulls("win_best")
        .with_columns(gain=pl.col("win_best") - pl.col("win"))
    )
    assert mixed["gain"].min() >= 0 < mixed["gain"].max()
    assert len(mixed) <= 4
    assert "win at best" in result._repr_html_()
    assert "also played at best" in " ".join(result.findings)
    assert result.info["levels"] == {"heroes": "as written"}


def test_a_specialty_that_only_bad_advice_keeps_idle_is_judged_at_best():
    changes = {"specialties.burst.use_when": "foes >= 2"}
    specialties = sim.compare(DAY, set=changes, **EXACT).tables["specialties"]
    assert specialties.filter(specialty="burst")["verdict"].item() == "compulsory"
