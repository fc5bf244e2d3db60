"""Rank builds or parties, so that neither noise nor a difference within the margin parts them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from sim.analysis.intervals import rounding_error
from sim.analysis.paired import Scores
from sim.engine.runtime.arrays import Array

_ROWS_AT_ONCE = 128  # of a table of every variant against every other


def ranks(scores: Scores) -> Array:
    """One more than the number of variants that are better. Equal variants share a rank."""
    means = scores.means
    no_better = np.searchsorted(np.sort(means), means + rounding_error(means), side="right")
    return np.asarray(1 + len(means) - no_better)


def best_first(scores: Scores) -> Array:
    """The variants' numbers by rank. Equal variants stay in their order."""
    return np.argsort(ranks(scores), kind="stable")


def tiers(scores: Scores, margin: float) -> Array:
    """A variant shares its leader's tier unless it is shown to be worse by more than the margin.

    Leaders are picked by their results, so the chance of an error is shared among all pairs.
    """
    rank, found = ranks(scores), np.zeros(len(scores.means), np.int64)
    leader, tier = rank.argmin(), 1
    for place in np.unique(rank):
        equals = np.flatnonzero(rank == place)
        if (scores.leads(leader, equals, _pairs(scores)).low > margin).all():
            leader, tier = equals[0], tier + 1
        found[equals] = tier
    return found


def contenders(scores: Scores, margin: float) -> Array:
    """The variants that are too close to call against the leader; and if any are, the leader."""
    leader = scores.means.argmax()
    leads = scores.leads(leader, np.arange(len(scores.means)), _pairs(scores))
    in_doubt = (leads.low <= margin) & (leads.high > margin)
    in_doubt[leader] = False
    in_doubt[leader] = in_doubt.any()
    return np.flatnonzero(in_doubt)


def dominators(
    order: Array, by_opponent: Iterable[Scores], opponents: int, margin: float
) -> list[int | None]:
    """For each variant, the first in `order` shown to beat it somewhere and to lose nowhere."""
    count = len(order)
    better, no_worse = np.zeros((count, count), np.bool_), np.ones((count, count), np.bool_)
    among = opponents * math.comb(count, 2)
    for scores in by_opponent:
        for first in range(0, count, _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            least = scores.leads(order[rows, None], np.arange(count), among).low
            better[rows] |= least > margin
            no_worse[rows] &= least >= -margin
    return [
        int(order[rivals.argmax()]) if rivals.any() else None for rivals in (better & no_worse).T
    ]


def worth_weights(parties: Sequence[Sequence[str]]) -> tuple[list[str], Array]:
    """The members, and at [member, party] the weight of the party's `win` in the member's worth.

    Take each group that is one short of a party. A member's worth is how much more that group wins
    with it than with the average of all who could join, averaged over those groups.
    """
    names = list(dict.fromkeys(name for party in parties for name in party))
    joiners: dict[tuple[str, ...], dict[int, int]] = defaultdict(dict)  # by group: member to party
    for number, party in enumerate(parties):
        for k, name in enumerate(party):
            joiners[*party[:k], *party[k + 1 :]][names.index(name)] = number
    weights, groups = np.zeros((len(names), len(parties))), np.zeros(len(names))
    for made in joiners.values():
        members, numbers = list(made), list(made.values())
        weights[np.ix_(members, numbers)] += np.eye(len(made)) - 1 / len(made)
        groups[members] += 1
    return names, weights / groups[:, None]


def _pairs(scores: Scores) -> int:
    return math.comb(len(scores.means), 2)
