import pickle
import subprocess
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from keenmeans import KMeans, MiniBatchKMeans, k_means, kmeans_plusplus

UNEVEN = ((700, 0, 1, 1299, 1000, 0), (2, 4))  # empty chunks, and chunks along the columns


def assert_same_fit(model, expected):
    assert isinstance(model.labels_, da.Array)
    assert_array_equal(model.labels_.compute(), expected.labels_, strict=True)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, rtol=1e-9, strict=True)
    assert model.inertia_ == pytest.approx(expected.inertia_, rel=1e-9)
    assert (model.n_iter_, model.converged_) == (expected.n_iter_, expected.converged_)


def frame_of(X):
    return pd.DataFrame(X, columns=list("abcdef"))


def never_computed(shape):
    def fail(chunk):
        raise AssertionError("It was computed.")

    return da.zeros(shape, chunks=(10, -1)).map_blocks(fail, meta=np.empty((0, 0)))


def test_from_one_start_memory_and_dask_agree(anywhere, X):
    start = [*X[:4], np.full(6, 99)]  # the last one has no rows, and is reseeded
    model, expected = (KMeans(5, init=start, tol=0) for _ in range(2))
    lazy = da.from_array(X, chunks=UNEVEN)
    assert_same_fit(model.fit(lazy), expected.fit(X))
    assert expected.n_iter_ > 5
    assert model.labels_.shape == (3000,)
    assert_array_equal(model.predict(lazy).compute(), expected.labels_)
    assert_allclose(model.transform(lazy).compute(), expected.transform(X), strict=True)
    assert model.score(lazy) == pytest.approx(expected.score(X), rel=1e-12)


@pytest.mark.parametrize(("n_rows", "is_weighted"), [(900, True), (40_000, False), (40_000, True)])
def test_one_seed_searches_alike_in_memory_and_on_dask(anywhere, n_rows, is_weighted):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n_rows, 3)) + 3 * rng.integers(2, size=(n_rows, 3))
    weights = rng.integers(4, size=n_rows) * (np.arange(n_rows) > 400) if is_weighted else None
    lazy_weights = da.from_array(weights, chunks=n_rows // 2) if is_weighted else None
    lazy = da.from_array(X, chunks=((300, 300, n_rows - 600), 3))
    model = KMeans(6, random_state=0).fit(lazy, sample_weight=lazy_weights)
    assert_same_fit(model, KMeans(6, random_state=0).fit(X, sample_weight=weights))


def test_a_filtered_frame_with_a_column_of_weights(anywhere, X):
    table = frame_of(X).assign(w=np.arange(3000) % 3, b=lambda t: t.b.round().astype("Int64"))
    table = table.assign(c=table.c > 0, keep=(table.index >= 1000) & (table.a > -1))
    lazy, columns = dd.from_pandas(table, npartitions=4), list("abcdef")
    lazy, table = lazy[lazy.keep], table[table.keep]
    model, expected = (KMeans(3, random_state=0) for _ in range(2))
    labels = model.fit_predict(lazy[columns], sample_weight=lazy.w)
    assert_same_fit(model, expected.fit(table[columns], sample_weight=table.w))
    assert list(model.feature_names_in_) == columns
    assert_array_equal(lazy.assign(label=labels).compute().label, expected.labels_)
    assert model.score(lazy[columns], sample_weight=table.w) == pytest.approx(-expected.inertia_)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(lazy[columns[::-1]])


def test_labels_can_be_assigned_to_a_frame_read_from_parquet(X, tmp_path):
    dd.from_pandas(frame_of(X), npartitions=8).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    model = KMeans(3, random_state=0).fit(lazy[["a", "b"]])
    labelled = lazy.assign(fitted=model.labels_, again=model.predict(lazy[["a", "b"]])).compute()
    assert_array_equal(labelled.fitted, model.predict(labelled[["a", "b"]]))
    assert_array_equal(labelled.fitted, labelled.again)


@pytest.mark.parametrize(
    "change",
    [np.float32, np.int16, lambda X: X * 1e200, lambda X: X * 1e-200, lambda X: X[::-1]],
    ids=["float32", "int16", "huge", "tiny", "reversed"],
)
def test_types_and_magnitudes_are_treated_as_in_memory(X, change):
    X = change(X)
    lazy = da.from_array(X, chunks=UNEVEN)
    lazy = lazy[da.ones(3000, chunks=lazy.chunks[:1], dtype=bool)]  # of unknown length
    model, expected = KMeans(4, random_state=0).fit(lazy), KMeans(4, random_state=0).fit(X)
    assert_same_fit(model, expected)
    assert_allclose(model.transform(lazy).compute(), expected.transform(X), strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {"init": "random", "n_init": 2},
        {"init": lambda X, k, random_state: X[:k]},
        {"init": np.full((3, 6), [[0], [1], [99]]), "empty_clusters": "drop"},
        {"effort": "plain", "max_iter": 2, "verbose": 1},
    ],
)
def test_options_mean_what_they_do_in_memory(X, options):
    model, expected = (KMeans(3, random_state=0, **options) for _ in range(2))
    lazy = da.from_array(X, chunks=(700, 6))
    assert_same_fit(model.fit(lazy, sample_weight=2.5), expected.fit(X, sample_weight=2.5))


