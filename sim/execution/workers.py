"""Who does the work: this machine's threads, or an existing Dask cluster.

A cluster's jobs and results are messages, so its machines need no shared disk.
"""

import logging
import math
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any, Protocol, TypeAlias, TypeVar

from sim.engine import ENGINE_VERSION
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.halt import new_halt
from sim.errors import FaultError, ScenarioError
from sim.execution.options import Options
from sim.execution.progress import HEARTBEAT_SECONDS
from sim.store.result import source_digest
from sim.version import __version__

J = TypeVar("J")
R = TypeVar("R")

Heartbeat: TypeAlias = Callable[[], None]

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 30  # for a cluster that has no worker
_RECOUNT_SECONDS = 0.5


class Workers(Protocol):
    """Threads that run jobs, here or elsewhere."""

    job_seconds: float  # long enough to outweigh the cost of handing a job over

    def threads(self) -> int:
        """How many jobs can run at once just now."""

    def submit(self, work: Callable[[J, Array], R], job: J) -> Callable[[Heartbeat], R]:
        """Start a job. Returns a function that waits for the result, with a heartbeat meanwhile."""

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


def version() -> str:
    """What must be the same on every machine."""
    return f"{__version__} (engine {ENGINE_VERSION}, {source_digest()})"


def on_worker(wanted: str, message: bytes) -> bytes:
    """Every job checks the version, since workers may join at any time."""
    if version() != wanted:
        raise FaultError(f"a worker has Wildkeep version {version()}, but this is {wanted}")
    work, job = pickle.loads(message)
    return pickle.dumps(work(job, new_halt()))


class Cluster:
    """Workers that a Dask scheduler commands. They may come and go during a run."""

    job_seconds = 0.4

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            advice = "install Wildkeep with its cluster extra: pip install '.[cluster]'"
            raise ScenarioError(f"--scheduler needs Dask; {advice}") from None
        self.address, self.dask = address, distributed
        self._threads, self._counted = 0, -math.inf
        for name in ("distributed", "distributed.client"):  # We report its faults, once.
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self.client = self.dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise ScenarioError(f"--scheduler: expected tcp://HOST:PORT: {error}") from None
        except OSError as error:
            raise FaultError(f"cannot reach the scheduler at {address}: {error}") from None
        try:
            self._guarded(self._check_workers)
        except BaseException:
            self.close()
            raise

    def threads(self) -> int:
        return max(self._guarded(self._count_threads), 1)

    def submit(self, work: Callable[[J, Array], R], job: J) -> Callable[[Heartbeat], R]:
        call = (on_worker, version(), pickle.dumps((work, job)))
        future = self._guarded(lambda: self.client.submit(*call, pure=False))
        return lambda heartbeat: pickle.loads(self._wait(future, heartbeat))

    def close(self) -> None:
        with suppress(OSError, CancelledError):
            self.client.close(timeout=0.5)

    def _check_workers(self) -> None:
        """Wait for a worker, and refuse any that is on another version."""
        try:
            self.client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise self._lost("it has no workers") from None
        for worker, theirs in self.client.run(version, on_error="return").items():
            if theirs != version() and not isinstance(theirs, OSError):  # That one has just left.
                found = f"version {theirs}" if isinstance(theirs, str) else "no usable version"
                raise FaultError(f"worker {worker} has {found} of Wildkeep, not {version()}")

    def _count_threads(self) -> int:
        if self.client.status != "running":
            raise self._lost("the scheduler is gone")
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._threads, self._counted = sum(self.client.nthreads().values()), time.monotonic()
        return self._threads

    def _wait(self, future: Any, heartbeat: Heartbeat) -> bytes:
        def poll() -> bytes | None:
            with suppress(TimeoutError):
                return bytes(future.result(timeout=HEARTBEAT_SECONDS))
            return None

        last_had_workers = time.monotonic()
        while (result := self._guarded(poll)) is None:
            heartbeat()
            if self._guarded(self._count_threads):
                last_had_workers = time.monotonic()
            elif time.monotonic() - last_had_workers > PATIENCE_SECONDS:
                raise self._lost("it has no workers left")
        return result

    def _guarded(self, action: Callable[[], R]) -> R:
        try:
            return action()
        except FaultError:
            raise
        except Exception as error:  # Dask has many ways to say so, and no common base for them.
            raise self._lost(f"{type(error).__name__}: {error}") from error

    def _lost(self, why: str) -> FaultError:
        return FaultError(f"lost the cluster at {self.address}: {why}")
