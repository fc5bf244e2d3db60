"""Variants that meet the same dice, so that their differences are sharper than their odds.

Every variant plays the same trials against each opponent. Counting how often each two variants
win together is enough for the variance of any sum or difference of them.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.engine import dispatch
from sim.engine.arrays import Array
from sim.engine.measures import Measure
from sim.engine.plans import Plan
from sim.study.execution.options import Options
from sim.study.execution.sampler import Sampler
from sim.study.execution.workers import Workers, in_order, progress
from sim.study.findings import unfinished_warnings
from sim.study.stats import intervals
from sim.study.stats.figures import FIGURES, Figure
from sim.study.stats.intervals import Z95, Estimate

_MOST_BYTES = 32 << 20  # of outcomes held at once
_UNFINISHED = FIGURES["unfinished"]


class Scores(NamedTuple):
    """The chance of each variant, against one opponent or averaged over several."""

    means: Array
    covariance: Array  # of one trial
    trials: int | None  # None when exact

    def estimate(self) -> Estimate:
        if self.trials is None:
            return intervals.certain(self.means)
        return intervals.of_share(self.means, self.trials, variance=np.diag(self.covariance))

    def contrast(self, weights: Mapping[int, int], z: float = Z95) -> Estimate:
        """A weighted sum of variants, such as {a: 1, b: -1}."""
        chosen, factors = list(weights), np.array(list(weights.values()))
        variance = factors @ self.covariance[np.ix_(chosen, chosen)] @ factors
        return Estimate(*map(float, self._around(factors @ self.means[chosen], variance, z)))

    def leads(self, z: float = Z95) -> Estimate:
        """At [a, b], by how much a is better than b."""
        own = np.diag(self.covariance)
        variance = own[:, None] + own[None, :] - 2 * self.covariance
        return self._around(self.means[:, None] - self.means[None, :], variance, z)

    def _around(self, mean: Any, variance: Any, z: float) -> Estimate:
        if self.trials is None:
            return intervals.certain(np.round(mean, 12))  # Equal builds differ in the last bits.
        return intervals.of_mean(mean, variance, self.trials, z)


class Scored(NamedTuple):
    mean: Scores  # over the opponents
    each: list[Scores]
    warnings: list[str]


class _Job(NamedTuple):
    plans: Sequence[Plan]  # of one variant
    seed: int
    trials: range
    figure: Figure


def _wins(job: _Job, halt: Array) -> tuple[Array, Array]:
    """For each opponent: a bit for each trial, and how many were unfinished."""
    measure, wins, unfinished = job.figure.measure, [], []
    for plan in job.plans:
        row = dispatch.sample(plan, job.seed, job.trials, halt, [measure]).rows[measure]
        wins.append(job.figure.of(row))
        unfinished.append(np.count_nonzero(_UNFINISHED.of(row)) * (measure == Measure.OUTCOME))
    return np.packbits(wins, axis=1), np.array(unfinished)


def score(
    variants: Sequence[Sequence[Plan]], figure: Figure, options: Options, workers: Workers
) -> Scored:
    """Each variant has a plan for each opponent. Those that are the same are played once."""
    distinct = {variant: k for k, variant in enumerate(dict.fromkeys(map(tuple, variants)))}
    same = np.array([distinct[tuple(variant)] for variant in variants])
    play = _solved if options.exact else _sampled
    found, unfinished = play(list(distinct), figure, options, workers)
    mean, *each = (Scores(s.means[same], s.covariance[np.ix_(same, same)], s.trials) for s in found)
    return Scored(mean, each, unfinished_warnings(unfinished, "matchup"))


def _solved(
    variants: list[tuple[Plan, ...]], figure: Figure, options: Options, workers: Workers
) -> tuple[list[Scores], Array]:
    plans = [plan for variant in variants for plan in variant]
    sampler = Sampler(plans, options, lambda _: "this fight")
    sampler.sample_until(workers, [1])
    means, unfinished = sampler.means(figure, _UNFINISHED)
    by_opponent, no_noise = means.reshape(len(variants), -1).T, np.zeros((len(variants),) * 2)
    rows = (by_opponent.mean(axis=0), *by_opponent)
    return [Scores(row, no_noise, None) for row in rows], unfinished


def _sampled(
    variants: list[tuple[Plan, ...]], figure: Figure, options: Options, workers: Workers
) -> tuple[list[Scores], Array]:
    count, opponents, trials = len(variants), len(variants[0]), options.fixed_trials
    together = np.zeros((1 + opponents, count, count), np.int64)
    unfinished = np.zeros((count, opponents))
    for wins, more in _outcomes(variants, figure, options, workers):
        unfinished += more
        together[0] += _products(np.unpackbits(wins, axis=2).sum(axis=1, dtype=np.uint16))
        for opponent in range(opponents):
            together[1 + opponent] += _both(wins[:, opponent])
    won = np.diagonal(together[1:], axis1=1, axis2=2)
    means = [won.sum(axis=0) / (trials * opponents), *(won / trials)]
    squares = [together[0] / (trials * opponents**2), *(together[1:] / trials)]
    scores = [Scores(m, s - np.outer(m, m), trials) for m, s in zip(means, squares, strict=True)]
    return scores, unfinished / trials


def _outcomes(
    variants: list[tuple[Plan, ...]], figure: Figure, options: Options, workers: Workers
) -> Iterator[Iterator[Array]]:
    """For some trials at a time: what `_wins` gives, stacked by variant."""
    total = options.fixed_trials
    size = min(max(_MOST_BYTES // (len(variants) * len(variants[0])), 4096), 1 << 19)
    spans = (range(first, min(first + size, total)) for first in range(0, total, size))
    jobs = (_Job(variant, options.seed, span, figure) for span in spans for variant in variants)
    block, done = [], 0
    for job, played in in_order(workers, _wins, jobs):
        block.append(played)
        done += len(job.trials)
        progress.get()(done, total * len(variants))
        if len(block) == len(variants):
            yield map(np.stack, zip(*block, strict=True))
            block = []


def _products(scores: Array) -> Array:
    """Whole numbers this small are exact as floats, and floats multiply fastest."""
    floats = scores.astype(np.float64)
    products: Array = (floats @ floats.T).astype(np.int64)
    return products


def _both(bits: Array) -> Array:
    words = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)
    return np.array([np.bitwise_count(words & row).sum(axis=1, dtype=np.int64) for row in words])
