"""`like` and `with`: a combatant, a specialty or a status that starts from another.

A specialty or a status may leave blanks, such as `$wounds`, and give each a value under `with`.
One that is `like` it can give them other values:

    breath: {with: {wounds: 2, kind: fire}, trigger: action, deals: $kind, wound: $wounds, ...}
    frost_breath: {like: breath, with: {wounds: 3, kind: cold}}
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from sim.errors import Problem, ScenarioError, quoted, suggestion
from sim.scenario.loading.paths import Memo, Patch
from sim.scenario.schema.definitions import Combatant
from sim.scenario.schema.fields import Section, listed
from sim.scenario.schema.groups import Group, Status
from sim.scenario.schema.validation import problem_in
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold, match
from sim.scenario.syntax.scalars import described
from sim.scenario.syntax.yaml_tree import Items, Map, Text, place_of, placed, value_of

Entry: TypeAlias = tuple[str, str]  # a section, and a name in it

BROKEN = Map()  # stands for an entry whose problem has been reported

_BLANK = re.compile(r"\$([^\W\d]\w*)")
_WHAT = {"specialties": "specialty", "statuses": "status"}


class Inherited(NamedTuple):
    """Some sections after `like`."""

    sections: dict[str, Map]
    parents: dict[Entry, list[Entry]]
    problems: tuple[Problem, ...]


def parent_of(raw: Any) -> str | None:
    like = Combatant.tidy(raw).get("like") if isinstance(raw, dict) else None
    return like if isinstance(like, str) else None


def inherit(child: Any, parent: Any, kind: type[Section] = Combatant) -> Any:
    """The child's keys replace the parent's. One that it gives without a value is reset."""
    base = kind.tidy(parent)
    if not isinstance(base, dict) or not isinstance(child, dict):
        return child
    own = {key: _patched(value, base.get(key)) for key, value in kind.tidy(child).items()}
    given = {match(key, kind.keys()) for key in child}
    return placed(Map({k: v for k, v in base.items() if k not in given} | own), place_of(child))


def _patched(value: Any, inherited: Any) -> Any:
    """The child's value replaces the inherited one, unless it is a Patch, which changes a part."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], Patch):
        first, *others = listed(inherited) or [None]
        return Items([value[0].over(first), *others])
    return value.over(inherited) if isinstance(value, Patch) else value


def inherited_combatants(combatants: Map, memo: Memo) -> Inherited:
    """The combatants after `like`. One that names nobody is left for validation to report."""
    done, parents, problems = Map(), dict[Entry, list[Entry]](), []
    by_fold = {fold(name): name for name in combatants}
    for name in combatants:
        line = [name]
        while (parent := memo(parent_of, combatants[line[-1]])) and line[-1] not in done:
            if (parent := by_fold.get(fold(parent)) or match(parent, combatants)) is None:
                break
            if parent in line:
                at, cause = ("combatants", line[-1]), _cycle(line, parent)
                problems.append(problem_in(combatants[line[-1]], at, ["like"], cause))
                break
            parents["combatants", line[-1]] = [("combatants", parent)]
            line.append(parent)
        raw = done.setdefault(line[-1], combatants[line[-1]])
        for child in reversed(line[:-1]):
            raw = done[child] = memo(inherit, combatants[child], raw)
    in_order = Map({name: done[name] for name in combatants})
    return Inherited({"combatants": in_order}, parents, tuple(problems))


def _cycle(line: list[str], again: str) -> str:
    hint = "; give this one a name of its own" if line[-1] == again else ""
    return "a cycle of like: " + " -> ".join([*line[line.index(again) :], again]) + hint


def inherited_rules(specialties: Map, statuses: Map, memo: Memo) -> Inherited:
    """The specialties and statuses, with their blanks filled in. One with a problem is BROKEN."""
    rules = _Rules({"specialties": specialties, "statuses": statuses}, memo)
    done, problems = {section: Map() for section in _WHAT}, list[Problem]()
    for section, entries in rules.written.items():
        for name in entries:
            try:
                done[section][name] = memo(_filled_in, rules.unfilled((section, name), []))
            except ScenarioError as error:
                done[section][name] = BROKEN
                problems += error.problems
    return Inherited(done, rules.parents, tuple(problems))


