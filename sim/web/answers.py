"""What the page asks of a scenario. The studies do the work, and the report's views draw it."""

import re
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from sim import api
from sim.analysis.figures import figures_of, headline, is_share
from sim.analysis.moves import FigurePair
from sim.catalog import STUDIES, Study
from sim.errors import Problem, ScenarioError
from sim.execution.jobs import driving
from sim.execution.options import read_options
from sim.execution.progress import Progress
from sim.narration.replay import replay
from sim.report import page, provenance
from sim.report.blocks import PAGE
from sim.report.numbers import change_text, figure_label, figure_text, interval_text
from sim.report.render import html
from sim.report.render.text import to_csv
from sim.scenario.cells import Cell, Cells
from sim.studies.diff.versions import contrast
from sim.web import knobs
from sim.web.changes import applied, first_cell, read_changes, with_pick
from sim.web.game import Drafts, Game

Event = dict[str, Any]  # one line of an answer, as the page reads it
Stream = Callable[[Progress, threading.Event], Iterator[Event]]

_GLANCE, _SECOND_LOOK = 2_000, 40_000  # trials
_LIVE_TRIALS = 30_000_000  # in all the cells of an answer that nobody pressed a button for
_PATIENCE_SECONDS = 0.7  # If the charts would take longer, rough ones come first.
_MOST_CELLS = 10_000
_KEPT_RESULTS = 12
# The options that the page sets itself, or that make no sense without a command line.
_NOT_OFFERED = (
    *("set", "sweep", "out", "force", "save_trials"),
    *("threads", "scheduler", "base", "fail_over"),
)
_STARTS_A_FRAME = re.compile(r"(Step|Turn|Roll) [0-9]")


