"""Small random fights, and the most that the heroes can win of them, by dynamic programming.

This shares nothing with the engine. In every state it tries every joint choice of targets.
"""

import random
from collections import Counter
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np


class Body(NamedTuple):
    dice: int
    armor: int
    heavy: bool  # Its wilds are hits.
    favorite: bool  # It rolls a die more.


class SmallFight(NamedTuple):
    heroes: list[Body]
    foes: list[Body]
    tactic: str  # of the foes: spread or weakest

    def scenario(self):
        sides = {"heroes": self.heroes, "foes": self.foes}
        names = {side: [f"{side}_{k}" for k in range(len(sides[side]))] for side in sides}
        combatants = {
            name: {
                "dice": body.dice,
                "armor": body.armor,
                "weapon": {"kind": "heavy" if body.heavy else "normal", "favorite": body.favorite},
                "specialties": ["favorite_weapon", "heavy_weapon"],
            }
            for side in sides
            for name, body in zip(names[side], sides[side], strict=True)
        }
        tactics = {
            "heroes": {"order": "listed"},
            "foes": {"order": "listed", "target": self.tactic},
        }
        return {"combatants": combatants, "fight": {**names, "tactics": tactics}}


def random_fight(seed, heroes=2, foes=3):
    """The sides have about as many dice, so that the choices matter."""
    rng = random.Random(seed)

    def body(least, most):
        return Body(
            rng.randint(least, most), rng.randint(0, 2), *rng.choices((False, False, True), k=2)
        )

    while True:
        sides = [body(2, 4) for _ in range(heroes)], [body(1, 3) for _ in range(foes)]
        if abs(sum(b.dice for b in sides[0]) - sum(b.dice for b in sides[1])) <= 1:
            return SmallFight(*sides, rng.choice(("spread", "weakest")))


@cache
def _roll(body, dice):
    """Columns of hits, of the defends that count, and of their chances."""
    faces = [(int(body.heavy), 0), (0, 1), (0, 1), (1, 0), (1, 0), (1, 0)]
    throws = product(faces, repeat=dice + body.favorite if dice else 0)
    counts = Counter(
        (sum(hit for hit, _ in throw), min(sum(defend for _, defend in throw), body.armor))
        for throw in throws
    )
    hits, guards = np.array(list(counts)).T
    return hits, guards, np.array(list(counts.values())) / counts.total()


def optimum(fight):
    bodies, size = fight.heroes + fight.foes, len(fight.heroes)
    values = np.zeros([body.dice + 1 for body in bodies])
    for state in np.ndindex(values.shape):  # Dice only fall, so later states need only earlier.
        heroes = [k for k in range(size) if state[k]]
        foes = [k for k in range(size, len(bodies)) if state[k]]
        if not (heroes and foes):
            values[state] = bool(heroes)
            continue
        rolls = [_roll(body, dice) for body, dice in zip(bodies, state, strict=True)]
        hits, guards, chances = (np.ix_(*(roll[part] for roll in rolls)) for part in range(3))
        chance = np.prod(np.broadcast_arrays(*chances), axis=0)
        line = heroes if fight.tactic == "spread" else [min(heroes, key=state.__getitem__)]
        theirs = {foe: line[k % len(line)] for k, foe in enumerate(foes)}
        best = 0
        for ours in product(foes, repeat=len(heroes)):
            targets = theirs | dict(zip(heroes, ours, strict=True))
            taken = [sum(hits[a] for a in targets if targets[a] == k) for k in range(len(bodies))]
            after = [np.clip(n - t + g, 0, n) for n, t, g in zip(state, taken, guards, strict=True)]
            later = np.ravel_multi_index(after, values.shape)
            stays = (chance * (later == np.ravel_multi_index(state, values.shape))).sum()
            best = max(best, (chance * values.flat[later]).sum() / (1 - stays))
        values[state] = best
    return values[tuple(body.dice for body in bodies)]
