"""Confidence intervals, for single numbers or arrays. docs/statistics.md gives the reasons."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np


def z_for(comparisons: int = 1) -> float:
    """Standard errors enough for this many intervals to hold all at once, 95% of the time."""
    return -NormalDist().inv_cdf(0.025 / max(comparisons, 1))


Z95 = z_for()


class Estimate(NamedTuple):
    value: Any
    low: Any
    high: Any

    def columns(self, name: str) -> dict[str, Any]:
        return {name: self.value, f"{name}_lo": self.low, f"{name}_hi": self.high}


def certain(value: Any) -> Estimate:
    return Estimate(value, value, value)


def of_share(share: Any, trials: Any, z: float = Z95, variance: Any = None) -> Estimate:
    """Wilson's interval. With the `variance` of one trial, it serves any score from 0 to 1."""
    variance = share * (1 - share) if variance is None else variance
    pull = z * z / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = z * np.sqrt(np.maximum(variance, 0) / trials + pull / (4 * trials)) / (1 + pull)
    low = np.where(share > 0, np.clip(centre - reach, 0, share), share)
    return Estimate(share, low, np.where(share < 1, np.clip(centre + reach, share, 1), share))


def of_mean(mean: Any, variance: Any, trials: Any, z: float = Z95) -> Estimate:
    """The normal interval, for a mean or for the mean of paired differences.

    It counts z**2 more trials that lie one unit away, so it keeps some width when all trials agree.
    """
    reach = z * np.sqrt((np.maximum(variance, 0) + z * z / trials) / trials)
    return Estimate(mean, mean - reach, mean + reach)
