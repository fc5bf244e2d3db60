"""One fighter's roll: how many dice it throws, and what they come to.

Dice are never told apart one by one. Neighbouring faces that mean the same form a *run*, and a
handful of dice is a count for each run.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple, TypeAlias

from sim.engine.ir import signed
from sim.engine.ir.formula import Formula
from sim.engine.ir.tracer import (
    Value,
    any_of,
    highest,
    least,
    minus,
    most,
    never,
    no,
    same,
    total,
    where,
)
from sim.engine.oracle.plan import MOST_DICE, MOST_EXPLOSIONS, Effect, Face, LimitError
from sim.engine.oracle.rules.dice import EXPLODING, REROLLING, Dice, Stream
from sim.engine.oracle.rules.groups import Activity, Boost, any_active
from sim.engine.oracle.rules.scope import Scope
from sim.engine.oracle.rules.state import Fighter, Group

Handful: TypeAlias = Sequence[Value]  # how many dice fell in each run of faces
_FaceChange: TypeAlias = tuple[tuple[tuple[int, Face], ...], frozenset[int], frozenset[int]]


class Roller(NamedTuple):
    """A fighter about to roll, with all that bears on its roll."""

    fighter: Fighter
    own: Sequence[Activity]  # its groups without a trigger, and its wild powers, in their order
    boosts: Sequence[Boost]
    attacking: Value
    targeted: Callable[[], Value]  # costly, and seldom wanted
    rolls: Value  # whether it rolls at all


class Symbols(NamedTuple):
    hits: Value
    defends: Value
    wilds: Value


class Throw(NamedTuple):
    """A fighter's dice as they lie.

    `hands` has one handful, or two if bonus dice can't defend: the fighter's own dice, and then
    the bonus dice. `added` has the dice that each of those gained by exploding.
    """

    roller: Roller
    stream: Stream
    own_dice: Value  # those that aren't bonus dice
    pool: Value
    runs: Sequence[range]
    faces: Sequence[Sequence[Value]]  # the hits, defends and wilds that each run shows
    hands: Sequence[Handful]
    added: Sequence[Handful]
    most_dice: int

    def counts(self) -> Handful:
        return _together([*self.hands, *self.added], self.most_dice)

    def shown(self) -> Symbols:
        counts, defending = (
            self.counts(),
            _together([self.hands[0], *self.added[:1]], self.most_dice),
        )
        hits, defends, wilds = zip(*self.faces, strict=True)
        return Symbols(
            add_up(counts, hits, self.most_dice),
            add_up(defending, defends, self.most_dice),
            add_up(counts, wilds, self.most_dice),
        )

    def showing(self, face: int) -> Value:
        """How many dice show a face. Any face that a rule asks about is a run by itself."""
        return total(n for n, run in zip(self.counts(), self.runs, strict=True) if face in run)

    def matches(self) -> Value:
        return reduce(most, self.counts())

    def is_named(self, hand: int, run: int, names: Sequence[int | str]) -> Value:
        """Whether a list of faces and symbols names the dice of a run."""
        hits, defends, wilds = self.faces[run]
        defends = 0 if hand else defends
        shows = {"hit": hits, "defend": defends, "wild": wilds, "miss": no(hits + defends + wilds)}
        return any_of(
            int(n in self.runs[run]) if isinstance(n, int) else shows[n] > 0 for n in names
        )


class Reading(NamedTuple):
    throw: Throw
    wilds_taken: Sequence[Value]  # by each of the roller's own groups
    spare_wilds: Value
    hits: Value  # with the wilds taken as such, and so for defends
    defends: Value
    thrown: Value  # its hits if it attacks, and else 0
    unblockable: Value
    heal_wilds: Value
    guard: Value  # the defends that its armor lets it use

    @property
    def roller(self) -> Roller:
        return self.throw.roller

    @property
    def successes(self) -> Value:
        return self.hits + self.unblockable


def pool_of(roller: Roller, scope: Scope) -> tuple[Value, Value]:
    """The fighter's own dice, and all that it rolls."""
    fighter, keeps_dice = roller.fighter, scope.scene.game.rulings.keep_dice
    whole = 1 if keeps_dice else any_active(roller.own, lambda effect: effect.ignore_wounds)
    own = (
        where(whole, fighter.rating * fighter.stands, fighter.dice)
        if not never(whole)
        else fighter.dice
    )
    pool = _adjusted(own, [boost.dice for boost in roller.boosts])
    if roller.boosts:
        largest = max(roller.boosts, key=lambda boost: signed.bounds(boost.dice)[1])
        formulas = [boost.group.effect.bonus_dice for boost in roller.boosts]
        pool = within_limit(pool, formulas, largest.group.effect, scope)
    if same(pool, fighter.dice) and same(roller.rolls, fighter.stands):
        return own, pool
    return own, most(pool, 1) * roller.rolls


