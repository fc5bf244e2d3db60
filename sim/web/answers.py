"""What the page asks of a scenario. The studies do the work, and the report's views draw it."""

import re
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from sim import api
from sim.analysis.figures import figures_of
from sim.catalog import STUDIES, Option, Study
from sim.errors import Problem, ScenarioError
from sim.execution.progress import Progress
from sim.narration.replay import replay
from sim.report import page, provenance
from sim.report.blocks import PAGE
from sim.report.render import html
from sim.report.render.text import to_csv
from sim.scenario.cells import Cell, Cells
from sim.scenario.loading.includes import Source
from sim.scenario.loading.resolving import attempt
from sim.web import knobs
from sim.web.changes import applied, first_cell, read_changes, with_pick
from sim.web.game import Drafts, Game
from sim.web.top_line import TopLine

Event = dict[str, Any]  # one line of an answer, as the page reads it
Stream = Callable[[Progress, threading.Event], Iterator[Event]]

# The answer that follows the knobs is played three times, with these numbers of trials.
_GLANCE, _SECOND_LOOK, _FULL_TRIALS = 2_000, 40_000, STUDIES["run"].default_trials
_MOST_LIVE_TRIALS = 30_000_000  # in all the cells of that answer
_PATIENCE_SECONDS = 0.7  # If the charts would take longer, rough ones come first.
_MOST_CELLS = 10_000
_KEPT_RESULTS = 4  # of each view
_ODDS = "odds"  # the view that follows the knobs. Every other is named after its study.
# The options that the page sets itself, or that make no sense without a command line.
_NOT_OFFERED = (
    *("set", "sweep", "out", "force", "save_trials"),
    *("threads", "scheduler", "base", "fail_over"),
)
_STARTS_A_FRAME = re.compile(r"(Step|Turn|Roll) [0-9]")


class Results:
    """The latest results, kept so that their reports and tables can be taken away."""

    def __init__(self) -> None:
        self._kept = defaultdict[str, deque[tuple[int, api.Result]]](
            lambda: deque(maxlen=_KEPT_RESULTS)
        )
        self._numbers = count(1)

    def keep(self, view: str, result: api.Result) -> int:
        """Each view has its own room, so that turning knobs doesn't push out a study's result."""
        self._kept[view].append((number := next(self._numbers), result))
        return number

    def file(self, number: int, name: str) -> bytes | None:
        """One of the files that `downloads` names, or None."""
        result = dict(chain(*self._kept.values())).get(number)
        if result is None or name not in downloads(result):
            return None
        if name.endswith(".csv"):
            return to_csv(result.tables[name.removesuffix(".csv")]).encode("utf-8-sig")
        if name.endswith(".yaml"):
            return provenance.scenario_files(result.info)[name].encode()
        return api.report_html(api.with_death_spiral(result)).encode()


def downloads(result: api.Result) -> list[str]:
    tables = (f"{name}.csv" for name, table in result.tables.items() if len(table))
    return ["report.html", *tables, *provenance.scenario_files(result.info)]


def problems_of(error: ScenarioError, game: Game) -> Event:
    """Each problem's text, with its file and line if the page can show those."""

    def located(problem: Problem) -> Event:
        place = problem.place
        if not (place and place.line and game.is_editable(place.file)):
            return {"text": str(problem)}
        where = {"file": game.name_of(place.file), "line": place.line}
        return where | {"text": str(problem._replace(place=None))}

    return {"problems": list(map(located, error.problems[:100]))}


