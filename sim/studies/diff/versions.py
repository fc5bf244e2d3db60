"""Play two versions of one scenario on the same dice: its cells, builds, parties and ratings."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from sim.analysis.figures import Figure, figures_of, headline
from sim.analysis.intervals import TOLERANCE, Estimate, column_names
from sim.analysis.moves import Contrast, FigurePair, shared_figures, unpaired_move
from sim.analysis.step_figures import steps_table
from sim.engine.oracle.plan import Adventure
from sim.engine.plans import Plan
from sim.engine.runtime.columns import Columns
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.pairing import all_as_played
from sim.execution.play.levels import at_own_levels
from sim.execution.sampler import Sampler
from sim.execution.session import method_columns
from sim.execution.totals import Totals
from sim.execution.work import Contrasting
from sim.scenario.cells import Cell, Cells
from sim.scenario.loading.paths import find_path
from sim.scenario.planning.describe import side_text
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.variants import variants_of
from sim.scenario.settings import ChangedNames, SettingChange, changed_names, changed_settings
from sim.scenario.syntax.yaml_parser import parse_value
from sim.studies.diff.matchups import (
    NO_MOVES,
    SECTIONS,
    Comparison,
    Joined,
    Rows,
    Verdict,
    causes_among,
    join_cells,
    judge,
)
from sim.studies.diff.saved import nothing_to_compare
from sim.studies.diff.sections import VariantPairs, compare_ratings
from sim.studies.diff.step_moves import step_moves
from sim.studies.pool_findings import difficulties, has_chance
from sim.studies.sweep import Sweep, swept_columns

_MOST_TRIED = 12  # causes times pairs of cells. Each is played twice, to see if it mattered.


class Versions:
    """An old and a new version of a scenario. Raises ScenarioError if they ask different things."""

    def __init__(self, old: Sweep, new: Sweep) -> None:
        if type(old.plans[0]) is not type(new.plans[0]):
            raise nothing_to_compare(old.kind, new.kind)
        self.old, self.new = old, new
        self.sections = [name for name in SECTIONS if _has(old, name) and _has(new, name)]
        self._rows = join_cells(old.cells, new.cells)
        self._as_written = [] if self._rows.joined.pairs else self._without_added_axes()
        # The changed settings: as the cells have them, and as the file has them without its sweep.
        self._changes_in_cells = self._changes_unswept = changed_settings(old.cells, new.cells)
        if (self.sections or self._as_written) and (old.cells.axes or new.cells.axes):
            self._changes_unswept = changed_settings(_unswept(old.cells), _unswept(new.cells))
        self.changes = list(dict.fromkeys(self._changes_in_cells + self._changes_unswept))

    def play(self, driver: Driver, limit: float | None) -> Verdict:
        """Play every cell that either version has, and the sections that both have."""
        comparisons, notes, unjudged = [self._compare_cells(driver)], list[str](), []
        for name in SECTIONS:
            if not _has(self.old, name):
                if _has(self.new, name):
                    notes.append(f"Only the new version has {name}, so they were not compared.")
            elif why := _why_invalid(self.old.cells, name):
                notes.append(f"The old {name} are invalid, so they were not compared: {why}.")
            elif not _has(self.new, name):
                unjudged.append(f"only the old version has {name}, so they were not compared")
            else:
                try:
                    comparisons.append(self._compare_section(driver, name, notes))
                except ScenarioError as error:  # It is invalid, or too large to solve exactly.
                    unjudged.append(f"the {name} were not compared: {first_cause(error)}")
        names = changed_names(self.old.cells, self.new.cells)
        verdict = judge(comparisons, self.changes, limit, names)
        return verdict._replace(notes=notes, unjudged=verdict.unjudged + unjudged)

    def causes_in_cells(self, pairs: list[int]) -> list[SettingChange]:
        """The changed settings that the planner read for these pairs of cells."""
        changes = self._changes_unswept if self._as_written else self._changes_in_cells
        cells = (cell for pair in pairs for cell in self._cells(pair))
        return causes_among(changes, (cell.scenario.reads.of([cell.plan]) for cell in cells))

    def _harmless(
        self,
        driver: Driver,
        figures: Sequence[FigurePair],
        pairs: list[int],
        causes: list[SettingChange],
    ) -> list[SettingChange]:
        """The causes that change no figure, whether made alone or taken back alone."""
        if self._as_written or len(causes) < 2 or len(causes) * len(pairs) > _MOST_TRIED:
            return []
        numbers, harmless = [self._rows.joined.pairs[pair] for pair in pairs], []
        for cause in causes:
            if cause.old is None or cause.new is None:
                continue
            try:
                made = [_changed(self.old.cells, old, cause.path, cause.new) for old, _ in numbers]
                undone = [_changed(self.new.cells, n, cause.path, cause.old) for _, n in numbers]
                moves = _moves(driver, made + undone, figures)
            except ScenarioError:  # It is valid only together with another change.
                continue
            if (moves["change"].abs() <= TOLERANCE).all():
                harmless.append(cause)
        return harmless if len(harmless) < len(causes) else []

    def _cells(self, pair: int) -> tuple[Cell, Cell]:
        if self._as_written:
            return self._as_written[pair]
        old, new = self._rows.joined.pairs[pair]
        return self.old.cells[old], self.new.cells[new]

    def _without_added_axes(self) -> list[tuple[Cell, Cell]]:
        """Pair the cells when one version adds axes to the sweep, and no cell has a partner.

        That version is played without those axes, as it is written, so that something is compared.
        """
        old, new = self.old.cells, self.new.cells
        fewer, more = sorted((old, new), key=lambda cells: len(cells.columns))
        paths = {column.path.key: column.path for column in more.columns}
        if not {column.path.key for column in fewer.columns} < paths.keys():
            return []
        try:
            twins = [
                more.varied((paths[path.key], value) for path, value in fewer.changes(number))
                for number in range(len(fewer))
            ]
        except ScenarioError:  # Only its sweep gives some setting a value.
            return []
        rows, numbers = self._rows, [(number, number) for number in range(len(fewer))]
        went, came = ([], rows.joined.came) if fewer is old else (rows.joined.went, [])
        blank = {name: column.clear(len(fewer)) for name, column in rows.paired.items()}
        paired = blank | (rows.old if fewer is old else rows.new)
        self._rows = rows._replace(joined=Joined(numbers, went, came), paired=paired)
        return list(zip(*((fewer, twins) if fewer is old else (twins, fewer)), strict=True))

    def _compare_cells(self, driver: Driver) -> Comparison:
        if self._as_written:
            pairs = [(old.plan, new.plan) for old, new in self._as_written]
            figures = shared_figures(*map(figures_of, zip(*pairs, strict=True)))
        else:
            numbers = self._rows.joined.pairs
            pairs = [(self.old.plans[old], self.new.plans[new]) for old, new in numbers]
            figures = shared_figures(self.old.figures, self.new.figures)
        moves = _moves(driver, pairs, figures) if pairs else NO_MOVES
        unfinished = moves.filter(figure="unfinished")
        comparison = _cell_comparison(driver, self._rows, moves, self.old, self.new)._replace(
            causes=self.causes_in_cells,
            warnings=self.new.warnings(
                unfinished.select(unfinished=pl.max_horizontal("old", "new"))
            ),
            lost=_lost_figures(pairs) if pairs else [],
        )
        if all(pair.old == pair.new for pair in figures):
            return comparison._replace(harmless=partial(self._harmless, driver, figures))
        return comparison

    def _compare_section(self, driver: Driver, name: str, notes: list[str]) -> Comparison:
        """Play a section as its own command does, which is without the sweep."""
        both = _unswept(self.old.cells), _unswept(self.new.cells)
        if self.old.cells.axes or self.new.cells.axes:
            notes.append(f"The {name} were played without the sweep.")
        if name == "ratings":
            return compare_ratings(driver, *both, self._changes_unswept)
        old, new = (all_as_played(driver, variants_of(each, each.first, name)) for each in both)
        how = dict.fromkeys(str(version.each[0].levels) for version in (old, new))
        notes.append(f"The {name} were played {', and now '.join(how)}.")
        if sorted(old.opponents) != sorted(new.opponents):
            notes.append(f"The opponents of the {name} changed, and each version met its own.")
        return VariantPairs(driver, old, new).compared(name, self._changes_unswept)


def play_added(driver: Driver, sweep: Sweep) -> Verdict:
    """A scenario that has no old version, so that each of its cells is new."""
    values = {column.name: column for column in swept_columns(sweep.cells)}
    rows = Rows.of(Joined([], [], list(range(len(sweep.plans)))), {}, values)
    verdict = judge(
        [_cell_comparison(driver, rows, NO_MOVES, sweep, sweep)], [], None, ChangedNames()
    )
    notes = [f"Its {name} were not played." for name in SECTIONS if _has(sweep, name)]
    return verdict._replace(notes=notes, warnings=sweep.warnings(pl.DataFrame()))


def first_cause(error: ScenarioError) -> str:
    return str(error.problems[0]).rstrip(".")


def _why_invalid(cells: Cells, section: str) -> str | None:
    """What is wrong with a section, if anything. Such an old one can't fail the gate."""
    unswept = _unswept(cells)
    try:
        if section == "ratings":
            Encounters(unswept, unswept.first)
        else:
            variants_of(unswept, unswept.first, section)
    except ScenarioError as error:
        return first_cause(error)
    return None


