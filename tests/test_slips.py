"""What a designer who doesn't program might write, and what Wildkeep says to it."""

import pytest
import yaml

from sim.scenario.cells import Cells
from sim.scenario.planning.lint import warnings_about
from tests.support import refusal


def scenario(specialty, status="{}", latecomer="{dice: 1}"):
    return yaml.safe_load(f"""
        statuses: {{poisoned: {status}}}
        specialties: {{gift: {specialty}}}
        combatants:
          hero: {{dice: 3, specialties: gift, counters: {{spell_points: 1}}}}
          orc: {{dice: 3, tags: undead}}
          imp: {latecomer}
        fight: {{heroes: {{hero: 2}}, foes: [orc, imp]}}
    """)


def warnings(file):
    return warnings_about(*Cells(file).first)


def when(formula):
    return f'{{bonus_dice: 1, when: "{formula}"}}'


@pytest.mark.parametrize(
    ("specialty", "advice"),
    [
        ("{trigger: wild, to: target, damage: 1}", "write wound, or hit"),
        ("{trigger: wild, to: ally, heal: 1}", "write allies"),
        ("{trigger: wild, target: enemies, wound: 1}", "`to: enemies`"),
        ("{trigger: end of turn, heal: 1}", "write turn_end"),
        ("{when: wild, to: target, wound: 1}", "write `trigger: wild`"),
        ("{trigger: action, hit: hits}", "would go to its owner; add `to: enemies`"),
        ("{trigger: action, roll: 3d6, heal: roll_hits}", "`roll: 3`"),
        ("{trigger: wild, even_if_felled: true, heal: 1}", "only a turn_end power"),
        ("{trigger: after_fight, roll: 3, heal: hits}", "write roll_hits"),
        ("{bonus_dice: 1, uses: 1, per: day}", "write adventure"),
        ("{bonus_dice: 1, when: [wounded, outnumbered]}", "join several with `and`"),
        ("{bonus_dice: 1, when: {has: poisoned}}", "`when: has(poisoned)`"),
        ("{bonus_dice: 2 x allies}", "at 'x' (character 3): write * to multiply"),
        (when("wilds > 0"), "'wilds' in 'wilds > 0'; write spare_wilds"),
        (when("target.undead"), "target.tagged(undead)"),
        (when("target.poisoned"), "write target.has(poisoned)"),
        (when("has poisoned"), "write has(poisoned)"),
        (when("has(undead)"), "write tagged(undead)"),
        (when("target dice < 2"), "write target.dice"),
        (when("target's dice < 2"), "write a dot"),
        (when("dcie < 2"), "did you mean 'dice'?"),
        (when("spell_pionts"), "did you mean 'spell_points'?"),
        (when("first-turn"), "did you mean 'first_turn'?"),
        (when("turn == 1 or 2"), "always true; write turn == 1 or turn == 2"),
        (when("dice < 50%"), "whole numbers only"),
        ("{trigger: after_roll, when: rolled(6), hit: 1}", "go to its owner; add `to: target`"),
        ("{trigger: turn_end, when: wounds_dealt > 0, wound: 1}", "add `to: target`"),
        ("{trigger: turn_end, wound: overkill}", "add `to: target`"),
        ("{trigger: after_roll, when: target.wounded, wound: 1}", "add `to: target`"),
        ("{trigger: after_roll, when: {against: undead}, wound: 1}", "add `to: target`"),
        ("{trigger: after_fight, to: fallen, wound: 1}", "wound can't reach the fallen"),
        ("{trigger: action, to: fallen, heal: 1, weaken: 1}", "weaken can't reach the fallen"),
        ("{trigger: action, to: fallen, heal: 1, then: {block: 1}}", "block can't reach"),
        ("{trigger: wild, to: fallen, table: d6, rows: {1: {flee: true}}}", "flee can't reach"),
        (when("count(allies, it.dice == 0)"), "counts only those who stand; write count(fallen"),
        (when("count(enemies, it.tagged(undead) and it.dice < 1)"), "those who stand"),
        (when("count(heroes, not it.dice)"), "party_size - heroes"),
        ("{trigger: wild, when: spare_wilds >= 2, heal: 1}", "write `trigger: after_roll`"),
        ("{trigger: wild, when: wilds_used >= 2, heal: 1}", "`when: spare_wilds >= 2`"),
        ("{trigger: ally_falls, heal: 1}", "`to: allies`"),
        ("{trigger: on_kill, heal: 1}", "target.dice == 0"),
        ("{trigger: before_fight, to: enemies, wound: 1}", "`when: turn == 1`"),
        ("{wild: miss}", "`faces: {1: miss}`"),
    ],
)
def test_an_error_says_what_to_write(specialty, advice):
    assert advice in refusal(scenario(specialty))


