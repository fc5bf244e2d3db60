"""An action, with every name looked up."""

from typing import NamedTuple


class Action(NamedTuple):
    counters: tuple[str, ...]
    start: tuple[int, ...]  # of each counter
