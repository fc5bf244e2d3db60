"""Hold many settings to the goals, loading few of them and playing each distinct plan once.

A build depends on few of the knobs. Whenever a setting is loaded, the knobs that could affect each
of its builds are noted, and every setting that agrees on those has the same build.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sim.analysis.figures import is_share
from sim.analysis.intervals import Estimate
from sim.analysis.readings import Reading
from sim.engine.runtime.arrays import Array
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.progress import Meter, tracked
from sim.execution.scoreboard import Scoreboard
from sim.execution.variant_goals import Goal, section_of
from sim.scenario.cells import Cell, Cells
from sim.scenario.planning.planner import Planner
from sim.scenario.planning.variants import Variant, Variants, variants_of
from sim.scenario.syntax.scalars import Span
from sim.studies.balance.settings import Settings

_MOST_SCORES = 1 << 19  # looked at in one go


class Panel(NamedTuple):
    """What some goals are about: the builds, the parties, or a figure of the file's question."""

    name: str  # of the section or the figure
    variants: Variants  # as the file has them
    goals: list[Goal]
    columns: slice  # of its variants, among those of all panels

    @property
    def is_section(self) -> bool:
        return self.name == self.variants.section

    def spread(self, scores: Estimate) -> Array:
        """For each setting, the best less the worst; of several heroes' builds, the widest."""
        return np.asarray(Reading.of("spread", self.variants).estimate(scores).value.max(axis=1))

    def own(self, scores: Estimate) -> Estimate:
        return Estimate(*(part[:, self.columns] for part in scores))


def panels_of(settings: Settings, goals: Mapping[str, Span]) -> list[Panel]:
    """Builds come first, then parties, then the question's figures."""
    by_name, panels, first = defaultdict(list), [], 0
    for goal in sorted(goals, key=lambda goal: (section_of(goal) is None, section_of(goal))):
        by_name[section_of(goal) or goal].append(goal)
    for name, own in by_name.items():
        variants = _variants(settings.cells, settings.as_written, name)
        columns = slice(first, first := first + len(variants.each))
        panels.append(Panel(name, variants, [Goal.of(g, goals[g], variants) for g in own], columns))
    return panels


def _variants(cells: Cells, cell: Cell, name: str) -> Variants:
    if section_of(f"{name}."):
        return variants_of(cells, cell, name)
    planner, question = Planner(cell.scenario, cells.memo, []), Variant("", ((cell.plan,),))
    return Variants(cell.scenario.kind, [question], [], name, planner)


def knobs_that_affect(variant: Variant, variants: Variants, settings: Settings) -> tuple[int, ...]:
    read = variants.planner.scenario.reads.of(variant.plans)
    knobs = enumerate(settings.knobs)
    return tuple(k for k, knob in knobs if any(read.touches(path.steps) for path in knob.paths))


def plans_to_judge(settings: Settings, panels: list[Panel], most_settings: int) -> int:
    """About how many distinct plans so many settings have. They share the chance of an error."""
    total = 0
    for variants in (panel.variants for panel in panels):
        for variant in variants.each:
            knobs = knobs_that_affect(variant, variants, settings)
            forms = min(math.prod(settings.sizes[knob] for knob in knobs), most_settings)
            total += forms * len(variant.orders) * len(variant.plans)
    return total


class Standing(NamedTuple):
    """How some settings stand with the goals. Each array has an item for each setting."""

    verdict: Array
    miss: Array  # how far outside its goals it lies, summed over them; NaN until all has played
    least_miss: Array  # that the intervals allow
    spread: Array
    unevenness: Array  # a smoother measure than `miss`, for a local search to follow
    wanted: Array  # by setting and variant: whether more trials could settle a verdict


