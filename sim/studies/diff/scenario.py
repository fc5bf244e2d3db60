"""Play two versions of one scenario on the same dice."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from sim.analysis.figures import Figure, headline
from sim.analysis.moves import FigurePair
from sim.engine.oracle.plan import Adventure
from sim.errors import ScenarioError
from sim.execution.contrast import contrast
from sim.execution.jobs import Driver
from sim.execution.options import Options
from sim.execution.sampler import DEFAULT_PRECISION, Sampler
from sim.execution.session import method_columns
from sim.scenario.cells import Cells
from sim.scenario.planning.describe import side_text
from sim.scenario.settings import SettingChange, changed_settings
from sim.studies.diff import matchups
from sim.studies.diff.causes import causes, names_in
from sim.studies.diff.sections import not_compared, sections_of
from sim.studies.diff.versions import Matching, match_cells
from sim.studies.sweep import Sweep


class Moves(NamedTuple):
    """How one scenario changed."""

    tables: dict[str, pl.DataFrame]
    paths: list[str]  # that either version sweeps
    causes: list[SettingChange]  # of the moves that matter
    notes: list[str]  # on sections that were not played
    warnings: list[str]


class Versions:
    """An old and a new version of a scenario. Making this validates both."""

    def __init__(self, old: Sweep, new: Sweep) -> None:
        if type(old.plans[0]) is not type(new.plans[0]):
            kinds = f"the old {old.kind} and the new {new.kind}"
            raise ScenarioError(f"{kinds} have no figures to compare")
        self.old, self.new = old, new
        self.matching = match_cells(old.cells, new.cells)
        self.changes = changed_settings(old.cells, new.cells)
        self.sections, self._notes = sections_of(old.cells, new.cells)
        if self.sections and (old.cells.axes or new.cells.axes):
            # They are played with the written value of each swept path, which may have changed.
            as_written = changed_settings(_unswept(old.cells), _unswept(new.cells))
            self.changes = list(dict.fromkeys(self.changes + as_written))

    def play(self, driver: Driver, fail_over: float | None) -> Moves:
        """Every cell that either version has, and the builds and parties that both have."""
        paths = self.matching.paths
        naming = cell_naming(paths, self.new.cells)
        summary, figure = self._summary(driver), _headline(self.new)
        unmatched = self.matching.unmatched(
            _played(driver, self.old, self.matching.went, figure),
            _played(driver, self.new, self.matching.came, figure),
        )
        tables = {
            "summary": summary,
            "settings": settings_table(self.changes),
            "unmatched": unmatched,
        }
        rows = {"cells": matchups.of_cells(summary, naming, fail_over)}
        lone, notes = [matchups.of_unmatched(unmatched, naming)], list(self._notes)
        shares = summary.filter(figure="unfinished")
        warnings = self.new.warnings(shares.select(unfinished=pl.max_horizontal("old", "new")))
        for section in self.sections:
            try:
                played = section.play(driver)
            except ScenarioError as error:  # It is too large to solve.
                if fail_over is not None:
                    raise
                notes.append(not_compared(section.name, error))
                continue
            tables[section.name] = played.means
            rows[section.name] = matchups.of_variants(played.moves, section.kind, fail_over)
            lone.append(played.lone)
            warnings += played.warnings
        tables["matchups"] = pl.concat([*rows.values(), *lone])
        return Moves(tables, paths, self._causes(rows), notes, warnings)

    def _summary(self, driver: Driver) -> pl.DataFrame:
        """A row for each figure that both versions have, in each pair of cells."""
        pairs = [(self.old.plans[a], self.new.plans[b]) for a, b in self.matching.pairs]
        olds = {figure.name: figure for figure in self.old.figures}
        figures = [FigurePair(olds[new.name], new) for new in self.new.figures if new.name in olds]
        moves = contrast(driver, pairs, figures).moves(figures) if pairs else no_moves()
        return self.matching.summary(moves).with_columns(**method_columns(driver.options))

    def _causes(self, rows: dict[str, pl.DataFrame]) -> list[SettingChange]:
        """Of the matchups that went over the limit, if any did, or else of all that moved."""
        column = "over" if any(table["over"].any() for table in rows.values()) else "real"
        moved = {name: table[column].arg_true().to_list() for name, table in rows.items()}
        names = set(self._names_in_cells(moved["cells"]))
        for section in self.sections:
            names |= section.names_in(moved.get(section.name, []))
        sections = [name for name, numbers in moved.items() if numbers]
        return causes(self.changes, names, sections) if sections else []

    def _names_in_cells(self, pairs: Sequence[int]) -> Iterator[str]:
        for side, sweep in enumerate((self.old, self.new)):
            plans = (sweep.plans[self.matching.pairs[pair][side]] for pair in pairs)
            yield from names_in(plans, sweep.cells.first.scenario)


def play_added(driver: Driver, sweep: Sweep) -> Moves:
    """A scenario that has no old version: each of its cells is unmatched."""
    own = match_cells(sweep.cells, sweep.cells)
    matching = Matching([], [], list(range(len(sweep.plans))), {}, own.new_values)
    came = _played(driver, sweep, matching.came, _headline(sweep))
    unmatched = matching.unmatched(came.clear(), came)
    rows = matchups.of_unmatched(unmatched, cell_naming(matching.paths, sweep.cells))
    _, notes = sections_of(None, sweep.cells)
    tables = {"unmatched": unmatched, "matchups": rows}
    return Moves(tables, matching.paths, [], notes, sweep.warnings(pl.DataFrame()))


def with_usual_trials(options: Options, all_versions: Iterable[Versions]) -> Options:
    """For when neither --trials nor --precision is given. A million is too slow for parties."""
    sections = (section.name for versions in all_versions for section in versions.sections)
    return options._replace(precision=DEFAULT_PRECISION) if "parties" in sections else options


def settings_table(changes: Sequence[SettingChange]) -> pl.DataFrame:
    return pl.DataFrame(changes, dict.fromkeys(SettingChange._fields, pl.String), orient="row")


def no_moves() -> pl.DataFrame:
    """The moves of two versions that have no cell in common."""
    return pl.DataFrame(schema={"cell": pl.Int64(), **matchups.MOVE_SCHEMA})


def cell_naming(paths: list[str], cells: Cells) -> matchups.Naming:
    return matchups.Naming({path: cells.labels.get(path, path) for path in paths}, _question(cells))


def _question(cells: Cells) -> str:
    """What to call the one cell of a scenario that has no sweep."""
    scenario, plan = cells.first
    if scenario.kind == "fight" and isinstance(plan, Adventure):
        return f"{side_text(plan.heroes)} against {side_text(plan.fights[0].foes)}"
    return scenario.name or f"the {scenario.kind}"


def _unswept(cells: Cells) -> Cells:
    return Cells(cells.input["scenario"], cells.input["set"], swept=False)


def _headline(sweep: Sweep) -> Figure:
    return headline(figure.name for figure in sweep.figures)


def _played(driver: Driver, sweep: Sweep, cells: list[int], figure: Figure) -> pl.DataFrame:
    """One figure of these cells, with its interval."""
    if not cells:
        columns = (figure.name + end for end in ("", "_lo", "_hi"))
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.Float64))
    sampler = Sampler(sweep.plans, driver.options, sweep.cells.describe)
    sampler.sample_until(driver, [driver.options.fixed_trials], cells=cells)
    blocks = (table.figures([figure]) for table in sampler.tables(cells))
    return pl.concat(pl.DataFrame(block, nan_to_null=True) for block in blocks)
