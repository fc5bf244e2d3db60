"""One program as it is traced: its tape, its dice, and what its events have come to."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from sim.engine.ir.assembler import Program, assemble
from sim.engine.ir.tracer import Tape, Value, never
from sim.engine.oracle.compile import counting, numbers
from sim.engine.oracle.compile.counting import Counted
from sim.engine.oracle.compile.dice import ExactDice, SampledDice
from sim.engine.oracle.plan import MOST_STEPS, CombatantPlan, Path
from sim.engine.oracle.rules import events
from sim.engine.oracle.rules.events import Event
from sim.engine.oracle.rules.state import Entrant, Key

P = TypeVar("P")

# What a trace is for. For FACTS it takes the plan's own numbers, and makes no program.
SAMPLED, EXACT, FACTS = "sampled", "exact", "facts"
_MOST_EXACT_STEPS = 150_000  # Longer programs would take the solver's whole budget.


def room_for(purpose: str) -> int:
    return _MOST_EXACT_STEPS if purpose == EXACT else MOST_STEPS


class Sighting(NamedTuple):
    """Something that might happen. `facts` says what each kind means."""

    kind: str
    who: Key | None
    details: tuple[object, ...]


class Recording(NamedTuple):
    """A path in it is that of the step at hand. In a turn, which many fights share, it is None."""

    program: Program | None
    totals: list[tuple[Counted, Path | None]]
    sightings: frozenset[tuple[Sighting, Path | None]]
    summons: dict[tuple[Path | None, int, CombatantPlan], dict[object, int]]  # most, by caller
    steps: int  # that were traced


class Recorder:
    def __init__(self, purpose: str, room: int) -> None:
        self.tape, self._purpose = Tape(room), purpose
        self.dice = ExactDice(self.tape) if purpose == EXACT else SampledDice(self.tape)
        self._totals: list[tuple[Counted, Path | None, Value]] = []
        self._sightings: set[tuple[Sighting, Path | None]] = set()
        self._summons: dict[tuple[Path | None, int, CombatantPlan], dict[object, int]] = {}

    def traced(self, part: P, first: int) -> P:
        """A part of the plan, whose amounts are the cell's numbers from the place `first` on."""
        return part if self._purpose == FACTS else numbers.traced(self.tape, part, first)

    def entrants(self, side: Sequence[CombatantPlan], first: int) -> list[Entrant]:
        if self._purpose == FACTS:
            return list(map(Entrant.of, side))
        return numbers.traced_entrants(self.tape, side, first)

    def count(self, totals: Iterable[tuple[Counted, Value]], path: Path | None) -> None:
        self._totals += [(what, path, value) for what, value in totals if not never(value)]

    def note(self, event: Event, path: Path | None) -> None:
        if isinstance(event, events.Summoned):
            owner = event.group.owner
            callers = self._summons.setdefault((path, owner[0] if owner else 0, event.who), {})
            caller = owner, event.caller
            callers[caller] = max(callers.get(caller, 0), event.most)
        if self._purpose == FACTS:
            self._sightings |= {(each, path) for each, flag in _sightings(event) if not never(flag)}

    def finish(self, results: Mapping[int, Value]) -> Recording:
        values = [value for _, _, value in self._totals]
        program = None if self._purpose == FACTS else assemble(self.tape, results, values)
        totals = [(counted, path) for counted, path, _ in self._totals]
        sightings, steps = frozenset(self._sightings), len(self.tape.steps)
        self.tape.close()
        return Recording(program, totals, sightings, self._summons, steps)


def _sightings(event: Event) -> Iterable[tuple[Sighting, Value]]:
    for group, acts in counting.acts(event):
        yield Sighting("acting", group.owner, (group.effect.source, group.effect.part)), acts
    match event:
        case events.StepBegun():
            yield Sighting("steps", None, (event.path,)), event.played
        case events.Arrived():
            yield Sighting("arriving", event.who, ()), event.arrives
        case events.Changed(_, state):
            for who in state.everyone:
                yield from (
                    (Sighting("bearers", who.key, (s,)), n) for s, n in who.statuses.items()
                )
        case events.Fired(firing):
            for share in firing.shares:
                for deed in firing.power.deeds:
                    details = firing.group.effect.source, deed, share.recipient[0]
                    yield (
                        Sighting("receivers", None, details),
                        share.amounts.get(deed, share.receives),
                    )
                harm = share.amounts.get("hit", 0) + share.amounts.get("wound", 0)
                yield from ((Sighting("kinds", None, (kind,)), harm) for kind in firing.kinds)
        case events.Read(reading):
            roller = reading.roller
            kinds = [(kind, 1) for kind in ("attack", *roller.fighter.plan.deals)]
            lent = [
                (kind, active) for group, active, _ in roller.own for kind in group.effect.deals
            ]
            for kind, active in [*kinds, *lent]:
                yield Sighting("kinds", None, (kind,)), active & roller.attacking
