"""The controls of a scenario, found from the schema, in groups that the page can draw."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, get_args, get_origin

from sim.scenario.cells import Cell, Cells
from sim.scenario.export import plain
from sim.scenario.loading.paths import steps_key
from sim.scenario.schema.fields import Reads, Section, bare_type
from sim.scenario.schema.file import NAMED_SECTIONS, SHARED_SECTIONS, File
from sim.scenario.schema.rosters import Side
from sim.scenario.schema.validation import OnlyItem, Steps, path_text
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.yaml_tree import to_yaml_line, written
from sim.web.changes import first_cell, texts_in

Knob = dict[str, Any]  # as the page draws it

_TRIED, _UNUSED = "Tried by the sweep or a study", "Not in play here"
# In the order that they are shown.
_HEADINGS = (
    "Question",
    "Combatants",
    "Personae",
    "Steps",
    "Rules",
    "Settings",
    _TRIED,
    _UNUSED,
)
_TITLES = {"rules": "House rules", "play": "Level of play"}  # Other sections go by their keys.
_NOT_KNOBS = ("name", "notes", "like", "tags")
_ALWAYS_SHOWN = (("combatants", "armor"), ("combatants", "specialties"))  # even at their defaults
_OPEN_AT_FIRST = 4  # groups
_AXIS_LENGTH = 5


class _Part(NamedTuple):
    """A part of a scenario that is one group of knobs."""

    heading: str
    title: str
    at: Steps
    kind: Any
    value: Any

    def knobs(self) -> list[Knob]:
        found = _knobs(self.kind, self.value, self.at, len(self.at))
        return sorted(found, key=lambda knob: not knob["main"])


def groups(cells: Cells, saved: Cell | None, opened: Collection[str] | None) -> list[Knob]:
    """Every group of knobs. Only those that are open have their knobs, as there may be hundreds."""
    parts = sorted(_parts(first_cell(cells)), key=lambda part: _HEADINGS.index(part.heading))
    before = {part.at: part for part in _parts(saved)} if saved else {}
    swept, found = {column.path.key for column in cells.columns}, []
    for number, part in enumerate(parts):
        was = before.get(part.at, part._replace(value=None))
        group: Knob = {"id": path_text(part.at), "heading": part.heading, "title": part.title}
        group["is_unused"] = part.heading == _UNUSED
        group["changed"] = saved is not None and was.value != part.value
        if number < _OPEN_AT_FIRST if opened is None else group["id"] in opened:
            values = {knob["path"]: knob["value"] for knob in was.knobs()}
            group["knobs"] = part.knobs()
            for knob in group["knobs"]:
                knob["swept"] = steps_key(knob.pop("steps")) in swept
                if values.get(knob["path"], knob["value"]) != knob["value"]:
                    knob |= {"saved": values[knob["path"]], "main": True}
        found.append(group)
    return found


def _parts(cell: Cell) -> Iterator[_Part]:
    scenario = cell.scenario
    yield from _question_parts(scenario.question, f"The {scenario.kind}", (scenario.kind,))
    read = scenario.reads.of([cell.plan])
    tried = {
        fold(text)
        for key in scenario.tree
        if key not in SHARED_SECTIONS
        for text in texts_in(scenario.tree[key])
    }
    tried |= {
        fold(each) for name, own in scenario.classes.items() if fold(name) in tried for each in own
    }
    # Those that the question names come first, in its order, however large the bestiary is.
    in_question = dict.fromkeys(map(fold, texts_in(scenario.tree[scenario.kind])))
    named = {name: place for place, name in enumerate(in_question)}
    for section in NAMED_SECTIONS:
        kind = get_args(File.keys()[section].annotation)[1]
        heading = section.capitalize() if section.capitalize() in _HEADINGS else "Rules"
        entries = getattr(scenario, section)
        for name in sorted(entries, key=lambda name: named.get(fold(name), len(named))):
            # Everybody's counters are read, but only the dice of those who take part.
            probe = (section, name, "dice") if section == "combatants" else (section, name)
            takes_part = section != "classes" and read.touches(probe)
            otherwise = _TRIED if fold(name) in tried else _UNUSED
            own_heading = heading if takes_part else otherwise
            yield _Part(own_heading, name, (section, name), kind, entries[name])
    for key in File.keys():  # noqa: SIM118
        value = getattr(scenario, key, None)
        if isinstance(value, Section) and (key != "rules" or read.touches((key,))):
            title = _TITLES.get(key, key.capitalize())
            yield _Part("Settings", title, (key,), type(value), value)


def _question_parts(section: Section, title: str, at: Steps, number: str = "") -> list[_Part]:
    """The parts of a question or a step: itself, each step in it, and a question's own sections."""
    parts, own = list[_Part](), section
    for key, value in section.by_key().items():
        items = enumerate(value) if isinstance(value, list) else ()
        for nth, (step, item) in enumerate(value.items() if isinstance(value, dict) else items, 1):
            if isinstance(item, Section) and "steps" in item.keys():  # noqa: SIM118
                inner = f"{number}.{nth}" if number else str(nth)
                name = f"{inner}{'' if number else '.'} {getattr(item, 'name', None) or 'Step'}"
                name += f" (on {step})" if isinstance(value, dict) else ""  # a table's row
                parts += _question_parts(item, name, (*at, key, step), inner)
            elif isinstance(item, Section) and not number:
                parts.append(_Part("Rules", str(step), (*at, key, step), type(item), item))
        if isinstance(value, Section) and not number:
            parts.append(_Part("Question", key.capitalize(), (*at, key), type(value), value))
        if any(part.at[len(at)] == key for part in parts):
            own = own.model_copy(update={key: None})
    return [_Part("Steps" if number else "Question", title, at, type(own), own), *parts]


