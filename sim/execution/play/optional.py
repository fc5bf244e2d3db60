"""Which groups a player may choose not to use, and which are rules."""

from collections.abc import Iterator, Mapping
from itertools import chain

from sim.engine.ir.formula import Formula, Name, evaluate
from sim.engine.oracle.plan import Effect, Face, Power, Status, Ward
from sim.engine.oracle.vocabulary import RECEIVERS, RECIPIENTS

_GOOD, _BAD, _EITHER = 1, -1, 0  # for the side of the group's owner
_HARMS = ("wound", "hit", "weaken", "flee")


def is_optional(
    effect: Effect, imposed: bool, statuses: Mapping[str, Status], die: tuple[Face, ...]
) -> bool:
    """A group that a status or a step has `imposed` is optional only if it has a `use_when`."""
    if effect.must or effect.task is not None:
        return False
    invites = effect.use_on != 1 or effect.uses is not None or effect.trigger == "action"
    if not effect.is_advised and (imposed or not invites):
        return False
    return set(_Judge(statuses, die).group(effect, 1)) != {_BAD}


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


def _sign(formula: Formula) -> int:
    """Of a number of which more is better. No name is ever negative."""
    values = [evaluate(formula, lambda _, each=each: each) for each in (0, 1, 2, 9)]  # type: ignore[misc]
    return _BAD if max(values) <= 0 else _GOOD if min(values) >= 0 else _EITHER


class _Judge:
    """Gives each part of a group as good or bad. `own` is -1 for what the other side bears."""

    def __init__(self, statuses: Mapping[str, Status], die: tuple[Face, ...]) -> None:
        self._statuses, self._die, self._open = statuses, die, set[str]()

    def group(self, effect: Effect, own: int, first: int = 1) -> Iterator[int]:
        """`first` says whose the recipients are of the power that this one follows."""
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
        for name, amount in power.add:  # Paying is bad, but a counter that grows may be either.
            holder, sign = to if name.subject else own, _sign(amount)
            yield holder * sign if sign == _BAD or not name.argument else _EITHER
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

    def spares(takes: Formula, amount: int) -> bool:
        def value_of(name: Name) -> int:
            return amount if name.word == "amount" else 1

        return evaluate(takes, value_of) < amount

    takes = ward.takes
    return _GOOD if takes is not None and any(spares(takes, n) for n in (1, 2, 9, 99)) else _BAD
