"""A row of a table is held to the rules only when the scenario uses it."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sim.errors import Problem, ScenarioError, quoted
from sim.scenario.loading.includes import Document
from sim.scenario.loading.spreadsheet import Row, Table
from sim.scenario.schema.definitions import Combatant
from sim.scenario.syntax.names import fold
from sim.scenario.syntax.yaml_tree import Map, placed, texts_in

_SECTIONS_THAT_USE_NOBODY = ("name", "rules", "classes", "combatants", "labels", "expect")
_PATH_STEP = re.compile(r'(?<=")[^"]+(?=")|[^."]+')


def without_faulty_rows(
    document: Document,
    options: Any,
    chose_by_tag: bool,
    problems_in: Callable[[Document], Sequence[Problem]],
) -> Map:
    """The document's tree without the rows that have problems and that nothing names.

    Selectors must have been replaced by names already, in the tree and in `options`, which holds
    --set and --sweep. Raises ScenarioError if a row that is used, or a whole table, was misread.
    """
    tree, tables = document.tree, document.tables
    if not tables:
        return tree

    def problems_of(draft: Map) -> Sequence[Problem]:
        return problems_in(document._replace(tree=draft, tables=[]))

    rows = {name: row for name, row in tree["combatants"].items() if isinstance(row, Row)}
    used = _used(tree, options)
    used |= {fold(name) for name, row in rows.items() if chose_by_tag and row.has_unknown_tags}
    unused = {row.place[:2]: name for name, row in rows.items() if fold(name) not in used}
    in_reading = {name: row.problems for name, row in rows.items() if row.problems}
    problems = problems_of(tree)
    all_found = [*problems, *(each for own in in_reading.values() for each in own)]

    faulty = {name for name in in_reading if fold(name) not in used}
    # Leaving out one row spoils those that are `like` it, so this goes on until none is left.
    while faulty := faulty | {unused[at] for at in map(_row_of, problems) if at in unused}:
        kept = Map({name: raw for name, raw in tree["combatants"].items() if name not in faulty})
        tree = placed(Map(tree, combatants=kept), tree.place)
        faulty, problems = set(), problems_of(tree)

    unreadable = [each for name, own in in_reading.items() if fold(name) in used for each in own]
    symptoms = {rows[name].place[:2] for name in in_reading}
    problems = [*unreadable, *(each for each in problems if _row_of(each) not in symptoms)]
    explained = problems
    for table in tables:
        explained = _explained(explained, table, table.misread_columns(all_found))
    if unreadable or explained != problems:
        raise ScenarioError(*explained)
    return tree


def _row_of(problem: Problem) -> Any:
    return problem.place and problem.place[:2]


def _explained(problems: list[Problem], table: Table, misread: set[int]) -> list[Problem]:
    """The problems, with all that a misread header caused replaced by one that explains it."""
    if table.guessed_because:
        raise ScenarioError(table.with_advice(table.guessed_because, misread))
    cells = {(table.header.sheet.source, column) for column in misread}
    symptoms = [p for p in problems if p.place and (p.place.file, p.place.column) in cells]
    first = [table.with_advice(symptoms[0], misread)] if symptoms else []
    for name in table.left_out:
        if any(f"combatant {quoted(name)}".casefold() in p.cause.casefold() for p in problems):
            cause = f"{quoted(name)} was taken for a subheading or a total, not a combatant"
            first.append(Problem(cause, place=name.place))
    shown_once = set(symptoms)
    return first + [problem for problem in problems if problem not in shown_once]


def _used(tree: Map, options: Any) -> set[str]:
    """Every word that may name a combatant, folded. Those that used ones are `like` count too."""
    sections = [value for key, value in tree.items() if key not in _SECTIONS_THAT_USE_NOBODY]
    combatants = {fold(name): raw for name, raw in tree["combatants"].items()}
    waiting = list(_words([sections, options]))
    waiting += [name for name, raw in combatants.items() if not isinstance(raw, Row)]
    used: set[str] = set()
    while waiting:
        if (name := waiting.pop()) not in used:
            used.add(name)
            if isinstance(keys := Combatant.tidy(combatants.get(name)), dict):
                waiting += _words(keys.get("like"))
    return used


def _words(node: Any) -> Iterator[str]:
    """Each key and value, and each step of those that are paths."""
    for text in texts_in(node):
        yield from map(fold, [text, *_PATH_STEP.findall(text)])
