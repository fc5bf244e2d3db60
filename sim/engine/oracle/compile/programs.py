"""Play the rules once on a tape, to get the programs of a task or an adventure.

An adventure is cut at its fights. Each has a program for all that comes before it, which runs
once, and one for a turn, which runs until the fight stops. A closing program measures the end.
"""

import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.engine import measures
from sim.engine.ir.assembler import GOING, Program, assemble
from sim.engine.ir.signed import WIDEST
from sim.engine.ir.tracer import Tape, TapeFullError, Value, bounds, highest, never, same
from sim.engine.measures import Measure
from sim.engine.oracle import detail
from sim.engine.oracle.compile import counting, layout, numbers
from sim.engine.oracle.compile.counting import Counted
from sim.engine.oracle.compile.dice import ExactDice, SampledDice
from sim.engine.oracle.compile.layout import Bounds, Field
from sim.engine.oracle.plan import (
    HEROES,
    MOST_STEPS,
    Adventure,
    CombatantPlan,
    Fight,
    LimitError,
    Rulings,
    Status,
    Task,
)
from sim.engine.oracle.rules import adventure
from sim.engine.oracle.rules.adventure import Entrant, Event, Expedition
from sim.engine.oracle.rules.dice import Dice
from sim.engine.oracle.rules.state import Game, Key, State
from sim.engine.oracle.rules.tasks import lone_attempt
from sim.engine.oracle.rules.turn import Turn, ending, goes_on
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import TooLargeError

_MOST_EXACT_STEPS = 150_000  # Longer programs would take the solver's whole budget.
_tracing = threading.RLock()  # Threads that want one shape wait for it, and don't trace it again.


class Segment(NamedTuple):
    program: Program
    totals: Array  # the measure of each total that it records


class FightPrograms(NamedTuple):
    before: Segment
    turn: Segment
    fields: list[Field]  # what the table's rows hold in this fight, from the one after GOING
    counted: Array  # a line (row, measure) for each foe


class Programs(NamedTuple):
    fights: tuple[FightPrograms, ...]
    closing: Segment
    counted: Array  # a line (row, measure) for each result of the closing program
    rows: int  # of the table
    dtype: Any  # the narrowest type in which nothing wraps
    lone_fight: bool  # whether every trial plays one fight and no other
    acting: frozenset[tuple[int | None, str, int]]  # each (combatant, source, slot) that might act


def programs_for(shape: Adventure | Task, exact: bool) -> Programs:
    """Raises LimitError for a plan that is too large, or TooLargeError if only for `exact`."""
    with _tracing:
        return _programs(shape, exact)


def forget_programs() -> None:
    """For benchmarks, which would be flattered by what an earlier round has traced."""
    _programs.cache_clear()
    _turn_program.cache_clear()


@lru_cache(maxsize=1024)
def _programs(shape: Adventure | Task, exact: bool) -> Programs:
    trace = _Trace(shape, exact)
    try:
        return trace.finish(_task(shape, trace) if isinstance(shape, Task) else _end(shape, trace))
    except TapeFullError:
        if exact:
            raise TooLargeError from None
        cause = f"setting this up takes over the limit of {MOST_STEPS:,} steps of arithmetic"
        raise LimitError(f"{cause}; try fewer combatants, powers or unlike fights", None) from None
    except OverflowError:
        raise LimitError(f"some sum in a turn could pass the limit of {WIDEST:,}", None) from None


def _room(exact: bool) -> int:
    return _MOST_EXACT_STEPS if exact else MOST_STEPS


def _task(task: Task, trace: "_Trace") -> dict[int, Value]:
    who = adventure.enter(trace.entrants([task.who], HEROES)[0], HEROES, 0)
    made = lone_attempt(task, who, trace.dice)
    return {Measure.SUCCESSES: made.successes, Measure.SUCCESS: made.succeeds}


def _end(plan: Adventure, trace: "_Trace") -> dict[int, Value]:
    state = Expedition(plan, trace).play()
    results = {int(measure): value for measure, value in adventure.measures(state).items()}
    for hero in state.heroes:
        results[measures.dice_left(hero.position)] = hero.dice
        if not never(hero.fell):
            results[measures.revived(hero.position)] = hero.fell & hero.stands
    return results


class _Recorder:
    """A tape, its dice, and what has happened on it."""

    def __init__(self, exact: bool, counts: bool, room: int) -> None:
        self.tape, self._counts = Tape(room), counts
        self.dice = ExactDice(self.tape) if exact else SampledDice(self.tape)
        self.totals: list[tuple[Counted, Value]] = []
        self.acting: set[tuple[Key | None, str, int]] = set()

    def note(self, happening: Turn | Event) -> None:
        groups = (group for group, did in counting.acts(happening) if not never(did))
        self.acting |= {(group.owner, group.effect.source, group.slot) for group in groups}
        if self._counts:
            self.totals += [pair for pair in counting.counts(happening) if not never(pair[1])]

    def assemble(self, results: Mapping[int, Value]) -> "_Recording":
        program = assemble(self.tape, results, [value for _, value in self.totals])
        totals = [counted for counted, _ in self.totals]
        return _Recording(program, totals, frozenset(self.acting), len(self.tape.steps))


class _Recording(NamedTuple):
    program: Program
    totals: list[Counted]
    acting: frozenset[tuple[Key | None, str, int]]
    steps: int  # that were traced


class _TurnShape(NamedTuple):
    """All that the program of a turn depends on. Equal fights share one, in any plan."""

    rulings: Rulings
    statuses: tuple[Status, ...]
    heroes: tuple[CombatantPlan, ...]
    fight: Fight
    fields: tuple[tuple[Field, Bounds], ...]
    exact: bool
    counts: bool


