"""Play the rules once on a tape, to get the programs of a task or an adventure.

An adventure is cut at its fights. Each has a program for all that comes before it, which runs
once, and one for a turn, which runs until the fight stops. A closing program measures the end.
"""

import gc
import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from sim.engine import measures
from sim.engine.ir.assembler import GOING, Program
from sim.engine.ir.tracer import WIDEST, TapeFullError, Value, bounds, never
from sim.engine.oracle.cast import Cast
from sim.engine.oracle.compile import counting, layout, numbers, turns
from sim.engine.oracle.compile.counting import Ledger
from sim.engine.oracle.compile.layout import Field
from sim.engine.oracle.compile.recording import EXACT, FACTS, SAMPLED, Recorder, Recording, room_for
from sim.engine.oracle.compile.turns import TurnProgram, TurnShape, turn_program
from sim.engine.oracle.plan import (
    MOST_STEPS,
    Adventure,
    CombatantPlan,
    Effect,
    Fight,
    LimitError,
    Path,
    Step,
    Task,
    walk,
)
from sim.engine.oracle.rules import adventure, events
from sim.engine.oracle.rules.dice import Dice
from sim.engine.oracle.rules.events import Event
from sim.engine.oracle.rules.stage import as_fight
from sim.engine.oracle.rules.state import Entrant, Game, State
from sim.engine.oracle.rules.turn import ending
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import by_identity
from sim.engine.runtime.halt import TooLargeError

_tracing = threading.RLock()  # Threads that want one shape wait for it, and don't trace it again.


class Segment(NamedTuple):
    program: Program
    totals: Array  # the measure of each total that it records


class FightPrograms(NamedTuple):
    number: int  # how many fights come before it, played or not
    path: Path
    before: Segment
    turn: Segment | None  # None if it never has a foe
    rows: int  # of the table, that it uses
    lengths: int | None  # the measure of its turns, if it is a step of an adventure


class Programs(NamedTuple):
    fights: tuple[FightPrograms, ...]
    closing: Segment
    counted: Array  # a line (row, measure) for each result of the closing program
    rows: int  # of the table
    dtype: Any  # the narrowest type in which no field wraps
    cast: Cast


def programs_for(shape: Adventure | Task, exact: bool) -> Programs:
    """Raises LimitError for a plan that is too large, or TooLargeError if only for `exact`."""
    with _tracing:
        return _programs(shape, exact)


def forget_programs() -> None:
    """For benchmarks, which would be flattered by what an earlier round has traced."""
    _programs.cache_clear()
    turn_program.cache_clear()


@lru_cache(maxsize=1024)
def _programs(shape: Adventure | Task, exact: bool) -> Programs:
    if not exact:
        return trace(shape, SAMPLED).programs()
    musters = Game.of(shape).mentions.musters
    return trace(shape, EXACT, _programs(shape, False).cast if musters else Cast()).programs()


def trace(plan: Adventure | Task, purpose: str, cast: Cast | None = None) -> "Trace":
    """Trace a whole plan. Without a cast, do so until its fights have room for all who may come."""
    cast, was_collecting = cast or Cast(grows=True), gc.isenabled()
    gc.disable()  # A trace makes many objects and no garbage, and the collector took a fifth of it.
    try:
        while True:
            cast.has_grown = False
            traced = Trace(plan, purpose, cast)
            if not cast.has_grown:
                cast.grows = False
                return traced
    except TapeFullError:
        if purpose == EXACT:
            raise TooLargeError from None
        cause = f"setting this up takes over the limit of {MOST_STEPS:,} steps of arithmetic"
        raise LimitError(f"{cause}; try fewer combatants, powers or unlike fights", None) from None
    except OverflowError:
        raise _too_wide() from None
    finally:
        if was_collecting:
            gc.enable()


def _too_wide() -> LimitError:
    return LimitError(f"some sum in a turn could pass the limit of {WIDEST:,}", None)


def outside_turns(plan: Adventure | Task) -> list[Any]:
    """The parts of a plan whose amounts only the programs that run once take as input."""
    return [plan.powers, *dict(walk(plan.steps)).values()] if isinstance(plan, Adventure) else [()]


