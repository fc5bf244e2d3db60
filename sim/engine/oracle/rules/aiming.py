"""Step 2 of a turn: who attacks whom.

The enemies that can be chosen get a *number*, from 1, and each attacker chooses a number. When a
whole side chooses alike, its tactic is a few steps for each combatant. Otherwise the attackers
choose one by one, which takes a few for each pair of them and an enemy.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

from sim.engine.ir import signed
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import (
    Value,
    add,
    any_of,
    equal,
    highest,
    minus,
    most,
    never,
    same,
    select,
    sum_of_matches,
    total,
    unless,
    where,
)
from sim.engine.oracle.rules.dice import PICKING, Dice, Stream
from sim.engine.oracle.rules.order import (
    by_position,
    first_in_line,
    lined_up,
    lined_up_by,
    numbered,
    places_in_line,
)
from sim.engine.oracle.rules.smart import Appraisal, Prospects
from sim.engine.oracle.rules.state import Key, Side


class Aim:
    """One side's targets for a turn."""

    def __init__(self, numbers: list[Value], choices: list[Value], attacks: list[Value]) -> None:
        self.numbers = numbers  # by enemy
        self.choices = choices  # by attacker; without meaning unless it attacks
        self.attacks = attacks  # by attacker
        self.at_once = 4  # attackers added up in one step

    def at(self, attacker: int, enemy: int) -> Value:
        return equal(self.choices[attacker], self.numbers[enemy]) & self.attacks[attacker]

    def aimed_at(self, enemy: int, amounts: Sequence[Value]) -> Value:
        """Add up the amounts of those who chose this enemy. Who doesn't attack must bring 0."""
        if self._unanimous:
            return total(amounts) * equal(self.choices[0], self.numbers[enemy])
        pairs = zip(self.choices, amounts, strict=True)
        return sum_of_matches(self.numbers[enemy], pairs, at_once=self.at_once)

    def of_target(self, attacker: int, values: Sequence[Value]) -> Value:
        """Of values that go by enemy, that of the attacker's target; 0 if it has none."""
        return select(self.choices[attacker], self.numbers, values) * self.attacks[attacker]

    @cached_property
    def attackers(self) -> list[Value]:
        """How many chose each enemy."""
        return [self.aimed_at(enemy, self.attacks) for enemy in range(len(self.numbers))]

    @cached_property
    def _unanimous(self) -> bool:
        return all(same(choice, self.choices[0]) for choice in self.choices)


class Standoff(NamedTuple):
    """All that one side's choice of targets depends on."""

    attackers: Side
    enemies: Side
    hidden: Mapping[Key, Value]
    willing: list[Value]  # by attacker
    tactics: Sequence[Mapping[str, Value]]  # by attacker: each that it may use, with if it does
    engage: int | None
    threats: Sequence[Number]  # by enemy
    preferences: Sequence[Sequence[Number] | None]  # by attacker, and then by enemy
    prospects: Prospects | None  # if anybody may be smart


def choose_targets(standoff: Standoff, dice: Dice) -> Aim:
    if standoff.engage is not None and standoff.engage >= len(standoff.attackers):
        standoff = standoff._replace(engage=None)
    appeals = _appeals(standoff)
    tactic, *others = {tactic for own in standoff.tactics for tactic in own}
    alike = not (others or standoff.prospects) and all(each is appeals[0] for each in appeals)
    # An attacker who finds the most appealing enemies engaged turns to the less appealing.
    unranked = max(map(highest, appeals[0])) <= 1
    if alike and (standoff.engage is None or (unranked and tactic != "random")):
        aim = _all_alike(standoff, tactic, _most_appealing(appeals[0]), dice)
    else:
        aim = _by_position(_one_by_one(standoff, appeals, dice), standoff)
    if dice.merges:  # Each attacker's hits can be forgotten as soon as they are added in.
        aim.at_once = 1
    return aim


def _by_position(aim: Aim, standoff: Standoff) -> Aim:
    """An aim whose choices were made in the attackers' order."""
    attackers, choices = standoff.attackers, by_position(aim.choices, standoff.attackers)
    all_attack = standoff.engage is None
    return Aim(
        aim.numbers,
        choices,
        standoff.willing if all_attack else by_position(aim.attacks, attackers),
    )


