"""A scenario with its options applied: one cell, or one for each combination of a sweep."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sim.engine.plans import Plan
from sim.errors import Problem, ScenarioError
from sim.scenario.loading import axes as sweeps
from sim.scenario.loading.axes import Assignments
from sim.scenario.loading.includes import NAMED_SECTIONS, Source, open_document
from sim.scenario.loading.memo import Memo
from sim.scenario.loading.paths import SettingPath, changed, find_path
from sim.scenario.loading.resolving import Resolver, Scenario, attempt
from sim.scenario.planning.planner import Planner
from sim.scenario.schema.validation import validate
from sim.scenario.syntax.yaml_tree import Map, placed, written

Change = tuple[SettingPath, Any]


class Cell(NamedTuple):
    scenario: Scenario
    plan: Plan


class Cells:
    def __init__(
        self, source: Source, set: Assignments = None, sweep: Assignments = None, swept: bool = True
    ) -> None:
        """Without `swept`, the file's sweep is ignored."""
        document = open_document(source)
        self.stem, self.tree = document.stem, document.tree
        self.memo, self._problems = Memo(), list(document.problems)
        self._resolver = Resolver(self.memo)
        given = {"set": sweeps.given(set, "--set"), "sweep": sweeps.given(sweep, "--sweep")}
        self.input: dict[str, Any] = {"scenario": document.tree, **given}  # enough to rebuild this
        ignored = self.tree.get("sweep") and not swept
        self.notes = ["This command ignores the file's sweep."] if ignored else []
        self._set = [change for entries in given["set"] for change in self._apply(entries)]
        from_file = sweeps.file_axes(self.tree.get("sweep")) * swept
        self.axes = sweeps.combined(
            sweeps.read_axes(from_file, self.tree, self._problems),
            sweeps.read_axes(given["sweep"], self.tree, self._problems),
            [path for path, _ in self._set],
        )
        self.columns = [column for axis in self.axes for column in axis]
        self.first = self[0]
        self.notes += self._plus_signs()
        if self._set and swept and not self.axes:  # Other cells, or builds, may use the change.
            self.notes += self._idle_set(document.tree)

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
        """The last axis varies fastest."""
        changes: list[Change] = []
        for axis in reversed(self.axes):
            number, index = divmod(number, len(axis[0].values))
            changes[:0] = [(column.path, column.values[index]) for column in axis]
        return changes

    def describe(self, number: int) -> str:
        if not self.axes:
            return f"this {self.first.scenario.kind}"
        settings = (f"{path.text}={written(value)}" for path, value in self.changes(number))
        return f"cell {number} ({', '.join(settings)})"

    def sets(self, *steps: str) -> bool:
        """Whether --set changes this entry, or a part of it."""
        return any(path.steps[: len(steps)] == steps for path, _ in self._set)

    def varied(self, changes: Iterable[Change]) -> Cell:
        """The scenario with further changes. A change to a whole never undoes one to its parts."""
        tree, changes = self.tree, list(changes)
        changes += [(p, v) for p, v in self._set if any(_within(p, other) for other, _ in changes)]
        changes.sort(key=lambda change: len(change[0].steps))
        for change in changes[:-1]:  # Neighbouring cells differ in the last alone.
            tree = self.memo(self._changed, tree, *change)
        if changes:
            tree = self._changed(tree, *changes[-1])
        return self._cell(tree)

    def column_values(self, column: sweeps.Column) -> list[Any]:
        """As the schema reads them: all numbers, all flags, or else all text."""
        known, values = self.first.scenario.known, []
        for raw in column.values:
            value = attempt(validate, column.path.kinds[-1], raw, (), known).value
            values.append(value if isinstance(value, int | str) else written(raw))
        return values if len(set(map(type, values))) == 1 else list(map(written, values))

    def _cell(self, tree: Map) -> Cell:
        problems = list(self._problems)
        scenario = self._resolver.resolve(tree, problems)
        return Cell(scenario, Planner(scenario, self.memo, problems).plan())

    def _plus_signs(self) -> Iterator[str]:
        """+1D reads like one die more, as it is in a specialty."""
        for path, value in [*self._set, *((c.path, c.values[-1]) for c in self.columns)]:
            if path.steps[0] == "combatants" and str(value).startswith("+"):
                yield f"{path.text}={value} replaces the value; it doesn't add to it."

    def _idle_set(self, as_written: Map) -> Iterator[str]:
        before, now = attempt(self._cell, as_written).value, self.first
        if before and before.plan == now.plan:
            parts = ("rules", *NAMED_SECTIONS)
            if any(getattr(before.scenario, p) != getattr(now.scenario, p) for p in parts):
                yield f"--set changes nothing in this {now.scenario.kind}."

    def _apply(self, entries: Map) -> Iterator[Change]:
        for text, value in entries.items():
            try:
                path = find_path(text, self.tree)
                self.tree = self._changed(self.tree, path, value)
                yield path, value
            except ScenarioError as error:
                self._problems += error.problems

    def _changed(self, tree: Map, path: SettingPath, value: Any) -> Map:
        """Cells that make the same change to the same entry get the very same object."""
        section, copy = path.steps[0], placed(Map(tree), tree.place)
        if section in NAMED_SECTIONS and len(path.steps) > 2:
            entry = self.memo(changed, tree[section].get(path.steps[1]), path, value, 2)
            copy[section] = Map(tree[section])
            copy[section][path.steps[1]] = entry
        else:
            copy[section] = self.memo(changed, tree.get(section), path, value, 1)
        if section in (*NAMED_SECTIONS, "rules") and len(path.steps) == 1:
            raise path.error(f"change one entry at a time, as in {section}.NAME")
        result: Map = copy
        return result

    def _in_cell(self, problem: Problem, number: int) -> Problem:
        """Name the cell, unless the file has this problem without its sweep too."""
        if not self.axes or problem in attempt(self.varied, []).problems:
            return problem
        joint = " In" if problem.cause.endswith("?") else ", in"
        return problem._replace(cause=f"{problem.cause}{joint} {self.describe(number)}")


def _within(path: SettingPath, whole: SettingPath) -> bool:
    return len(path.steps) > len(whole.steps) and path.key[: len(whole.steps)] == whole.key
