"""The axes of a sweep, and the changes given by --set."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sim.errors import Place, Problem, ScenarioError, quoted
from sim.scenario.loading.paths import Change, SettingPath, find_path
from sim.scenario.schema.fields import DefinedNames, listed
from sim.scenario.schema.validation import validate
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.yaml_parser import parse_value
from sim.scenario.syntax.yaml_tree import Map, Text, adopt, place_of, placed

# From Python: a mapping of paths to values, a list of such mappings, or texts such as "PATH=1..5".
Assignments: TypeAlias = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]] | None

SIGNED = re.compile(r"\+[0-9]+ ?(?:d[0-9]*|dice|die)?", re.IGNORECASE)  # such as +1D
_ASSIGNMENT = re.compile(r"""((?:"[^"]*"|[^="])+)=(.*)""", re.DOTALL)


class SweptPath(NamedTuple):
    """A swept path, and its values as they were written, with ranges spelled out."""

    path: SettingPath
    values: Sequence[Any]


Axis: TypeAlias = list[SweptPath]  # The columns of one axis move in step.


def split_assignment(text: str, option: str) -> tuple[str, str]:
    """The two halves of NAME=VALUE, as typed for this option."""
    if not (found := _ASSIGNMENT.fullmatch(text)):
        raise ScenarioError.at(Place(option), f"expected NAME=VALUE, not {quoted(text)}")
    return found[1].strip(), found[2].strip()


def given(assignments: Assignments, option: str) -> list[Map]:
    """What was given for --set or --sweep, as a list of mappings from paths to values."""
    if isinstance(assignments, Mapping):
        assignments = [{path: value} for path, value in assignments.items()]
    if not isinstance(assignments, list | tuple):
        assignments = [] if assignments is None else [str(assignments)]
    axes = []
    for each in assignments:
        if isinstance(each, Mapping):
            axes.append(adopt(each, Place(option), limits.CELLS + limits.VALUES))
            continue
        path, text = split_assignment(str(each), option)
        value = parse_value(f"[{text}]" if option == "--sweep" else text, option)
        if option == "--sweep" and isinstance(value, list) and len(value) == 1:
            value = value[0]
        axes.append(Map({placed(Text(path), Place(option)): value}))
    return axes


def file_axes(sweep: Any) -> list[Any]:
    """A file's `sweep` as a list of axes. In a mapping, each path is an axis of its own."""
    if isinstance(sweep, dict):
        return [Map({path: values}) for path, values in sweep.items()]
    return list(listed(sweep))


def read_axes(written: Iterable[Any], tree: Map, problems: list[Problem]) -> list[Axis]:
    """The valid axes among those written. What is wrong with the others is added to `problems`."""
    axes = []
    for entries in written:
        if not isinstance(entries, dict):
            cause = f"expected paths and their values, not {scalars.described(entries)}"
            problems.append(Problem(cause, "sweep", place_of(entries)))
            continue
        axis = []
        for text, values in entries.items():
            try:
                path = find_path(text, tree)
                _refuse_thousands(values, path)
                axis.append(SweptPath(path, _expanded(values, path)))
            except ScenarioError as error:
                problems += error.problems
        if len({len(column.values) for column in axis}) > 1:
            lengths = " and ".join(f"{c.path.text} has {len(c.values)}" for c in axis)
            cause = f"linked paths need the same number of values, but {lengths}"
            problems.append(Problem(cause, "sweep", axis[0].path.place))
        elif axis:
            axes.append(axis)
    return axes


def _expanded(values: Any, path: SettingPath) -> list[Any]:
    """The values, with each range spelled out. In `expect`, a range is itself the value."""
    found: list[Any] = []
    for value in values if isinstance(values, list) else [values]:
        try:
            numbers = None if path.steps[0] == "expect" else scalars.whole_range(value)
        except ValueError as error:
            raise path.error(str(error)) from None
        if len(found) + len(numbers[: limits.CELLS + 1] if numbers else [value]) > limits.CELLS:
            raise path.error(f"this many values is over the limit of {limits.CELLS:,} cells")
        found += [placed(Text(n), place_of(value)) for n in numbers] if numbers else [value]
    if not found or values is None:
        raise path.error("there are no values to sweep")
    return found


