"""The library's sample game does what its rules say, shown with typed dice."""

import pytest
import yaml

import sim
from sim.scenario.cells import Cells
from tests.support import AS_LISTED, EXAMPLES, exact

GAME = EXAMPLES / "library" / "warrens"
LIBRARY = [str(GAME / "heroes.yaml"), str(GAME / "bestiary.yaml")]
DUNGEON = EXAMPLES / "goblin-warrens.yaml"
EXTRAS = {
    "man": {"dice": 3},
    "hurt": {"dice": 3, "wounds": 2},
    "brute": {"dice": 3, "armor": 1},
    "imp": {"dice": 1},
}


def scenario(heroes, foes, **combatants):
    fight = {"heroes": heroes, "foes": foes, "tactics": AS_LISTED}
    return {"include": LIBRARY, "combatants": EXTRAS | combatants, "fight": fight}


def hero(*specialties, **keys):
    return {"dice": 3, "specialties": list(specialties), **keys}


def play(heroes, foes, dice, **combatants):
    """The replay refuses typed dice unless everyone is given just as many as it rolls."""
    return sim.replay(scenario(heroes, foes, **combatants), dice=dice)


def left(story):
    return list(story.turns[-1].dice_left.values())


# Each claim has a sheet for `hero`, the two sides, typed dice, and everyone's dice at the end.
SPECIALTIES = {
    "shield wall turns wilds into defends":
        (hero("shield_wall", armor=3, tags="shield"), "hero", "man", "1 1 1 / 4 4 4", [3, 3]),
    "shield wall needs a shield":
        (hero("shield_wall", armor=3), "hero", "man", "1 1 1 / 4 4 4", [0, 3]),
    "cleave carries left-over hits on":
        (hero("cleave"), "hero", ["imp", "brute"], "4 4 4 / 1 / 1 1 1", [3, 0, 1]),
    "a falling fighter still cleaves":
        (hero("cleave"), "hero", ["imp", "man"], "4 4 4 / 1 / 4 4 4", [0, 0, 1]),
    "the second foe defends against a cleave":
        (hero("cleave"), "hero", ["imp", "brute"], "4 4 4 / 1 / 2 2 1", [3, 0, 2]),
    "bodyguard lends only the defends that it can spare":
        (hero("bodyguard", armor=2), ["hero", "man"], {"man": 2},
         "2 2 2 / 1 1 1 / 4 1 1 / 4 4 1", [3, 2, 3, 3]),
    "inspire gives allies a die for one turn":
        (hero("inspire"), ["hero", "imp"], "man", "1 1 1 / 4 4 / 1 1 1; 1 1 1 / 1 / 1", [3, 1, 1]),
    "magic missile ignores armor, and counts once":
        (hero("magic_missile"), "hero", "brute", "4 4 1 / 2 2 2", [3, 1]),
    "fireball strikes three foes, once":
        (hero("fireball"), "hero", {"man": 4},
         "4 4 1 / 1 1 1 / 1 1 1 / 1 1 1 / 1 1 1; 4 1 1 / 1 / 1 / 1 / 1 1 1", [3, 0, 1, 1, 3]),
    "sleep spares the undead":
        (hero("sleep"), "hero", ["skeleton", "imp"], "4 4 4 / 1 1 / 1; 1 1 1 / 4 1 / 4", [2, 2, 1]),
    "a wound wakes a sleeper":
        (hero("sleep"), "hero", "wolf", "4 1 1 / 1 1; 4 1 1 / 4 4; 1 1 1 / 4", [2, 1]),
    "mage shield is armor 2 with wilds as defends":
        (hero("mage_shield"), "hero", "man", "1 1 2 / 4 4 4", [2, 3]),
    "entangle stops the next turn's hits only":
        (hero("entangle"), "hero", "man", "1 2 2 / 1 1 1; 2 2 2 / 4 4 4; 2 2 2 / 4 1 1", [2, 3]),
    "healing touch restores a die for each hit, and is no attack":
        (hero("healing_touch"), ["hero", "hurt"], "man", "4 4 1 / 1 / 1 1 1", [3, 3, 3]),
    "bless reaches one ally for each wild":
        (hero("bless"), ["hero", {"imp": 2}], "man",
         "1 2 2 / 1 / 1 / 1 1 1; 2 2 2 / 4 4 / 1 / 1 1 1", [3, 1, 1, 1]),
    "turn undead adds a die and reads wilds":
        (hero("turn_undead"), "hero", "zombie", "1 1 2 2 / 1 1 1", [3, 1]),
    "sneak attack needs a foe who attacks another":
        (hero("sneak_attack"), ["man", "hero"], "brute", "1 1 1 / 4 4 1 1 1 / 1 1 1", [3, 3, 1]),
    "sneak attack fails face to face":
        (hero("sneak_attack"), "hero", "man", "4 1 1 / 1 1 1", [3, 2]),
    "dodge goes beyond armor":
        (hero("dodge", armor=1), "hero", "man", "1 1 2 / 4 4 4", [3, 3]),
    "dirty trick costs the target a die next turn":
        (hero("dirty_trick"), "hero", "man", "1 1 2 / 1 1 1; 2 2 2 / 4 4; 2 / 1 1 1", [1, 3]),
    "lucky rerolls a roll without a hit, once, and the new faces count in full":
        (hero("lucky", armor=1), "hero", "man", "1 1 1 / 4 1 1 / 5 6 2; 1 1 1 / 1", [3, 1]),
    "stealth on two successes costs the monsters their first turn":
        (hero("stealth"), "hero", "man", "4 4 1; 1 1 1 / 4 4 4; 1 1 1 / 4 1 1", [2, 3]),
    "one success is no surprise":
        (hero("stealth"), "hero", "man", "4 1 1; 1 1 1 / 4 4 1", [1, 3]),
    "nobody else attacks during a first shot, but its target defends":
        (hero("first_shot", weapon="ranged"), ["hero", "man"], "brute",
         "4 4 1 / 4 4 4 / 4 4 2; 1 1 1 / 4 1 1 / 4 1", [2, 3, 1]),
    "surprise outlasts a first shot":
        (hero("first_shot", "stealth", weapon="ranged"), "hero", "man",
         "4 4 1; 1 1 1 / 4 4 4; 1 1 1 / 4 4 4; 1 1 1 / 4 1 1", [2, 3]),
    "volley shares out the hits that its target doesn't need":
        (hero("volley"), "hero", ["imp", {"man": 3}],
         "4 4 4 / 1 / 1 1 1 / 1 1 1 / 1 1 1", [3, 0, 2, 2, 3]),
    "an animal companion fights with one die":
        (hero("animal_companion"), "hero", "man", "1 1 1 / 4 / 1 1 1", [3, 1, 2]),
    "a human has one potion":
        (hero("human", wounds=2, counters={"flasks": 1}), "hero", "man",
         "4 / 1 1 1; 1 1 1 / 4 4 1; 4 / 1 1 1", [1, 2]),
}  # fmt: skip

