"""On random scenarios, the sampler, the solver, the replay and the referee must all agree."""

from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.analysis.figures import FIGURES, measures_of, named_measures
from sim.engine import dispatch
from sim.engine.measures import Measure, Outcome, counter
from sim.engine.runtime.halt import new_halt
from sim.narration.replay import tell
from sim.scenario.cells import Cells
from tests.dungeons import dungeon
from tests.referee.adventure import Referee
from tests.referee.book import Book
from tests.referee.record import Record
from tests.strategies import fights, pools
from tests.support import assert_share

TRIALS = 40_000
REFEREED = range(40)  # the seeds of the dungeons that are held to the referee
OF_A_STEP_PLAYED = ("won", "stopped", "wiped_out", "any_hero_falls", "turns_mean", "dice_left_mean")
SEEDS = st.integers(0, 2**64 - 1)


def seeds(start, stop, quick):
    """The first few are in the quick run."""
    slow = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(start + quick, stop)]
    return pytest.mark.parametrize("seed", [*range(start, start + quick), *slow])


def assert_sampled_as_solved(scenario):
    solved, sampled = sim.run(scenario, method="exact"), sim.run(scenario, trials=TRIALS)
    for name in solved.summary.columns:
        if name in FIGURES and FIGURES[name].is_share:
            assert_share(sampled.summary[name][0], solved.summary[name][0], TRIALS)
    both = solved.distributions.join(sampled.distributions, on=["measure", "value"], how="full")
    assert both["share"].null_count() == 0, "the sampler found what the solver calls impossible"
    for truth, found in both.select("share", pl.col("share_right").fill_null(0)).rows():
        assert_share(found, truth, TRIALS)
    seats = (each.combatants["present", "falls"].rows() for each in (solved, sampled))
    for (present, truth), (met, found) in zip(*seats, strict=True):
        assert_share(met, present, TRIALS)
        if met:
            assert_share(found, truth, met * TRIALS)
    totals = solved.distributions.group_by("measure").agg(pl.col("share").sum())["share"]
    assert totals.to_list() == pytest.approx([1] * len(totals))


def assert_replayed_as_sampled(scenario, seed, first, trials, replayed):
    cell = Cells(scenario).first
    measures = measures_of([cell.plan], cell.scenario.kind)
    named = named_measures([cell.plan], cell.scenario.kind)
    rows = dispatch.sample(cell.plan, seed, range(first, first + trials), new_halt(), measures).rows
    for k in replayed:
        story = tell(cell, seed, first + k)
        played = {m.name: int(rows[m.code][k]) for m in named if m.code != Measure.OUTCOME}
        assert story.measures == played
        if Measure.OUTCOME in rows:
            assert story.outcome == Outcome(rows[Measure.OUTCOME][k]).name.lower()


def refereed(scenario, plan, seed, trials):
    """Each trial's referee and measures. It checks every turn and step of a replay as it plays."""
    book = Book(scenario)
    for trial in range(trials):
        referee = Referee(book, record := Record(plan, seed, trial))
        measures = referee.measures()
        record.check_that_it_is_over()
        yield referee, measures


def assert_refereed(scenario, seed, trials):
    """The referee checks the replay of each trial, and then the sampler's row for it."""
    cell = Cells(scenario).first
    measures = measures_of([cell.plan], cell.scenario.kind)
    rows = dispatch.sample(cell.plan, seed, range(trials), new_halt(), measures).rows
    for trial, (referee, found) in enumerate(refereed(scenario, cell.plan, seed, trials)):
        found["outcome"] = Outcome[found["outcome"].upper()]
        assert found == {name: rows[Measure[name.upper()]][trial] for name in found}
        for number, (name, _) in enumerate(cell.plan.counters):
            assert referee.table.party.counters[name] == rows[counter(number)][trial]


