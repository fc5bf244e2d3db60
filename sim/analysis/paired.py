"""Variants that meet the same dice, so that their differences are sharper than their odds.

Every variant plays the same trials against each opponent. Counting how often each two variants
win together is enough for the variance of any sum or difference of them.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from sim.analysis import intervals
from sim.analysis.intervals import Estimate
from sim.engine.runtime.arrays import Array

_MOST_SCORES = 1 << 22  # unpacked at once


class Scores(NamedTuple):
    """The chance of each variant, against one opponent or averaged over several."""

    means: Array
    covariance: Array  # of one trial
    trials: int | None  # None when exact
    looks: int = 1  # times that the scores may be judged, which share the chance of an error

    @classmethod
    def exact(cls, means: Array) -> "Scores":
        return cls(means, np.broadcast_to(0.0, (len(means), len(means))), None)

    def chosen(self, variants: Array) -> "Scores":
        """The scores of these variants, in this order."""
        covariance = self.covariance[np.ix_(variants, variants)]
        return self._replace(means=self.means[variants], covariance=covariance)

    def sharpened(self, variants: Array, longer: "Scores", times: float) -> "Scores":
        """With these variants' scores from a run on the same dice that was so many `times` longer.

        Two means covary as one trial does, divided by the trials of whichever played more.
        `trials` stays that of the first run, so the covariance is scaled to suit.
        """
        assert self.trials and longer.trials
        means, covariance = self.means.copy(), self.covariance.copy()
        means[variants] = longer.means
        covariance[variants, :] /= times
        covariance[:, variants] /= times
        covariance[np.ix_(variants, variants)] = longer.covariance * self.trials / longer.trials
        return self._replace(means=means, covariance=covariance)

    def estimate(self) -> Estimate:
        if self.trials is None:
            return intervals.certain(self.means)
        return intervals.of_share(self.means, self.trials, variance=np.diag(self.covariance))

    def contrast(self, weights: Mapping[int, float], among: int | None = None) -> Estimate:
        """A weighted sum of variants, such as {a: 1, b: -1}. See `intervals` for `among`."""
        chosen, factors = list(weights), np.array(list(weights.values()))
        means = self.means[chosen]
        if self.trials is None:
            exact = intervals.without_rounding_error(factors @ means, means.max())
            return intervals.certain(float(exact))
        variance = factors @ self.covariance[np.ix_(chosen, chosen)] @ factors
        return Estimate(*map(float, self._of_mean(factors @ means, variance, among)))

    def leads(self, among: int | None = None) -> Estimate:
        """At [a, b], by how much a is better than b. See `intervals` for `among`."""
        if self.trials is None:
            return intervals.certain(differences(self.means))
        own = np.diag(self.covariance)
        variance = own[:, None] + own[None, :] - 2 * self.covariance
        lead = self.means[:, None] - self.means[None, :]
        return self._of_mean(lead, variance, among)

    def _of_mean(self, mean: Array, variance: Array, among: int | None) -> Estimate:
        return intervals.of_mean(mean, variance, self.trials, among and among * self.looks)


def differences(chances: Array) -> Array:
    """At [a, b], a's chance less b's, or 0 where only rounding parts them."""
    lead, size = np.subtract.outer(chances, chances), np.maximum.outer(chances, chances)
    return np.asarray(intervals.without_rounding_error(lead, size))


class JointWins:
    """How often each variant wins, and each two win together, over the trials so far."""

    def __init__(self, variants: int, opponents: int, ranked: int, most_trials: int) -> None:
        """Only the first `ranked` variants are compared opponent by opponent."""
        self.trials, self.opponents, self.ranked = 0, opponents, ranked
        self._wins = np.zeros((opponents, variants), np.int64)
        self._products = np.zeros((variants, variants), np.int64)  # of wins over all opponents
        self._both = np.zeros((opponents, ranked, ranked), np.min_scalar_type(most_trials))

    def add(self, bits: Array, trials: int, heartbeat: Callable[[], None]) -> None:
        """`bits` is by variant and opponent, and has a packed bit for each trial: 1 for a win."""
        self.trials += trials
        self._wins += np.bitwise_count(bits).sum(axis=2, dtype=np.int64).T
        step = max(_MOST_SCORES // (8 * len(bits)), 1)
        for first in range(0, bits.shape[2], step):
            self._products += _products(bits[:, :, first : first + step])
            heartbeat()
        for opponent, both in enumerate(self._both):
            both += _both(bits[: self.ranked, opponent]).astype(both.dtype)
            heartbeat()

    def mean(self) -> Scores:
        """Of all variants, averaged over the opponents."""
        means = self._wins.sum(axis=0) / (self.trials * self.opponents)
        squares = self._products / (self.trials * self.opponents**2)
        return Scores(means, squares - np.outer(means, means), self.trials)

    def against(self, opponent: int) -> Scores:
        """Of the ranked variants."""
        means = self._wins[opponent, : self.ranked] / self.trials
        squares = self._both[opponent] / self.trials
        return Scores(means, squares - np.outer(means, means), self.trials)


def _products(bits: Array) -> Array:
    """For each two variants, the product of their wins over all opponents, summed over trials."""
    wins = np.zeros((len(bits), 8 * bits.shape[2]), np.min_scalar_type(bits.shape[1]))
    for opponent in range(bits.shape[1]):
        wins += np.unpackbits(bits[:, opponent], axis=1)
    floats = wins.astype(np.float64)  # They hold these numbers exactly, and multiply fastest.
    products: Array = (floats @ floats.T).astype(np.int64)
    return products


def _both(bits: Array) -> Array:
    """For each two rows, the number of bits that are set in both."""
    words = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)
    return np.array([np.bitwise_count(words & row).sum(axis=1, dtype=np.int64) for row in words])
