"""The state as named fields of the table, so that one program can hand it to the next."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sim.engine.ir import ops
from sim.engine.ir.formula import Formula
from sim.engine.ir.tracer import Tape, Value, add, bounds, highest, never, no
from sim.engine.oracle.compile.numbers import traced_entrants
from sim.engine.oracle.names import PARTY_COUNTER
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    MOST_COUNT,
    CombatantPlan,
    Effect,
)
from sim.engine.oracle.rules.adventure import Entrant
from sim.engine.oracle.rules.groups import borne
from sim.engine.oracle.rules.state import BOTH, Fighter, Game, Key, State


class Field(NamedTuple):
    holder: Key | None  # None for the party
    kind: str  # the name of an attribute of Fighter or State, or `waiting`
    part: str | int = ""  # which status, counter or effect


Bounds: TypeAlias = tuple[int, int]
_OF_THE_PARTY = ("hurt", "outcome", "skipped", "steps_passed", "foe_dice_left")
_OF_A_FIGHTER = ("healing", "place", "toughness", "fell")


def flatten(state: State) -> dict[Field, Value]:
    """Those that are known to be 0 are left out."""
    fields = {Field(None, kind): getattr(state, kind) for kind in _OF_THE_PARTY}
    fields |= {Field(None, "counters", name): count for name, count in state.counters.items()}
    fields |= {Field(None, "uses", k): left for k, left in state.uses.items()}
    fields = {field: value for field, value in fields.items() if not never(value)}
    for fighter in state.everyone:
        key = fighter.key
        for kind, part, value in _parts(fighter):
            if not never(value):
                fields[Field(key, kind, part)] = value
    return fields


def _parts(fighter: Fighter) -> Iterator[tuple[str, str | int, Value]]:
    # The dice of a latecomer are in its field all along, so one that never comes is untouched.
    yield "dice", "", add(fighter.dice, fighter.reserve, fighter.plan.rating)
    yield "waiting", "", fighter.reserve > 0
    for kind in _OF_A_FIGHTER:
        yield kind, "", getattr(fighter, kind)
    for k, left in fighter.uses.items():
        yield "uses", k, left
    for name, left in fighter.statuses.items():
        yield "statuses", name, left
    for name, count in fighter.counters.items():
        yield "counters", name, count


def load(
    tape: Tape,
    sides: Sequence[Sequence[CombatantPlan]],
    fields: Mapping[Field, Bounds],
    rows: Mapping[Field, int],
) -> State:
    """The reverse of `flatten`. A field that has no row is a constant."""
    held: dict[Key | None, dict[str, dict[Any, Value]]] = {}
    for field, (low, high) in fields.items():
        value = tape.record((ops.FIELD, rows[field]), low, high) if field in rows else low
        held.setdefault(field.holder, {}).setdefault(field.kind, {})[field.part] = value
    entrants = (
        traced_entrants(tape, sides[HEROES]),
        traced_entrants(tape, sides[FOES], sides[HEROES]),
    )
    heroes, foes = (
        [_fighter(entrant, (side, k), held) for k, entrant in enumerate(entrants[side])]
        for side in BOTH
    )
    party = held.get(None, {})
    simple = {kind: party.get(kind, {}).get("", 0) for kind in _OF_THE_PARTY}
    return State(heroes, foes, party.get("counters", {}), party.get("uses", {}), **simple)


def _fighter(
    entrant: Entrant,
    key: Key,
    held: Mapping[Key | None, Mapping[str, Mapping[Any, Value]]],
) -> Fighter:
    own = held.get(key, {})

    def value(kind: str) -> Value:
        return own[kind][""] if kind in own else 0

    return Fighter(
        entrant.plan,
        *key,
        rating=entrant.rating,
        armor=entrant.armor,
        dice=value("dice") * no(value("waiting")),
        reserve=value("dice") * value("waiting"),
        uses=own.get("uses", {}),
        statuses=own.get("statuses", {}),
        counters=own.get("counters", {}),
        healing=value("healing"),
        place=value("place"),
        toughness=value("toughness"),
        fell=value("fell"),
    )


def bounds_in_fight(state: State, fields: Mapping[Field, Value], game: Game) -> dict[Field, Bounds]:
    """The bounds, in any turn, of each field that a turn may read or change."""
    found = {Field(None, "hurt"): (0, 1)}
    for field, value in fields.items():
        if field.holder is None:
            found |= {field: bounds(value)} if field.kind == "counters" else {}
        elif field.kind == "dice":
            found[field] = 0, state.fighter(field.holder).plan.rating
        elif field.kind in ("place", "counters") or _is_for_outside(field, state):
            found[field] = bounds(value)
        elif field.kind != "fell":
            found[field] = 0, highest(value)
    for field, high in _changed_by_powers(state, game):
        found[field] = 0, max(high, found.get(field, (0, 0))[1])
    return found


def _is_for_outside(field: Field, state: State) -> bool:
    if field.kind != "uses" or field.holder is None:
        return False
    return not state.fighter(field.holder).plan.effects[int(field.part)].in_fights


def _changed_by_powers(state: State, game: Game) -> Iterator[tuple[Field, int]]:
    """Each status and counter that some power could reach, and the most that it could leave there.

    A status is a field only of those who could be given it, so no goblin pays for every spell.
    """
    bearers = {(f.key, status.name) for f in state.everyone for status in borne(f, game.statuses)}
    waiting = [(f.key, effect) for f in state.everyone for effect in f.plan.effects]
    waiting += [(key, e) for key, name in sorted(bearers) for e in game.statuses[name].effects]
    while waiting:
        owner, effect = waiting.pop()
        if effect.power is None or not effect.in_fights:
            continue
        reached = _within_reach(owner, effect, state)
        for key, name in ((key, name) for key in reached for name in effect.power.give):
            yield Field(key, "statuses", name), game.statuses[name].turns or 1
            if (key, name) not in bearers:
                bearers.add((key, name))
                waiting += [(key, lent) for lent in game.statuses[name].effects]
        for counter, amount in effect.power.add:
            holder = None if counter.word == PARTY_COUNTER else owner
            for each in reached if counter.subject == "it" else [holder]:
                yield Field(each, "counters", counter.argument), _ceiling(amount)


def _within_reach(owner: Key, effect: Effect, state: State) -> list[Key]:
    if effect.to == "self":
        return [owner]
    side = owner[0] if effect.to in ("side", "allies") else 1 - owner[0]
    return [f.key for f in state.sides[side] if f.key != owner or effect.to == "side"]


def _ceiling(amount: Formula) -> int:
    """A counter that is only ever spent stays within what it starts with."""
    return 0 if isinstance(amount, int) and amount <= 0 else MOST_COUNT
