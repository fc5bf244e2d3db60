"""The search for one side's best way of playing.

Each round races many small changes against the way so far. Most drop out after a few trials, the
rest play on, and the best change to each choice is kept. Then whatever earns too little is taken
out again. A last race, on fresh dice, sets the result against the file's own way and the built-in
tactics. How much is played depends on the plan alone, so every study finds the same way.

A search is a generator, which yields each race and is sent its result. So many searches can go
on side by side, and keep all threads busy.
"""

from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from sim.engine.oracle.compile.programs import programs_for
from sim.engine.oracle.compile.shape import shape_of
from sim.engine.oracle.plan import HEROES, LimitError
from sim.execution.play import moves
from sim.execution.play.choices import MOST_PAIRS, Choices, Way
from sim.execution.play.moves import Move, length, moved
from sim.execution.play.races import Leads, Race

R = TypeVar("R")
Searching: TypeAlias = Generator[Race, Leads, R]

_PRICE = 0.0005  # What each thing to remember must add to the chance of winning.
_REACHES = (0.0, 1.0, 1.0, 0.6)  # how far each round moves the weights
_AIMS, _MOST_MOVES = 48, 127  # in each round after the first
_EFFORT = 3_000_000  # in a first heat, for each way: trials times the lines of its programs
_LEAST_IN_FIGHT, _LEAST_IN_ADVENTURE, _MOST_TRIALS = 64, 256, 2048
MOST_RACES = 3 * len(_REACHES) + 3


class _Result(NamedTuple):
    move: Move
    gain: float  # less the price of what it adds to the way
    error: float


