import dask
import numpy as np
import pytest
from distributed import Client

from keenmeans.backends.dask import on_threads


@pytest.fixture
def client(scheduler):
    with Client(scheduler) as client:
        yield client


@pytest.fixture(params=["workers", "threads", "threads short of memory"])
def anywhere(request, monkeypatch):
    """Each of the ways in which a Dask collection is worked on."""
    if request.param == "workers":
        request.getfixturevalue("client")
        yield
        return
    if request.param == "threads short of memory":
        monkeypatch.setattr(on_threads, "room_for_partitions", lambda: 50_000)
    with dask.config.set(scheduler="threads"):
        yield


@pytest.fixture(scope="session")
def X():
    """Five overlapping groups."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 6)) + 1.5 * rng.normal(size=(5, 6))[rng.integers(5, size=3000)]
    X.flags.writeable = False
    return X
