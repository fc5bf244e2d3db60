"""The fights that `sim ratings` tries: a party of some size, against some monsters."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import cycle, islice
from typing import TYPE_CHECKING, NamedTuple

from sim.engine.ir.formula import names_in
from sim.engine.oracle.compile.merging import within
from sim.engine.oracle.plan import Adventure, CombatantPlan, Fight, side_of
from sim.engine.runtime.arrays import rounded_up
from sim.errors import ScenarioError
from sim.scenario.planning.effects import keys_set
from sim.scenario.planning.planner import Planner
from sim.scenario.planning.steps import tactics_of
from sim.scenario.planning.variants import check_plans, planned, with_party
from sim.scenario.schema import questions
from sim.scenario.schema.studies import Ratings
from sim.scenario.syntax import limits

if TYPE_CHECKING:
    from sim.scenario.cells import Cell, Cells

_NO_RATINGS = "there are no monsters to rate; add ratings: {monsters: [goblin, orc], win: 75%}"
_PLACES = 4  # Fights keep places for a multiple of so many monsters.

# With only these keys, a combatant does the same to a crowd as to a few. Any other key may not.
_STEADY_COMBATANT = {
    *("name", "rating", "wounds", "armor", "toughness", "wields", "tags", "effects"),
    *("back_rank", "target", "companions", "is_companion"),
}
_STEADY_EFFECT = {
    *("source", "part", "when", "task", "bonus_dice", "armor"),
    *("wild", "per_turn", "faces", "reroll", "ignore_wounds"),
}
_STEADY_NAMES = {"attacking", "first_turn", "tagged"}


class _Cast(NamedTuple):
    """The plan of one fight, and the monsters by name, for a party of some size."""

    plan: Adventure
    monsters: dict[str, CombatantPlan]


class Encounters:
    """The plans of those fights. In an adventure, one fight takes the place of all the steps."""

    def __init__(self, cells: "Cells", cell: "Cell") -> None:
        self.scenario, plan = cell
        if self.scenario.ratings is None:
            raise ScenarioError.at(self.scenario.tree.place, _NO_RATINGS)
        self.asked: Ratings = self.scenario.ratings
        question, self._memo = self.scenario.question, cells.memo
        if not isinstance(question, questions.Fight | questions.Adventure):
            cause = f"a {self.scenario.kind} has no heroes to set against monsters"
            raise self.scenario.error(("ratings",), cause)
        assert isinstance(plan, Adventure)
        self._size = sum(not hero.is_companion for hero in plan.heroes)
        # A lone fight keeps its allies, its statuses and its ways to end.
        in_place = Fight((), tactics_of(question.tactics), question.volleys)
        self._fight = None if isinstance(question, questions.Fight) else in_place
        self._casts: dict[int, _Cast] = {}
        self._cast(self._size)

    def party(self, size: int) -> list[CombatantPlan]:
        """The file's heroes, repeated in order."""
        return _repeated(self._cast(size).plan, size)

    def plan(self, size: int, monsters: Iterable[str]) -> Adventure:
        """Raises ScenarioError if it can't be played."""
        plan = self._put_together(size, size, monsters)
        check_plans(self._planner(size), [plan], "ratings")
        return plan

    def shared_plan(self, size: int, monster: str, count: int) -> Adventure:
        """As `plan`, but with empty places, so that nearby sizes and counts share one trace."""
        plan = self._put_together(size, size, [monster] * count)
        heroes = max(size, min(self._size, self.asked.sizes[-1]))
        foes = min(
            rounded_up(count, _PLACES if count <= 4 * _PLACES else 2 * _PLACES),
            self.room_for(monster),
        )
        with suppress(ScenarioError):  # The larger fight may be over a limit.
            shared = within(plan, self._put_together(size, heroes, [monster] * foes))
            check_plans(self._planner(size), [shared], "ratings")
            return shared
        return self.plan(size, [monster] * count)

    def _put_together(self, size: int, heroes: int, monsters: Iterable[str]) -> Adventure:
        """So many heroes against the monsters, all planned for a party of this `size`."""
        plan, by_name = self._cast(size)
        fight = plan.fights[0]._replace(foes=side_of(by_name[name] for name in monsters))
        return with_party(plan._replace(steps=(fight,)), _repeated(plan, heroes))

    def room_for(self, monster: str) -> int:
        """How many of it fit on a side, with their companions."""
        return limits.COMBATANTS // len(side_of([self._cast(self._size).monsters[monster]]))

    def more_is_harder(self, monster: str) -> bool:
        """Whether one more of it can only add attacks and dice, so that a search may skip counts.

        Any rule that could notice how many there are may make a larger group easier.
        """
        plan, by_name = self._cast(self._size)
        fight = plan.fights[0]
        ends_early = any(tactic.flee_at for tactic in fight.tactics)
        is_usual = keys_set(fight) <= {"foes", "tactics", "volleys"} and not plan.powers
        everyone = side_of([*plan.heroes, by_name[monster]])
        return is_usual and not ends_early and all(map(_is_steady, everyone))

    def _cast(self, size: int) -> _Cast:
        """Anybody's numbers may depend on party_size, so each size is planned afresh."""
        if size not in self._casts:
            planner = self._planner(size)
            plan = planner.question()
            assert isinstance(plan, Adventure)
            plan = plan._replace(steps=(self._fight,)) if self._fight else plan
            self._casts[size] = _Cast(plan, planned(planner, self.asked.monsters))
        return self._casts[size]

    def _planner(self, size: int) -> Planner:
        return Planner(self.scenario, self._memo, [], size)


def _repeated(plan: Adventure, count: int) -> list[CombatantPlan]:
    """The plan's heroes, repeated in order until there are so many."""
    return list(islice(cycle(hero for hero in plan.heroes if not hero.is_companion), count))


def _is_steady(who: CombatantPlan) -> bool:
    formulas = (part for e in who.effects for part in (e.when, e.bonus_dice, e.armor))
    return (
        keys_set(who) <= _STEADY_COMBATANT
        and all(keys_set(effect) <= _STEADY_EFFECT for effect in who.effects)
        and all(name.word in _STEADY_NAMES for formula in formulas for name in names_in(formula))
    )
