"""Definitions, counts, chance, wards and steps: how they are planned, and what is refused."""

import random

import pytest
import yaml

import sim
from sim.engine.ir.formula import names_in
from sim.scenario.cells import Cells
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.variants import variants_of
from sim.scenario.schema.meanings import BUILT_IN_NAMES, Glossary
from sim.scenario.schema.sites import Site
from tests.support import exact, refusal, write


def scenario(gift="{armor: 1}", hero="", fight="", more=""):
    return yaml.safe_load(f"""
        define: {{hurt: dice * 2 <= rating, level: 3, mob: "count(allies, it.dice < dice)"}}
        statuses: {{held: {{until: giver.dice == 0}}, slow: {{turns: 1d4}}}}
        specialties: {{gift: {gift}}}
        combatants:
          hero: {{dice: 3, specialties: gift, counters: {{mana: 1}}, {hero}}}
          imp: {{dice: 1}}
        fight: {{heroes: {{hero: 2}}, foes: imp, {fight}}}
    """) | yaml.safe_load(more or "{}")


def adventure(*steps):
    found = scenario()
    del found["fight"]
    steps = [*map(yaml.safe_load, steps), {"foes": "imp"}]
    return found | {"adventure": {"heroes": "hero", "counters": {"gold": 0}, "steps": steps}}


def plan(file, **options):
    return Cells(file, **options).first.plan


def with_condition(formula):
    return scenario(f'{{trigger: turn_end, heal: 1, when: "{formula}"}}')


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("not hurt", "not (dice * 2 <= rating)"),
        ("count(enemies, it.hurt)", "count(enemies, it.dice * 2 <= it.rating)"),
        ("dice / level % party_size", "dice / 3 % 2"),
        ("saves(Cold, fire)", "saves(fire, cold)"),
        ("D6 > 2", "1d6 > 2"),
    ],
)
def test_two_spellings_of_a_formula(short, long):
    assert plan(with_condition(short)) == plan(with_condition(long))


def test_a_subject_reaches_the_bare_names_of_a_definition():
    when = plan(with_condition("target.mob")).heroes[0].effects[0].when
    subjects = [(name.word, name.subject) for name in names_in(when)]
    assert subjects == [
        ("exists", "target"),
        ("count", "target"),
        ("dice", "each"),
        ("dice", "target"),
    ]


@pytest.mark.parametrize(
    ("text", "chance"), [("1 < d6 < 5", 3 / 6), ("1 < d6 and d6 < 5", 20 / 36)]
)
def test_a_die_between_two_comparisons_is_thrown_once(text, chance):
    trap = {"heroes": "imp", "steps": [{"when": text, "do": {"wound": 1}}]}
    found = exact({"combatants": {"imp": {"dice": 1}}, "adventure": trap})
    assert found["loss"] == pytest.approx(chance)


@pytest.mark.parametrize("name", ["matches", "source", "hits", "count"])
def test_a_counter_hides_a_built_in_name(name):
    file = scenario(f"{{bonus_dice: {name}}}")
    file["combatants"]["hero"]["counters"] = {name: 1}
    assert plan(file).heroes[0].effects[0].bonus_dice[:3] == ("counter", "", name)


def test_whole_numbers_may_be_fixed_formulas():
    fixed = scenario("{wild: hit, uses: level - 1}", "armor: level, healing: {dice: party_size}")
    assert plan(fixed) == plan(scenario("{wild: hit, uses: 2}", "armor: 3, healing: {dice: 2}"))


def test_party_size_follows_the_party_that_a_study_puts_in():
    studies = "{parties: {size: 3, from: hero}, ratings: {monsters: imp}}"
    cells = Cells(scenario(more=studies), set={"combatants.imp.dice": "2 * party_size"})
    (party,) = variants_of(cells, cells.first, "parties").each
    plans = [cells.first.plan, *party.plans, Encounters(cells, cells.first).plan(5, ["imp"])]
    assert [each.fights[0].foes[0].rating for each in plans] == [4, 6, 10]


