"""Who does the work: this machine's threads, or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import new_halt
from sim.execution.options import Options
from sim.execution.progress import HEARTBEAT_SECONDS

J = TypeVar("J")
R = TypeVar("R")

Heartbeat: TypeAlias = Callable[[], None]


class Workers(Protocol):
    """Threads that run jobs, here or elsewhere."""

    job_seconds: float  # long enough to outweigh the cost of handing a job over

    def threads(self) -> int:
        """How many jobs can run at once just now."""

    def submit(self, work: Callable[[J, Array], R], job: J) -> Callable[[Heartbeat], R]:
        """Start a job. What this returns waits for the result, and beats the heart meanwhile."""

    def close(self) -> None:
        """Stop whatever still runs, without waiting for it."""


class Threads:
    """Workers in this process."""

    job_seconds = 0.04

    def __init__(self, count: int) -> None:
        self._count, self._halt = count, new_halt()
        self._pool = ThreadPoolExecutor(count, "wildkeep")

    def threads(self) -> int:
        return self._count

    def submit(self, work: Callable[[J, Array], R], job: J) -> Callable[[Heartbeat], R]:
        return partial(_result, self._pool.submit(work, job, self._halt))

    def close(self) -> None:
        self._halt[0] = 1
        self._pool.shutdown(wait=False, cancel_futures=True)


def _result(future: Future[R], heartbeat: Heartbeat) -> R:
    # Once Polars has hooked SIGINT, Ctrl-C wakes only a wait that has a time limit.
    while not wait([future], timeout=HEARTBEAT_SECONDS / 2).done:
        heartbeat()
    return future.result()


def open_workers(options: Options) -> Workers:
    """The workers that the options ask for. The caller closes them."""
    if options.scheduler is None:
        return Threads(options.threads)
    from sim.execution.cluster import Cluster

    return Cluster(options.scheduler)


def in_order(
    workers: Workers, work: Callable[[J, Array], R], jobs: Iterable[J], heartbeat: Heartbeat
) -> Iterator[tuple[J, R]]:
    """Each job with its result. Only a few run ahead, so memory doesn't grow with their number."""
    started: deque[tuple[J, Callable[[Heartbeat], R]]] = deque()
    for job in jobs:
        started.append((job, workers.submit(work, job)))
        while len(started) > 2 * workers.threads():
            job, result = started.popleft()
            yield job, result(heartbeat)
    while started:
        job, result = started.popleft()
        yield job, result(heartbeat)