MONSTERS = {
    "rats that outnumber the heroes roll a die more":
        ({}, "man", {"giant_rat": 2}, "4 1 1 / 4 1 / 1 1; 1 1 / 1", [2, 0, 1]),
    "only rats count toward a pack":
        ({}, "man", ["giant_rat", "imp"], "1 1 1 / 4 / 1", [2, 1, 1]),
    "a kobold shoots the back rank, which melee can't reach":
        ({}, ["man", "Mira"], ["kobold", {"imp": 1}], "1 1 1 / 1 1 1 / 4 / 4", [2, 2, 1, 1]),
    "a goblin flees without a success when half are down":
        ({}, "man", {"goblin": 2}, "4 4 1 / 1 1 / 1 1; 1 3 / 1 1 1", [3, 0, 0]),
    "a goblin with a success stays, and isn't tested again":
        ({}, "man", {"goblin": 2}, "4 4 1 / 1 1 / 1 1; 1 4 / 1 1 1 / 1 1; 1 1 1 / 1 1", [3, 0, 2]),
    "a goblin notices a fall to cleave before it can strike again":
        (hero("cleave"), "hero", [{"imp": 2}, "goblin"], "4 4 1 / 1 / 1 / 1 1; 1 3 / 1 1 1",
         [3, 0, 0, 0]),
    "goblins are tested when their leader falls":
        (hero(weapon="ranged"), "hero", ["goblin_shaman", {"goblin": 2}],
         "4 4 1 / 2 2 / 1 1 / 1 1; 1 1 / 4 1 / 1 1 1 / 1 1", [3, 0, 0, 2]),
    "arrows do a skeleton one hit at most":
        (hero(weapon="ranged", deals="arrow"), "hero", "skeleton", "4 4 4 / 1 1", [3, 1]),
    "a wounded zombie rolls all its dice":
        ({}, "man", "zombie", "4 4 1 / 1 1 1; 1 1 1 / 4 4 1", [1, 1]),
    "wolves on one hero roll a die more":
        ({}, "man", {"wolf": 2}, "1 1 1 / 4 1 1 / 4 1 1", [1, 2, 2]),
    "a wolf gains nothing from an attacker that is no wolf":
        ({}, "man", ["wolf", "imp"], "1 1 1 / 4 1 / 4", [1, 2, 1]),
    "poison costs a die each turn until a success":
        ({}, "man", "giant_spider",
         "1 1 1 / 1 2 2; 1 1 1 / 2 2 2; 4 1 / 2 2 2; 1 1 / 2 2 2", [2, 3]),
    "a ghoul's wound and wild paralyse for a turn":
        ({}, "man", "ghoul", "1 1 1 / 4 1 2; 4 4 / 2 2 2; 4 1 / 2 2 2", [2, 2]),
    "a falling ghoul still paralyses":
        ({}, "man", ["ghoul", "imp"], "4 4 4 / 4 1 2 / 1; 4 4 / 1", [2, 0, 1]),
    "a ghoul's wild alone does nothing":
        ({}, "man", "ghoul", "1 1 1 / 1 2 2; 4 4 1 / 2 2 2", [3, 1]),
    "a shaman heals a goblin one die":
        ({"like": "goblin", "dice": 3, "wounds": 2}, "man", ["hero", "goblin_shaman"],
         "1 1 1 / 1 / 1 1", [3, 2, 2]),
    "a troll regains a die between turns":
        ({}, "man", "troll", "4 4 1 / 1 1 1 1 1", [3, 4]),
    "a torch stops that for one turn":
        (hero(deals="fire"), "hero", "troll",
         "4 4 1 / 1 1 1 1 1; 1 1 1 / 1 1 1", [3, 4]),
    "so does a fireball":
        (hero("fireball"), "hero", ["troll", {"imp": 2}],
         "4 4 1 / 1 1 1 1 1 / 1 / 1", [3, 3, 0, 0]),
    "a wraith takes half of plain hits":
        ({}, "man", "wraith", "4 4 1 / 1 1 1 1", [3, 3]),
    "a wraith takes magic in full, and regains a die when it wounds":
        (hero(deals="magic"), "hero", "wraith", "4 4 4 / 4 1 1 1", [2, 2]),
    "a blade splits off a small ooze, which fights on its own":
        (hero(deals="blade"), "hero", "ooze", "4 4 1 / 2 2 2 2; 1 1 1 / 2 2 / 4",
         [2, 2, 1, 0, 0]),
    "an ooze corrodes armor again and again":
        (hero(armor=3), "hero", "ooze",
         "1 1 1 / 1 2 2 2; 1 1 1 / 1 2 2 2; 2 2 2 / 4 4 4 2", [1, 4]),
    "a dragon breathes on two wilds":
        ({}, {"man": 2}, "young_dragon", "1 1 1 / 1 1 1 / 1 1 4 4 2 2 2", [1, 1, 7]),
    "a dragon breathes in turn 3":
        ({}, {"man": 2}, "young_dragon",
         "; ".join(["1 1 1 / 1 1 1 / 2 2 2 2 2 2 2", "1 1 1 / 1 1 1 / 1 4 2 2 2 2 2",
                    "1 1 / 1 1 1 / 4 2 2 2 2 2 2"]), [1, 2, 7]),
}  # fmt: skip
CLAIMS = SPECIALTIES | MONSTERS