class Results:
    """The latest results, kept so that their reports and tables can be taken away."""

    def __init__(self) -> None:
        self._kept, self._numbers = OrderedDict[int, api.Result](), count(1)

    def keep(self, result: api.Result) -> int:
        self._kept[number := next(self._numbers)] = result
        if len(self._kept) > _KEPT_RESULTS:
            self._kept.popitem(last=False)
        return number

    def file(self, number: int, name: str) -> bytes | None:
        """One of the files that `downloads` names, or None."""
        if (result := self._kept.get(number)) is None or name not in downloads(result):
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
        saved, changes = self._saved(), given.get("changes")
        if changes:
            if pick := given.get("pick"):
                self.drafts = with_pick(
                    self.game, self.name, self.drafts, pick["file"], pick["name"]
                )
            cells = self._cells()
            made = read_changes(cells, changes)
            yield self._figures(saved, first_cell(cells, made), _GLANCE)
            self.drafts = applied(self.game, self.name, self.drafts, made)
        yield {"drafts": {name: draft._asdict() for name, draft in self.drafts.items()}}
        yield self._texts()
        cell = first_cell(self._cells())
        outcomes = {figure.name for figure in figures_of([cell.plan])}
        bad = "loss" if "loss" in outcomes else "failure" if "success" in outcomes else None
        yield self.controls() | {"studies": self._studies(cell), "bad_outcome": bad}
        if not changes:
            yield self._figures(saved, cell, _GLANCE)
        run, began = STUDIES["run"], time.monotonic()
        yield self._figures(saved, cell, _SECOND_LOOK)
        seconds, cell_count = time.monotonic() - began, self._count_cells()
        trials = min(run.default_trials, _LIVE_TRIALS // cell_count)
        if seconds * cell_count * trials / _SECOND_LOOK > _PATIENCE_SECONDS:
            yield self._answer(run, {"trials": trials // 25}, progress, cancel)
        yield self._figures(saved, cell, run.default_trials)
        yield self._answer(run, {"trials": trials}, progress, cancel)

    def study(
        self, name: str, given: Mapping[str, Any], progress: Progress, cancel: threading.Event
    ) -> Iterator[Event]:
        study = STUDIES[name]
        offered = (option for option in study.options if option.name not in _NOT_OFFERED)
        options = {
            option.name: re.split(r"[;,]\s*", value) if option.repeats else value
            for option in offered
            if (value := given.get(option.name))
        }
        if "distributions" in study.tables:  # It keeps every cell's tables in memory.
            self._count_cells()
        yield self._answer(study, options, progress, cancel)

    def replay(self, given: Mapping[str, Any]) -> Event:
        """A trial in frames, each of which is a step, a turn or a roll."""
        how = {"find": given["find"], "typical": True} if given.get("find") else {}
        source = self.game.source(self.name, self.drafts)
        story, frames = replay(source, trial=given.get("trial"), **how), list[list[str]]([[]])
        for line in filter(None, story.lines[1:]):
            if _STARTS_A_FRAME.match(line) and any(each.startswith(" ") for each in frames[-1]):
                frames.append([])
            frames[-1].append(line)
        return {"title": story.lines[0], "trial": story.trial, "frames": frames}

    def controls(self) -> Event:
        cells = self._cells()
        known = first_cell(cells).scenario.known._asdict()
        return {"groups": knobs.groups(cells, self._saved(), self.opened), "known": known}

    def _figures(self, saved: Cell | None, cell: Cell, trials: int) -> Event:
        is_swept = bool(self.axes or cell.scenario.tree.get("sweep"))
        return {"figures": _figures(saved, cell, trials), "trials": trials, "is_swept": is_swept}

    def _cells(self) -> Cells:
        return self.game.cells(self.name, self.drafts)

    def _saved(self) -> Cell | None:
        with suppress(ScenarioError):
            return first_cell(self.game.cells(self.name, {}))
        return None

    def _texts(self) -> Event:
        """The saved text of each file that the page may edit."""
        files = filter(self.game.is_editable, self.game.files_of(self.name, self.drafts))
        names = dict.fromkeys([*map(self.game.name_of, files), *self.drafts])
        return {"texts": {name: self.game.saved_text(name) for name in names}}

    def _count_cells(self) -> int:
        source = self.game.source(self.name, self.drafts)
        cells = len(Cells(source, sweep=self.axes) if self.axes else self._cells())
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
                "options": [o._asdict() for o in study.options if o.name not in _NOT_OFFERED],
                "lacks_axis": study.needs_sweep and not (self.axes or self._cells().axes),
            }
            for study in STUDIES.values()
            if study.questions is None or scenario.kind in study.questions
            if study.section is None or getattr(scenario, study.section) is not None
        ]

    def _answer(
        self, study: Study, options: dict[str, Any], progress: Progress, cancel: threading.Event
    ) -> Event:
        sources = [self.game.source(self.name, self.drafts)]
        if study.name == "diff":  # from the saved files to the drafts
            sources.insert(0, self.game.source(self.name, {}))
        if any(option.name == "sweep" for option in study.options):
            options["sweep"] = self.axes
        result = api.ask(study, *sources, **options, progress=progress, cancel=cancel)
        on_disk = [] if self.drafts else [self.name] * len(sources)
        parts = [*page.answer_html(result, PAGE), *map(html.block, provenance.footer(result))]
        answer = {
            "html": "\n".join(parts),
            "command": provenance.command(result.info, on_disk),
            "unsaved": not on_disk,
            "number": self.results.keep(result),
            "downloads": downloads(result),
            "changes": result.info.get("changes"),
            "met": result.info.get("met", True),
        }
        return {"answer": answer}


def _figures(saved: Cell | None, cell: Cell, trials: int) -> list[Event]:
    """The cell's main figures, and how far each is from the saved file's on the same dice."""
    is_comparable = saved is not None and saved.scenario.kind == cell.scenario.kind
    old = saved.plan if saved and is_comparable else cell.plan
    figures, were = figures_of([cell.plan]), {each.name: each for each in figures_of([old])}
    pairs = [FigurePair(were[each.name], each) for each in figures if each.name in were]
    with driving(read_options(STUDIES["run"], trials=trials)) as driver:
        both = contrast(driver, [(old, cell.plan)], pairs)
    row = {name: float(values[0]) for name, values in both.new.figures(figures).items()}
    moves = {move["figure"]: move for move in both.moves(pairs).to_dicts() if old != cell.plan}
    main = headline(row).name
    others = (f.name for f in figures if not f.is_outcome and f.name != main)
    return [
        {
            "label": figure_label(name),
            "text": figure_text(row, name),
            "interval": interval_text(row, name),
            "change": change_text(moves[name], "change", is_share(name)) if name in moves else None,
            "is_share": is_share(name),
        }
        for name in (main, *others)
    ]
