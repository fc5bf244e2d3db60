"""How formulas are read, and what is said of a formula or a power that can't be right."""

import random

import pytest

from sim.engine.ir.formula import evaluate
from sim.scenario.cells import Cells
from sim.scenario.syntax.formulas import parse_formula
from tests.referee.formulas import work_out
from tests.support import refusal, write


def unbracketed(rng):
    """A formula whose meaning hangs on how its operators bind and chain."""
    text = "a"
    for _ in range(6):
        sign = rng.choice(["+", "-", "*", "/", "%", "<", "<=", "==", "!=", ">=", ">", "and", "or"])
        operands = ["2", "3"] if sign in "/%" else ["a", "b", "-a", "- b", "2", "min(a, b, 1)"]
        if sign in ("and", "or"):
            operands += ["not a", "not not b"]
        text += f" {sign} {rng.choice(operands)}"
    return text


def test_operators_bind_and_chain_as_in_python():
    rng = random.Random(0)
    for _ in range(500):
        text, values = unbracketed(rng), {name: rng.randint(-4, 4) for name in "ab"}
        found = evaluate(parse_formula(text), lambda name, values=values: values[name.word])
        assert found == work_out(text, lambda _, name, __, values=values: values[name]), text


def scenario_with(group):
    return write(
        "gift.yaml",
        f"specialties:\n  gift: {group}\n"
        "statuses: {asleep: {turns: 1}}\n"
        "combatants: {Varl: {dice: 3, specialties: gift, counters: {mana: 1}}, orc: {dice: 2}}\n"
        "fight: {heroes: Varl, foes: orc}\n",
    )


def with_condition(when):
    return scenario_with(f'{{bonus_dice: 1, when: "{when}"}}')


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("Target.Dice > MANA", "target.dice > mana"),
        ("Has(Asleep) OR NOT Wounded", "has(asleep) or not wounded"),
        ("base_armour ≥ 1", "base_armor >= 1"),
        ("dice−1>0", "dice - 1 > 0"),
    ],
)
def test_names_fold_and_signs_may_be_typeset(typed, clean):
    assert Cells(with_condition(typed)).first.plan == Cells(with_condition(clean)).first.plan


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("dice = 2", "at '=' (character 6): write =="),
        ("dice => 2", "write >="),
        ("wounded && dice > 1", "write `and`"),
        ("dice > 1.5", "whole number"),
        ("dice >", "at its end"),
        ("(dice > 1", "a ) is missing"),
        ("dice / rating", "a fixed number above 0"),
        ("dice % 0", "a fixed number above 0"),
        ("1d6 > 3", "a group without a trigger can throw none"),
        ("__import__('os')", "is not a function"),
        ("wonded", "did you mean 'wounded'?"),
        ("manna > 0", "did you mean 'mana'?"),
        ("has(aslep)", "did you mean 'asleep'?"),
        ("wields(sword)", "no kind of weapon"),
        ("foe.dice > 1", "target.NAME"),
        ("hits > 0", "known once the dice are rolled"),
        ("it.dice > 1", "is about a recipient"),
        ("wilds_used > 0", "`trigger: wild`"),
    ],
)
def test_a_wrong_formula_is_placed_and_explained(when, cause):
    message = refusal(with_condition(when), Cells)
    assert message.startswith("gift.yaml:2:31: specialties.gift.when: ")
    assert cause in message


@pytest.mark.parametrize(
    ("group", "cause"),
    [
        ("{armor: min(dice, 2)}", 'put it in quotes: "min(dice, 2)"'),
        ("{bonus_dice: true}", "expected an amount"),
        ("{trigger: action, to: enemies, wound: yes}", "expected an amount"),
        ("{threat: attackers}", "known once targets are chosen"),
        ("{trigger: after_roll, heal: overkill}", "known once wounds are taken"),
        ("{trigger: action, heal: roll_hits}", "has a `roll`"),
        ("{trigger: action, to: enemies, add: {mana: it.dice}}", "is about a recipient"),
        ("{trigger: action, give: aslep}", "did you mean 'asleep'?"),
        ("{trigger: action, add: {manna: 1}}", "did you mean 'mana'?"),
        ("{bonus_dice: dice * 1000}", "over the limit of 1,000"),
        ("{trigger: action, roll: dice * 1000, heal: roll_hits}", "over the limit of 1,000"),
        ("{trigger: action, to: enemies, hit: dice * 30000}", "limit"),
        ("{trigger: action, to: target, wound: 1}", "write `to: enemies`"),
        ("{trigger: action, to: enemies, pick: weakest, wound: 1}", "add up_to"),
        ("{trigger: wild, bonus_dice: 1}", "in a group of its own"),
        ("{trigger: turn_end, hit: 1}", "write wound"),
        ("{trigger: turn_end, flee: true}", "only foes can flee"),
        ("{to: fallen, armor: 1}", "only by a power"),
        ("{trigger: wild, repeat: 2, heal: 1}", "outside fights"),
        ("{trigger: after_fight, heal: 1, uses: 1, per: fight}", "leave per out"),
        ("{trigger: wild}", "needs a deed"),
        ("{wound: 1}", "needs a trigger"),
    ],
)
def test_a_group_that_could_act_in_no_scenario(group, cause):
    message = refusal(scenario_with(group), Cells)
    assert message.startswith("gift.yaml:2:")
    assert cause in message
