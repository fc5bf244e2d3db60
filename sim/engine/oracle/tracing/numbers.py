"""A cell's *numbers*: what its programs take as input, so that many cells can share them.

They are a row of whole numbers: a few for the clock, and then some for each hero and each foe. A
combatant's are its rating, armor and dice, and then its *amounts*, such as its toughness and its
bonus dice. An amount below 2 is no input, since a 0 or a 1 saves steps if it is known.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np

from sim.engine.arrays import Array
from sim.engine.columns import Columns
from sim.engine.oracle.plan import Adventure, CombatantPlan, Effect, Fight, Healing, Task
from sim.engine.oracle.rules.adventure import Entrant
from sim.engine.oracle.rules.state import Clock
from sim.engine.vm import ops
from sim.engine.vm.tracer import Tape, Value, equal, no

_LAST_TURN, _VOLLEYS, _ZERO, _COMBATANTS = range(4)  # places in the row
_LEAST_AMOUNT = 2


def with_amounts(who: CombatantPlan, change: Callable[[int], Value]) -> CombatantPlan:
    """The plan with something else in place of each amount, always taken in the same order."""

    def new(old: Any) -> Any:
        return change(old) if isinstance(old, int) and old >= _LEAST_AMOUNT else old

    def changed(effect: Effect) -> Effect:
        if power := effect.power:
            amounts = tuple((deed, new(amount)) for deed, amount in power.amounts)
            power = power._replace(amounts=amounts, roll=new(power.roll))
        dice, armor, uses, per_turn = effect.bonus_dice, effect.armor, effect.uses, effect.per_turn
        return effect._replace(
            bonus_dice=new(dice),
            armor=new(armor),
            uses=new(uses),
            per_turn=new(per_turn),
            power=power,
        )

    uses, dice, at, ally = who.healing
    healing, effects = Healing(new(uses), new(dice), new(at), ally), map(changed, who.effects)
    return who._replace(toughness=new(who.toughness), healing=healing, effects=tuple(effects))


@lru_cache(maxsize=4096)
def _amounts(who: CombatantPlan) -> list[int]:
    found: list[int] = []

    def note(amount: int) -> int:
        found.append(amount)
        return amount

    with_amounts(who, note)
    return found


def _side_numbers(side: Sequence[CombatantPlan]) -> list[Any]:
    return [number for who in side for number in (*Entrant.of(who)[1:], *_amounts(who))]


def cell_numbers(plans: Columns[Adventure] | Columns[Task], step: int | None) -> Array:
    """A row for each of some plans of one shape, for a fight and for what comes before it.

    `step` is the fight's index among the steps. Without one, only the heroes have numbers.
    """
    fields = plans.fields
    if plans.kind is Task:
        sides = [fields["who"].numbers(lambda who: _side_numbers([who]))]
    else:
        sides = [fields["heroes"].numbers(_side_numbers)]
    clock = np.zeros((len(plans), _COMBATANTS), np.int64)
    clock[:, _LAST_TURN] = fields["rulings"].numbers(lambda rulings: rulings.max_turns)
    if step is not None:
        clock[:, _VOLLEYS] = fields["steps"].numbers(lambda steps: steps[step].volleys)
        sides.append(fields["steps"].numbers(lambda steps: _side_numbers(steps[step].foes)))
    return np.concatenate([clock, *sides], axis=1)


def fight_steps(plan: Adventure) -> list[int]:
    """The index of each fight among the steps."""
    return [index for index, step in enumerate(plan.steps) if isinstance(step, Fight)]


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
            who = with_amounts(who, lambda high: number(_LEAST_AMOUNT, high))
        return Entrant(who, rating, armor, dice)

    return list(map(entrant, side))


def traced_clock(tape: Tape, fight: Fight, most_turns: int) -> Clock:
    # 0 in a volley, 1 in the first turn after the volleys, and 2 from then on.
    phase = tape.record((ops.TURN, _VOLLEYS, 2), 0 if fight.volleys else 1, 2)
    turn = tape.record((ops.TURN, _ZERO, most_turns), 1, most_turns)
    return Clock(turn, volley=no(phase), first=equal(phase, 1))
