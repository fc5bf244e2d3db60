"""The ranking that `compare` and `parties` share: its columns, its sentence and its warnings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from sim.analysis import ranking
from sim.analysis.intervals import Estimate
from sim.analysis.paired import Scores
from sim.engine.runtime.arrays import Array
from sim.execution.options import Number, option
from sim.execution.pairing import Scored
from sim.scenario.planning.variants import Variants
from sim.scenario.schema.studies import AS_WRITTEN, BEST, CARELESS
from sim.scenario.syntax import scalars
from sim.wording import counted, percent

NOT_EXERCISED = "not exercised"
IN_THESE_HANDS = {CARELESS: "in careless hands", AS_WRITTEN: "as written", BEST: "at best"}
_LOPSIDED = 0.05
_ALWAYS = 1 - 1e-6  # A higher chance has no digits left to show.
_NAMED = 5  # opponents in one warning, or verdicts in one finding


def read_margin(margin: Number) -> float:
    return read_points("margin", margin, example="1% for one point")


def read_points(flag: str, given: Number, example: str) -> float:
    """An option that is a difference between two shares."""

    def read(value: object) -> float:
        if not 0 <= (share := scalars.real(value)) < 1:
            raise ValueError(f"must be from 0 to under 100%, such as {example}, not {value}")
        return share

    return option(flag, read, given)


def rank_columns(scores: Scores, figure: str, margin: float) -> dict[str, Array]:
    """The figure with its interval, `rank` and `tier`."""
    places = {"rank": ranking.ranks(scores), "tier": ranking.tiers(scores, margin)}
    return scores.estimate().columns(figure) | places


def level_columns(by_level: Mapping[str, Scores], figure: str, count: int) -> dict[str, Array]:
    """The figure of the first `count` variants as written, and when careless."""
    columns: dict[str, Array] = {}
    for level in (AS_WRITTEN, CARELESS):
        columns |= by_level[level].chosen(np.arange(count)).estimate().columns(f"{figure}_{level}")
    return columns


def skill_findings(
    variants: Variants, by_level: Mapping[str, Scores], margin: float
) -> Iterator[str]:
    """How much skill is worth, and whether the best variant is the best only in some hands."""
    level, labels = variants.each[0].levels.heroes, variants.labels
    scores = {name: each.chosen(np.arange(len(labels))) for name, each in by_level.items()}
    if max(np.abs(each.means - scores[level].means).max() for each in scores.values()) > margin:
        means = {name: percent(each.means.mean()) for name, each in scores.items()}
        yield f"The {variants.section} average {in_each_hand(means)}."
    best, upsets = ranking.best_first(scores[level])[0], {}
    for name, other in scores.items():
        if ranking.tiers(other, margin)[best] > 1:
            upsets[name] = labels[ranking.best_first(other)[0]]
    if upsets:
        yield f"The best is {in_each_hand(upsets | {level: labels[best]})}."


def in_each_hand(words: Mapping[str, str]) -> str:
    """What something is at each level: "useless as written, and compulsory at best"."""
    hands = defaultdict(list)
    for level in filter(words.__contains__, IN_THESE_HANDS):
        hands[words[level]].append(IN_THESE_HANDS[level])
    *firsts, last = (f"{word} {' or '.join(where)}" for word, where in hands.items())
    return ", ".join([*firsts, f"and {last}"]) if firsts else last


def hanging_on_skill(sentences: Sequence[str]) -> str:
    more = [f"So it is with {len(sentences) - _NAMED:,} more."] if len(sentences) > _NAMED else []
    return " ".join(["Some verdicts hang on skill:", *sentences[:_NAMED], *more])


def tier_text(summary: pl.DataFrame) -> str:
    """How far ahead the best is."""
    if sharing := len(summary.filter(tier=1)) - 1:
        return f"it shares its tier with {counted(sharing, 'other')}"
    return "it is alone in its tier"


class Standings:
    """Builds, ranked at one level. In the scores, they are followed by the baseline of `gain`."""

    def __init__(self, builds: Variants, by_level: Mapping[str, Scored], level: str) -> None:
        self.builds, self.count = builds, len(builds.each)
        self.scored = scored = by_level[level]
        self.by_level = {name: each.mean for name, each in by_level.items()}
        self.names = [build.name for build in builds.each]
        self.scores = scored.mean.chosen(np.arange(self.count))
        self.order = ranking.best_first(self.scores)
        self.baseline = float(scored.mean.means[self.count])
        # By opponent, part of the estimate, and build.
        self._estimates = np.array([scores.estimate() for scores in scored.each()])
        self.by_opponent = self._estimates[:, 0]

    @property
    def has_room(self) -> bool:
        """Whether a gain could show. Where all nearly always win, or lose, nothing is useless."""
        means = self.scored.mean.means
        return bool(means.max() > _LOPSIDED and means.min() < 1 - _LOPSIDED)

    def summary(self, margin: float, described: Mapping[str, Any]) -> pl.DataFrame:
        """A row a build, best first. `described` has the columns that say what each is."""
        opponents, names = self.builds.opponents, self.names
        betters = ranking.dominators(self.order, self.scored.each(), len(opponents), margin)
        columns = {
            "build": names,
            **described,
            **rank_columns(self.scores, self.builds.figure, margin),
            **self.scored.mean.leads(np.arange(self.count), self.count).columns("gain"),
            "worst": self.by_opponent.min(axis=0),
            "worst_opponent": [opponents[k] for k in self.by_opponent.argmin(axis=0)],
            "dominated_by": [None if k is None else names[k] for k in betters],
            **level_columns(self.by_level, self.builds.figure, self.count),
        }
        return pl.DataFrame(columns, schema_overrides={"dominated_by": pl.String})[self.order]

    def matchups(self) -> pl.DataFrame:
        opponents = self.builds.opponents
        by_build = self._estimates[:, :, self.order].transpose(1, 2, 0).reshape(3, -1)
        columns = {
            "build": [self.names[build] for build in self.order for _ in opponents],
            "opponent": opponents * self.count,
            **Estimate(*by_build).columns(self.builds.figure),
        }
        return pl.DataFrame(columns)


def lopsided_warnings(variants: Variants, by_opponent: Array) -> Iterator[str]:
    """One warning for the opponents that nearly all variants beat, and one for those that none do.

    `by_opponent` has a row for each opponent, with the chance of each variant.
    """
    chances = np.sort(by_opponent, axis=1)
    middle, best = chances[:, (chances.shape[1] - 1) // 2], chances[:, -1]
    are_foes = variants.section == "builds" and variants.planner.scenario.kind == "fight"
    weak, strong = ("weak", "strong") if are_foes else ("easy", "hard")
    if (chosen := middle >= 1 - _LOPSIDED).any():
        who, them = _opponents_text(variants.opponents, chosen)
        least = middle[chosen].min()
        often = "every time" if least > _ALWAYS else f"{percent(least)} of the time or more"
        yield f"{who} too {weak} to separate {variants.section}: most beat {them} {often}."
    if (chosen := best <= _LOPSIDED).any():
        who, them = _opponents_text(variants.opponents, chosen)
        often = f"{percent(best[chosen].max())} of the time"
        if chosen.sum() > 1 and best[chosen].any():
            often += " at most"
        yield f"{who} too {strong} to separate {variants.section}: the best beats {them} {often}."


def _opponents_text(opponents: Sequence[str], chosen: Array) -> tuple[str, str]:
    """The chosen opponents as a subject with its verb, and as a pronoun."""
    names = list(compress(opponents, chosen))
    if len(names) == 1:
        return f"{names[0]} is", "it"
    # An opponent's own name may hold commas and "and".
    some = "; ".join(names if len(names) <= _NAMED else [*names[:_NAMED], "..."])
    return f"{len(names):,} of {len(chosen):,} opponents ({some}) are", "each"
