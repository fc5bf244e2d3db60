"""Step 2 of a turn: who attacks whom.

The enemies that can be chosen get a *place* in line, from 1, and the others get 0. Each attacker
then chooses a place. In that form, every tactic is the same few sums in every lane.
"""

from collections.abc import Sequence
from functools import cached_property, reduce

from sim.engine.oracle.rules.state import Dice, Side, standing
from sim.engine.vm.tracer import (
    Value,
    add,
    add_matches,
    bounds,
    equal,
    least,
    minus,
    never,
    no,
    total,
    where,
)


class Aim:
    """One side's targets for a turn."""

    def __init__(self, places: list[Value], choices: list[Value], attacks: list[Value]) -> None:
        self.places = places  # by enemy
        self.choices = choices  # by attacker; without meaning unless it attacks
        self.attacks = attacks  # by attacker
        self.at_once = 4  # attackers added up in one step

    def at(self, attacker: int, enemy: int) -> Value:
        return equal(self.choices[attacker], self.places[enemy]) & self.attacks[attacker]

    def aimed_at(self, enemy: int, amounts: Sequence[Value]) -> Value:
        """Add up the amounts of those who chose this enemy. Who doesn't attack must bring 0."""
        place = self.places[enemy]
        if all(choice is self.choices[0] for choice in self.choices):
            return total(amounts) * equal(self.choices[0], place)
        pairs = [pair for pair in zip(self.choices, amounts, strict=True) if not never(pair[1])]
        so_far: Value = 0
        for first in range(0, len(pairs), self.at_once):
            so_far = add_matches(so_far, place, pairs[first : first + self.at_once])
        return so_far

    @cached_property
    def targeted(self) -> list[Value]:
        return [self.aimed_at(enemy, self.attacks) > 0 for enemy in range(len(self.places))]


def choose_targets(
    tactic: str, engage: int | None, willing: list[Value], sides: tuple[Side, Side], dice: Dice
) -> Aim:
    aim = _by_tactic(tactic, engage, willing, sides, dice)
    if dice.merges:  # Each attacker's hits can be forgotten as soon as they are added in.
        aim.at_once = 1
    return aim


def _by_tactic(
    tactic: str, engage: int | None, willing: list[Value], sides: tuple[Side, Side], dice: Dice
) -> Aim:
    attackers, enemies = sides
    if engage is not None and engage >= len(attackers):
        engage = None
    if tactic == "spread":
        return _spread(willing, enemies, engage)
    if tactic == "random":
        return _at_random(willing, sides, engage, dice)
    keys = _sort_keys(tactic, enemies)
    if engage is None:
        front = first_with_least(keys, [enemy.stands for enemy in enemies])
        return Aim(front, [1] * len(attackers), willing)
    return _queue(willing, _sorted_places(keys, enemies), standing(enemies), engage)


def first_with_least(keys: Sequence[Value], eligible: Sequence[Value]) -> list[Value]:
    """Flag the eligible one with the least key; listed order breaks ties."""
    if len(keys) == 1:
        return list(eligible)
    beyond = max(bounds(key)[1] for key in keys)
    best = reduce(least, [where(e, key, beyond) for key, e in zip(keys, eligible, strict=True)])
    flags = []
    found: Value = 0
    for key, may in zip(keys, eligible, strict=True):
        flags.append(minus(may & equal(key, best), found))
        found |= flags[-1]
    return flags


def _sort_keys(tactic: str, enemies: Side) -> list[Value]:
    if tactic == "weakest":
        return [enemy.dice for enemy in enemies]
    if tactic == "strongest":
        top = max(bounds(enemy.dice)[1] for enemy in enemies)
        return [minus(top, enemy.dice) for enemy in enemies]
    return [0] * len(enemies)


def _listed_places(eligible: Sequence[Value]) -> list[Value]:
    places = []
    so_far: Value = 0
    for may in eligible:
        so_far += may
        places.append(so_far * may)
    return places


def _sorted_places(keys: Sequence[Value], enemies: Side) -> list[Value]:
    def ahead(other: int, enemy: int) -> Value:
        sooner = keys[other] < keys[enemy] if other > enemy else no(keys[other] > keys[enemy])
        return enemies[other].stands & sooner

    everyone = range(len(enemies))
    return [total(ahead(other, e) for other in everyone) * enemies[e].stands for e in everyone]


def _spread(willing: list[Value], enemies: Side, engage: int | None) -> Aim:
    """Taking whoever has the fewest attackers so far means going round and round the line."""
    length = standing(enemies)
    choices, attacks = [], []
    choice: Value = 1
    laps: Value = 0
    for wants in willing:
        choices.append(choice)
        attacks.append(wants if engage is None else wants & (laps < engage))
        lapped = choice + wants > length
        if len(enemies) > 1:
            choice = where(lapped, 1, choice + wants)
        laps += 0 if engage is None else lapped
    return Aim(_listed_places([enemy.stands for enemy in enemies]), choices, attacks)


def _queue(willing: list[Value], places: list[Value], length: Value, engage: int) -> Aim:
    """Crowd the front of the line until it is fully engaged, then move down."""
    choices, attacks = [], []
    choice: Value = 1
    crowd: Value = 0
    for wants in willing:
        choices.append(choice)
        attacks.append(minus(wants, choice > length))
        full = equal(crowd + wants, engage)
        choice, crowd = choice + full, where(full, 0, crowd + wants)
    return Aim(places, choices, attacks)


def _at_random(
    willing: list[Value], sides: tuple[Side, Side], engage: int | None, dice: Dice
) -> Aim:
    attackers, enemies = sides
    free = [enemy.stands for enemy in enemies]
    aim, length = Aim(_listed_places(free), [], []), total(free)
    crowds: list[Value] = [0] * len(enemies)
    for attacker, wants in zip(attackers, willing, strict=True):
        if engage is None:
            aim.choices.append(dice.pick(attacker, length * wants) + 1)
            aim.attacks.append(wants)
            continue
        among = total(free) * wants
        picked = dice.pick(attacker, among) + 1
        chosen = [equal(picked, place) & wants for place in _listed_places(free)]
        places = (place * flag for place, flag in zip(aim.places, chosen, strict=True))
        aim.choices.append(total(places, at_most=len(enemies)))
        aim.attacks.append(among > 0)
        crowds = [add(crowd, flag, engage) for crowd, flag in zip(crowds, chosen, strict=True)]
        free = [e.stands & (crowd < engage) for e, crowd in zip(enemies, crowds, strict=True)]
    return aim
