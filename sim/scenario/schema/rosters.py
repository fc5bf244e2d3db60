"""Types for the lists that several sections have: sides, rosters, and the rows of a table."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator

from sim.engine.ir.signed import WIDEST
from sim.errors import quoted
from sim.scenario.schema import fields, patterns
from sim.scenario.schema.fields import DISTINCT, DefinedNames, Many, Reads
from sim.scenario.schema.formulas import Sited, oracle_formula
from sim.scenario.schema.sites import Site
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.names import match
from sim.scenario.syntax.yaml_tree import Map, place_of, placed

T = TypeVar("T")

CombatantName = Annotated[str, fields.defined("combatant")]

# Loading replaces a selector such as {tagged: undead} with the names that it stands for.
SELECTORS = {
    "tagged": "All the combatants with this tag.",
    "file": "All that this included file defines.",
}


class OrSelector:
    """Tells the JSON Schema that a selector may stand for several of a list's items."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        keys = {key: {"type": "string", "description": text} for key, text in SELECTORS.items()}
        selector = {"type": "object", "properties": keys, "additionalProperties": False}
        return {"anyOf": [handler(schema), selector | {"minProperties": 1, "maxProperties": 1}]}


def each_once(names: list[str]) -> list[str]:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"{quoted(name)} is listed twice")
        seen.add(name)
    return names


def _not_empty(names: list[str]) -> list[str]:
    if not names:
        raise ValueError("name at least one combatant")
    return each_once(names)


Roster = Annotated[Many[Annotated[CombatantName, OrSelector()]], AfterValidator(_not_empty)]


class Members(list[dict[str, Any]]):
    """A validated side: mappings from names to counts. A count is a number, or a formula's text."""


def counted(member: Any) -> Any:
    """A member of a side as a mapping: `goblin` is `{goblin: 1}`."""
    return placed(Map({member: "1"}), place_of(member)) if isinstance(member, str) else member


def _within_limits(side: list[dict[str, int | str]]) -> Members:
    size = sum(n if isinstance(n, int) else 1 for counts in side for n in counts.values())
    if not size:
        raise ValueError("a side may not be empty")
    if size > limits.COMBATANTS:
        raise ValueError(f"{size:,} combatants is over the limit of {limits.COMBATANTS} a side")
    return Members(side)


def _member_name(value: Any, known: DefinedNames) -> str:
    """A combatant's name. For `goblin x2`, the error says how a count is written."""
    if isinstance(value, str) and match(value, known.combatant) is None:
        found = re.fullmatch(r"(.+?)(?: [x×] ?|:)([0-9]+)", value[:200])
        if found and (name := match(found[1], known.combatant)):
            hint = f"a count is written {{{name}: {found[2]}}}"
            raise ValueError(f"unknown combatant {quoted(value)}; {hint}")
    return scalars.choice(value, known.combatant, "combatant")


_COUNT = oracle_formula(0, limits.COMBATANTS)


def _count(value: Any, known: DefinedNames) -> Any:
    if re.fullmatch(r"[0-9]+ ?(d|dice|die)", scalars.simplified(value)):
        raise ValueError(f"expected a whole number, or dice such as 1d6, not {quoted(value)}")
    if re.fullmatch(r"[0-9]+ ?(-|\.\.) ?[0-9]+", scalars.simplified(value)):
        raise ValueError(f"a count can't be the range {quoted(value)}; write dice, such as 1d4 + 1")
    return _COUNT.read(value, known)


_MemberName = Annotated[str, Reads(_member_name, patterns.TEXT)]
Count = Annotated[int | str, Reads(_count, _COUNT.schema)]
Counts = Annotated[dict[_MemberName, Count], DISTINCT]
Member = Annotated[
    Counts, BeforeValidator(counted, json_schema_input_type=CombatantName | Counts), OrSelector()
]
Side = Annotated[Many[Member], AfterValidator(_within_limits)]


def head_counts(side: list[dict[str, Any]] | None, site: Site, *path: str) -> Iterator[Sited]:
    """The counts of a side, any of which may be a formula."""
    for number, counts in enumerate(side or ()):
        for name, count in counts.items():
            yield (*path, number, name), count, site


_ROW = re.compile(r"(-?[0-9]+)?(?: ?\.{2,3} ?|(?<=[0-9]) ?(?:-|to) ?(?=[0-9])|\+$)(-?[0-9]+)?")


def row_span(text: str) -> tuple[int, int]:
    """The least and the greatest value of a row: `3`, `2..6` or `2-6`, or open: `10..`, `..2`."""
    found = _ROW.fullmatch(scalars.simplified(text))
    if found and (found[1] or found[2]):
        ends = found[1] or -WIDEST, found[2] or WIDEST
    elif re.fullmatch(r"-?[0-9]+", scalars.simplified(text)):
        ends = text, text
    else:
        raise ValueError(f"a row is a number, or a range such as 2..6 or 10.., not {quoted(text)}")
    low, high = (scalars.whole(end, -WIDEST, WIDEST) for end in ends)
    if low > high:
        raise ValueError(f"the range {quoted(text)} is empty; write it from low to high")
    return low, high


def row_text(low: int, high: int) -> str:
    """The row with this span, as a file would write it."""
    first, last = ("" if abs(end) == WIDEST else str(end) for end in (low, high))
    return str(low) if low == high else f"{first}..{last}"


def _row(value: Any, known: DefinedNames) -> str:
    row_span(value)
    return str(value)


def _no_overlap(rows: dict[str, T]) -> dict[str, T]:
    for one, other in pairwise(sorted(rows, key=row_span)):
        if row_span(one)[1] >= row_span(other)[0]:
            raise ValueError(f"the rows {quoted(one)} and {quoted(other)} overlap")
    return rows


Rows = Annotated[dict[Annotated[str, Reads(_row, patterns.TEXT)], T], AfterValidator(_no_overlap)]