def test_a_table_has_columns_for_the_new_keys():
    header = "name,dice,deals,immune,resists,vulnerable,weapon.reach"
    table = write("imps.csv", f'{header}\nimp,1 + party_size,fire,TRUE,"cold, acid",holy,yes\n')
    keys = {"dice": 3, "deals": "fire", "immune": True, "resists": ["acid", "cold"]}
    keys |= {"vulnerable": "holy", "weapon": {"reach": True}}
    file = scenario() | {"include": str(table)}
    del file["combatants"]["imp"]
    assert plan(file) == plan(scenario(), set={"combatants.imp": keys})


def test_a_list_of_tags_or_kinds_needs_no_brackets():
    bare, bracketed = (
        {"combatants.imp.tags": v, "combatants.imp.resists": v} for v in ("a, b", ["a", "b"])
    )
    assert plan(scenario(), set=bare) == plan(scenario(), set=bracketed)


@pytest.mark.parametrize(
    ("gift", "advice"),
    [
        ("{bonus_dice: 1, when: d6 > 3}", "let a turn_start power give a status"),
        ("{trigger: wild, heal: 'count(side, d2 == 1)'}", "a count can throw none"),
        ("{trigger: wild, heal: 'count(side, it.mob)'}", "inside another count"),
        ("{trigger: wild, heal: count(friends)}", "nobody who can be counted"),
        ("{trigger: action, heal: 1, when: count(attackers)}", "once targets are chosen"),
        ("{trigger: wild, heal: 21d6}", "1 to 20 dice"),
        ("{trigger: wild, heal: d66}", "10 * d6 + d6"),
        ("{trigger: wild, heal: dice / hurt}", "a fixed number above 0"),
        ("{trigger: wild, heal: dice / (party_size - 2)}", "a fixed number above 0"),
        ("{trigger: wild, heal: rolled(7)}", "from 1 to 6"),
        ("{trigger: wild, roll: 2d6, heal: roll_hits}", "write `roll: 2`"),
        ("{trigger: wild, heal: giver.dice}", "only in a status's effects"),
        ("{trigger: wild, to: giver, heal: 1}", "only a status has a giver"),
        ("{trigger: wild, heal: amount}", "known only in a ward"),
        ("{trigger: wild, heal: reached}", "known only in a `then`"),
        ("{trigger: wild, heal: uses_left}", "has `uses`"),
        ("{trigger: wild, heal: won}", "an adventure's steps"),
        ("{trigger: wild, heal: 1, uses: dice + 1}", "is not fixed"),
        ("{trigger: wild, heal: 1, uses: 1 - level}", "comes to -2"),
        ("{trigger: action, wound: 1}", "add `to: enemies`"),
        ("{trigger: wild, heal: 1, deals: fire}", "needs wound or hit"),
        ("{trigger: wild, then: {heal: 1}}", "needs a deed"),
        ("{trigger: wild, heal: 1, then: {heal: 1, uses: 1}}", "can't have uses"),
        ("{trigger: wild, heal: 1, then: {trigger: wild, heal: 1}}", "have no trigger"),
        ("{trigger: wild, table: d6}", "table and rows go together"),
        ("{trigger: wild, table: d6, rows: {1..3: {heal: 1}, 3: {heal: 2}}}", "overlap"),
        ("{trigger: wild, reroll: 1}", "`trigger: on_roll`"),
        ("{trigger: on_roll, heal: 1}", "reroll, add, set"),
        ("{trigger: would_fall, to: allies, heal: 1}", "its owner alone"),
        ("{trigger: would_fall, heal: hits}", "only took and what is always known"),
        ("{trigger: falls, heal: 1}", "write would_fall"),
        ("{trigger: falls, to: fallen, heal: 1}", "another trigger"),
        ("{trigger: turn_end, even_if_felled: true, when: dice == 0, heal: 1}", "would_fall"),
        ("{trigger: wild, summon: imp}", "with `most` or `uses`"),
        ("{trigger: after_fight, summon: imp}", "can summon"),
        ("{trigger: falls, summon: hero}", "their own kind: hero -> hero"),
        ("{trigger: wild, heal: 1, most: 1}", "write up_to"),
        ("{trigger: wild, set: {rating: 1}}", "only be added to"),
        ("{trigger: wild, heal: 1, must: true, use_when: wounded}", "has no choice"),
        ("{resists: fire, armor: 1}", "a group of its own"),
        ("{resists: fire, uses: 1}", "`takes: 0`"),
        ("{resists: fire, when: attacking}", "a ward may act at any moment"),
        ("{immune: true, when: amount > 1}", "a ward with takes"),
        ("{immune: [true, fire]}", "write true alone"),
        ("{takes: 0, absorbs: true}", "`to: allies`"),
        ("{hidden: true, uses: 1}", "hidden takes no uses"),
        ("{pierce: true, to: allies}", "can have recipients"),
        ("{threat: 1, when: attacks_me}", "judged first of all"),
    ],
)
def test_a_group_is_refused_with_what_to_write(gift, advice):
    assert advice in refusal(scenario(gift), Cells)