class Search:
    def __init__(self, choices: Choices, seed: int) -> None:
        self._choices, self._rng, self._trials_played = choices, Random(seed), 0
        lines = dialed_lines(choices)
        self._is_dialed = lines is not None
        # The trials of a first heat. Small programs are quick, so they are searched more finely.
        least = _LEAST_IN_ADVENTURE if choices.plan.in_steps or not lines else _LEAST_IN_FIGHT
        self._unit = min(max(_EFFORT // lines if lines else 0, least), _MOST_TRIALS)

    def best(self) -> Searching[Way]:
        way = earlier = self._choices.as_written
        runners_up: list[Move] = []
        for number, reach in enumerate(_REACHES if self._is_dialed else _REACHES[:1]):
            tried = self._moves(way, reach, is_first=not number) + runners_up
            undoing = {k: old for k, old in enumerate(earlier) if old != way[k]}
            results = yield from self._heats(way, [undoing, *tried])
            earlier, way = way, _with_best(way, results)
            runners_up = [result.move for result in results]
            if way == earlier and (not results or (number and way == self._choices.as_written)):
                break
        simpler = yield from self._simplified(way)
        return (yield from self._final(simpler))

    def _moves(self, way: Way, reach: float, is_first: bool) -> list[Move]:
        choices, rng = self._choices, self._rng
        plain, joining = moves.other_conditions(choices, way, self._is_dialed)
        if not self._is_dialed:
            return moves.built_in_tactics(choices, with_smart=False) + plain
        if is_first:  # Every threshold is tried, however many there are.
            return moves.first_aims(choices) + plain
        tried = [*moves.simplifications(choices, way)]
        tried += moves.other_aims(choices, way, _AIMS, reach, rng)
        for some, share in (plain, 2), (joining, 1):
            room = max(_MOST_MOVES - len(tried), 0) // share
            tried += [some[k] for k in sorted(rng.sample(range(len(some)), min(room, len(some))))]
        return tried

    def _heats(self, way: Way, tried: Iterable[Move]) -> Searching[list[_Result]]:
        """The results of the moves that last through three heats, each longer than the last."""
        distinct = {moved(way, move): move for move in reversed(list(tried))}
        left = [move for after, move in reversed(distinct.items()) if after != way]
        counts, results, trials = np.zeros((2, len(left))), list[_Result](), 0
        for times, room in (1, 63), (2, 15), (8, 15):
            if not left:
                break
            ways = [way, *(moved(way, move) for move in left)]
            leads = yield from self._race(ways, times * self._unit)
            counts, trials = counts + np.stack(leads[:2])[:, 1:], trials + leads.trials
            results = _results(way, left, Leads(counts[0], counts[1], trials))
            kept = _most_promising(results, min(room, max(len(left) // 3, 7)))
            left, results, counts = (
                [left[k] for k in kept],
                [results[k] for k in kept],
                counts[:, kept],
            )
        return results

    def _simplified(self, way: Way) -> Searching[list[Way]]:
        """The way, and then ever simpler ones, which lack what seems to earn the least."""
        simpler = {moved(way, move): move for move in moves.simplifications(self._choices, way)}
        tried = [move for after, move in simpler.items() if length(after) < length(way)]
        if not tried:
            return [way]
        leads = yield from self._race([way, *(moved(way, m) for m in tried)], 8 * self._unit)
        results = _results(way, tried, Leads(leads.ahead[1:], leads.behind[1:], leads.trials))
        ways = [way]
        for move, gain, error in sorted(results, key=lambda result: 2 * result.error - result.gain):
            after = moves.also_simplified(ways[-1], way, move)
            if gain + error > 0 and length(after) < length(ways[-1]):
                ways.append(after)
        return ways

    def _final(self, found: Sequence[Way]) -> Searching[Way]:
        """The best of these and of the plain ways. It must be shown to beat the file's own."""
        written = self._choices.as_written
        tactics = moves.built_in_tactics(self._choices, with_smart=self._is_dialed)
        rivals = (moved(way, move) for way in (written, found[-1]) for move in tactics)
        ways = list(dict.fromkeys([written, *found, *rivals]))
        for times, room in (8, 4), (48, 1):
            if len(ways) == 1:
                break
            leads = yield from self._race(ways, times * self._unit)
            gains = leads.means - _PRICE * np.array(list(map(length, ways)))
            hopeful = gains + 2 * leads.errors > 0 if room > 1 else leads.means > 2 * leads.errors
            best = [k for k in np.argsort(-gains, kind="stable") if hopeful[k] and k][:room]
            ways = [written, *(ways[k] for k in best if room > 1 or gains[k] > 0)]
        return ways[-1]

    def _race(self, ways: Sequence[Way], trials: int) -> Searching[Leads]:
        """Each race has dice of its own. The foes gain what the heroes lose."""
        choices = self._choices
        plans = choices.dialed_to(ways) if self._is_dialed else list(map(choices.written_in, ways))
        leads = yield Race(plans, self._trials_played, trials)
        self._trials_played += trials
        return leads if choices.side == HEROES else Leads(leads.behind, leads.ahead, trials)


def dialed_lines(choices: Choices) -> int | None:
    """The length of the turns' programs that hold every way. None if they would be too large."""
    fights = zip(choices.table.ours, choices.table.theirs, strict=False)
    if all(len(ours) * len(theirs) <= MOST_PAIRS for ours, theirs in fights):
        with suppress(LimitError):
            programs = programs_for(shape_of(choices.dialed), exact=False)
            return 1 + sum(len(fight.turn.program.code) for fight in programs.fights if fight.turn)
    return None


def _results(way: Way, tried: Sequence[Move], leads: Leads) -> list[_Result]:
    now = length(way)
    return [
        _Result(move, mean - _PRICE * (length(moved(way, move)) - now), error)
        for move, mean, error in zip(
            tried, leads.means.tolist(), leads.errors.tolist(), strict=True
        )
    ]


def _most_promising(results: Sequence[_Result], room: int) -> list[int]:
    """Their indexes. Only one move is kept for a choice in the end, so its first few count most."""
    hopes = [result.gain + result.error for result in results]
    seen, priorities = Counter[tuple[int, ...]](), {}
    for k in sorted(range(len(results)), key=lambda k: -hopes[k]):
        if hopes[k] > 0:
            seen[choice := tuple(sorted(results[k].move))] += 1
            priorities[k] = hopes[k] / (1 + seen[choice])
    return sorted(sorted(priorities, key=lambda k: -priorities[k])[:room])


def _with_best(way: Way, results: Sequence[_Result]) -> Way:
    """The way with the best moves that don't touch the same choice."""
    taken: Move = {}
    for move, gain, error in sorted(results, key=lambda result: result.error / 2 - result.gain):
        if gain > error / 2 and not taken.keys() & move.keys():
            taken |= move
    return moved(way, taken)
