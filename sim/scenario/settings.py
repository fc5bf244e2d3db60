"""The settings of a scenario by path, and those that differ between two versions of it."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from sim.scenario.cells import Cells
from sim.scenario.export import plain
from sim.scenario.loading.equality import (
    acts_in_order,
    added_up,
    is_side,
    members_in_order,
    setting_key,
    settings_in,
)
from sim.scenario.loading.paths import LISTS_OF_STEPS, SettingPath, steps_key
from sim.scenario.loading.resolving import Scenario
from sim.scenario.schema.fields import Section
from sim.scenario.schema.file import File
from sim.scenario.schema.powers import When
from sim.scenario.schema.validation import OnlyItem, Steps, path_text
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.yaml_tree import written

_CHANGE_NO_FIGURE = ("name", "labels", "expect")
_ORDER_IS_NO_SETTING = [("specialties",), ("combatants",), ("define",)]


class ChangedPath(str):
    """The path of a setting that changed, as users write it."""

    steps: Steps
    is_swept: bool  # in either version


class SettingChange(NamedTuple):
    """A setting as each version writes it, or None in the version that lacks it."""

    path: ChangedPath
    old: str | None
    new: str | None


class ChangedNames(NamedTuple):
    """The combatants and specialties that only one version defines."""

    went: tuple[str, ...] = ()
    came: tuple[str, ...] = ()


class _Swept(NamedTuple):
    """Stands in for the value of a swept setting."""

    steps: Steps
    text: str
    keys: list[Hashable]


def changed_settings(old: Cells, new: Cells) -> list[SettingChange]:
    """Every setting that differs. Those that only the new version has come last."""
    comparison = _Comparison(_swept(old), _swept(new))
    before, after = _sections(old.first.scenario), _sections(new.first.scenario)
    changes = [*comparison.parts(before, after, ()), *comparison.sweeps_not_met()]
    return sorted(changes, key=lambda change: change.old is None)


def changed_names(old: Cells, new: Cells) -> ChangedNames:
    before, after = (
        {fold(name): name for name in (*scenario.combatants, *scenario.specialties)}
        for scenario in (old.first.scenario, new.first.scenario)
    )
    went = tuple(name for key, name in before.items() if key not in after)
    return ChangedNames(went, tuple(name for key, name in after.items() if key not in before))


def value_at(scenario: Scenario, path: SettingPath) -> Hashable:
    """The `setting_key` of what the scenario has at this path. It is None if there is nothing."""
    value: Any = _sections(scenario)
    for step in path.key:
        if is_side(value) and isinstance(step, str):
            return setting_key(
                added_up([n for name, n in members_in_order(value) if fold(name) == step])
            )
        parts = dict(enumerate(value)) if isinstance(value, list) else _parts(value) or {}
        value = next((part for own, part in parts.items() if steps_key([own]) == (step,)), None)
    return setting_key(value)


def _sections(scenario: Scenario) -> dict[str, Any]:
    values = scenario._asdict() | {scenario.kind: scenario.question}
    wanted = (key for key in File.keys() if key not in _CHANGE_NO_FIGURE)  # noqa: SIM118
    return {key: values[key] for key in wanted if key in values}


def _swept(cells: Cells) -> dict[Steps, _Swept]:
    return {
        column.path.key: _Swept(
            column.path.steps,
            f"swept over {written(cells.column_values(column))}",
            cells.value_keys(column),
        )
        for column in cells.columns
        if column.path.steps[0] not in _CHANGE_NO_FIGURE
    }


class _Comparison:
    """Walks two versions together, down to the smallest settings that differ."""

    def __init__(self, old_sweep: dict[Steps, _Swept], new_sweep: dict[Steps, _Swept]) -> None:
        self._sweeps = old_sweep, new_sweep
        self._not_met = new_sweep | old_sweep

    def parts(self, old: dict[Any, Any], new: dict[Any, Any], at: Steps) -> Iterator[SettingChange]:
        before = {steps_key([step]): part for step, part in old.items()}
        after = {steps_key([step]): part for step, part in new.items()}
        for key, step in {steps_key([step]): step for step in (*old, *new)}.items():
            yield from self._changes(before.get(key), after.get(key), (*at, step))

    def sweeps_not_met(self) -> Iterator[SettingChange]:
        """Swept paths that the walk never reached, such as one face of the die."""
        for swept in list(self._not_met.values()):
            yield from self._changes(None, None, swept.steps)

    def _changes(self, old: Any, new: Any, at: Steps) -> Iterator[SettingChange]:
        key = steps_key(at)
        self._not_met.pop(key, None)
        path = ChangedPath(path_text(at))
        path.steps, path.is_swept = at, any(key in sweep for sweep in self._sweeps)
        old, new = self._sweeps[0].get(key, old), self._sweeps[1].get(key, new)
        before, after = _parts(old, only_given=new is None), _parts(new, only_given=old is None)
        if before is None or after is None or not (before or after):
            if _key(old) != _key(new):
                yield SettingChange(path, _text(old), _text(new))
            return
        if at not in _ORDER_IS_NO_SETTING and _reordered(old, new):
            yield SettingChange(path, _order_text(old), _order_text(new))
            if is_side(old):
                return
        if [*(before | after)] == [0] and at[-1] not in LISTS_OF_STEPS:
            yield from self._changes(before.get(0), after.get(0), (*at, OnlyItem()))
        else:
            yield from self.parts(before, after, at)


def _parts(value: Any, only_given: bool = False) -> dict[Any, Any] | None:
    """The settings within a value, by step. None if it is one setting."""
    if isinstance(value, When) and value.formula is not None:
        return None
    if isinstance(value, Section):
        parts = settings_in(value)
        return {key: parts[key] for key in parts if not only_given or key in value.given_keys()}
    if is_side(value):
        members = members_in_order(value)
        return {name: added_up([n for each, n in members if each == name]) for name, _ in members}
    if isinstance(value, list) and value and isinstance(value[0], Section):
        return dict(enumerate(value))
    if isinstance(value, dict):
        return {str(key): part for key, part in value.items()}
    return {} if value is None else None


def _reordered(old: Any, new: Any) -> bool:
    """Whether what both versions have stands in another order, where the order matters."""
    if is_side(old) and is_side(new):
        before, after = ([fold(name) for name, _ in members_in_order(s)] for s in (old, new))
        if len(set(before)) < len(before) or len(set(after)) < len(after):
            return setting_key(old) != setting_key(new)  # Totals alone don't describe these.
    elif isinstance(old, dict) and isinstance(new, dict) and acts_in_order(old):
        before, after = list(map(fold, old)), list(map(fold, new))
    else:
        return False
    shared = set(before) & set(after)
    return [name for name in before if name in shared] != [name for name in after if name in shared]


def _order_text(value: Any) -> str | None:
    return _text(value if is_side(value) else list(value))


def _key(value: Any) -> Any:
    return value.keys if isinstance(value, _Swept) else setting_key(value)


def _text(value: Any) -> str | None:
    if isinstance(value, _Swept):
        return value.text
    return None if value is None else written(plain(value))
