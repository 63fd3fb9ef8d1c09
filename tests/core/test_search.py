import itertools

import numpy as np
import oracle
import pytest
import scipy.sparse

from keenmeans import KMeans, kmeans_plusplus
from keenmeans.backends.memory import MemoryRows
from keenmeans.core.sampling import sample_if_larger


def optimum_in_one_dimension(values, k):
    """Clusters on a line are runs of the sorted values, so dynamic programming finds the best."""
    values, n = np.sort(values), len(values)
    least = np.append(0, np.full(n, np.inf))
    for _ in range(k):
        ends = [
            min(least[i] + values[i:j].var() * (j - i) for i in range(j)) for j in range(1, n + 1)
        ]
        least = np.append(0, ends)
    return least[n]


def test_more_effort_gets_closer_to_the_proven_optimum():
    gaps = {"plain": [], "auto": [], "thorough": []}
    for seed in range(10):
        values = np.random.default_rng(seed).lognormal(size=60)
        best = optimum_in_one_dimension(values, 7)
        for effort, found in gaps.items():
            found.append(
                KMeans(7, effort=effort, random_state=seed).fit(values[:, None]).inertia_ / best - 1
            )
    assert max(gaps["thorough"]) < 1e-9
    assert np.mean(gaps["auto"]) < 0.01 < np.mean(gaps["plain"])


@pytest.mark.parametrize("each", [20, 2000], ids=["compiled", "sampled"])
def test_the_search_gives_every_group_of_a_grid_its_centre(each):
    X, groups = oracle.blobs(list(itertools.product(range(6), repeat=2)), each, 0.08)
    for seed in range(3):
        assert oracle.same_partition(
            KMeans(36, init="random", n_init=1, random_state=seed).fit(X).labels_, groups
        )


def test_the_search_also_runs_on_rows_too_wide_to_copy():
    centres = scipy.sparse.random_array((12, 6000), density=0.01, rng=0).toarray()
    X = scipy.sparse.csr_array(centres.repeat(50, axis=0))
    X.data += np.random.default_rng(0).normal(0, 0.05, X.nnz)
    options = {"n_clusters": 12, "init": "random", "n_init": 1, "random_state": 0}
    groups = np.arange(12).repeat(50)
    assert not oracle.same_partition(KMeans(**options, effort="plain").fit(X).labels_, groups)
    assert oracle.same_partition(KMeans(**options).fit(X).labels_, groups)


@pytest.mark.parametrize("seed", range(4))
def test_five_far_customers_among_a_million_get_their_cluster(seed):
    X, _ = oracle.blobs([[0, 0], [9, 0], [0, 9]], 333_333, 1, seed)
    X[::200_000] += 700
    labels = KMeans(4, random_state=seed).fit(X).labels_
    assert np.flatnonzero(labels == labels[0]).tolist() == list(range(0, len(X), 200_000))


@pytest.mark.parametrize("n", [400, 40_000])
def test_one_seed_gives_one_answer_in_every_form(n):
    rng = np.random.default_rng(0)
    X, weights = np.maximum(rng.normal(size=(n, 5)), 0).astype(np.float32), rng.random(n)

    def labels(X, weights):
        return KMeans(6, random_state=1).fit(X, sample_weight=weights).labels_.tolist()

    assert labels(X, None) == labels(X, np.ones(n))
    expected = labels(X, weights)
    for form in (X.astype(float), np.asfortranarray(X), scipy.sparse.csr_array(X)):
        assert labels(form, weights) == expected
    assert labels(X, weights * 3) == labels(X, weights * 1e-200) == expected


def test_restarts_keep_the_best():
    X = np.random.default_rng(0).lognormal(size=(300, 2))
    inertias = [
        KMeans(9, init="random", n_init=n, effort="plain", random_state=0).fit(X).inertia_
        for n in (1, 4, 30)
    ]
    assert inertias[0] >= inertias[1] >= inertias[2]
    assert inertias[0] > inertias[2]


@pytest.mark.parametrize("n", [30, 30_000])
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_rows_of_no_weight_attract_no_centre(n, init):
    X, groups = oracle.blobs([[0, 0], [5, 0], [900, 900]], n, 0.1)
    for seed in range(4):
        assert (
            KMeans(3, init=init, random_state=seed)
            .fit(X, sample_weight=groups < 2)
            .cluster_centers_.max()
            < 10
        )


def test_plain_k_means_plus_plus_draws_by_weight_times_squared_distance():
    X, weights = np.array([[0.0], [1.0], [2.0]]), [1e9, 3, 1]
    picks = [
        kmeans_plusplus(X, 2, sample_weight=weights, n_local_trials=1, random_state=seed)[1]
        for seed in range(1000)
    ]
    assert {first for first, _ in picks} == {0}
    assert np.mean([second == 2 for _, second in picks]) == pytest.approx(4 / 7, abs=0.05)


def test_a_sample_stands_for_all_the_rows():
    rng = np.random.default_rng(0)
    X, weights = rng.lognormal(0, 1.5, (200_000, 3)), rng.random(200_000)
    rows = MemoryRows(X, weights, n_clusters=5)
    sample = sample_if_larger(rows, 8000, 5, rng)
    assert 4000 < sample.n_rows < 16_000
    assert sample.weights().sum() == pytest.approx(weights.sum(), rel=0.05)
    assert sample.inertia(X[:5]) == pytest.approx(rows.inertia(X[:5]), rel=0.05)


@pytest.mark.parametrize("effort", ["auto", "plain"])
def test_far_customers_get_their_cluster_among_many_groups_too(effort):
    X, _ = oracle.blobs(np.mgrid[:6, :5].reshape(2, -1).T * 1000, 30_000, 1)
    X[:5] = 500
    for seed in range(3):
        labels = KMeans(31, effort=effort, random_state=seed).fit(X).labels_
        assert np.count_nonzero(labels == labels[0]) == 5


def test_a_rare_group_is_sampled_whether_or_not_the_pilot_meets_it():
    X = np.random.default_rng(0).normal(size=(100_000, 2))
    X[:40] += 1000
    rows = MemoryRows(X, n_clusters=2)
    for seed in range(20):
        sample = sample_if_larger(rows, 2000, 2, np.random.default_rng(seed))
        assert np.count_nonzero(sample.points(np.arange(sample.n_rows))[:, 0] > 500) >= 20
