"""The cells of a sweep share most of their parts, so work on a part is done once."""

from collections.abc import Callable
from typing import Any, TypeVar

R = TypeVar("R")
MOST_KEPT = 50_000
ENTRIES_PER_RESULT = 20  # A call on a long mapping, such as a bestiary, counts as many results.


class Memo:
    """Remembers calls by the identity of their arguments, which must not change afterwards."""

    def __init__(self) -> None:
        self._results: dict[tuple[object, ...], tuple[Any, object]] = {}
        self._size = 0

    def __call__(self, function: Callable[..., R], *arguments: object) -> R:
        key = (function, *map(id, arguments))
        if (kept := self._results.get(key)) is None:
            if self._size >= MOST_KEPT:
                self._results.clear()
                self._size = 0
            entries = sum(len(each) for each in arguments if isinstance(each, dict))
            self._size += 1 + entries // ENTRIES_PER_RESULT
            # Holding on to the arguments keeps their ids from being reused.
            kept = self._results[key] = (function(*arguments), arguments)
        result: R = kept[0]
        return result