def _has(sweep: Sweep, section: str) -> bool:
    return getattr(sweep.cells.first.scenario, section) is not None


def _unswept(cells: Cells) -> Cells:
    return Cells(cells.input["scenario"], cells.input["set"], swept=False) if cells.axes else cells


def _changed(cells: Cells, number: int, path: str, value: str) -> tuple[Plan, Plan]:
    """A cell's plan as it is, and with one more setting changed."""
    change = find_path(path, cells.tree), parse_value(value, path)
    return cells[number].plan, cells.varied([*cells.changes(number), change]).plan


def _lost_figures(pairs: Sequence[tuple[Plan, Plan]]) -> list[str]:
    """The figures that the old plans of these pairs have, and the new ones don't."""
    old, new = (
        [figure.name for figure in figures_of(plans)]
        + (["difficulty"] if has_chance(plans) else [])
        for plans in zip(*pairs, strict=True)
    )
    return [name for name in old if name not in new]


def _moves(
    driver: Driver, pairs: Sequence[tuple[Plan, Plan]], figures: Sequence[FigurePair]
) -> pl.DataFrame:
    """Each figure of each pair; and of an adventure's steps, those that really moved."""
    both, (olds, news) = contrast(driver, pairs, figures), zip(*pairs, strict=True)
    moves = [both.moves(figures)]
    if has_chance(olds) and has_chance(news):
        was, now = (
            Estimate(*difficulties(plans, [tallies]).to_numpy().astype(float).T)
            for plans, tallies in ((olds, both.old), (news, both.new))
        )
        move = {"cell": both.old.cells, **unpaired_move("difficulty", was, now, len(pairs))}
        moves.append(pl.DataFrame(move, nan_to_null=True).drop_nulls("change"))
    if all(isinstance(plan, Adventure) and plan.in_steps for plan in pairs[0]):
        old_steps = steps_table(both.old, Columns.of(olds))
        moves.append(step_moves(old_steps, steps_table(both.new, Columns.of(news))))
    return pl.concat(moves)