def assert_counted(scenario, seed, trials):
    """The tables of `--detail` add up to the referee's own totals, over the same trials."""
    plan, totals = Cells(scenario).first.plan, Counter()
    for referee, _ in refereed(scenario, plan, seed, trials):
        totals.update(referee.totals() + referee.steps)
    tables = sim.run(scenario, trials=trials, seed=seed, detail=True, threads=1).tables
    seats, found = {}, Counter()
    for seat, row in enumerate(tables["combatants"].fill_null(0).rows(named=True)):
        who = row["side"], row["name"], row.get("path", "1") if seat >= len(plan.heroes) else None
        seats[row["side"], row["name"], row["number"], row.get("path")] = who, row["present"]
        found["falls", *who] += row["falls"] * row["present"]
        for what in ("dice_left", "hits", "blocked", "wounds_taken", "healed", "turns_out"):
            found[what, *who] += row[f"{what}_mean"] * row["present"]
    for row in tables["uses"].rows(named=True):
        seat = row["side"], row["name"], row["number"], row.get("path")
        who, present = seats[seat] if row["name"] else ((None, None, None), 1)
        found[row["source"], *who] += (row["uses_mean"] or 0) * present
    for row in tables["steps"].fill_null(0).rows(named=True) if "steps" in tables else ():
        path, played = row["path"], row["played_mean"]
        found.update({("played", path): played, ("entered", path): row["entered"]})
        found.update({(what, path): row[what] * played for what in OF_A_STEP_PLAYED})
    found = {key: mean * trials for key, mean in found.items() if mean}
    assert found == pytest.approx(dict(+totals))


@pytest.mark.slow
@settings(max_examples=40)
@given(fights(most_a_side=2, most_dice=2, most_turns=8))
def test_fights_are_sampled_as_they_are_solved(scenario):
    assert_sampled_as_solved(scenario)


@pytest.mark.slow
@settings(max_examples=60)
@given(pools())
def test_pools_are_sampled_as_they_are_solved(scenario):
    assert_sampled_as_solved(scenario)


@pytest.mark.slow
@settings(max_examples=80)
@given(fights(most_a_side=5, most_dice=7) | pools(), SEEDS, st.integers(0, 10**10))
def test_a_replay_is_the_trial_that_the_sampler_played(scenario, seed, first):
    assert_replayed_as_sampled(scenario, seed, first, 3000, (0, 1234, 2999))


@pytest.mark.slow
@settings(max_examples=100)
@given(fights(most_a_side=4, most_dice=5), SEEDS)
def test_fights_follow_the_rule_book(scenario, seed):
    assert_refereed(scenario, seed, 4)


@seeds(REFEREED.start, REFEREED.stop, quick=4)
def test_powers_follow_the_rule_book(seed):
    assert_refereed(dungeon(seed), seed, 4)


@seeds(50, 60, quick=1)
def test_detail_is_what_the_referee_counts(seed):
    assert_counted(dungeon(seed), seed, 5)


@seeds(100, 110, quick=1)
def test_powers_are_narrated_as_they_are_sampled(seed):
    assert_replayed_as_sampled(dungeon(seed), seed, 2**32 - 1000, 3000, (0, 1234, 2999))


@seeds(0, 12, quick=1)
def test_powers_are_sampled_as_they_are_solved(seed):
    assert_sampled_as_solved(dungeon(seed, most_a_side=2, most_dice=2, most_turns=3, most_groups=2))


@pytest.mark.parametrize("engage", ["any", 2])
def test_random_targets_are_replayed_in_turns_when_nobody_prefers_any(engage):
    """In those turns a replay lets the whole side choose alike, but the program cannot."""
    scenario = {
        "rules": {"engage": engage, "max_turns": 10},
        "specialties": {"bully": {"prefer": "-it.dice", "when": "turn == 2"}},
        "combatants": {"a": {"dice": 3, "specialties": ["bully"]}, "b": {"dice": 2}},
        "fight": {
            "heroes": ["a", "b", "b"],
            "foes": ["b", "b", "b"],
            "tactics": {"heroes": {"target": "random", "order": "shuffled"}},
        },
    }
    assert_refereed(scenario, 0, 20)
