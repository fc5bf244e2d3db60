"""Paths, includes, the export and the list of changed settings reach powers and actions."""

import json

import jsonschema
import pytest
import yaml

from sim.scenario.cells import Cells
from sim.scenario.export import resolved
from sim.scenario.schema.file import json_schema
from sim.scenario.settings import changed_settings
from tests.support import refusal, write

DUNGEON = yaml.safe_load("""\
statuses:
  poisoned: {until: hits > 0, effects: {trigger: turn_end, when: hits == 0, wound: 1}}
  blessed: {turns: 1, effects: {bonus_dice: +1D}, notes: From the temple}
specialties:
  venom: {trigger: wild, to: target, give: poisoned}
  drain: {trigger: turn_end, to: target, add: {it.mana: -1}}
  sneak: {bonus_dice: +2D, when: target.attacking and not target.attacks_me}
  hunter: [{companion: hound}, {armor: 1, when: {wounded: true}}]
  falconer: {companion: hawk}
combatants:
  Sable: {dice: 3, specialties: [venom, sneak], traits: drain, rank: back, notes: {age: 19}}
  Wren: {dice: 3, specialties: hunter, target: weakest}
  hound: {dice: 1}
  hawk: {dice: 1}
  witch: {dice: 2, counters: {mana: 3}}
  goblin: {dice: 2}
  woken: {like: goblin, arrives: noise > 0}
adventure:
  heroes: [Sable, Wren]
  counters: {noise: 0}
  tactics: {heroes: {order: shuffled}}
  powers:
    wake: {trigger: after_fight, to: fallen, heal: 1}
    pray: {trigger: before_fight, uses: 1, give: blessed}
  steps:
    - {name: Door, task: {tags: force, tries: 3}, failure: {add: {noise: 1}}}
    - {foes: {goblin: 1, woken: 1}}
    - {retreat: true, when: hero_dice < 3}
""")
CAMPAIGN = yaml.safe_load("""\
define: {level: 2, shaken: dice * 2 <= rating}
statuses:
  soaked: {turns: 1d3, effects: [damp, {vulnerable: cold}]}
specialties:
  damp: {with: {dice: 1}, bonus_dice: -$dice}
  chant:
    {trigger: action, uses: level, use_when: shaken, to: enemies, table: d6, set: {it.zeal: 0},
     rows: {1..4: {give: soaked}, 5..: {wound: 1, deals: cold}}, then: {summon: {crab: 1d2}}}
combatants:
  monk: {dice: level + 1, specialties: chant, counters: {zeal: 1}, weapon: {reach: true}}
  crab: {dice: 1, immune: true}
  eel: {dice: party_size, resists: [cold, acid]}
adventure:
  heroes: monk
  steps:
    - {table: d4, rows: {1..2: {foes: {eel: 1d3}, under: {heroes: soaked}}, 4: {rest: 1}}}
    - choose:
        - {do: {wound: 1, unless: it.saves(swim)}, repeat: 2, until: d2 == 1}
        - steps: [{foes: eel, allies: crab, win_when: turn == 3, failure: []}]
    - {rest: full, refresh: true, only: it.shaken}
""")
ACTION = yaml.safe_load("""\
personae: {Aiko: {lore: 4, craft: 2}}
action:
  persona: Aiko
  counters: {progress: 0}
  steps:
    - {roll: lore, keep: craft, set: {progress: total}}
    - {repeat: 2, when: progress < 14, steps: {roll: 3, keep: 1, set: {progress: progress + total}}}
  success: progress >= 14
""")


@pytest.mark.parametrize(
    "scenario", [DUNGEON, CAMPAIGN, ACTION], ids=["dungeon", "campaign", "action"]
)
def test_the_export_has_the_same_plan_and_fits_the_schema(scenario):
    cell = Cells(scenario).first
    exported = json.loads(json.dumps(resolved(cell)))
    assert Cells(exported).first.plan == cell.plan
    validator = jsonschema.Draft202012Validator(json_schema())
    validator.validate(scenario)
    validator.validate(exported)


