"""A cell's *numbers*: what its programs take as input, so that many cells can share them.

They are a row of whole numbers: a few for the fight, and then some for each hero and each foe. A
combatant's are its rating, armor and dice, and then its *amounts*, such as its toughness and its
bonus dice. An amount below 2 is no input, since a 0 or a 1 saves steps if it is known.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, TypeAlias, cast

import numpy as np

from sim.engine.ir import ops
from sim.engine.ir.tracer import Tape, Value, equal, no
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    Adventure,
    CombatantPlan,
    Effect,
    Fight,
    Healing,
    Tactic,
    Task,
)
from sim.engine.oracle.rules.adventure import Entrant
from sim.engine.oracle.rules.state import Clock
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns

# Places in the row. A fight's outcome is worked out with the numbers of the one after it.
_LAST_TURN, _VOLLEYS, _ZERO, _FLEE_AT, _LAST_FLEE_AT, _COMBATANTS = 0, 1, 2, 3, 5, 7
_LEAST_AMOUNT = 2

# From an amount, and the least that it can be in a plan of this shape, to what takes its place.
Change: TypeAlias = Callable[[int, int], Any]


def _amount(old: Any, change: Change) -> Any:
    return change(old, _LEAST_AMOUNT) if isinstance(old, int) and old >= _LEAST_AMOUNT else old


def effect_with_amounts(effect: Effect, change: Change) -> Effect:
    """With something else in place of each amount, always taken in the same order."""
    if power := effect.power:
        amounts = tuple((deed, _amount(amount, change)) for deed, amount in power.amounts)
        power = power._replace(amounts=amounts, roll=_amount(power.roll, change))
    return effect._replace(
        bonus_dice=_amount(effect.bonus_dice, change),
        armor=_amount(effect.armor, change),
        uses=_amount(effect.uses, change),
        per_turn=_amount(effect.per_turn, change),
        held=None if effect.held is None else change(effect.held, 0),
        power=power,
    )


def with_amounts(who: CombatantPlan, change: Change) -> CombatantPlan:
    """Toughness comes from specialties, so where those are merged it can be anything."""
    merged = any(effect.held is not None for effect in who.effects)
    uses, dice, at, ally = who.healing
    return who._replace(
        toughness=change(who.toughness, 0) if merged else _amount(who.toughness, change),
        healing=Healing(_amount(uses, change), _amount(dice, change), _amount(at, change), ally),
        effects=tuple([effect_with_amounts(effect, change) for effect in who.effects]),
    )


@lru_cache(maxsize=4096)
def _amounts(who: CombatantPlan) -> list[int]:
    found: list[int] = []
    with_amounts(who, lambda amount, least: found.append(amount))
    return found


def _side_numbers(side: Sequence[CombatantPlan]) -> list[Any]:
    return [number for who in side for number in (*Entrant.of(who)[1:], *_amounts(who))]


def cell_numbers(plans: Columns[Adventure] | Columns[Task], fight: int) -> Array:
    """A row for each of some plans of one shape, for a fight and for what comes before it.

    Fights are counted from 0. After the last, only the heroes have numbers.
    """
    fields, clock = plans.fields, np.zeros((len(plans), _COMBATANTS), np.int64)
    clock[:, _LAST_TURN] = fields["rulings"].numbers(lambda rulings: rulings.max_turns)
    if plans.kind is Task:
        return np.hstack([clock, fields["who"].numbers(lambda who: _side_numbers([who]))])
    steps, sides = fields["steps"], [fields["heroes"].numbers(_side_numbers)]
    fights = [index for index, step in enumerate(steps.values[0]) if isinstance(step, Fight)]
    if fight > 0:
        last = fights[fight - 1]
        clock[:, _LAST_FLEE_AT:_COMBATANTS] = steps.numbers(lambda each: _flee_at(each[last]))
    if fight < len(fights):
        this = fights[fight]
        clock[:, _VOLLEYS] = steps.numbers(lambda each: each[this].volleys)
        clock[:, _FLEE_AT:_LAST_FLEE_AT] = steps.numbers(lambda each: _flee_at(each[this]))
        sides.append(steps.numbers(lambda each: _side_numbers(each[this].foes)))
    return np.hstack([clock, *sides])


def _flee_at(fight: Fight) -> list[int]:
    return [tactic.flee_at for tactic in fight.tactics]


def traced_flee_at(tape: Tape, fight: Fight, is_over: bool = False) -> Fight:
    """A fight of a shape with a traced `flee_at`, for each side that flees at all."""
    first = _LAST_FLEE_AT if is_over else _FLEE_AT

    def traced(side: int) -> Tactic:
        tactic = fight.tactics[side]
        number = tape.record((ops.NUMBER, first + side), min(tactic.flee_at, 1), tactic.flee_at)
        return tactic._replace(flee_at=cast(int, number))

    return fight._replace(tactics=(traced(HEROES), traced(FOES)))


def traced_entrants(
    tape: Tape, side: Sequence[CombatantPlan], earlier: Sequence[CombatantPlan] = ()
) -> list[Entrant]:
    """A side of a shape, whose numbers follow those of the `earlier` combatants.

    In each plan that this gives, the amounts are traced values, though their annotations say int.
    """
    places = count(_COMBATANTS + len(_side_numbers(earlier)))

    def number(low: int, high: int) -> Value:
        return tape.record((ops.NUMBER, next(places)), low, high)

    def entrant(who: CombatantPlan) -> Entrant:
        rating, armor, dice = number(1, who.rating), number(0, who.armor), number(1, who.rating)
        if _amounts(who):
            who = with_amounts(who, lambda high, least: number(least, high))
        return Entrant(who, rating, armor, dice)

    return list(map(entrant, side))


def traced_clock(tape: Tape, fight: Fight, most_turns: int) -> Clock:
    # 0 in a volley, 1 in the first turn after the volleys, and 2 from then on.
    phase = tape.record((ops.TURN, _VOLLEYS, 2), 0 if fight.volleys else 1, 2)
    turn = tape.record((ops.TURN, _ZERO, most_turns), 1, most_turns)
    return Clock(turn, volley=no(phase), first=equal(phase, 1))
