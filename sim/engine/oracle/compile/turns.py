"""The program of a fight's turn, and the bounds of the fields that it reads and writes.

One program plays every turn, so its fields' bounds must hold in all of them. We start from the
bounds with which the fight begins, trace a turn, widen whatever it has outgrown, and trace again.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from sim.engine.ir.assembler import GOING
from sim.engine.ir.growth import growth
from sim.engine.ir.tracer import Value, bounds, highest, same
from sim.engine.oracle.compile import counting, layout, numbers
from sim.engine.oracle.compile.layout import Bounds, Field
from sim.engine.oracle.compile.recording import FACTS, Recorder, Recording, room_for
from sim.engine.oracle.compile.shape import bound_of
from sim.engine.oracle.mentions import Mentions, counters_in, words_in
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    MOST_COUNT,
    MOST_RATING,
    CombatantPlan,
    Effect,
    Fight,
    Rulings,
    Status,
    rivals_counter,
)
from sim.engine.oracle.rules.state import Game, Key, State
from sim.engine.oracle.rules.turn import goes_on, play_turn
from sim.engine.oracle.vocabulary import COUNTER, RECIPIENTS

# Fields that no turn reads, and the most that each can hold if some turn does write it.
_CARRIED = dict.fromkeys(("outcome", "steps_passed", "foe_dice_left", "marks"), 0)
_CARRIED |= dict.fromkeys(("fell", "stood", "raised", "topped"), 1) | {"drained": MOST_RATING}
_PATIENCE = 3  # A field that has outgrown its bounds so often is given the widest.
_BYTE = 255  # So is a counter that outgrows a bound above this, as its lanes are wide already.


class TurnShape(NamedTuple):
    """All that the program of a turn depends on. Equal fights share one, in any plan."""

    rulings: Rulings
    statuses: tuple[Status, ...]
    mentions: Mentions
    here: frozenset[str]
    dial_tops: tuple[int, ...]
    heroes: tuple[CombatantPlan, ...]  # with their guests
    fight: Fight  # with a foe for each place
    fields: tuple[tuple[Field, Bounds], ...]  # as the fight begins
    purpose: str
    detail: bool


class TurnProgram(NamedTuple):
    recording: Recording
    rows: dict[Field, int]
    changed: dict[Field, Bounds]  # what a turn can leave in each field that it changes


def first_bounds(
    state: State, values: Mapping[Field, Value], parts: tuple[object, ...], purpose: str
) -> dict[Field, Bounds]:
    """The bounds of the fields that a turn may read, as a fight begins.

    They are coarse, so that fights share programs. `parts` are the parts of the plan in the fight.
    """
    counters = counters_in(parts)
    asked = {"counters": counters | set(map(rivals_counter, counters)), "last": words_in(parts)}
    found = {Field(None, "hurt"): (0, 1)}
    for field, value in values.items():
        low, high = bounds(value)
        is_asked_for = field.kind not in asked or field.part in asked[field.kind]
        if field.kind in (*_CARRIED, "dice", "hurt") or not is_asked_for:
            continue
        if field.kind == "uses" and not (field.holder and _is_used_in_turns(field, state)):
            continue
        if field.kind in ("counters", "toughness", "rating", "fights_left") and purpose != FACTS:
            high = bound_of(high, (1, 3, 5, 15, 30, 60, 100))
        found[field] = (low if field.kind == "place" else int(field.kind == "rating"), high)
    return dict(sorted(found.items(), key=repr))


def _is_used_in_turns(field: Field, state: State) -> bool:
    assert field.holder
    effect = state.fighter(field.holder).plan.effects[field.part]
    return effect.in_fights or effect.task is not None


class _Traced(NamedTuple):
    """One turn, traced from fields with certain bounds."""

    recorder: Recorder
    rows: dict[Field, int]  # of the fields that aren't constant
    before: State
    after: State
    goes_on: Value


@lru_cache(maxsize=1024)
def turn_program(shape: TurnShape) -> TurnProgram:
    starts = {field: high for field, (_, high) in shape.fields}  # the most that each begins with
    likely = {field: (0, max(high, starts.get(field, 0))) for field, high in _likely(shape)}
    fields = dict(shape.fields) | likely
    for attempt in count():
        fields |= _dice_bounds(shape, fields)
        turn, changed, wider = _trace(shape, fields), {}, {}
        for field in fields | layout.flatten(turn.after):
            old, new = layout.value_of(field, turn.before), layout.value_of(field, turn.after)
            if same(old, new):
                continue
            low, high = fields.get(field) or (0, _CARRIED.get(field.kind, highest(old)))
            starts.setdefault(field, 0 if field in fields else highest(old))
            needed, left = _demands(field, turn, starts[field], high, shape, attempt >= _PATIENCE)
            changed[field] = bounds(new)[0], min(left, high)
            if field not in turn.rows or needed > high or bounds(new)[0] < low:
                wider[field] = int(field.kind == "rating"), min(max(high, needed, 1), MOST_COUNT)
        if not wider:
            results = {row: layout.value_of(field, turn.after) for field, row in turn.rows.items()}
            recording = turn.recorder.finish({GOING: turn.goes_on, **results})
            return TurnProgram(recording, turn.rows, changed)
        turn.recorder.tape.close()
        topping = (f for f in wider if f.kind == "counters" and wider[f][1] == MOST_COUNT)
        fields |= wider | {Field(None, "topped", field.part): (0, 1) for field in topping}
    raise AssertionError


def _demands(
    field: Field, turn: _Traced, start: int, high: int, shape: TurnShape, out_of_patience: bool
) -> tuple[int, int]:
    """The upper bound that a field needs in every turn, and the most that a turn can leave in it.

    It begins the fight with `start` at most, and was traced with `high` as its bound.
    """
    old, new = layout.value_of(field, turn.before), layout.value_of(field, turn.after)
    top = highest(new)
    if field.kind == "dice":  # They never pass the rating, whose bound they take.
        return min(top, high), top
    if field not in turn.rows or (top <= high and field.kind != "counters"):
        return top, top
    rise, ceiling = growth(turn.recorder.tape, old, new)
    needed = max(start, ceiling) + max(rise, 0) * shape.rulings.max_turns
    if top <= high:
        needed = min(needed, high)
    elif needed > high and (out_of_patience or (field.kind == "counters" and high > _BYTE)):
        needed = MOST_COUNT
    needed = min(needed, MOST_RATING) if field.kind == "rating" else needed
    return needed, top if rise > 0 else min(top, ceiling)  # Any more was there before the fight.


def _dice_bounds(shape: TurnShape, fields: Mapping[Field, Bounds]) -> dict[Field, Bounds]:
    found = {}
    for side, members in enumerate((shape.heroes, shape.fight.foes)):
        for position, who in enumerate(members):
            _, rating = fields.get(Field((side, position), "rating"), (0, who.rating))
            found[Field((side, position), "dice")] = 0, rating
    return found


def _trace(shape: TurnShape, fields: dict[Field, Bounds]) -> _Traced:
    recorder = Recorder(shape.purpose, room_for(shape.purpose))
    tape, fight, sides = recorder.tape, shape.fight, (shape.heroes, shape.fight.foes)
    changing = (field for field, (low, high) in fields.items() if low < high)
    rows = {field: row for row, field in enumerate(changing, GOING + 1)}
    loaded = fields | {
        Field((side, 0), "dice"): (1, fields[Field((side, 0), "dice")][1])
        for side, members in enumerate(sides)
        if len(members) == 1 and _ends_with_its_fall(members[0], side, fight)
    }
    dials = numbers.traced_dials(tape, shape.dial_tops)
    statuses = recorder.traced(shape.statuses, numbers.FIRST_DIAL + len(dials))
    first = numbers.FIRST_DIAL + len(dials) + len(numbers.amounts_of(shape.statuses))
    everyone = recorder.entrants([*sides[HEROES], *sides[FOES]], first)
    entrants = everyone[: len(shape.heroes)], everyone[len(shape.heroes) :]
    state = layout.load(tape, entrants, loaded, rows)
    if shape.purpose != FACTS:
        fight = numbers.traced_flee_at(tape, fight, numbers.FLEE_AT)
    game = Game(shape.rulings, {s.name: s for s in statuses}, shape.mentions, shape.here, dials)
    clock = numbers.traced_clock(tape, fight, shape.rulings.max_turns)
    after, events = play_turn(state, clock, fight, game, recorder.dice)
    for event in events:
        recorder.note(event, None)
    if shape.detail:
        recorder.count(counting.details(events), None)
    return _Traced(recorder, rows, state, after, goes_on(after, fight))


def _ends_with_its_fall(who: CombatantPlan, side: int, fight: Fight) -> bool:
    """Whether one who is alone on its side stands at the start of every turn that is played."""
    return who.arrives is None and not who.guest and (side == HEROES or fight.win_when is None)


def _likely(shape: TurnShape) -> Iterator[tuple[Field, int]]:
    """Fields that the turn will probably write, and the most that it may leave there.

    This only spares a second trace: whatever it misses, the first one finds.
    """
    if shape.fight.win_when is not None or shape.fight.lose_when is not None:
        yield Field(None, "verdict"), 2
    if shape.purpose == FACTS:
        return
    sides, statuses = (shape.heroes, shape.fight.foes), {s.name: s for s in shape.statuses}
    keys = [(side, position) for side in (HEROES, FOES) for position in range(len(sides[side]))]
    bearers = {(f.holder, f.part) for f, _ in shape.fields if f.kind == "statuses" and f.holder}
    waiting = [(key, effect) for key in keys for effect in sides[key[0]][key[1]].effects]
    waiting += [(key, effect) for key, name in sorted(bearers) for effect in statuses[name].effects]
    while waiting:
        owner, effect = waiting.pop()
        for what, amount in effect.power.add if effect.power and effect.in_fights else ():
            if what.word == COUNTER and not what.subject and isinstance(amount, int) and amount > 0:
                yield Field(owner, "counters", what.argument), amount
        for key, name in _gifts(owner, effect, keys) if effect.in_fights else ():
            turns = statuses[name].turns
            yield Field(key, "statuses", name), turns if isinstance(turns, int) else 1
            if (key, name) not in bearers:
                bearers.add((key, name))
                waiting += [(key, lent) for lent in statuses[name].effects]


def _gifts(owner: Key, effect: Effect, keys: list[Key]) -> list[tuple[Key, str]]:
    if not (effect.power and effect.power.give and effect.to in RECIPIENTS):
        return []
    side = owner[0] if "own" in RECIPIENTS[effect.to].sides else 1 - owner[0]
    reached = [owner] if effect.to == "self" else [key for key in keys if key[0] == side]
    return [(key, name) for key in reached for name in effect.power.give]
