"""The driver, with work that needs no engine."""

import threading
from pathlib import Path

import numpy as np
import pytest

import sim
from sim.catalog import STUDIES
from sim.engine.runtime.stack import Stack
from sim.engine.runtime.tally import merged
from sim.execution import pairing
from sim.execution import progress as reporting
from sim.execution.jobs import driving
from sim.execution.options import read_options
from sim.execution.progress import watched
from sim.execution.totals import Bits, Played, Tallies, Totals
from sim.store.journal import Journal
from tests.support import DUEL, assert_same_tables

OPTIONS = read_options(STUDIES["run"], threads=2)


class Summing:
    """A unit is a number, and each trial adds that times its own number."""

    most_trials = 1 << 20

    def __init__(self):
        self.calls = []

    @property
    def played(self):
        return sum(units * trials for units, trials in self.calls)

    def new_sums(self):
        return Tallies()

    def batch_keys(self, units):
        return np.array(units) % 3

    def effort(self, unit):
        return 1

    def play(self, units, trials, halt):
        self.calls.append((len(units), len(trials)))
        total = (trials.start + trials.stop - 1) * len(trials) // 2
        assert len({unit % 3 for unit in units}) == 1
        return Played(Stack.of([np.array([[0, 0, unit * total]]) for unit in units]))


def test_equal_units_are_played_once():
    totals = Totals(Summing(), [2, 3, 2, 2])
    with driving(OPTIONS) as driver:
        driver.play(totals, 1_000_000)
        assert (totals.number(3), totals.number(5)) == (1, 4)
        driver.play(totals, 1_000_000)
    assert totals.work.played == 3_000_000
    whole = sum(range(1_000_000))
    assert [totals.sums[k][0, 2] for k in range(5)] == [whole * k for k in (2, 3, 2, 2, 5)]


def test_small_units_that_are_alike_share_jobs_in_any_order():
    totals = Totals(Summing(), range(2000))
    with driving(OPTIONS) as driver:
        driver.play(totals, 100)
    assert len(totals.work.calls) < 100
    assert [sums[0, 2] for sums in totals.sums.values()] == [4950 * k for k in range(2000)]


def search(work, stages):
    """Each stage keeps the units whose sums are above the median, and doubles their trials."""
    totals, alive, seen = Totals(work, range(16)), list(range(16)), []
    with driving(OPTIONS, Journal(Path())) as driver:
        for stage in range(4):
            if stage == stages:
                raise KeyboardInterrupt
            driver.play(totals, 1000 << stage, alive)
            seen.append({k: sums[0, 2] for k, sums in totals.sums.items()})
            median = np.median([seen[-1][k] for k in alive])
            alive = [k for k in alive if seen[-1][k] > median]
    return seen


def test_a_resumed_search_sees_what_an_unbroken_one_saw(here, monkeypatch):
    broken, whole = Summing(), Summing()
    for stages in (1, 3):
        with pytest.raises(KeyboardInterrupt):
            search(broken, stages)
    resumed = search(broken, 4)
    (here / "other").mkdir()
    monkeypatch.chdir("other")
    assert resumed == search(whole, 4)
    assert broken.played == whole.played


def test_the_heart_beats_while_a_job_runs():
    heard = threading.Event()

    class Waiting(Summing):
        def play(self, units, trials, halt):
            assert heard.wait(30)
            return super().play(units, trials, halt)

    reports = []
    with watched(lambda *said: (reports.append(said), heard.set())), driving(OPTIONS) as driver:
        driver.play(Totals(Waiting(), [1]), 10)
    assert (reports[0], reports[-1]) == ((0, 10, "Rolling"), (10, 10, "Rolling"))


def test_progress_is_reported_while_cells_are_checked(monkeypatch):
    monkeypatch.setattr(reporting, "HEARTBEAT_SECONDS", -1)
    reports = []
    with watched(lambda *said: reports.append(said)):
        sim.run({"pool": "3d6"}, sweep="pool.difficulty=4..6", trials=10)
    assert reports[:3] == [(done, 3, "Checking cells") for done in (1, 2, 3)]


@pytest.mark.parametrize("split", [8, 13, 21])
def test_bits_join_at_any_trial(split):
    flags = np.random.default_rng(0).random((2, 30)) < 0.5
    first, rest = (np.packbits(part, axis=1) for part in np.hsplit(flags, [split]))
    bits = Bits()
    bits.add(np.array([0]), 0, Stack.of([first]))
    bits.add(np.array([0]), split, Stack.of([rest]))
    assert (np.unpackbits(bits[0], axis=1, count=30) == flags).all()


def test_packed_tallies_add_up_as_they_outgrow_each_type():
    chooser, packed, plain = np.random.default_rng(0), Tallies(), {}
    for size in (3, 100, 127, 128, 32_767, 32_768, 2**31, 2**40):
        for numbers in (np.array([5, 0, 2]), np.array([9])):
            more = [chooser.integers([0, -size, size], [3, 2, size + 1], (9, 3)) for _ in numbers]
            packed.add(numbers, size - 3, Stack.of(more))
            for number, tally in zip(numbers, more, strict=True):
                plain[number] = merged([plain.get(number, tally[:0]), tally])
        packed.share(np.array([2]), np.array([7]))
        plain[7] = plain[2]
    assert {k: tally.tolist() for k, tally in packed.items()} == {
        k: tally.tolist() for k, tally in plain.items()
    }


@pytest.mark.slow
def test_the_size_of_blocks_changes_no_number(monkeypatch):
    options = {"set": "fight.foes.goblin=2", "trials": 10_001}
    whole = sim.rulings(DUEL, **options)
    monkeypatch.setattr(pairing, "_BLOCK_BITS", 1)
    assert_same_tables(sim.rulings(DUEL, **options), whole)


def test_fresh_dice_are_other_dice_for_each_seed_and_draw():
    seeds = {OPTIONS._replace(seed=s).with_fresh_dice(d).seed for s in range(9) for d in range(9)}
    assert len(seeds - set(range(9))) == 81