class _Rules:
    """Follows `like` among the specialties and statuses."""

    def __init__(self, written: dict[str, Map], memo: Memo) -> None:
        self.written, self.memo = written, memo
        self.parents: dict[Entry, list[Entry]] = {}
        self._done: dict[Entry, Any] = {}

    def unfilled(self, entry: Entry, heirs: list[Entry]) -> Any:
        """The entry with all that it inherits, and its blanks still open."""
        if entry not in self._done:
            section, name = entry
            raw, line, inherited = self.written[section][name], [*heirs, entry], []
            for wanted, like in self.memo(_likes, section, raw):
                parent = wanted, self._parent(wanted, like, line)
                self.parents.setdefault(entry, []).append(parent)
                inherited.append(self.unfilled(parent, line))
            build = _specialty if section == "specialties" else _status
            self._done[entry] = self.memo(build, name, raw, *inherited)
        return self._done[entry]

    def _parent(self, section: str, like: Any, line: list[Entry]) -> str:
        entries = self.written[section]
        if not isinstance(like, str):
            cause = f"like takes one name, not {described(like)}"
        elif (name := match(like, entries)) is None:
            cause = f"unknown {_WHAT[section]} {quoted(like)}{suggestion(like, entries)}"
        elif (section, name) in line:
            cause = _cycle([each for _, each in line], name)
        elif len(line) > limits.NESTING:
            cause = f"a chain of like is over the limit of {limits.NESTING}"
        else:
            return name
        raise _error(line[-1], like, cause)


def _error(entry: Entry, node: Any, cause: str) -> ScenarioError:
    return ScenarioError(problem_in(node, entry, [], cause))


def _no_such_blank(entry: Entry, owner: str, blank: str, known: list[str]) -> ScenarioError:
    cause = f"{quoted(owner)} has no blank called {quoted(blank)}"
    return _error(entry, blank, cause + suggestion(blank, known))


def _likes(section: str, raw: Any) -> list[tuple[str, Any]]:
    """All that an entry starts from: the section and the name as written."""
    is_status = section == "statuses"
    groups = listed(value_of(raw, "effects") if is_status else raw)
    likes = [("specialties", _like_of(group)) for group in groups]
    likes.insert(0, (section, value_of(raw, "like") if is_status else None))
    return [(wanted, like) for wanted, like in likes if like is not None]


def _like_of(group: Any) -> Any:
    """The specialty that a group starts from. A name alone is short for `like: NAME`."""
    return group if isinstance(group, str) and ":" not in group else value_of(group, "like")


def _specialty(name: str, raw: Any, *parents: Any) -> Any:
    """A specialty's groups, each with the values of all its blanks under `with`."""
    groups = listed(raw)
    if not parents and not any(value_of(group, "with") for group in groups):
        return raw
    entry, values = ("specialties", name), Map()
    for group in groups:
        values |= {} if _like_of(group) else _values(entry, group)
    _check_blanks(entry, groups, values)
    found = _groups(entry, groups, iter(parents), values)
    return placed(Items(found), place_of(raw)) if len(found) > 1 else found[0]


def _status(name: str, raw: Any, *parents: Any) -> Any:
    """A status with all that it inherits. `parents` are in the order of `_likes`."""
    entry, waiting = ("statuses", name), iter(parents)
    if value_of(raw, "like") is None:
        _check_blanks(entry, raw, _values(entry, raw))
    if not parents:
        return raw if not _values(entry, raw) else Status.tidy(raw)
    parent = next(waiting) if value_of(raw, "like") is not None else None
    status = placed(Map(raw), place_of(raw))
    if (key := match("effects", status)) is not None and status[key] is not None:
        groups = _groups(entry, listed(status[key]), waiting, Map())
        status[key] = placed(Items(groups), place_of(status[key]))
    return Status.tidy(status) if parent is None else _changed(entry, status, parent, Status)


def _check_blanks(entry: Entry, node: Any, values: Map) -> None:
    """Refuse a value for a blank that isn't there, since it would change nothing."""
    known = list(dict.fromkeys(_BLANK.findall(repr(node)))) if values else []
    if not known:
        return  # A saved scenario has its blanks filled in, and keeps their values beside them.
    if not all(match(blank, values) for blank in known):
        return  # A blank without a value is refused where it stands, which says more.
    for blank in values:
        if match(blank, known) is None:
            raise _no_such_blank(entry, entry[1], blank, known)


