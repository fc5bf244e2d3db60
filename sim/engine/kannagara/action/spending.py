"""An action that spends kegare: how it is best spent, and how such an action is sampled.

The search goes forwards through the action to list every state that could come up. It then goes
backwards, to find each state's chance of success, and on each roll the choices that give the most.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial

import numpy as np

from sim.engine.kannagara.action.states import (
    ROLLS,
    ArrayPlayer,
    Decision,
    Occasion,
    States,
    Strategy,
    telling_rows,
)
from sim.engine.kannagara.action.steps import Action, Roll
from sim.engine.kannagara.pool import RuleOfThumb
from sim.engine.kannagara.pools.kegare_rolling import best_rule, roll_with_kegare, search_budget
from sim.engine.kannagara.pools.kegare_solver import best_for
from sim.engine.kannagara.pools.rolling import totals_of
from sim.engine.kannagara.pools.totals import roll_totals
from sim.engine.kannagara.throwing import Address
from sim.engine.measures import Measure
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import Budget, TooLargeError, new_halt


@lru_cache(maxsize=32)
def strategy_for(action: Action) -> Strategy:
    """How the action spends its kegare. The same action always gets the same strategy."""
    if not (action.kegare and action.kegare.at_best):
        return Strategy()
    with suppress(TooLargeError):
        return Strategy(decisions=_Search(action).decisions())

    def successes(rule: RuleOfThumb, at: Address, trials: int) -> Array:
        return play_trials(action, Strategy(rule), at, trials, new_halt())[Measure.SUCCESS]

    return Strategy(best_rule(successes))


def play_trials(
    action: Action, strategy: Strategy, at: Address, trials: int, halt: Array
) -> dict[int, Array]:
    """Each measure, for each trial from `at.trial` on."""
    sampler = _Sampler(action, strategy, at._replace(in_action=True), trials, halt)
    found = sampler.play()
    order = np.argsort(sampler.states.carried)
    return {code: row[order] for code, row in found.items()}


class _Sampler(ArrayPlayer):
    """Plays some trials. Each state carries the number of its trial."""

    def __init__(
        self, action: Action, strategy: Strategy, at: Address, trials: int, halt: Array
    ) -> None:
        super().__init__(action, np.arange(trials) + int(at.trial), Budget(halt))
        self.strategy, self.at, self.halt = strategy, at, halt
        self.budget.left = 2**63  # Sampling is never too large.

    def merged(self, parts: Sequence[States]) -> States:
        return States(*map(np.hstack, zip(*parts, strict=True)))

    def outcomes(self, roll: Roll, occasion: Occasion, states: States) -> States:
        at, trials = self.at._replace(pool=roll.number, roll=occasion.nth), states.carried
        if occasion.stakes is None:
            rolled, spent = totals_of(occasion.dice, at, trials, self.halt), np.zeros(1, np.uint8)
        else:
            chosen = self.strategy.choices(occasion, telling_rows(self.action, roll, states.rows))
            (pool,), stakes = occasion.dice.pools, occasion.stakes
            kept, spent = roll_with_kegare(pool, stakes, *chosen, at, trials, self.halt)
            rolled = kept + occasion.dice.modifier
        return States(
            self.rows_after(roll, states.rows, np.asarray(rolled, np.int64), spent), trials
        )


class _Search(ArrayPlayer):
    """Lists every state that could come up. Each state carries a number of its own."""

    def __init__(self, action: Action) -> None:
        super().__init__(action, np.zeros(1, np.int64), search_budget())
        self._totals = cache(partial(roll_totals, budget=self.budget))
        self._count, self._decisions = 1, dict[Occasion, Decision]()
        # Some states, those that follow them, and how the worth of the first follows from theirs.
        self._links: list[tuple[Array, Array, Callable[[Array], Array]]] = []

    def decisions(self) -> dict[Occasion, Decision]:
        """Raises TooLargeError if they can't be found quickly."""
        success = self.play()[Measure.SUCCESS]
        worths = np.zeros(self._count)
        worths[self.states.carried] = success
        for states, following, worth_of in reversed(self._links):
            worths[states] = worth_of(worths[following])
        return self._decisions

    def combined(self, carried: Array, which: Array) -> Array:
        numbers = self._numbered(which.max() + 1)
        self._links.append((carried, numbers[which], np.asarray))
        return numbers

    def outcomes(self, roll: Roll, occasion: Occasion, states: States) -> States:
        worth_of: Callable[[Array], Array]
        if occasion.stakes is None:
            totals, chances = self._totals(occasion.dice)
            spent, worth_of = np.zeros_like(totals), lambda worths: (worths * chances).sum(axis=1)
        else:
            (pool,), points = occasion.dice.pools, occasion.stakes.points
            spent, kept = np.mgrid[: points + 1, pool.keep : pool.span[1] + 1].reshape(2, -1)
            totals, telling = (
                kept + occasion.dice.modifier,
                telling_rows(self.action, roll, states.rows),
            )
            worth_of = partial(self._decide, occasion, telling)
        rows = self.rows_after_each(roll, states, totals, spent)
        rows[ROLLS] = 0  # They have no bearing on success.
        numbers = self._numbered(rows.shape[1])
        self._links.append((states.carried, numbers.reshape(-1, len(totals)), worth_of))
        return States(rows, numbers)

    def _decide(self, occasion: Occasion, states: Array, worths: Array) -> Array:
        """Note the best choices for these states, and return what each state is then worth."""
        assert occasion.stakes is not None
        (pool,), stakes = occasion.dice.pools, occasion.stakes
        distinct, rows = np.unique(worths, axis=0, return_inverse=True)
        by_sum = distinct.reshape(len(distinct), stakes.points + 1, -1)
        from_zero = np.pad(by_sum, [(0, 0), (0, 0), (pool.keep, 0)])
        choices, best = best_for(pool, stakes, from_zero, self.budget)
        self._decisions[occasion] = Decision(choices, states, rows)
        return np.asarray(best[rows])

    def _numbered(self, count: int) -> Array:
        self._count += count
        return np.arange(self._count - count, self._count)
