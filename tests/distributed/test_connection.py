import os
import socket
import sys

import psutil
import pytest

from keenmeans.backends.dask import connection
from keenmeans.backends.dask.connection import connected
from keenmeans.errors import InputError


def refusal(address):
    with pytest.raises(InputError) as error, connected(address):
        pass
    return str(error.value)


def test_the_workers_are_two_other_processes_on_loopback(scheduler, cluster):
    with connected(scheduler) as client:
        assert set(client.run(os.getpid).values()) == set(cluster.workers)
        ids = [*cluster.workers, client.run_on_scheduler(os.getpid)]
    assert len({*ids, os.getpid()}) == 4
    assert client.status == "closed"
    hosts = {each.laddr.ip for pid in ids for each in psutil.Process(pid).net_connections()}
    assert hosts == {"127.0.0.1"}


@pytest.mark.parametrize(
    "address",
    ["", "127.0.0.1", "tcp://127.0.0.1:port", "tcp://127.0.0.1:99999", "http://127.0.0.1:8787/"],
)
def test_a_malformed_address_is_refused(address):
    assert "not the address of a Dask scheduler" in refusal(address)


@pytest.mark.parametrize("is_listening", [False, True])
def test_a_closed_or_silent_port_is_refused(is_listening, monkeypatch):
    monkeypatch.setattr(connection, "_SECONDS_TO_ANSWER", 0.2)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if is_listening:
            port.listen()
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        assert f"No Dask scheduler answered at {address}" in refusal(address)


def test_a_worker_or_a_web_port_is_not_taken_for_the_scheduler(scheduler, monkeypatch):
    with connected(scheduler) as client:
        worker, web = next(iter(client.nthreads())), client.scheduler_info()["services"]
    assert "is a Dask worker" in refusal(worker)
    monkeypatch.setattr(connection, "_SECONDS_TO_ANSWER", 0.2)
    assert "not its dashboard's" in refusal(f"127.0.0.1:{web['dashboard']}")


def test_a_scheduler_with_no_workers_is_refused(idle_scheduler, monkeypatch):
    monkeypatch.setattr(connection, "_SECONDS_FOR_WORKERS", 0.2)
    assert "has no workers" in refusal(idle_scheduler)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "keenmeans[dask]" in refusal("")
