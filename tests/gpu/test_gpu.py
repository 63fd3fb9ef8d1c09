import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import oracle
import pytest
import scipy.sparse

from keenmeans import KMeans
from keenmeans.backends.gpu import open_on_gpu

# The interpreter computes masked lanes too, and NumPy complains of what it finds in them.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def assert_same_fit(ours, expected):
    np.testing.assert_array_equal(ours.labels_, expected.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, expected.cluster_centers_, rtol=1e-14)
    assert ours.n_iter_ == expected.n_iter_
    assert ours.inertia_ == pytest.approx(expected.inertia_, rel=1e-12)


@pytest.mark.parametrize("kind", oracle.KINDS)
def test_every_round_matches_the_oracle(kind, device):
    for seed in (0, 1):
        most_rows = 4000 if device == "cuda" else 200
        case = oracle.random_case(kind, seed, most_rows, most_columns=30, most_clusters=40)
        rows = open_on_gpu(case.X, case.weights, "cuda")
        oracle.check_rounds(rows, case, rounds=3)
        oracle.check_measures(rows, case)


@pytest.mark.parametrize("kind", ["offset", "decimal-ties"])
@pytest.mark.parametrize(("d", "k"), [(1, 1), (20, 8), (7, 17), (100, 300), (129, 5), (200, 290)])
def test_ragged_shapes_on_both_sides_of_every_switch(kind, d, k, device):
    rng, n = np.random.default_rng(0), 3001 if device == "cuda" else 67
    X, start = (oracle.KINDS[kind](rng, (count, d)).astype(np.float32) for count in (n, k))
    case = oracle.Case(X, None, start.astype(float))
    oracle.check_rounds(open_on_gpu(X, None, "cuda"), case, rounds=2)


@pytest.mark.parametrize(("d", "k"), [(16, 8), (64, 70), (768, 70)])
def test_rows_a_hair_from_a_boundary_get_the_nearest_centre(d, k, device):
    rng, n = np.random.default_rng(0), 20_000 if device == "cuda" else 60
    # Values of one sign and size make the tensor cores' truncations add up.
    centres = rng.choice([-1, 1], (k, 1)) * rng.uniform(1, 1.01, (k, d))
    a, b = centres[rng.integers(k, size=(2, n))]
    X = (a + b) / 2 + (a - b) * rng.choice([-1, 1], (n, 1)) * 10.0 ** rng.uniform(-12, -1, (n, 1))
    np.testing.assert_array_equal(
        open_on_gpu(X, None, "cuda").labels(centres), oracle.nearest(X, centres)
    )


def test_centres_far_beyond_the_rows_do_not_overflow_half_precision():
    X = np.random.default_rng(0).normal(size=(50, 3))
    rows = open_on_gpu(X, None, "cuda")
    for centres in (X[:4], X[:4] * 1e9, np.vstack([X[:3], [[1e100] * 3]])):
        np.testing.assert_array_equal(rows.labels(centres), oracle.nearest(X, centres))


@pytest.mark.parametrize("options", [{}, {"effort": "plain"}, {"init": "random", "n_init": 2}])
def test_the_same_seed_gives_the_cpus_fit(options, device):
    n = 100_000 if device == "cuda" else 100
    X, _ = oracle.blobs(np.eye(4) * 5, n, 1)
    weights = np.random.default_rng(0).random(len(X))
    ours, expected = (
        KMeans(4, random_state=0, device=name, **options).fit(X, sample_weight=weights)
        for name in ("cuda", "cpu")
    )
    assert_same_fit(ours, expected)
    np.testing.assert_array_equal(ours.predict(X), expected.labels_)
    np.testing.assert_allclose(ours.transform(X), expected.transform(X), rtol=1e-14)
    assert ours.score(X) == pytest.approx(expected.score(X))


def test_sampling_seeding_and_search_run_on_the_device(monkeypatch):
    monkeypatch.setattr("keenmeans.backends.small._MOST_WORK", 0)
    monkeypatch.setattr("keenmeans.core.sampling._PILOT_ROWS", 30)
    for name in ("_LEAST_SAMPLE", "_USUAL_SAMPLE", "_ROWS_PER_CLUSTER"):
        monkeypatch.setattr(f"keenmeans.core.start.{name}", 30)
    X, _ = oracle.blobs(np.eye(3) * 9, 80, 1)
    assert_same_fit(*(KMeans(3, random_state=0, device=name).fit(X) for name in ("cuda", "cpu")))


