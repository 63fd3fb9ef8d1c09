import subprocess
import sys

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from keenmeans import KMeans, steps
from keenmeans.backends.memory import MemoryRows
from keenmeans.errors import InputError

SIX = [[1, 2], [1, 4], [1, 0], [10, 2], [10, 4], [10, 0]]
GOOD, BAD = [[1, 2], [10, 0]], [[1, 2], [1, 4]]
COLUMNS = dict(zip("ab", zip(*SIX, strict=True), strict=True))


def plain(snapshots):
    return [(a.tolist(), b.tolist(), inertia, moved) for a, b, inertia, moved in snapshots]


def test_the_six_customers_from_a_good_start_and_a_bad_one():
    good, bad = ([0, 0, 0, 1, 1, 1], [[1, 2], [10, 2]]), ([0, 1, 0, 0, 1, 0], [[5.5, 1], [5.5, 4]])
    assert plain(steps(SIX, GOOD)) == [(*good, 16, 6), (*good, 16, 0)]
    assert plain(steps(SIX, BAD)) == [(*bad, 125.5, 6), (*bad, 125.5, 0)]
    assert [half.inertia for half in steps(SIX, GOOD, halves=True)] == [28, 16, 16, 16]


@pytest.mark.parametrize("seed", range(8))
def test_each_half_of_each_round_is_the_oracle_s(seed):
    rng = np.random.default_rng(seed)
    shape = (20_000 if seed == 0 else rng.integers(100, 400), rng.integers(1, 12))
    X = rng.normal(size=shape).astype(["float64", "float32"][seed % 2])
    centres, before = X[:5].astype(float), np.full(len(X), -1)
    halves = list(steps(X, centres, halves=True, max_rounds=20))
    assert len(halves) == 2 * oracle.lloyd(X, centres, max_rounds=20)[1]
    for assigned, moved in zip(halves[::2], halves[1::2], strict=True):
        labels, means = oracle.nearest(X, centres), oracle.means(X, centres)
        for half, wanted in ((assigned, centres), (moved, means)):
            np.testing.assert_array_equal(half.labels, labels)
            np.testing.assert_allclose(half.centres, wanted, rtol=1e-13)
            assert half.inertia == pytest.approx(((X - wanted[labels]) ** 2).sum(), rel=1e-12)
            assert half.moved == (labels != before).sum()
        centres, before = means, labels


def test_an_empty_cluster_is_refilled_as_kmeans_refills_it():
    X, start = np.random.default_rng(0).normal(size=(300, 2)), [[0, 0], [90, 90], [0, 0]]
    taken, model = list(steps(X, start)), KMeans(3, init=start, tol=0).fit(X)
    assert (taken[0].moved, len(taken)) == (300, model.n_iter_)
    np.testing.assert_array_equal(taken[-1].centres, model.cluster_centers_)


def test_a_round_runs_only_when_it_is_asked_for(monkeypatch):
    calls, stride = [], MemoryRows.stride
    monkeypatch.setattr(MemoryRows, "stride", lambda *how: calls.append(how[2]) or stride(*how))
    rounds = steps(SIX, GOOD)
    assert not calls
    next(rounds)
    assert calls == [1]


def test_changing_what_was_yielded_does_not_change_the_run():
    seen = []
    for each in steps(SIX, BAD, halves=True):
        seen += plain([each])
        each.labels[:], each.centres[:] = 99, 99
    assert seen == plain(steps(SIX, BAD, halves=True))


@pytest.mark.parametrize(
    "X",
    [
        np.asfortranarray(SIX, "float32"),
        np.array(SIX[::-1], float)[::-1],
        np.array(SIX, ">f8"),
        pd.DataFrame(COLUMNS, dtype="Int64"),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
    ],
)
def test_any_table_of_numbers_will_do(X):
    assert plain(steps(X, np.asfortranarray(GOOD))) == plain(steps(SIX, GOOD))


def test_a_flat_list_is_one_column():
    assert plain(steps([0, 2, 10], [0, 2]))[-1] == ([0, 0, 1], [[1], [10]], 2, 0)


@pytest.mark.parametrize(
    ("X", "start", "message"),
    [
        (SIX, [[1, 2, 3]], "X has 2 column.*start has 3"),
        (SIX[:1], GOOD, "2 centres, but X only 1"),
        ([[1, 2], [3]], GOOD, "X must be equally long rows"),
        ([[1, 2], [3, None]], GOOD, r"X\[1, 1\] is nan"),
        (SIX, [[1, np.inf]], r"start\[0, 1\] is inf"),
        (SIX, "1,2;1,4", "start must hold real numbers"),
        (np.array(SIX) * 1j, GOOD, "X must hold real numbers"),
        (pd.DataFrame({"a": ["x", "y"]}), [[1]], "rows of numbers.*'x'"),
        (SIX, [], "start must have rows and columns"),
        (np.array(SIX) * 1e200, GOOD, "Rescale X"),
        (np.array(SIX) * 1e-200, GOOD, "Rescale X"),
        (pd.DataFrame(COLUMNS), pl.DataFrame({"b": [1], "a": [2]}), "but start has .'b', 'a'"),
    ],
)
def test_bad_input_is_refused_at_the_call(X, start, message):
    with pytest.raises(InputError, match=message):
        steps(X, start)


def test_at_least_one_round_must_be_allowed():
    with pytest.raises(InputError, match="max_rounds"):
        steps(SIX, GOOD, max_rounds=0)


def test_it_loads_no_table_library_and_no_scikit_learn():
    code = "import sys; from keenmeans import steps; print({'polars', 'sklearn'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
