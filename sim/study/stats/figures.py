"""The figures of a summary row: each is a share or a mean of one measure."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sim.engine.kannagara.plan import Action
from sim.engine.measures import Measure, Outcome
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.plans import Plan
from sim.wording import percent


class Figure(NamedTuple):
    name: str
    measure: Measure
    value: int | None = None  # the share of trials with this value; None for a mean
    other_than: bool = False

    @property
    def is_share(self) -> bool:
        return self.value is not None

    @property
    def is_outcome(self) -> bool:
        return self.measure in (Measure.OUTCOME, Measure.SUCCESS)

    def of(self, values: Any) -> Any:
        """What each trial adds to this figure, for an array or a Polars expression."""
        if self.value is None:
            return values
        return values != int(self.value) if self.other_than else values == int(self.value)


def _outcomes(*outcomes: Outcome) -> list[Figure]:
    return [Figure(outcome.name.lower(), Measure.OUTCOME, outcome) for outcome in outcomes]


MEAN, SUCCESS = Figure("mean", Measure.TOTAL), Figure("success", Measure.SUCCESS, 1)
_CONTEST = _outcomes(Outcome.WIN, Outcome.TIE, Outcome.LOSS)
_LARGER_ACTION = [
    Figure("rolls_mean", Measure.ROLLS),
    Figure("action_total_mean", Measure.ACTION_TOTAL),
]
_TASK = [SUCCESS, Figure("successes_mean", Measure.SUCCESSES)]
_FIGHT = [
    *_outcomes(Outcome.WIN, Outcome.LOSS, Outcome.BOTH_FALL, Outcome.RETREAT, Outcome.UNFINISHED),
    Figure("turns_mean", Measure.TURNS),
    Figure("any_hero_falls", Measure.HEROES_FALLEN, 0, other_than=True),
    Figure("unhurt", Measure.UNHURT, 1),
]
FIGURES = {f.name: f for f in (*_FIGHT, *_TASK, *_CONTEST, MEAN, *_LARGER_ACTION)}


def is_share(name: str) -> bool:
    return name in FIGURES and FIGURES[name].is_share


def shown(name: str, value: float) -> str:
    return percent(value) if is_share(name) else f"{value:.2f}"


def figures_of(plans: Iterable[Plan]) -> list[Figure]:
    """Those that any of the plans has. All are of one kind."""
    contest = success = larger = False
    for plan in plans:
        if not isinstance(plan, Action):
            return _TASK if isinstance(plan, Task) else _FIGHT
        contest |= plan.versus is not None
        success |= plan.difficulty is not None
        larger |= plan.rolls > 1
    return [MEAN, *[SUCCESS] * success, *_CONTEST * contest, *_LARGER_ACTION * larger]


def headline(names: Iterable[str]) -> Figure:
    """The figure that a designer asks about first."""
    present = set(names)
    return FIGURES[next(name for name in ("win", "success", "mean") if name in present)]


def measures_of(plans: list[Plan], kind: str) -> list[Measure]:
    """All that a trial records."""
    found = {figure.measure for figure in figures_of(plans)}
    if isinstance(plans[0], Adventure):
        found |= {Measure.HERO_DICE_LEFT, Measure.FOE_DICE_LEFT}
    return sorted(found | {Measure.STEPS_PASSED} if kind == "adventure" else found)
