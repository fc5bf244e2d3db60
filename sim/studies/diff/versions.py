"""Play two versions of one scenario on the same dice: its cells, builds, parties and ratings."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from sim.analysis.figures import FIGURES, Figure, figures_of, headline
from sim.analysis.moves import Contrast, FigurePair
from sim.analysis.paired import Scores
from sim.engine.oracle.plan import Adventure
from sim.engine.plans import Plan
from sim.errors import ScenarioError
from sim.execution.jobs import Driver
from sim.execution.pairing import Scored, all_as_played, score
from sim.execution.sampler import Sampler
from sim.execution.session import method_columns
from sim.execution.totals import Totals
from sim.execution.work import Contrasting
from sim.scenario.cells import Cell, Cells
from sim.scenario.loading.reads import SettingsRead
from sim.scenario.planning.describe import side_text
from sim.scenario.planning.encounters import Encounters
from sim.scenario.planning.variants import Variants, variants_of
from sim.scenario.settings import SettingChange, changed_settings
from sim.scenario.syntax.names import fold
from sim.studies.diff.matchups import (
    MOVE,
    NO_MOVES,
    SECTIONS,
    Comparison,
    Joined,
    Rows,
    Verdict,
    join,
    join_cells,
    judge,
)
from sim.studies.diff.saved import compare_summaries, join_rows, nothing_to_compare
from sim.studies.ratings.rating import ratings
from sim.studies.sweep import Sweep

_OLD, _NEW = range(2)
_AT_ONCE = 50  # variants of one version. The work of pairing grows with the square of this.

Plans: TypeAlias = Sequence[Plan]  # of one variant, against each opponent
Row: TypeAlias = dict[str, Any]


class Versions:
    """An old and a new version of a scenario. Raises ScenarioError if they ask different things."""

    def __init__(self, old: Sweep, new: Sweep) -> None:
        if type(old.plans[0]) is not type(new.plans[0]):
            raise nothing_to_compare(old.kind, new.kind)
        self.old, self.new = old, new
        self.sections = [name for name in SECTIONS if _has(old, name) and _has(new, name)]
        self._rows = join_cells(old.cells, new.cells)
        self._as_written = [] if self._rows.joined.pairs else self._without_added_axes()
        self._in_cells = self._unswept = changed_settings(old.cells, new.cells)
        if (self.sections or self._as_written) and (old.cells.axes or new.cells.axes):
            self._unswept = changed_settings(_unswept(old.cells), _unswept(new.cells))
        self.changes = list(dict.fromkeys(self._in_cells + self._unswept))

    def play(self, driver: Driver, limit: float | None) -> Verdict:
        """Play every cell that either version has, and the sections that both have."""
        comparisons, notes, unjudged = [self._compare_cells(driver)], [], []
        for name in SECTIONS:
            if name in self.sections:
                try:
                    comparisons.append(self._compare_section(driver, name, notes))
                except ScenarioError as error:  # It is invalid, or too large to solve exactly.
                    unjudged.append(f"the {name} were not compared: {first_cause(error)}")
            elif _has(self.old, name) or _has(self.new, name):
                version = "new" if _has(self.new, name) else "old"
                notes.append(f"Only the {version} version has {name}, so they were not compared.")
        verdict = judge(comparisons, self.changes, limit)
        return verdict._replace(notes=notes, unjudged=verdict.unjudged + unjudged)

    def causes_in_cells(self, pairs: list[int]) -> list[SettingChange]:
        """The changed settings that the planner read for these pairs of cells."""
        changes = self._unswept if self._as_written else self._in_cells
        cells = (cell for pair in pairs for cell in self._cells(pair))
        return _touched(changes, (cell.scenario.reads.of([cell.plan]) for cell in cells))

    def _cells(self, pair: int) -> tuple[Cell, Cell]:
        if self._as_written:
            return self._as_written[pair]
        old, new = self._rows.joined.pairs[pair]
        return self.old.cells[old], self.new.cells[new]

    def _without_added_axes(self) -> list[tuple[Cell, Cell]]:
        """Pairs for when one version sweeps more paths, and never at the other's written value.

        Its own written values take the place of those axes, so that something is still compared.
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
        numbers = self._rows.joined.pairs
        pairs = [(old.plan, new.plan) for old, new in self._as_written]
        olds, news = (
            figures_of([pair[side] for pair in pairs]) if pairs else sweep.figures
            for side, sweep in enumerate((self.old, self.new))
        )
        pairs = pairs or [(self.old.plans[old], self.new.plans[new]) for old, new in numbers]
        by_name = {figure.name: figure for figure in olds}
        figures = [FigurePair(by_name[new.name], new) for new in news if new.name in by_name]
        moves = _contrast(driver, pairs, figures).moves(figures) if pairs else NO_MOVES
        unfinished = moves.filter(figure="unfinished").select(
            unfinished=pl.max_horizontal("old", "new")
        )
        comparison = _cell_comparison(driver, self._rows, moves, self.old, self.new)
        warnings = self.new.warnings(unfinished)
        return comparison._replace(causes=self.causes_in_cells, warnings=warnings)

    def _compare_section(self, driver: Driver, name: str, notes: list[str]) -> Comparison:
        """As its own command plays it, which is without the sweep."""
        both = [_unswept(sweep.cells) for sweep in (self.old, self.new)]
        if self.old.cells.axes or self.new.cells.axes:
            notes.append(f"The {name} were played without the sweep.")
        if name == "ratings":
            return _compare_ratings(driver, both, self._unswept)
        old, new = (all_as_played(driver, variants_of(each, each.first, name)) for each in both)
        if sorted(old.opponents) != sorted(new.opponents):
            notes.append(f"The opponents of the {name} changed, and each version met its own.")
        return _VariantPairs(driver, old, new).compared(name, self._unswept)


