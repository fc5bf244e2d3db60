"""Who can take part in each fight, when dice and summons decide how many do.

A program has a fixed place for every combatant. So each fight keeps places for the most foes that
its counts could come to, and for all who could be summoned. Tracing finds out how many that is.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    MOST_ON_A_SIDE,
    Adventure,
    CombatantPlan,
    Fight,
    LimitError,
    Path,
    walk,
)

# A foe with a `count`, by its index in the fight's list; or one who is summoned, with its side.
Role: TypeAlias = int | tuple[int, CombatantPlan]


class Slot(NamedTuple):
    """A place among a fight's foes."""

    who: CombatantPlan
    counted_by: int | None = None  # the index of the foe whose `count` decides if it is filled
    copy: int = 0  # It is filled if that count is above this.


class Seat(NamedTuple):
    """One row of the table of combatants."""

    path: Path | None  # of its fight; None for the party
    side: int
    position: int
    who: CombatantPlan


class Cast:
    """How many places each fight keeps. One that `grows` makes room for whatever is asked."""

    def __init__(self, grows: bool = False) -> None:
        self.grows, self.has_grown = grows, False
        self._places: dict[Path, dict[Role, int]] = {}

    def make_room(self, path: Path, role: Role, wanted: int) -> None:
        if self.grows and wanted > self._places.get(path, {}).get(role, 0):
            self._places.setdefault(path, {})[role] = wanted
            self.has_grown = True

    def guests(self, fight: Fight, path: Path) -> tuple[CombatantPlan, ...]:
        """Those who may join the heroes for this fight."""
        allies = (ally._replace(guest="ally") for ally in fight.allies)
        return _within_limit((*allies, *self._summoned(path, HEROES)))

    def slots(self, fight: Fight, path: Path) -> list[Slot]:
        slots: list[Slot] = []
        for index, foe in enumerate(fight.foes):
            if foe.is_companion:
                continue
            companions = takewhile(lambda who: who.is_companion, fight.foes[index + 1 :])
            if foe.count is None:
                slots += map(Slot, (foe, *companions))
            else:
                family = [who._replace(count=None) for who in (foe, *companions)]
                copies = range(self._places.get(path, {}).get(index, 0))
                slots += [Slot(who, index, copy) for copy in copies for who in family]
        slots += map(Slot, self._summoned(path, FOES))
        _within_limit(tuple(slot.who for slot in slots))
        return slots

    def foes(self, fight: Fight, path: Path) -> tuple[CombatantPlan, ...]:
        return tuple([slot.who for slot in self.slots(fight, path)])

    def seats(self, plan: Adventure) -> list[Seat]:
        """The heroes, and then each fight's guests and foes."""
        seats = [Seat(None, HEROES, k, hero) for k, hero in enumerate(plan.heroes)]
        for path, step in walk(plan.steps):
            if isinstance(step, Fight):
                guests = enumerate(self.guests(step, path), len(plan.heroes))
                seats += [Seat(path, HEROES, k, who) for k, who in guests]
                seats += [Seat(path, FOES, k, who) for k, who in enumerate(self.foes(step, path))]
        return seats

    def _summoned(self, path: Path, side: int) -> Iterator[CombatantPlan]:
        places = self._places.get(path, {})
        roles = (role for role in places if isinstance(role, tuple) and role[0] == side)
        for role in sorted(roles, key=lambda role: role[1].name):
            yield from [role[1]._replace(guest="summoned", arrives=None)] * places[role]


def _within_limit(side: tuple[CombatantPlan, ...]) -> tuple[CombatantPlan, ...]:
    if len(side) > MOST_ON_A_SIDE:
        cause = f"counts and summons could bring {len(side):,} to a side"
        raise LimitError(
            f"{cause}, over the limit of {MOST_ON_A_SIDE}; bound them with min()", None
        )
    return side