@pytest.mark.parametrize(
    "specialty",
    [
        "{trigger: turn_end, when: wounds_dealt > 0, to: self, wound: 1}",
        "{trigger: after_roll, when: hits == 0, wound: 1}",
        "{trigger: action, to: fallen, heal: 1, then: {to: enemies, heal: 1, then: {wound: 1}}}",
        when("count(fallen, it.dice == 0)"),
        when("count(allies, it.dice == 0 or it.wounded)"),
        when("count(allies, it.wounded and target.dice == 0)"),
    ],
)
def test_what_is_near_a_slip_but_can_be_meant_is_accepted(specialty):
    assert Cells(scenario(specialty)).first.plan.heroes[0].effects


def test_an_effect_belongs_under_effects():
    assert "goes under `effects`" in refusal(scenario(when("wounded"), "{bonus_dice: -1}"))


def test_names_in_formulas_may_have_spaces():
    spaced, joined = "First Turn and spell points > 0", "first_turn and spell_points > 0"
    assert Cells(scenario(when(spaced))).first.plan == Cells(scenario(when(joined))).first.plan


@pytest.mark.parametrize(
    ("slip", "advice", "mended"),
    [
        (
            "{trigger: action, roll: 1, to: enemies, up_to: roll_hits >= 5, give: poisoned}",
            "its `give` never reaches anybody",
            "{trigger: action, roll: 5, to: enemies, up_to: roll_hits >= 5, give: poisoned}",
        ),
        ("{resists: fier, to: side}", "nothing deals 'fier'", "{resists: attack, to: side}"),
        (
            "[{trigger: action, when: d6 <= 2, heal: 1}, {trigger: action, when: d6 > 2, heal: 2}]",
            "throws its own 1d6",
            "{trigger: action, table: d6, rows: {1..2: {heal: 1}, 3..6: {heal: 2}}}",
        ),
        (
            "{trigger: action, to: enemies, wound: 1, unless: saves(fire)}",
            "write it.saves(TAG)",
            "{trigger: action, to: enemies, wound: 1, unless: it.saves(fire)}",
        ),
        (
            "{trigger: action, roll: 1, to: enemies, wound: roll_hits >= 5}",
            "is never above 0",
            "{trigger: action, roll: 5, to: enemies, wound: roll_hits >= 5}",
        ),
        (
            "{trigger: action, to: enemies, only: dice <= 2, wound: 1}",
            "asks nothing about the recipient",
            "{trigger: action, to: enemies, only: it.dice <= dice, wound: 1}",
        ),
        (
            "{trigger: action, roll: 3, heal: hits}",
            "the roll changes nothing",
            "{trigger: action, roll: 3, heal: roll_hits}",
        ),
        (
            "{trigger: turn_end, when: dice == 0, to: enemies, wound: 1}",
            "`trigger: falls`",
            "{trigger: falls, to: enemies, wound: 1}",
        ),
        (when("count(allies, wounded) > 0"), "write it.wounded", when("count(allies, it.wounded)")),
        (
            "{trigger: action, to: enemies, wound: 2 - saves(fire)}",
            "the owner makes the save",
            "{trigger: action, to: enemies, wound: 2 - it.saves(fire)}",
        ),
        (
            "{trigger: turn_end, to: enemies, wound: 1, unless: target.saves(fire)}",
            "the target makes the save",
            "{trigger: turn_end, to: target, wound: 1, unless: target.saves(fire)}",
        ),
        (
            "{trigger: turn_end, heal: 1, when: d6 == 1 or d6 == 6}",
            "throws 1d6 anew",
            "{trigger: turn_end, heal: 1, when: 2 <= d6 <= 4}",
        ),
        (
            "{trigger: turn_end, heal: 1, when: d6 >= 3 and d6 <= 4}",
            "throws 1d6 anew",
            "{trigger: turn_end, heal: 1, when: d6 > d6}",
        ),
        (
            "{trigger: wild, to: target, add: {rating: -1}}",
            "write it.rating",
            "{trigger: wild, to: target, add: {it.rating: -1}}",
        ),
        (
            "{trigger: action, table: d6, rows: {1..3: {wound: 1}}}",
            "harms its owner",
            "{trigger: action, table: d6, rows: {1: {to: self, wound: 1}, 2: {heal: 1}}}",
        ),
        (
            "{trigger: action, to: enemies, wound: 1, then: {heal: amount}}",
            "heals the enemy",
            "{trigger: action, to: enemies, wound: 1, then: {to: self, heal: amount}}",
        ),
        (
            "{trigger: turn_end, to: fallen, give: poisoned}",
            "add a heal",
            "{trigger: turn_end, to: fallen, heal: 1, give: poisoned}",
        ),
        (
            "{trigger: would_fall, give: poisoned}",
            "add a heal",
            "{trigger: would_fall, heal: 1, give: poisoned}",
        ),
        (
            "{trigger: action, to: allies, only: it.dice == 0, heal: 1}",
            "write `to: fallen`",
            "{trigger: action, to: fallen, only: it.dice == 0, heal: 1}",
        ),
        (
            "{trigger: action, to: side, up_to: 1, uses: 1, cure: poisoned}",
            "add `only: it.has(poisoned)`",
            "{trigger: turn_end, to: side, cure: poisoned}",
        ),
        (
            "{trigger: wild, uses: 2, to: target, wound: 2}",
            "add `per_turn: 1`",
            "{trigger: wild, uses: 2, per_turn: 1, to: target, wound: 2}",
        ),
        (
            "{trigger: wild, uses: 2, to: target, wound: 2}",
            "wilds_used",
            "{trigger: wild, uses: 2, to: target, wound: 2 * wilds_used}",
        ),
        ("{takes: -1}", "write `takes: amount - 1`", "{takes: amount - 1}"),
        ("{trigger: wild, heal: -1}", "counts as 0", "{trigger: wild, heal: 1}"),
        (when("not target.tagged(undaed)"), "nearly 'undead'", when("not target.tagged(dragon)")),
        (when("not tagged(poisoned)"), "write has(poisoned)", when("not has(poisoned)")),
    ],
)
def test_what_is_valid_but_unlikely_gets_a_warning(slip, advice, mended):
    assert advice in " ".join(warnings(scenario(slip)))
    assert warnings(scenario(mended)) == []