def _groups(entry: Entry, groups: list[Any], parents: Iterator[Any], values: Map) -> list[Any]:
    """The groups, with those of the next parent in place of each that is `like` another."""
    found = []
    for group in groups:
        if _like_of(group) is None:
            is_open = values and isinstance(group, dict)
            found.append(_with(Group.tidy(group), values) if is_open else group)
            continue
        inherited, changes = listed(next(parents)), Map() if isinstance(group, str) else group
        keys = [key for key in changes if not match(key, ["like", "with", "notes"])]
        if keys and len(inherited) > 1:
            cause = f"{quoted(_like_of(group))} has several groups, so {keys[0]} could be for any"
            raise _error(entry, keys[0], f"{cause}; change it by `with`, or write it out")
        known = [blank for each in inherited for blank in _values(entry, each)]
        for each in inherited:
            changed = _changed(entry, changes, each, Group, known)
            if values:
                changed = _with(changed, Map(values | _values(entry, changed)))
            found.append(changed)
    if len(found) > limits.GROUPS:
        raise _error(entry, groups, f"over the limit of {limits.GROUPS} groups of effects")
    return found or [None]


def _changed(
    entry: Entry, child: Map, parent: Any, kind: type[Section], known: list[str] | None = None
) -> Any:
    """The parent, with the child's keys and its values for the `known` blanks."""
    values = _values(entry, parent)
    known = list(values) if known is None else known
    for blank, value in _values(entry, child).items():
        if (name := match(blank, known)) is None:
            raise _no_such_blank(entry, value_of(child, "like"), blank, known)
        values[name] = value
    merged = inherit(child, parent, kind)
    merged.pop("like", None)
    return _with(merged, values) if values else merged


def _values(entry: Entry, raw: Any) -> Map:
    """A copy of what stands under `with`."""
    values = value_of(raw, "with")
    if not isinstance(values, dict | None):
        raise _error(entry, values, f"with takes names and values, not {described(values)}")
    return Map(values or {})


def _with(raw: Map, values: Map) -> Any:
    return placed(Map(raw | {"with": values}), place_of(raw))


def _filled_in(node: Any, values: Map | None = None, in_prose: bool = False) -> Any:
    """The node with a value in each blank. It is the same object if nothing in it has a `with`."""
    if isinstance(node, list):
        items = [_filled_in(item, values, in_prose) for item in node]
        same = all(new is old for new, old in zip(items, node, strict=True))
        # A blank that is one item of a list may hold several, or none.
        parts = (
            listed(new) if isinstance(old, str) else [new]
            for new, old in zip(items, node, strict=True)
        )
        return node if same else placed(Items(chain.from_iterable(parts)), place_of(node))
    if isinstance(node, dict):
        if isinstance(own := node.get("with"), dict):
            own = Map({blank: _filled_in(value, values) for blank, value in own.items()})
            values = Map((values or {}) | own)
        filled = {
            _filled_in(key, values, in_prose=True): (
                own if key == "with" else _filled_in(value, values, in_prose or key == "notes")
            )
            for key, value in node.items()
        }
        return node if not values and filled == node else placed(Map(filled), place_of(node))
    return _filled_text(node, values, in_prose) if values and isinstance(node, str) else node


def _filled_text(text: str, values: Map, in_prose: bool) -> Any:
    """The text with its blanks filled in. Errors in it will point at the value under `with`."""
    if (whole := _BLANK.fullmatch(text.strip())) and (name := match(whole[1], values)):
        return values[name] if not in_prose or isinstance(values[name], str) else text
    places = [place_of(text)]

    def filling(blank: re.Match[str]) -> str:
        if (name := match(blank[1], values)) is None:
            return blank[0]
        places.append(place_of(values[name]) or places[-1])
        value = ", ".join(map(str, listed(values[name])))
        in_brackets = text[: blank.start()].endswith("(") and text[blank.end() :].startswith(")")
        is_one_term = isinstance(values[name], list) or re.fullmatch(r"\w+", value)
        return value if in_prose or in_brackets or is_one_term else f"({value})"

    filled = _BLANK.sub(filling, text)
    return text if filled == text else placed(Text(filled), places[-1])
