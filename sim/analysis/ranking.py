"""Rank builds or parties without ranking noise or trifles. They are variants 0 to n - 1."""

import math
from collections.abc import Iterable

import numpy as np

from sim.analysis.intervals import Estimate
from sim.analysis.paired import Scores, differences
from sim.engine.runtime.arrays import Array


def best_first(scores: Scores, builds: int) -> list[int]:
    """The builds' numbers by rank. Equal builds stay in their order."""
    return list(np.argsort(ranks(scores, builds), kind="stable").tolist())


def ranks(scores: Scores, builds: int) -> Array:
    """Equal builds share a rank."""
    return np.asarray(1 + (differences(scores.means[:builds]) < 0).sum(axis=1))


def tiers(scores: Scores, builds: int, margin: float) -> Array:
    """A build shares its leader's tier unless it is shown to be worse by more than the margin.

    Leaders are picked by their results, so the error rate is shared among all pairs of builds.
    """
    shown, order = scores.leads(math.comb(builds, 2)).low, best_first(scores, builds)
    rank, found = ranks(scores, builds), np.zeros(builds, np.int64)
    leader, tier = order[0], 1
    for build in order:
        if not found[build]:  # Builds that scored the same move together.
            equals = np.flatnonzero(rank == rank[build])
            if (shown[leader, equals] > margin).all():
                leader, tier = build, tier + 1
            found[equals] = tier
    return found


def standings(scores: Scores, builds: int, figure: str, margin: float) -> dict[str, Array]:
    """The columns that every ranking has: the figure with its interval, `rank` and `tier`."""
    estimate = Estimate(*(part[:builds] for part in scores.estimate()))
    return {
        **estimate.columns(figure),
        "rank": ranks(scores, builds),
        "tier": tiers(scores, builds, margin),
    }


def contenders(scores: Scores, margin: float) -> Array:
    """Those that may or may not be within the margin of the leader; and the leader, if any are."""
    leads, leader = scores.leads(math.comb(len(scores.means), 2)), scores.means.argmax()
    in_doubt = (leads.low[leader] <= margin) & (leads.high[leader] > margin)
    in_doubt[leader] = False
    in_doubt[leader] = in_doubt.any()
    return np.flatnonzero(in_doubt)


def dominators(
    mean: Scores, each: Iterable[Scores], opponents: int, builds: int, margin: float
) -> list[int | None]:
    """For each build, the best that is shown to beat it somewhere, and to lose nowhere."""
    among = opponents * math.comb(builds, 2)
    better, no_worse = np.zeros((builds, builds), np.bool_), np.ones((builds, builds), np.bool_)
    for scores in each:
        shown = scores.leads(among).low
        better, no_worse = better | (shown > margin), no_worse & (shown >= -margin)
    dominates, order = better & no_worse, best_first(mean, builds)
    return [
        next((other for other in order if dominates[other, build]), None) for build in range(builds)
    ]
