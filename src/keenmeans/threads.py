"""Runs work side by side. Numba's own threads survive neither forks nor two callers."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 256


@cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MOST_THREADS, "keenmeans")  # starts threads only as they are needed


@cache
def _usable_cpus() -> int:
    import joblib  # slow to import, and small inputs never get here

    # joblib's workers set this, so that a parallel grid search does not crowd the machine.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(joblib.cpu_count(), int(limit) if limit.isdigit() and int(limit) else _MOST_THREADS)


class _Own(threading.local):
    helpers: Any = None  # see `backends.team`


own = _Own()


def dismiss_helpers() -> None:
    """Free the cores on which this thread's helpers wait for more tasks."""
    if own.helpers:
        own.helpers.dismiss()


def _forget_threads() -> None:
    pool.cache_clear()
    _usable_cpus.cache_clear()
    own.helpers = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)


def thread_count(n_jobs: int | None) -> int:
    """As in joblib, -1 is every CPU and -2 all but one."""
    return max(_usable_cpus() + 1 + (n_jobs or -1), 1) if n_jobs is None or n_jobs < 0 else n_jobs


def map_on_threads(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> list[Result]:
    """`[function(item) for item in items]`. Of several errors, the first item's is raised."""
    if len(items) == 1 or n_jobs == 1:
        return [function(item) for item in items]
    dismiss_helpers()
    results: list[Any] = [None] * len(items)
    queue, errors = deque(enumerate(items)), dict[int, Exception]()

    def work() -> None:
        try:
            while True:
                try:
                    place, item = queue.popleft()
                except IndexError:
                    return
                try:
                    results[place] = function(item)
                except Exception as error:
                    errors[place] = error
                    return
        finally:
            queue.clear()  # after an error or Ctrl-C, the others stop at their next item

    helpers = []
    with suppress(RuntimeError):  # no new threads, as after the main one has ended: work alone
        for _ in range(min(thread_count(n_jobs), len(items)) - 1):
            helpers.append(pool().submit(work))
    try:
        work()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    if errors:
        raise errors[min(errors)]
    return results


class Background(Executor):
    """A thread for each call. A pool refuses calls once the main thread has ended."""

    def __init__(self) -> None:
        self._running: set[Future[Any]] = set()

    def submit(
        self, function: Callable[..., Result], /, *args: Any, **options: Any
    ) -> Future[Result]:
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(function(*args, **options))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run).start()
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        return future

    def shutdown(self, *_: Any, **__: Any) -> None:
        wait(self._running.copy())