def contrast(
    driver: Driver, pairs: Sequence[tuple[Plan, Plan]], figures: Sequence[FigurePair]
) -> Contrast:
    """Play each pair of plans on the same dice."""
    options, plans = driver.options, at_own_levels(driver, [p for pair in pairs for p in pair])
    pairs = list(zip(plans[::2], plans[1::2], strict=True))
    if options.exact:
        sampler = Sampler(plans, options, lambda _: "this scenario")
        sampler.sample_until(driver, [1])
        tallies = [sampler.sums[number] for number in range(len(plans))]
        return Contrast.exact(tallies[::2], tallies[1::2], len(figures))
    totals = Totals(Contrasting(options.seed, figures), pairs)
    driver.play(totals, options.fixed_trials)
    paired = [totals.sums[number] for number in range(len(pairs))]
    return Contrast.sampled(paired, len(figures), options.fixed_trials)


def _cell_comparison(
    driver: Driver, rows: Rows, moves: pl.DataFrame, old: Sweep, new: Sweep
) -> Comparison:
    figure = headline(figure.name for figure in new.figures)
    went = _played_alone(driver, old, rows.joined.went, figure)
    came = _played_alone(driver, new, rows.joined.came, figure)
    scenario, plan = new.cells.first
    name = scenario.name or f"the {scenario.kind}"
    if scenario.kind == "fight" and isinstance(plan, Adventure):
        name = f"{side_text(plan.heroes)} against {side_text(plan.fights[0].foes)}"
    moves = moves.with_columns(**method_columns(driver.options))
    return rows.compared(moves, went, came, new.cells.labels, name)


def _played_alone(driver: Driver, sweep: Sweep, cells: list[int], figure: Figure) -> pl.DataFrame:
    """One figure of these cells, with its interval."""
    if not cells:
        return pl.DataFrame(schema=dict.fromkeys(column_names(figure.name), pl.Float64))
    sampler = Sampler(at_own_levels(driver, sweep.plans), driver.options, sweep.cells.describe)
    sampler.sample_until(driver, [driver.options.fixed_trials], cells=cells)
    blocks = (table.figures([figure]) for table in sampler.tables(cells))
    return pl.concat(pl.DataFrame(block, nan_to_null=True) for block in blocks)
