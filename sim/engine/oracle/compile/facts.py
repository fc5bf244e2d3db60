"""What can happen in a plan, found by tracing its rules.

The tracer knows the bounds of every value. What it shows to be always 0 never happens, and
everything else is taken to be possible.
"""

from functools import lru_cache
from typing import Any, NamedTuple

from sim.engine.oracle.cast import Cast, Seat
from sim.engine.oracle.compile.programs import programs_for, trace
from sim.engine.oracle.compile.recording import FACTS
from sim.engine.oracle.compile.shape import shape_of
from sim.engine.oracle.mentions import mentions_of
from sim.engine.oracle.plan import HEROES, Adventure, Block, Path, Step, Task


class Facts(NamedTuple):
    # Each group that might act: its owner's name (None for the party), its source, and its part.
    acting: frozenset[tuple[str | None, str, int]]
    bearers: frozenset[tuple[int, str, str]]  # a side, a name, and a status that it might bear
    receivers: frozenset[tuple[str, str, int]]  # a source, its deed, and a side that might get it
    kinds: frozenset[str]  # of the blows that might be dealt
    steps: frozenset[Path]  # that might be played
    arriving: frozenset[str]  # the names of those who might join a fight late


@lru_cache(maxsize=256)
def facts_of(plan: Adventure | Task) -> Facts:
    """Raises LimitError for a plan that is too large to trace."""
    if isinstance(plan, Adventure):
        plan = plan._replace(steps=_with_any_fork(plan.steps))
    traced = trace(plan, FACTS)
    seats = (
        traced.cast.seats(plan)
        if isinstance(plan, Adventure)
        else [Seat(None, HEROES, 0, plan.who)]
    )
    names = {(seat.path, seat.side, seat.position): seat.who.name for seat in seats}
    found: dict[str, set[Any]] = {kind: set() for kind in Facts._fields}
    for recording, fight in traced.recordings:
        for (kind, who, details), path in recording.sightings:
            name = who and (names.get((None, *who)) or names[(path or fight, *who)])
            owners = {"acting": (name,), "arriving": (name,), "bearers": (who and who[0], name)}
            fact = (*owners.get(kind, ()), *details)
            found[kind].add(fact if len(fact) > 1 else fact[0])
    return Facts(*map(frozenset, found.values()))


def _with_any_fork(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Players of another level may take a step that those who play as written never do."""
    return tuple(
        s._replace(steps=_with_any_fork(s.steps), at_random=True) if isinstance(s, Block) else s
        for s in steps
    )


def cast_of(plan: Adventure | Task) -> Cast:
    """The places that the plan's programs keep for counted foes and for the summoned."""
    return programs_for(shape_of(plan), exact=False).cast if mentions_of(plan).musters else Cast()
