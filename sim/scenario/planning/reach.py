"""Which settings a build or a party can depend on. It is wrong only on the safe side."""

from collections.abc import Iterator

from sim.engine.oracle.plan import Adventure, Task
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.combatants import specialties_of
from sim.scenario.planning.variants import Variant
from sim.scenario.schema.validation import Steps
from sim.scenario.syntax.names import fold


def definitions_used(variant: Variant, scenario: Scenario) -> set[Steps]:
    """The folded paths of the combatants, specialties and statuses that went into its plans."""
    plans = [plan for plan in variant.plans if isinstance(plan, Adventure | Task)]
    used = {path for plan in plans for path in _used_in(plan, variant, scenario)}
    return {tuple(map(fold, path)) for path in (*used, ("builds", "named", variant.name))}


def can_affect(key: Steps, used: set[Steps]) -> bool:
    """Whether the setting at this folded path could change plans that used these definitions."""
    if "counters" in key:  # One combatant's counter is everybody's.
        return True
    if key[0] in ("combatants", "specialties", "statuses"):
        return key[:2] in used
    if key[:2] == ("builds", "named") and len(key) > 2:
        return key[:3] in used
    return True


def _used_in(
    plan: Adventure | Task, variant: Variant, scenario: Scenario
) -> Iterator[tuple[str, ...]]:
    heroes = len(plan.heroes) if isinstance(plan, Adventure) else 1
    for place, who in enumerate(plan.combatants):
        is_built = place < heroes and who.name == variant.hero and not who.is_companion
        own = variant.parts if is_built else specialties_of(scenario.combatants[who.name])
        yield from (("specialties", name) for name in own)
        yield from (("statuses", status.name) for status in who.statuses)
        name: str | None = who.name
        while name is not None:
            yield "combatants", name
            name = scenario.combatants[name].like
    if isinstance(plan, Adventure):
        yield from (("statuses", status.name) for status in plan.statuses)
