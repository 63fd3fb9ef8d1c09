import os
import subprocess
import sys
import tracemalloc

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from sklearn.exceptions import NotFittedError

from keenmeans import KMeans, MiniBatchKMeans, kmeans_plusplus

X, GROUPS = oracle.blobs([[30, 30], [210, 30], [30, 210]], 50, 2)
X = X.round()
both = pytest.mark.parametrize("Estimator", [KMeans, MiniBatchKMeans])


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


def with_repeated_entries(X):
    halves = scipy.sparse.csr_array(X / 2)
    return scipy.sparse.csr_array(
        (halves.data.repeat(2), halves.indices.repeat(2), halves.indptr * 2)
    )


def with_int64_indices(X):
    matrix = scipy.sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


FORMS = {
    "list": np.ndarray.tolist,
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "big-endian": lambda X: X.astype(">f8"),
    "uint8": lambda X: X.astype(np.uint8),
    "float16": lambda X: X.astype(np.float16),
    "objects": lambda X: X.astype(object),
    "mixed-frame": lambda X: pd.DataFrame(X).astype({0: "Int64", 1: "float32"}),
    "csc": scipy.sparse.csc_matrix,
    "repeated-entries": with_repeated_entries,
    "int64-indices": with_int64_indices,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_fit(form):
    expected, model = (KMeans(3, random_state=0).fit(table) for table in (X, FORMS[form](X)))
    np.testing.assert_array_equal(model.cluster_centers_, expected.cluster_centers_)
    np.testing.assert_array_equal(model.predict(FORMS[form](X)), expected.labels_)


@both
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("f4", 1e35), ("f4", 1e-40), ("f8", 1e35), ("f8", 1e160), ("f8", 1e305), ("f8", 1e-310)],
)
def test_extreme_magnitudes_find_the_same_groups(Estimator, form, dtype, scale):
    table = form((X * scale).astype(dtype))
    model, plain = Estimator(3, random_state=0).fit(table), Estimator(3, random_state=0).fit(X)
    np.testing.assert_array_equal(model.labels_, plain.labels_)
    np.testing.assert_array_equal(model.predict(table), plain.labels_)
    np.testing.assert_allclose(
        model.cluster_centers_.astype(float) / scale, plain.cluster_centers_, rtol=1e-5
    )
    np.testing.assert_allclose(
        model.transform(table).astype(float) / scale, plain.transform(X), atol=1e-3
    )
    assert model.inertia_ == pytest.approx(plain.inertia_ * scale * scale, rel=1e-4, abs=0)


def test_float64_centres_label_float32_rows_at_any_distance():
    model = KMeans(3, init=[[1e60], [0.1], [0.1 + 1e-9]]).fit([[1e60], [0.1], [0.1 + 1e-9]])
    rows = np.array([[0.1], [0.0], [3e38]], np.float32)
    assert model.predict(rows).tolist() == oracle.nearest(rows, model.cluster_centers_).tolist()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e200])
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("n", [70, 40_000])
def test_a_value_that_cannot_be_measured_is_refused_everywhere(bad, form, n):
    table, weights = np.random.default_rng(0).normal(size=(n, 3)), np.ones(n)
    fitted, start = KMeans(2).fit(table), table[:2].copy()
    table[-2, -1], weights[-2] = bad, 0
    for call in (
        KMeans(2).fit,
        KMeans(1, tol=0).fit,
        KMeans(2, init=start, tol=0).fit,
        lambda X: KMeans(2, init="random", tol=0).fit(X, sample_weight=weights),
        MiniBatchKMeans(2).fit,
        MiniBatchKMeans(2, compute_labels=False).fit,
        MiniBatchKMeans(2, compute_labels=False).partial_fit,
        lambda X: kmeans_plusplus(X, 2),
        fitted.predict,
        fitted.transform,
        fitted.score,
    ):
        with pytest.raises(ValueError, match="NaN or infinity"):
            call(form(table))


@both
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([2, -1, 1], "Negative"),
        ([0, 0, 0], "zero"),
        ([1, np.nan, 1], "NaN"),
        ([1, np.inf, 1], "infinity"),
        ([1, 1], "shape"),
    ],
)
def test_bad_weights_are_refused(Estimator, weights, message):
    with pytest.raises(ValueError, match=message):
        Estimator(2).fit(X[:3], sample_weight=weights)


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 0},
        {"n_clusters": 2.5},
        {"effort": "hard"},
        {"tol": np.nan},
        {"n_jobs": 0},
        {"device": "gpu"},
        {"init": "kmeans"},
    ],
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(
        ValueError, match=f"The '{next(iter(options))}' parameter of KMeans must be"
    ):
        KMeans(**options).fit(X)


def test_centres_set_by_hand_are_checked():
    model = KMeans(2)
    with pytest.raises(NotFittedError):
        model.predict(X)
    for centres in (np.zeros((2, 3)), np.zeros(2), np.zeros((0, 2)), np.full((2, 2), np.nan)):
        model.cluster_centers_ = centres
        with pytest.raises(ValueError, match="cluster_centers_ must hold"):
            model.predict(X)


