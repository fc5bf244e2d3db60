import pytest

import sim
from sim.scenario.cells import Cells
from sim.scenario.planning.idle import idle_warnings
from tests.support import HERO, fight

SPECIALTIES = {
    "brutal": {"wild": "hit"},
    "parry": {"wild": "defend"},
    "locks": {"bonus_dice": 1, "when": {"task": "locks"}},
    "bane": {"bonus_dice": 1, "when": {"against": "undead"}},
}


def warnings(*picked):
    return sim.run(
        fight(HERO | {"specialties": picked}, specialties=SPECIALTIES), trials=1000
    ).warnings


@pytest.mark.parametrize(
    ("picked", "why"),
    [
        (["heavy_weapon"], "it needs a heavy weapon"),
        (["brutal", "parry"], "'brutal' comes first and takes every wild"),
        (["bane"], "no enemy has the tag 'undead'"),
    ],
)
def test_a_specialty_that_can_never_act(picked, why):
    assert warnings(*picked) == [f"hero's specialty {picked[-1]!r} can never act: {why}."]


def test_no_warning_for_those_that_can_or_that_are_for_tasks():
    assert warnings("parry", "brutal", "locks") == []


@pytest.mark.parametrize("method", ["sample", "exact"])
@pytest.mark.parametrize("study", [sim.run, sim.compare, sim.rulings])
def test_unfinished_fights(study, method):
    builds = {"for": "hero", "pick": 1, "from": ["brutal", "parry"]}
    scenario = fight(specialties=SPECIALTIES, builds=builds)
    for turns, warned in ((2, True), (100, False)):
        result = study(scenario, set={"rules.max_turns": turns}, trials=2000, method=method)
        assert any("unfinished" in warning for warning in result.warnings) == warned


def test_a_task_that_none_of_its_specialties_is_for():
    def tried(tag):
        who = HERO | {"specialties": ["brutal", "locks"]}
        task = {"who": "hero", "tags": tag}
        scenario = {"specialties": SPECIALTIES, "combatants": {"hero": who}, "task": task}
        return sim.run(scenario, trials=1000).warnings

    assert tried("locks") == []
    assert tried("lock") == [
        "None of hero's specialties acts in this task: none has when.task 'lock' or 'any'."
    ]


@pytest.mark.parametrize(
    ("ward", "foes", "reason"),
    [
        ({"immune": "frightened"}, "imp", "nothing here gives frightened"),
        ({"immune": ["frightened", "fire"]}, "imp", "nothing here deals fire or gives frightened"),
        ({"immune": "frightened", "when": "rating > 9"}, "ghost", "its conditions never hold"),
    ],
)
def test_an_idle_ward_against_a_status_is_not_said_to_lack_a_blow(ward, foes, reason):
    cast = {"hero": {"dice": 3, "traits": "ward"}, "imp": {"dice": 1}}
    cast["ghost"] = {"dice": 1, "traits": "frightful"}
    file = {"include": "standard", "specialties": {"ward": ward}, "combatants": cast}
    cell = Cells(file | {"fight": {"heroes": "hero", "foes": foes}})[0]
    assert reason in " ".join(idle_warnings(cell.scenario, cell.plan, traced=True))
