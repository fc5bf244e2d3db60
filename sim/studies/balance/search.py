"""Find the settings that meet the goals with the fewest changes, or else come nearest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.engine.runtime.arrays import Array
from sim.execution.jobs import Driver
from sim.execution.scoreboard import Scoreboard
from sim.execution.sharpness import FIRST_GLANCE, most_trials, with_trials
from sim.studies.balance.judging import Judge, Panel, plans_to_judge
from sim.studies.balance.settings import Settings
from sim.wording import counted

MOST_SETTINGS = 100_000  # that are searched in full
FEW = 5  # settings in the answer
_SHORTLIST = 20  # of the nearest at a glance, which then get the usual trials
_MOST_CONFIRMED = 50  # settings that the fresh dice may be expected to judge
_FRESH_DRAW = 2
_BEAM = 3  # settings that a local search moves on from


class Answer(NamedTuple):
    """A setting as the fresh dice judged it."""

    setting: Array
    entries: Array  # on the scoreboard of `Search.confirming`, by variant
    verdict: str
    spread: float


class Search:
    """One judge searches. Another, with fresh dice, has the last word and gives the figures."""

    def __init__(self, settings: Settings, panels: list[Panel], driver: Driver) -> None:
        options = driver.options
        self.settings, self.is_full = settings, settings.count <= MOST_SETTINGS
        self._usual, self._most = options.fixed_trials, most_trials(options)
        capped = with_trials(options, self._most)
        board = fresh = Scoreboard(
            capped, plans_to_judge(settings, panels, MOST_SETTINGS), FIRST_GLANCE
        )
        if options.exact:
            self._usual = self._most = 1
        else:
            among = plans_to_judge(settings, panels, _MOST_CONFIRMED)
            fresh = Scoreboard(capped.with_fresh_dice(_FRESH_DRAW), among, self._usual)
        self.searching = Judge(settings, panels, board, driver, infer=True)
        self.confirming = Judge(settings, panels, fresh, driver, infer=False)
        self.confirming.stage = "Confirming"
        self.considered = settings.count

    def run(self) -> list[Answer]:
        """The best few, best first."""
        settings = self.settings
        # A value that is wrong is refused at once, whether or not the search would come to it.
        self.searching.entries(settings.neighbours(settings.unchanged[None]))
        if self.is_full:
            pool = settings.everything()
            return self._fewest_changes(pool) or self._nearest(pool)
        pool = self._descend()
        while True:
            self.considered = len(pool)
            if not (answers := self._fewest_changes(pool)):
                return self._nearest(pool)
            pool = _union(pool, settings.neighbours(answers[0].setting[None]))
            if len(pool) == self.considered:
                return answers

    def confirm(self, settings: Array, close_calls: bool = True) -> list[Answer]:
        """Each gets the usual trials, and `close_calls` get as many as they need."""
        judge = self.confirming
        entries = judge.entries(settings)
        judge.play(entries, self._usual)
        standing = judge.settle(entries, self._most if close_calls else self._usual)
        verdicts, spreads = standing.verdict.tolist(), standing.spread.tolist()
        return list(map(Answer, settings, entries, verdicts, spreads))

    def _fewest_changes(self, pool: Array) -> list[Answer]:
        """Those that pass, and then any simpler ones that are too close to call. Or none."""
        passing, close, last_level = list[Answer](), list[Answer](), np.inf
        for changed, group in self.settings.nearest_first(pool):
            if len(passing) >= FEW or changed > last_level:
                break
            self.searching.stage = f"Trying {counted(changed, 'change')}"
            answers = list(self._confirmed(group, FEW - len(passing), is_first=not passing))
            passes = [answer for answer in answers if answer.verdict == "pass"]
            if not passing and passes:
                last_level = changed + 1 if changed else 0
            elif not passing:
                close += [answer for answer in answers if answer.verdict == "undecided"]
            passing += passes
        return passing[:FEW] + close[:FEW] if passing else []

    def _confirmed(self, group: Array, wanted: int, is_first: bool) -> Iterator[Answer]:
        """The group's most promising settings, until so many have passed.

        Close calls are worth their trials only while they could be the first answer.
        """
        judge = self.searching
        passing, doubtful = list[tuple[float, ...]](), list[tuple[float, ...]]()
        for batch in judge.batches(group):
            most = self._most if is_first else self._usual
            standing = judge.settle(judge.entries(batch), most, wanted - len(passing))
            keys = np.column_stack([standing.miss, standing.spread, batch])
            passing += map(tuple, keys[standing.verdict == "pass"])
            doubtful += map(tuple, keys[standing.verdict == "undecided"])
        hopeful = sorted(passing) + (sorted(doubtful)[:1] if is_first else [])
        while wanted > 0 and hopeful:
            answers = self.confirm(np.array(hopeful[:wanted])[:, 2:].astype(np.int32))
            hopeful = hopeful[wanted:]
            wanted -= sum(answer.verdict == "pass" for answer in answers)
            yield from answers

    def _nearest(self, pool: Array) -> list[Answer]:
        """A setting is passed over unplayed if what has been played already puts it too far."""
        judge, shortlist, worst = self.searching, pool[:0], np.inf
        judge.stage = "Finding the nearest"
        for _, group in self.settings.nearest_first(pool):
            for batch in judge.batches(group):
                batch = batch[judge.standing(judge.entries(batch)).least_miss < worst]
                if len(batch):
                    rivals = np.concatenate([shortlist, batch])
                    shortlist, misses = self._least_miss(rivals, judge.board.checkpoints[0])
                    worst = misses[-1] if len(shortlist) == _SHORTLIST else np.inf
        nearest = self._least_miss(shortlist, self._usual)[0][:FEW]
        answers = self.confirm(nearest[:1])
        if len(nearest) > 1:
            answers += self.confirm(nearest[1:], close_calls=False)
        return sorted(answers, key=lambda answer: answer.verdict != "pass")

    def _least_miss(self, settings: Array, trials: int) -> tuple[Array, Array]:
        """The shortlist, nearest and then simplest first, and its misses."""
        entries = self.searching.entries(settings)
        self.searching.play(entries, trials)
        misses, (changed, steps) = (
            self.searching.standing(entries).miss,
            self.settings.distances(settings).T,
        )
        order = np.lexsort((steps, changed, misses))[:_SHORTLIST]
        return settings[order], misses[order]

    def _descend(self) -> Array:
        """From the file, turn one knob at a time while that helps. Gives all that it looked at."""
        judge, settings = self.searching, self.settings
        judge.stage = "Searching locally"
        pool = beam = settings.unchanged[None]
        while len(wider := _union(pool, settings.neighbours(beam))) > len(pool):
            pool, scores = wider, []
            for batch in judge.batches(pool):
                entries = judge.entries(batch)
                judge.play(entries, judge.board.checkpoints[0])
                standing = judge.settle(entries, self._usual, enough=1)
                scores.append(np.where(standing.verdict == "pass", -1, standing.unevenness))
            changed, steps = settings.distances(pool).T
            beam = pool[np.lexsort((steps, changed, np.concatenate(scores)))[:_BEAM]]
        return pool


def _union(some: Array, others: Array) -> Array:
    return np.unique(np.concatenate([some, others]), axis=0)
