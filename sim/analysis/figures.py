"""The figures of a summary row: each is a share or a mean of one measure."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, assert_never, cast

from sim.engine.kannagara.action.steps import Action
from sim.engine.kannagara.pool import PoolQuestion
from sim.engine.measures import (
    DEGREE,
    FIRST_DETAIL,
    MEASURES,
    Measure,
    MeasureInfo,
    Outcome,
    counter,
)
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.plans import Plan
from sim.engine.runtime.columns import Columns
from sim.errors import ScenarioError
from sim.scenario.planning.variants import SECTIONS
from sim.wording import percent


class Rate(NamedTuple):
    """How a figure of a step or a combatant is made: a total over some occasions, per occasion.

    An occasion is a trial, or one playing of a step.
    """

    parts: tuple[tuple[int, int], ...]  # each measure to add, and its most entries in one occasion
    over: tuple[int, ...] = ()  # the measures that count occasions, unless every trial has `most`
    most: int = 1  # occasions in one trial
    top: int | None = 1  # the most that one occasion adds; None if the parts are histograms


class Figure(NamedTuple):
    """A column of a summary, or a figure of one step or combatant."""

    name: str
    measure: int
    value: int | None = None  # the share of trials with this value; None for a mean
    other_than: bool = False  # the share of trials with any other value
    measure_name: str | None = None  # for a measure that the plan names itself
    rate: Rate | None = None  # for a step or a combatant, whose measures are totals

    @property
    def is_share(self) -> bool:
        return self.value is not None

    @property
    def is_outcome(self) -> bool:
        return self.measure in (Measure.OUTCOME, Measure.SUCCESS, DEGREE)

    @property
    def needs_detail(self) -> bool:
        """Whether only a plan with `detail` counts it."""
        return self.measure >= FIRST_DETAIL

    def of(self, values: Any) -> Any:
        """What each trial adds to this figure, for an array or a Polars expression."""
        if self.value is None:
            return values
        return values != int(self.value) if self.other_than else values == int(self.value)


def counter_mean(number: int, name: str) -> Figure:
    """The figure of one of an action's or a party's counters."""
    return Figure(f"{name}_mean", counter(number), measure_name=name)


def _outcomes(*outcomes: Outcome) -> list[Figure]:
    return [Figure(outcome.name.lower(), Measure.OUTCOME, outcome) for outcome in outcomes]


MEAN, SUCCESS = Figure("mean", Measure.TOTAL), Figure("success", Measure.SUCCESS, 1)
SD = Figure("sd", Measure.TOTAL)  # of the totals, and not their mean
SKILL_GAP = "skill_gap"  # `win` at best, less `win` when careless
FAIR_COUNT = "most"  # in `ratings`, the most of a monster that a party can fairly meet
HEADLINES = ("difficulty", "win", "success", "mean")  # A result leads with the first that it has.
_CONTEST = _outcomes(Outcome.WIN, Outcome.TIE, Outcome.LOSS)
_ROLLS = Figure("rolls_mean", Measure.ROLLS)
_LARGER_ACTION = [_ROLLS, Figure("action_total_mean", Measure.ACTION_TOTAL)]
_KEGARE = Figure("kegare_mean", Measure.KEGARE)
_DIFFICULTY = Figure("difficulty", Measure.TOTAL)  # read off the totals, and not a mean of them
_TASK = [SUCCESS, Figure("successes_mean", Measure.SUCCESSES)]
_FIGHT = [
    *_outcomes(Outcome.WIN, Outcome.LOSS, Outcome.BOTH_FALL, Outcome.RETREAT, Outcome.UNFINISHED),
    Figure("turns_mean", Measure.TURNS),
    Figure("any_hero_falls", Measure.HEROES_FALLEN, 0, other_than=True),
    Figure("unhurt", Measure.UNHURT, 1),
]
FIGURES = {
    f.name: f for f in (*_FIGHT, *_TASK, *_CONTEST, MEAN, *_LARGER_ACTION, _KEGARE, _DIFFICULTY)
}
_MEASURES_WITHOUT_FIGURES = {
    "fight": (Measure.HERO_DICE_LEFT, Measure.FOE_DICE_LEFT),
    "adventure": (Measure.HERO_DICE_LEFT, Measure.FOE_DICE_LEFT, Measure.STEPS_PASSED),
}


def section_of(name: str) -> str | None:
    """`builds` or `parties`, for a figure of those such as `builds.spread`."""
    section, dot, _ = name.partition(".")
    return section if dot and section in SECTIONS else None


def is_share(name: str) -> bool:
    """Whether it is a share, or a difference of shares. A degree of success may have any name."""
    if name in FIGURES:
        return FIGURES[name].is_share
    return not name.endswith("_mean") and name not in (SD.name, FAIR_COUNT)


def shown(name: str, value: float) -> str:
    """A figure's value as it reads in a sentence."""
    if name in (_DIFFICULTY.name, FAIR_COUNT):
        return f"{value:.0f}"
    if is_share(name):
        return percent(value) if value >= 0 else f"-{percent(-value)}"
    return f"{value:.2f}"


