"""A scenario with its options applied: one cell, or one for each combination of a sweep."""

import math
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

from sim.engine.plans import Plan
from sim.errors import Problem, ScenarioError
from sim.scenario.loading import axes as sweeps
from sim.scenario.loading.axes import Assignments, SweptPath
from sim.scenario.loading.equality import setting_key
from sim.scenario.loading.includes import Document, Source, open_document
from sim.scenario.loading.inheritance import inherited_combatants
from sim.scenario.loading.paths import Change, Memo, SettingPath, changed, changed_tree, find_path
from sim.scenario.loading.resolving import Resolver, Scenario, attempt
from sim.scenario.loading.selectors import Selectors
from sim.scenario.loading.table_rows import without_faulty_rows
from sim.scenario.planning.lint import warnings_about_changes
from sim.scenario.planning.planner import Planner
from sim.scenario.schema.file import SHARED_SECTIONS
from sim.scenario.schema.validation import problem_in, validate
from sim.scenario.syntax import limits
from sim.scenario.syntax.yaml_tree import Map, written


class Cell(NamedTuple):
    """One combination of a sweep's values: its settings, and the plan that the engine plays."""

    scenario: Scenario
    plan: Plan


class Cells:
    """The cells of a scenario, by number. The first is loaded at once, and others on demand.

    `notes` holds warnings for the user. `input` is enough to make the same cells without any file.
    """

    def __init__(
        self,
        source: Source,
        set: Assignments = None,
        sweep: Assignments = None,
        swept: bool = True,
        most_cells: float = limits.CELLS,
    ) -> None:
        """If `swept` is false, the file's sweep is ignored."""
        document = open_document(source)
        self.stem, self.files = document.stem, list(document.files)
        self.memo, self._problems = Memo(), list(document.problems)
        self._resolver = Resolver(self.memo)
        given = {"set": sweeps.given(set, "--set"), "sweep": sweeps.given(sweep, "--sweep")}
        selectors = self._selectors(document, given["set"])
        as_written = selectors.in_scenario(document.tree)
        given = {key: list(map(selectors.replace, entries)) for key, entries in given.items()}
        as_written = without_faulty_rows(
            document._replace(tree=as_written),
            given,
            selectors.used_tags,
            lambda draft: attempt(Cells, draft, *given.values(), swept, most_cells).problems,
        )
        self.input: dict[str, Any] = {"scenario": as_written, **given}
        self.tree, self._set = self._with_set(as_written, given["set"], self._problems)
        from_file = sweeps.file_axes(self.tree.get("sweep")) if swept else []
        self.axes = sweeps.combined(
            sweeps.read_axes(from_file, self.tree, self._problems),
            sweeps.read_axes(given["sweep"], self.tree, self._problems),
            [path for path, _ in self._set],
            most_cells,
        )
        self.columns = [column for axis in self.axes for column in axis]
        sweeps.refuse_misleading(self._set, self.columns, selectors.used_tags)
        self.first = self[0]
        self.labels = self._labels()
        self.notes = [
            *document.warnings,
            *warnings_about_changes(self._set, self.columns),
        ]
        if self.tree.get("sweep") and not swept:
            self.notes.insert(0, "This command ignores the file's sweep.")
        if self._set and swept and not self.axes:  # Other cells, or builds, may use the change.
            self.notes += self._idle_set(as_written)

    def __len__(self) -> int:
        return math.prod(len(axis[0].values) for axis in self.axes)

    def __iter__(self) -> Iterator[Cell]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, number: int) -> Cell:
        changes = self.changes(number)
        try:
            return self.varied(changes)
        except ScenarioError as error:
            raise ScenarioError(*(self._in_cell(p, number) for p in error.problems)) from None

    def changes(self, number: int) -> list[Change]:
        """Each swept path with its value in this cell. The last axis varies fastest."""
        changes: list[Change] = []
        for axis in reversed(self.axes):
            number, index = divmod(number, len(axis[0].values))
            changes[:0] = [(column.path, column.values[index]) for column in axis]
        return changes

    def describe(self, number: int) -> str:
        """The cell as a message names it: `cell 3 (pool.roll=4)`, or `this fight`."""
        if not self.axes:
            return f"this {self.first.scenario.kind}"
        settings = (f"{path.text}={written(value)}" for path, value in self.changes(number))
        return f"cell {number} ({', '.join(settings)})"

    def sets(self, *steps: str) -> bool:
        """Whether --set changes this entry, or a part of it."""
        return any(path.steps[: len(steps)] == steps for path, _ in self._set)

    def varied(self, changes: Iterable[Change]) -> Cell:
        """The scenario with further changes. Wholes go first, so changes to their parts stay."""
        tree, changes = self.tree, list(changes)
        if self._set:
            changes += [part for whole, _ in changes for part in self._set_within(whole)]
        changes.sort(key=lambda change: len(change[0].steps))
        for change in changes[:-1]:  # Neighbouring cells differ only in the last change.
            tree = self.memo(changed_tree, tree, *change, self.memo)
        if changes:
            tree = changed_tree(tree, *changes[-1], self.memo)
        return self._cell(tree)

    def column_values(self, column: SweptPath) -> list[Any]:
        """A column's values for a table: all numbers, all flags, or else all text."""
        values = [
            value if isinstance(value, int | str) else written(raw)
            for raw, value in self._validated(column)
        ]
        return values if len(set(map(type, values))) == 1 else list(map(written, values))

    def value_keys(self, column: SweptPath) -> list[Hashable]:
        """For each of a column's values, a key that is equal only for the same setting."""
        return [
            setting_key(written(raw) if value is None else value)
            for raw, value in self._validated(column)
        ]

    def _validated(self, column: SweptPath) -> Iterator[tuple[Any, Any]]:
        """Each value with what --set puts inside it: as written, and as the schema reads it."""
        path, known = column.path, self.first.scenario.known
        parts = self._set_within(path)
        for raw in column.values:
            for part, value in parts:
                with suppress(ScenarioError):  # Loading the cell reports it.
                    raw = changed(raw, part, value, len(path.steps))
            value = attempt(validate, path.kinds[-1], raw, (), known).value
            yield _briefly(raw) if parts else raw, value

    def _set_within(self, whole: SettingPath) -> list[Change]:
        return [change for change in self._set if change[0].lies_within(whole)]

    def _cell(self, tree: Map) -> Cell:
        problems = list(self._problems)
        scenario = self._resolver.resolve(tree, problems)
        return Cell(scenario, Planner(scenario, self.memo, problems).plan())

    def _selectors(self, document: Document, set: list[Map]) -> Selectors:
        """Selectors choose by the tags as they are after --set, whose faults are reported later."""
        tree, _ = self._with_set(document.tree, set, [])
        inherited = self.memo(inherited_combatants, tree["combatants"], self.memo)
        return Selectors(inherited.sections["combatants"], document.files)

    def _with_set(
        self, tree: Map, set: list[Map], problems: list[Problem]
    ) -> tuple[Map, list[Change]]:
        """The tree after --set, and the changes that no later change has replaced."""
        changes: list[Change] = []
        for text, value in (entry for entries in set for entry in entries.items()):
            try:
                path = find_path(text, tree)
                tree = changed_tree(tree, path, value, self.memo)
            except ScenarioError as error:
                problems += error.problems
                continue
            changes = [change for change in changes if not change[0].lies_within(path)]
            changes.append((path, value))
        return tree, changes

    def _labels(self) -> dict[str, str]:
        """The designer's name for each swept path that has one, by the column's name."""
        by_path = {}
        for text, label in self.first.scenario.labels.items():
            try:
                by_path[find_path(text, self.tree).key] = label
            except ScenarioError as error:
                cause = error.problems[0].cause
                raise ScenarioError(problem_in(self.tree, (), ["labels", text], cause)) from None
        return {c.path.text: by_path[c.path.key] for c in self.columns if c.path.key in by_path}

    def _idle_set(self, as_written: Map) -> Iterator[str]:
        """Warn if --set changed a definition that the question doesn't use."""
        before, now = attempt(self._cell, as_written).value, self.first
        if before and before.plan == now.plan:
            definitions = attrgetter(*SHARED_SECTIONS)
            if definitions(before.scenario) != definitions(now.scenario):
                yield f"--set changes nothing in this {now.scenario.kind}."

    def _in_cell(self, problem: Problem, number: int) -> Problem:
        """Name the cell, unless the file has this problem without its sweep too."""
        if not self.axes or problem in attempt(self.varied, []).problems:
            return problem
        joint = " In" if problem.cause.endswith("?") else ", in"
        return problem._replace(cause=f"{problem.cause}{joint} {self.describe(number)}")


def _briefly(value: Any) -> Any:
    """A side that a path has added to, as one mapping if no name comes twice."""
    if not isinstance(value, list) or not all(isinstance(counts, dict) for counts in value):
        return value
    merged = {name: count for counts in value for name, count in counts.items()}
    is_counts = all(str(count).isdecimal() for count in merged.values())
    return merged if is_counts and len(merged) == sum(map(len, value)) else value
