"""On random scenarios, the sampler, the solver, the replay and the referee must all agree."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.engine import dispatch
from sim.engine.halt import new_halt
from sim.engine.measures import Measure, Outcome
from sim.narration.replay import tell
from sim.scenario.cells import Cells
from sim.study.stats.figures import FIGURES, measures_of
from tests.referee import Referee
from tests.strategies import fights, pools
from tests.support import assert_share

TRIALS = 40_000
SEEDS = st.integers(0, 2**64 - 1)


def assert_sampled_as_solved(scenario):
    solved, sampled = sim.run(scenario, method="exact"), sim.run(scenario, trials=TRIALS)
    for name in solved.summary.columns:
        if name in FIGURES and FIGURES[name].is_share:
            assert_share(sampled.summary[name][0], solved.summary[name][0], TRIALS)
    both = solved.distributions.join(sampled.distributions, on=["measure", "value"], how="full")
    assert both["share"].null_count() == 0, "the sampler found what the solver calls impossible"
    for truth, found in both.select("share", pl.col("share_right").fill_null(0)).rows():
        assert_share(found, truth, TRIALS)
    for truth, found in zip(solved.combatants["falls"], sampled.combatants["falls"], strict=True):
        assert_share(found, truth, TRIALS)
    totals = solved.distributions.group_by("measure").agg(pl.col("share").sum())["share"]
    assert totals.to_list() == pytest.approx([1] * len(totals))


@settings(max_examples=80)
@given(fights(most_a_side=2, most_dice=2, most_turns=8))
def test_fights_are_sampled_as_they_are_solved(scenario):
    assert_sampled_as_solved(scenario)


@settings(max_examples=60)
@given(pools())
def test_pools_are_sampled_as_they_are_solved(scenario):
    assert_sampled_as_solved(scenario)


@settings(max_examples=150)
@given(fights(most_a_side=5, most_dice=7) | pools(), SEEDS, st.integers(0, 10**10))
def test_a_replay_is_the_trial_that_the_sampler_played(scenario, seed, first):
    cell = Cells(scenario).first
    measures = measures_of([cell.plan], cell.scenario.kind)
    rows = dispatch.sample(cell.plan, seed, range(first, first + 3000), new_halt(), measures).rows
    for k in (0, 1234, 2999):
        story = tell(cell, seed, first + k)
        played = {m.name.lower(): int(rows[m][k]) for m in measures if m != Measure.OUTCOME}
        assert story.measures == played
        if Measure.OUTCOME in rows:
            assert story.outcome == Outcome(rows[Measure.OUTCOME][k]).name.lower()


@settings(max_examples=300)
@given(fights(most_a_side=4, most_dice=5), SEEDS)
def test_a_replay_follows_the_rule_book(scenario, seed):
    cell = Cells(scenario).first
    for trial in range(4):
        story = tell(cell, seed, trial)
        referee = Referee(scenario, story)
        assert (referee.outcome(), referee.turns) == (story.outcome, [])
        unhurt = story.outcome == "win" and not any(hero.hurt for hero in referee.heroes)
        assert story.measures["unhurt"] == unhurt
        assert story.measures["heroes_fallen"] == sum(hero.fell for hero in referee.heroes)
        assert story.measures["hero_dice_left"] == sum(hero.dice for hero in referee.heroes)
