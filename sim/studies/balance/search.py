"""Find the settings that meet the goals with the fewest changes, or else come nearest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.analysis.goals import PASS, UNDECIDED
from sim.engine.runtime.arrays import Array
from sim.execution.jobs import Driver
from sim.execution.sampler import for_close_calls
from sim.execution.scoreboard import FIRST_GLANCE, Scoreboard
from sim.studies.balance.judging import Demand, Scorer, plans_to_judge
from sim.studies.balance.knobs import Settings
from sim.wording import counted

MOST_SETTINGS = 100_000  # that are searched in full
_FEW = 5  # settings in the answer
_SHORTLIST = 20  # of the nearest at a glance, which then get the usual trials
_MOST_CONFIRMED = 50  # settings on fresh dice that share the chance of an error
_FRESH_DRAW = 2
_NEAREST = "Finding the nearest"
_BEAM = 3  # settings that a local search moves on from


class Answer(NamedTuple):
    """A setting as the fresh dice judged it."""

    setting: Array
    verdict: str
    spread: float
    trials: int  # the most that any of its variants played


class Search:
    """It searches on one set of dice. Fresh dice have the last word, and give the figures."""

    def __init__(self, driver: Driver, settings: Settings, demands: list[Demand]) -> None:
        options = for_close_calls(driver.options)
        self.settings, self.demands, self._driver = settings, demands, driver
        self.is_full, self.considered = settings.count <= MOST_SETTINGS, settings.count
        self._usual, self._most = driver.options.fixed_trials, options.trials
        among = plans_to_judge(settings, demands, MOST_SETTINGS)
        board = fresh = Scoreboard(options, among, FIRST_GLANCE)
        if not options.exact:
            among = plans_to_judge(settings, demands, _MOST_CONFIRMED)
            fresh = Scoreboard(options.with_fresh_dice(_FRESH_DRAW), among, self._usual)
        self.searching = Scorer(settings, demands, board, infer=True)
        self.confirming = Scorer(settings, demands, fresh, infer=False)

    def run(self) -> list[Answer]:
        """The best few, best first."""
        settings = self.settings
        # A value that is wrong is refused at once, whether or not the search would come to it.
        self.searching.judge(settings.neighbours(settings.unchanged[None]), "Searching")
        as_written = self.searching.judge(settings.unchanged[None], "Searching")
        as_written.play_all(self._driver, self.searching.board.checkpoints[0], "Searching")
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
        judge = self.confirming.judge(settings, "Confirming")
        judge.play_all(self._driver, self._usual, "Confirming")
        verdicts = judge.settle(self._driver, "Confirming", self._most if close_calls else 0)
        entries = np.hstack([panel.entries for panel in judge.panels])
        trials = [max(map(judge.board.trials, own)) for own in entries]
        spreads = self.confirming.misses(judge).spread
        return list(map(Answer, settings, verdicts.tolist(), spreads.tolist(), trials))

    def _fewest_changes(self, pool: Array) -> list[Answer]:
        """The settings that pass, and then any simpler ones that are too close to call."""
        passing, close, last_level = list[Answer](), list[Answer](), np.inf
        for changed, group in self.settings.nearest_first(pool):
            if len(passing) >= _FEW or changed > last_level:
                break
            stage = f"Trying {counted(changed, 'change')}"
            answers = list(self._confirmed(group, _FEW - len(passing), not passing, stage))
            passes = [answer for answer in answers if answer.verdict == PASS]
            if not passing and passes:
                last_level = changed + 1 if changed else 0
            elif not passing:
                close += [answer for answer in answers if answer.verdict == UNDECIDED]
            passing += passes
        return passing[:_FEW] + close[:_FEW] if passing else []

    def _confirmed(self, group: Array, wanted: int, is_first: bool, stage: str) -> Iterator[Answer]:
        """The group's most promising settings, until so many have passed.

        Close calls are worth their trials only while they could be the first answer.
        """
        passing, doubtful = list[tuple[float, ...]](), list[tuple[float, ...]]()
        most = self._most if is_first else self._usual
        for batch in self.searching.batches(group):
            judge = self.searching.judge(batch, stage)
            # One variant can fail a setting, which spares finding the others' best play.
            judge.settle(self._driver, stage, self._usual, only=self.searching.suspects(judge))
            verdicts = judge.settle(self._driver, stage, most, enough=wanted - len(passing))
            misses = self.searching.misses(judge)
            keys = np.column_stack([misses.total, misses.spread, batch])
            passing += map(tuple, keys[verdicts == PASS])
            doubtful += map(tuple, keys[verdicts == UNDECIDED])
        hopeful = sorted(passing) + (sorted(doubtful)[:1] if is_first else [])
        while wanted > 0 and hopeful:
            answers = self.confirm(np.array(hopeful[:wanted])[:, 2:].astype(np.int32))
            hopeful = hopeful[wanted:]
            wanted -= sum(answer.verdict == PASS for answer in answers)
            yield from answers

    def _nearest(self, pool: Array) -> list[Answer]:
        """When none passes, the few that miss by least. Those known to miss by more are skipped."""
        scorer, shortlist, worst = self.searching, pool[:0], np.inf
        for _, group in self.settings.nearest_first(pool):
            for batch in scorer.batches(group):
                batch = batch[scorer.misses(scorer.judge(batch, _NEAREST)).least < worst]
                if len(batch):
                    rivals = np.concatenate([shortlist, batch])
                    shortlist, misses = self._least_miss(rivals, scorer.board.checkpoints[0])
                    is_full = len(shortlist) == _SHORTLIST and not np.isnan(misses[-1])
                    worst = misses[-1] if is_full else np.inf
        nearest = self._least_miss(shortlist, self._usual)[0][:_FEW]
        answers = self.confirm(nearest[:1])
        if len(nearest) > 1:
            answers += self.confirm(nearest[1:], close_calls=False)
        return sorted(answers, key=lambda answer: answer.verdict != PASS)

    def _least_miss(self, settings: Array, trials: int) -> tuple[Array, Array]:
        """The shortlist, nearest and then simplest first, and its misses."""
        judge = self.searching.judge(settings, _NEAREST)
        judge.play_all(self._driver, trials, _NEAREST)
        misses = self.searching.misses(judge).total
        changed, steps = self.settings.distances(settings).T
        order = np.lexsort((steps, changed, misses))[:_SHORTLIST]
        return settings[order], misses[order]

    def _descend(self) -> Array:
        """From the file, turn one knob at a time while that helps. Returns all that was tried."""
        scorer, settings, stage = self.searching, self.settings, "Searching locally"
        pool = beam = settings.unchanged[None]
        while len(wider := _union(pool, settings.neighbours(beam))) > len(pool):
            pool, scores = wider, []
            for batch in scorer.batches(pool):
                judge = scorer.judge(batch, stage)
                judge.play_all(self._driver, scorer.board.checkpoints[0], stage)
                passes = judge.settle(self._driver, stage, self._usual, enough=1) == PASS
                scores.append(np.where(passes, -1, scorer.misses(judge).unevenness))
            changed, steps = settings.distances(pool).T
            beam = pool[np.lexsort((steps, changed, np.concatenate(scores)))[:_BEAM]]
        return pool


def _union(some: Array, others: Array) -> Array:
    return np.unique(np.concatenate([some, others]), axis=0)