def within_reach(enemies: Side, hidden: Mapping[Key, Value], ranged: bool) -> list[Value]:
    """Whom a weapon can reach. A front rank that is hidden shields nobody."""
    seen = [unless(enemy.stands, hidden.get(enemy.key, 0)) for enemy in enemies]
    pairs = list(zip(enemies, seen, strict=True))
    front = 0 if ranged else any_of(flag for enemy, flag in pairs if not enemy.plan.back_rank)
    return [unless(flag, front) if enemy.plan.back_rank else flag for enemy, flag in pairs]


def _appeals(standoff: Standoff) -> list[list[Value]]:
    """For each attacker and enemy: 0 if it can't be chosen, and else more for a better choice."""
    enemies = standoff.enemies
    in_range = in_reach = within_reach(enemies, standoff.hidden, ranged=True)
    if any(enemy.plan.back_rank for enemy in enemies):
        in_reach = within_reach(enemies, standoff.hidden, ranged=False)
    for_melee = _scored(in_reach, standoff.threats)
    for_ranged = for_melee if in_reach is in_range else _scored(in_range, standoff.threats)
    appeals = []
    for attacker, preferences in zip(standoff.attackers, standoff.preferences, strict=True):
        if preferences is None:
            appeals.append(for_ranged if attacker.plan.ranged else for_melee)
        else:
            scores = list(map(signed.add, preferences, standoff.threats))
            appeals.append(_scored(in_range if attacker.plan.ranged else in_reach, scores))
    return appeals


def _scored(may_choose: list[Value], scores: Sequence[Number]) -> list[Value]:
    above_least, _ = signed.aligned(scores)
    return [(score + 1) * may for score, may in zip(above_least, may_choose, strict=True)]


def _most_appealing(appeals: Sequence[Value]) -> list[Value]:
    if max(map(highest, appeals)) <= 1:
        return list(appeals)
    best = most(reduce(most, appeals), 1)
    return [equal(appeal, best) for appeal in appeals]


def _all_alike(standoff: Standoff, tactic: str, eligible: list[Value], dice: Dice) -> Aim:
    attackers, enemies, willing = standoff.attackers, standoff.enemies, standoff.willing
    engage, length = standoff.engage, total(eligible)
    if tactic == "random":  # Nobody's choice depends on another's, so their order doesn't matter.
        picks = [_pick(standoff, k, length * wants, dice) for k, wants in enumerate(willing)]
        return Aim(numbered(eligible), picks, willing)
    if tactic == "spread":
        numbers = by_position(numbered(lined_up(eligible, enemies)), enemies)
        aim = _spread(lined_up(willing, attackers), numbers, length, engage)
        return _by_position(aim, standoff)
    keys, line = lined_up_by(tactic, enemies)
    if engage is None:
        return Aim(first_in_line(keys, eligible, line), [1] * len(willing), willing)
    numbers = places_in_line(keys, eligible, line)
    return _by_position(_queue(lined_up(willing, attackers), numbers, length, engage), standoff)


def _pick(standoff: Standoff, attacker: int, among: Value, dice: Dice) -> Value:
    """A number from 1."""
    return dice.pick(Stream((standoff.attackers[0].side, attacker), PICKING), among) + 1


def _spread(willing: list[Value], numbers: list[Value], length: Value, engage: int | None) -> Aim:
    """Taking whoever has the fewest attackers so far means going round and round the line."""
    choices, attacks = [], []
    choice: Value = 1
    laps: Value = 0
    for wants in willing:
        choices.append(choice)
        attacks.append(wants if engage is None else wants & (laps < engage))
        following = choice + wants
        lapped = following > length
        if len(numbers) > 1:
            choice = where(lapped, 1, following)
        if engage is not None:
            laps += lapped
    return Aim(numbers, choices, attacks)


def _queue(willing: list[Value], numbers: list[Value], length: Value, engage: int) -> Aim:
    """Crowd the front of the line until it is fully engaged, then move down."""
    choices, attacks = [], []
    choice: Value = 1
    crowd: Value = 0
    for wants in willing:
        choices.append(choice)
        attacks.append(unless(wants, choice > length))
        full = equal(crowd + wants, engage)
        choice, crowd = choice + full, where(full, 0, crowd + wants)
    return Aim(numbers, choices, attacks)


def _one_by_one(standoff: Standoff, appeals: list[list[Value]], dice: Dice) -> Aim:
    queue = _Queue(standoff, appeals, dice)
    places = range(len(standoff.attackers))
    chosen = list(map(queue.choose, places))
    if len(chosen) > 1:
        chosen = list(map(queue.think_again, places, chosen))
    numbers: list[Value] = list(range(1, len(standoff.enemies) + 1))
    choices = [
        sum_of_matches(1, zip(flags, numbers, strict=True), len(numbers)) for flags in chosen
    ]
    return Aim(numbers, choices, [choice > 0 for choice in choices])


