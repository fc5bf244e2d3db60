"""A plan's *shape*: all that its programs depend on. Many cells of a sweep share one."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from sim.engine.oracle.compile.numbers import with_amounts
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    Adventure,
    Block,
    CombatantPlan,
    Fight,
    Rulings,
    Step,
    Tactic,
    Task,
)
from sim.engine.runtime.arrays import Array, rounded_up
from sim.engine.runtime.columns import Columns, by_identity, joint

P = TypeVar("P")

_BOUNDS = (3, 5, 15, 30, 60, 100)
_LARGE_BOUNDS = (200, 1_000, 5_000)
FEW = 10  # On a larger side, loose bounds could add up to more than a lane holds.


def shape_of(plan: Adventure | Task) -> Adventure | Task:
    """In a shape, the numbers that programs take as input are upper bounds, in coarse steps."""
    parts = _PARTS[type(plan)]
    return plan._replace(**{name: shape(getattr(plan, name)) for name, shape in parts.items()})


def shape_keys(plans: Columns[Adventure] | Columns[Task]) -> Array:
    """A number for each plan. Those with the same have one shape.

    This is `shape_of`, a field at a time, so each different side is looked at only once.
    """
    parts = _PARTS[plans.kind]
    columns = (c.mapped(parts[name]) if name in parts else c for name, c in plans.fields.items())
    return joint(*(column.codes for column in columns))


def rounded_up_amounts(part: P) -> P:
    """A part of a plan in which each amount is a bound that it shares with many others."""
    return with_amounts(
        part, lambda amount, _, compared: bound_of(amount, _BOUNDS[-1:] if compared else _BOUNDS)
    )


def bound_of(number: int, bounds: Sequence[int] = _BOUNDS) -> int:
    return next((bound for bound in (*bounds, *_LARGE_BOUNDS) if number <= bound), number)


@by_identity
def _steps(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    return tuple(map(_step, steps))


@by_identity
def _step(step: Step) -> Step:
    step = rounded_up_amounts(step._replace(header=step.header._replace(name=None)))
    if isinstance(step, Block):
        return step._replace(steps=_steps(step.steps))
    if isinstance(step, Fight):
        tactics = _tactic(step.tactics[HEROES]), _tactic(step.tactics[FOES])
        foes, allies, volleys = _side(step.foes), _side(step.allies), min(step.volleys, 1)
        return step._replace(foes=foes, allies=allies, tactics=tactics, volleys=volleys)
    return step


def _tactic(tactic: Tactic) -> Tactic:
    return tactic._replace(flee_at=bound_of(tactic.flee_at, (0, _BOUNDS[-1])))


@lru_cache(maxsize=1024)
def _rulings(rulings: Rulings) -> Rulings:
    turns = rulings.max_turns
    return rulings._replace(max_turns=100 if turns <= 100 else rounded_up(turns, 250))


@by_identity
def _side(side: tuple[CombatantPlan, ...]) -> tuple[CombatantPlan, ...]:
    """Names only tell a shuffle who is alike, so each becomes its number among the side's names."""
    names = {name: str(k) for k, name in enumerate(dict.fromkeys(who.name for who in side))}
    return tuple([_combatant(who, names[who.name], len(side) > FEW) for who in side])


@lru_cache(maxsize=4096)
def _combatant(who: CombatantPlan, name: str = "", crowded: bool = False) -> CombatantPlan:
    rating = who.rating if crowded and who.rating > _BOUNDS[2] else bound_of(who.rating)
    armor, statuses = bound_of(who.armor, _BOUNDS[2:]), rounded_up_amounts(who.statuses)
    who = who._replace(name=name, rating=rating, wounds=0, armor=armor, companions=())
    who = who if who.takes_part is None else who._replace(takes_part=1)
    return (who if crowded else rounded_up_amounts(who))._replace(statuses=statuses)


_PARTS: dict[type, dict[str, Callable[[Any], Any]]] = {
    Task: {"rulings": _rulings, "who": _combatant},
    Adventure: {
        "rulings": _rulings,
        "heroes": _side,
        "steps": _steps,
        "powers": rounded_up_amounts,
        "statuses": rounded_up_amounts,
        "levels": lambda _: (),
        "redefined": lambda _: (),
        "dials": lambda _: (),
    },
}
