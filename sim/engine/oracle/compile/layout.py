"""The state as named fields of the table, so that one program can hand it to the next."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sim.engine.ir import ops
from sim.engine.ir.tracer import Tape, Traced, Value, never, same
from sim.engine.oracle.rules.state import Entrant, Fighter, Key, State


class Field(NamedTuple):
    holder: Key | None  # None for the party
    kind: str  # the name of an attribute of Fighter or State
    part: Any = None  # where that is a mapping: which status, counter, effect or mark


Bounds: TypeAlias = tuple[int, int]

_OF_THE_PARTY = State._fields[State._fields.index("foes") + 1 :]
_OF_A_FIGHTER = Fighter._fields[Fighter._fields.index("place") + 1 :]


def flatten(state: State) -> dict[Field, Value]:
    """The state's values, except those that are known to be as `value_of` would take them to be."""
    fields: dict[Field, Value] = {}
    _add(fields, None, _OF_THE_PARTY, state[-len(_OF_THE_PARTY) :])
    for fighter in state.everyone:
        key = fighter.key
        if not same(fighter.rating, fighter.entrant.rating):
            fields[Field(key, "rating")] = fighter.rating
        if not same(fighter.place, fighter.position):
            fields[Field(key, "place")] = fighter.place
        _add(fields, key, _OF_A_FIGHTER, fighter[-len(_OF_A_FIGHTER) :])
    return fields


def _add(
    fields: dict[Field, Value], holder: Key | None, kinds: Sequence[str], values: Sequence[Any]
) -> None:
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(value, Traced):
            fields[Field(holder, kind)] = value
        elif isinstance(value, dict):
            fields |= {Field(holder, kind, part): v for part, v in value.items() if not never(v)}
        elif value:
            fields[Field(holder, kind)] = value


def value_of(field: Field, state: State) -> Value:
    value = getattr(state.fighter(field.holder) if field.holder else state, field.kind)
    found: Value = value if field.part is None else value.get(field.part, 0)
    return found


def load(
    tape: Tape,
    sides: Sequence[Sequence[Entrant]],
    fields: Mapping[Field, Bounds],
    rows: Mapping[Field, int],
) -> State:
    """The reverse of `flatten`. A field whose bounds are equal is a constant, and needs no row."""
    held: dict[Key | None, dict[str, Any]] = {None: {"outcome": 0}}
    for field, (low, high) in fields.items():
        value = tape.record((ops.FIELD, rows[field]), low, high) if low < high else low
        own = held.setdefault(field.holder, {})
        if field.part is None:
            own[field.kind] = value
        else:
            own.setdefault(field.kind, {})[field.part] = value

    def fighter(who: Entrant, key: Key) -> Fighter:
        return Fighter(who, *key, **{"rating": who.rating, "place": key[1], **held.get(key, {})})

    heroes, foes = (
        [fighter(who, (s, k)) for k, who in enumerate(side)] for s, side in enumerate(sides)
    )
    return State(heroes, foes, **held[None])