def play_added(driver: Driver, sweep: Sweep) -> Verdict:
    """A scenario that has no old version, so that each of its cells is new."""
    values = join_cells(sweep.cells, sweep.cells).new
    rows = Rows.of(Joined([], [], list(range(len(sweep.plans)))), {}, values)
    verdict = judge([_cell_comparison(driver, rows, NO_MOVES, sweep, sweep)], [], None)
    notes = [f"Its {name} were not played." for name in SECTIONS if _has(sweep, name)]
    return verdict._replace(notes=notes, warnings=sweep.warnings(pl.DataFrame()))


def first_cause(error: ScenarioError) -> str:
    return str(error.problems[0]).rstrip(".")


def _has(sweep: Sweep, section: str) -> bool:
    return getattr(sweep.cells.first.scenario, section) is not None


def _unswept(cells: Cells) -> Cells:
    return Cells(cells.input["scenario"], cells.input["set"], swept=False) if cells.axes else cells


def _touched(
    changes: list[SettingChange], reads: Iterable[SettingsRead], section: str | None = None
) -> list[SettingChange]:
    """The changes to settings that were read. Swept ones are equal in each pair, so are no cause."""
    others = SECTIONS.keys() - {section}
    candidates = [c for c in changes if not c.path.is_swept and c.path.steps[0] not in others]
    untouched = candidates
    for read in reads:
        if not (untouched := [each for each in untouched if not read.touches(each.path.steps)]):
            break
    return [change for change in candidates if change not in untouched]


def _contrast(
    driver: Driver, pairs: Sequence[tuple[Plan, Plan]], figures: Sequence[FigurePair]
) -> Contrast:
    options = driver.options
    if options.exact:
        plans = [plan for pair in pairs for plan in pair]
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
        columns = (figure.name + end for end in ("", "_lo", "_hi"))
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.Float64))
    sampler = Sampler(sweep.plans, driver.options, sweep.cells.describe)
    sampler.sample_until(driver, [driver.options.fixed_trials], cells=cells)
    blocks = (table.figures([figure]) for table in sampler.tables(cells))
    return pl.concat(pl.DataFrame(block, nan_to_null=True) for block in blocks)


def _compare_ratings(driver: Driver, both: list[Cells], changes: list[SettingChange]) -> Comparison:
    """Each version is rated as `sim ratings` does it, and their fair counts are compared."""
    options = driver.options._replace(out=None)
    rated = (ratings(options, cells.input["scenario"], set=cells.input["set"]) for cells in both)
    old = next(rated)
    new = next(rated) if changes else old
    rows = join_rows(old, new)
    found = compare_summaries(old, new, rows)

    def causes(pairs: list[int]) -> list[SettingChange]:
        fights = [(rows.paired["size"][pair], [rows.paired["monster"][pair]]) for pair in pairs]
        reads = []
        for cells in both:
            encounters = Encounters(cells, cells.first)
            reads.append(cells.first.scenario.reads.of([encounters.plan(*f) for f in fights]))
        return _touched(changes, reads, "ratings")

    names = pl.Series("rating", found.names, pl.String).gather(found.moves["cell"])
    table = found.moves.select(names, pl.exclude("cell"))
    return found._replace(kind="rating", tables={"ratings": table}, causes=causes)


