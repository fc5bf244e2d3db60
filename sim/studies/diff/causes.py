"""Which changed settings can lie behind a move."""

from collections.abc import Iterable, Iterator

from sim.engine.plans import Plan
from sim.scenario.loading.resolving import Scenario
from sim.scenario.schema.validation import path_text
from sim.scenario.settings import SettingChange

_DEFINITIONS = ("combatants", "specialties", "statuses", "classes")
_STUDIES = ("builds", "parties", "ratings")
_SWEPT = "swept over"


def names_in(plans: Iterable[Plan], scenario: Scenario) -> set[str]:
    """The combatants of these plans, with their specialties and statuses, among other words."""
    names = {word for plan in set(plans) for word in _words(plan)}
    taking_part = (who for name, who in scenario.combatants.items() if name in names)
    return names.union(*(who.specialties for who in taking_part))


def causes(
    changes: Iterable[SettingChange], names: set[str], sections: Iterable[str] = ()
) -> list[SettingChange]:
    """The changes that bear on what moved: it has these `names`, and comes from these sections.

    Another list of swept values moves no cell that both versions have.
    """
    unused = {*_DEFINITIONS, *_STUDIES} - set(sections)
    used = tuple(f"{path_text((section, name))}." for section in _DEFINITIONS for name in names)
    return [
        change
        for change in changes
        if change.path.split(".")[0] not in unused or f"{change.path}.".startswith(used)
        if not all(text and text.startswith(_SWEPT) for text in (change.old, change.new))
    ]


def _words(part: object) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, tuple):
        for each in part:
            yield from _words(each)
