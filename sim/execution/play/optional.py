"""Which groups a player may choose not to use, and which are rules."""

from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain

import numpy as np

from sim.engine.ir.formula import Formula, Name, Operation, evaluate
from sim.engine.oracle.plan import Effect, Face, Power, Status, Ward
from sim.engine.oracle.vocabulary import RECEIVERS, RECIPIENTS
from sim.engine.runtime.arrays import Array

_GOOD, _BAD, _EITHER = 1, -1, 0  # for the side of the group's owner
_HARMS = ("wound", "hit", "weaken", "flee")
_SITUATIONS = 4096  # in which a formula is tried, to see whether it ever helps


def is_optional(
    effect: Effect, imposed: bool, statuses: Mapping[str, Status], die: tuple[Face, ...]
) -> bool:
    """Whether a player may choose not to use this group.

    A group that a status or a step has `imposed` is optional only if it has a `use_when`.
    """
    if effect.must or effect.task is not None:
        return False
    is_action = effect.trigger == "action"
    invites_a_choice = is_action or effect.use_on != 1 or effect.uses is not None
    if not effect.is_advised and (imposed or not invites_a_choice):
        return False
    # Whoever acts on purpose may want a counter to fall, as when it counts the seals to be broken.
    judge = _Judge(statuses, die, counters_are_goods=not (is_action or effect.is_advised))
    return set(judge.group(effect, _GOOD)) != {_BAD}


def chooses_recipients(
    effect: Effect, statuses: Mapping[str, Status], die: tuple[Face, ...]
) -> bool:
    """Whether whoever uses an optional group may also say on whom. A `use_on` says that they may.

    Otherwise a written `pick` decides, and harm that reaches everybody can't spare a friend.
    """
    if effect.use_on != 1:
        return True
    if effect.power and effect.power.up_to is not None:
        return not effect.power.pick_is_rule
    if effect.to in RECIPIENTS and "enemy" in RECIPIENTS[effect.to].sides:
        return False
    for_recipients = _Judge(statuses, die).group(effect._replace(to=RECEIVERS), own=_EITHER)
    return _BAD not in set(for_recipients)


@lru_cache(maxsize=1024)
def _sign(formula: Formula) -> int:
    """Whether a number is good, bad or either, where more of it is better."""
    if isinstance(formula, int):
        return _GOOD if formula > 0 else _BAD
    values = _in_many_situations(formula)
    return int((values > 0).any()) - int((values < 0).any())


def _in_many_situations(formula: Formula) -> Array:
    """What a formula comes to when each name has a value of its own.

    The values are small numbers, and those next to the numbers that the formula holds.
    """
    near = {abs(number) + step for number in _numbers_in(formula) for step in (-1, 0, 1)}
    values, rng = sorted({0, 1, 2, 3, 9, 99} | near - {-1}), np.random.default_rng(0)

    @cache
    def value_of(name: Name) -> Array:
        at_least = value_of(name._replace(word="dice")) if name.word == "rating" else 0
        return np.asarray(at_least + rng.choice(values, _SITUATIONS))

    return np.asarray(evaluate(formula, value_of))


def _numbers_in(formula: Formula) -> list[int]:
    if isinstance(formula, Operation):
        return [number for operand in formula.operands for number in _numbers_in(operand)]
    return [] if isinstance(formula, Name) else [formula]


class _Judge:
    """Says of each part of a group whether it is good or bad for the side that we judge for.

    `own` is 1 for a group that this side owns, and -1 for one that the other side owns.
    """

    def __init__(
        self, statuses: Mapping[str, Status], die: tuple[Face, ...], counters_are_goods: bool = True
    ) -> None:
        self._statuses, self._die, self._counters_are_goods = statuses, die, counters_are_goods
        self._open = set[str]()  # the statuses that are being judged, as one may give itself

    def group(self, effect: Effect, own: int, first: int = 1) -> Iterator[int]:
        """For a `then` or a row, `first` is 1 if this side received the power before it."""
        if effect.to == RECEIVERS:
            to = first
        elif effect.to in RECIPIENTS:
            to = own if "own" in RECIPIENTS[effect.to].sides else -own
        else:
            to = _EITHER
        yield from (to * _sign(n) for n in (effect.bonus_dice, effect.armor) if n != 0)
        yield from [to * _BAD] * effect.cannot_act + [to * _GOOD] * effect.hidden
        for number, face in effect.faces:
            is_worse = all(a <= b for a, b in zip(face, self._die[number - 1], strict=True))
            yield own * _BAD if is_worse else _EITHER
        rolling = (effect.wild, effect.reroll, effect.explode, effect.ignore_wounds)
        aiming = (effect.threat != 0, effect.prefer != 0, effect.targets > 1)
        if any(rolling) or any(aiming) or effect.deals or effect.pierce:
            yield _EITHER
        if effect.ward:
            yield to * _of_a_ward(effect.ward)
        if effect.power:
            yield from self._power(effect.power, own, to)

    def _power(self, power: Power, own: int, to: int) -> Iterator[int]:
        yield from (to * (_BAD if deed in _HARMS else _GOOD) for deed, _ in power.amounts)
        for name, amount in power.add:
            holder, sign = to if name.subject else own, _sign(amount)
            is_counter, is_a_price = bool(name.argument), self._counters_are_goods and sign == _BAD
            yield _EITHER if is_counter and not is_a_price else holder * sign
        if power.set or power.reroll or power.summon:
            yield _EITHER
        yield from chain.from_iterable(self._status(name, to) for name in power.give)
        yield from chain.from_iterable(self._status(name, -to) for name in power.cure)
        yield from chain.from_iterable(self.group(each, own, to) for each in power.followers)

    def _status(self, name: str, own: int) -> list[int]:
        if name in self._open:
            return []
        self._open.add(name)
        effects = self._statuses[name].effects if name in self._statuses else ()
        signs = [sign for effect in effects for sign in self.group(effect, own)]
        self._open.remove(name)
        return signs or [_EITHER]


def _of_a_ward(ward: Ward) -> int:
    if ward.immune or ward.immune_to_all or ward.resists or ward.absorbs:
        return _GOOD
    if ward.takes is None:
        return _BAD
    return _sign(Operation("-", (Name("amount"), ward.takes)))
