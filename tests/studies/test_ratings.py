from itertools import count

import numpy as np
import polars as pl
import pytest

import sim
from sim.scenario.planning.encounters import Encounters
from sim.studies.ratings.costs import fit_rule
from sim.studies.ratings.mixed import TOUGHER, judged_costs
from tests.support import GOBLIN, HERO, assert_share, exact, refusal

MONSTERS = {"rat": {"dice": 1}, "goblin": GOBLIN, "ogre": {"dice": 6}}


def scenario(monsters=MONSTERS, hero=HERO, **asked):
    return {
        "combatants": {"hero": hero, "squire": GOBLIN, **monsters},
        "fight": {"heroes": ["hero", "squire"], "foes": next(iter(monsters))},
        "ratings": {"monsters": list(monsters), "sizes": "1..2", "win": "60%", **asked},
    }


def win_of(file, size, foes):
    heroes = (2 * ["hero", "squire"])[:size]
    changes = {"fight.heroes": heroes, "fight.foes": foes, "fight.tactics.heroes.order": "shuffled"}
    return exact(file, set=changes)["win"]


def most_of(file, size, monster):
    return next(n for n in count() if win_of(file, size, {monster: n + 1}) < 0.6)


@pytest.fixture(scope="module")
def rated():
    return sim.ratings(scenario(), method="exact")


@pytest.mark.slow
def test_counts_are_those_of_brute_force(rated):
    sampled = sim.ratings(scenario()).summary
    assert sampled["most"].to_list() == rated.summary["most"].to_list()
    assert 0 in sampled["most"]
    for row, guess in zip(rated.summary.to_dicts(), sampled.to_dicts(), strict=True):
        assert row["most"] == most_of(scenario(), row["size"], row["monster"])
        if row["most"]:
            truth = win_of(scenario(), row["size"], {row["monster"]: row["most"]})
            assert row["win"] == pytest.approx(truth)
            assert_share(guess["win"], truth, guess["trials"])


@pytest.mark.slow
def test_mixed_groups_are_new_to_the_fit_and_their_error_is_reported(rated):
    mixed, costs = rated.tables["mixed"], dict(rated.tables["costs"]["monster", "cost"].rows())
    assert len(mixed) > 1
    for group in mixed.to_dicts():
        assert len(set(group["members"])) > 1
        assert 0.95 * group["budget"] <= sum(map(costs.get, group["members"])) <= group["budget"]
        truth = win_of(scenario(), group["size"], group["members"])
        assert_share(group["win"], truth, group["trials"])
    assert (
        f"{100 * (mixed['win'] - 0.6).abs().mean():.1f} points from the goal" in rated.findings[1]
    )


@pytest.mark.slow
def test_the_first_count_that_fails_is_found_where_more_are_easier():
    file = scenario({"goblin": GOBLIN}, HERO | {"specialties": "storm"}, sizes=1)
    file["specialties"] = {"storm": {"bonus_dice": 30, "when": "enemies >= 4"}}
    file["rules"] = {"excess_hits": "spill"}
    file["combatants"]["hero"]["dice"] = 5
    most = most_of(file, 1, "goblin")
    assert (most, win_of(file, 1, {"goblin": 4}) > 0.6) == (2, True)
    assert sim.ratings(file, trials=5000).summary["most"].to_list() == [most]


def test_the_search_plays_few_counts(monkeypatch):
    played, plan = [], Encounters.plan
    monkeypatch.setattr(Encounters, "plan", lambda *given: played.append(given) or plan(*given))
    file = scenario({"rat": {"dice": 1}}, {"dice": 15, "armor": 9}, sizes=1)
    (most,) = sim.ratings(file | {"rules": {"excess_hits": "spill"}}, trials=2000).summary["most"]
    assert len(played) <= 12 < most


def counts_of(costs, budgets):
    even_at = (np.array(budgets) / np.array(costs)[:, None]).ravel() + 0.01
    return pl.DataFrame({"even_at": even_at, "most": even_at.astype(int), "at_limit": False})


def test_a_rule_that_fits_exactly_is_found_in_its_smallest_numbers():
    rule = fit_rule(counts_of([1, 2, 4, 7], [6, 9, 12, 15]), np.arange(2, 6))
    assert (rule.costs.tolist(), rule.budgets.tolist()) == ([1, 2, 4, 7], [6, 9, 12, 15])


def test_a_monster_that_is_deadly_only_in_company_is_named():
    names = ["shaman", *"abcdefgh"]
    right = {"most": 2, "by_rule": 2, "next_win": 0.5, "at_limit": False}
    groups = [["shaman", name] for name in "abcdefgh"] + [
        [*pair] for pair in ("ab", "cd", "ef", "gh")
    ] * 6
    wins = [0.3 if "shaman" in group else 0.75 for group in groups]
    mixed = pl.DataFrame({"members": groups, "cost": 2, "win": wins})
    costs = judged_costs(
        dict.fromkeys(names, 1), pl.DataFrame({"monster": names, **right}), mixed, 0.75
    )
    assert costs.drop_nulls("verdict")["monster", "verdict"].rows() == [("shaman", TOUGHER)]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"ratings": None}, "no monsters"), ({"fight": None, "task": {"who": "hero"}}, "no heroes")],
)
def test_refusals(changes, cause):
    assert cause in refusal(scenario() | changes, sim.ratings)