class _TracedFight(NamedTuple):
    number: int
    path: Path
    before: Recording
    turn: Recording | None
    rows: int


class Trace:
    """The `Stage` on which a plan leaves its programs. Making one traces the plan."""

    def __init__(self, plan: Adventure | Task, purpose: str, cast: Cast) -> None:
        self.plan, self.cast, self._purpose, self._room = plan, cast, purpose, room_for(purpose)
        self.events: list[Event] = []
        self.recordings: list[tuple[Recording, Path | None]] = []  # a turn's has its fight's path
        self._game, self._fights = Game.of(plan), list[_TracedFight]()
        self._steps = dict(walk(plan.steps)) if isinstance(plan, Adventure) else {}
        sizes = (len(numbers.amounts_of(part)) for part in outside_turns(plan))
        self._dial_tops: tuple[int, ...] = getattr(plan, "dial_tops", ())
        first_amount = numbers.FIRST_DIAL + len(self._dial_tops)
        *starts, self._first_status = accumulate(sizes, initial=first_amount)
        self._starts = dict(zip([(), *self._steps], starts, strict=True))
        self._statuses = tuple(self._game.statuses.values())
        self._first_hero = self._first_status + len(numbers.amounts_of(self._statuses))
        self._path: Path | None = None  # of the step at hand
        self._seen: set[int] = set()
        self._begin()
        self.results = adventure.play(plan, self)
        self._closing = self._end(dict(enumerate(self.results.values())))

    @property
    def dice(self) -> Dice:
        return self._recorder.dice

    def entrants(
        self, plans: Sequence[CombatantPlan], earlier: Sequence[CombatantPlan] = ()
    ) -> list[Entrant]:
        return self._recorder.entrants(plans, self._first_hero + len(numbers.side_numbers(earlier)))

    def game(self) -> Game:
        if "game" not in self._parts:
            statuses = self._recorder.traced(self._statuses, self._first_status)
            self._parts["game"] = self._game._replace(
                statuses={s.name: s for s in statuses},
                dials=numbers.traced_dials(self._recorder.tape, self._dial_tops),
            )
        game: Game = self._parts["game"]
        return game

    def powers(self) -> Sequence[Effect]:
        powers: Sequence[Effect] = self._traced((), getattr(self.plan, "powers", ()))
        return powers

    def step(self, path: Path) -> Step:
        step: Step = self._traced(path, self._steps[path])
        return step

    def fight(
        self, number: int, path: Path, state: State, going: Value, game: Game
    ) -> tuple[State, Value]:
        assert isinstance(self.plan, Adventure)
        step, values = as_fight(self._steps[path]), layout.flatten(state)
        heroes, foes = (
            (*self.plan.heroes, *self.cast.guests(step, path)),
            self.cast.foes(step, path),
        )
        turn = None if never(going) else self._turn(step, heroes, foes, state, values, game)
        fields = {field: bounds(value) for field, value in values.items()}
        for field, (low, high) in turn.changed.items() if turn else ():
            was = bounds(layout.value_of(field, state))
            fields[field] = min(low, was[0]), max(high, was[1])
        rows = dict(turn.rows) if turn else {}
        carried = (
            field for field, (low, high) in fields.items() if low < high and field not in rows
        )
        rows |= {field: row for row, field in enumerate(list(carried), GOING + 1 + len(rows))}
        stored = {row: layout.value_of(field, state) for field, row in rows.items()}
        before, recording = self._end({GOING: going, **stored}), turn.recording if turn else None
        self._fights.append(_TracedFight(number, path, before, recording, len(rows) + 1))
        if recording:
            self._keep(recording, path)
        self._begin()
        # Of the guests and the foes, only what is in the fields is read from now on.
        listed = len(self.plan.heroes)
        ours = [*self.entrants(self.plan.heroes), *map(Entrant.of, heroes[listed:])]
        state = layout.load(self._recorder.tape, (ours, list(map(Entrant.of, foes))), fields, rows)
        if self._purpose != FACTS:
            step = numbers.traced_flee_at(self._recorder.tape, step, numbers.LAST_FLEE_AT)
        return state, ending(state, step)

    def _turn(
        self,
        step: Fight,
        heroes: tuple[CombatantPlan, ...],
        foes: tuple[CombatantPlan, ...],
        state: State,
        values: dict[Field, Value],
        game: Game,
    ) -> TurnProgram:
        assert isinstance(self.plan, Adventure)
        heroes, foes = (tuple(map(_nameless, side)) for side in (heroes, foes))
        ends = step.win_when, step.lose_when
        fight = Fight(foes, step.tactics, step.volleys, (), step.under, *ends)
        parts = (*heroes, *foes, *self._statuses, ends)
        fields = tuple(turns.first_bounds(state, values, parts, self._purpose).items())
        setting = game.rulings, self._statuses, game.mentions, game.here, self._dial_tops
        return turn_program(
            TurnShape(*setting, heroes, fight, fields, self._purpose, self.plan.detail)
        )

    def programs(self) -> Programs:
        plan = self.plan
        ledger = Ledger(plan, self.cast.seats(plan)) if isinstance(plan, Adventure) else None

        def segment(recording: Recording, fight: Path | None = None) -> Segment:
            assert recording.program
            if recording.program.highest > WIDEST:
                raise _too_wide()
            totals = [ledger.measure(c, path or fight) for c, path in recording.totals if ledger]
            return Segment(recording.program, np.array(totals, np.int64))

        fights = []
        for number, path, before, turn, rows in self._fights:
            in_steps = ledger and isinstance(plan, Adventure) and plan.in_steps
            lengths = measures.of_step(ledger.steps[path], "turns") if ledger and in_steps else None
            turn_segment = segment(turn, path) if turn else None
            fights.append(FightPrograms(number, path, segment(before), turn_segment, rows, lengths))
        largest = max(r.program.highest for r, _ in self.recordings if r.program)
        return Programs(
            fights=tuple(fights),
            closing=segment(self._closing),
            counted=np.array(list(enumerate(self.results)), np.int64),
            rows=max([len(self.results), *(fight.rows for fight in fights)]),
            dtype=np.uint8 if largest <= np.iinfo(np.uint8).max else np.uint16,
            cast=self.cast,
        )

    def _traced(self, path: Path, part: Any) -> Any:
        if path not in self._parts:
            self._parts[path] = self._recorder.traced(part, self._starts[path])
        return self._parts[path]

    def _begin(self) -> None:
        self._recorder = Recorder(self._purpose, self._room)
        self._parts: dict[object, Any] = {}  # of the plan, with their amounts on this tape

    def _end(self, results: dict[int, Value]) -> Recording:
        """Finish the program that runs once, with all that has happened in it."""
        recorder, plan = self._recorder, self.plan
        for event in self.events:
            if isinstance(event, events.StepBegun):
                self._path = event.path
            recorder.note(event, self._path)
            if isinstance(plan, Adventure) and self._purpose != FACTS:
                around = (self._steps[p] for p in _prefixes(self._path or ()))
                repeats = any(step.header.repeat > 1 for step in around)
                recorder.count(counting.figures(event, plan, repeats), self._path)
                recorder.count(counting.details([event]) if plan.detail else (), self._path)
        self.events.clear()
        recording = recorder.finish(results)
        self._keep(recording, None)
        return recording

    def _keep(self, recording: Recording, fight: Path | None) -> None:
        self.recordings.append((recording, fight))
        for (path, side, who), callers in recording.summons.items():
            self.cast.make_room(path or fight or (), (side, who), sum(callers.values()))
        if id(recording) not in self._seen:
            self._seen.add(id(recording))
            self._room -= recording.steps
            if self._room < 0:
                raise TapeFullError


def _prefixes(path: Path) -> list[Path]:
    return [path[:length] for length in range(1, len(path) + 1)]


@by_identity
def _nameless(who: CombatantPlan) -> CombatantPlan:
    """A turn needs only the names of the summoned, to tell whom a power calls for."""
    return who if who.guest == "summoned" else who._replace(name="")