@dataclass
class Bench:
    """One request about one scenario, as the page has it just now."""

    game: Game
    results: Results
    name: str
    drafts: Drafts
    axes: list[str]  # each as --sweep takes it
    opened: list[str] | None  # the groups of knobs that are open; None for the usual ones

    def live(
        self, given: Mapping[str, Any], progress: Progress, cancel: threading.Event
    ) -> Iterator[Event]:
        """Make any `changes`, and answer with more and more trials.

        The first figures come before the text is edited and loaded again, which takes longer.
        """
        top_line = None
        if changes := given.get("changes"):
            if pick := given.get("pick"):
                self.drafts = with_pick(
                    self.game, self.name, self.drafts, pick["file"], pick["name"]
                )
            cells = self._cells()
            made = read_changes(cells, changes)
            quick = TopLine(self._saved(), first_cell(cells, made))
            if not quick.needs_search:  # The page can't undo or save until it has the new text.
                yield self._figures(top_line := quick, _GLANCE)
            self.drafts = applied(self.game, self.name, self.drafts, made)
            yield {"drafts": {name: draft._asdict() for name, draft in self.drafts.items()}}
        yield {"texts": self._saved_texts(), "version": self.version()}
        cell = first_cell(self._cells())
        yield self.controls() | {"studies": self._studies(cell), "bad_outcome": _bad_outcome(cell)}
        if top_line is None:
            yield self._figures(top_line := TopLine(self._saved(), cell), _GLANCE)
        yield from self._sharpened(top_line, progress, cancel)

    def study(
        self, name: str, given: Mapping[str, Any], progress: Progress, cancel: threading.Event
    ) -> Iterator[Event]:
        study, version = STUDIES[name], self.version()
        options = {
            option.name: re.split(r"[;,]\s*", value) if option.repeats else value
            for option in _offered(study)
            if (value := given.get(option.name))
        }
        if "distributions" in study.tables:  # It keeps every cell's tables in memory.
            self._count_cells(study)
        yield self._answer(name, options, progress, cancel) | {"version": version}

    def replay(self, given: Mapping[str, Any]) -> Iterator[Event]:
        """A trial in frames, each of which is a step, a turn or a roll."""
        version, find = self.version(), given.get("find")
        story = replay(self._unswept(), trial=given.get("trial"), find=find, typical=bool(find))
        frames: list[list[str]] = [[]]
        for line in filter(None, story.lines[1:]):
            if _STARTS_A_FRAME.match(line) and any(each.startswith(" ") for each in frames[-1]):
                frames.append([])
            frames[-1].append(line)
        told = {"title": story.lines[0], "trial": story.trial, "frames": frames}
        yield {"story": told, "version": version}

    def version(self) -> str:
        return self.game.version(self.name, self.drafts)

    def controls(self) -> Event:
        cells = self._cells()
        known = first_cell(cells).scenario.known._asdict()
        return {"groups": knobs.groups(cells, self._saved(), self.opened), "known": known}

    def _sharpened(
        self, top_line: TopLine, progress: Progress, cancel: threading.Event
    ) -> Iterator[Event]:
        """The top line with more trials, and the charts."""
        began = time.monotonic()
        yield self._figures(top_line, _SECOND_LOOK)
        seconds, cell_count = time.monotonic() - began, self._count_cells(STUDIES["run"])
        trials = min(_FULL_TRIALS, _MOST_LIVE_TRIALS // cell_count)
        if seconds * cell_count * trials / _SECOND_LOOK > _PATIENCE_SECONDS:
            yield self._answer(_ODDS, {"trials": trials // 25}, progress, cancel)
        yield self._figures(top_line, _FULL_TRIALS)
        yield self._answer(_ODDS, {"trials": trials}, progress, cancel)

    def _figures(self, top_line: TopLine, trials: int) -> Event:
        return {
            "figures": top_line.figures(trials),
            "trials": trials,
            "is_rough": trials < _FULL_TRIALS,
            "is_swept": bool(self.axes or self._cells().axes),
        }

    def _cells(self) -> Cells:
        return self.game.cells(self.name, self.drafts)

    def _saved(self) -> Cell | None:
        with suppress(ScenarioError):
            return first_cell(self.game.cells(self.name, {}))
        return None

    def _unswept(self) -> Source:
        """The scenario that the top line plays. It keeps its sweep only if it needs that."""
        cells = self._cells()
        if cells.axes and not attempt(cells.varied, []).problems:
            return {key: part for key, part in cells.input["scenario"].items() if key != "sweep"}
        return self.game.source(self.name, self.drafts)

    def _saved_texts(self) -> dict[str, str | None]:
        """Of each file that the page may edit."""
        files = filter(self.game.is_editable, self.game.files_of(self.name, self.drafts))
        names = dict.fromkeys([*map(self.game.name_of, files), *self.drafts])
        return {name: self.game.saved_text(name) for name in names}

    def _count_cells(self, study: Study) -> int:
        source = self.game.source(self.name, self.drafts)
        has_axes = self.axes and _takes_axes(study)
        cells = len(Cells(source, sweep=self.axes) if has_axes else self._cells())
        if cells > _MOST_CELLS:
            cause = f"{cells:,} cells are too many for the workbench, which takes {_MOST_CELLS:,}"
            raise ScenarioError(f"{cause}; shorten an axis, or use the command line")
        return cells

    def _studies(self, cell: Cell) -> list[Event]:
        """Those that this scenario can answer."""
        scenario = cell.scenario
        return [
            {
                "name": study.name,
                "help": study.help.split("\n")[0],
                "options": [option._asdict() for option in _offered(study)],
                "takes_axes": _takes_axes(study),
                "lacks_axis": study.needs_sweep and not (self.axes or self._cells().axes),
            }
            for study in STUDIES.values()
            if study.questions is None or scenario.kind in study.questions
            if study.section is None or getattr(scenario, study.section) is not None
        ]

    def _answer(
        self, view: str, options: dict[str, Any], progress: Progress, cancel: threading.Event
    ) -> Event:
        study = STUDIES["run" if view == _ODDS else view]
        sources = [self.game.source(self.name, self.drafts)]
        if study.name == "diff":  # from the saved files to the drafts
            sources.insert(0, self.game.source(self.name, {}))
        if _takes_axes(study):
            options["sweep"] = self.axes
        result = api.ask(study, *sources, **options, progress=progress, cancel=cancel)
        on_disk = [] if self.drafts else [self.name] * len(sources)
        parts = [*page.answer_html(result, PAGE), *map(html.block, provenance.footer(result))]
        answer = {
            "html": "\n".join(parts),
            "command": provenance.command(result.info, on_disk),
            "needs": [] if on_disk else list(provenance.scenario_files(result.info)),
            "number": self.results.keep(view, result),
            "downloads": downloads(result),
            "changes": result.info.get("changes"),
            "met": result.info.get("met", True),
        }
        return {"answer": answer}


def _offered(study: Study) -> list[Option]:
    return [option for option in study.options if option.name not in _NOT_OFFERED]


def _takes_axes(study: Study) -> bool:
    """`diff` and `check` don't: they judge the game as written, and an axis would overrule that."""
    return study.has_cells or study.needs_sweep


def _bad_outcome(cell: Cell) -> str | None:
    """What a replay offers to find."""
    outcomes = {figure.name for figure in figures_of([cell.plan])}
    return "loss" if "loss" in outcomes else "failure" if "success" in outcomes else None
