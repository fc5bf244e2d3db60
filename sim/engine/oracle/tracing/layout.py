"""The state as named fields of the table, so that one program can hand it to the next."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sim.engine.arrays import Array
from sim.engine.columns import Columns
from sim.engine.formula import Formula
from sim.engine.oracle.names import PARTY_COUNTER
from sim.engine.oracle.plan import MOST_COUNT, Adventure, CombatantPlan, Effect, Fight, Task
from sim.engine.oracle.rules.adventure import Numbers
from sim.engine.oracle.rules.groups import borne
from sim.engine.oracle.rules.state import BOTH, Clock, Fighter, Game, Key, State
from sim.engine.vm import ops
from sim.engine.vm.tracer import Tape, Value, add, bounds, equal, highest, never, no


class Field(NamedTuple):
    holder: Key | None  # None for the party
    kind: str  # the name of an attribute of Fighter or State, or `waiting`
    part: str | int = ""  # which status, counter or effect


Bounds: TypeAlias = tuple[int, int]
_OF_THE_PARTY = ("hurt", "outcome", "skipped", "steps_passed", "foe_dice_left")
_OF_A_FIGHTER = ("healing", "place", "toughness", "fell")

# A cell's numbers for one fight start with these, and go on with each combatant's `Numbers`.
_LAST_TURN, _VOLLEYS, _ZERO, _COMBATANTS = range(4)


def cell_numbers(plans: Columns[Adventure] | Columns[Task], step: int | None) -> Array:
    """A row a plan: what their one shape leaves out, for a fight and for what comes before it.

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


def _side_numbers(side: Sequence[CombatantPlan]) -> list[Value]:
    return [number for who in side for number in Numbers.of(who)]


def traced_numbers(tape: Tape, plan: CombatantPlan, index: int) -> Numbers:
    """Those of the combatant at this index of the heroes and foes. `plan` has their bounds."""
    at = _COMBATANTS + len(Numbers._fields) * index
    return Numbers(
        rating=tape.record((ops.NUMBER, at), 1, plan.rating),
        armor=tape.record((ops.NUMBER, at + 1), 0, plan.armor),
        dice=tape.record((ops.NUMBER, at + 2), 1, plan.rating),
    )


def traced_clock(tape: Tape, fight: Fight, most_turns: int) -> Clock:
    # 0 in a volley, 1 in the first turn after the volleys, and 2 from then on.
    phase = tape.record((ops.TURN, _VOLLEYS, 2), 0 if fight.volleys else 1, 2)
    turn = tape.record((ops.TURN, _ZERO, most_turns), 1, most_turns)
    return Clock(turn, volley=no(phase), first=equal(phase, 1))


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
    heroes, foes = (
        [
            _fighter(plan, (side, k), traced_numbers(tape, plan, side * len(sides[0]) + k), held)
            for k, plan in enumerate(sides[side])
        ]
        for side in BOTH
    )
    party = held.get(None, {})
    simple = {kind: party.get(kind, {}).get("", 0) for kind in _OF_THE_PARTY}
    return State(heroes, foes, party.get("counters", {}), party.get("uses", {}), **simple)


def _fighter(
    plan: CombatantPlan,
    key: Key,
    numbers: Numbers,
    held: Mapping[Key | None, Mapping[str, Mapping[Any, Value]]],
) -> Fighter:
    own = held.get(key, {})

    def value(kind: str) -> Value:
        return own[kind][""] if kind in own else 0

    return Fighter(
        plan,
        *key,
        rating=numbers.rating,
        armor=numbers.armor,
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
