"""`k_means` and `kmeans_plusplus`, drop-ins for scikit-learn's."""

from typing import Any

import numpy as np
from sklearn.utils import check_array, check_random_state

from keenmeans.core.seeding import greedy_plus_plus
from keenmeans.estimators.inputs import ARRAY_CHECKS, Data, is_float_matrix, refuse_dask, to_host
from keenmeans.estimators.kmeans import KMeans
from keenmeans.estimators.parameters import check_parameters, generator_from


def k_means(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    return_n_iter: bool = False,
    **options: Any,
) -> tuple[Any, ...]:
    """Fit `KMeans(n_clusters, **options)`.

    Returns the centres, the labels and the inertia, and with `return_n_iter` also the rounds.
    """
    check_parameters("k_means", {"return_n_iter": return_n_iter})
    model = KMeans(n_clusters, **options).fit(X, sample_weight=sample_weight)
    result = model.cluster_centers_, model.labels_, model.inertia_
    return (*result, model.n_iter_) if return_n_iter else result


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    x_squared_norms: Any = None,
    random_state: int | np.random.RandomState | None = None,
    n_local_trials: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Choose rows of X as starting centres. Returns them, and their positions in X.

    Each step keeps the best of `n_local_trials` draws, by default `2 + log(n_clusters)`; 1 gives
    the original k-means++. `x_squared_norms` is checked, but not needed.
    """
    options = {
        "n_clusters": n_clusters,
        "random_state": random_state,
        "n_local_trials": n_local_trials,
    }
    check_parameters("kmeans_plusplus", options)
    refuse_dask(X, "kmeans_plusplus")
    if not is_float_matrix(X):
        X = check_array(X, accept_sparse="csr", ensure_all_finite=False)
    n, n_clusters = X.shape[0], int(n_clusters)
    if n < n_clusters:
        raise ValueError(f"n_samples={n} should be >= n_clusters={n_clusters}.")
    if x_squared_norms is not None and len(x_squared_norms) != n:
        raise ValueError(
            f"The length of x_squared_norms {len(x_squared_norms)} should be equal to the length "
            f"of n_samples {n}."
        )
    floats = X if is_float_matrix(X) else check_array(X, **ARRAY_CHECKS)
    # Shards are cut for a round's work, and a step here measures only a few candidates.
    rows = Data(floats, sample_weight, n_clusters=min(n_clusters, 16)).rows
    if rows.is_weighted and not rows.weights().all():
        rows.moments()  # refuses NaN, which a row of no weight could hide from the seeding
    rng = generator_from(check_random_state(random_state))
    positions = greedy_plus_plus(rows, n_clusters, rng, n_local_trials)
    return to_host(X[positions]), positions
