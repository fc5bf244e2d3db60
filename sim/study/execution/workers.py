"""Who does the work: this machine's threads, or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Protocol, TypeVar

from sim.engine.arrays import Array
from sim.engine.halt import new_halt
from sim.study.execution.options import Options

J = TypeVar("J")
R = TypeVar("R")

# Whoever shows a progress bar sets this. It is told the work done, and the work in all.
progress: ContextVar[Callable[[float, float], None]] = ContextVar(
    "watcher", default=lambda *_: None
)


class Workers(Protocol):
    count: int
    job_seconds: float  # long enough to outweigh the cost of handing a job over

    def submit(self, work: Callable[[J, Array], R], job: J) -> Callable[[], R]:
        """Start a job. Calling what this returns waits for its result."""

    def close(self) -> None:
        """Stop whatever still runs, without waiting for it."""


class Threads:
    job_seconds = 0.04

    def __init__(self, count: int) -> None:
        self.count, self._halt = count, new_halt()
        self._pool = ThreadPoolExecutor(count, "wildkeep")

    def submit(self, work: Callable[[J, Array], R], job: J) -> Callable[[], R]:
        return partial(_result, self._pool.submit(work, job, self._halt))

    def close(self) -> None:
        self._halt[0] = 1
        self._pool.shutdown(wait=False, cancel_futures=True)


def _result(future: Future[R]) -> R:
    """Once Polars has hooked SIGINT, Ctrl-C wakes only a wait that has a time limit."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


@contextmanager
def open_workers(options: Options) -> Iterator[Workers]:
    workers: Workers
    if options.scheduler is None:
        workers = Threads(options.threads)
    else:
        from sim.study.execution.cluster import Cluster

        workers = Cluster(options.scheduler)
    try:
        yield workers
    finally:
        workers.close()


def in_order(
    workers: Workers, work: Callable[[J, Array], R], jobs: Iterable[J]
) -> Iterator[tuple[J, R]]:
    """Each job with its result. Only a few run ahead, so memory doesn't grow with their number."""
    started: deque[tuple[J, Any]] = deque()
    for job in jobs:
        started.append((job, workers.submit(work, job)))
        if len(started) > 2 * workers.count:
            job, result = started.popleft()
            yield job, result()
    while started:
        job, result = started.popleft()
        yield job, result()
