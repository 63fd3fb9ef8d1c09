"""Among many centres, rows get a first look in 16-bit integers. It may never change a label."""

import numpy as np
import oracle
import pytest

from keenmeans.backends.dense import DenseShard
from keenmeans.backends.memory import MemoryRows


@pytest.mark.parametrize("kind", oracle.KINDS)
def test_every_round_matches_the_oracle(kind):
    rng = np.random.default_rng(0)
    for d, k, dtype in [(1, 16, "f8"), (2, 257, "f4"), (7, 33, "f4"), (20, 18, "f8")]:
        X = oracle.KINDS[kind](rng, (1100, d)).astype(dtype)
        case = oracle.Case(X, None, X[:k].astype(float))
        oracle.check_rounds(MemoryRows(X, n_clusters=k), case, rounds=4)


@pytest.mark.parametrize(("d", "k"), [(1, 16), (3, 1000), (31, 20), (400, 17)])
def test_rows_a_hair_from_a_boundary_fall_on_the_right_side(d, k):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(k, d))
    own = rng.integers(k, size=6000)
    neighbours = oracle.squared_distances(centres, centres).argsort(axis=1)[:, 1]
    a, b = centres[own], centres[neighbours[own]]
    # Most are clear, or the integers would give up.
    shares = np.where(rng.random(6000) < 0.15, 10 ** rng.uniform(-8, -1, 6000), 0.45)
    X = (a + b) / 2 + (a - b) * shares[:, None]
    shard = DenseShard(X, None, 0)
    for size in 10.0 ** rng.uniform(-7, -2, 8):
        moved = centres + size * rng.normal(size=centres.shape)
        np.testing.assert_array_equal(shard.labels(moved), oracle.nearest(X, moved))


def test_rows_beyond_the_grid_are_not_wrapped_into_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 5))
    X[7::50] *= 10 ** rng.uniform(0, 9, (160, 1))  # none of the rows that set the grid's size
    centres = rng.normal(size=(40, 5))
    np.testing.assert_array_equal(
        DenseShard(X, None, 0).labels(centres), oracle.nearest(X, centres)
    )