class Judge:
    """Scores settings on one scoreboard."""

    def __init__(
        self,
        settings: Settings,
        panels: list[Panel],
        board: Scoreboard,
        driver: Driver,
        infer: bool,
    ) -> None:
        """Unless it may `infer` one setting's plans from another's, it loads each in full."""
        self.settings, self.panels, self.board = settings, panels, board
        self._driver, self._infer, self.stage = driver, infer, "Searching"
        self._width = panels[-1].columns.stop
        # For each variant: by the knobs that affect it and then by their positions, its entry.
        self._known: list[dict[tuple[int, ...], dict[tuple[int, ...], int]]] = [
            {} for _ in range(self._width)
        ]
        self._unchecked: dict[int, tuple[Variants, Variant, Array]] = {}

    def batches(self, settings: Array) -> Iterator[Array]:
        """The settings, in parts that are small enough to judge at once."""
        size = max(_MOST_SCORES // self._width, 1)
        return (settings[first : first + size] for first in range(0, len(settings), size))

    def entries(self, settings: Array) -> Array:
        """By setting and variant."""
        found = np.full((len(settings), self._width), -1)
        meter = Meter(self.stage, len(settings))
        for column in range(self._width):
            while len(missing := np.flatnonzero(found[:, column] < 0)):
                setting = settings[missing[0]]
                if (known := self._look_up(column, setting)) is None:
                    meter.done = missing[0]
                    meter.report()
                    self._load(setting)
                    continue
                knobs, entry = known
                agree = (settings[np.ix_(missing, knobs)] == setting[knobs]).all(axis=1)
                found[missing[agree], column] = entry
        return found

    def play(self, entries: Array, trials: int) -> None:
        """A plan is traced, and so found sound, only when it is first wanted."""
        distinct = np.unique(entries).tolist()
        new = [self._unchecked.pop(entry) for entry in distinct if entry in self._unchecked]
        for variants, variant, setting in tracked(new, len(new), self.stage):
            try:
                variants.check(variant)
            except ScenarioError as error:
                raise self.settings.named_in(error, setting) from None
        self.board.play(self._driver, distinct, trials, self.stage)

    def settle(self, entries: Array, most_trials: int, enough: float = math.inf) -> Standing:
        """Play what is in doubt, at least once, until nothing is or `enough` settings pass."""
        standing = self.standing(entries)
        for trials in (trials for trials in self.board.checkpoints if trials <= most_trials):
            if not standing.wanted.any():
                break
            self.play(entries[standing.wanted], trials)
            standing = self.standing(entries)
            if (standing.verdict == "pass").sum() >= enough:
                break
        return standing

    def standing(self, entries: Array) -> Standing:
        scores, count = self.board.scores(entries), len(entries)
        failed, doubted = np.zeros((2, count), np.bool_)
        miss, least_miss, unevenness = np.zeros((3, count))
        wanted = np.zeros(entries.shape, np.bool_)
        for panel in self.panels:
            own = panel.own(scores)
            unevenness += own.value.std(axis=1)
            for goal in panel.goals:
                estimate, verdict = goal.judge(own)
                failed |= (verdict == "fail").any(axis=1)
                doubted |= (verdict == "undecided").any(axis=1)
                wanted[:, panel.columns] |= goal.reading.deciding(own, verdict == "undecided")
                beyond = _beyond(goal, estimate.value, estimate.value)
                miss, unevenness = miss + beyond.max(axis=1), unevenness + beyond.mean(axis=1)
                least_miss += _beyond(goal, estimate.low, estimate.high).max(axis=1)
        first = self.panels[0]
        return Standing(
            verdict=np.select([failed, doubted], ["fail", "undecided"], "pass"),
            miss=miss.round(9),
            least_miss=least_miss.round(9),
            spread=first.spread(first.own(scores)).round(12),
            unevenness=(miss + unevenness).round(9),
            wanted=wanted & ~failed[:, None],
        )

    def _look_up(self, column: int, setting: Array) -> tuple[Array, int] | None:
        for knobs, entries in self._known[column].items():
            if (entry := entries.get(tuple(setting[knob] for knob in knobs))) is not None:
                return np.array(knobs, np.intp), entry
        return None

    def _load(self, setting: Array) -> None:
        cell, every_knob = self.settings.cell(setting), tuple(range(len(setting)))
        for panel in self.panels:
            variants = self._variants_in(panel, cell, setting)
            checker = variants._replace(each=[])  # which keeps no other variant in memory
            for column, variant in enumerate(variants.each, panel.columns.start):
                if self._look_up(column, setting) is None:
                    knobs = knobs_that_affect(variant, variants, self.settings)
                    knobs = knobs if self._infer else every_knob
                    entry = self.board.enter(variant, variants.figure)
                    positions = tuple(setting[knob] for knob in knobs)
                    self._known[column].setdefault(knobs, {})[positions] = entry
                    if not self.board.trials(entry):
                        self._unchecked[entry] = checker, variant, setting

    def _variants_in(self, panel: Panel, cell: Cell, setting: Array) -> Variants:
        try:
            variants = _variants(self.settings.cells, cell, panel.name)
            if variants.labels != panel.variants.labels:
                raise ScenarioError(f"`balance` needs the same {panel.name} in every setting")
            if cell.scenario.kind != self.settings.as_written.scenario.kind:
                raise ScenarioError("`balance` needs the same kind of question in every setting")
        except ScenarioError as error:
            raise self.settings.named_in(error, setting) from None
        return variants


def _beyond(goal: Goal, low: Array, high: Array) -> Array:
    """How far outside the goal these intervals lie: in shares, or else relative to its bounds."""
    with np.errstate(invalid="ignore"):  # An unknown mean meets an open end: infinity less itself.
        beyond = np.maximum(np.fmax(goal.span.low - high, low - goal.span.high), 0)
    if section_of(goal.name) or is_share(goal.name):
        return np.asarray(beyond)
    return np.asarray(beyond / max([1, *(abs(end) for end in goal.span if math.isfinite(end))]))
