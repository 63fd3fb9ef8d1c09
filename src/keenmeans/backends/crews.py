"""Who works on the parts of a table: this process's threads, or the workers of a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

from keenmeans.threads import Background

Result = TypeVar("Result")

AT_ONCE = 2  # parts, so that one can be read while another is worked on; each uses every core


class Crew(Protocol):
    """Holds items, each of which may keep a cache from one operation to the next."""

    def map(self, operation: Callable[[Any], Result]) -> Iterator[Result]:
        """The results in the items' order."""


class ThreadCrew:
    def __init__(self, items: Sequence[Any]) -> None:
        self._items = items

    def map(self, operation: Callable[[Any], Result]) -> Iterator[Result]:
        """It runs only a little ahead of its reader, so results never pile up in memory."""
        running: deque[Future[Result]] = deque()
        with Background() as pool:
            for item in self._items:
                running.append(pool.submit(operation, item))
                if len(running) >= AT_ONCE:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
