"""A plan's *shape*: all that its programs depend on. Many cells of a sweep share one."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from typing import Any

from sim.engine.oracle.compile.numbers import effect_with_amounts, with_amounts
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    Adventure,
    CombatantPlan,
    Effect,
    Fight,
    Rulings,
    Step,
    Tactic,
    Task,
)
from sim.engine.runtime.arrays import Array, rounded_up
from sim.engine.runtime.columns import Columns, joint

_BOUNDS = (3, 5, 15, 30, 60, 100)
FEW = 10  # On a larger side, loose bounds could add up to more than a lane holds.


def shape_of(plan: Adventure | Task) -> Adventure | Task:
    """In a shape, the numbers that programs take as input are upper bounds, in coarse steps."""
    if isinstance(plan, Task):
        return Task(_rulings(plan.rulings), _combatant(plan.who), plan.successes)
    heroes = _side(plan.heroes, _shuffles_heroes(plan.steps))
    return Adventure(_rulings(plan.rulings), heroes, _steps(plan.steps), *plan[3:])


def shape_keys(plans: Columns[Adventure] | Columns[Task]) -> Array:
    """A number for each plan. Those with the same have one shape.

    This is `shape_of`, a field at a time, so each different side is looked at only once.
    """
    parts: dict[str, Callable[[Any], Hashable]] = {"rulings": _rulings}
    if plans.kind is Task:
        parts["who"] = _combatant
    else:
        shuffled = any(map(_shuffles_heroes, plans.fields["steps"].values))
        parts |= {"heroes": partial(_side, shuffled=shuffled), "steps": _steps}
    columns = (c.mapped(parts[name]) if name in parts else c for name, c in plans.fields.items())
    return joint(*(column.codes for column in columns))


def _shuffles_heroes(steps: tuple[Step, ...]) -> bool:
    return any(step.tactics[HEROES].shuffled for step in steps if isinstance(step, Fight))


def _steps(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    return tuple([_fight(step) if isinstance(step, Fight) else step for step in steps])


def _fight(fight: Fight) -> Fight:
    foes = _side(fight.foes, fight.tactics[FOES].shuffled)
    tactics = _tactic(fight.tactics[HEROES]), _tactic(fight.tactics[FOES])
    return Fight(foes, tactics, min(fight.volleys, 1), None, fight.when)


def _tactic(tactic: Tactic) -> Tactic:
    return tactic._replace(flee_at=_rounded_up(tactic.flee_at, (0, _BOUNDS[-1])))


@lru_cache(maxsize=1024)
def _rulings(rulings: Rulings) -> Rulings:
    turns = rulings.max_turns
    return rulings._replace(max_turns=100 if turns <= 100 else rounded_up(turns, 250))


def _side(side: tuple[CombatantPlan, ...], shuffled: bool) -> tuple[CombatantPlan, ...]:
    return tuple([_combatant(who, shuffled, len(side) > FEW) for who in side])


@lru_cache(maxsize=4096)
def _combatant(who: CombatantPlan, shuffled: bool = False, crowded: bool = False) -> CombatantPlan:
    """Names matter only to a shuffle, which they tell who is alike."""
    rating = _rounded_up(who.rating, _BOUNDS[:3] if crowded else _BOUNDS)
    name, armor = who.name if shuffled else "", _rounded_up(who.armor, _BOUNDS[2:])
    who = who._replace(name=name, rating=rating, wounds=0, armor=armor, companions=())
    return who if crowded else with_amounts(who, _bound)


def shape_of_effect(effect: Effect) -> Effect:
    return effect_with_amounts(effect, _bound)


def _bound(amount: int, least: int) -> int:
    return _rounded_up(amount, _BOUNDS)


def _rounded_up(number: int, bounds: Sequence[int]) -> int:
    return next((bound for bound in bounds if number <= bound), number)
