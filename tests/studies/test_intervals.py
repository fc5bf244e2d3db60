"""Intervals to judge by, held to the exact binomial distribution."""

import math

import numpy as np
import pytest

from sim.analysis import intervals

MOST_EVENTS = 400


def binomial(trials, chance):
    """The chance of each count of events, up to MOST_EVENTS."""
    counts = np.arange(min(trials, MOST_EVENTS) + 1)
    ways = np.cumsum([0, *np.log((trials - counts[:-1]) / counts[1:])])
    return counts, np.exp(
        ways + counts * math.log(chance) + (trials - counts) * math.log1p(-chance)
    )


def of_share(shares, trials, among):
    return intervals.of_share(shares, trials, among)


def of_mean(shares, trials, among):
    return intervals.of_mean(shares, shares * (1 - shares), trials, among)


@pytest.mark.parametrize("interval", [of_share, of_mean])
@pytest.mark.parametrize("trials", [1, 30, 400, 10_000, 10**9])
@pytest.mark.parametrize("among", [1, 5, 1000])
def test_each_side_errs_no_more_than_promised(interval, trials, among):
    expected_events = np.exp(np.random.default_rng(0).uniform(-7, 5.5, 300))
    _, low, high = interval(binomial(trials, 0.5)[0] / trials, trials, among)
    for chance in expected_events[expected_events < trials] / trials:
        _, chances = binomial(trials, chance)
        assert chances[low > chance].sum() <= 0.025 / among
        assert chances[high < chance].sum() <= 0.025 / among


def test_a_common_event_gets_hardly_more_than_the_normal_interval():
    _, low, high = intervals.of_share(np.array(0.3), 10_000, among=1)
    assert high - low == pytest.approx(2 * 1.96 * math.sqrt(0.21 / 10_000), rel=0.02)


def test_a_mean_of_rare_large_values_is_judged_like_their_count():
    share, trials = np.arange(1, 50) / 10**6, 10**6
    variance, third = share * (1 - share), share * (1 - share) * (1 - 2 * share)
    large = intervals.of_mean(1000 * share, 1000**2 * variance, trials, 5, 1000**3 * third)
    assert large.high == pytest.approx(1000 * of_mean(share, trials, 5).high, rel=1e-3)