def headline(names: Iterable[str]) -> Figure:
    """The figure that a designer asks about first."""
    present = set(names)
    return next(FIGURES[name] for name in HEADLINES if name in present)


def counter_means(columns: Iterable[str]) -> list[str]:
    """Of the columns of a fight's summary, those of the party's counters."""
    return [name for name in columns if name.endswith("_mean") and name not in FIGURES]


def figures_of(plans: Sequence[Plan]) -> list[Figure]:
    """The figures that any of the plans has. All the plans are of one kind."""
    match first := plans[0]:
        case Adventure():
            return _FIGHT + party_counters(plans)
        case Task():
            return _TASK
        case PoolQuestion():
            return _pool_figures(cast(Sequence[PoolQuestion], plans))
        case Action():
            return _action_figures(cast(Sequence[Action], plans))
        case _:
            assert_never(first)


def goal_figures(plan: Plan) -> dict[str, Figure]:
    """The figures of a plan that a goal may name."""
    figures = figures_of([plan])
    return {figure.name: figure for figure in (*figures, *([SD] if MEAN in figures else []))}


def party_counters(plans: Sequence[Any]) -> list[Figure]:
    """The means of the party's counters. One whose name is taken is called `counter_NAME`."""
    lists = (
        plans.fields["counters"].values
        if isinstance(plans, Columns)
        else (p.counters for p in plans)
    )
    names = _in_every_cell("counters", (tuple(name for name, _ in each) for each in lists))
    taken = {"cell", "trial", *(measure.name for measure in MEASURES.values())}
    taken |= {"played", "dice_lost", "dice_left", "hero_dice"}  # in the table of steps
    return [counter_mean(k, f"counter_{n}" if n in taken else n) for k, n in enumerate(names)]


def _pool_figures(plans: Sequence[PoolQuestion]) -> list[Figure]:
    figures = [MEAN]
    if any(plan.difficulty is not None for plan in plans):
        figures.append(SUCCESS)
    if any(plan.versus is not None for plan in plans):
        figures += _CONTEST
    if any(plan.rolls > 1 for plan in plans):
        figures += _LARGER_ACTION
    if any(plan.kegare is not None for plan in plans):
        figures.append(_KEGARE)
    return figures + _degrees(plans)


def _degrees(plans: Sequence[PoolQuestion | Action]) -> list[Figure]:
    names = _in_every_cell("degrees", (tuple(name for name, _ in plan.degrees) for plan in plans))
    return [Figure(name, DEGREE, k, measure_name="degree") for k, name in enumerate(names, 1)]


def _action_figures(plans: Sequence[Action]) -> list[Figure]:
    names = _in_every_cell("counters", (plan.counters for plan in plans))
    kegare = [_KEGARE] if any(plan.kegare is not None for plan in plans) else []
    counters = (counter_mean(*each) for each in enumerate(names))
    return [SUCCESS, *_degrees(plans), _ROLLS, *kegare, *counters]


def _in_every_cell(noun: str, lists: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """The names that all cells list. They become columns, so cells may not differ in them."""
    names, *others = set(lists)
    if others:
        raise ScenarioError(f"every cell of a sweep must list the same {noun}, in the same order")
    return names


def measures_of(plans: Sequence[Plan], kind: str) -> list[int]:
    """The codes of all that a trial records, except the measures of single seats."""
    found = {figure.measure for figure in figures_of(plans)}
    return sorted(found.union(_MEASURES_WITHOUT_FIGURES.get(kind, ())))


def named_measures(plans: Sequence[Plan], kind: str) -> list[MeasureInfo]:
    """The measures of `measures_of`, with their names."""
    own = {
        f.measure: MeasureInfo(f.measure, f.measure_name)
        for f in figures_of(plans)
        if f.measure_name
    }
    return [own.get(code) or MEASURES[code] for code in measures_of(plans, kind)]