def test_fewer_distinct_rows_than_clusters_give_the_usual_warning():
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(1\)"):
        KMeans(2).fit(da.ones((50, 2), chunks=20))


def test_labels_stay_right_after_the_model_and_the_client_are_gone(scheduler, X):
    lazy = da.from_array(X, chunks=(1000, 6))
    with Client(scheduler):
        model = KMeans(3, random_state=0).fit(lazy)
    labels, expected = model.labels_, model.predict(X)
    model.cluster_centers_[:] = 0
    lazy[:] = 0
    model.set_params(n_clusters=2).fit(X)
    assert_array_equal(labels.compute(), expected)


def test_a_pickled_model_holds_no_rows(X):
    model = KMeans(3, random_state=0).fit(da.from_array(X, chunks=(1000, 6)))
    saved = pickle.dumps(model)
    assert len(saved) < 2000
    assert_array_equal(pickle.loads(saved).predict(X), model.labels_.compute())


def test_predict_and_transform_compute_nothing(X):
    for model in KMeans(3).fit(X), MiniBatchKMeans(3).fit(X):
        assert model.predict(never_computed((50, 6))).shape == (50,)
        assert model.transform(never_computed((50, 6))).shape == (50, 3)


def test_k_means_takes_a_dask_array(X):
    centres, labels, _ = k_means(da.from_array(X, chunks=(1000, 6)), 3, random_state=0)
    assert_array_equal(labels.compute(), k_means(X, 3, random_state=0)[1])
    assert centres.shape == (3, 6)


@pytest.mark.parametrize(
    "call",
    [
        MiniBatchKMeans(2).fit,
        MiniBatchKMeans(2).partial_fit,
        KMeans(2, device="cuda").fit,
        KMeans(2).set_output(transform="pandas").fit_transform,
        lambda X: kmeans_plusplus(X, 2),
    ],
)
def test_what_would_load_everything_refuses(call):
    with pytest.raises(TypeError, match="does not take a Dask collection"):
        call(never_computed((50, 6)))


def test_a_missing_value_is_refused_and_leaves_the_model_unfitted(anywhere, X):
    table = frame_of(X).astype({"a": "Float64"})
    table.loc[2999, "a"] = pd.NA
    model = KMeans(3, init=X[:3], tol=0)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(dd.from_pandas(table, npartitions=3))
    assert not hasattr(model, "n_features_in_")


ONES = da.ones((40, 2), chunks=(15, 2))
MIXED = pd.DataFrame({"a": [1, 2], "city": ["x", "y"], "day": pd.to_datetime(["2020-01-01"] * 2)})
TOO_WIDE = da.from_delayed(dask.delayed(np.ones)((40, 3)), (40, 2), float)


@pytest.mark.parametrize(
    ("lazy", "weights", "message"),
    [
        (ONES[:, 0], None, "Expected a 2D"),
        (ONES[:, :0], None, "0 features"),
        (ONES[:, ONES[0] > 0], None, "unknown number of columns"),
        (ONES[ONES[:, 0] > 1], None, "n_samples=0 should be >= n_clusters=2"),
        (ONES * 1j, None, "real numbers"),
        (ONES.map_blocks(scipy.sparse.csr_array), None, "dense NumPy chunks"),
        (dd.from_pandas(MIXED), None, "columns: 'city' .*, 'day' "),
        (TOO_WIDE, None, r"shape \(\d+, 3\), in place of"),
        (ONES, da.ones(39), r"expected \(40,\)"),
        (ONES, 5.0 - da.arange(40), "row 39 has -34"),
        (ONES, da.zeros(40), "all are zero"),
        (ONES, da.full(40, np.nan), "NaN"),
    ],
)
def test_bad_input_is_named(lazy, weights, message):
    with pytest.raises((ValueError, TypeError), match=message):
        KMeans(2).fit(lazy, sample_weight=weights)


def test_a_fit_in_memory_imports_no_dask():
    script = (
        "import sys, keenmeans; keenmeans.KMeans(2).fit([[0.0], [1.0]]);"
        "assert not {'dask', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
