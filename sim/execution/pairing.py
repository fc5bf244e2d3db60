"""Make variants ready to play, and score them against the same opponents on the same dice."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from sim.analysis.figures import FIGURES, Figure
from sim.analysis.paired import JointWins, Scores
from sim.engine.measures import Measure
from sim.engine.plans import Plan
from sim.engine.runtime.arrays import Array
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.play.levels import at_level
from sim.execution.progress import Meter, tracked
from sim.execution.sampler import Sampler, always_sampling, unfinished_warnings, with_trials
from sim.execution.totals import Totals
from sim.execution.work import Flagging
from sim.scenario.planning.variants import Levels, Variant, Variants
from sim.scenario.schema.studies import AS_WRITTEN, BEST, CARELESS

# Trials are played a block at a time, with a bit kept for each trial of each plan.
_BLOCK_BITS = 1 << 28
_BLOCK_TRIALS = (1 << 12, 1 << 22)  # the least and the most
_CHOOSING_TRIALS = 100_000  # for each order of a build
_UNFINISHED = FIGURES["unfinished"]

Plans: TypeAlias = Sequence[Plan]  # of one variant, against each opponent


class Scored(NamedTuple):
    """What `score` found."""

    mean: Scores  # of every variant, over the opponents
    against: Callable[[int], Scores]  # of the ranked variants, against one opponent
    opponents: int
    warnings: list[str]

    def each(self) -> Iterator[Scores]:
        """The scores against each opponent. They are large, so each is made when it is wanted."""
        return map(self.against, tracked(range(self.opponents), self.opponents, "Ranking"))

    def chosen(self, variants: Array, ranked: int) -> "Scored":
        """The scores of these variants, of which the first `ranked` must have been ranked."""
        return self._replace(
            mean=self.mean.chosen(variants),
            against=lambda opponent: self.against(opponent).chosen(variants[:ranked]),
        )


def score(
    driver: Driver,
    variants: Sequence[Plans],
    figure: Figure,
    ranked: int = 0,
    options: Options | None = None,
) -> Scored:
    """Each distinct plan is played once.

    The first `ranked` variants can also be compared opponent by opponent. `options` may replace
    the driver's, for other trials or fresh dice.
    """
    options = options or driver.options
    numbers: dict[tuple[Plan, ...], int] = {}
    same = np.array([numbers.setdefault(tuple(plans), len(numbers)) for plans in variants])
    if options.exact:
        found = _solved(driver, list(numbers), figure, options)
    else:
        found = _sampled(driver, list(numbers), figure, options, len(set(same[:ranked])))
    return found.chosen(same, ranked)


def score_beside_written(
    driver: Driver,
    variants: Sequence[Plans],
    as_written: Sequence[Plans],
    figure: Figure,
    level: str,
    ranked: int = 0,
    options: Options | None = None,
) -> tuple[Scored, Scored]:
    """The scores of variants that are played at this level, and of the same as written.

    Playing as written is one of the ways that best play could have chosen. So if it does better on
    these dice, as it may by chance, it stands for best play.
    """
    both = [plans for pair in zip(variants, as_written, strict=True) for plans in pair]
    scored, own = score(driver, both, figure, 2 * ranked, options), np.arange(0, len(both), 2)
    is_beaten = (level == BEST) & (scored.mean.means[own + 1] > scored.mean.means[own])
    return scored.chosen(own + is_beaten, ranked), scored.chosen(own + 1, ranked)


def score_levels(
    driver: Driver, by_level: Mapping[str, Sequence[Plans]], level: str, figure: Figure, ranked: int
) -> dict[str, Scored]:
    """The same variants at each level, of which `level` is the one that was asked for."""
    found, careless = {}, by_level[CARELESS]
    found[level], found[AS_WRITTEN] = score_beside_written(
        driver, by_level[level], by_level[AS_WRITTEN], figure, level, ranked
    )
    if careless == by_level[AS_WRITTEN] or level == CARELESS:
        return {CARELESS: found[AS_WRITTEN]} | found
    try:
        return found | {CARELESS: score(driver, careless, figure, ranked)}
    except ScenarioError:
        # Aiming at random multiplies the states, so it may be too large to solve.
        scored = score(driver, careless, figure, ranked, always_sampling(driver.options))
    note = f"{figure.name}_careless was sampled, as careless play is too large to solve exactly."
    found[level] = found[level]._replace(warnings=[*found[level].warnings, note])
    return found | {CARELESS: scored}


def _solved(
    driver: Driver, variants: list[tuple[Plan, ...]], figure: Figure, options: Options
) -> Scored:
    sampler = Sampler(
        [plan for plans in variants for plan in plans], options, lambda _: "this fight"
    )
    sampler.sample_until(driver, [1])
    means, unfinished = sampler.means(figure, _UNFINISHED)
    by_opponent = means.reshape(len(variants), -1).T
    return Scored(
        Scores.exact(by_opponent.mean(axis=0)),
        lambda opponent: Scores.exact(by_opponent[opponent]),
        len(by_opponent),
        unfinished_warnings(unfinished, "matchup"),
    )


def _sampled(
    driver: Driver, variants: list[tuple[Plan, ...]], figure: Figure, options: Options, ranked: int
) -> Scored:
    shape, trials = (len(variants), len(variants[0])), options.fixed_trials
    figures = [figure, _UNFINISHED] if figure.measure == Measure.OUTCOME else [figure]
    plans = [plan for plans in variants for plan in plans]
    wins, unfinished = JointWins(*shape, ranked, trials), np.zeros(len(plans))
    meter = Meter("Rolling", trials * len(set(plans)))
    for count, bits in _blocks(driver, Flagging(options.seed, figures), plans, trials, meter):
        wins.add(bits[:, 0].reshape(*shape, -1), count, meter.report)
        unfinished += np.bitwise_count(bits[:, 1:]).sum(axis=(1, 2))
    warnings = unfinished_warnings(unfinished / trials, "matchup")
    return Scored(wins.mean(), wins.against, wins.opponents, warnings)


def _blocks(
    driver: Driver, work: Flagging, plans: list[Plan], trials: int, meter: Meter
) -> Iterator[tuple[int, Array]]:
    """For each block: how many trials it has, and their bits by plan and figure."""
    size = int(np.clip(_BLOCK_BITS // len(plans), *_BLOCK_TRIALS))
    for first in range(0, trials, size):
        count, totals = min(size, trials - first), Totals(work, plans, first_trial=first)
        driver.play(totals, count, progress=meter)
        yield (
            count,
            np.stack([totals.sums[k][:, : (count + 7) // 8] for k in range(len(plans))]),
        )


def as_played(driver: Driver, written: Sequence[tuple[Variants, Variant]]) -> list[Variant]:
    """Variants as they will be played, each given with its section. Every study goes through this.

    Raises ScenarioError if one can't be played. Whatever has to be chosen for a variant is chosen
    on other dice than any study reports, so that the choice flatters none.
    """
    for variants, variant in tracked(written, len(written), "Planning"):
        variants.check(variant)
    ordered = [_in_best_order(driver, v, FIGURES[variants.figure]) for variants, v in written]
    played = _at_levels(driver, [(variant.plans, variant.levels) for variant in ordered])
    return [v._replace(plans=own, written=v.plans) for v, own in zip(ordered, played, strict=True)]


def all_as_played(driver: Driver, variants: Variants) -> Variants:
    return variants._replace(each=as_played(driver, [(variants, v) for v in variants.each]))


def at_each_level(driver: Driver, played: Sequence[Variant]) -> dict[str, list[Plans]]:
    """The plans of variants from `as_played`, at their own level, as written and when careless."""
    found: dict[str, list[Plans]] = {played[0].levels.heroes: [v.plans for v in played]}
    for level in (AS_WRITTEN, CARELESS):
        if level not in found:
            wanted = [(v.written, v.levels._replace(heroes=level)) for v in played]
            found[level] = list(_at_levels(driver, wanted))
    return found


def _at_levels(driver: Driver, wanted: Sequence[tuple[Plans, Levels]]) -> list[tuple[Plan, ...]]:
    """All the plans that want the same levels are searched together."""
    by_levels = defaultdict[Levels, list[Plan]](list)
    for plans, levels in wanted:
        by_levels[levels] += plans
    found = {levels: iter(at_level(driver, plans, *levels)) for levels, plans in by_levels.items()}
    return [tuple(islice(found[levels], len(plans))) for plans, levels in wanted]


def _in_best_order(driver: Driver, variant: Variant, figure: Figure) -> Variant:
    """The listed order stays unless another is shown to be better."""
    if not variant.reordered:
        return variant
    options = driver.options.with_fresh_dice()
    options = with_trials(options, min(options.trials, _CHOOSING_TRIALS))
    orders = [variant._replace(reordered=()), *variant.reordered]
    scores = score(driver, [order.plans for order in orders], figure, options=options).mean
    best = int(scores.means.round(12).argmax())
    return orders[best if scores.leads(best, 0).low > 0 else 0]
