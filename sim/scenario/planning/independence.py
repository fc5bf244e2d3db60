"""Which axes of a sweep can't affect the same part of a plan.

An axis *reaches* the parts of a plan that it may change. Axes that reach no part in common can be
planned apart, and their plans merged. A path that this module doesn't know reaches nearly all, so
a new key is planned rightly, if slowly, until it is added here.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from sim.scenario.loading.axes import Axis, SweptPath
from sim.scenario.loading.resolving import Scenario
from sim.scenario.schema.validation import Steps
from sim.scenario.syntax.names import fold

Part: TypeAlias = Steps  # A part holds all those whose steps begin with its own.

# Settings that the planner copies into a field of their own, whatever the others are.
_RULINGS = ("defends", "wounds", "excess_hits", "first_strike", "engage", "max_turns")
_SIDES, _TACTICS = ("heroes", "foes"), ("target", "flee_at", "order")
COPIED = {
    *(("rules", key) for key in _RULINGS),
    *(("fight", "tactics", side, key) for side in _SIDES for key in _TACTICS),
    ("fight", "volleys"),
    ("task", "successes"),
    ("pool", "difficulty"),
    ("pool", "modifier"),
}
_NOT_IN_PLANS = ("name", "labels", "expect")
# For a combatant's key, the part of its plan that the key decides.
_PART_OF_COMBATANT = {
    **dict.fromkeys(("dice", "wounds"), "rating"),
    **dict.fromkeys(("armor", "shield"), "armor"),
    **dict.fromkeys(("specialties", "weapon", "tags"), "effects"),
}
_AMOUNTS = ("bonus_dice", "armor", "toughness", "uses", "per_turn")  # of a specialty's group
_CAST: Part = ("cast",)  # the combatants, and the sides that they are on


def independent_groups(axes: Mapping[int, Axis], scenario: Scenario) -> list[list[int]]:
    """The numbers of the axes, in groups that reach no part in common.

    `scenario` is that of a cell in which these axes all have their first values.
    """
    groups: list[set[int]] = []
    for linked in _links(axes, scenario).values():
        joined = linked.union(*(group for group in groups if group & linked))
        groups = [*(group for group in groups if not group & linked), joined]
    return list(map(sorted, groups))


def hub_of(axes: Mapping[int, Axis], scenario: Scenario) -> int | None:
    """The axis that is linked to most others. For each one of its values, they may fall apart.

    None if each is linked to all, so that they never can.
    """
    links = _links(axes, scenario)
    if all(len(linked) == len(axes) for linked in links.values()):
        return None
    return max(axes, key=lambda number: (len(links[number]), -len(axes[number][0].values)))


def _links(axes: Mapping[int, Axis], scenario: Scenario) -> dict[int, set[int]]:
    """For each axis, those that reach a part that it reaches, and itself."""
    reach = _Reach(scenario, [column.path.steps for axis in axes.values() for column in axis])
    parts = {k: {part for column in axis for part in reach.of(column)} for k, axis in axes.items()}
    return {k: {other for other in axes if _overlap(parts[k], parts[other])} for k in axes}


def _overlap(some: set[Part], others: set[Part]) -> bool:
    return any(part[:depth] in others for part in some for depth in range(len(part) + 1)) or any(
        part[:depth] in some for part in others for depth in range(len(part))
    )


class _Reach:
    """Says which parts of a plan a swept path may change."""

    def __init__(self, scenario: Scenario, swept: list[Steps]) -> None:
        self.scenario, self.swept = scenario, swept
        self.has_chance = getattr(scenario.question, "chance", None) is not None
        # With companions, one combatant's specialties decide who else is there.
        groups = (group for groups in scenario.specialties.values() for group in groups)
        self.has_companions = any(group.companion for group in groups)

    def of(self, column: SweptPath) -> Iterable[Part]:
        steps = column.path.steps
        if steps[0] in _NOT_IN_PLANS:
            return [steps[:1]]
        if steps in COPIED and not self.has_chance and None not in column.values:
            return [steps]
        if not self.has_companions and (parts := self._within_the_cast(column)):
            return parts
        if steps[:2] == ("pool", "chance") or self.has_chance:
            return [_CAST, ("pool",)]  # Whether a chance can be asked for depends on all the rest.
        return [_CAST, steps]  # A path such as fight.tactics replaces the settings below it.

    def _within_the_cast(self, column: SweptPath) -> list[Part] | None:
        everybody = self.scenario.combatants
        match column.path.steps:
            case ("combatants", str(name), str(key), *_) if key in _PART_OF_COMBATANT:
                return self._parts(self._heirs(name), _PART_OF_COMBATANT[key])
            case ("combatants", str(name), "healing", *key):
                return [(*_CAST, heir, "healing", *key) for heir in self._heirs(name)]
            case ("rules", "armor", *_):
                return [("rules", "armor"), *((*_CAST, name, "armor") for name in everybody)]
            case ("specialties", str(specialty), _, key) if key in _AMOUNTS:
                # Even if nobody has it yet, an axis that reaches the whole cast may hand it out.
                itself = (*_CAST, "", specialty)
                return [itself, *self._parts(self._possible_owners(specialty), "effects")]
            case ("fight", "heroes" | "foes" as side, *within):
                written = [getattr(self.scenario.question, side), within, list(column.values)]
                words = set(map(fold, _words_in(written)))
                members = (name for name in everybody if fold(name) in words)
                return [("fight", side), *((*_CAST, name) for name in members)]
        return None

    def _parts(self, names: Iterable[str], part: str) -> list[Part]:
        """Under `bonus_die: hit_point`, effects can change a rating."""
        joins_rating = part == "effects" and self.scenario.rules.bonus_die == "hit_point"
        parts = [part, "rating"] if joins_rating else [part]
        return [(*_CAST, name, each) for name in names for each in parts]

    def _possible_owners(self, specialty: str) -> Iterator[str]:
        """Those who have it in this cell, and those whose specialties are swept."""
        for name, who in self.scenario.combatants.items():
            if specialty in (*who.specialties, *who.traits):
                yield name
            if any(steps[:3] == ("combatants", name, "specialties") for steps in self.swept):
                yield from self._heirs(name)

    def _heirs(self, name: str) -> list[str]:
        """The combatant, and all those that are `like` it, however distantly."""
        heirs = [name]
        for parent in heirs:
            heirs += [
                child for child, who in self.scenario.combatants.items() if who.like == parent
            ]
        return heirs


def _words_in(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for item in node:
            yield from _words_in(item)
