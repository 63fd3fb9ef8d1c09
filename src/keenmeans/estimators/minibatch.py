"""`MiniBatchKMeans`, a drop-in for scikit-learn's."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils import check_random_state

from keenmeans.backends.sparse_means import SparseMeans
from keenmeans.core.minibatch import RunningMeans, Schedule, run_batches, start_means
from keenmeans.core.plan import Plan
from keenmeans.core.sampling import Drawer
from keenmeans.estimators.base import BaseKMeans, unchanged_on_error
from keenmeans.estimators.inputs import Data, refuse_dask
from keenmeans.estimators.parameters import generator_from

_ENDINGS = {"shift": "small centers change", "error": "lack of improvement in inertia"}


class MiniBatchKMeans(BaseKMeans):
    """K-means that learns from one small batch of rows at a time.

    For rows that are all at hand, `KMeans` finds a lower inertia and is seldom much slower.

    Parameters
    ----------
    n_clusters, init, verbose, random_state, effort, n_jobs
        As in `KMeans`. The start is found on `init_size` rows.
    max_iter : int
        The most passes over the rows.
    batch_size : int
    compute_labels : bool
        Whether to end with one round on all the rows, and label them. Without it, `inertia_` is
        an estimate.
    tol : float
        Stop when a step's squared moves add up to at most this share of the mean variance of the
        columns. 0 turns this off.
    max_no_improvement : int or None
        Stop after this many steps without a new low of the smoothed inertia.
    init_size : int or None
        None is three batches.
    n_init : "auto" or int
        Seedings to try. "auto" is 3 for "random" or a callable, and else 1.
    reassignment_ratio : float
        A centre that has won less than this share of the largest one's weight moves to a new row.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, converged_, n_features_in_, feature_names_in_
        As in `KMeans`. After `partial_fit`, labels and inertia are those of the last batch.
    n_iter_ : int
        Passes over the rows that `fit` began.
    n_steps_ : int
        Batches taken in.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: int | np.random.RandomState | None = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        effort: Literal["plain", "auto", "thorough"] = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.effort = effort
        self.n_jobs = n_jobs

    @unchanged_on_error
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster X, of shape (n_samples, n_features), from batches drawn by weight."""
        refuse_dask(X, "MiniBatchKMeans.fit")
        data = self._open(X, sample_weight)
        n, drawer = data.rows.n_rows, Drawer(data.rows)
        if not self.compute_labels:
            data.rows.moments()  # else nothing would meet every value, and refuse NaN
        means, size = self._begin(data, drawer), min(int(self.batch_size), n)
        if self.tol == 0 and SparseMeans.suits(data.rows, means.centres()):
            means = SparseMeans(means)
        steps = int(self.max_iter) * n // size

        def report(step: int, error: float, smoothed: float, reassigned: int) -> None:
            if reassigned:
                print(f"[MiniBatchKMeans] Reassigning {reassigned} cluster centers.")
            print(
                f"Minibatch step {step}/{steps}: mean batch inertia: {data.square_out(error)}, "
                f"ewa inertia: {data.square_out(smoothed)}"
            )

        schedule = Schedule(size, steps, float(self.tol), self.max_no_improvement)
        run = run_batches(drawer, means, schedule, self._rng, report if self.verbose else None)
        if self.verbose and run.ending:
            print(f"Converged ({_ENDINGS[run.ending]}) at step {run.steps}/{steps}")
        self.n_steps_, self.n_iter_ = run.steps, -(-run.steps * size // n)
        self.converged_ = run.ending is not None
        self.inertia_ = data.inertia_out(run.error * drawer.weight)
        if self.compute_labels:  # the pass that labels every row can as well improve the centres
            means = RunningMeans(data.rows.step(means.centres()).means, means.masses, 0)
        # Batches weigh 1 a row. Later calls of `partial_fit` count in the caller's weights.
        self._keep(data, means, data.rows.dtype)._masses *= drawer.weight / n
        return self

    @unchanged_on_error
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take in all of X as one batch. The first needs at least `n_clusters` rows."""
        refuse_dask(X, "MiniBatchKMeans.partial_fit")
        if self.__sklearn_is_fitted__():
            data, centres = self._open_fitted(X, sample_weight)
            if len(getattr(self, "_masses", ())) != len(centres):  # the caller set the centres
                self._masses, self._unchecked_rows = np.zeros(len(centres)), 0
                self._rng = generator_from(check_random_state(self.random_state))
            masses, dtype = self._masses * data.weight_scale, self.cluster_centers_.dtype
            means = RunningMeans(centres, masses, self.reassignment_ratio, self._unchecked_rows)
        else:
            data = self._open(X, sample_weight)
            means, dtype = self._begin(data, Drawer(data.rows)), data.rows.dtype
        means.learn(data.rows, self._rng)
        self.n_steps_ = getattr(self, "n_steps_", 0) + 1
        return self._keep(data, means, dtype)

    def _begin(self, data: Data, drawer: Drawer) -> RunningMeans:
        n, k = data.rows.n_rows, int(self.n_clusters)
        size = int(self.init_size or 3 * min(int(self.batch_size), n))
        if self.init_size and size < k:
            warnings.warn(
                f"init_size={size} should be larger than n_clusters={k}. "
                "Setting it to min(3*n_clusters, n_samples)",
                RuntimeWarning,
                stacklevel=4,
            )
        self._init_size = int(min(size if size >= k else 3 * k, n))
        random_state = check_random_state(self.random_state)
        start = self._start(data, random_state, random_restarts=3)
        self._rng = generator_from(random_state)
        plan = Plan(k, start, self._n_init, self.effort, int(self.max_iter))
        return start_means(drawer, plan, self._init_size, self.reassignment_ratio, self._rng)

    def _keep(self, data: Data, means: RunningMeans, dtype: np.dtype) -> Self:
        centres = data.lengths_out(means.centres()).astype(dtype)
        if self.compute_labels:
            rounded = data.centres_in(centres)
            self.labels_ = data.rows.labels(rounded)
            self.inertia_ = data.inertia_out(data.rows.inertia(rounded))
        elif hasattr(self, "labels_"):  # of an earlier fit
            del self.labels_
        self.cluster_centers_ = centres
        self._masses, self._unchecked_rows = means.masses / data.weight_scale, means.unchecked_rows
        return self
