"""From an `action` to its plan: names are looked up, and every number is held to its limit."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from sim.engine.ir.formula import Formula, Name, substitute
from sim.engine.kannagara.action.steps import TOTAL, Action, Condition, Roll, Step, rolls_in, value
from sim.engine.kannagara.action.tracing import Limits, OverLimitError, with_bounds
from sim.engine.kannagara.pool import DiceSum, Kegare, Pool
from sim.errors import quoted, suggestion
from sim.scenario.schema import kannagara as schema
from sim.scenario.schema.formulas import tree
from sim.scenario.schema.validation import Steps
from sim.scenario.syntax import limits
from sim.scenario.syntax.formulas import name_text
from sim.scenario.syntax.names import match
from sim.scenario.syntax.notation import checked, parse_notation

# Results have columns of these names, or of these with _mean.
_TAKEN = (TOTAL, "rolls", "success", "outcome", "cell", "trial")


class ActionPlanner:
    """Plans an action, and tells `complain` the path and cause of each problem."""

    def __init__(
        self,
        action: schema.Action,
        personae: Mapping[str, Mapping[str, int]],
        complain: Callable[[Steps, str], None],
    ) -> None:
        self.action, self.personae, self._report = action, personae, complain
        self._sound, self._pools_listed = True, 0
        self._paths: dict[int, Steps] = {}  # of each planned step, by its id

    def plan(self, at_best: bool) -> Action | None:
        """The plan, or None if the action or one of its personae has a problem."""
        action, at = self.action, ("action",)
        start = tuple(self._start(name, (*at, "counters", name)) for name in action.counters)
        steps = self._steps(action.steps, action.persona, at)
        success = self._condition(action.success, action.persona, (*at, "success"))
        degrees = tuple(
            (name, self._condition(written, action.persona, (*at, "degrees", name)))
            for name, written in action.degrees.items()
        )
        points = action.kegare
        kegare = None if points is None else Kegare(points, at_best=at_best and points > 0)
        if points and self._sound and all(roll.difficulty is None for roll in rolls_in(steps)):
            self._complain(
                (*at, "kegare"), "kegare is spent to meet a difficulty, so give a step one"
            )
        if (rolls := _most_rolls(steps)) > limits.ACTION_ROLLS:
            cause = f"these could make {rolls:,} rolls, which is over the limit of "
            self._complain((*at, "steps"), f"{cause}{limits.ACTION_ROLLS:,}")
        if not self._sound:
            return None
        plan = Action(tuple(action.counters), start, steps, success, degrees, kegare)
        try:
            return with_bounds(plan, Limits(limits.POOL_DICE, limits.TOTAL))
        except OverLimitError as error:
            self._complain(self._paths.get(id(error.step), (*at, "success")), str(error))
            return None

    def _complain(self, at: Steps, cause: str) -> None:
        self._sound = False
        self._report(at, cause)

    def _start(self, counter: str, at: Steps) -> int:
        taken = list(_TAKEN)
        taken += ["kegare"] if self.action.kegare is not None else []
        taken += ["degree"] if self.action.degrees else []
        if match(counter, taken):
            self._complain(
                at, f"a counter can't be called {quoted(counter)}: results use that name"
            )
        formula = self._formula(self.action.counters[counter], self.action.persona, at)
        try:
            start: int = value(formula, {})
        except KeyError:
            self._complain(at, "a counter's start may name characteristics, but not counters")
            return 0
        if abs(start) > limits.TOTAL:
            self._complain(at, f"{start:,} is over the limit of {limits.TOTAL:,}")
        return start

    def _steps(
        self, steps: Sequence[schema.ActionStep], persona: str | None, at: Steps
    ) -> tuple[Step, ...]:
        return tuple(
            self._step(step, step.persona or persona, (*at, "steps", number))
            for number, step in enumerate(steps)
        )

    def _step(self, step: schema.ActionStep, persona: str | None, at: Steps) -> Step:
        place = ".".join(str(part + 1) for part in at if isinstance(part, int))
        when = None if step.when is None else self._condition(step.when, persona, (*at, "when"))
        body = self._steps(step.steps, persona, at) if step.steps else self._roll(step, persona, at)
        planned = Step(step.name or f"step {place}", step.repeat, when, body)
        self._paths[id(planned)] = at
        return planned

    def _roll(self, step: schema.ActionStep, persona: str | None, at: Steps) -> Roll:
        dice, size = DiceSum(()), list[Formula]()
        if step.dice is not None:
            dice = parse_notation(step.dice).roll
        elif step.roll is not None:
            dice = DiceSum((Pool(1, 1),))
            size = [self._formula(getattr(step, k), persona, (*at, k)) for k in ("roll", "keep")]
        modifier = self._formula(step.modifier, persona, (*at, "modifier"))
        try:
            dice = with_keys(dice, step)
        except ValueError as error:
            self._complain((*at, "reroll" if step.reroll else "dice"), str(error))
        difficulty = None
        if step.difficulty is not None:
            difficulty = self._formula(step.difficulty, persona, (*at, "difficulty"))
            if self.action.kegare and (found := obstacles_to_kegare(dice)):
                cause = f"kegare needs one plain pool, so can't go with {found[0]}"
                self._complain((*at, "difficulty"), cause)
        sets = tuple(
            (
                self._counter(name, (*at, "set", name)),
                self._formula(formula, persona, (*at, "set", name), knows_total=bool(dice.terms)),
            )
            for name, formula in step.sets.items()
        )
        number, self._pools_listed = self._pools_listed, self._pools_listed + len(dice.pools)
        if number <= limits.ACTION_ROLLS < self._pools_listed:
            self._complain(at, f"an action's rolls are over the limit of {limits.ACTION_ROLLS:,}")
        return Roll(number, dice, tuple(size), modifier, sets, persona, difficulty)

    def _counter(self, name: str, at: Steps) -> str:
        if (counter := match(name, self.action.counters)) is None:
            hint = suggestion(name, self.action.counters)
            self._complain(at, f"{quoted(name)} is not in the action's `counters`{hint}")
        return counter or name

    def _condition(self, written: int | str, persona: str | None, at: Steps) -> Condition:
        return Condition(self._formula(written, persona, at), str(written))

    def _formula(
        self, written: int | str, persona: str | None, at: Steps, knows_total: bool = False
    ) -> Formula:
        if persona is not None and persona not in self.personae:
            self._sound = False  # The persona has a problem of its own.
            return 0
        try:
            return substitute(tree(written), partial(self._look_up, persona, knows_total))
        except ValueError as error:
            self._complain(at, str(error))
            return 0

    def _look_up(self, persona: str | None, knows_total: bool, name: Name) -> Formula:
        """A characteristic becomes its value, and any other name takes its one spelling."""
        characteristics = self.personae[persona] if persona else {}
        text, others = name_text(name), [*self.action.counters, *([TOTAL] if knows_total else [])]
        characteristic, other = match(text, characteristics), match(text, others)
        if characteristic and other:
            what = "the roll's total" if other == TOTAL else "a counter"
            raise ValueError(
                f"{quoted(text)} is both {what} and a characteristic of {persona}; rename one"
            )
        if characteristic:
            return characteristics[characteristic]
        if other:
            return Name(other)
        raise ValueError(self._why_unknown(name, persona, [*others, *characteristics]))

    def _why_unknown(self, name: Name, persona: str | None, known: list[str]) -> str:
        text = quoted(name_text(name))
        if match(name_text(name), [TOTAL]):
            return f"{text} is known only in a roll's `set`; put it in a counter there"
        if name.subject and match(name.subject, self.personae):
            return f"unknown name {text}; give the step a `persona`, and write {name.word} alone"
        owners = [who for who, has in self.personae.items() if match(name_text(name), has)]
        if owners:
            lack = f"{persona} has none" if persona else "no `persona` is named here"
            return f"{text} is a characteristic of {owners[0]}, but {lack}"
        return f"unknown name {text}{suggestion(name_text(name), known)}"


def with_keys(dice: DiceSum, keys: schema.Dice) -> DiceSum:
    """The dice, with the `sides`, `explode` and `reroll` given beside them. Raises ValueError."""

    def changed(pool: Pool) -> Pool:
        if keys.reroll and pool.reroll:
            raise ValueError(
                "both reroll and the notation's ro say what is rerolled; give only one"
            )
        if keys.is_kannagara:
            pool = pool._replace(sides=keys.sides, explode=keys.explode)
        return pool._replace(reroll=pool.reroll or frozenset(keys.reroll))

    return checked(dice.with_pools(changed))


def obstacles_to_kegare(dice: DiceSum) -> list[str]:
    """What keeps a roll from being one pool of plain dice, which is all that kegare is for."""
    if (pool := dice.lone_pool) is None:
        return ["a sum of several pools, max or min"]
    obstacles = {
        "multiplied dice": pool.times != 1,
        "counted dice": pool.counted is not None,
        "dF dice": pool.fudge,
        "explode": pool.explode,
        "reroll": bool(pool.reroll),
    }
    return [what for what, present in obstacles.items() if present]


def _most_rolls(steps: Sequence[Step]) -> int:
    """A list that rolls nothing counts as one roll, since repeating it takes time too."""
    return sum(
        step.repeat * (1 if isinstance(step.body, Roll) else max(_most_rolls(step.body), 1))
        for step in steps
    )
