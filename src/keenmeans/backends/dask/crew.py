"""The parts of a table, each kept on one worker of a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any

from keenmeans.backends.crews import Result
from keenmeans.backends.dask.tasks import holders_of, submit
from keenmeans.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

_SECONDS_TO_WAIT = 2
_SECONDS_WITHOUT_WORKERS = 60


class DaskCrew:
    """A worker that is lost takes only caches with it: Dask makes its items afresh elsewhere."""

    def __init__(self, client: "Client", items: Sequence[Any]) -> None:
        self._client = client
        self._homes = [worker for _, worker in zip(items, cycle(client.nthreads()))]
        self._held = [
            submit(client, _same, home, item) for item, home in zip(items, self._homes, strict=True)
        ]

    def map(self, operation: Callable[[Any], Result]) -> Iterator[Result]:
        holders = holders_of(self._client, self._held)
        running = [
            submit(self._client, partial(_attempt, operation), holder or home, item)
            for item, holder, home in zip(self._held, holders, self._homes, strict=True)
        ]
        try:
            for future in running:
                if isinstance(result := self._result(future), InputError):
                    raise result
                yield result
        except BaseException:
            # A task that has begun cannot be stopped, but the others need not begin.
            self._client.cancel(running)
            raise

    def _result(self, future: Any) -> Any:
        alone = 0
        while alone < _SECONDS_WITHOUT_WORKERS:
            try:
                return future.result(_SECONDS_TO_WAIT)
            except TimeoutError:
                alone = 0 if self._client.nthreads() else alone + _SECONDS_TO_WAIT
        raise ConnectionError("Every Dask worker is gone. Start one, and run this again.")


def _same(item: Any) -> Any:
    return item


def _attempt(operation: Callable[[Any], Any], item: Any) -> Any:
    """A fault in the input is an answer. As an exception, a customer's cell would be logged."""
    try:
        return operation(item)
    except InputError as error:
        return error
