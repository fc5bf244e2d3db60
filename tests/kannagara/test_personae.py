"""`sim compare` for a persona, against each build asked about alone."""

from itertools import product

import pytest
import yaml

import sim
from tests.support import EXAMPLES, assert_share, exact, refusal

PERSONAE = {"Aiko": {"lore": 2, "craft": 2, "charm": 1}}
POOL = {"persona": "Aiko", "roll": "lore", "keep": "craft", "difficulty": 9}
AGAINST = [{"difficulty": 7}, {"roll": "craft", "keep": "lore", "kegare": 1}]


def scenario(**builds):
    asked = {"for": "Aiko", "spend": 6, "among": {"lore": "0..6", "craft": "1..4"}} | builds
    return {"personae": PERSONAE, "pool": POOL, "builds": asked}


@pytest.mark.parametrize("options", [{"method": "exact"}, {"trials": 20_000}])
def test_every_split_scores_what_it_does_alone(options):
    among = {"lore": "0..6", "Craft": "1..4", "charm": "0..2 step 2"}
    summary = sim.compare(scenario(among=among, against=AGAINST), **options).summary
    splits = [s for s in product(range(7), range(1, 5), (0, 2)) if sum(s) == 6]
    assert sorted(summary.select("lore", "craft", "charm").rows()) == splits
    assert summary["success"].is_sorted(descending=True)
    for lore, craft, success in summary.select("lore", "craft", "success").rows():
        personae = {"Aiko": {"lore": lore, "craft": craft}}
        alone = [{"personae": personae, "pool": POOL | keys, "play": "best"} for keys in AGAINST]
        each = [exact(scenario)["success"] for scenario in alone]
        assert_share(success, sum(each) / 2, options.get("trials", 1e18))


def test_with_ten_points_no_die_to_roll_is_worth_one():
    result = sim.compare(EXAMPLES / "kannagara-ten-points.yaml", method="exact")
    at_18 = result.tables["matchups"].filter(opponent="difficulty 18")
    success = dict(at_18.select("build", "success").rows())
    assert success["lore 0, ritual 10"] == pytest.approx(0.784, abs=5e-4)
    assert success["lore 5, ritual 5"] == pytest.approx(0.5)
    verdicts = result.tables["characteristics"].select("characteristic", "verdict").rows()
    assert verdicts == [("lore", "not worth a point"), ("ritual", "worth points")]
    assert result.findings[1].startswith("lore is not worth a point")


def test_a_characteristic_that_nothing_names_is_not_exercised():
    result = sim.compare(scenario(among={"craft": "0..6", "charm": "0..6"}), method="exact")
    assert result.tables["characteristics"]["verdict"].to_list() == [
        "worth points",
        "not exercised",
    ]


def test_an_actions_keys_are_replaced_too():
    creation = yaml.safe_load((EXAMPLES / "kannagara-creation.yaml").read_text(encoding="utf-8"))
    keys = {"success": "quality >= 12"}
    builds = {"for": "Ren", "spend": 4, "among": {"lore": "2..3", "craft": "1..2"}, "against": keys}
    summary = sim.compare(creation | {"builds": builds}, method="exact").summary
    alone = exact(creation | {"action": creation["action"] | keys})
    assert summary.filter(lore=2)["success"][0] == pytest.approx(alone["success"])


def test_the_view_has_a_column_for_each_characteristic(cli):
    ran = cli("compare", EXAMPLES / "kannagara-ten-points.yaml", "--method", "exact")
    assert ["rank", "tier", "lore", "ritual", "success", "gain"] in map(
        str.split, ran.out.split("\n")
    )


@pytest.mark.parametrize(
    ("builds", "cause"),
    [
        ({"for": "Aik"}, "did you mean 'Aiko'"),
        ({"among": {"lroe": "0..6"}}, "did you mean 'lore'"),
        ({"among": {"lore": "many"}}, "a range such as 0..6"),
        ({"spend": 11}, "run from 1 to 10 points"),
        ({"spend": None}, "'spend' is missing"),
        ({"pick": 2}, "unknown key 'pick'"),
        ({"against": [{"dificulty": 3}]}, "builds.against.1.dificulty: unknown key"),
        ({"against": [{"keep": "carft"}]}, "builds.against.1.keep"),
        ({"against": [{"difficulty": 3}, {"Difficulty": "+3"}]}, "listed twice"),
        ({"against": [{"difficulty": None}]}, "needs a difficulty"),
        ({"spend": 600, "among": {"lore": "0..1", "craft": "0..600"}}, "1,200 dice is over"),
        ({"spend": 99, "among": dict.fromkeys(PERSONAE["Aiko"], "0..99")}, "limit of 2,000"),
    ],
)
def test_refusals(builds, cause):
    assert cause in refusal(scenario(**builds), sim.compare)
