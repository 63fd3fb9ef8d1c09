"""Sending one task to a worker. It may be imported without Dask."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from uuid import uuid4

if TYPE_CHECKING:
    from distributed import Client, Future


def submit(
    client: "Client", function: Callable[..., Any], worker: str | None, *arguments: Any
) -> "Future":
    """On `worker` for as long as it lives, and then on any other.

    Dask looks inside `arguments` for futures and tasks, so bind the rest with `partial`.
    """
    place = {"workers": [worker], "allow_other_workers": True} if worker else {}
    return client.submit(function, *arguments, key=f"keenmeans-{uuid4().hex}", **place)


def holders_of(client: "Client", futures: list["Future"]) -> list[str | None]:
    """For each future, a worker that has its result, if any does."""
    holders = client.who_has(futures)
    return [next(iter(holders.get(future.key, ())), None) for future in futures]
