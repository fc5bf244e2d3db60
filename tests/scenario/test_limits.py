"""Each limit in the manual is the limit in the code: its value loads, and one more is refused."""

import io
import re
import zipfile

import pytest

import sim
from sim.catalog import STUDIES
from sim.engine.oracle.compile import programs, recording
from sim.execution.options import read_options
from sim.scenario.cells import Cells
from sim.scenario.planning import checking
from sim.scenario.planning.builds import Lineup
from sim.scenario.syntax import limits
from tests.support import HERO, ROOT, fight, refusal, write
from tests.workbooks import xlsx

MANUAL = (ROOT / "docs/scenarios.md").read_text(encoding="utf-8").partition("## Limits")[2]
STATED = {
    label: int(number.replace(",", ""))
    for label, number in re.findall(r"^\| (.*) \| ([\d,]+) \|$", MANUAL, re.MULTILINE)
}
ROLL = {"roll": 2, "keep": 1}
HEAL = {"trigger": "after_fight", "heal": 1}


def named(count, value):
    return {f"n{number}": value for number in range(count)}


def with_groups(groups, **sections):
    return Cells(fight(HERO | {"specialties": "s"}, specialties={"s": groups}, **sections))


def pool(**keys):
    return Cells({"pool": keys if "dice" in keys else ROLL | keys})


def action(success=1, **step):
    return Cells({"action": {"counters": {"n": 0}, "steps": step or ROLL, "success": success}})


def adventure(steps, **keys):
    cast = fight()["combatants"]
    return Cells({"combatants": cast, "adventure": {"heroes": "hero", "steps": steps, **keys}})


