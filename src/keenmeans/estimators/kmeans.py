"""`KMeans`, a drop-in for scikit-learn's."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from keenmeans.core.empty_clusters import EmptyClusters
from keenmeans.core.fit import fit, fit_from
from keenmeans.core.lloyd import Round
from keenmeans.core.plan import Plan, rules_for
from keenmeans.estimators.base import BaseKMeans, unchanged_on_error
from keenmeans.estimators.inputs import Data
from keenmeans.estimators.parameters import generator_from


class KMeans(BaseKMeans):
    """K-means clustering with exact labels, and a search for a better optimum than restarts find.

    Parameters
    ----------
    n_clusters : int
    init : "k-means++", "random", array of shape (n_clusters, n_features), or callable
        An array means plain Lloyd from those centres. A callable is called as
        ``init(X, n_clusters, random_state=...)`` and returns such an array.
    n_init : "auto" or int
        Seedings to try before the search. "auto" is 10 for "random" or a callable, and else 1.
    max_iter : int
        The most rounds in any one descent.
    tol : float
        Stop when the centres' squared moves add up to at most this share of the mean variance of
        the columns. 0 runs until no row moves.
    verbose : int
    random_state : int, RandomState or None
    copy_x, algorithm
        Accepted, and without effect: X is never written to, and bounds are always used.
    effort : "auto", "plain" or "thorough"
        "plain" seeds and runs Lloyd's loop. "auto" also searches by swaps within a budget of work.
        "thorough" has forty times that budget.
    empty_clusters : "reseed" or "drop"
        Move a centre with no rows to the worst-served row, or return fewer centres.
    n_jobs : int or None
        Threads. None uses the CPUs that this process may use. The result does not depend on it.
    device : "cpu", "cuda" or "cuda:N"

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
        Equal to ``predict(X)``. For Dask input, a lazy Dask array, which pickling leaves out.
    inertia_ : float
        The weighted sum of squared distances to `cluster_centers_`.
    n_iter_ : int
        Rounds of the last descent, on all the rows.
    converged_ : bool
        Whether that descent stopped by itself, and not at `max_iter`.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only where X has column names that are all strings.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        effort: Literal["plain", "auto", "thorough"] = "auto",
        empty_clusters: EmptyClusters = "reseed",
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.effort = effort
        self.empty_clusters = empty_clusters
        self.n_jobs = n_jobs
        self.device = device

    @unchanged_on_error
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster X, of shape (n_samples, n_features): dense, sparse, a frame, Dask or a tensor."""
        data, k = self._open(X, sample_weight), int(self.n_clusters)
        if self.algorithm == "elkan" and k == 1:
            message = (
                "algorithm='elkan' doesn't make sense for a single cluster. Using 'lloyd' instead."
            )
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        random_state = check_random_state(self.random_state)
        start = self._start(data, random_state, random_restarts=10)
        plan = Plan(
            k,
            start,
            self._n_init,
            self.effort,
            int(self.max_iter),
            float(self.tol),
            self.empty_clusters,
        )
        on_round = (lambda round_: _report(data, round_)) if self.verbose else None
        if isinstance(start, np.ndarray):  # making a generator takes as long as a tiny fit's rounds
            solution = fit_from(data.rows, start, rules_for(data.rows, plan), on_round)
        else:
            solution = fit(data.rows, plan, generator_from(random_state), on_round)

        self.cluster_centers_ = data.lengths_out(solution.centres)
        self.labels_, self.inertia_ = solution.labels, data.inertia_out(solution.inertia)
        self.n_iter_, self.converged_ = solution.rounds, solution.converged
        if (n_filled := np.count_nonzero(solution.sizes)) < len(solution.sizes):
            warnings.warn(
                f"Number of distinct clusters ({n_filled}) found smaller "
                f"than n_clusters ({k}). Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self


def _report(data: Data, round_: Round) -> None:
    """Print a round in scikit-learn's words, which scripts look for."""
    iteration = round_.number - 1
    if iteration == 0:
        print("Initialization complete")
    print(f"Iteration {iteration}, inertia {data.inertia_out(data.rows.inertia(round_.centres))}.")
    if round_.is_last:
        shift, tolerance = map(data.square_out, (round_.shift, round_.tolerance))
        how = (
            f"center shift {shift} within tolerance {tolerance}"
            if tolerance
            else "strict convergence"
        )
        print(f"Converged at iteration {iteration}: {how}.")
