"""Tell whoever is watching how far a study has come."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

HEARTBEAT_SECONDS = 0.2

# Whoever shows a progress bar sets this. It is told the work done, the work in all, and the stage.
progress: ContextVar[Callable[[float, float, str], None]] = ContextVar(
    "progress", default=lambda *_: None
)


class Meter:
    """The progress of one stage, such as "Rolling"."""

    def __init__(self, stage: str, total: float) -> None:
        self.stage, self.total, self.done = stage, total, 0.0
        self._report = progress.get()

    def report(self) -> None:
        """Also the heartbeat: it is called while a long job runs, with nothing new to say."""
        self._report(self.done, self.total, self.stage)


def tracked(items: Iterable[T], total: int, stage: str) -> Iterator[T]:
    """The items, with progress reported a few times a second while they are gone through."""
    meter, reported = Meter(stage, total), time.monotonic()
    for item in items:
        yield item
        meter.done += 1
        if time.monotonic() - reported > HEARTBEAT_SECONDS:
            meter.report()
            reported = time.monotonic()
