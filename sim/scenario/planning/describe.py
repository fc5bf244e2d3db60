"""Parts of an Oracle plan in words."""

from collections import Counter
from collections.abc import Sequence

from sim.engine.oracle.plan import CombatantPlan, Fight, Rest
from sim.wording import dice, listing


def side_text(seats: Sequence[CombatantPlan]) -> str:
    counts = Counter(seat.name for seat in seats)
    return listing(name if count == 1 else f"{name} x{count}" for name, count in counts.items())


def step_text(step: Fight | Rest) -> str:
    if isinstance(step, Fight):
        return side_text(step.foes)
    rest = "full rest" if step.dice is None else f"rest, {dice(step.dice)}"
    return rest + ", the fallen revive" * step.revive
