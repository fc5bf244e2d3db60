from itertools import combinations, combinations_with_replacement
from statistics import mean

import polars as pl
import pytest

import sim
from tests.support import GOBLIN, HERO, assert_covers, assert_share, exact, refusal

HEROES = {"knight": {"dice": 2, "armor": 2}, "brute": {"dice": 3}, "page": {"dice": 1}}


def scenario(heroes=HEROES, **asked):
    return {
        "combatants": heroes | {"goblin": GOBLIN},
        "fight": {"heroes": next(iter(heroes)), "foes": {"goblin": 2}},
        "parties": {"size": 2, "from": list(heroes), **asked},
        "play": "as_written",
    }


def win_of(party):
    changes = {"fight.heroes": list(party), "fight.tactics.heroes.order": "shuffled"}
    return exact(scenario(), set=changes)["win"]


@pytest.mark.slow
@pytest.mark.parametrize("repeats", [True, False])
def test_wins_and_worths_are_those_of_brute_force(repeats):
    choose = combinations_with_replacement if repeats else combinations
    wins = {tuple(sorted(party)): win_of(party) for party in choose(HEROES, 2)}
    result = sim.parties(scenario(repeats=repeats), method="exact")
    found = {tuple(sorted(party)): win for party, win in result.summary["members", "win"].rows()}
    assert found == pytest.approx(wins)
    assert result.summary["win"].is_sorted(descending=True)
    assert result.summary["rank"].to_list() == list(range(1, len(wins) + 1))

    def lead(name, other):
        rivals = [rival for rival in HEROES if repeats or rival != other]
        with_each = {rival: wins[tuple(sorted((rival, other)))] for rival in rivals}
        return with_each[name] - mean(with_each.values())

    worths = {n: mean(lead(n, o) for o in HEROES if repeats or o != n) for n in HEROES}
    assert dict(result.tables["members"]["name", "worth"].rows()) == pytest.approx(worths)
    assert f"page costs a party {-100 * worths['page']:.1f} points" in result.findings[1]


@pytest.mark.slow
def test_equal_parties_share_a_tier_and_intervals_of_worth_cover():
    """The twins differ in listed place, and so in their dice, but not in their odds."""
    twins = scenario({"ann": HERO, "page": HEROES["page"], "bea": HERO})
    twins["fight"]["foes"] = {"goblin": 3}
    truth = sim.parties(twins, method="exact")
    equals = [group["party"] for group in truth.summary.partition_by("rank")]
    assert [len(group) for group in equals] == [3, 2, 1]
    runs = [sim.parties(twins, precision="3%", margin=0, seed=s, threads=1) for s in range(100)]
    assert len(set(runs[0].summary["trials"])) > 1
    together = sum(
        all(
            run.summary.filter(pl.col("party").is_in(g.implode()))["tier"].n_unique() == 1
            for g in equals
        )
        for run in runs
    )
    assert_covers(together, len(runs))
    worths = truth.tables["members"].select("name", truth="worth")
    rows = pl.concat(run.tables["members"] for run in runs).join(worths, on="name")
    for own in rows.partition_by("name"):
        assert_covers(own["truth"].is_between(own["worth_lo"], own["worth_hi"]).sum(), len(runs))
    assert (rows["worth_hi"] - rows["worth_lo"]).max() < 0.04


def test_only_the_parties_that_may_be_best_play_on():
    twins = scenario({"ann": HERO, "bea": HERO, "page": HEROES["page"]})
    twins["fight"]["foes"] = {"goblin": 3}
    summary = sim.parties(twins, precision="2%", margin=0).summary
    assert summary["trials"].to_list() == [16 * 2401] * 3 + [2401] * 3
    assert_share(summary["win"][0], sim.parties(twins, method="exact").summary["win"][0], 16 * 2401)
    assert set(sim.parties(twins, trials=500).summary["trials"]) == {500}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"parties": None}, "no parties"),
        ({"parties": {"size": 4, "from": list(HEROES), "repeats": False}}, "cannot choose 4"),
        ({"parties": {"size": 100, "from": list(HEROES)}}, "5,151 parties is over the limit"),
        ({"fight": None, "task": {"who": "page"}}, "not a task"),
    ],
)
def test_refusals(changes, cause):
    assert cause in refusal(scenario() | changes, sim.parties)


def test_check_holds_every_party_and_every_member():
    def met(**ranges):
        return sim.check(scenario() | {"expect": {"parties": ranges}}, method="exact").info["met"]

    result = sim.parties(scenario(), method="exact")
    least, worth = result.summary["win"].min(), result.tables["members"]["worth"].min()
    assert met(win=f"{least - 0.001:.4f}..", worth=f"{worth - 0.001:.4f}..")
    assert not met(win=f"{least + 0.001:.4f}..")
    assert not met(worth=f"{worth + 0.001:.4f}..")
