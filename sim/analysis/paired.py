"""Variants that meet the same dice, so that their differences are known better than their odds.

Every variant plays the same trials against each opponent. Counting how often each two variants
win together is enough to give the variance of any sum or difference of them.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from sim.analysis import intervals
from sim.analysis.intervals import Estimate
from sim.engine.runtime.arrays import Array

_MOST_SCORES = 1 << 23  # unpacked at once
_EXACT_IN_FLOAT32 = 1 << 24


class Scores(NamedTuple):
    """The chance of each variant, against one opponent or averaged over several."""

    means: Array
    covariance: Array  # of one trial
    trials: int | None  # None when exact
    looks: int = 1  # how often the scores may be judged; the looks share the chance of an error
    rows: Array | None = None  # of each variant in `covariance`, unless that is in their order

    @classmethod
    def exact(cls, means: Array) -> "Scores":
        return cls(means, np.broadcast_to(0.0, (len(means), len(means))), None)

    @property
    def variances(self) -> Array:
        everyone = np.arange(len(self.means))
        return self._between(everyone, everyone)

    def chosen(self, variants: Array) -> "Scores":
        """The scores of these variants, in this order. The covariance is shared, not copied."""
        rows = variants if self.rows is None else self.rows[variants]
        return self._replace(means=self.means[variants], rows=rows)

    def extended(self, variants: Array, longer: "Scores", times: float) -> "Scores":
        """With these variants' scores from a run on the same dice that was so many `times` longer.

        Two means covary as one trial does, divided by the trials of whichever played more.
        `trials` stays that of the first run, so the covariance is scaled to suit.
        """
        assert self.trials and longer.trials
        means, covariance = self.means.copy(), self._among(np.arange(len(self.means)))
        means[variants] = longer.means
        covariance[variants, :] /= times
        covariance[:, variants] /= times
        scale = self.trials / longer.trials
        covariance[np.ix_(variants, variants)] = longer._among(np.arange(len(variants))) * scale
        return self._replace(means=means, covariance=covariance, rows=None)

    def estimate(self) -> Estimate:
        if self.trials is None:
            return intervals.certain(self.means)
        return intervals.of_share(self.means, self.trials, variance=self.variances)

    def contrast(self, weights: Mapping[int, float], among: int | None = None) -> Estimate:
        """A weighted sum of variants, such as {a: 1, b: -1}. See `intervals` for `among`."""
        chosen, factors = np.array(list(weights)), np.array(list(weights.values()))
        means, variance = self.means[chosen], factors @ self._among(chosen) @ factors
        difference = self._difference(factors @ means, means.max(), variance, among)
        return Estimate(*map(float, difference))

    def leads(self, ones: Any, others: Any, among: int | None = None) -> Estimate:
        """By how much some variants are better than others. Both are indexes, and may be arrays."""
        first, second = self.means[ones], self.means[others]
        own = self._between(ones, ones) + self._between(others, others)
        variance = own - 2 * self._between(ones, others)
        return self._difference(first - second, np.maximum(first, second), variance, among)

    def _difference(self, mean: Any, size: Any, variance: Any, among: int | None) -> Estimate:
        if self.trials is None:
            return intervals.certain(intervals.without_rounding_error(mean, size))
        return intervals.of_mean(mean, variance, self.trials, among and among * self.looks)

    def _among(self, variants: Array) -> Array:
        return self._between(variants[:, None], variants)

    def _between(self, ones: Any, others: Any) -> Array:
        if self.rows is not None:
            ones, others = self.rows[ones], self.rows[others]
        return np.asarray(self.covariance[ones, others])


class JointWins:
    """How often each variant wins, and each two win together, over the trials so far."""

    def __init__(self, variants: int, opponents: int, ranked: int, most_trials: int) -> None:
        """Only the first `ranked` variants are compared opponent by opponent."""
        self.trials, self.opponents = 0, opponents
        self._wins = np.zeros((opponents, variants), np.int64)
        self._products = np.zeros((variants, variants))  # of the wins over all opponents
        apart = opponents if opponents > 1 else 0  # For one opponent, `_products` has the same.
        self._both = np.zeros((apart, ranked, ranked), np.min_scalar_type(most_trials))

    def add(self, bits: Array, trials: int, heartbeat: Callable[[], None]) -> None:
        """`bits` is by variant and opponent, and has a packed bit for each trial: 1 for a win."""
        self.trials += trials
        self._wins += np.bitwise_count(bits).sum(axis=2, dtype=np.int64).T
        step = max(_MOST_SCORES // (8 * len(bits)), 1)
        for first in range(0, bits.shape[2], step):
            self._products += _products(bits[:, :, first : first + step])
            heartbeat()
        for opponent, both in enumerate(self._both):
            both += _both(bits[: len(both), opponent]).astype(both.dtype)
            heartbeat()

    def mean(self) -> Scores:
        """The scores of all variants, averaged over the opponents."""
        means = self._wins.sum(axis=0) / (self.trials * self.opponents)
        return self._scores(means, self._products / (self.trials * self.opponents**2))

    def against(self, opponent: int) -> Scores:
        """The scores of the ranked variants."""
        if self.opponents == 1:
            return self.mean()
        both = self._both[opponent]
        return self._scores(self._wins[opponent, : len(both)] / self.trials, both / self.trials)

    def _scores(self, means: Array, squares: Array) -> Scores:
        squares -= np.outer(means, means)
        return Scores(means, squares, self.trials)


def _products(bits: Array) -> Array:
    """For each two variants, the product of their wins over all opponents, summed over trials."""
    variants, opponents, trials = len(bits), bits.shape[1], 8 * bits.shape[2]
    wins = np.zeros((variants, trials), np.min_scalar_type(opponents))
    for opponent in range(opponents):
        wins += np.unpackbits(bits[:, opponent], axis=1)
    # Floats multiply fastest, and narrow ones serve while they hold every sum exactly.
    floats: Array = wins.astype(
        np.float32 if trials * opponents**2 <= _EXACT_IN_FLOAT32 else np.float64
    )
    return np.asarray(floats @ floats.T)


def _both(bits: Array) -> Array:
    """For each two rows, the number of bits that are set in both."""
    words = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)
    return np.array([np.bitwise_count(words & row).sum(axis=1, dtype=np.int64) for row in words])
