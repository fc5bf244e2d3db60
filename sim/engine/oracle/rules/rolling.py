"""Steps 3 and 4 of a turn: how many dice a fighter rolls, and what they come to."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from sim.engine.ir import signed
from sim.engine.ir.tracer import (
    Value,
    any_of,
    highest,
    least,
    minus,
    most,
    never,
    same,
    total,
    where,
)
from sim.engine.oracle.plan import MOST_DICE, Effect, Face, LimitError, Rulings
from sim.engine.oracle.rules.dice import REROLLING, Dice, Stream
from sim.engine.oracle.rules.groups import Activity, Boost
from sim.engine.oracle.rules.state import Fighter

_FaceChange: TypeAlias = tuple[tuple[tuple[int, Face], ...], frozenset[int]]  # `faces`, `reroll`


class Roller(NamedTuple):
    """A fighter about to roll, with all that bears on its roll."""

    fighter: Fighter
    own: Sequence[Activity]  # its groups without a trigger, and its wild powers, in their order
    boosts: Sequence[Boost]
    attacking: Value
    targeted: Callable[[], Value]  # costly, and seldom wanted


class Symbols(NamedTuple):
    hits: Value
    defends: Value
    wilds: Value


class Reading(NamedTuple):
    roller: Roller
    own_dice: Value  # those that aren't bonus dice
    shown: Symbols
    wilds_taken: Sequence[Value]  # by each of the roller's own groups
    spare_wilds: Value
    hits: Value  # with the wilds taken as such, and so for defends
    defends: Value
    thrown: Value  # its hits if it attacks, and else 0
    unblockable: Value
    heal_wilds: Value
    guard: Value  # the defends that its armor lets it use


def roll_and_read(roller: Roller, stream: Stream, rulings: Rulings, dice: Dice) -> Reading:
    fighter = roller.fighter
    own, pool = pool_of(roller, rulings)
    shown = _roll(roller, (own, pool), stream, rulings, dice)
    armor = _adjusted(fighter.armor, [boost.armor for boost in roller.boosts])
    taken, by_kind, spare = _hand_out_wilds(roller, shown, armor)
    hits, defends = shown.hits + by_kind["hit"], shown.defends + by_kind["defend"]
    # The fallen roll nothing, so if all who stand attack there are no hits to discard.
    thrown = hits if same(roller.attacking, fighter.stands) else hits * roller.attacking
    unblockable, heals, guard = by_kind["unblockable"], by_kind["heal"], least(defends, armor)
    return Reading(
        roller, own, shown, taken, spare, hits, defends, thrown, unblockable, heals, guard
    )


def pool_of(roller: Roller, rulings: Rulings) -> tuple[Value, Value]:
    """The fighter's own dice, and all that it rolls."""
    fighter = roller.fighter
    ignoring = [active for group, active, _ in roller.own if group.effect.ignore_wounds]
    own = where(1 if rulings.keep_dice else any_of(ignoring), fighter.rating, fighter.dice)
    pool = _adjusted(own, [boost.dice for boost in roller.boosts])
    if roller.boosts:
        largest = max(roller.boosts, key=lambda boost: signed.bounds(boost.dice)[1])
        check_pool(pool, largest.group.effect)
    return own, pool if same(pool, fighter.dice) else most(pool, 1) * fighter.stands


def check_pool(pool: Value, effect: Effect) -> None:
    if highest(pool) > MOST_DICE:
        cause = f"a roll could have {highest(pool):,} dice, over the limit of {MOST_DICE:,}"
        raise LimitError(cause, effect)


def _adjusted(base: Value, changes: Sequence[signed.Number]) -> Value:
    """Never below 0."""
    return signed.at_least_zero(signed.total([base, *changes])) if changes else base


