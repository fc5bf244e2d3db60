"""The kinds of work that the driver plays: what is asked of the engine, and how it adds up."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, assert_never, cast

import numpy as np

from sim.analysis.figures import Figure
from sim.analysis.moves import FigurePair, paired_tally
from sim.engine import dispatch
from sim.engine.kannagara.action.steps import Action
from sim.engine.kannagara.pool import PoolQuestion
from sim.engine.measures import FIRST_COUNTER_AFTER, FIRST_TOPPED
from sim.engine.oracle.compile.counting import counter_names
from sim.engine.oracle.plan import Adventure, Task
from sim.engine.oracle.vocabulary import SIDES
from sim.engine.plans import Plan
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import joint
from sim.engine.runtime.halt import TooLargeError
from sim.engine.runtime.stack import Stack, narrowed
from sim.engine.runtime.tally import Tally
from sim.execution.totals import Bits, Played, Sums, Tallies
from sim.scenario.syntax import limits

_MOST_ROWS = 1 << 19  # in a job that looks at its trials one by one
_ACTION_EFFORT = 8  # It makes several rolls.
_SOLVING_EFFORT = 20_000


def _effort(plan: Plan) -> int:
    match plan:
        case Adventure():
            return len(plan.combatants)
        case PoolQuestion() | Task():
            return 1
        case Action():
            return _ACTION_EFFORT
        case _:
            assert_never(plan)


def _topped(plans: Sequence[Plan], tallies: Stack) -> list[str]:
    """The counters that reached their limit, by the tallies of plans that are alike."""
    codes = tallies.lines[:, 0].astype(np.int64)
    found = np.unique(codes[(codes >= FIRST_TOPPED) & (codes < FIRST_COUNTER_AFTER)])
    return [counter_names(cast(Adventure, plans[0]))[code - FIRST_TOPPED] for code in found]


def _topped_in_each(plans: Iterable[Plan], tallies: Iterable[Tally]) -> list[str]:
    """As `_topped`, for plans that may have different counters."""
    pairs = zip(plans, tallies, strict=False)
    return sorted({name for plan, tally in pairs for name in _topped([plan], Stack.of([tally]))})


class Solving:
    """The exact tally of each plan, which counts as its one trial."""

    most_trials = limits.TRIALS

    def new_sums(self) -> Sums:
        return Tallies()

    def batch_keys(self, units: Sequence[Plan]) -> Array:
        """They are solved in their own order, so an error names the first that is too large."""
        return np.zeros(len(units), np.int64)

    def effort(self, unit: Plan) -> int:
        return _SOLVING_EFFORT

    def play(self, alike: Sequence[Plan], trials: range, halt: Array) -> Played:
        tallies = []
        with suppress(TooLargeError):
            for plan in alike:
                tallies.append(dispatch.solve(plan, halt))
        return Played(Stack.of(tallies), (), _topped_in_each(alike, tallies))


def too_large(plan: object) -> str:
    """What to do about a plan that can't be solved, as the end of a sentence about it."""
    cause = "is too large to solve exactly; sample it instead, with --method sample"
    if not isinstance(plan, Adventure):
        return cause
    shuffled = dict.fromkeys(
        f"{name}: {{order: listed}}"
        for fight in plan.fights
        for name, tactic, side in zip(SIDES, fight.tactics, (plan.heroes, fight.foes), strict=True)
        if tactic.shuffled and len({who.name for who in side}) > 1
    )
    if not shuffled:
        return cause
    step = f"tactics: {{{', '.join(shuffled)}}}"
    return f"{cause}. Or solve it for the order in the file alone, without a shuffle, by `{step}`"


class Tallying(NamedTuple):
    """The tally of each plan, and the `recorded` measures trial by trial."""

    seed: int
    recorded: Sequence[int] = ()

    @property
    def most_trials(self) -> int:
        return _MOST_ROWS if self.recorded else limits.TRIALS

    def new_sums(self) -> Sums:
        return Tallies()

    def batch_keys(self, units: Sequence[Plan]) -> Array:
        return dispatch.batch_keys(units)

    def effort(self, unit: Plan) -> int:
        return _effort(unit)

    def play(self, alike: Sequence[Plan], trials: range, halt: Array) -> Played:
        tallies, rows = dispatch.sample_alike(alike, self.seed, trials, halt, self.recorded)
        return Played(
            tallies._replace(lines=narrowed(tallies.lines)), rows, _topped(alike, tallies)
        )


class Flagging(NamedTuple):
    """For each plan, a row of packed bits for each figure: which trials count towards its share."""

    seed: int
    figures: Sequence[Figure]

    @property
    def most_trials(self) -> int:
        return 8 * _MOST_ROWS

    def new_sums(self) -> Sums:
        return Bits()

    def batch_keys(self, units: Sequence[Plan]) -> Array:
        return dispatch.batch_keys(units)

    def effort(self, unit: Plan) -> int:
        return _effort(unit)

    def play(self, alike: Sequence[Plan], trials: range, halt: Array) -> Played:
        measures = sorted({figure.measure for figure in self.figures})
        tallies, by_plan = dispatch.sample_alike(alike, self.seed, trials, halt, measures)
        bits = [
            np.stack([np.packbits(figure.of(rows[figure.measure])) for figure in self.figures])
            for rows in by_plan
        ]
        return Played(Stack.of(bits), (), _topped(alike, tallies))


class Contrasting(NamedTuple):
    """For an old plan and a new one: both tallies, and that of their differences trial by trial."""

    seed: int
    figures: Sequence[FigurePair]

    @property
    def most_trials(self) -> int:
        return _MOST_ROWS

    def new_sums(self) -> Sums:
        return Tallies()

    def batch_keys(self, units: Sequence[tuple[Plan, Plan]]) -> Array:
        return joint(*map(dispatch.batch_keys, zip(*units, strict=True)))

    def effort(self, unit: tuple[Plan, Plan]) -> int:
        return sum(map(_effort, unit))

    def play(self, alike: Sequence[tuple[Plan, Plan]], trials: range, halt: Array) -> Played:
        measures = sorted({figure.measure for pair in self.figures for figure in pair})
        plans = list(dict.fromkeys(plan for side in zip(*alike, strict=True) for plan in side))
        sampled = dispatch.sample_each(plans, self.seed, trials, halt, measures)
        by_plan = dict(zip(plans, sampled, strict=True))
        tallies = [paired_tally(by_plan[old], by_plan[new], self.figures) for old, new in alike]
        topped = _topped_in_each(plans, (played.tally for played in by_plan.values()))
        return Played(Stack.of(tallies), (), topped)