@pytest.mark.parametrize(("immune", "warned"), [("poison", True), ("poisoned", False)])
def test_immunity_to_a_kind_beside_a_status_of_nearly_that_name(immune, warned):
    sting = "{trigger: wild, to: target, give: poisoned}"
    found = warnings(scenario(sting, latecomer=f"{{dice: 1, immune: {immune}}}"))
    assert ["`immune: [poison, poisoned]`" in warning for warning in found] == [True] * warned


def rooms(steps):
    return yaml.safe_load(f"""
        statuses: {{cowed: {{effects: {{bonus_dice: -1, when: target.gave(cowed)}}}}, wet: {{}}}}
        combatants: {{hero: {{dice: 3}}, orc: {{dice: 2}}, child: {{dice: 1, tags: ward}}}}
        adventure: {{heroes: hero, counters: {{gold: 0}}, steps: [{steps}]}}
    """)


@pytest.mark.parametrize(
    ("steps", "slip", "mended", "advice"),
    [
        ("{foes: orc, win_when: ? >= 5}", "turns", "turn", "the fight before"),
        ("{foes: orc, lose_when: ?}", "5", "turn == 5", "write `lose_when: turn == 5`"),
        ("{foes: orc, success: {add: {gold: ?}}}", "turn", "turns", "0 outside a fight"),
        ("{foes: orc, under: {heroes: ?}}", "cowed", "wet", "has no giver"),
        (
            "{foes: orc, allies: child, lose_when: 'count(heroes, it.tagged(?)) == 0'}",
            *("child", "ward", "nobody here has the tag 'child'"),
        ),
        (
            "{when: d6 <= 3, foes: orc}, {when: ?, rest: 1}",
            *("d6 > 3", "d6 <= 3", "one step with `table: 1d6`"),
        ),
    ],
)
def test_a_slip_in_a_room_gets_a_warning(steps, slip, mended, advice):
    assert advice in " ".join(warnings(rooms(steps.replace("?", slip))))
    assert warnings(rooms(steps.replace("?", mended))) == []


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        ("{refresh: true}", "`rest: 0`"),
        ("{name: Leave}", "do, steps, table and choose"),
        ("{do: {wound: 1, unless: saves(climb)}}", "write it.saves(climb)"),
        ("{task: {}, failure: {foes: orc}}", "`when: not won`"),
        ("{foes: orc, failure: {}}", "`failure: []`"),
        ("{do: {add: {gold: it.dice}}}", "`it.COUNTER`"),
        ("{foes: orc, when: 'count(fallen) > 0'}", "party_size - heroes"),
        ("{do: {to: fallen, wound: 1}}", "wound can't reach the fallen"),
        (
            "{foes: orc, lose_when: 'count(heroes, it.tagged(ward) and it.dice == 0)'}",
            "ask whether none stands",
        ),
        ("{do: {summon: child}}", "list them under a fight's `allies`"),
    ],
)
def test_an_error_in_a_room_says_what_to_write(step, advice):
    assert advice in refusal(rooms(step))


@pytest.mark.parametrize("slip", ["reach: true", "weapon: reach"])
def test_reach_is_a_key_of_the_weapon(slip):
    file = scenario(when("wounded"), latecomer=f"{{dice: 1, {slip}}}")
    assert "`weapon: {reach: true}`" in refusal(file)


