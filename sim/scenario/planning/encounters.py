"""The fights that `sim ratings` tries: a party of some size, against some monsters."""

from collections.abc import Iterable
from itertools import cycle, islice
from typing import TYPE_CHECKING

from sim.engine.ir.formula import names_in
from sim.engine.oracle.plan import Adventure, CombatantPlan, Fight, Tactic, side_of
from sim.errors import Problem, ScenarioError
from sim.scenario.planning.builds import keys_set
from sim.scenario.planning.planner import Planner
from sim.scenario.planning.variants import check_plans, planned, with_party
from sim.scenario.schema import questions
from sim.scenario.schema.studies import Ratings
from sim.scenario.schema.validation import problem_in
from sim.scenario.syntax import limits

if TYPE_CHECKING:
    from sim.scenario.cells import Cell, Cells

_NO_RATINGS = "there are no monsters to rate; add ratings: {monsters: [goblin, orc], win: 75%}"

# With only these keys, a combatant does the same to a crowd as to a few. Any other key may not.
_STEADY_COMBATANT = {
    *("name", "rating", "wounds", "armor", "toughness", "wields", "tags", "effects"),
    *("back_rank", "target", "companions", "is_companion"),
}
_STEADY_EFFECT = {
    *("source", "when", "task", "bonus_dice", "armor", "wild", "per_turn", "faces", "reroll"),
    "ignore_wounds",
}
_STEADY_NAMES = {"attacking", "first_turn", "tagged"}


class Encounters:
    """The plans of those fights. In an adventure, one fight takes the place of all the steps."""

    def __init__(self, cells: "Cells", cell: "Cell") -> None:
        self.scenario, plan = cell
        if self.scenario.ratings is None:
            raise ScenarioError(Problem(_NO_RATINGS, place=self.scenario.tree.place))
        self.asked: Ratings = self.scenario.ratings
        question, self._memo = self.scenario.question, cells.memo
        if not isinstance(question, questions.Fight | questions.Adventure):
            raise self._error(f"a {self.scenario.kind} has no heroes to set against monsters")
        assert isinstance(plan, Adventure)
        self._plan, self._heroes = plan, [hero for hero in plan.heroes if not hero.is_companion]
        if not self._heroes:
            raise self._error(f"this {self.scenario.kind} has no heroes to make a party of")
        heroes, foes = (
            Tactic(each.target, each.flee_at, each.order == "shuffled")
            for each in (question.tactics.heroes, question.tactics.foes)
        )
        self._fight = Fight((), (heroes, foes), question.volleys)
        self._monsters = planned(self._planner(), self.asked.monsters)

    def party(self, size: int) -> list[CombatantPlan]:
        """The file's heroes, repeated in order."""
        return list(islice(cycle(self._heroes), size))

    def plan(self, size: int, monsters: Iterable[str]) -> Adventure:
        """Raises ScenarioError if it can't be played."""
        fight = self._fight._replace(foes=side_of(self._monsters[name] for name in monsters))
        plan = with_party(self._plan._replace(steps=(fight,)), self.party(size))
        check_plans(self._planner(), [plan], "ratings")
        return plan

    def room_for(self, monster: str) -> int:
        """How many of it fit on a side, with their companions."""
        return limits.COMBATANTS // len(side_of([self._monsters[monster]]))

    def more_is_harder(self, monster: str) -> bool:
        """Whether one more of it can only add attacks and dice, so that a search may skip counts.

        Any rule that could notice how many there are may make a larger group easier.
        """
        everyone = side_of([*self._heroes, self._monsters[monster]])
        flees = any(tactic.flee_at for tactic in self._fight.tactics)
        return not (flees or self._plan.powers) and all(map(_is_steady, everyone))

    def _planner(self) -> Planner:
        return Planner(self.scenario, self._memo, [])

    def _error(self, cause: str) -> ScenarioError:
        return ScenarioError(problem_in(self.scenario.tree, (), ("ratings",), cause))


def _is_steady(who: CombatantPlan) -> bool:
    formulas = (part for e in who.effects for part in (e.when, e.bonus_dice, e.armor))
    return (
        keys_set(who) <= _STEADY_COMBATANT
        and all(keys_set(effect) <= _STEADY_EFFECT for effect in who.effects)
        and all(name.word in _STEADY_NAMES for formula in formulas for name in names_in(formula))
    )
