"""What stays on the workers, what travels, and what losing one of them costs."""

import os
import pickle
import time
from concurrent.futures import CancelledError

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import wait
from numpy.testing import assert_allclose, assert_array_equal

from keenmeans import KMeans
from keenmeans.backends.dask import on_threads, on_workers
from keenmeans.backends.dask.rows import DaskRows
from keenmeans.backends.memory import MemoryRows
from keenmeans.core import start


def spread(X, client):
    """Six partitions, of which each worker holds some."""
    workers, parts = list(client.nthreads()), []
    for number, part in enumerate(np.array_split(X, 6)):
        place = {"workers": [workers[number % 2]], "allow_other_workers": True}
        future = client.submit(np.copy, part, pure=False, **place)
        wait(future)
        parts.append(da.from_delayed(dask.delayed(future), part.shape, part.dtype))
    lazy = da.concatenate(parts).persist()
    wait(lazy)
    assert all(client.has_what().values())
    return lazy


@pytest.mark.parametrize("moment", ["between rounds", "within a round"])
def test_a_worker_killed_in_mid_fit_changes_nothing(kill_worker, client, X, monkeypatch, moment):
    lazy, weights, rounds = spread(X, client), np.arange(3000) % 3, []
    step, gather = DaskRows.step, client.gather

    def kill_then_gather(tasks):
        monkeypatch.setattr(client, "gather", gather)
        kill_worker()
        return gather(tasks)

    def step_and_kill(rows, centres):
        rounds.append(set(rows.map(lambda _: os.getpid())))
        if len(rounds) == 3 and moment == "between rounds":
            kill_worker()
        elif len(rounds) == 3:
            monkeypatch.setattr(client, "gather", kill_then_gather)
        return step(rows, centres)

    monkeypatch.setattr(DaskRows, "step", step_and_kill)
    model, expected = (KMeans(5, init=X[:5], tol=0) for _ in range(2))
    model.fit(lazy, sample_weight=weights)
    expected.fit(X, sample_weight=weights)
    assert (len(rounds[2]), len(rounds[-1])) == (2, 1)
    assert model.n_iter_ == expected.n_iter_ > 5
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, rtol=1e-12)
    assert_array_equal(model.labels_.compute(), expected.labels_)


def test_bounds_last_from_round_to_round(anywhere, X):
    rows = DaskRows(da.from_array(X, chunks=(500, 6)).persist())
    assert rows.step(X[:5].copy()).moved == 3000
    assert rows.step(X[:5] + 1e-9).moved == 0
    assert sum(rows.map(lambda shard: shard.ledger.visits[0])) < 3100


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rows_off_the_wire_are_read_in_place_though_unaligned(X, dtype, order):
    X = X.astype(dtype)
    received = np.ndarray(X.shape, dtype, b"." + X.tobytes(order), offset=1, order=order)
    assert not received.flags.aligned
    lazy = da.from_delayed(dask.delayed(lambda: received)(), X.shape, dtype)
    assert DaskRows(lazy).map(lambda shard: np.shares_memory(shard.values, received)) == [True]
    model, expected = (KMeans(5, init=X[:5], tol=0).fit(rows) for rows in (lazy, X))
    assert_array_equal(model.cluster_centers_, expected.cluster_centers_)
    assert_array_equal(model.transform(lazy).compute(), expected.transform(X))


def test_a_partition_that_comes_back_in_another_order_drops_its_bounds(X, monkeypatch):
    monkeypatch.setattr(on_threads, "room_for_partitions", lambda: 0)
    rng = np.random.default_rng(0)
    rows = DaskRows(da.from_array(X, chunks=(1000, 6)).map_blocks(lambda c: rng.permutation(c)))
    centres = rows.step(X[:5].copy()).means
    expected = MemoryRows(X, n_clusters=5).step(centres)
    assert_allclose(rows.step(centres).means, expected.means, rtol=1e-12)


def test_a_partition_that_changes_its_length_is_refused(X, monkeypatch):
    monkeypatch.setattr(on_threads, "room_for_partitions", lambda: 0)
    lengths = iter(range(100, 200))
    lazy = da.from_array(X).map_blocks(lambda chunk: chunk[: next(lengths)], meta=X[:0])
    with pytest.raises(ValueError, match="Partition 0 had 100 rows, but 101"):
        KMeans(3).fit(lazy)


def test_one_task_takes_only_a_share_of_a_workers_memory(client, X, monkeypatch):
    monkeypatch.setattr(on_workers, "_LARGEST_GROUP", X.nbytes / 12)
    rows = DaskRows(spread(X, client))
    assert rows._held.map(lambda shard: shard.n_rows, sum) == [500] * 6


def test_what_comes_back_does_not_grow_with_the_rows(client, monkeypatch):
    monkeypatch.setattr(start, "_MOST_ROWS", 8192)
    gather, sizes = client.gather, []

    def measured(*tasks, **options):
        sizes.append(len(pickle.dumps(results := gather(*tasks, **options))))
        return results

    monkeypatch.setattr(client, "gather", measured)
    lazy = da.random.default_rng(0).normal(size=(2_000_000, 2), chunks=(250_000, 2))
    KMeans(3, random_state=0).fit(lazy, sample_weight=abs(lazy[:, 0]))
    assert 100_000 < sum(sizes) < 600_000  # of 48 MB, of which a 24th would be 2 MB


def test_a_fit_leaves_nothing_on_the_workers(client):
    model = KMeans(3).fit(da.random.default_rng(0).random((3000, 4), chunks=(500, 4)))
    deadline = time.monotonic() + 20
    while any(client.has_what().values()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(client.has_what().values())
    assert model.labels_.compute().shape == (3000,)


def test_losing_rows_that_cannot_be_made_again_is_an_error(kill_worker, client, X):
    futures = [client.scatter(X, workers=[worker], hash=False) for worker in client.nthreads()]
    rows = DaskRows(da.concatenate([da.from_delayed(f, X.shape, X.dtype) for f in futures]))
    rows.step(X[:5].copy())
    kill_worker()
    with pytest.raises(CancelledError):
        rows.step(X[:5].copy())
