"""The tactic `smart`: what each enemy is worth to an attacker, given who already aims at it.

The hits that get past an enemy's defends are taken to be spread evenly around their mean. The
wounds to expect are then the mean of that spread, cut off below at 0 and above at what fells the
enemy, and the chance to fell it is the part of the spread that reaches so far. This is an estimate
such as a player could make, and it never looks at a die.

Hits and defends are counted in twelfths here, and a score in about thousandths of a wound.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sim.engine.ir import signed
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import (
    Value,
    add,
    highest,
    least,
    minus,
    never,
    sum_of_matches,
    total,
    where,
)
from sim.engine.oracle.rules.order import lined_up
from sim.engine.oracle.rules.state import Side

ONE = 12  # a hit or a defend
_WOUND, _CERTAIN = 80 * ONE, 50  # the score of one wound; and a chance of 1
_LEAST_SPREAD, _MOST_SPREAD = 9, 48  # on each side of the mean. It grows with the hits and defends.
_MOST_HITS, _MOST_ADDED, _MOST_ATTACKERS = 50 * ONE, 8 * _WOUND, 6  # so that a score fits a lane


class Mark(NamedTuple):
    """An enemy, as its attackers see it."""

    guard: Value  # the defends that it is expected to use
    life: Value  # the wounds that fell it
    traits: dict[str, Value]  # by the name of a weight: ten times what that weight multiplies


class Prospects(NamedTuple):
    """All that the smart attackers of one side go by."""

    marks: Sequence[Mark]  # by enemy
    hits: Sequence[Sequence[Value]]  # to expect, by attacker and then by enemy
    weights: Sequence[dict[str, Number]]  # by attacker


def past(amount: Value, threshold: Value, spread: int) -> Value:
    """By how much an amount is expected to pass a threshold, if it strays by up to `spread`."""
    reach = minus(amount + spread, threshold)
    within = least(reach, 2 * spread)
    return within * within // (4 * spread) + minus(reach, within)


class _Harm(NamedTuple):
    """What some hits are expected to do to one enemy."""

    wounds: Value = 0  # as a score
    falls: Value = 0  # its chance


def _harm(hits: Value, guard: Value, life: Value) -> _Harm:
    """The wounds are `past` the guard, less those `past` the enemy's life too."""
    spread = least((hits + guard) // 3 + _LEAST_SPREAD, _MOST_SPREAD)
    reach, width = minus(hits + spread, guard), spread + spread
    beyond = minus(reach, life)
    low, high = least(reach, width), least(beyond, width)
    sure = minus(minus(reach, low), minus(beyond, high), _MOST_HITS)
    likely = minus(low * low, high * high) * 5 // spread * 4
    wounds = least(add(likely, sure * 80, _MOST_HITS * 80), hits * 80)
    falls = least(minus(reach + ONE // 2, life), width) * (_CERTAIN // 2) // spread
    return _Harm(wounds, least(falls, least(hits * 5, _CERTAIN)))


class Appraisal:
    """Keeps track of the hits aimed at each enemy. Attackers go by their place in the order."""

    def __init__(self, prospects: Prospects, attackers: Side) -> None:
        marks, hits, weights = prospects
        self._guards = [mark.guard for mark in marks]
        self._lives = [least(mark.life, _MOST_HITS // ONE) * ONE for mark in marks]
        self._aimed: list[Value] = [0] * len(marks)
        self._harms = [_Harm()] * len(marks)
        self._offered: list[tuple[Value, _Harm]] = []

        def in_order(by_attacker: Sequence[Sequence[Value]]) -> list[tuple[Value, ...]]:
            columns = (lined_up(column, attackers) for column in zip(*by_attacker, strict=True))
            return list(zip(*columns, strict=True))

        self._hits = in_order(hits)
        self._leanings = in_order([_leanings(own, marks) for own in weights])
        self._manners = in_order([_manner(own) for own in weights])

    def aims_again(self, place: int) -> Value:
        return self._manners[place][-1]

    def scores(self, place: int, crowds: Sequence[Value]) -> list[Value]:
        """What each enemy is worth to this attacker. `crowds` are the attackers on each so far."""
        fell, joins, shuns, _ = self._manners[place]
        self._offered, scores = [], []
        for k, hits in enumerate(self._hits[place]):
            aimed, was = least(self._aimed[k] + hits, _MOST_HITS), self._harms[k]
            harm = _harm(aimed, self._guards[k], self._lives[k])
            self._offered.append((aimed, harm))
            crowd = least(crowds[k], _MOST_ATTACKERS)
            company = crowd * joins + minus(_MOST_ATTACKERS, crowd) * shuns
            added = least(minus(harm.wounds, was.wounds), _MOST_ADDED)
            felling = minus(harm.falls, was.falls) * fell
            scores.append(total([added, felling, company, self._leanings[place][k]]))
        return scores

    def aim(self, chosen: Sequence[Value]) -> None:
        """The attacker whose scores were asked for last aims at the enemy that is flagged."""
        for k, (flag, (aimed, harm)) in enumerate(zip(chosen, self._offered, strict=True)):
            self._change(k, flag, aimed, harm)

    def withdraw(self, place: int, chosen: Sequence[Value]) -> None:
        """Take an attacker's hits off the enemy that is flagged."""

        def of_chosen(values: Sequence[Value]) -> Value:
            pairs = zip(chosen, values, strict=True)
            return sum_of_matches(1, pairs, max(map(highest, values)))

        aimed = minus(of_chosen(self._aimed), of_chosen(self._hits[place]))
        harm = _harm(aimed, of_chosen(self._guards), of_chosen(self._lives))
        for k, flag in enumerate(chosen):
            self._change(k, flag, aimed, harm)

    def _change(self, enemy: int, flag: Value, aimed: Value, harm: _Harm) -> None:
        self._aimed[enemy] = where(flag, aimed, self._aimed[enemy])
        both = zip(harm, self._harms[enemy], strict=True)
        self._harms[enemy] = _Harm(*(where(flag, new, old) for new, old in both))


def _leanings(weights: dict[str, Number], marks: Sequence[Mark]) -> list[Value]:
    """The part of each enemy's score that doesn't depend on who else aims at it."""
    scores: list[Value] = [0] * len(marks)
    for name in marks[0].traits:
        amounts = [mark.traits[name] for mark in marks]
        weight, top = weights[name], max(map(highest, amounts))
        above, below = _halves(weight)
        size = add(above, below, max(highest(above), highest(below)))
        for k, amount in enumerate(() if never(size) else amounts):
            # No score may be negative, so a weight below 0 multiplies what the amount falls short.
            scores[k] += where(below > 0, minus(top, amount), amount) * size
    return scores


def _manner(weights: dict[str, Number]) -> list[Value]:
    """Its factors for the chance to fell and for and against a crowd, and if it aims again."""
    joins, shuns = _halves(weights["attackers"])
    fell = signed.at_least_zero(weights["fell"]) * 10 // _CERTAIN
    return [fell, joins * 10, shuns * 10, signed.is_true(weights["again"])]


def _halves(number: Number) -> tuple[Value, Value]:
    """How far it is above 0, and how far below."""
    return signed.at_least_zero(number), signed.at_least_zero(signed.CUT["-"](0, number))