def within_limit(pool: Value, formulas: Sequence[Formula], effect: Effect, scope: Scope) -> Value:
    """A pool that counters could drive past the limit is cut to it. Any other is refused."""
    if highest(pool) > MOST_DICE and not any(map(scope.is_unbounded, formulas)):
        cause = f"a roll could have {highest(pool):,} dice, over the limit of {MOST_DICE:,}"
        raise LimitError(cause, effect)
    return least(pool, MOST_DICE)


def _adjusted(base: Value, changes: Sequence[signed.Number]) -> Value:
    """Never below 0."""
    return signed.at_least_zero(signed.total([base, *changes])) if changes else base


def throw(roller: Roller, stream: Stream, scope: Scope) -> Throw:
    """Roll a fighter's pool, with its own rerolls and explosions."""
    game, dice = scope.scene.game, scope.scene.dice
    own, pool = pool_of(roller, scope)
    changing = [each for each in roller.own if any(_face_change(each.group.effect))]
    changes = tuple(_face_change(group.effect) for group, _, _ in changing)
    runs = face_runs(game.rulings.faces, changes, game.mentions.faces)
    has_bonus = any(signed.bounds(boost.dice)[1] > 0 for boost in roller.boosts)
    ends = [least(own, pool), pool] if game.rulings.bonus_hits_only and has_bonus else [pool]
    hands: Sequence[Handful] = _roll_up_to(stream, ends, runs, dice)
    size = highest(pool)
    if any(group.effect.reroll for group, _, _ in changing):
        again = [_times(hand, [rerolls(run.start, changing) for run in runs]) for hand in hands]
        hands = _thrown_again(hands, again, stream._replace(purpose=REROLLING), runs, size, dice)
    faces = [read_face(run.start, game.rulings.faces, changing) for run in runs]
    thrown = Throw(roller, stream, own, pool, runs, faces, hands, (), size)
    return _exploded(thrown, dice) if any(g.effect.explode for g, _, _ in changing) else thrown


def rerolled(thrown: Throw, taken: Sequence[Handful], stream: Stream, dice: Dice) -> Throw:
    """The throw with some dice of each hand thrown again."""
    size = highest(thrown.pool)
    return thrown._replace(
        hands=_thrown_again(thrown.hands, taken, stream, thrown.runs, size, dice)
    )


def _face_change(effect: Effect) -> _FaceChange:
    return effect.faces, effect.reroll, effect.explode


def _roll_up_to(
    stream: Stream, ends: Sequence[Value], runs: Sequence[range], dice: Dice
) -> list[Handful]:
    """Handfuls from one stream, each of which starts where the one before it ends."""
    return [dice.roll(stream, *span, runs) for span in zip([0, *ends], ends, strict=False)]


def _roll_for_each(
    taken: Sequence[Handful], stream: Stream, runs: Sequence[range], size: int, dice: Dice
) -> list[Handful]:
    """For each of these handfuls, a new one of as many dice."""
    ends = [total((n for hand in taken[: k + 1] for n in hand), size) for k in range(len(taken))]
    return _roll_up_to(stream, ends, runs, dice)


def _thrown_again(
    hands: Sequence[Handful],
    taken: Sequence[Handful],
    stream: Stream,
    runs: Sequence[range],
    size: int,
    dice: Dice,
) -> list[Handful]:
    fresh = _roll_for_each(taken, stream, runs, size, dice)
    return [
        _together([list(map(minus, hand, gone)), new], size)
        for hand, gone, new in zip(hands, taken, fresh, strict=True)
    ]


def _exploded(thrown: Throw, dice: Dice) -> Throw:
    runs, size, latest = thrown.runs, thrown.most_dice, thrown.hands
    flags = [explodes(run.start, thrown.roller.own) for run in runs]
    added: Sequence[Handful] = [[0] * len(runs) for _ in latest]
    for round_ in range(MOST_EXPLOSIONS):
        stream = thrown.stream._replace(purpose=EXPLODING, round=round_)
        latest = _roll_for_each([_times(hand, flags) for hand in latest], stream, runs, size, dice)
        added = [_together(both, size * (round_ + 1)) for both in zip(added, latest, strict=True)]
    return thrown._replace(added=added, most_dice=size * (MOST_EXPLOSIONS + 1))


