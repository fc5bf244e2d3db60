import pytest

import sim
from tests.support import GOBLIN, HERO, assert_same_tables, exact, fight


def test_a_path_reaches_a_setting_left_at_its_default():
    changed = exact(fight(foes=2), set=["rules.engage=1", "fight.tactics.foes.flee_at=1"])
    assert changed == exact(
        fight(foes=2, how={"tactics": {"foes": {"flee_at": 1}}}, rules={"engage": 1})
    )


@pytest.mark.parametrize("side", ["foe", ["foe", "foe"], {"foe": 1}, [{"foe": 3}]])
def test_the_count_of_a_side_however_it_is_written(side):
    assert exact(fight(how={"foes": side}), set={"fight.foes.foe": 2}) == exact(fight(foes=2))


def test_changes_apply_before_like():
    scenario = fight(foe={"like": "hero"})
    assert exact(scenario, set="combatants.hero.dice=2") == exact(fight(GOBLIN, GOBLIN))


def test_list_items_count_from_one_and_names_with_dots_are_quoted():
    def adventure(dice, rest):
        steps = [{"foes": "orc"}, {"rest": rest}, {"foes": "orc"}]
        combatants = {"St. Olaf": {"dice": dice}, "orc": HERO}
        return {"combatants": combatants, "adventure": {"heroes": "St. Olaf", "steps": steps}}

    changes = ['combatants."St. Olaf".dice=6', "adventure.steps.2.rest=full"]
    assert_same_tables(
        sim.run(adventure(2, 0), set=changes, trials=999), sim.run(adventure(6, "full"), trials=999)
    )


@pytest.mark.parametrize(
    ("change", "warnings"),
    [
        ("rules.armor.lether=3", ["--set changes nothing in this fight."]),
        ("rules.armor.leather=3", []),
        ("combatants.hero.dice=3", []),
    ],
)
def test_a_change_that_may_not_be_what_was_meant(change, warnings):
    assert sim.run(fight(), set=change, trials=1000).warnings == warnings
