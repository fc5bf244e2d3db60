"""What `--detail` counts, and the measure of each count.

Such a measure has one line in a tally, whose weight is the total over all the trials.
"""

from typing import NamedTuple

from sim.engine.oracle.plan import Adventure, statuses_in

FIRST_DETAIL = 1 << 24
OF_A_COMBATANT = ("hits", "blocked", "wounds_taken", "healed")
USES, HERO_DICE = "uses", "hero_dice"


class Count(NamedTuple):
    what: str  # one of OF_A_COMBATANT, USES or HERO_DICE
    who: int | None = None  # an index of the plan's combatants; None for the party
    part: str | int = ""  # the source that is used, or the step that the dice are left after


def counts_of(plan: Adventure) -> list[Count]:
    """All that could be counted. The measure of the nth is FIRST_DETAIL + n."""
    counts = [Count(HERO_DICE, None, step) for step in range(len(plan.steps))]
    counts += [Count(USES, None, power.source) for power in plan.powers]
    of_steps = [power.source for power in plan.effects[len(plan.powers) :]]
    statuses = [status.name for status in statuses_in(plan).values() if status.effects]
    for index, who in enumerate(plan.combatants):
        counts += [Count(what, index) for what in OF_A_COMBATANT]
        sources = [effect.source for effect in who.effects] + statuses
        sources += of_steps if index < len(plan.heroes) else []
        counts += [Count(USES, index, source) for source in dict.fromkeys(sources)]
    return counts
