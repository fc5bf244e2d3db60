"""Scenarios that are hard to show: long names, a hundred opponents, three axes."""

import json

from tests.support import EXAMPLES, write

LONG = "the ancient and most dreadful wyrm-priest of the drowned barrow under the western hills"
HARDEST, EASIEST = "monster 37", "monster 58"
MONSTERS = [LONG, *(f"monster {number}" for number in range(1, 100))]
ARMORS = "combatants.hero.armor=none,leather,plate"


def bestiary(monsters=MONSTERS):
    """A duel whose foe can be any of the monsters. Neither extreme is at an end of the list."""
    dice = {name: 2 + number % 3 for number, name in enumerate(monsters)}
    combatants = {name: {"dice": count, "armor": "leather"} for name, count in dice.items()}
    combatants |= {HARDEST: {"dice": 6, "armor": "leather"}, EASIEST: {"dice": 1}}
    combatants["hero"] = {"dice": 4, "armor": "leather", "weapon": {"kind": "heavy"}}
    specialties = ["charge", "heavy_weapon", "favorite_weapon"]
    scenario = {
        "name": f"A hero against {LONG}",
        "include": [str(EXAMPLES / "library" / "specialties.yaml")],
        "combatants": combatants,
        "fight": {"heroes": "hero", "foes": LONG},
        "builds": {"for": "hero", "pick": 2, "from": specialties, "against": monsters},
    }
    return write("bestiary.json", json.dumps(scenario))


def each_of(monsters):
    """The --sweep that puts each monster in the foe's place."""
    return f"fight.foes={','.join(monsters)}"