def combined(
    from_file: list[Axis], from_options: list[Axis], pinned: list[SettingPath], most_cells: float
) -> list[Axis]:
    """All the axes. The file's sweep gives up any path that an option sweeps or sets."""
    taken = {c.path.key for axis in from_options for c in axis} | {path.key for path in pinned}
    left = ([column for column in axis if column.path.key not in taken] for axis in from_file)
    axes = [*filter(None, left), *from_options]
    seen = {path.key for path in pinned}
    for path in (column.path for axis in axes for column in axis):
        if path.key in seen:
            raise path.error("this path is swept or set twice")
        seen.add(path.key)
    if (cells := math.prod(len(axis[0].values) for axis in axes)) > most_cells:
        cause = f"{min(cells, 10**30):,} cells is over the limit of {most_cells:,}"
        raise ScenarioError.at(axes[-1][0].path.place, cause, "sweep")
    return axes


_NUMBERS = re.compile(r"[0-9]{1,20}(?:,[0-9]{1,20})+")
_THOUSANDS = re.compile(r"(?<![0-9])[1-9][0-9]{0,2}(?:,[0-9]{3}(?![0-9]))+")
_LARGEST_LIKELY = 10_000_000  # Nobody means 50,100,150 as one number.


def refuse_misleading(set: Sequence[Change], columns: Sequence[SweptPath], by_tag: bool) -> None:
    """Raises ScenarioError for a change that wouldn't do what it seems to.

    `by_tag` says whether the scenario has a selector such as {tagged: undead}.
    """
    for path, values in [*((path, [value]) for path, value in set), *columns]:
        signed = map(str, values) if path.steps[0] == "combatants" else ()
        if value := next(filter(SIGNED.fullmatch, signed), None):
            cause = f"{value} would replace the value, not add to it; write the new value itself"
            raise path.error(cause)
    for path, _ in columns if by_tag else ():
        if path.steps[0] == "combatants" and "tags" in path.steps[2:]:
            cause = "{tagged: ...} chooses once for all cells, so it wouldn't follow this sweep"
            raise path.error(f"{cause}; list the names in its place")


def _refuse_thousands(values: Any, path: SettingPath) -> None:
    """Raises ScenarioError if `1,500` among these swept values could be one number or two."""
    if isinstance(values, list):
        texts = list(_run_together(values))
    else:  # Outside brackets, 1,500 is one number. But 100,200 looks like a list without them.
        texts = [values] if re.fullmatch(r"[0-9]{3}(,[1-9][0-9]{2})+", str(values)) else []
    for numbers in (found for text in texts for found in _NUMBERS.findall(text)):
        if grouped := _ambiguous(numbers, path):
            one, several = grouped.replace(",", ""), grouped.replace(",", ", ")
            cause = (
                f"{quoted(grouped)} is ambiguous: write {one} for one value, "
                f"or [{several}] with a space for several"
            )
            raise ScenarioError.at(place_of(values) or path.place, cause, path.text)


def _run_together(items: list[Any]) -> Iterator[str]:
    """Each stretch of a list that was typed with no space after its commas."""
    stretch, next_at = list[str](), None
    for item in [*items, None]:
        place = place_of(item) if isinstance(item, str) else None
        if place is None or place != next_at:
            if len(stretch) > 1:
                yield ",".join(stretch)
            stretch = []
        if isinstance(item, str) and place is not None and place.column:
            stretch.append(item)
            next_at = place._replace(column=place.column + len(item) + 1)


def _ambiguous(numbers: str, path: SettingPath) -> str | None:
    """The part of these digits and commas that reads as thousands, if one does."""
    groups = numbers.split(",")
    padded = any(len(group) == 3 and group.startswith("0") for group in groups)
    as_list = list(map(int, groups))
    in_order = as_list in (sorted(as_list), sorted(as_list, reverse=True))
    for grouped in _THOUSANDS.findall(numbers):
        if padded or ((grouped == numbers or not in_order) and _is_likely(grouped, path)):
            return str(grouped)
    return None


def _is_likely(grouped: str, path: SettingPath) -> bool:
    """Whether the setting could be this number. `dice` can't be 1,100, so that is two values."""
    if int(grouped[:30].replace(",", "")) > _LARGEST_LIKELY:
        return False
    try:
        validate(path.kinds[-1], grouped.replace(",", ""), (), DefinedNames())
    except ScenarioError:
        return False
    return True
