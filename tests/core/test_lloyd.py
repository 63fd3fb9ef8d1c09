import numpy as np
import oracle
import pytest
from sklearn.exceptions import ConvergenceWarning

from keenmeans import KMeans

SIX = np.array([[1, 2], [1, 4], [1, 0], [10, 2], [10, 4], [10, 0]], float)


def column(*values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize("scale", [np.ones(2), SIX.std(axis=0)], ids=["raw", "z-scored"])
def test_the_six_customers_split_by_spending_for_any_seed_and_order(scale):
    for seed in range(200):
        rows = np.random.default_rng(seed).permutation(SIX) / scale
        centres = KMeans(2, random_state=seed).fit(rows).cluster_centers_ * scale
        np.testing.assert_allclose(sorted(centres.tolist()), [[1, 2], [10, 2]])


def test_the_six_customers_from_a_good_and_a_bad_start():
    good, bad = (
        KMeans(2, init=[[1, 2], [10, 0]]).fit(SIX),
        KMeans(2, init=[[1, 2], [1, 4]]).fit(SIX),
    )
    assert (good.n_iter_, good.inertia_, good.converged_) == (2, 16, True)
    assert (bad.cluster_centers_.tolist(), bad.inertia_) == ([[5.5, 1], [5.5, 4]], 125.5)
    assert good.predict([[8, 3], [2, 5], [5, 1]]).tolist() == [1, 0, 0]
    np.testing.assert_allclose(good.transform([[5, 1]]) ** 2, [[17, 26]])
    assert good.score([[5, 1], [8, 3]], sample_weight=[2, 1]) == -39


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tol_zero_runs_until_no_row_moves(seed, dtype):
    X = np.random.default_rng(seed).normal(size=(900, 3)).astype(dtype)
    model, (centres, rounds) = KMeans(6, init=X[:6], tol=0).fit(X), oracle.lloyd(X, X[:6])
    assert (model.n_iter_, model.converged_) == (rounds, True)
    np.testing.assert_allclose(model.cluster_centers_, centres.astype(dtype), rtol=3e-16)


def test_tol_is_a_share_of_the_mean_variance():
    X = np.random.default_rng(0).normal(size=(2000, 3)) * [1, 10, 100] + 1e7
    centres, rounds, shift = X[:5], 0, np.inf
    while shift > 1e-3 * X.var(axis=0).mean():
        centres, before = oracle.means(X, centres), centres
        rounds, shift = rounds + 1, np.square(centres - before).sum()
    assert KMeans(5, init=X[:5], tol=1e-3).fit(X).n_iter_ == rounds < oracle.lloyd(X, X[:5])[1]


@pytest.mark.parametrize("effort", ["plain", "auto", "thorough"])
def test_a_fit_cut_short_says_so_and_still_labels_by_its_centres(effort):
    X = (np.random.default_rng(0).normal(size=(2000, 3)) + 1e5).astype(np.float32)
    model = KMeans(7, max_iter=2, effort=effort, random_state=0).fit(X)
    assert (model.n_iter_, model.converged_) == (2, False)
    np.testing.assert_array_equal(model.labels_, oracle.nearest(X, model.cluster_centers_))
    assert model.inertia_ == pytest.approx(oracle.inertia(X, model.cluster_centers_), rel=1e-12)


def test_integer_weights_equal_repeated_rows():
    X, weights = np.random.default_rng(0).normal(size=(300, 2)), np.arange(300) % 4
    weighted = KMeans(5, init=X[:5]).fit(X, sample_weight=weights)
    repeated = KMeans(5, init=X[:5]).fit(X.repeat(weights, axis=0))
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_, rtol=1e-13)
    assert weighted.n_iter_ == repeated.n_iter_
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


def test_a_long_sum_loses_nothing():
    X = np.full((3_000_000, 1), 0.1, np.float32)
    X[::2] = 16_777_216
    assert KMeans(1, init=[[0]]).fit(X).cluster_centers_[0, 0] == np.float32(8_388_608.05)


def test_empty_clusters_are_reseeded_on_distinct_rows_that_have_weight():
    X, start = column(0, 1, 10, 10, 10, 20, 500), column(2, -900, -901, -902)
    model = KMeans(4, init=start).fit(X, sample_weight=[1, 1, 1, 1, 1, 1, 0])
    assert sorted(model.cluster_centers_.ravel()) == [0, 1, 10, 20]


def test_empty_clusters_can_be_dropped():
    model = KMeans(3, init=column(0, -900, 10), empty_clusters="drop").fit(column(0, 1, 10, 11))
    assert model.cluster_centers_.tolist() == [[0.5], [10.5]]
    assert model.labels_.tolist() == [0, 0, 1, 1]
    assert model.get_feature_names_out().tolist() == ["kmeans0", "kmeans1"]


@pytest.mark.parametrize("copies", [7, 9000])
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_fewer_distinct_rows_than_clusters_stops_at_once_and_warns(copies, init):
    X = np.repeat([[0.1, 0.7], [1.3, 2.9], [5.1, 0.3]], copies, axis=0)
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)"):
        model = KMeans(5, init=init, tol=0, random_state=0).fit(X)
    assert model.n_iter_ <= 3
    assert model.inertia_ < 1e-20
    dropping = KMeans(5, init=init, empty_clusters="drop", random_state=0).fit(X)
    assert len(dropping.cluster_centers_) == 3
