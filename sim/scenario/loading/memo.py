"""The cells of a sweep share most of their parts, so work on a part is done once."""

from collections.abc import Callable
from typing import Any, TypeVar

R = TypeVar("R")
MOST_KEPT = 50_000


class Memo:
    """Remembers calls by the identity of their arguments, which must not change afterwards."""

    def __init__(self) -> None:
        self._results: dict[tuple[object, ...], tuple[Any, object]] = {}

    def __call__(self, function: Callable[..., R], *arguments: object) -> R:
        key = (function, *map(id, arguments))
        if (kept := self._results.get(key)) is None:
            if len(self._results) >= MOST_KEPT:
                self._results.clear()
            # Holding on to the arguments keeps their ids from being reused.
            kept = self._results[key] = (function(*arguments), arguments)
        result: R = kept[0]
        return result