@pytest.mark.parametrize("claim", CLAIMS)
def test_in_a_fight(claim):
    sheet, heroes, foes, dice, expected = CLAIMS[claim]
    assert left(play(heroes, foes, dice, hero=sheet or hero())) == expected


@pytest.mark.parametrize(
    ("sheet", "dice", "regained"),
    [
        (hero("herb_lore"), "; 4 4 4", 1),
        (hero("herb_lore"), "; 1 2 3", 0),
        (hero("elf"), "", 2),
        (hero("halfling"), "", 1),
        (hero("dwarf"), "", 0),
        (hero("dwarf", wounds=2, tags="dwarf"), "; 4 1 5", 2),
    ],
)
def test_remedies_after_a_fight(sheet, dice, regained):
    own = 3 - sheet.get("wounds", 0)
    story = play(["hero", "hurt"], "imp", f"{'4 ' * own}/ 1 / 1{dice}", hero=sheet)
    assert story.measures["hero_dice_left"] == own + 1 + regained


@pytest.mark.parametrize(("race", "dice_left"), [("halfling", 3), ("elf", 2)])
def test_poison_outlasts_its_fight_unless_a_salve_cures_it(race, dice_left):
    adventure = {"heroes": "hero", "steps": [{"foes": "giant_spider"}, {"foes": "imp"}]}
    file = {"include": LIBRARY, "combatants": EXTRAS | {"hero": hero(race)}, "adventure": adventure}
    assert left(sim.replay(file, dice="4 4 4 / 1 1 1; 1 1 1 / 1")) == [dice_left, 1]