@pytest.mark.parametrize("policy", ["reseed", "drop"])
def test_empty_clusters_go_as_on_the_cpu(policy):
    X, _ = oracle.blobs([[0, 0], [9, 0], [0, 9]], 20, 1)
    options = {"init": [[0, 0], [900, 900], [9, 0]], "empty_clusters": policy}
    assert_same_fit(*(KMeans(3, device=name, **options).fit(X) for name in ("cuda", "cpu")))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "int32"])
def test_a_tensor_is_read_where_it_lies(torch, device, dtype, monkeypatch):
    from keenmeans.backends.gpu.shard import GpuShard

    wide = torch.from_numpy(np.random.default_rng(0).normal(0, 20, (7, 150)))
    X = wide.to(device, getattr(torch, dtype)).T[:, 1:6]
    before, seen, step = X.clone(), [], GpuShard.step

    def watched_step(shard, centres):
        seen.extend(piece.values.data_ptr() for piece in shard._pieces)
        return step(shard, centres)

    monkeypatch.setattr(GpuShard, "step", watched_step)
    model = KMeans(3, init=X[:3], max_iter=4, device="cuda").fit(X)
    on_host = X.cpu().double().numpy().astype(model.cluster_centers_.dtype)
    assert_same_fit(model, KMeans(3, init=on_host[:3], max_iter=4).fit(on_host))
    assert torch.equal(X, before)
    assert (set(seen) == {X.data_ptr()}) == X.is_floating_point()


@pytest.mark.parametrize("order", ["C", "F"])
def test_rows_that_do_not_fit_come_in_pieces_with_the_same_result(monkeypatch, order):
    from keenmeans.backends.gpu import pieces

    rng = np.random.default_rng(0)
    X = np.asarray(rng.normal(size=(301, 60)), order=order)
    case, uploads, upload = (
        oracle.Case(X, rng.random(301), X[:3].copy(order="C")),
        [],
        pieces.upload,
    )
    monkeypatch.setattr(
        pieces, "upload", lambda rows, device: uploads.append(len(rows)) or upload(rows, device)
    )
    whole = open_on_gpu(X, case.weights, "cuda")
    expected = oracle.check_rounds(whole, case, rounds=2)
    assert uploads.count(301) == 1

    monkeypatch.setattr(pieces, "free_memory", lambda _: 250_000)
    rows = open_on_gpu(X, case.weights, "cuda")
    uploads.clear()
    assert rows.step(case.start).moved == 301
    assert 0 < sum(uploads) < 301
    np.testing.assert_array_equal(oracle.check_rounds(rows, case, rounds=2), expected)


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e200])
def test_a_value_that_cannot_be_measured_is_refused(bad):
    X = np.random.default_rng(0).normal(size=(70, 3))
    fitted = KMeans(2, init=X[:2], max_iter=1, tol=0, device="cuda").fit(X)
    X[-2, -1] = bad
    for call in (fitted.predict, fitted.transform, fitted.fit):
        with pytest.raises(ValueError, match="NaN or infinity"):
            call(X)


@pytest.mark.parametrize(("last", "weight"), [(1e130, 1), (99, 1e-150)])
def test_small_values_and_weights_count_beside_far_larger_ones(last, weight):
    X, weights = [[0], [1], [10], [11], [last]], [1, 1, weight, weight, 1]
    model = KMeans(3, init=[[0], [10], [last]], device="cuda").fit(X, sample_weight=weights)
    assert model.cluster_centers_.ravel().tolist() == [0.5, 10.5, last]


def test_a_complex_tensor_is_refused(torch, device):
    with pytest.raises(ValueError, match="Complex"):
        KMeans(1, device="cuda").fit(torch.ones((3, 2), dtype=torch.complex128, device=device))


def test_sparse_rows_are_refused_and_not_quietly_fitted_on_the_cpu():
    with pytest.raises(ValueError, match="dense rows only"):
        KMeans(2, device="cuda").fit(scipy.sparse.eye_array(5))


def test_the_kernels_compile_for_sm_90(tmp_path):
    def run(action, interpret):
        command = [
            sys.executable,
            Path(__file__).with_name("sm90.py"),
            action,
            tmp_path / "launches",
        ]
        settings = os.environ | {"TRITON_INTERPRET": interpret, "TRITON_CACHE_DIR": str(tmp_path)}
        done = subprocess.run(command, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [line.split() for line in done.stdout.splitlines()]

    run("record", "1")
    compiled = run("compile", "0")
    assert {name for name, *_ in compiled} == {
        "survey", "pack_rows", "pack_centres", "filter_rows", "decide",
        "move_rows", "move_centres", "fill_errors", "fill_distances",
    }  # fmt: skip
    for name, size, shared_memory, on_tensor_cores in compiled:
        assert int(size) > 0
        assert int(shared_memory) <= 227 * 1024
        assert (on_tensor_cores == "True") == (name == "filter_rows")