def hits(count):
    """Heroes who could roll 1,000 hits or 100, and one whose bonus dice make up the rest."""
    strong, rest = divmod(count - 200, 1000)
    cast = {
        "strong": {"dice": 100, "specialties": "s"},
        "weak": {"dice": 100},
        "last": {"dice": 100, "specialties": "more"},
    }
    specialties = {"s": {"faces": {1: ["hit"] * 10}}, "more": [{"bonus_dice": 1}] * (rest % 100)}
    heroes = {"strong": strong, "weak": rest // 100 + 1, "last": 1}
    specialties["more"].append({"armor": 1})
    question = {"heroes": heroes, "foes": "weak"}
    return Cells({"specialties": specialties, "combatants": cast, "fight": question})


def builds(count, opponents=1):
    cast = {f"foe{number}": {"dice": 1} for number in range(opponents)}
    scenario = {
        "combatants": {"hero": HERO, **cast},
        "fight": {"heroes": "hero", "foes": "foe0"},
        "builds": {"for": "hero", "named": named(count, {}), "against": list(cast)},
    }
    return Lineup(Cells(scenario))


def summoning(counts):
    """Each of a chain of combatants summons the next, by naming it so many times."""
    cast = {f"n{k}": {"dice": 1, "specialties": f"n{k}"} for k in range(len(counts))}
    calls = {
        f"n{k}": [
            {"trigger": "falls", "when": 0, "summon": [f"n{k + 1}"] * min(count - done, 100)}
            for done in range(0, count, 100)
        ]
        for k, count in enumerate(counts)
    }
    cast |= {f"n{len(counts)}": {"dice": 1}, "hero": HERO}
    question = {"heroes": "hero", "foes": "n0"}
    return Cells({"specialties": calls, "combatants": cast, "fight": question})


def nested(depth):
    return {"foes": "foe"} if not depth else {"steps": [nested(depth - 1)]}


def terms(count):
    """A definition of 199 terms counts as 200 with its name, and each + as one more."""
    wholes, rest = divmod(count + 1, 201)
    parts = ["long"] * wholes + ["dice"] * (rest // 2 - rest % 2) + ["(not dice)"] * (rest % 2)
    define = {"long": "+".join(["hits"] * 100), "whole": "+".join(parts).replace("dice", "won")}
    return Cells(fight(define=define))


def rounded_up(total, divisor):
    return -(-total // divisor)


def file(text):
    return Cells(write("limit.yaml", "pool: 7k4\n" + text))


def chain_of_includes(count):
    for number in range(count):
        write(f"{number}.yaml", f"include: {number + 1}.yaml")
    write(f"{count}.yaml", "pool: 7k4")
    return Cells("0.yaml")


def cells(count):
    sides = next(size for size in range(1000, 1, -1) if count % size == 0)
    sweep = {"pool.modifier": f"1..{sides}", "pool.difficulty": f"1..{count // sides}"}
    return Cells({"pool": ROLL}, sweep=sweep)


def values(count):
    """The file has 7 values besides the items of its two lists, and each alias is 1,000."""
    aliases, rest = divmod(count - 7 - 999, 1000)
    return file(f"x-a: &a [{'1,' * 999}]\nx-b: [{'*a,' * aliases}{'1,' * rest}]")


def workbook(size):
    content = io.BytesIO(xlsx({"Beasts": [["name", "dice"]]}))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("picture", bytes(size - sum(p.file_size for p in archive.infolist())))
    return file(f"include: {write('b.xlsx', content.getvalue())}")


# For each row of the manual: its constant, if it has one, and what loads something of a size.
ATTEMPTS = {
    "Combatants on a side": ("COMBATANTS", lambda n: Cells(fight(foes=n))),
    "Dice of a combatant": ("DICE", lambda n: Cells(fight({"dice": n}))),
    "Armor of a combatant": (None, lambda n: Cells(fight(HERO | {"armor": n}))),
    "Hits that a side could roll in one turn": ("HITS", hits),
    "Groups of effects on a combatant": ("GROUPS", lambda n: with_groups([{"armor": 1}] * n)),
    "Powers in the rows and `then` of one power": (
        "FOLLOWERS",
        lambda n: with_groups(HEAL | {"then": [{"heal": 1}] * n}),
    ),
    "Summons in the powers of one combatant and its summoned": (
        "SUMMONS",
        lambda n: summoning([n]),
    ),
    "Summoners in a chain": ("SUMMON_DEPTH", lambda n: summoning([1] * n)),
    "Levels of steps inside a step": ("STEP_DEPTH", lambda n: adventure([nested(n)])),
    "Definitions": ("DEFINITIONS", lambda n: Cells(fight(define=named(n, 1)))),
    "Terms of a formula, with its definitions written out": ("FORMULA_TERMS", terms),
    "Plain dice in one term": ("PLAIN_DICE", lambda n: with_groups(HEAL | {"heal": f"{n}d2"})),
    "Sides of a plain die": ("PLAIN_SIDES", lambda n: with_groups(HEAL | {"heal": f"d{n}"})),
    "Groups of effects in a status": (
        "GROUPS",
        lambda n: Cells(fight(statuses={"s": {"effects": [{"armor": 1}] * n}})),
    ),
    "Powers of the party, or after a try at a task": (
        "GROUPS",
        lambda n: adventure({"task": {}, "failure": [{"wound": 1}] * n}, powers=named(n, HEAL)),
    ),
    "Counters of a combatant, or of the party": (
        "GROUPS",
        lambda n: Cells(fight(HERO | {"counters": named(n, 1)})),
    ),
    "Value of a counter": ("COUNTER", lambda n: Cells(fight(HERO | {"counters": {"mana": n}}))),
    "Statuses": ("STATUSES", lambda n: Cells(fight(statuses=named(n, {"turns": 1})))),
    "Repeats of a power or a step": ("REPEATS", lambda n: with_groups(HEAL | {"repeat": n})),
    "Tries at a task step": ("TRIES", lambda n: adventure({"task": {"tries": n}})),
    "Bonus dice of a group, up or down": (None, lambda n: with_groups({"bonus_dice": n})),
    "Armor of a group, up or down": (None, lambda n: with_groups({"armor": n})),
    "Toughness of a group": (None, lambda n: with_groups({"toughness": n})),
    "Uses of a specialty or of healing": (
        "USES",
        lambda n: with_groups({"wild": "hit", "uses": n}),
    ),
    "Faces of the die": (None, lambda n: Cells(fight(rules={"faces": ["hit"] * n}))),
    "Symbols on a face": ("SYMBOLS", lambda n: with_groups({"faces": {1: ["hit"] * n}})),
    "Turns of a fight": ("TURNS", lambda n: Cells(fight(rules={"max_turns": n}))),
    "Steps of an adventure, nested ones included": (
        "STEPS",
        lambda n: adventure([{"foes": "foe"}] * n),
    ),
    "Dice in a pool": ("POOL_DICE", lambda n: pool(dice=f"{n}d6")),
    "Sides of a pool's die": ("SIDES", lambda n: pool(dice=f"1d{n}")),
    "Size of a modifier": ("MODIFIER", lambda n: pool(modifier=n)),
    "Size of a difficulty": ("TOTAL", lambda n: pool(difficulty=n)),
    "Size of a roll's total": ("ROLL_TOTAL", lambda n: pool(dice=f"1d999*10000+{n - 9_990_000}")),
    "Characters of dice notation": (
        "NOTATION_LENGTH",
        lambda n: pool(dice="1d6+" + "1".rjust(n - 4)),
    ),
    "Points of kegare, or helpers": ("KEGARE", lambda n: pool(difficulty=9, kegare=n, helpers=n)),
    "Degrees of success": ("DEGREES", lambda n: pool(degrees={f"d{k}": k for k in range(n)})),
    "A pool's `rolls`": ("ROLLS", lambda n: pool(difficulty=9, rolls=n)),
    "Rolls that an action could make": (
        "ACTION_ROLLS",
        lambda n: action(steps=[ROLL, ROLL | {"repeat": n - 1}]),
    ),
    "Characters in a formula": ("FORMULA_LENGTH", lambda n: action("n >" + "1".rjust(n - 3))),
    "Levels of brackets in a formula": ("FORMULA_DEPTH", lambda n: action("(" * n + "n" + ")" * n)),
    "Cells of a sweep": ("CELLS", cells),
    "Trials of a cell": (
        "TRIALS",
        lambda n: read_options(STUDIES["run"], trials=n),
    ),
    "Builds in a comparison": ("BUILDS", builds),
    "Builds × opponents": ("MATCHUPS", lambda n: builds(400, rounded_up(n, 400))),
    "Builds × builds × opponents": ("BUILD_PAIRS", lambda n: builds(1000, rounded_up(n, 1000**2))),
    "Bytes in a file": ("FILE_BYTES", lambda n: file("#" * (n - 10))),
    "Bytes in a workbook, unpacked": ("UNPACKED_BYTES", workbook),
    "Levels of nesting": ("NESTING", lambda n: file("x-a: " + "[" * n + "]" * n)),
    "Values in a file, with aliases expanded": ("VALUES", values),
    "Included files": ("INCLUDES", chain_of_includes),
    "Characters in a name": ("NAME_LENGTH", lambda n: file("name: " + "x" * n)),
}
SETUP = "Steps of arithmetic that a question is traced into"


def test_the_manual_states_every_limit_of_the_code():
    constants = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert STATED.keys() == {*ATTEMPTS, SETUP}
    assert STATED[SETUP] == constants.pop("SETUP")
    assert {name: STATED[label] for label, (name, _) in ATTEMPTS.items() if name} == constants


@pytest.mark.slow
@pytest.mark.parametrize("label", ATTEMPTS)
def test_at_and_just_past_a_limit(label):
    attempt, most = ATTEMPTS[label][1], STATED[label]
    attempt(most)
    with pytest.raises(sim.ScenarioError, match=r"limit|2 to 20 faces"):
        attempt(most + 1)


def test_the_limit_on_tracing(monkeypatch):
    """No scenario comes to exactly the real limit, and tracing that far takes seconds."""
    for module in (programs, recording):
        monkeypatch.setattr(module, "MOST_STEPS", 1000)
    shuffled = {"tactics": {"heroes": {"order": "shuffled", "target": "weakest"}}}
    Cells(fight(how=shuffled))
    assert "limit of 1,000 steps" in refusal(fight(heroes=71, foes=73, how=shuffled), Cells)


def army(count):
    mend = {"trigger": "action", "to": "side", "up_to": 1, "heal": 1}
    bolt = {"trigger": "wild", "to": "enemies", "up_to": 2, "wound": 1}
    hero, foe = HERO | {"specialties": "mend"}, HERO | {"specialties": "bolt"}
    return fight(hero, foe, count, count, specialties={"mend": mend, "bolt": bolt})


@pytest.mark.slow
def test_an_army_with_powers_is_refused_without_tracing_it(monkeypatch):
    monkeypatch.setattr(checking, "programs_for", lambda *_, **__: pytest.fail("it was traced"))
    sides = {"heroes": {"Odo": 100, "Wren": 100}, "foes": {"ghoul": 100, "goblin_shaman": 100}}
    warrens = {"include": str(ROOT / "scenarios/goblin-warrens.yaml"), "fight": sides}
    assert "limit of 2,000,000 steps" in refusal(warrens, Cells)


@pytest.mark.slow
def test_the_size_that_is_foreseen_is_about_the_real_one(monkeypatch):
    monkeypatch.setattr(checking, "_CROWD", 4)
    monkeypatch.setattr(checking, "_UNIT", 2)
    plan = Cells(army(16)).first.plan
    real = checking._traced_steps(plan)
    assert 0.8 < checking._least_steps(plan, plan.fights[0]) / real < 1.05


LAUGHS = "x-0: &a0 [ha, ha]\n" + "".join(
    f"x-{k}: &a{k} [*a{k - 1}, *a{k - 1}]\n" for k in range(1, 35)
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", LAUGHS),
        ("a.yaml", "name: " + "[" * 500),
        ("a.yaml", "pool: {roll: 0, keep: 600}"),
        ("a.yaml", "pool: 7k4\nsweep: {pool.difficulty: 1..999999999999}"),
        ("a.csv", "name,dice" + ",x" * 1000 + ("\norc,3" + ",x" * 1000) * 300),
    ],
    ids=["aliases", "nesting", "dice that keeping adds", "a range", "a table"],
)
def test_what_would_grow_far_past_a_limit(name, text):
    assert "limit" in refusal(write(name, text), Cells)
