"""Variants' scores with intervals to judge by, sharpened only where a verdict is in doubt.

Each distinct plan is played once, and looked at after fixed doublings of its trials. The chance of
an error is shared among all looks at all plans. Barring that error, every interval holds, and so
does every verdict that is drawn from them, however many there are.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from sim.analysis.figures import FIGURES, MEAN, figures_of, is_share
from sim.analysis.intervals import Estimate
from sim.engine.plans import Plan
from sim.engine.runtime.arrays import Array
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.sampler import Sampler
from sim.execution.unfinished import unfinished_warnings
from sim.scenario.planning.variants import Variant

FIRST_LOOK = 10_000
UNKNOWN_SHARE, UNKNOWN_MEAN = (np.nan, 0.0, 1.0), (np.nan, -np.inf, np.inf)


def doublings(cap: int, first: int = FIRST_LOOK) -> list[int]:
    """The counts of trials at which to look: the cap, and its halves down to the first look."""
    checkpoints = [cap]
    while checkpoints[0] // 2 >= first:
        checkpoints.insert(0, checkpoints[0] // 2)
    return checkpoints


class Scoreboard:
    """Numbered entries, each a figure of a variant. One that is yet to play could be anything."""

    def __init__(self, options: Options, among: int, first_look: int = FIRST_LOOK) -> None:
        """`among` bounds how many figures of plans are looked at. `options.trials` is the cap."""
        self.checkpoints = [1] if options.exact else doublings(options.trials, first_look)
        self._among = among * len(self.checkpoints)
        self._names: dict[int, str] = {}  # of plans, for an error
        self._sampler = Sampler([], options, self._names.__getitem__)
        self._numbers: dict[tuple[str, tuple[tuple[int, ...], ...]], int] = {}
        self._entries: list[tuple[str, Array]] = []  # the figure; plans by order and opponent
        self._scores: list[Sequence[float]] = []
        self._trials: list[int] = []

    @property
    def plans_played(self) -> int:
        return len(self._sampler.sums)

    def enter(self, variant: Variant, figure: str) -> int:
        """The number of its entry, which variants with the same plans share."""
        plans = tuple(tuple(map(self._sampler.number, order)) for order in variant.orders)
        number = self._numbers.setdefault((figure, plans), len(self._entries))
        if number == len(self._entries):
            self._entries.append((figure, np.array(plans)))
            name = variant.name or "this scenario"
            self._names.update((plan, name) for order in plans for plan in order)
            self._scores.append(UNKNOWN_SHARE if is_share(figure) else UNKNOWN_MEAN)
            self._trials.append(0)
        return number

    def enter_plan(self, plan: Plan, name: str) -> int:
        return self.enter(Variant(name, ((plan,),)), "win")

    def scores(self, entries: Array | Sequence[int]) -> Estimate:
        """In the shape of `entries`."""
        distinct, at = np.unique(entries, return_inverse=True)
        found = np.array([self._scores[entry] for entry in distinct]).reshape(-1, 3)
        return Estimate(*found.T[:, at])

    def trials(self, entry: int) -> int:
        return self._trials[entry]

    def play(self, driver: Driver, entries: Iterable[int], trials: int, stage: str = "") -> None:
        """Bring these entries up to so many trials, which must be one of the checkpoints."""
        behind = sorted({entry for entry in entries if self._trials[entry] < trials})
        plans = sorted({int(plan) for entry in behind for plan in self._entries[entry][1].flat})
        if not plans:
            return
        usual = "Solving" if self._sampler.exact else f"Rolling up to {trials:,} trials"
        driver.play(self._sampler, trials, plans, stage or usual)
        by_figure = defaultdict(list)
        for entry in behind:
            by_figure[self._entries[entry][0]].append(entry)
        for figure, numbers in by_figure.items():
            estimates = self._estimates(figure, plans)
            for entry in numbers:
                of_plans = estimates[:, np.searchsorted(plans, self._entries[entry][1])]
                self._scores[entry] = of_plans.mean(axis=2).max(axis=1).tolist()
                self._trials[entry] = trials

    def warnings(self, noun: str) -> list[str]:
        """Of fights that ran out of turns."""
        tables = self._sampler.tables(sorted(self._sampler.sums))
        shares = [table.moments(FIGURES["unfinished"])[0] for table in tables]
        return unfinished_warnings(np.concatenate(shares), noun) if shares else []

    def _estimates(self, name: str, plans: list[int]) -> Array:
        """Rows of values, lows and highs, with a column for each plan."""
        known = figures_of([self._sampler.units[plan] for plan in plans])
        figure = next((figure for figure in known if figure.name == name), MEAN)
        blocks = (
            table.sd(self._among) if name == "sd" else table.figures([figure], self._among).values()
            for table in self._sampler.tables(plans)
        )
        return np.hstack([np.array(list(block)[:3]) for block in blocks])
