"""The floor: the generator alone, making the random words that a workload's dice need."""

from typing import Any

import numba
import numpy as np

import sim
from benchmarks.race import Contender, timed
from benchmarks.workloads import EXPLODING, POOL, Workload
from sim.engine.runtime.generator import handful_size, philox

_LANES, _PASSES = 1024, 40_000


@numba.njit
def _generate(words: Any, passes: int) -> None:
    a, b, c, d, zero = words[0], words[1], words[2], words[3], np.uint64(0)
    for number in range(passes):
        for i in range(len(a)):
            a[i], b[i], c[i], d[i] = philox((zero, np.uint64(i), np.uint64(number), zero), zero)


def words_a_trial(workload: Workload) -> float:
    """A word serves a handful of dice. For fights, the dice are counted in some replays."""
    if workload is POOL:
        return 7 / handful_size(6)
    if workload is EXPLODING:
        return 20 * 10 / 9 / handful_size(10)
    trials = range(min(workload.trials // 5000, 300))
    stories = [sim.replay(workload.scenario, trial=trial) for trial in trials]
    rolls = (faces for story in stories for turn in story.turns for faces in turn.faces.values())
    return sum(map(len, rolls)) / handful_size(6) / len(stories)


def generator_alone(workload: Workload) -> Contender:
    needed = words_a_trial(workload)

    def cost() -> float:
        words = np.zeros((4, _LANES), np.uint32)
        seconds, _ = timed(lambda: _generate(words, _PASSES))
        if abs(words.mean() / 2**32 - 0.5) > 0.03:
            raise AssertionError("the generator's words are not spread evenly")
        return seconds * 1e9 / (words.size * _PASSES) * needed

    return cost
