"""Confidence intervals, for single numbers or arrays. docs/statistics.md gives the reasons.

An interval is either to show or to judge by. One to show covers about 95% of the time. One to
judge by is asked for with `among`, the number of judgements that share a 5% chance of any being
wrong. It must keep that promise for rare events too, so it is built to err on the wide side.
"""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

# Exact numbers are equal if they differ by no more than this, relative to their size.
TOLERANCE = 1e-12
_SOLVER_CUT_OFF = 1e-18  # The solver drops smaller chances.
_HALVINGS = 64


def z_for(comparisons: int = 1) -> float:
    """Standard errors enough for this many intervals to hold all at once, 95% of the time."""
    return -NormalDist().inv_cdf(0.025 / max(comparisons, 1))


Z95 = z_for()


class Estimate(NamedTuple):
    """A value and its interval."""

    value: Any
    low: Any
    high: Any

    @property
    def is_real(self) -> Any:
        """For a difference: whether its interval leaves out 0, so that noise can't explain it."""
        return (self.low > 0) | (self.high < 0)

    def at(self, index: Any) -> "Estimate":
        """For an estimate of arrays: the same items of all three."""
        return Estimate(*(part[index] for part in self))

    def columns(self, name: str) -> dict[str, Any]:
        return dict(zip(column_names(name), self, strict=True))


def column_names(name: str) -> tuple[str, str, str]:
    """The columns of a table that hold a figure and the two ends of its interval."""
    return name, f"{name}_lo", f"{name}_hi"


def certain(value: Any) -> Estimate:
    return Estimate(value, value, value)


def rounding_error(size: Any) -> Any:
    """How far arithmetic alone may have moved a number that was worked out from some this large."""
    return TOLERANCE * np.abs(size) + _SOLVER_CUT_OFF


def without_rounding_error(difference: Any, size: Any) -> Any:
    """A difference of numbers of this size, as 0 if it may be no more than rounding."""
    tidy = np.where(np.abs(difference) > 1e-6, np.round(difference, 12), difference)
    return np.where(np.abs(difference) <= rounding_error(size), 0.0, tidy)


def of_share(share: Any, trials: Any, among: int | None = None, variance: Any = None) -> Estimate:
    """Wilson's interval to show. With the `variance` of one trial, it serves any score from 0 to 1.

    To judge by, it is one that holds the exact binomial interval.
    """
    if among is not None:
        z = z_for(among)
        low = _least_chance(share - 1 / trials, trials, z)
        return Estimate(share, low, 1 - _least_chance(1 - share - 1 / trials, trials, z))
    variance = share * (1 - share) if variance is None else variance
    pull = Z95 * Z95 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = Z95 * np.sqrt(np.maximum(variance, 0) / trials + pull / (4 * trials)) / (1 + pull)
    low = np.where(share > 0, np.clip(centre - reach, 0, share), share)
    return Estimate(share, low, np.where(share < 1, np.clip(centre + reach, share, 1), share))


def _least_chance(share: Any, trials: Any, z: float) -> Any:
    """The lowest chance that a likelihood-ratio test at z standard errors doesn't reject.

    For a share that is one trial short of what was seen, this is below the exact binomial bound.
    """
    share = np.maximum(share, 0)
    low, high = np.zeros_like(share), share
    with np.errstate(divide="ignore", invalid="ignore"):
        for _ in range(_HALVINGS):
            chance = (low + high) / 2
            of_hits = share * np.log(share / chance)
            of_misses = (1 - share) * np.log1p((chance - share) / (1 - chance))
            rejected = 2 * trials * (of_hits + of_misses) > z * z
            low, high = np.where(rejected, chance, low), np.where(rejected, high, chance)
    return low


def of_mean(
    mean: Any, variance: Any, trials: Any, among: int | None = None, third_moment: Any = None
) -> Estimate:
    """The normal interval, for a mean or for the mean of paired differences.

    It counts z**2 more trials that lie one jump away, so it keeps some width when all trials agree.
    One to show has jumps of 1. One to judge by takes their size from the third central moment, and
    reaches further on their side, since rare jumps are more often too few than too many.
    """
    z, variance = z_for(among or 1), np.maximum(variance, 0)
    skew = 0 if among is None else _skew(mean, variance, third_moment)
    jump = np.maximum(np.abs(skew), 1)
    reach = z * np.sqrt((variance + z * z * jump * jump / trials) / trials)
    lean = z * z * skew / (2 * trials)
    return Estimate(mean, mean - reach + np.minimum(lean, 0), mean + reach + np.maximum(lean, 0))


def widened(estimate: Estimate, among: int) -> Estimate:
    """An interval to show, stretched so that `among` such intervals hold at once."""
    (value, low, high), wider = estimate, z_for(among) / Z95
    return Estimate(value, value - wider * (value - low), value + wider * (high - value))


def of_difference(old: Estimate, new: Estimate) -> Estimate:
    """Newcombe's interval: the half-widths of two independent intervals add up as squares."""
    size = np.maximum(np.abs(old.value), np.abs(new.value))
    change = without_rounding_error(new.value - old.value, size)
    down = np.hypot(new.value - new.low, old.high - old.value)
    up = np.hypot(new.high - new.value, old.value - old.low)
    return Estimate(change, change - down, change + up)


def _skew(mean: Any, variance: Any, third_moment: Any) -> Any:
    """How far from the rest the rare values lie, and on which side."""
    variance = np.where(variance > 0, variance, np.inf)
    if third_moment is None:  # As for a difference of two shares, whose values are -1, 0 and 1.
        return np.clip(mean * (1 - mean * mean) / variance - 3 * mean, -1, 1)
    return third_moment / variance