def _nameless(side: Sequence[CombatantPlan]) -> tuple[CombatantPlan, ...]:
    return tuple([who._replace(name="") for who in side])


def _rows(fields: Mapping[Field, Bounds]) -> dict[Field, int]:
    changing = (field for field, (low, high) in fields.items() if low < high)
    return {field: row for row, field in enumerate(changing, GOING + 1)}


@lru_cache(maxsize=1024)
def _turn_program(shape: _TurnShape) -> _Recording:
    recorder, fields = _Recorder(shape.exact, shape.counts, _room(shape.exact)), dict(shape.fields)
    rows, sides = _rows(fields), (shape.heroes, shape.fight.foes)
    fight = numbers.traced_flee_at(recorder.tape, shape.fight)
    for side, members in enumerate(sides):
        if len(members) == 1:  # The fight would have stopped if this one had fallen.
            fields[Field((side, 0), "dice")] = 1, members[0].rating
    game = Game(shape.rulings, {status.name: status for status in shape.statuses})
    clock = numbers.traced_clock(recorder.tape, fight, shape.rulings.max_turns)
    turn = Turn(layout.load(recorder.tape, sides, fields, rows), clock, fight, game, recorder.dice)
    recorder.note(turn)
    after = layout.flatten(turn.after)
    for field, value in after.items():
        assert highest(value) <= fields[field][1], f"{field} has outgrown its bounds"
    results = {row: after.get(field, 0) for field, row in rows.items()}
    return recorder.assemble({GOING: goes_on(turn.after, fight), **results})


class _Trace:
    """The `Stage` on which an adventure leaves its programs."""

    def __init__(self, shape: Adventure | Task, exact: bool) -> None:
        self._exact, self._room = exact, _room(exact)
        self._heroes = shape.heroes if isinstance(shape, Adventure) else (shape.who,)
        wanted = detail.counts_of(shape) if isinstance(shape, Adventure) and shape.detail else []
        self._measures = {count: detail.FIRST_DETAIL + k for k, count in enumerate(wanted)}
        self._recorder = _Recorder(exact, bool(wanted), self._room)
        self._fights: list[FightPrograms] = []
        self._first_foe = len(self._heroes)  # among all the plan's combatants
        self._seen: set[int] = set()
        self._acting: set[tuple[int | None, str, int]] = set()
        self._all_fight = True

    @property
    def dice(self) -> Dice:
        return self._recorder.dice

    def entrants(self, plans: Sequence[CombatantPlan], side: int) -> list[Entrant]:
        earlier = () if side == HEROES else self._heroes
        return numbers.traced_entrants(self._recorder.tape, plans, earlier)

    def note(self, event: Event) -> None:
        self._recorder.note(event)

    def fight(self, state: State, going: Value, fight: Fight, game: Game) -> tuple[State, Value]:
        values = layout.flatten(state)
        in_fight = layout.bounds_in_fight(state, values, game)
        fields = in_fight | {f: bounds(value) for f, value in values.items() if f not in in_fight}
        rows, counts = _rows(fields), bool(self._measures)
        stored = {GOING: going} | {row: values.get(field, 0) for field, row in rows.items()}
        before = self._segment(self._recorder.assemble(stored))
        statuses, bounded = tuple(game.statuses.values()), tuple(in_fight.items())
        heroes, step = (
            _nameless(self._heroes),
            Fight(_nameless(fight.foes), fight.tactics, fight.volleys),
        )
        shape = _TurnShape(game.rulings, statuses, heroes, step, bounded, self._exact, counts)
        turn = self._segment(_turn_program(shape))
        counted = [
            (rows[Field(foe.key, "dice")], measures.dice_left(self._first_foe + foe.position))
            for foe in state.foes
        ]
        self._fights.append(FightPrograms(before, turn, list(rows), np.array(counted, np.int64)))
        self._first_foe += len(state.foes)
        self._all_fight &= same(going, 1)
        self._recorder = _Recorder(self._exact, counts, self._room)
        tape = self._recorder.tape
        state = layout.load(tape, (self._heroes, fight.foes), fields, rows)
        return state, ending(state, numbers.traced_flee_at(tape, fight, is_over=True))

    def finish(self, results: Mapping[int, Value]) -> Programs:
        closing = self._segment(self._recorder.assemble(dict(enumerate(results.values()))))
        segments = [closing, *(part for f in self._fights for part in (f.before, f.turn))]
        largest = max(segment.program.highest for segment in segments)
        if largest > WIDEST:
            raise OverflowError
        return Programs(
            fights=tuple(self._fights),
            closing=closing,
            counted=np.array(list(enumerate(results)), np.int64),
            rows=max([len(results), *(len(fight.fields) + 1 for fight in self._fights)]),
            dtype=np.uint8 if largest <= np.iinfo(np.uint8).max else np.uint16,
            lone_fight=len(self._fights) == 1 and self._all_fight,
            acting=frozenset(self._acting),
        )

    def _segment(self, recording: _Recording) -> Segment:
        """Says what a recording counts in terms of the whole plan."""
        if id(recording.program) not in self._seen:
            self._seen.add(id(recording.program))
            self._room -= recording.steps
            if self._room < 0:
                raise TapeFullError
        self._acting |= {(self._index(key), source, slot) for key, source, slot in recording.acting}
        counts = (
            detail.Count(what, self._index(who), part) for what, who, part in recording.totals
        )
        return Segment(recording.program, np.array([self._measures[c] for c in counts], np.int64))

    def _index(self, key: Key | None) -> int | None:
        return None if key is None else key[1] + (0 if key[0] == HEROES else self._first_foe)
