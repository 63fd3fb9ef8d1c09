import numpy as np
import oracle
import pytest
import scipy.sparse

from keenmeans.backends import memory
from keenmeans.backends.memory import MemoryRows
from keenmeans.backends.sparse import SparseRows

LAYOUTS = {
    "C": lambda X: X,
    "Fortran": np.asfortranarray,
    "some-columns": lambda X: np.hstack([X, np.full((len(X), 3), np.nan, X.dtype)])[:, :-3],
    "every-other-cell": lambda X: X.repeat(2, axis=1).repeat(2, axis=0)[::2, ::2],
    "sparse": scipy.sparse.csr_array,
}


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(memory, "_WORK_OF_ONE_SHARD", 2e4)
    monkeypatch.setattr(memory, "_LEAST_ROWS", 100)


def open_rows(layout, case):
    kind = SparseRows if layout == "sparse" else MemoryRows
    return kind(LAYOUTS[layout](case.X), case.weights, n_clusters=len(case.start))


@pytest.mark.parametrize("kind", oracle.KINDS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_round_matches_the_oracle(layout, kind):
    for seed in range(8):
        case = oracle.random_case(kind, seed, most_rows=1500, most_columns=40, most_clusters=40)
        oracle.check_rounds(open_rows(layout, case), case, rounds=12)


@pytest.mark.parametrize("kind", oracle.KINDS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_distances_and_moments_match_the_oracle(layout, kind):
    for seed in range(4):
        case = oracle.random_case(kind, seed, most_rows=600, most_columns=40, most_clusters=20)
        oracle.check_measures(open_rows(layout, case), case, rtol=1e-7 if layout == "sparse" else 0)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("n", "d", "k"), [(1, 1, 1), (63, 3, 2), (65, 5, 65), (128, 8, 5), (90, 700, 7)]
)
def test_shapes_at_the_edges_of_tiles(layout, n, d, k):
    X = np.random.default_rng(0).normal(size=(n, d)).astype(np.float32)
    case = oracle.Case(X, None, X[:k].astype(float))
    oracle.check_rounds(open_rows(layout, case), case, rounds=3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_cached_bounds_survive_any_sequence_of_centres(layout):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    rows, centres = open_rows(layout, oracle.Case(X, None, X[:6])), X[:6].copy()
    for size in 10.0 ** rng.uniform(-9, 1, 150):
        centres = centres * 0.999 ** (size > 1) + size * rng.normal(size=(6, 3)) * (
            rng.random((6, 1)) < 0.5
        )
        centres = np.clip(centres, -3, 3)
        np.testing.assert_array_equal(rows.labels(centres), oracle.nearest(X, centres))


@pytest.mark.parametrize("layout", ["C", "sparse"])
def test_a_huge_row_passing_through_a_cluster_leaves_its_mean_intact(layout):
    X = np.append(np.random.default_rng(0).random(500), 1e36)[:, None].astype(np.float32)
    rows = open_rows(layout, oracle.Case(X, None, X[:2]))
    assert rows.step(np.array([[0.5], [-1e37]])).sizes.tolist() == [501, 0]
    means = rows.step(np.array([[0.5], [1e36]])).means
    assert means[0, 0] == pytest.approx(X[:-1].mean(dtype=float), rel=1e-13)


def test_late_rounds_visit_only_rows_near_a_boundary():
    X = np.random.default_rng(0).normal(size=(20_000, 4))
    rows, centres, visits = MemoryRows(X, n_clusters=5), X[:5].copy(), []
    while (step := rows.step(centres)).shift > 0:
        centres = step.means
        visits.append(sum(shard.ledger.visits[0] for shard in rows.shards))
    assert len(visits) > 40
    assert np.diff(visits)[-10:].mean() < 0.05 * len(X)


def test_losing_the_cache_changes_nothing():
    X = np.random.default_rng(0).normal(size=(5000, 4))
    kept, lost, centres = MemoryRows(X, n_clusters=5), MemoryRows(X, n_clusters=5), X[:5].copy()
    for number in range(20):
        lost.shards[number % len(lost.shards)].ledger = None
        means = kept.step(centres).means
        np.testing.assert_array_equal(lost.step(centres).means, means)
        centres = means


@pytest.mark.parametrize("kind", oracle.KINDS)
@pytest.mark.parametrize("d", [3, 700])
def test_float32_distances_are_within_a_few_of_their_last_bits(kind, d):
    X = oracle.KINDS[kind](np.random.default_rng(0), (150, d)).astype(np.float32)
    centres = X[:19].astype(float)
    found = MemoryRows(X, n_clusters=19).distances(centres, np.dtype(np.float32))
    np.testing.assert_allclose(found, np.sqrt(oracle.squared_distances(X, centres)), rtol=6e-7)