@pytest.mark.parametrize(
    ("file", "advice"),
    [
        (scenario(more="define: {a: b + 1, b: 2 * a}"), "a circle of definitions"),
        (scenario(more="define: {a: 1d6}"), "would throw again"),
        (scenario(more="define: {mana: 1}"), "is a counter too"),
        (scenario(more="define: {it: 1}"), "already means something"),
        (scenario(more="statuses: {slow: {turns: dice}}"), "plain dice, numbers"),
        (scenario(fight="under: {foes: held}"), "asks about its giver"),
        (scenario(fight="win_when: d6 == 1"), "win_when can throw none"),
        (scenario(fight="lose_when: count(allies) == 0"), "count(heroes, ...)"),
        (scenario(fight="allies: {imp: 1d3}"), "is not fixed"),
        (scenario(hero="arrives: 3"), "`arrives: turn == 3`"),
        (adventure("{foes: {imp: 2-5}}"), "write dice, such as 1d4 + 1"),
        (adventure("{wound: 1}"), "goes under `do`"),
        (adventure("{do: {wound: 1, unless: saves(luck)}}"), "write it.saves"),
        (adventure("{do: {add: {rating: 1}}}"), "write it.rating"),
        (adventure("{do: {to: self, heal: 1}}"), "write side or fallen"),
        (adventure("{task: {who: together}, failure: {wound: dice}}"), "this formula has none"),
        (adventure("{rest: 1, until: won}"), "`repeat: 5`"),
        (adventure("{rest: 1, repeat: 21}"), "limit of 20"),
        (adventure("{rest: 1, allies: imp}"), "a rest has no allies"),
        (adventure("{rows: {1: {rest: 1}}}"), "`table: d6`"),
        (adventure("{steps: " * 6 + "{rest: 1}" + "}" * 6), "limit of 5 levels"),
    ],
)
def test_a_section_is_refused_with_what_to_write(file, advice):
    assert advice in refusal(file, Cells)


def test_definitions_that_double_each_other_are_refused_at_once():
    define = {"a0": "dice"} | {f"a{k + 1}": f"a{k} + a{k}" for k in range(60)}
    assert "over the limit on size" in refusal(scenario() | {"define": define}, Cells)


def test_random_text_gets_an_answer_or_a_refusal():
    pieces = [*BUILT_IN_NAMES, *"()(),,..+-*/%<>=!$'", "<=", "==", "it.", "target.", "giver."]
    pieces += [
        "and",
        "or",
        "not",
        "min(",
        "count(",
        "d6",
        "2d6",
        "0d0",
        "²",
        "٣d٣",
        "1",
        "0",
        "x",
        "y",
    ]
    values = [
        "dice",
        "it.dice",
        "d6",
        "2",
        "0",
        "x",
        "it.y",
        "party_size",
        "saves(a)",
        "count(side)",
    ]
    glossary = Glossary({"x": "dice < y", "y": 2}, ("x", "y"), party_size=lambda: 2)
    rng, answered = random.Random(0), 0
    for _ in range(4000):
        words = [rng.choice(values)]
        for _ in range(rng.randrange(5)):
            words += [rng.choice(["+", "/", "<", "<", ">=", "and", "%"]), rng.choice(values)]
        for _ in range(rng.randrange(4)):
            words.insert(rng.randint(0, len(words)), rng.choice(pieces))
        try:
            glossary.look_up(rng.choice([" ", " ", ""]).join(words), Site(has_it=True))
            answered += 1
        except ValueError as error:
            assert "invalid literal" not in str(error) and "unpack" not in str(error)
    assert 400 < answered < 3600


