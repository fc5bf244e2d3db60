"""Hold figures to ranges: pass, fail, or undecided while an interval straddles a bound.

A goal is judged on the scores of some variants: the builds, the parties, or the one question of the
file. Scores come as intervals that all hold at once, with a row for each cell or setting and a
column for each variant. Whatever is worked out from their ends then holds too, however the
variants' dice are related.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sim.analysis.figures import SKILL_GAP, is_share, section_of
from sim.analysis.intervals import Estimate, rounding_error
from sim.analysis.ranking import worth_weights
from sim.engine.runtime.arrays import Array
from sim.scenario.planning.variants import Variants
from sim.scenario.syntax.scalars import Span

VERDICTS = PASS, FAIL, UNDECIDED = "pass", "fail", "undecided"


def span_text(name: str, low: float, high: float) -> str:
    """A figure's range as a user would write it."""
    form = (lambda end: f"{100 * end:g}%") if is_share(name) else "{:g}".format
    return "..".join("" if math.isinf(end) else form(end) for end in (low, high))


def verdict_of(failed: Any, in_doubt: Any) -> Array:
    return np.select([failed, in_doubt], [FAIL, UNDECIDED], PASS)


class Judgement(NamedTuple):
    """How a goal stands. Each array has a row for each cell, and a column for each subject."""

    estimate: Estimate
    failed: Array
    in_doubt: Array


class Goal(NamedTuple):
    """A range that must hold for each of its subjects."""

    name: str  # such as `win`, or `builds.spread`
    span: Span
    # `each` holds every variant's own score. The subjects of `spread` and `worth` are heroes.
    # `skill_gap` takes each variant twice: all of them at best, and then all of them when careless.
    kind: str = "each"
    subjects: Sequence[str | None] = (None,)
    weights: Array = np.empty(0)  # by subject and variant; for a spread, whose variant each is

    @classmethod
    def about(cls, variants: Variants, name: str, span: Span) -> "Goal":
        kind = name.partition(".")[2] if section_of(name) else None
        if SKILL_GAP in (kind, name):
            once = variants.labels[: len(variants.each) // 2]
            return cls(name, span, SKILL_GAP, once if kind else [None])
        if kind == "worth":
            parties = [variant.parts for variant in variants.each]
            return cls(name, span, kind, *worth_weights(parties))
        if kind == "spread":
            owners = [variant.hero for variant in variants.each]
            heroes = list(dict.fromkeys(owners))
            whose = np.array([[owner == hero for owner in owners] for hero in heroes])
            return cls(name, span, kind, heroes if len(heroes) > 1 else [None], whose)
        return cls(name, span, "each", variants.labels) if kind else cls(name, span)

    def estimate(self, scores: Estimate) -> Estimate:
        """The figure of each subject."""
        if self.kind == "each":
            return scores
        if self.kind == SKILL_GAP:  # It can't be below 0, as best play could be careless.
            half = scores.value.shape[1] // 2
            best, careless = scores.at(np.s_[:, :half]), scores.at(np.s_[:, half:])
            gaps = best.value - careless.value, best.low - careless.high, best.high - careless.low
            return Estimate(*np.maximum(gaps, 0))
        if self.kind == "worth":
            plus, minus = np.maximum(self.weights, 0).T, np.minimum(self.weights, 0).T
            low = scores.low @ plus + scores.high @ minus
            high = scores.high @ plus + scores.low @ minus
            return Estimate(scores.value @ self.weights.T, low, high)
        spreads = [_spread(scores.at(np.s_[:, own])) for own in self.weights]
        return Estimate(*np.stack(spreads, axis=-1))

    def judge(self, scores: Estimate, sizes: Array) -> Judgement:
        """`sizes` sets each score's rounding error, so that an exact 0.875 passes 87.5%..90%."""
        estimate, slack = self.estimate(scores), rounding_error(sizes if self.kind == "each" else 1)
        low, high = self.span.low - slack, self.span.high + slack
        failed = (estimate.high < low) | (estimate.low > high)
        passed = (estimate.low >= low) & (estimate.high <= high) & ~np.isnan(estimate.value)
        return Judgement(estimate, failed, ~failed & ~passed)

    def deciding(self, scores: Estimate, in_doubt: Array) -> Array:
        """Flags the variants whose further trials could settle the subjects that are in doubt."""
        if self.kind == "each":
            return in_doubt
        if self.kind == SKILL_GAP:
            return np.hstack([in_doubt, in_doubt])
        if self.kind == "worth":
            return np.asarray(in_doubt @ (self.weights != 0))
        wanted = np.zeros(scores.low.shape, np.bool_)
        for own, doubt in zip(self.weights, in_doubt.T, strict=True):
            low, high = scores.low[:, own], scores.high[:, own]
            may_be_best = high >= low.max(axis=1, keepdims=True)
            may_be_worst = low <= high.min(axis=1, keepdims=True)
            wanted[:, own] = (may_be_best | may_be_worst) & doubt[:, None]
        return wanted

    def miss(self, low: Array, high: Array) -> Array:
        """How far outside the range these intervals lie. For a mean, it is a part of the bounds."""
        with np.errstate(invalid="ignore"):  # An interval and the range may both be unbounded.
            beyond = np.maximum(np.fmax(self.span.low - high, low - self.span.high), 0)
        bounds = [] if is_share(self.name) else [end for end in self.span if math.isfinite(end)]
        return np.asarray(beyond / max([1, *map(abs, bounds)]))

    def table(self, judged: Judgement) -> pl.DataFrame:
        """A row for each cell, with the subject that fares worst and how many are outside."""
        estimate, failed, in_doubt = judged
        beyond = np.maximum(self.span.low - estimate.value, estimate.value - self.span.high)
        worst = np.lexsort((-beyond, ~in_doubt, ~failed))[:, 0]
        shown = estimate.at(np.s_[np.arange(len(worst)), worst])
        columns = {
            "figure": self.name,
            "low": float(self.span.low),
            "high": float(self.span.high),
            **shown.columns("value"),
            "verdict": verdict_of(failed.any(axis=1), in_doubt.any(axis=1)).tolist(),
            "subject": pl.Series(self.subjects, dtype=pl.String).gather(worst),
            "outside": failed.sum(axis=1, dtype=np.int64),
        }
        return pl.DataFrame(columns, nan_to_null=True)


def _spread(scores: Estimate) -> Estimate:
    value = np.ptp(scores.value, axis=1)
    if scores.value.shape[1] == 1:
        return Estimate(value, value, value)
    low = np.maximum(scores.low.max(axis=1) - scores.high.min(axis=1), 0)
    return Estimate(value, low, scores.high.max(axis=1) - scores.low.min(axis=1))
