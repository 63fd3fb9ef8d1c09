import pickle

import numpy as np
import oracle
import pytest
import scipy.sparse

from keenmeans import KMeans, MiniBatchKMeans

X, GROUPS = oracle.blobs([[0, 0], [6, 0], [0, 6], [7, 7]], 5000, 1)


def test_each_centre_is_the_weighted_mean_of_all_the_rows_it_has_won():
    rng, centres = np.random.default_rng(0), X[::5000]
    model = MiniBatchKMeans(4, init=centres, reassignment_ratio=0)
    sums, masses = np.zeros((4, 2)), np.zeros(4)
    for _ in range(10):
        batch, weights = X[rng.integers(len(X), size=50)], rng.random(50)
        labels = oracle.nearest(batch, centres)
        np.add.at(sums, labels, batch * weights[:, None])
        np.add.at(masses, labels, weights)
        centres = sums / masses[:, None]
        model = pickle.loads(pickle.dumps(model.partial_fit(batch, sample_weight=weights)))
        np.testing.assert_allclose(model.cluster_centers_, centres, rtol=1e-11)
        np.testing.assert_array_equal(model.labels_, oracle.nearest(batch, centres))
    assert model.n_steps_ == 10


def test_a_fit_comes_close_to_the_full_one_and_labels_exactly():
    model = MiniBatchKMeans(4, random_state=0).fit(X)
    assert model.converged_
    assert model.inertia_ == pytest.approx(oracle.inertia(X, model.cluster_centers_))
    assert model.inertia_ < 1.002 * KMeans(4, random_state=0).fit(X).inertia_


def test_without_labels_the_inertia_is_an_estimate_in_the_callers_weights():
    model = MiniBatchKMeans(4, random_state=0).fit(X)
    model.set_params(compute_labels=False).fit(X, sample_weight=np.full(len(X), 3))
    assert not hasattr(model, "labels_")
    assert model.inertia_ == pytest.approx(3 * oracle.inertia(X, model.cluster_centers_), rel=0.1)


@pytest.mark.parametrize(("ratio", "stranded"), [(0, True), (0.01, False)])
def test_a_centre_that_wins_nothing_is_reassigned(ratio, stranded):
    model = MiniBatchKMeans(2, init=[[0, 0], [900, 900]], reassignment_ratio=ratio, random_state=0)
    assert (model.fit(X).cluster_centers_.max() == 900) == stranded


@pytest.mark.parametrize("ratio", [0, 0.3])
def test_wide_sparse_rows_learn_what_the_same_dense_rows_do(ratio):
    table = scipy.sparse.random_array((400, 5000), density=0.05, rng=0, format="csr")
    start = np.vstack([table[:100].mean(axis=0), table[100:200].mean(axis=0), np.ones(5000)])
    options = {"init": start, "batch_size": 50, "max_iter": 3, "reassignment_ratio": ratio}
    sparse, dense = (
        MiniBatchKMeans(3, random_state=0, **options).fit(form).partial_fit(form[:20])
        for form in (table, table.toarray())
    )
    assert sparse.n_steps_ == dense.n_steps_ > 5
    np.testing.assert_allclose(sparse.cluster_centers_, dense.cluster_centers_, atol=1e-12)


def test_partial_fit_goes_on_from_a_fit_even_with_one_row():
    model = MiniBatchKMeans(4, random_state=0).fit(X)
    before, steps = model.cluster_centers_.copy(), model.n_steps_
    model.partial_fit([[-20, -20]])
    assert model.n_steps_ == steps + 1
    assert 0 < np.abs(model.cluster_centers_ - before).max() < 0.02


def test_partial_fit_goes_on_from_centres_pruned_by_hand():
    model = MiniBatchKMeans(4, random_state=0).fit(X)
    model.cluster_centers_ = kept = model.cluster_centers_[:2]
    np.testing.assert_allclose(model.partial_fit(X).cluster_centers_, oracle.means(X, kept))
