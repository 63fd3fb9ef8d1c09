"""Reaching a Dask scheduler, or saying soon why not. It may be imported without Dask."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from keenmeans.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

_SECONDS_TO_ANSWER = 3
_SECONDS_FOR_WORKERS = 5  # they may have been started a moment ago


@contextmanager
def connected(address: str) -> Iterator["Client"]:
    """A client of a scheduler that has workers. It is Dask's default until the block ends."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask. Install it with: pip install 'keenmeans[dask]'"
        ) from None
    _check_form(address)
    _check_answer(address)
    with Client(address) as client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_WORKERS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {address} has no workers. "
                f"Start one with: dask worker {address}"
            ) from None
        yield client


def _check_form(address: str) -> None:
    from distributed.comm import get_address_host_port, parse_address

    try:
        host, port = get_address_host_port(address)
        is_sound = bool(host) and 0 < port < 2**16 and parse_address(address)[0] != "inproc"
    except (ValueError, NotImplementedError):
        is_sound = False
    if not is_sound:
        raise InputError(
            f"{address!r} is not the address of a Dask scheduler. "
            "Give the one that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        )


def _check_answer(address: str) -> None:
    """A `Client` would wait for ever on a port that accepts a connection and then says nothing."""
    from distributed import Security, rpc

    async def ask() -> str:
        options = Security().get_connection_args("client")
        async with rpc(address, connection_args=options) as server:
            return (await asyncio.wait_for(server.identity(), _SECONDS_TO_ANSWER))["type"]

    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs a loop
            kind = thread.submit(asyncio.run, ask()).result()
    except Exception as error:  # another kind of server may answer anything
        cause = f"within {_SECONDS_TO_ANSWER} seconds" if isinstance(error, TimeoutError) else ""
        raise InputError(
            f"No Dask scheduler answered at {address} {cause or f'({error})'}. Check that it is "
            "running, and that this is its own port and not its dashboard's."
        ) from None
    if kind in ("Worker", "Nanny"):
        raise InputError(f"{address} is a Dask worker. Give the address of its scheduler.")