@pytest.mark.parametrize(
    ("scenario", "path", "old", "new"),
    [
        (DUNGEON, "statuses.blessed.effects.bonus_dice", "1", "-1"),
        (DUNGEON, "statuses.blessed.turns", "1", "2"),
        (DUNGEON, "statuses.poisoned.effects.when", "hits == 0", "hits - 1 < 0"),
        (DUNGEON, "specialties.venom.uses", None, "1"),
        (DUNGEON, 'specialties.drain.add."it.mana"', "-1", "1"),
        (DUNGEON, "specialties.hunter.2.armor", "1", "dice"),
        (DUNGEON, "combatants.Wren.counters.mana", None, "2"),
        (DUNGEON, "combatants.Wren.rank", "front", "back"),
        (DUNGEON, "combatants.woken.arrives", "noise > 0", "turn > 2"),
        (DUNGEON, "adventure.counters.noise", "0", "1"),
        (DUNGEON, "adventure.powers.wake.heal", "1", "2"),
        (DUNGEON, "adventure.tactics.heroes.order", "shuffled", "listed"),
        (DUNGEON, "adventure.steps.1.task.tries", "3", "2"),
        (DUNGEON, "adventure.steps.1.failure.wound", None, "1"),
        (DUNGEON, "adventure.steps.1.success.heal", None, "1"),
        (DUNGEON, "adventure.steps.3.when", "hero_dice < 3", "hero_dice < 4"),
        (CAMPAIGN, "define.level", "2", "3"),
        (CAMPAIGN, "statuses.soaked.turns", "1d3", "2"),
        (CAMPAIGN, 'specialties.chant.rows."5..".wound', "1", "1d2"),
        (CAMPAIGN, "specialties.chant.then.summon.crab", "1d2", "2"),
        (CAMPAIGN, "specialties.chant.use_when", "shaken", "fights_left == 0"),
        (CAMPAIGN, "combatants.monk.weapon.reach", "true", "false"),
        (CAMPAIGN, 'adventure.steps.1.rows."1..2".foes.eel', "1d3", "heroes"),
        (CAMPAIGN, "adventure.steps.2.choose.1.do.wound", "1", "2"),
        (CAMPAIGN, "adventure.steps.2.choose.2.steps.1.win_when", "turn == 3", "turn == 4"),
        (ACTION, "action.counters.progress", "0", "-2"),
        (ACTION, "action.steps.2.steps.1.set.progress", "progress + total", "progress - total"),
    ],
)
def test_a_path_changes_the_plan_and_is_listed_by_the_same_name(scenario, path, old, new):
    before, after = Cells(scenario), Cells(scenario, set={path: new})
    assert before.first.plan != after.first.plan
    assert changed_settings(before, after) == [(path, old, new)]
    assert Cells(scenario, sweep={path: [new]}).first.plan == after.first.plan


def test_a_row_needs_no_quotes():
    paths = ("adventure.steps.1.rows.1..2.foes.eel", 'adventure.steps.1.rows."1..2".foes.eel')
    bare, in_quotes = (Cells(CAMPAIGN, set={path: 2}).first.plan for path in paths)
    assert bare == in_quotes


def test_a_counter_of_the_recipient_needs_no_quotes():
    paths = ("specialties.drain.add.it.mana", 'specialties.drain.add."it.mana"')
    bare, in_quotes = (Cells(DUNGEON, set={path: 2}).first.plan for path in paths)
    assert bare == in_quotes


@pytest.mark.parametrize(
    ("scenario", "change", "cause"),
    [
        (DUNGEON, "specialties.hunter.armor=2", "say which, as in specialties.hunter.1"),
        (DUNGEON, "statuses.blesed.turns=2", "did you mean 'blessed'?"),
        (DUNGEON, "adventure.counters.nose=2", "did you mean 'noise'?"),
        (DUNGEON, "adventure.steps.rest=2", "numbered from 1"),
        (DUNGEON, "specialties.sneak={armor: min(dice, 2)}", 'in quotes: "min(dice, 2)"'),
        (CAMPAIGN, "define.levle=2", "did you mean 'level'?"),
        (CAMPAIGN, "combatants.crab.dice=+1D", "would replace the value, not add to it"),
        (ACTION, "action.counters.progres=2", "did you mean 'progress'?"),
    ],
)
def test_a_slip_in_a_path(scenario, change, cause):
    assert cause in refusal(scenario, Cells, set=change)


def test_the_order_of_powers_and_of_statuses_is_a_setting():
    def backwards(entries):
        return dict(reversed(entries.items()))

    adventure = DUNGEON["adventure"] | {"powers": backwards(DUNGEON["adventure"]["powers"])}
    other = DUNGEON | {"statuses": backwards(DUNGEON["statuses"]), "adventure": adventure}
    assert changed_settings(Cells(DUNGEON), Cells(other)) == [
        ("statuses", "[poisoned, blessed]", "[blessed, poisoned]"),
        ("adventure.powers", "[wake, pray]", "[pray, wake]"),
    ]


@pytest.mark.parametrize("holder", ["combatants.Sable", "specialties.venom", "statuses.blessed"])
def test_notes_change_no_plan_and_are_no_setting(holder):
    before, after = Cells(DUNGEON), Cells(DUNGEON, set={f"{holder}.notes": {"file": "a, b"}})
    assert before.first.plan == after.first.plan
    assert changed_settings(before, after) == []


def test_statuses_are_included():
    write("lib.yaml", json.dumps({"statuses": DUNGEON["statuses"]}))
    rest = {key: value for key, value in DUNGEON.items() if key != "statuses"}
    assert Cells(rest | {"include": "lib.yaml"}).first.plan == Cells(DUNGEON).first.plan
