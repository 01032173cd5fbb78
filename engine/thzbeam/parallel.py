"""One way to run seeded tasks: on the local cores, or on a Dask cluster."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from threadpoolctl import threadpool_limits

from thzbeam.errors import ThzbeamError

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """Where tasks run. Without an executor they run in this process."""

    executor: Executor | None = None
    count: int = 1

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in the tasks' order, with only a few in memory at a time.

        A task carries its own seed, so its result does not depend on where it ran.
        """
        if self.executor is None:
            yield from (_on_one_thread(function, task) for task in tasks)
            return
        pending: deque[Future[Result]] = deque()
        for task in tasks:
            pending.append(self.executor.submit(_on_one_thread, function, task))
            if len(pending) > 2 * self.count:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


IN_PROCESS = Workers()


@contextmanager
def open_workers(scheduler: str | None = None) -> Iterator[Workers]:
    """All local cores, or the cluster of the Dask scheduler at an address."""
    if scheduler is None:
        count = os.cpu_count() or 1
        pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))
        try:
            yield Workers(pool, count)
        finally:
            pool.shutdown(cancel_futures=True)
        return
    from distributed import Client  # Optional: the `cluster` extra.

    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise ThzbeamError(f"no Dask scheduler answers at {scheduler}") from error
    with client:
        yield Workers(client.get_executor(pure=False), max(1, sum(client.nthreads().values())))


def _on_one_thread(function: Callable[[Task], Result], task: Task) -> Result:
    # Threaded BLAS would fight the other workers, and its sums depend on the thread count.
    with threadpool_limits(1):
        return function(task)
