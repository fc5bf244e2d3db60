"""Steps 3 and 4 of a turn: how many dice a fighter rolls, and what they come to."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from sim.engine.oracle.plan import Effect, Face, Rulings, When
from sim.engine.oracle.rules.state import Dice, Fighter, Throw
from sim.engine.vm.tracer import Value, bounds, least, minus, most, never, no, same, total, where


class Situation(NamedTuple):
    """What a fighter's specialties can ask about. Costly answers are worked out only if asked."""

    attacking: Value
    first_turn: bool
    targeted: Callable[[], Value]
    outnumbered: Callable[[], Value]
    against: Callable[[str], Value]


class Symbols(NamedTuple):
    hits: Value
    defends: Value
    wilds: Value


class Reading(NamedTuple):
    hits: Value  # 0 unless it attacks
    unblockable: Value
    heal_wilds: Value
    guard: Value  # the defends that its armor lets it use
    uses: tuple[Value, ...]  # left afterwards
    # The rest is for narration.
    active: tuple[Value, ...]  # by effect
    wilds_taken: tuple[Value, ...]  # by effect
    own_dice: Value
    shown: Symbols


Active: TypeAlias = Sequence[tuple[Effect, Value]]


def roll_and_read(fighter: Fighter, now: Situation, rulings: Rulings, dice: Dice) -> Reading:
    active = [(effect, holds(effect.when, fighter, now)) for effect in fighter.seat.effects]
    own, pool = _pool(fighter, active, rulings)
    shown = _roll(fighter, (own, pool), active, rulings, dice)
    armor = _adjusted(fighter.armor, [(effect.armor, on) for effect, on in active])
    taken, by_kind = _hand_out_wilds(fighter, now, active, shown, armor)
    # The fallen roll nothing, so if all who stand attack there are no hits to discard.
    strikes = 1 if same(now.attacking, fighter.stands) else now.attacking
    return Reading(
        hits=(shown.hits + by_kind["hit"]) * strikes,
        unblockable=by_kind["unblockable"],
        heal_wilds=by_kind["heal"],
        guard=least(shown.defends + by_kind["defend"], armor),
        uses=tuple(map(minus, fighter.uses, taken)),
        active=tuple(on for _, on in active),
        wilds_taken=tuple(taken),
        own_dice=own,
        shown=shown,
    )


def holds(when: When, fighter: Fighter, now: Situation) -> Value:
    if when.first_turn is not None and when.first_turn != now.first_turn:
        return 0
    on: Value = 1
    if when.attacking is not None:
        on &= _as_wanted(now.attacking, when.attacking)
    if when.wounded is not None:
        on &= _as_wanted(fighter.wounded, when.wounded)
    if when.outnumbered is not None:
        on &= _as_wanted(now.outnumbered(), when.outnumbered)
    if when.against is not None:
        on &= now.against(when.against)
    return on


def _as_wanted(flag: Value, wanted: bool) -> Value:
    return flag if wanted else no(flag)


def _adjusted(base: Value, changes: Sequence[tuple[int, Value]]) -> Value:
    """The base plus all the changes that are on, and never below 0."""
    gains = total(on * change for change, on in changes if change > 0)
    return minus(base + gains, total(on * -change for change, on in changes if change < 0))


def _pool(fighter: Fighter, active: Active, rulings: Rulings) -> tuple[Value, Value]:
    """The fighter's own dice, and all that it rolls."""
    unbowed: Value = int(rulings.keep_dice)
    for effect, on in active:
        unbowed |= on * int(effect.ignore_wounds)
    own = where(unbowed, fighter.rating, fighter.dice)
    pool = _adjusted(own, [(effect.bonus_dice, on) for effect, on in active])
    return own, pool if pool is fighter.dice else most(pool, 1) * fighter.stands


