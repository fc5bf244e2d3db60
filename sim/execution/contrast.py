"""Play old plans beside new ones, on the same dice."""

from collections.abc import Sequence

from sim.analysis.moves import Contrast, FigurePair
from sim.engine.plans import Plan
from sim.execution.jobs import Driver
from sim.execution.sampler import Sampler
from sim.execution.totals import Totals
from sim.execution.work import Contrasting


def contrast(
    driver: Driver, pairs: Sequence[tuple[Plan, Plan]], figures: Sequence[FigurePair]
) -> Contrast:
    """Each pair is an old plan and a new one, and becomes a cell of the result."""
    options = driver.options
    if options.exact:
        plans = [plan for pair in pairs for plan in pair]
        sampler = Sampler(plans, options, lambda _: "this scenario")
        sampler.sample_until(driver, [1])
        tallies = [sampler.sums[number] for number in range(len(plans))]
        return Contrast.exact(tallies[::2], tallies[1::2], len(figures))
    totals = Totals(Contrasting(options.seed, figures), pairs)
    driver.play(totals, options.fixed_trials)
    paired = [totals.sums[number] for number in range(len(pairs))]
    return Contrast.sampled(paired, len(figures), options.fixed_trials)
