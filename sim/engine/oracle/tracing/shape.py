"""A plan's shape: all that its programs depend on. Most cells of a sweep share one."""

from functools import lru_cache

import numpy as np

from sim.engine.arrays import Array
from sim.engine.oracle.plan import Adventure, CombatantPlan, Fight, Task
from sim.engine.oracle.rules.adventure import Numbers


def shape_of(plan: Adventure | Task) -> Adventure | Task:
    if isinstance(plan, Task):
        return plan._replace(who=_blank(plan.who))
    steps = tuple(
        Fight(tuple(map(_blank, step.foes)), step.tactics, min(step.volleys, 1))
        if isinstance(step, Fight)
        else step
        for step in plan.steps
    )
    return Adventure(plan.rulings._replace(max_turns=0), tuple(map(_blank, plan.heroes)), steps)


def numbers_of(plan: Adventure | Task) -> Array:
    """What the shape leaves out: the `Numbers` of each seat in turn."""
    return np.array([number for seat in plan.seats for number in Numbers.of(seat)], np.int64)


@lru_cache(maxsize=4096)
def _blank(seat: CombatantPlan) -> CombatantPlan:
    """In a shape, rating and armor are upper bounds, in coarse steps that keep lanes narrow."""
    rating = next((bound for bound in (3, 5, 15) if seat.rating <= bound), seat.rating)
    return seat._replace(name="", rating=rating, wounds=0, armor=max(seat.armor, 15))