RULES = """
specialties:
  spit:
    with: {wounds: 2, kind: acid}
    notes: It costs $wounds dice, and $5.
    trigger: action
    to: enemies
    deals: $kind
    wound: $wounds * (2 - it.saves($kind))
  hide: [{with: {thick: 1}, armor: $thick}, {takes: amount - $thick}]
statuses:
  burning: {with: {wounds: 1}, turns: 2, effects: {trigger: turn_end, wound: $wounds}}
"""


def with_rules(gift, status="{}"):
    file, rules = scenario(gift), yaml.safe_load(RULES)
    file["statuses"] |= rules["statuses"] | {"mine": yaml.safe_load(status)}
    return file | {"specialties": file["specialties"] | rules["specialties"]}


SPIT = "{{trigger: action, to: enemies, deals: {0}, wound: '{1} * (2 - it.saves({0}))'{2}}}"
GIVE = "{trigger: wild, to: target, give: mine}"


@pytest.mark.parametrize(
    ("short", "long"),
    [
        (["{like: spit}"], [SPIT.format("acid", 2, "")]),
        (["{like: spit, with: {wounds: 3, kind: cold}}"], [SPIT.format("cold", 3, "")]),
        (
            ["{like: Spit, with: {wounds: 1 + dice}, uses: 1}"],
            [SPIT.format("acid", "(1 + dice)", ", uses: 1")],
        ),
        (["{like: hide, with: {thick: 2}}"], ["[{armor: 2}, {takes: amount - 2}]"]),
        (["{with: {more: [a, b]}, resists: [$more, c]}"], ["{resists: [a, b, c]}"]),
        (["[hide, {wild: hit}]"], ["[{armor: 1}, {takes: amount - 1}, {wild: hit}]"]),
        (
            [GIVE, "{like: burning, with: {wounds: 2}, turns: 3}"],
            [GIVE, "{turns: 3, effects: {trigger: turn_end, wound: 2}}"],
        ),
        ([GIVE, "{effects: hide}"], [GIVE, "{effects: [{armor: 1}, {takes: amount - 1}]}"]),
    ],
)
def test_a_rule_with_other_numbers_is_as_if_written_out(short, long):
    assert plan(with_rules(*short)) == plan(with_rules(*long))


@pytest.mark.parametrize(
    ("gift", "status", "advice"),
    [
        ("{like: spat}", "{}", "did you mean 'spit'?"),
        ("{like: spit, with: {wound: 3}}", "{}", "did you mean 'wounds'?"),
        ("{like: hide, uses: 1}", "{}", "has several groups"),
        ("{like: gift}", "{}", "a name of its own"),
        ("{with: {kind: fire}, resists: $knd}", "{}", "needs a value under `with`"),
        ("{armor: $thick}", "{}", "needs a value under `with`"),
        ("{armor: 1}", "{effects: {like: spit, uses: 1}}", "can't have uses"),
    ],
)
def test_a_rule_that_is_misused(gift, status, advice):
    (problem,) = refusal(with_rules(gift, status), Cells).splitlines()
    assert advice in problem


@pytest.mark.parametrize("path", ["specialties.gift.with.wounds", "specialties.spit.with.wounds"])
def test_a_blank_is_a_setting_of_the_rule_and_of_its_heirs(path):
    file = with_rules("{like: spit}")
    assert plan(file, set={path: 5}) == plan(with_rules(SPIT.format("acid", 5, "")))
    cell = Cells(file).first
    assert cell.scenario.reads.of([cell.plan]).touches(tuple(path.split(".")))
    assert cell.scenario.specialties["gift"][0].notes == "It costs 2 dice, and $5."


def test_the_standard_rules_are_found_from_any_folder():
    file = scenario("{like: breath, with: {wounds: 3, kind: cold}}") | {"include": "standard"}
    assert "cold" in plan(file).heroes[0].effects[0].power.deals
    assert sim.run(file, trials=100).summary["win"].item() > 0.9