class _Queue:
    """Attackers who choose one after another. Each goes by its place in its side's order."""

    def __init__(self, standoff: Standoff, appeals: list[list[Value]], dice: Dice) -> None:
        attackers, self._standoff, self._dice = standoff.attackers, standoff, dice
        users = {
            tactic: [
                wants & own.get(tactic, 0)
                for wants, own in zip(standoff.willing, standoff.tactics, strict=True)
            ]
            for tactic in dict.fromkeys(tactic for own in standoff.tactics for tactic in own)
        }
        self._picks = None
        if standoff.engage is None:  # Then no earlier choice changes who is most appealing.
            appeals = list(map(_most_appealing, appeals))
            self._picks = _free_picks(standoff, users.get("random"), appeals, dice)
        by_enemy = (lined_up(column, attackers) for column in zip(*appeals, strict=True))
        self._appeals = list(zip(*by_enemy, strict=True))
        self._users = {tactic: lined_up(flags, attackers) for tactic, flags in users.items()}
        self._crowds: list[Value] = [0] * len(standoff.enemies)
        self._appraisal = standoff.prospects and Appraisal(standoff.prospects, attackers)

    def choose(self, place: int) -> list[Value]:
        """Flags the attacker's target, if it has one."""
        eligible, chosen = self._eligible(place), list[Value]([0] * len(self._crowds))
        scores = self._appraisal.scores(place, self._crowds) if self._appraisal else []
        for tactic, users in self._users.items():
            if not never(wants := users[place]):
                flags = self._by_tactic(tactic, place, eligible, scores)
                chosen = [was | (flag & wants) for was, flag in zip(chosen, flags, strict=True)]
        self._join(chosen)
        return chosen

    def think_again(self, place: int, chosen: list[Value]) -> list[Value]:
        """A smart attacker may choose afresh, now that it knows the targets of all the others."""
        appraisal = self._appraisal
        if not appraisal or never(
            again := appraisal.aims_again(place) & self._users["smart"][place]
        ):
            return chosen
        again &= 1 if self._standoff.engage is None else any_of(chosen)
        leaves = [flag & again for flag in chosen]
        self._crowds = list(map(minus, self._crowds, leaves))
        appraisal.withdraw(place, leaves)
        scores = appraisal.scores(place, self._crowds)
        flags = self._by_tactic("smart", place, self._eligible(place), scores)
        self._join([flag & again for flag in flags])
        return [where(again, new, old) for new, old in zip(flags, chosen, strict=True)]

    def _eligible(self, place: int) -> list[Value]:
        appeals, engage = self._appeals[place], self._standoff.engage
        if engage is None:
            return list(appeals)
        both = zip(appeals, self._crowds, strict=True)
        return _most_appealing([appeal * (crowd < engage) for appeal, crowd in both])

    def _by_tactic(
        self, tactic: str, place: int, eligible: list[Value], scores: Sequence[Value]
    ) -> list[Value]:
        enemies = self._standoff.enemies
        if tactic == "random":
            among = total(eligible) * self._users[tactic][place]
            picks = self._picks
            picked = picks[place] if picks else _pick(self._standoff, place, among, self._dice)
            return [equal(picked, number) for number in numbered(eligible)]
        if tactic == "smart":
            best = _most_appealing([(n + 1) * may for n, may in zip(scores, eligible, strict=True)])
            return first_in_line([0] * len(best), best, enemies)
        keys, line = (self._crowds, enemies) if tactic == "spread" else lined_up_by(tactic, enemies)
        return first_in_line(keys, eligible, line)

    def _join(self, chosen: Sequence[Value]) -> None:
        most_of_all = self._standoff.engage or len(self._appeals)
        self._crowds = [add(*both, most_of_all) for both in zip(self._crowds, chosen, strict=True)]
        if self._appraisal:
            self._appraisal.aim(chosen)


def _free_picks(
    standoff: Standoff, pickers: list[Value] | None, appeals: list[list[Value]], dice: Dice
) -> list[Value] | None:
    """The random picks of attackers whom no `engage` hinders, in their side's order.

    They use the dice that `_all_alike` would, since a replay may go there when its program can't.
    """
    if pickers is None:
        return None
    picks = [
        0 if never(picks) else _pick(standoff, k, total(eligible) * picks, dice)
        for k, (picks, eligible) in enumerate(zip(pickers, appeals, strict=True))
    ]
    return lined_up(picks, standoff.attackers)
