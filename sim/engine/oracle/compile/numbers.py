"""A cell's *numbers*: what its programs take as input, so that many cells can share them.

They are a row of whole numbers: a few for the fight, any dials of a search, the *amounts* of the
statuses, and then for each combatant its rating, armor, dice and amounts. An amount is a number
such as a toughness, a `uses`, or a constant in a formula. One below 2 is no input, since a 0 or a 1
saves steps if known, and nor is one that no lane holds.
The programs that run once also take the amounts of the party's powers and of the steps.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, TypeAlias, TypeVar, cast

from sim.engine.ir import ops
from sim.engine.ir.formula import Name, Operation
from sim.engine.ir.tracer import WIDEST, Tape, Value, equal, no
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    Block,
    CombatantPlan,
    Do,
    Effect,
    Fight,
    Header,
    Power,
    Rest,
    Row,
    Status,
    Tactic,
    TaskStep,
    Ward,
)
from sim.engine.oracle.rules.state import Clock, Entrant
from sim.engine.runtime.columns import by_identity

# Places in the row. A fight's outcome is worked out with the numbers of the one after it.
LAST_TURN, VOLLEYS, _ZERO, FLEE_AT, LAST_FLEE_AT, FIRST_DIAL = 0, 1, 2, 3, 5, 7

P = TypeVar("P")

# From an amount, the least that it can be in a plan of this shape, and whether it is only compared
# with something, to what takes its place.
Change: TypeAlias = Callable[[int, int, bool], Any]

# The fields of each part of a plan that hold amounts, formulas or further parts. Whatever decides
# how many take part in a fight is left out, and so are the steps inside a step.
_FIELDS: dict[type, tuple[str, ...]] = {
    CombatantPlan: ("toughness", "effects", "arrives"),
    Status: ("effects", "turns", "until"),
    Effect: (
        *("when", "only", "use_when", "use_on", "uses", "per_turn"),
        *("bonus_dice", "armor", "threat", "prefer", "ward", "power"),
    ),
    Ward: ("takes",),
    Power: ("amounts", "add", "set", "up_to", "unless", "roll", "table", "rows", "then"),
    Row: ("powers",),
    Header: ("when", "until", "prefer"),
    Fight: ("header", "success", "failure"),
    TaskStep: ("header", "success", "failure", "successes"),
    Rest: ("header", "dice", "only"),
    Do: ("header", "powers"),
    Block: ("header", "table", "success", "failure"),
}
_COMPARISONS = ("<", "<=", "==", "!=", ">=", ">")


def with_amounts(part: P, change: Change) -> P:
    """A part of a plan with something else in place of each amount, always in the same order."""
    return cast(P, _changed(part, change, False))


def _changed(part: Any, change: Change, compared: bool) -> Any:
    kind = type(part)
    if kind is int:
        return change(part, 2, compared) if 2 <= part <= WIDEST else part
    if kind is tuple:
        return tuple([_changed(each, change, False) for each in part])
    if kind is Operation:
        is_division, compared = part.operator in ("/", "%"), part.operator in _COMPARISONS
        first, *others = part.operands
        rest = others if is_division else [_changed(other, change, compared) for other in others]
        return Operation(part.operator, (_changed(first, change, compared), *rest))
    if kind is Name:
        return (
            part._replace(inner=_changed(part.inner, change, False))
            if part.word == "count"
            else part
        )
    if kind is Effect and any(each.power and each.power.summon for each in part.with_followers()):
        return part
    fields = _FIELDS.get(kind, ("header",) if hasattr(part, "header") else ())
    values = {name: getattr(part, name) for name in fields}
    changed = {}
    if kind is CombatantPlan and any(effect.held is not None for effect in part.effects):
        # Toughness comes from specialties, so where those are merged it can be anything.
        changed["toughness"] = change(values.pop("toughness"), 0, False)
    changed |= {name: _changed(value, change, False) for name, value in values.items() if value}
    if kind is Effect and part.held is not None:
        changed["held"] = change(part.held, 0, False)
    if kind is CombatantPlan and part.takes_part is not None:
        changed["takes_part"] = change(part.takes_part, 0, False)
    return part._replace(**changed) if changed else part


@lru_cache(maxsize=4096)
def _amounts_of(part: Any, kind: str) -> tuple[int, ...]:
    """`kind` tells apart two steps of different kinds that are equal as tuples."""
    found: list[int] = []
    with_amounts(part, lambda amount, least, compared: found.append(amount))
    return tuple(found)


@by_identity
def amounts_of(part: Any) -> tuple[int, ...]:
    return _amounts_of(part, type(part).__name__)


def side_numbers(side: Sequence[CombatantPlan]) -> list[Any]:
    return [number for who in side for number in _numbers_of(who)]


@by_identity
def _numbers_of(who: CombatantPlan) -> tuple[Any, ...]:
    return (*Entrant.of(who)[1:], *amounts_of(who))


def traced(tape: Tape, part: P, first: int) -> P:
    """A part of a shape whose amounts are the cell's numbers, from the place `first` on.

    The amounts in it are then traced values, though their annotations say int.
    """
    return _traced(tape, part, count(first)) if amounts_of(part) else part


def _traced(tape: Tape, part: P, places: Iterator[int]) -> P:
    return with_amounts(
        part, lambda high, low, _: tape.record((ops.NUMBER, next(places)), low, high)
    )


def traced_entrants(tape: Tape, side: Sequence[CombatantPlan], first: int) -> list[Entrant]:
    """Some combatants of a shape, whose numbers start at the place `first`."""
    places = count(first)

    def number(low: int, high: int) -> Value:
        return tape.record((ops.NUMBER, next(places)), low, high)

    def entrant(who: CombatantPlan) -> Entrant:
        rating, armor, dice = number(1, who.rating), number(0, who.armor), number(1, who.rating)
        return Entrant(_traced(tape, who, places) if amounts_of(who) else who, rating, armor, dice)

    return list(map(entrant, side))


def traced_dials(tape: Tape, tops: Sequence[int]) -> list[Value]:
    return [tape.record((ops.NUMBER, place), 0, top) for place, top in enumerate(tops, FIRST_DIAL)]


def traced_flee_at(tape: Tape, fight: Fight, first: int) -> Fight:
    """A fight of a shape with a traced `flee_at`, for each side that flees at all."""

    def tactic_of(side: int) -> Tactic:
        tactic = fight.tactics[side]
        number = tape.record((ops.NUMBER, first + side), min(tactic.flee_at, 1), tactic.flee_at)
        return tactic._replace(flee_at=cast(int, number))

    return fight._replace(tactics=(tactic_of(HEROES), tactic_of(FOES)))


def traced_clock(tape: Tape, fight: Fight, most_turns: int) -> Clock:
    # 0 in a volley, 1 in the first turn after the volleys, and 2 from then on.
    phase = tape.record((ops.TURN, VOLLEYS, 2), 0 if fight.volleys else 1, 2)
    turn = tape.record((ops.TURN, _ZERO, most_turns), 1, most_turns)
    return Clock(turn, volley=no(phase), first=equal(phase, 1))
