"""The fights that `sim ratings` tries: a party of some size, against some monsters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice
from typing import TYPE_CHECKING

from sim.engine.ir.formula import Formula, Name, Operation, evaluate, names_in
from sim.engine.oracle.plan import Adventure, CombatantPlan, Fight, Tactic, side_of
from sim.errors import Problem, ScenarioError
from sim.scenario.planning.planner import Planner
from sim.scenario.planning.variants import check_plans, planned, with_party
from sim.scenario.schema import questions
from sim.scenario.schema.studies import Ratings
from sim.scenario.schema.validation import problem_in
from sim.scenario.syntax import limits

if TYPE_CHECKING:
    from sim.scenario.cells import Cell, Cells

_NO_RATINGS = "there are no monsters to rate; add ratings: {monsters: [goblin, orc], win: 75%}"

# What these names are as a fight begins, given how many are on its owner's side and on the other.
_HEAD_COUNTS: dict[Name, Callable[[int, int], int]] = {
    Name("allies"): lambda us, them: us - 1,
    Name("fallen_allies"): lambda us, them: 0,
    Name("enemies"): lambda us, them: them,
    Name("outnumbered"): lambda us, them: int(them > us),
    Name("attackers"): lambda us, them: -(-them // us),
}


class Encounters:
    """In an adventure, one fight takes the place of all the steps."""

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
        check_plans(self._planner(), [plan], ("ratings",))
        return plan

    def room_for(self, monster: str) -> int:
        """How many fit on a side."""
        return limits.COMBATANTS // len(side_of([self._monsters[monster]]))

    def turning_points(self, size: int, monster: str, below: int) -> list[int]:
        """The counts at which one more monster changes a rule, such as `when: enemies >= 3`.

        There more may be easier, so a search must not leap over them.
        """
        heroes, foes = side_of(self.party(size)), side_of([self._monsters[monster]])
        ours, theirs = _head_count_formulas(heroes), _head_count_formulas(foes)

        def values(count: int) -> list[int]:
            sizes = len(heroes), count * len(foes)
            return [*_at_the_start(ours, *sizes), *_at_the_start(theirs, *reversed(sizes))]

        return [count for count in range(1, below) if values(count) != values(count + 1)]

    def _planner(self) -> Planner:
        return Planner(self.scenario, self._memo, [])

    def _error(self, cause: str) -> ScenarioError:
        return ScenarioError(problem_in(self.scenario.tree, (), ("ratings",), cause))


def _head_count_formulas(side: Sequence[CombatantPlan]) -> list[Formula]:
    effects = [effect for who in side for effect in who.effects]
    effects += [effect for who in side for status in who.statuses for effect in status.effects]
    formulas = [f for e in effects for f in (e.when, e.only, e.bonus_dice, e.armor)]
    for power in (effect.power for effect in effects if effect.power):
        formulas += [power.up_to or 0, power.roll or 0, *dict(power.amounts).values()]
    return [part for formula in dict.fromkeys(formulas) for part in _about_head_counts(formula)]


def _about_head_counts(formula: Formula) -> Iterator[Formula]:
    """Its largest parts that depend on head counts alone."""
    names = set(names_in(formula))
    if names and names <= _HEAD_COUNTS.keys():
        yield formula
    elif isinstance(formula, Operation):
        for operand in formula.operands:
            yield from _about_head_counts(operand)


def _at_the_start(formulas: Iterable[Formula], us: int, them: int) -> list[int]:
    return [evaluate(formula, lambda name: _HEAD_COUNTS[name](us, them)) for formula in formulas]