class _VariantPairs:
    """The builds or the parties that two versions share, against the opponents that they share."""

    def __init__(self, driver: Driver, old: Variants, new: Variants) -> None:
        self._driver, self._versions, self._new = driver, (old, new), new
        self._pairs = join(*_variant_keys(old, new)).pairs
        self._opponents = join(old.opponents, new.opponents).pairs
        if len(old.opponents) == len(new.opponents) == 1:
            self._opponents = [(0, 0)]  # As for a fight whose foes were changed.
        self._matchups = list(product(self._pairs, self._opponents))
        self._ran_out_of_turns = False

    def compared(self, section: str, changes: list[SettingChange]) -> Comparison:
        """The section's own table has each variant's mean, as `compare` or `parties` gives it."""
        means, moves, new, kind = list[Row](), list[Row](), self._new, SECTIONS[section]
        for first in range(0, len(self._pairs), _AT_ONCE):
            mean, against = self._side_by_side(self._pairs[first : first + _AT_ONCE])
            means += self._moves(mean, among=len(self._pairs))
            by_opponent = [self._moves(scores, among=len(self._matchups)) for scores in against]
            moves += (row for rows in zip(*by_opponent, strict=True) for row in rows)
        lone = pl.DataFrame(
            [*self._lone(_OLD), *self._lone(_NEW)], {"matchup": pl.String(), **MOVE}
        )
        labels = new.labels
        table = pl.DataFrame(means, MOVE).with_columns(**method_columns(self._driver.options))
        table.insert_column(0, pl.Series(kind, [labels[n] for _, n in self._pairs], pl.String))
        unfinished = f"Some fights of the {section} are unfinished at rules.max_turns"
        return Comparison(
            kind,
            [_label(labels[pair[_NEW]], new, foes[_NEW]) for pair, foes in self._matchups],
            pl.DataFrame(moves, MOVE).with_row_index("cell").cast({"cell": pl.Int64}),
            lone,
            {section: table},
            lambda matchups: _touched(changes, map(partial(self._read, matchups), (0, 1)), section),
            [f"{unfinished}, and count as neither won nor lost."] if self._ran_out_of_turns else [],
        )

    def _read(self, matchups: list[int], side: int) -> SettingsRead:
        version, chosen = self._versions[side], (self._matchups[number] for number in matchups)
        plans = [version.each[pair[side]].plans[foes[side]] for pair, foes in chosen]
        return version.planner.scenario.reads.of(plans)

    def _side_by_side(self, pairs: list[tuple[int, int]]) -> tuple[Scores, Iterable[Scores]]:
        """Of the old variants and then the new: over all opponents, and against each shared one."""
        sides = [[v.each[pair[s]].plans for pair in pairs] for s, v in enumerate(self._versions)]
        against: Iterable[Scores] = ()
        if self._opponents:
            shared = [
                [plans[foes[side]] for foes in self._opponents]
                for side, variants in enumerate(sides)
                for plans in variants
            ]
            scored = self._score(shared, ranked=len(shared))
            against = scored.each()
            if all(len(version.opponents) == len(self._opponents) for version in self._versions):
                return scored.mean, against
        # Means over different opponents can't be scored together, so they count as independent.
        old, new = (self._score(variants).mean for variants in sides)
        variances = np.diag(np.concatenate([old.variances, new.variances]))
        return Scores(np.concatenate([old.means, new.means]), variances, new.trials), against

    def _moves(self, scores: Scores, among: int) -> list[Row]:
        rows, count, means = [], len(scores.means) // 2, scores.means
        for old, new in enumerate(range(count, 2 * count)):
            shown, judged = (scores.contrast({new: 1, old: -1}, n) for n in (None, among))
            row = {"figure": self._new.figure, "old": means[old], "new": means[new]}
            rows.append(row | shown.columns("change") | {"real": judged.low > 0 or judged.high < 0})
        return rows

    def _lone(self, side: int) -> Iterable[Row]:
        version, labels = self._versions[side], self._versions[side].labels
        shared = {(pair[side], foes[side]) for pair, foes in self._matchups}
        every = product(range(len(labels)), range(len(version.opponents)))
        lone = [matchup for matchup in every if matchup not in shared]
        for first in range(0, len(lone), _AT_ONCE):
            some = lone[first : first + _AT_ONCE]
            scores = self._score([[version.each[n].plans[foe]] for n, foe in some]).mean
            for (number, foe), value in zip(some, scores.means, strict=True):
                name = _label(labels[number], version, foe)
                yield {"matchup": name, "figure": version.figure, ("old", "new")[side]: value}

    def _score(self, variants: Sequence[Plans], ranked: int = 0) -> Scored:
        scored = score(self._driver, variants, FIGURES[self._new.figure], ranked)
        self._ran_out_of_turns |= bool(scored.warnings)
        return scored


def _label(variant: str, version: Variants, opponent: int) -> str:
    return f"{variant} v {version.opponents[opponent]}" if len(version.opponents) > 1 else variant


def _variant_keys(old: Variants, new: Variants) -> list[Sequence[Hashable]]:
    """A variant is known by its parts in any order, and by its hero if there are several."""
    one_hero = all(len({variant.hero for variant in v.each}) == 1 for v in (old, new))
    found: list[Sequence[Hashable]] = [
        [
            (one_hero or fold(variant.hero or ""), *sorted(map(fold, variant.name.split(" + "))))
            for variant in version.each
        ]
        for version in (old, new)
    ]
    distinct = all(len(set(keys)) == len(keys) for keys in found)
    return found if distinct else [old.labels, new.labels]