def test_armor_stays_corroded_after_a_fall():
    file = rooms("Spider", "Spider", ["hero", "man"], hero=hero(dice=1, armor=1))
    file["adventure"]["steps"] = [{"foes": "small_ooze"}, {"foes": "man"}]
    file["combatants"]["small_ooze"] = {"dice": 2, "traits": "corrode"}
    story = sim.replay(file, dice="1 / 4 4 1 / 1 4; 2 / 1 1 1 / 4 1 1")
    assert left(story) == [0, 3, 3]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("specialty", "tag", "chance_of_a_miss"),
    [
        ("mighty", "force", 1 / 2),
        ("lore", "runes", 1 / 2),
        ("lore", "riddles", 1 / 2),
        ("find_traps", "traps", 1 / 3),
        ("find_traps", "locks", 1 / 3),
    ],
)
def test_specialties_for_tasks_add_a_die(specialty, tag, chance_of_a_miss):
    task = {"who": "hero", "tags": tag}
    found = exact({"include": LIBRARY, "combatants": {"hero": hero(specialty)}, "task": task})
    assert found["success"] == pytest.approx(1 - chance_of_a_miss**4)


def test_there_are_26_specialties_in_five_classes():
    classes = Cells(scenario("Varl", "goblin"))[0].scenario.classes
    assert (len(classes), len({name for names in classes.values() for name in names})) == (5, 26)


def rooms(first, last, heroes="man", **combatants):
    """Some steps of the dungeon, in listed order so that typed dice are easy to follow."""
    file = yaml.safe_load(DUNGEON.read_text(encoding="utf-8"))
    steps = file["adventure"]["steps"]
    names = [step["name"] for step in steps]
    chosen = steps[names.index(first) : names.index(last) + 1]
    file["adventure"] |= {"heroes": heroes, "tactics": AS_LISTED, "steps": chosen}
    return file | {"include": LIBRARY, "combatants": file["combatants"] | EXTRAS | combatants}


@pytest.mark.parametrize("failures", [0, 1, 2, 3])
def test_each_failure_at_the_door_adds_a_guard(failures):
    door = ["1 1 1", "1 1 1", "1 1 1"][:failures]
    if failures < 3:
        door.append("4 1 1")
    turn = " / ".join(["1 1 1", *["1 1"] * (4 + failures)])
    story = sim.replay(rooms("Stuck door", "Guard room"), dice="; ".join([*door, turn]))
    assert sum(left(story)[1:]) == 2 * (4 + failures)


@pytest.mark.slow
def test_a_missed_pit_costs_a_die_to_each_who_fails_to_jump():
    file = rooms("Pit corridor", "Pit", ["man", "hero"], hero=hero("find_traps"))
    missed, falls_in = (1 / 3) ** 4, (1 / 2) ** 3
    assert exact(file)["unhurt"] == pytest.approx(1 - missed * (1 - (1 - falls_in) ** 2))


@pytest.mark.parametrize(("lock", "dice", "dice_left"), [("4 4", "1 1 1 1", 4), ("4 1", "1 1", 2)])
def test_the_chest_holds_a_potion(lock, dice, dice_left):
    file = rooms("Locked chest", "Spider", "hero", hero=hero(dice=4, wounds=2))
    assert left(sim.replay(file, dice=f"{lock}; 1 1; {dice} / 2 2 2")) == [dice_left, 3]


def test_runes_that_are_read_heal_everyone_and_bring_no_spider():
    story = sim.replay(rooms("Rune fountain", "Spider", ["man", {"hurt": 2}]), dice="4 4 1")
    assert (story.outcome, story.measures["hero_dice_left"]) == ("win", 7)


@pytest.mark.parametrize(("wounds", "outcome"), [(6, None), (7, "retreat")])
def test_the_party_turns_back_under_half_its_dice(wounds, outcome):
    file = rooms("Turning back", "Chief's hall", "hero", hero=hero(dice=12, wounds=wounds))
    story = sim.replay(file, seed=1)
    assert (story.outcome if not story.turns else None) == outcome


def test_two_more_goblins_reach_the_hall_in_turn_3():
    quiet = "2 2 2 / 2 2 2 2 2 / 2 2 / 2 2 / 2 2"
    dice = f"{quiet}; {quiet}; {quiet} / 4 2 / 4 2"
    story = sim.replay(rooms("Chief's hall", "Chief's hall"), dice=dice)
    assert left(story) == [1, 5, 2, 2, 2, 2, 2]


def test_the_fallen_wake_after_a_win():
    file = rooms("Spider", "Spider", ["hurt", "man"])
    del file["adventure"]["steps"][0]["when"]
    story = sim.replay(file, dice="4 / 4 4 4 / 4 2 2")
    assert (left(story), story.measures["hero_dice_left"]) == ([0, 3, 0], 4)


@pytest.mark.slow
def test_the_dungeon_is_neither_hopeless_nor_certain():
    result = sim.run(DUNGEON, trials=5_000)
    assert result.warnings == []
    assert 0.6 < result.summary["win"][0] < 0.95
