"""Validate part of a tree, and turn what is wrong into problems with a file, line and path."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, TypeAlias

from pydantic import TypeAdapter, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from sim.errors import Problem, ScenarioError
from sim.scenario.schema.fields import DefinedNames, Stray
from sim.scenario.syntax.names import match
from sim.scenario.syntax.scalars import described
from sim.scenario.syntax.yaml_tree import place_of

Steps: TypeAlias = tuple[str | int, ...]  # list items count from 0 here, and from 1 when written
Fault: TypeAlias = tuple[Steps, str]  # a path within a section, and what is wrong there

_EXPECTED = {
    "model_type": "a mapping of keys and values",
    "dict_type": "a mapping of keys and values",
    "list_type": "a list",
    "string_type": "text",
}


class OnlyItem(int):
    """The step into a list's one group or power, which a path may leave out."""


def path_text(steps: Iterable[str | int]) -> str:
    """A path as users write it."""
    return ".".join(_step_text(step) for step in steps if not isinstance(step, OnlyItem))


def _step_text(step: str | int) -> str:
    if isinstance(step, int):
        return str(step + 1)
    return f'"{step}"' if re.search("[.=]", step) else step


def validate(kind: Any, node: Any, at: Steps, known: DefinedNames) -> Any:
    """The node, which lies at the path `at`, read as this type. Raises ScenarioError."""
    try:
        return _adapter(kind).validate_python(node, context=known)
    except ValidationError as error:
        errors = error.errors(include_url=False)
        raise ScenarioError(*(_problem(each, node, at) for each in errors)) from None


def refuse(faults: Iterable[Fault]) -> None:
    """In a section's validator, raise all these faults at once, each at its own key."""
    details = [
        InitErrorDetails(
            type=PydanticCustomError("fault", "{cause}", {"cause": cause}), loc=path, input=None
        )
        for path, cause in faults
    ]
    if details:
        raise ValidationError.from_exception_data("faults", details)


def problem_in(node: Any, at: Steps, within: Sequence[str | int], cause: str) -> Problem:
    """A problem somewhere `within` the node, placed as near to there as the file goes."""
    path, place = list(at), place_of(node) or place_of(at[-1] if at else None)
    for step in within:
        if isinstance(node, list) and isinstance(step, int) and step < len(node):
            path.append(step)
            node = node[step]
        elif isinstance(step, str) and isinstance(node, dict):
            name = match(step, node)
            key = next((key for key in node if key == name), None)
            path.append(step)
            node, place = node.get(key), place_of(key) or place
        place = place_of(node) or place
    return Problem(cause, path_text(path), place)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _problem(error: Any, node: Any, at: Steps) -> Problem:
    found, within = error["input"], [step for step in error["loc"] if step != "[key]"]
    if isinstance(found, Stray):
        problem = problem_in(node, at, [*within[:-1], found.key], found.cause)
        return problem._replace(place=place_of(found.key) or problem.place)
    if error["type"] == "missing":
        return problem_in(node, at, within[:-1], f"the key {within[-1]!r} is missing")
    if error["type"] in _EXPECTED:
        cause = f"expected {_EXPECTED[error['type']]}, not {described(found)}"
        if isinstance(found, str) and ":" in found:
            cause += "; is a space missing after the colon?"
    else:
        cause = error["msg"].removeprefix("Value error, ")
    problem = problem_in(node, at, within, cause)
    return problem._replace(place=place_of(found) or problem.place)