def _roll(
    roller: Roller, sizes: tuple[Value, Value], stream: Stream, rulings: Rulings, dice: Dice
) -> Symbols:
    own, pool = sizes
    changing = [each for each in roller.own if each.group.effect.faces or each.group.effect.reroll]
    changes = tuple((group.effect.faces, group.effect.reroll) for group, _, _ in changing)
    runs = face_runs(rulings.faces, changes)
    has_bonus = any(signed.bounds(boost.dice)[1] > 0 for boost in roller.boosts)
    full = least(own, pool) if rulings.bonus_hits_only and has_bonus else pool
    counts, rerolled = _throw(stream, (0, full), 0, runs, changing, dice)
    defending = counts
    if not same(full, pool):
        extra, _ = _throw(stream, (full, pool), rerolled, runs, changing, dice)
        counts = [total(both, highest(pool)) for both in zip(counts, extra, strict=True)]
    hits, defends, wilds = zip(
        *(read_face(run.start, rulings.faces, changing) for run in runs), strict=True
    )
    return Symbols(
        add_up(counts, hits, pool), add_up(defending, defends, pool), add_up(counts, wilds, pool)
    )


def add_up(counts: Sequence[Value], worths: Sequence[Value], pool: Value) -> Value:
    """What the dice of a pool come to, given how many fell in each run of faces."""
    pairs = [pair for pair in zip(counts, worths, strict=True) if not never(pair[1])]
    at_most = highest(pool) * max(map(highest, worths))
    # From the top face down, the order in which the solver learns the counts.
    return total([count * worth for count, worth in reversed(pairs)], at_most)


def _throw(
    stream: Stream,
    span: tuple[Value, Value],
    done: Value,
    runs: Sequence[range],
    own: Sequence[Activity],
    dice: Dice,
) -> tuple[list[Value], Value]:
    """The dice in each run of faces after rerolls, and the rerolls made, with those `done`."""
    counts = dice.roll(stream, *span, runs)
    if not any(each.group.effect.reroll for each in own):
        return counts, done
    again = [n * rerolls(run.start, own) for n, run in zip(counts, runs, strict=True)]
    at_most = highest(span[1])
    rerolled = total([done, *again], at_most)
    second = dice.roll(stream._replace(purpose=REROLLING), done, rerolled, runs)
    changes = zip(counts, again, second, strict=True)
    return [total([minus(n, gone), new], at_most) for n, gone, new in changes], rerolled


def rerolls(face: int, own: Sequence[Activity]) -> Value:
    return any_of(active for group, active, _ in own if face in group.effect.reroll)


def read_face(face: int, die: Sequence[Face], own: Sequence[Activity]) -> Sequence[Value]:
    """The hits, defends and wilds that a face shows."""
    shows: Sequence[Value] = die[face - 1]
    for group, active, _ in own:
        if other := dict(group.effect.faces).get(face):
            shows = [where(active, new, old) for new, old in zip(other, shows, strict=True)]
    return shows


@lru_cache(maxsize=1024)
def face_runs(die: tuple[Face, ...], changes: tuple[_FaceChange, ...] = ()) -> list[range]:
    """Neighbouring faces that no rule tells apart are counted together."""

    def meaning(face: int) -> object:
        return die[face - 1], [(dict(faces).get(face), face in again) for faces, again in changes]

    starts = [f for f in range(1, len(die) + 1) if f == 1 or meaning(f) != meaning(f - 1)]
    return list(map(range, starts, [*starts[1:], len(die) + 1]))


def _hand_out_wilds(
    roller: Roller, shown: Symbols, armor: Value
) -> tuple[list[Value], dict[str, Value], Value]:
    """The wilds that each group takes, their sums by kind, and those left over."""
    by_kind: dict[str, Value] = {"hit": 0, "unblockable": 0, "defend": 0, "heal": 0}
    fighter, wilds = roller.fighter, shown.wilds
    taken: list[Value] = []
    for group, active, _ in roller.own:
        effect = group.effect
        if not effect.takes_wilds:
            taken.append(0)
            continue
        if effect.wild == "defend":
            room = minus(armor, shown.defends + by_kind["defend"])
            take = least(wilds, room) * (active & roller.targeted())
        elif effect.wild == "heal":
            take = least(wilds, minus(fighter.rating, fighter.dice + by_kind["heal"])) * active
        else:
            take = wilds * (active if effect.power else active & roller.attacking)
        take = take if effect.per_turn is None else least(take, effect.per_turn)
        take = take if effect.uses is None else least(take, fighter.uses.get(group.slot, 0))
        taken.append(take)
        if effect.wild:
            by_kind[effect.wild] = total([by_kind[effect.wild], take], highest(shown.wilds))
        wilds = minus(wilds, take)
    return taken, by_kind, wilds
