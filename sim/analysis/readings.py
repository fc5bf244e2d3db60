"""What the scores of builds and parties say together: their spread, and each member's worth.

The functions take intervals that all hold at once, with a row for each setting and a column for
each variant, and give intervals that then hold too, however the variants' dice are related.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.analysis.intervals import Estimate
from sim.engine.runtime.arrays import Array
from sim.scenario.planning.variants import Variants


def worth_weights(parties: Sequence[Sequence[str]]) -> tuple[list[str], Array]:
    """The members; and at [member, party], the weight of the party's `win` in the member's worth.

    A member's worth is what it adds to a group one short of a party, beside the mean of all who
    could join that group, and averaged over the groups that it could join.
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


class Reading(NamedTuple):
    """How a figure of `expect` follows from the scores. It has a value for each of its subjects."""

    kind: str  # each, spread or worth
    subjects: Sequence[str | None]
    weights: Array  # by subject and variant; for a spread, 1 for the variants that it is among

    @classmethod
    def of(cls, kind: str, variants: Variants) -> "Reading":
        if kind == "worth":
            return cls(kind, *worth_weights([variant.parts for variant in variants.each]))
        if kind == "spread":
            owners = [variant.hero for variant in variants.each]
            heroes = list(dict.fromkeys(owners))
            among = np.array([[owner == hero for owner in owners] for hero in heroes])
            return cls(kind, heroes if len(heroes) > 1 else [None], among)
        return cls("each", variants.labels, np.empty(0))

    def estimate(self, scores: Estimate) -> Estimate:
        """With a column for each subject."""
        if self.kind == "each":
            return scores
        if self.kind == "worth":
            plus, minus = np.maximum(self.weights, 0).T, np.minimum(self.weights, 0).T
            low = scores.low @ plus + scores.high @ minus
            high = scores.high @ plus + scores.low @ minus
            return Estimate(scores.value @ self.weights.T, low, high)
        spreads = [
            _spread(Estimate(*(part[:, among] for part in scores))) for among in self.weights
        ]
        return Estimate(*np.stack(spreads, axis=-1))

    def deciding(self, scores: Estimate, doubtful: Array) -> Array:
        """The variants whose further trials could settle the `doubtful` subjects."""
        if self.kind == "each":
            return doubtful
        if self.kind == "worth":
            return np.asarray(doubtful @ (self.weights != 0))
        wanted = np.zeros(scores.low.shape, np.bool_)
        for among, doubt in zip(self.weights, doubtful.T, strict=True):
            low, high = scores.low[:, among], scores.high[:, among]
            may_be_best = high >= low.max(axis=1, keepdims=True)
            may_be_worst = low <= high.min(axis=1, keepdims=True)
            wanted[:, among] = (may_be_best | may_be_worst) & doubt[:, None]
        return wanted


def _spread(scores: Estimate) -> Estimate:
    value = np.ptp(scores.value, axis=1)
    if scores.value.shape[1] == 1:
        return Estimate(value, value, value)
    low = np.maximum(scores.low.max(axis=1) - scores.high.min(axis=1), 0)
    return Estimate(value, low, scores.high.max(axis=1) - scores.low.min(axis=1))
