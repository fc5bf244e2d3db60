"""What can happen in a plan, found by tracing its rules.

The tracer knows the bounds of every value. What it shows to be always 0 never happens, and
everything else is taken to be possible.
"""

from typing import NamedTuple

from sim.engine.oracle.compile.programs import programs_for
from sim.engine.oracle.compile.shape import shape_of
from sim.engine.oracle.plan import Adventure, Task


class Facts(NamedTuple):
    # Each group that might act: its owner's name (None for the party), its source, and its index
    # among the effects of that combatant or status.
    acting: frozenset[tuple[str | None, str, int]]


def facts_of(plan: Adventure | Task) -> Facts:
    """Raises LimitError for a plan that is too large to trace."""
    names, acting = (
        [who.name for who in plan.combatants],
        programs_for(shape_of(plan), False).acting,
    )
    return Facts(frozenset((None if k is None else names[k], *group) for k, *group in acting))  # type: ignore[misc]
