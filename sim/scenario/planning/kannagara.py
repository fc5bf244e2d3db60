"""From a Kannagara question to its plan."""

from collections.abc import Callable, Mapping

from sim.engine.kannagara.action.steps import Action
from sim.engine.kannagara.pool import DiceSum, Kegare, PoolQuestion, kannagara
from sim.errors import quoted
from sim.scenario.loading.reads import copy_of, part_of
from sim.scenario.planning.actions import ActionPlanner, obstacles_to_kegare, with_keys
from sim.scenario.planning.pool_warnings import is_endless
from sim.scenario.schema import kannagara as schema
from sim.scenario.schema.studies import BEST
from sim.scenario.schema.validation import Steps
from sim.scenario.syntax import scalars
from sim.scenario.syntax.notation import parse_notation


class KannagaraPlanner:
    """Plans a pool or an action, and tells `complain` the path and cause of each problem."""

    def __init__(
        self,
        personae: Mapping[str, Mapping[str, int]],
        level: str,
        complain: Callable[[Steps, str], None],
    ) -> None:
        self.personae, self._complain = personae, complain
        self.at_best = level == BEST  # Both other levels spend kegare at the first chance.

    def action(self, question: schema.Action) -> Action | None:
        """Its plan. That is None only after a complaint."""
        return ActionPlanner(question, self.personae, self._complain).plan(self.at_best)

    def pool(self, question: schema.Pool) -> PoolQuestion | None:
        """Its plan. That is None only after a complaint."""
        with part_of(question):
            theirs = self._roll(question.versus, ("pool", "versus")) if question.versus else None
        with part_of(question):
            if (ours := self._roll(question, ("pool",))) is None:
                return None
            chance = None if question.chance is None else scalars.real(question.chance)
            if chance == 1 and is_endless(ours, downwards=True):
                cause = "exploding dice that are taken away have no least total; ask for under 100%"
                self._complain(("pool", "chance"), cause)
            if chance and question.rolls > 1 and ours.span[0] < 0:
                cause = "this can't be found for rolls that add up if a total may be below 0"
                self._complain(("pool", "chance"), f"{cause}; sweep pool.difficulty instead")
            kegare = self._kegare(question, ours)
        difficulty, rolls = copy_of(question, "difficulty"), copy_of(question, "rolls")
        with part_of(question):
            degrees = tuple(question.degrees.items())
        return PoolQuestion(ours, difficulty, rolls, theirs, kegare, chance, degrees)

    def _roll(self, roll: schema.Roll, at: Steps) -> DiceSum | None:
        if roll.dice is not None:
            dice = parse_notation(roll.dice).roll
        else:
            rolled, kept = (self._characteristic(roll, key, at) for key in ("roll", "keep"))
            dice = DiceSum((kannagara(rolled, kept),), roll.modifier)
        try:
            return with_keys(dice, roll)
        except ValueError as error:
            self._complain(at, str(error))
            return None

    def _characteristic(self, roll: schema.Roll, key: str, at: Steps) -> int:
        value: int | str = getattr(roll, key)
        if isinstance(value, int):
            return value
        if roll.persona is None:
            self._complain((*at, key), f"{quoted(value)} is not a number, and no persona is named")
        elif (persona := self.personae.get(roll.persona)) is not None:
            try:
                return persona[scalars.choice(value, tuple(persona), "characteristic")]
            except ValueError as error:
                self._complain((*at, key), str(error))
        return 0

    def _kegare(self, question: schema.Pool, roll: DiceSum) -> Kegare | None:
        if question.kegare is None and question.helpers is None:
            return None
        points, helpers = question.kegare or 0, question.helpers or 0
        others = ["rolls"] * (question.rolls > 1) + ["versus"] * (question.versus is not None)
        if (points or helpers) and (found := [*obstacles_to_kegare(roll), *others]):
            cause = "kegare and helpers need one roll of one plain pool, so can't go with"
            self._complain(("pool", "kegare" if points else "helpers"), f"{cause} {found[0]}")
        return Kegare(points, helpers, at_best=self.at_best and points > 0)
