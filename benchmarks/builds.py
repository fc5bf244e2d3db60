"""Forty-five builds and five opponents, in Wildkeep's terms and in icepool's."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import sim
from benchmarks.peers.exact import Fighter, icepool_wins

Change = Callable[[Fighter], Fighter]


def _shows(face: int, symbols: tuple[int, int, int]) -> Change:
    return lambda who: who._replace(faces=(*who.faces[: face - 1], symbols, *who.faces[face:]))


SPECIALTIES: dict[str, tuple[dict[str, Any], Change]] = {
    "skilled": ({"bonus_dice": 1}, lambda who: who._replace(bonus=1)),
    "brutal": ({"wild": "hit"}, lambda who: who._replace(wild="hit")),
    "parry": ({"wild": "defend"}, lambda who: who._replace(wild=who.wild or "defend")),
    "keen_edge": ({"faces": {6: ["hit", "hit"]}}, _shows(6, (2, 0, 0))),
    "riposte": ({"faces": {3: ["hit", "defend"]}}, _shows(3, (1, 1, 0))),
    "lucky": ({"reroll": [1]}, lambda who: who._replace(rerolls_ones=True)),
    "thick_hide": ({"armor": 1}, lambda who: who._replace(armor=who.armor + 1)),
    "tough": ({"toughness": 1}, lambda who: who._replace(toughness=1)),
    "berserk": ({"ignore_wounds": True}, lambda who: who._replace(ignores_wounds=True)),
    "last_stand": (
        {"bonus_dice": 1, "when": {"wounded": True}},
        lambda who: who._replace(bonus_if_wounded=1),
    ),
}
HERO = Fighter(3, 1)
FOES = {
    "goblin": Fighter(2, 1),
    "bandit": Fighter(3, 1),
    "orc": Fighter(4, 1),
    "knight": Fighter(4, 2),
    "ogre": Fighter(5, 0),
}
PAIRS = list(combinations(SPECIALTIES, 2))

SCENARIO = {
    "specialties": {name: ours for name, (ours, _) in SPECIALTIES.items()},
    "combatants": {
        name: {"dice": who.dice, "armor": who.armor} for name, who in {"hero": HERO, **FOES}.items()
    },
    "fight": {"heroes": "hero", "foes": "goblin"},
    "builds": {"for": "hero", "pick": 2, "from": list(SPECIALTIES), "against": list(FOES)},
}


def by_icepool() -> list[list[float]]:
    heroes = [SPECIALTIES[other][1](SPECIALTIES[one][1](HERO)) for one, other in PAIRS]
    return icepool_wins(heroes, list(FOES.values()))


def table_of(result: sim.Result) -> list[list[float]]:
    """A comparison's matchups, laid out as `by_icepool` has them."""
    rows = result.tables["matchups"].select("build", "opponent", "win").rows()
    wins = {(build, foe): win for build, foe, win in rows}
    return [[wins[" + ".join(pair), foe] for foe in FOES] for pair in PAIRS]