def _knobs(
    kind: Any, value: Any, at: Steps, depth: int, about: str | None = None, given: bool = True
) -> Iterator[Knob]:
    """The knobs within a value of this type. `depth` is the length of its group's path."""
    bare, reads = bare_type(kind), _reader(kind)
    label = " ".join(path_text([step]) for step in at[depth:] if step != "with")
    is_main = given or at[0] in _TITLES or "tactics" in at or (at[0], *at[2:]) in _ALWAYS_SHOWN
    knob = {"steps": at, "path": path_text(at), "about": about, "main": is_main}
    knob["label"] = " ".join(label.replace("_", " ").split()) or "value"
    if value is not None and bare == bare_type(Side):
        yield from _side(value, at, knob)
    elif isinstance(plain(value), str) and isinstance(value, Section):  # a formula
        yield knob | _text(plain(value))
    elif isinstance(value, Section):
        keys, written_keys = type(value).keys(), value.given_keys()
        if "with" in written_keys:  # Its blanks are its knobs, and its other keys follow from them.
            written_keys = {"with"}
        for key, item in value.by_key().items():
            if key not in _NOT_KNOBS:
                how = (keys[key].description, given and key in written_keys)
                yield from _knobs(keys[key].rebuild_annotation(), item, (*at, key), depth, *how)
    elif reads is not None and isinstance(value, int | float | str | None):
        yield knob | _control(reads, value)
    elif kind is Any and re.fullmatch("-?[0-9]{1,6}", written(value)):  # a blank's value
        yield knob | _number(int(value), min(int(value), 0), None)
    elif kind is Any and isinstance(value, str):
        yield knob | _text(value)
    elif get_origin(bare) is dict and value:
        for key, item in value.items():
            for inner in _knobs(get_args(bare)[1], item, (*at, str(key)), depth, about, given):
                yield inner | {"main": inner["main"] and given}
    elif get_origin(bare) is list and value is not None:
        item_kind = get_args(bare)[0]
        if (item_reads := _reader(item_kind)) and item_reads.names:
            axis = _axis(value[:count] for count in range(len(value) + 1))
            yield knob | {"kind": "names", "names": item_reads.names, "value": value, "axis": axis}
        for number, item in enumerate(value):
            if isinstance(item, Section):
                step = OnlyItem() if len(value) == 1 else number
                yield from _knobs(item_kind, item, (*at, step), depth, about, given)


def _side(members: list[dict[str, int | str]], at: Steps, knob: Knob) -> Iterator[Knob]:
    """A count for each of its combatants, and a list from which to add another."""
    counts = dict[str, list[int | str]]()
    for name, count in (pair for member in members for pair in member.items()):
        counts.setdefault(name, []).append(count)
    for name, own_counts in counts.items():
        numbers = [count for count in own_counts if isinstance(count, int)]
        formula = " + ".join(map(str, own_counts))
        control = _number(sum(numbers), 0, None) if numbers == own_counts else _text(formula)
        own = {"steps": (*at, name), "path": path_text((*at, name)), "about": "How many."}
        yield knob | own | {"label": f"{knob['label']}: {name}"} | control
    yield knob | {"kind": "side", "names": "combatant", "value": None, "members": list(counts)}


def _reader(kind: Any) -> Reads | None:
    """The marker that says how a scalar of this type is read. A list or a section has none."""
    if get_origin(bare_type(kind)) in (list, dict):
        return next((m for m in getattr(kind, "__metadata__", ()) if isinstance(m, Reads)), None)
    found = (part if isinstance(part, Reads) else _reader(part) for part in get_args(kind))
    return next(filter(None, found), None)


def _control(reads: Reads, value: Any) -> Knob:
    forms = list(_forms(reads.schema))
    words = [word for form in forms for word in form.get("enum", ())]
    numbers = next((form for form in forms if "minimum" in form), None)
    if {"type": "boolean"} in forms:
        return {"kind": "flag", "value": bool(value), "axis": "false, true"}
    if words or reads.names:
        few = range(numbers["minimum"], numbers["minimum"] + _AXIS_LENGTH) if numbers else ()
        choices = [*words, *map(str, few)]
        # The page adds the scenario's own names, to the choices and to the axis.
        return {"kind": "choice", "value": written(value), "choices": choices, "names": reads.names}
    if numbers and isinstance(value, int | None):
        if "boolean" in numbers["type"]:  # a condition, which is far more often a formula
            return _text(value) | {"axis": "false, true"}
        return _number(value, numbers["minimum"], numbers["maximum"])
    return _text(value)


def _forms(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each way in which a JSON Schema lets a value be written."""
    if "anyOf" not in schema:
        yield schema
    for form in schema.get("anyOf", ()):
        yield from _forms(form)


def _text(value: Any) -> Knob:
    return {"kind": "text", "value": written(value), "axis": _axis([written(value)])}


def _number(value: int | None, low: int, high: int | None) -> Knob:
    """Its axis lies around the value. If the value is positive, the whole axis is too."""
    first = max((value or 0) - _AXIS_LENGTH // 2, low, 1 if value and value > 0 else low)
    last = first + _AXIS_LENGTH - 1
    axis = f"{first}..{last if high is None else min(last, high)}"
    return {"kind": "number", "value": value, "min": low, "max": high, "axis": axis}


def _axis(values: Any) -> str:
    return ", ".join(map(to_yaml_line, values))