def _roll(
    fighter: Fighter, sizes: tuple[Value, Value], active: Active, rulings: Rulings, dice: Dice
) -> Symbols:
    own, pool = sizes
    runs = _runs(rulings.faces, fighter.seat.effects)
    has_bonus = any(effect.bonus_dice > 0 for effect, _ in active)
    full = least(own, pool) if rulings.bonus_hits_only and has_bonus else pool
    counts, rerolled = _throw(fighter, Throw(0, full), 0, runs, active, dice)
    defending = counts
    if full is not pool:
        extra, _ = _throw(fighter, Throw(full, pool), rerolled, runs, active, dice)
        counts = [total(both, bounds(pool)[1]) for both in zip(counts, extra, strict=True)]
    faces = [read_face(run.start, rulings.faces, active) for run in runs]

    def add_up(counts: list[Value], worths: list[Value]) -> Value:
        at_most = bounds(pool)[1] * max(bounds(worth)[1] for worth in worths)
        # From the top face down, the order in which the solver learns the counts.
        return total([n * worth for n, worth in zip(counts, worths, strict=True)][::-1], at_most)

    return Symbols(
        add_up(counts, [face.hits for face in faces]),
        add_up(defending, [face.defends for face in faces]),
        add_up(counts, [face.wilds for face in faces]),
    )


def _throw(
    fighter: Fighter, throw: Throw, done: Value, runs: Sequence[range], active: Active, dice: Dice
) -> tuple[list[Value], Value]:
    """The dice in each run of faces after rerolls, and the rerolls made, with those `done`."""
    counts = dice.roll(fighter, throw, runs)
    again = [n * rerolls(run.start, active) for n, run in zip(counts, runs, strict=True)]
    at_most = bounds(throw.last)[1]
    rerolled = total([done, *again], at_most)
    if all(map(never, again)):
        return counts, rerolled
    second = dice.roll(fighter, Throw(done, rerolled, again=True), runs)
    changes = zip(counts, again, second, strict=True)
    return [total([minus(n, gone), new], at_most) for n, gone, new in changes], rerolled


def rerolls(face: int, active: Active) -> Value:
    again: Value = 0
    for effect, on in active:
        if face in effect.reroll:
            again |= on
    return again


def read_face(face: int, die: Sequence[Face], active: Active) -> Symbols:
    shows = Symbols(*die[face - 1])
    for effect, on in active:
        for number, other in effect.faces:
            if number == face:
                shows = Symbols(*map(where, [on] * 3, other, shows))
    return shows


@lru_cache(maxsize=1024)
def _runs(die: tuple[Face, ...], effects: tuple[Effect, ...]) -> list[range]:
    """Neighbouring faces that no rule tells apart are counted together."""

    def meaning(face: int) -> object:
        return die[face - 1], [(dict(e.faces).get(face), face in e.reroll) for e in effects]

    starts = [f for f in range(1, len(die) + 1) if f == 1 or meaning(f) != meaning(f - 1)]
    return list(map(range, starts, [*starts[1:], len(die) + 1]))


def _hand_out_wilds(
    fighter: Fighter, now: Situation, active: Active, shown: Symbols, armor: Value
) -> tuple[list[Value], dict[str, Value]]:
    """The wilds that each effect takes, in listed order, and their sums by kind."""
    by_kind: dict[str, Value] = {"hit": 0, "unblockable": 0, "defend": 0, "heal": 0}
    wilds = shown.wilds
    taken: list[Value] = []
    for (effect, on), uses in zip(active, fighter.uses, strict=True):
        if effect.wild is None:
            taken.append(0)
            continue
        if effect.wild == "defend":
            room = minus(armor, shown.defends + by_kind["defend"])
            take = least(wilds, room) * (on & now.targeted())
        elif effect.wild == "heal":
            take = least(wilds, minus(fighter.rating, fighter.dice + by_kind["heal"])) * on
        else:
            take = wilds * (on & now.attacking)
        take = take if effect.per_turn is None else least(take, effect.per_turn)
        take = take if effect.uses is None else least(take, uses)
        taken.append(take)
        by_kind[effect.wild] = total([by_kind[effect.wild], take], bounds(shown.wilds)[1])
        wilds = minus(wilds, take)
    return taken, by_kind
