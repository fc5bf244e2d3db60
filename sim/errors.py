"""The two ways a run can fail: bad input, and a fault outside the input."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple, Self


class Place(NamedTuple):
    """Where something was written: a file with a line and column, or an option such as --set."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


class Problem(NamedTuple):
    """One thing wrong with the input: its cause, the setting's path, and where it is written."""

    cause: str
    path: str = ""
    place: Place | None = None

    def __str__(self) -> str:
        return ": ".join(str(part) for part in (self.place, self.path, self.cause) if part)


class ScenarioError(ValueError):
    """Bad input. The message has a line for each problem: file, line, path and cause."""

    def __init__(self, *problems: Problem | str) -> None:
        found = (Problem(each) if isinstance(each, str) else each for each in problems)
        self.problems = tuple(dict.fromkeys(found))
        super().__init__(*self.problems)

    @classmethod
    def at(cls, place: Place | None, cause: str, path: str = "") -> Self:
        """An error with one problem."""
        return cls(Problem(cause, path, place))

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class NotFoundError(ScenarioError):
    """The input was fine, but no trial has the outcome that it asked for."""


class FaultError(OSError):
    """Something outside the input failed, such as a disk or a cluster."""


def quoted(value: object) -> str:
    """A user's value as an error shows it: short, and with no control characters."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def suggestion(word: object, choices: Iterable[str]) -> str:
    """The end of an error about an unknown word: the nearest choice, or else the choices."""
    known = {choice.casefold(): choice for choice in choices}
    if near := difflib.get_close_matches(str(word)[:100].casefold(), known, n=1):
        return f"; did you mean {quoted(known[near[0]])}?"
    if not known:
        return "; none is defined"
    listed = ", ".join(list(known.values())[:15])
    return f"; choose from {listed}, ..." if len(known) > 15 else f"; choose from {listed}"
