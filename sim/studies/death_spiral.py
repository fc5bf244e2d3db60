"""The death spiral: how the chance to win falls as the heroes start more wounded."""

import polars as pl

from sim.analysis.figures import FIGURES
from sim.catalog import STUDIES
from sim.engine.oracle.plan import Adventure
from sim.execution.jobs import driving
from sim.execution.options import read_options
from sim.execution.sampler import Sampler

TRIALS = 100_000
_MOST_POINTS = 12


def death_spiral(plan: Adventure, seed: int) -> pl.DataFrame:
    """Each hero starts with `wounds` in place of its own, but keeps at least one die."""
    most = max(hero.rating for hero in plan.heroes)
    wounds = range(0, most, -(-most // _MOST_POINTS))
    options = read_options(STUDIES["run"], trials=TRIALS, seed=seed)
    sampler = Sampler([_wounded(plan, count) for count in wounds], options, str)
    with driving(options) as driver:
        sampler.sample_until(driver, [TRIALS])
    return pl.DataFrame({"wounds": wounds, **next(sampler.tables()).figures([FIGURES["win"]])})


def _wounded(plan: Adventure, wounds: int) -> Adventure:
    heroes = (hero._replace(wounds=min(wounds, hero.rating - 1)) for hero in plan.heroes)
    return plan._replace(heroes=tuple(heroes))
