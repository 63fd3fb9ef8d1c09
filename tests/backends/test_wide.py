"""The rounds that keep a bound for each row and centre, forced on tables small enough to check."""

import numpy as np
import oracle
import pytest

from keenmeans import KMeans, kmeans_plusplus
from keenmeans.backends import labeller, sketch, wide
from keenmeans.backends.memory import MemoryRows
from keenmeans.core.seam import NotFiniteError

LAYOUTS = [
    lambda X: X,
    np.asfortranarray,
    lambda X: np.hstack([X, np.full((len(X), 3), np.nan, X.dtype)])[:, :-3],
]


@pytest.fixture
def always_wide(monkeypatch):
    for name in ("COLUMNS", "CENTRE_VALUES", "CLUSTERS_ONCE"):
        monkeypatch.setattr(wide, f"_LEAST_{name}", 0)
    for name in ("_LEAST_COLUMNS", "_LEAST_CELLS", "_TRIALS_BEFORE"):
        monkeypatch.setattr(sketch, name, 0)
    for module in (wide, labeller):
        monkeypatch.setattr(module, "_LEAST_WORK", 1)


def open_rows(case, seed=0):
    rows = MemoryRows(LAYOUTS[seed % 3](case.X), case.weights, n_clusters=len(case.start))
    assert rows.wide
    return rows


@pytest.mark.parametrize("kind", oracle.KINDS)
@pytest.mark.parametrize("spare_bytes", [0, 2**28], ids=["some-rows-kept", "all-kept"])
def test_every_round_matches_the_oracle(always_wide, monkeypatch, kind, spare_bytes):
    monkeypatch.setattr(wide, "_SPARE_BYTES", spare_bytes)
    for seed in range(6):
        case = oracle.random_case(kind, seed, most_rows=900, most_columns=90, most_clusters=70)
        oracle.check_rounds(open_rows(case, seed), case, rounds=12)


@pytest.mark.parametrize("kind", oracle.KINDS)
def test_a_single_labelling_and_trials_match_the_oracle(always_wide, kind):
    for seed in range(6):
        case = oracle.random_case(kind, seed, most_rows=600, most_columns=200, most_clusters=70)
        rows = open_rows(case, seed)
        np.testing.assert_array_equal(rows.labels(case.start), oracle.nearest(case.X, case.start))
        oracle.check_measures(rows, case, rtol=1e-14)


@pytest.mark.parametrize(("n", "d", "k"), [(1, 1, 1), (63, 15, 2), (65, 17, 65), (70, 9000, 7)])
def test_shapes_at_the_edges_of_tiles_and_spans(always_wide, n, d, k):
    X = np.random.default_rng(0).choice([-1, 1], (n, d)).astype(np.float32)  # the largest codes
    case = oracle.Case(X, None, X[:k].astype(float))
    oracle.check_rounds(open_rows(case), case, rounds=3)


@pytest.mark.parametrize("offset", [0, 1e4])
def test_rows_a_hair_from_a_boundary_fall_on_the_right_side(always_wide, offset):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(40, 100)) + offset
    a, b = centres[rng.integers(40, size=(2, 3000))]
    X = (a + b) / 2 + (a - b) * rng.choice([-1, 1], (3000, 1)) * 10 ** rng.uniform(
        -17, -1, (3000, 1)
    )
    rows = MemoryRows(X, n_clusters=40)
    for size in 10.0 ** rng.uniform(-16, -2, 25):
        moved = centres + size * rng.normal(size=centres.shape)
        rows.step(moved)
        np.testing.assert_array_equal(rows.labels(moved), oracle.nearest(X, moved))


def test_bounds_survive_any_sequence_of_centres(always_wide):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 3)) @ rng.normal(size=(3, 20))
    rows, centres = MemoryRows(X, n_clusters=12), X[:12].copy()
    for size in 10.0 ** rng.uniform(-9, 0, 200):
        centres = centres + size * rng.normal(size=centres.shape) * (rng.random((12, 1)) < 0.5)
        given = centres[: 9 if rng.random() < 0.03 else 12].copy()
        if rng.random() < 0.1:  # one centre leaves, and comes back
            given[3] = 10.0 ** rng.choice([3, 5, 20, 60, 150])
        expected = oracle.nearest(X, given)
        assert (
            rows.step(given).sizes.tolist() == np.bincount(expected, minlength=len(given)).tolist()
        )
        np.testing.assert_array_equal(rows.labels(given), expected)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e200])
def test_a_value_that_cannot_be_squared_is_refused_every_time(value):
    X = np.random.default_rng(0).normal(size=(5000, 128))
    X[333, 17] = value
    rows = MemoryRows(X, n_clusters=100)
    assert rows.wide
    for call in (rows.labels, rows.step, rows.step):
        with pytest.raises(NotFiniteError):
            call(X[:100])
    with pytest.raises(NotFiniteError):
        kmeans_plusplus(X, 100)


def test_late_rounds_measure_few_pairs():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 6)) @ rng.normal(size=(6, 128))
    rows, centres, pairs = MemoryRows(X, n_clusters=100), X[:100].copy(), []
    for _ in range(25):
        centres = rows.step(centres).means
        pairs.append(sum(scratch.measured[0] for scratch in rows.wide.labeller.scratches))
    assert pairs[-1] - pairs[-11] < 10 * 0.03 * 6000 * 100


def test_threads_memory_and_the_plain_kernel_all_give_one_fit(monkeypatch):
    X = np.random.default_rng(0).normal(size=(5000, 128)).astype(np.float32)

    def fit(n_jobs):
        model = KMeans(100, effort="plain", max_iter=12, random_state=0, n_jobs=n_jobs).fit(X)
        return model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.inertia_

    expected = fit(1)
    assert fit(3) == expected
    monkeypatch.setattr(wide, "_SPARE_BYTES", 0)
    assert fit(2) == expected
    monkeypatch.setattr(wide, "_LEAST_COLUMNS", 1000)
    assert fit(2) == expected
