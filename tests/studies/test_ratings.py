import json
from itertools import count

import numpy as np
import polars as pl
import pytest

import sim
from sim.scenario.planning.encounters import Encounters
from sim.scenario.syntax.scalars import Span
from sim.studies.ratings.costs import TOUGHER, fit_rule, judged_costs
from tests.support import GOBLIN, HERO, assert_share, exact, refusal, write

MONSTERS = {"rat": {"dice": 1}, "goblin": GOBLIN, "ogre": {"dice": 6}}


def scenario(monsters=MONSTERS, hero=HERO, **asked):
    return {
        "combatants": {"hero": hero, "squire": GOBLIN, **monsters},
        "fight": {"heroes": ["hero", "squire"], "foes": next(iter(monsters))},
        "ratings": {"monsters": list(monsters), "sizes": "1..2", "win": "60%", **asked},
        "play": "as_written",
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
        f"{100 * (mixed['win'] - 0.6).abs().mean():.1f} points from the goal" in rated.findings[2]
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
    counts = {"even_at": even_at, "most": even_at.astype(int), "at_limit": False}
    return pl.DataFrame({"monster": np.repeat(costs, len(budgets)), **counts})


def test_a_rule_that_fits_exactly_is_found_in_its_smallest_numbers():
    rule = fit_rule(counts_of([1, 2, 4, 7], [6, 9, 12, 15]), np.arange(2, 6))
    assert (rule.costs.tolist(), rule.budgets.tolist()) == ([1, 2, 4, 7], [6, 9, 12, 15])


def test_a_monster_that_is_deadly_only_in_company_is_named():
    names = ["shaman", *"abcdefgh"]
    right = {"most": 2, "by_rule": 2, "next_win": 0.5, "at_limit": False, "grade": "fair"}
    groups = [["shaman", name] for name in "abcdefgh"] + [
        [*pair] for pair in ("ab", "cd", "ef", "gh")
    ] * 6
    wins = [0.3 if "shaman" in group else 0.75 for group in groups]
    mixed = pl.DataFrame({"members": groups, "cost": 2, "win": wins, "grade": "fair"})
    goals = {"fair": {"win": Span(0.75, 1)}}
    costs = judged_costs(
        dict.fromkeys(names, 1), pl.DataFrame({"monster": names, **right}), mixed, goals
    )
    assert costs.drop_nulls("verdict")["monster", "verdict"].rows() == [("shaman", TOUGHER)]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"ratings": None}, "no monsters"), ({"fight": None, "task": {"who": "hero"}}, "no heroes")],
)
def test_refusals(changes, cause):
    assert cause in refusal(scenario() | changes, sim.ratings)


@pytest.mark.parametrize("when", ["foes >= 4", "foe_dice >= 8", "foes >= 4 * heroes"])
def test_no_rule_hides_the_first_count_that_is_too_many(when):
    """Four goblins set off a blast that fells them all, so they are easier than three."""
    blast = {"trigger": "turn_start", "when": when, "to": "enemies", "wound": 2}
    file = scenario({"goblin": GOBLIN}, {"dice": 5, "armor": 1, "specialties": "blast"}, sizes=1)
    file["specialties"] = {"blast": blast}
    assert most_of(file, 1, "goblin") == 2
    assert sim.ratings(file, trials=2000).summary["most"].to_list() == [2]


def test_no_cost_is_printed_that_was_not_measured(cli):
    file = scenario({"rat": {"dice": 1}, "goblin": GOBLIN, "titan": {"dice": 50, "armor": 3}})
    ran = cli("ratings", write("game.json", json.dumps(file)), "--trials=2000", "--out=out")
    costs = sim.open_result("out").tables["costs"]
    assert costs["monster", "cost", "verdict"].row(-1) == ("titan", None, "beyond 2 heroes")
    assert "beyond 2 heroes" in ran.out
    assert "titan" not in sim.open_result("out").findings[0]


def test_a_count_that_the_turns_decided_is_marked(cli):
    file = scenario({"wall": {"dice": 6, "specialties": "still"}, "goblin": GOBLIN}, sizes=2)
    file |= {"specialties": {"still": {"cannot_act": True}}, "rules": {"max_turns": 12}}
    ran = cli("ratings", write("game.json", json.dumps(file)), "--trials=2000", "--out=out")
    tables = sim.open_result("out").tables
    assert tables["summary"]["at_limit"].to_list() == [True, False]
    assert tables["costs"]["monster", "cost", "verdict"].row(-1) == ("wall", None, "no limit found")
    assert "no limit found" in ran.out


def test_when_nothing_can_be_measured_there_is_no_rule(cli):
    file = write("game.json", json.dumps(scenario({"titan": {"dice": 50}})))
    ran = cli("ratings", file, "--trials=500")
    assert (ran.status, "No cost could be measured" in ran.out) == (0, True)


def test_grades_may_go_by_any_share(cli):
    grades = {
        "easy": {"any_hero_falls": "..20%"},
        "fair": {"win": "75%", "any_hero_falls": "70%"},
        "deadly": {"loss": "90%"},
    }
    file = scenario({"rat": {"dice": 1}}, sizes=2, win=None, grades=grades)
    changes = {"fight.tactics.heroes.order": "shuffled"}
    truth = sim.run(file, set=changes, sweep="fight.foes.rat=1..9", trials=50_000).summary
    falls, win, loss = truth["any_hero_falls"], truth["win"], truth["loss"]
    too_many = [falls > 0.2, (win < 0.75) | (falls > 0.7), loss > 0.9]
    ran = cli("ratings", write("game.json", json.dumps(file)), "--out=out")
    tables = sim.open_result("out").tables
    assert tables["summary"]["most"].to_list() == [flags.arg_true()[0] for flags in too_many]
    for row in tables["summary"].to_dicts():
        assert_share(row["any_hero_falls"], falls[row["most"] - 1], 20_000)
    assert tables["budgets"]["budget"].is_sorted()
    assert "a hero falls" in ran.out


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"goal": {"loss": "5%"}}, "only one of"),
        ({"win": None, "goal": {"win": "..50%"}}, "the least"),
        ({"win": None, "goal": {}}, "name a share"),
        ({"win": None, "goal": {"any_hero_falls": 1}}, "between 0% and 100%"),
    ],
)
def test_goals_that_are_refused(asked, cause):
    assert cause in refusal(scenario(**asked), sim.ratings)
