"""The tables that only fights and adventures have: a row a combatant, and a row a step."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from sim.analysis import intervals
from sim.analysis.tables import TallyTable
from sim.engine.measures import FIRST_COMBATANT, Measure
from sim.engine.oracle.detail import FIRST_DETAIL
from sim.engine.oracle.plan import Adventure, CombatantPlan, Fight, Step
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns, firsts, joint
from sim.engine.runtime.stack import starts_of, stretches
from sim.scenario.planning.describe import step_text

_WHO = {"side": pl.String, "name": pl.String, "number": pl.Int64}
NO_COMBATANTS = pl.DataFrame(
    schema={"cell": pl.Int64, **_WHO, "falls": pl.Float64, "dice_left_mean": pl.Float64}
)


def line_ups(plans: Columns[Adventure]) -> tuple[Columns[Adventure], Array]:
    """A plan for each different way to name and order the sides; and which of them each has."""
    heroes = plans.fields["heroes"].mapped(_names)
    steps = plans.fields["steps"].mapped(lambda steps: tuple(map(_line_up, steps)))
    rows, which = firsts(joint(heroes.codes, steps.codes))
    return plans[rows], which


def combatants(tallies: TallyTable, plans: Columns[Adventure], with_steps: bool) -> pl.DataFrame:
    """A row for each combatant of each cell. `plans` are those of the tallies' cells."""
    examples, which = line_ups(plans)
    who, sizes = _rows_by_cell(list(map(_roster, examples)), which, _WHO | {"step": pl.Int64})
    at = np.flatnonzero((tallies.measure >= FIRST_COMBATANT) & (tallies.measure < FIRST_DETAIL))
    seat, is_revived = np.divmod(tallies.measure[at] - FIRST_COMBATANT, 2)
    row, value = starts_of(sizes)[tallies.owner[at]] + seat, tallies.value[at]

    def mean(of_lines: Array) -> Array:
        sums = np.bincount(row, of_lines * tallies.weight[at].astype(np.float64), len(who))
        return np.asarray(sums / np.repeat(tallies.whole, sizes))

    return pl.DataFrame(
        {
            "cell": np.repeat(tallies.cells, sizes),
            **(who if with_steps else who.drop("step")).to_dict(),
            "falls": mean(np.where(is_revived, value > 0, value == 0)).clip(0, 1),
            "dice_left_mean": mean(np.where(is_revived, 0, value)),
        }
    )


def steps(tallies: TallyTable, plans: Columns[Adventure]) -> pl.DataFrame:
    """The chance to get past each step."""
    texts, which = plans.fields["steps"].mapped(lambda steps: tuple(map(step_text, steps)))
    rows = [list(enumerate(each, 1)) for each in texts]
    named, sizes = _rows_by_cell(rows, which, {"step": pl.Int64, "what": pl.String})
    at = np.flatnonzero(tallies.measure == Measure.STEPS_PASSED)
    ended = np.zeros((len(sizes), sizes.max() + 1))  # by cell, and by how many steps were passed
    ended[tallies.owner[at], tallies.value[at]] = tallies.weight[at]
    at_least = ended[:, ::-1].cumsum(axis=1)[:, ::-1]
    owner = np.repeat(np.arange(len(sizes)), sizes)
    passed = (at_least[owner, named["step"].to_numpy()] / tallies.whole[owner]).clip(0, 1)
    if tallies.trials is None:
        estimate = intervals.certain(passed)
    else:
        estimate = intervals.of_share(passed, tallies.trials[owner])
    columns = {"cell": tallies.cells[owner], **named.to_dict(), **estimate.columns("passed")}
    return pl.DataFrame(columns)


def _names(side: Sequence[CombatantPlan]) -> tuple[str, ...]:
    return tuple([who.name for who in side])


def _line_up(step: Step) -> object:
    if not isinstance(step, Fight):
        return None
    return _names(step.foes), *(tactic.shuffled for tactic in step.tactics)


def _roster(plan: Adventure) -> list[tuple[str, str, int, int | None]]:
    """Each combatant's side, name, number among its namesakes, and step."""
    sides = [plan.heroes, *(getattr(step, "foes", ()) for step in plan.steps)]
    rows, seen = [], Counter[tuple[str, str]]()
    for step, side in enumerate(sides):
        for name in _names(side):
            who = ("foes" if step else "heroes", name)
            seen[who] += 1
            rows.append((*who, seen[who], step or None))
    return rows


def _rows_by_cell(
    choices: Sequence[Sequence[tuple[Any, ...]]], which: Array, schema: dict[str, Any]
) -> tuple[pl.DataFrame, Array]:
    """The rows of each cell's choice, one cell after another; and how many each cell has."""
    table = pl.DataFrame([row for rows in choices for row in rows], schema, orient="row")
    sizes = np.array(list(map(len, choices)))
    return table[stretches(starts_of(sizes)[which], sizes[which])], sizes[which]
