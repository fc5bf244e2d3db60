"""The one line that every study adds where the order of a side, as typed, decides who falls."""

from collections.abc import Iterable

from sim.engine.oracle.plan import FOES, HEROES, Adventure
from sim.engine.plans import Plan
from sim.wording import listing

_SIDES = {HEROES: "the heroes", FOES: "the foes"}


def order_findings(plans: Iterable[Plan]) -> list[str]:
    """Nothing, unless some fight has unlike combatants on a side that isn't shuffled."""
    found = set()
    for plan in plans:
        if not isinstance(plan, Adventure):
            continue
        for fight in plan.fights:
            for side, members in ((HEROES, plan.heroes), (FOES, fight.foes)):
                if side in found or fight.tactics[side].shuffled:
                    continue
                if any(who.name != members[0].name for who in members):
                    found.add(side)
    if not found:
        return []
    sides = listing(_SIDES[side] for side in sorted(found))
    return [
        f"Who falls depends on the order in which {sides} are listed; "
        "`order: shuffled` in their tactics removes that."
    ]
