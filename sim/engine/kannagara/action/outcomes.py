"""Solve an action, by following the chance of every state of its counters from roll to roll."""

from functools import cache, partial

import numpy as np

from sim.engine.kannagara.action.spending import strategy_for
from sim.engine.kannagara.action.states import ArrayPlayer, Occasion, States, telling_rows
from sim.engine.kannagara.action.steps import Action, Roll
from sim.engine.kannagara.pools.kegare_solver import ends_of
from sim.engine.kannagara.pools.totals import NEGLIGIBLE, roll_totals, weigh
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget
from sim.engine.runtime.tally import Tally


def solve(action: Action, budget: Budget) -> Tally:
    """The exact tally of every measure of the action."""
    solver = _Solver(action, budget)
    found = solver.play()
    return np.concatenate([weigh(code, row, solver.states.carried) for code, row in found.items()])


class _Solver(ArrayPlayer):
    """Plays every outcome at once. Each state carries its chance."""

    def __init__(self, action: Action, budget: Budget) -> None:
        super().__init__(action, np.ones(1), budget)
        self.strategy = strategy_for(action)
        self._totals = cache(partial(roll_totals, budget=budget))

    def combined(self, carried: Array, which: Array) -> Array:
        return np.bincount(which, carried)

    def outcomes(self, roll: Roll, occasion: Occasion, states: States) -> States:
        if occasion.stakes is None:
            totals, chances = self._totals(occasion.dice)
            found = self._with_each(roll, states, totals, 0, chances)
            if not any(pool.explode for pool in roll.dice.pools):
                return found
            # Exploding dice have endless unlikely totals. The likeliest state always stays.
            return found.only(found.carried >= min(NEGLIGIBLE, found.carried.max()))
        choices, rows = self.strategy.choices(
            occasion, telling_rows(self.action, roll, states.rows)
        )
        (pool,), added, parts = occasion.dice.pools, occasion.dice.modifier, []
        for row in np.unique(rows):
            kept, spent, chances = ends_of(pool, occasion.stakes, choices, row, self.budget)
            parts.append(
                self._with_each(roll, states.only(rows == row), kept + added, spent, chances)
            )
        return self.merged(parts)

    def _with_each(
        self, roll: Roll, states: States, totals: Array, spent: Array | int, chances: Array
    ) -> States:
        rows = self.rows_after_each(roll, states, totals, spent)
        return States(rows, np.outer(states.carried, chances).ravel())