def _times(hand: Handful, flags: Sequence[Value]) -> Handful:
    return [n * flag for n, flag in zip(hand, flags, strict=True)]


def _together(hands: Sequence[Handful], most_dice: int) -> Handful:
    if len(hands) == 1:
        return hands[0]
    return [total(counts, most_dice) for counts in zip(*hands, strict=True)]


def add_up(counts: Handful, worths: Sequence[Value], most_dice: int) -> Value:
    """What a handful comes to, given what a die of each run is worth."""
    pairs = [pair for pair in zip(counts, worths, strict=True) if not never(pair[1])]
    at_most = most_dice * max(map(highest, worths))
    # From the top face down, the order in which the solver learns the counts.
    return total([count * worth for count, worth in reversed(pairs)], at_most)


def rerolls(face: int, own: Sequence[Activity]) -> Value:
    return any_active(own, lambda effect: face in effect.reroll)


def explodes(face: int, own: Sequence[Activity]) -> Value:
    return any_active(own, lambda effect: face in effect.explode)


def read_face(face: int, die: Sequence[Face], own: Sequence[Activity]) -> Sequence[Value]:
    """The hits, defends and wilds that a face shows."""
    shows: Sequence[Value] = die[face - 1]
    for group, active, _ in own:
        if other := dict(group.effect.faces).get(face):
            shows = [where(active, new, old) for new, old in zip(other, shows, strict=True)]
    return shows


@lru_cache(maxsize=1024)
def face_runs(
    die: tuple[Face, ...],
    changes: tuple[_FaceChange, ...] = (),
    apart: frozenset[int] = frozenset(),
) -> list[range]:
    """Neighbouring faces that no rule tells apart are counted together."""

    def meaning(face: int) -> object:
        changed = [(dict(faces).get(face), face in a, face in b) for faces, a, b in changes]
        return die[face - 1], changed, face if face in apart else None

    starts = [f for f in range(1, len(die) + 1) if f == 1 or meaning(f) != meaning(f - 1)]
    return list(map(range, starts, [*starts[1:], len(die) + 1]))


# Given a wild power and whether there are wilds for it, says whether it may take them.
Permit: TypeAlias = Callable[[Group, Value], Value]


def read(thrown: Throw, permit: Permit = lambda group, has_wilds: 1) -> Reading:
    """Step 4: each group in turn takes the wilds that it may."""
    roller, shown = thrown.roller, thrown.shown()
    fighter, wilds = roller.fighter, shown.wilds
    armor = _adjusted(fighter.armor, [boost.armor for boost in roller.boosts])
    by_kind: dict[str, Value] = {"hit": 0, "unblockable": 0, "defend": 0, "heal": 0}
    taken: list[Value] = []
    for group, active, _ in roller.own:
        effect = group.effect
        if not effect.takes_wilds:
            taken.append(0)
            continue
        if effect.power:
            take = wilds * (active & permit(group, active & (wilds > 0)))
        elif effect.wild == "defend":
            room = minus(armor, shown.defends + by_kind["defend"])
            take = least(wilds, room) * (active & roller.targeted())
        elif effect.wild == "heal":
            take = least(wilds, minus(fighter.rating, fighter.dice + by_kind["heal"])) * active
        else:
            take = wilds * _while_attacking(active, roller)
        take = take if effect.per_turn is None else least(take, effect.per_turn)
        take = take if effect.uses is None else least(take, fighter.uses.get(group.slot, 0))
        taken.append(take)
        if effect.wild:
            by_kind[effect.wild] = total([by_kind[effect.wild], take], highest(shown.wilds))
        wilds = minus(wilds, take)
    hits, defends = shown.hits + by_kind["hit"], shown.defends + by_kind["defend"]
    thrown_hits = hits * _while_attacking(roller.rolls, roller)
    unblockable, heals, guard = by_kind["unblockable"], by_kind["heal"], least(defends, armor)
    return Reading(thrown, taken, wilds, hits, defends, thrown_hits, unblockable, heals, guard)


def _while_attacking(flag: Value, roller: Roller) -> Value:
    """A flag to multiply dice by. One who doesn't roll has none, so that case can be left out."""
    return (1 if same(flag, roller.rolls) else flag) & (
        1 if same(roller.attacking, roller.rolls) else roller.attacking
    )


def as_it_lies(thrown: Throw) -> Reading:
    """The reading of a throw from which no wild has been taken yet."""
    return read(thrown._replace(roller=thrown.roller._replace(own=())))