def test_toughness_is_an_effect():
    file = scenario(when("wounded"), latecomer="{dice: 1, toughness: 2}")
    assert "`traits`" in refusal(file)


def test_a_number_is_no_end_for_a_status():
    found = warnings(scenario("{trigger: wild, to: target, give: poisoned}", "{until: 3}"))
    assert "write `turns: 3`" in " ".join(found)


def test_a_way_that_the_players_could_choose_is_not_idle():
    ways = [{"foes": "hero"}, {"do": {"add": {"key": 1}}}, {"when": "key > 1", "rest": 1}]
    steps = [{"choose": ways}, {"when": "key == 1", "rest": 1}]
    adventure = {"heroes": "hero", "counters": {"key": 0}, "steps": steps}
    (warning,) = warnings({"combatants": {"hero": {"dice": 3}}, "adventure": adventure})
    assert warning.startswith("Step 1.3 can never be played")


@pytest.mark.parametrize(("found", "never"), [(100, True), (120, False)])
def test_a_step_whose_condition_can_never_hold(found, never):
    steps = [{"do": {"add": {"gold": found}}}, {"when": "gold >= 120", "foes": "hero"}]
    adventure = {"heroes": "hero", "counters": {"gold": 0}, "steps": steps}
    said = warnings({"combatants": {"hero": {"dice": 3}}, "adventure": adventure})
    assert ("Step 2 can never be played" in " ".join(said)) == never


@pytest.mark.parametrize(
    ("arrives", "failure", "never"),
    [
        ("turn == 0", {"wound": 1}, True),
        ("turn == 100", {"wound": 1}, False),
        ("noise > 0", {"wound": 1}, True),
        ("noise > 0", {"add": {"noise": 1}}, False),
        ("foes == 1", {"wound": 1}, False),
    ],
)
def test_a_latecomer_who_can_never_come(arrives, failure, never):
    combatants = {"hero": {"dice": 3}, "imp": {"dice": 1, "arrives": arrives}}
    steps = [{"task": {"tags": "force"}, "failure": failure}, {"foes": ["hero", "imp"]}]
    adventure = {"heroes": "hero", "counters": {"noise": 0}, "steps": steps}
    found = warnings({"combatants": combatants, "adventure": adventure})
    assert ("imp never arrives" in " ".join(found)) == never


def test_a_power_that_never_fires_beside_one_that_does():
    always = "{trigger: action, to: enemies, wound: 1}"
    (warning,) = warnings(scenario(f"[{always}, {{trigger: turn_end, when: turn == 0, heal: 1}}]"))
    assert "`trigger: turn_end` never fires" in warning
    for_other_company = "{trigger: turn_end, when: has(poisoned), heal: 1}"
    assert warnings(scenario(f"[{always}, {for_other_company}]")) == []


@pytest.mark.parametrize("step", ["foes: orc", "steps: {foes: orc}"])
def test_an_empty_failure_is_not_taken_for_none(step):
    assert "write `failure: []`" in refusal(rooms(f"{{{step}, Failure: }}"), Cells)
    goes_on, ends = rooms(f"{{{step}, failure: []}}"), rooms(f"{{{step}}}")
    assert Cells(goes_on).first.plan != Cells(ends).first.plan
    assert Cells(goes_on, "adventure.steps.1.failure=").first.plan == Cells(ends).first.plan


def test_an_empty_failure_of_a_task_is_none():
    assert Cells(rooms("{task: {}, failure: }")).first.plan == Cells(rooms("{task: {}}")).first.plan


@pytest.mark.parametrize(
    ("table", "never", "sometimes"),
    [
        ("d6", "7..", "6.."),
        ("2d6", "1", "2"),
        ("2 * d6", "5", "6"),
        ("10 * d6 + d6", "17..20", "16"),
    ],
)
def test_a_row_that_never_comes_up(table, never, sometimes):
    def in_each_place(row):
        power = f"table: {table}, rows: {{{row}: {{wound: 1}}}}"
        yield scenario(f"{{trigger: turn_end, {power}}}")
        yield scenario(f"{{trigger: turn_end, heal: 1, then: {{{power}}}}}")
        yield rooms(f"{{do: {{{power}}}}}")
        yield rooms(f"{{table: {table}, rows: {{{row}: {{foes: orc}}}}}}")

    for file in in_each_place(never):
        assert f"the row {never} never comes up" in " ".join(warnings(file))
    assert not any(map(warnings, in_each_place(sometimes)))


def test_a_row_may_wait_for_a_counter():
    steps = "{do: {add: {gold: 1}}}, {do: {table: d6 + gold, rows: {7: {wound: 1}}}}"
    assert warnings(rooms(steps)) == []