@both
def test_read_only_inputs_are_enough(Estimator, tmp_path):
    arrays = []
    for name, array in {"X": X, "start": X[::50], "weights": np.linspace(1, 2, len(X))}.items():
        np.save(tmp_path / name, array)
        arrays.append(np.load(tmp_path / f"{name}.npy", mmap_mode="r"))  # a write would crash
    model = Estimator(3, init=arrays[1]).fit(arrays[0], sample_weight=arrays[2])
    np.testing.assert_array_equal(model.labels_, GROUPS)


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, pd.DataFrame])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_float_table_is_not_copied(form, dtype):
    table = form(np.random.default_rng(0).random((200_000, 40)).astype(dtype))
    model = KMeans(4, max_iter=3, random_state=0)
    model.fit(table)  # compiling is not what is measured
    tracemalloc.start()
    try:
        model.fit(table).predict(table)
        assert tracemalloc.get_traced_memory()[1] < 200_000 * 40 * np.dtype(dtype).itemsize / 3
    finally:
        tracemalloc.stop()


def test_a_sparse_table_too_large_to_be_dense_is_fitted():
    rows, groups = np.arange(200_000), np.arange(200_000) % 3
    table = scipy.sparse.csr_array((1 + rows * 1e-9, (rows, groups * 100_000)), (200_000, 300_000))
    assert oracle.same_partition(KMeans(3, random_state=0).fit(table).labels_, groups)


@pytest.mark.parametrize("setup", ["", "sys.modules['triton'] = None"], ids=["no-gpu", "no-extra"])
def test_cuda_without_a_gpu_is_one_clear_error_and_the_cpu_needs_no_torch(setup):
    script = f"""
import sys, keenmeans
keenmeans.KMeans(1).fit([[0.0]])
assert not {{"torch", "triton", "rich"}} & set(sys.modules)
{setup}
keenmeans.KMeans(1, device="cuda").fit([[0.0]])
"""
    settings = os.environ | {"TRITON_INTERPRET": "0", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, "-c", script], env=settings, capture_output=True, text=True
    )
    assert done.stderr.count("Traceback") == 1
    assert done.stderr.splitlines()[-1].startswith("RuntimeError: device='cuda'")


@both
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize("each", [50, 10_000])
def test_a_huge_constant_column_changes_nothing(Estimator, form, each):
    table, _ = oracle.blobs([[0, 0], [3, 0], [0, 3]], each, 1)
    weights = np.random.default_rng(0).random(len(table))
    plain, stamped = (
        Estimator(3, random_state=0).fit(
            form(np.c_[np.full(len(table), value), table]), sample_weight=weights
        )
        for value in (0, 1_700_000_000_123_456_789)
    )
    np.testing.assert_array_equal(stamped.labels_, plain.labels_)


def test_a_huge_constant_column_does_not_blind_wide_sparse_batches():
    table = scipy.sparse.hstack(
        [np.full((len(X), 1), 1.7e18), X, scipy.sparse.csr_array((len(X), 5000))]
    )
    assert oracle.same_partition(MiniBatchKMeans(3, random_state=0).fit(table).labels_, GROUPS)


def test_mostly_tiny_values_do_not_make_the_others_overflow():
    model = KMeans(3, random_state=0).fit([[1e-200], [1e-200], [1e-200], [1.0], [2.0]])
    assert sorted(model.cluster_centers_.ravel()) == [1e-200, 1, 2]


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_rows_among_many_zeros_are_told_apart(scale):
    table = np.zeros((10_000, 2))
    table[1:151] = X * scale
    assert oracle.same_partition(KMeans(4, random_state=0).fit(table).labels_[1:151], GROUPS)


@pytest.mark.parametrize("integer", [np.int8, np.uint8, np.int16])
def test_narrow_numpy_integers_are_parameters_like_any_other(integer):
    for model in (
        KMeans(integer(3), max_iter=integer(127)),
        MiniBatchKMeans(integer(3), batch_size=integer(100)),
    ):
        assert oracle.same_partition(model.set_params(random_state=0).fit(X).labels_, GROUPS)
    centres, positions = kmeans_plusplus(X.astype(int), integer(3))
    np.testing.assert_array_equal(centres, X.astype(int)[positions], strict=True)


@both
def test_a_failed_fit_leaves_the_earlier_one_in_place(Estimator):
    model = Estimator(3, random_state=0).fit(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((9, 4), np.nan))
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_floats_is_checked_like_any_other(Frame):
    columns = {"a": np.arange(9.0), "b": np.arange(9, dtype=np.float32) % 2}
    model = KMeans(2, random_state=0).fit(Frame(columns))
    np.testing.assert_array_equal(model.predict(Frame(columns)), model.labels_)
    with pytest.raises(ValueError, match="same order"):
        model.predict(Frame(dict(reversed(columns.items()))))
    with pytest.raises(ValueError, match="NaN"):
        model.predict(Frame({"a": [1.0, None], "b": [0.0, 1.0]}))
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(np.zeros((1, 2)))
