"""Tell whoever watches a study how far it has come, and stop it if they cancel."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

T = TypeVar("T")

HEARTBEAT_SECONDS = 0.2

# It is told the work done, the work in all, and the name of the stage.
Progress: TypeAlias = Callable[[float, float, str], None]

# Each thread has its own, so studies that run side by side don't share a watcher.
_watcher: ContextVar[Progress] = ContextVar("watcher", default=lambda *_: None)


@contextmanager
def watched(progress: Progress | None, cancel: threading.Event | None = None) -> Iterator[None]:
    """Within this block, every meter reports to `progress`, and raises once `cancel` is set."""
    tell = progress or _watcher.get()

    def report(done: float, total: float, stage: str) -> None:
        if cancel is not None and cancel.is_set():
            raise CancelledError
        tell(done, total, stage)

    token = _watcher.set(report)
    try:
        yield
    finally:
        _watcher.reset(token)


class Meter:
    """The progress of one stage, such as "Rolling"."""

    def __init__(self, stage: str, total: float) -> None:
        self.stage, self.total, self.done = stage, total, 0.0
        self._report = _watcher.get()

    def report(self) -> None:
        """It is also called while a long job runs, so that a cancel is noticed soon."""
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
