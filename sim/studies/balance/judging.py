"""Hold many settings to the goals, while loading few of them and playing each distinct plan once.

A build depends on few of the knobs. Whenever a setting is loaded, the planner tells which knobs it
read for each build, and every setting that agrees on those knobs has the same build.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sim.analysis.goals import Goal
from sim.analysis.intervals import Estimate
from sim.engine.runtime.arrays import Array
from sim.errors import ScenarioError
from sim.execution.progress import Meter
from sim.execution.scoreboard import Judge, Panel, Scoreboard
from sim.scenario.loading.paths import Change
from sim.scenario.planning.variants import Variant, Variants, ending_with
from sim.scenario.syntax.scalars import Span
from sim.studies.balance.knobs import Settings
from sim.studies.gate import Topic, read_goals, topic_of, topics_in

_MOST_SCORES = 1 << 19  # looked at in one go


class Demand(NamedTuple):
    """The goals about one topic, in one case."""

    case: list[Change]
    topic: Topic  # as the file has it
    columns: slice  # of its variants, among those of all demands

    def spreads(self, scores: Estimate) -> Array:
        """For each setting, the best less the worst. Of several heroes, it is the widest."""
        goal = Goal.about(self.topic.variants, "builds.spread", Span(0, 1))
        return np.asarray(goal.estimate(scores).value.max(axis=1))


def demands_of(settings: Settings, given: Mapping[str, Span]) -> list[Demand]:
    demands, first = [], 0
    for case in settings.cases:
        cell = settings.cell(settings.unchanged, case)
        spans = read_goals(cell, given)
        for name in topics_in(spans):
            topic = topic_of(settings.cells, cell, name, spans)
            columns = slice(first, first + len(topic.variants.each))
            demands.append(Demand(case, topic, columns))
            first = columns.stop
    return demands


def knobs_that_affect(variant: Variant, variants: Variants, settings: Settings) -> tuple[int, ...]:
    read = variants.planner.scenario.reads.of(variant.plans)
    knobs = enumerate(settings.knobs)
    return tuple(k for k, knob in knobs if any(read.touches(path.steps) for path in knob.paths))


def plans_to_judge(settings: Settings, demands: list[Demand], most_settings: int) -> int:
    """About how many distinct plans so many settings have. They share the chance of an error."""
    total = 0
    for variants in (demand.topic.variants for demand in demands):
        for variant in variants.each:
            knobs = knobs_that_affect(variant, variants, settings)
            forms = min(math.prod(settings.sizes[knob] for knob in knobs), most_settings)
            total += forms * len(variant.plans)
    return total


class Misses(NamedTuple):
    """How far some settings lie from the goals. Each array has an item for each setting."""

    total: Array  # summed over the goals; not a number until all has played
    least: Array  # the least total that the intervals allow
    spread: Array  # of the builds, or else of the parties
    unevenness: Array  # a smoother measure than `total`, for a local search to follow


class Scorer:
    """Enters settings on one scoreboard."""

    def __init__(
        self, settings: Settings, demands: list[Demand], board: Scoreboard, infer: bool
    ) -> None:
        """With `infer`, a setting is not loaded if those already loaded have all of its plans."""
        self.settings, self.demands, self.board, self._infer = settings, demands, board, infer
        self._width = demands[-1].columns.stop
        # For each variant: by the knobs that affect it and then by their positions, its entry.
        self._known: list[dict[tuple[int, ...], dict[tuple[int, ...], int]]] = [
            {} for _ in range(self._width)
        ]

    def batches(self, settings: Array) -> Iterator[Array]:
        """The settings, in parts that are small enough to judge at once."""
        size = max(_MOST_SCORES // self._width, 1)
        return (settings[first : first + size] for first in range(0, len(settings), size))

    def judge(self, settings: Array, stage: str) -> Judge:
        """A judge of these settings, with a panel for each demand. Nothing is played yet."""
        entries = np.full((len(settings), self._width), -1)
        meter = Meter(stage, len(settings))
        for column in range(self._width):
            while len(missing := np.flatnonzero(entries[:, column] < 0)):
                setting = settings[missing[0]]
                if (known := self._look_up(column, setting)) is None:
                    meter.done = missing[0]
                    meter.report()
                    self._load(setting)
                    continue
                knobs, entry = known
                agree = (settings[np.ix_(missing, knobs)] == setting[knobs]).all(axis=1)
                entries[missing[agree], column] = entry
        owners = np.arange(len(settings))
        panels = [Panel(d.topic.goals, entries[:, d.columns], owners) for d in self.demands]
        return Judge(self.board, panels, len(settings))

    def suspects(self, judge: Judge) -> Array:
        """The entries of the variants that do best and worst as the file has them."""
        as_written = self.judge(self.settings.unchanged[None], "Searching").panels
        found = []
        for own, panel in zip(as_written, judge.panels, strict=True):
            (scores,) = self.board.scores(own.entries)[0].value
            found.append(panel.entries[:, [scores.argmin(), scores.argmax()]].ravel())
        return np.concatenate(found)

    def misses(self, judge: Judge) -> Misses:
        total, least, spread, unevenness = np.zeros((4, judge.owners))
        for demand, panel in zip(self.demands, judge.panels, strict=True):
            scores, _ = self.board.scores(panel.entries)
            unevenness += scores.value.std(axis=1)
            if demand.topic.name == self.demands[0].topic.name:
                spread = np.maximum(spread, demand.spreads(scores))
            for goal in panel.goals:
                value, low, high = goal.estimate(scores)
                total += (beyond := goal.miss(value, value)).max(axis=1)
                unevenness += beyond.mean(axis=1)
                least += goal.miss(low, high).max(axis=1)
        return Misses(*np.round([total, least, spread, total + unevenness], 9))

    def _look_up(self, column: int, setting: Array) -> tuple[Array, int] | None:
        for knobs, entries in self._known[column].items():
            if (entry := entries.get(tuple(setting[knob] for knob in knobs))) is not None:
                return np.array(knobs, np.intp), entry
        return None

    def _load(self, setting: Array) -> None:
        for demand in self.demands:
            _, variants, figure, _ = self._topic_in(setting, demand)
            for column, variant in enumerate(variants.each, demand.columns.start):
                if self._look_up(column, setting) is None:
                    knobs = tuple(range(len(setting)))
                    if self._infer:
                        knobs = knobs_that_affect(variant, variants, self.settings)
                    entries = self._known[column].setdefault(knobs, {})
                    positions = tuple(setting[knob] for knob in knobs)
                    entries[positions] = self.board.enter(variants, variant, figure)

    def _topic_in(self, setting: Array, demand: Demand) -> Topic:
        """The demand's topic, as this setting has it."""
        name, as_written = demand.topic.name, demand.topic.variants
        cell = self.settings.cell(setting, demand.case)
        where = self.settings.where(setting, demand.case)
        try:
            if cell.scenario.kind != as_written.planner.scenario.kind:
                raise ScenarioError("`balance` needs the same kind of question in every setting")
            read_goals(cell, {goal.name: goal.span for goal in demand.topic.goals})
            topic = topic_of(self.settings.cells, cell, name, {})
            if topic.variants.labels != as_written.labels:
                raise ScenarioError(f"`balance` needs the same {name} in every setting")
        except ScenarioError as error:
            raise ending_with(error, where) from None
        return topic._replace(variants=topic.variants._replace(where=where))
