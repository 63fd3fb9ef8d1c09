"""What `KMeans` and `MiniBatchKMeans` share: checks, starts, and the use of fitted centres."""

import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, Self, TypeVar, cast

import numpy as np
from sklearn import get_config
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from keenmeans.backends.dask import is_dask
from keenmeans.backends.gpu import is_tensor
from keenmeans.backends.mapped import is_large_mapping
from keenmeans.core.plan import Start
from keenmeans.estimators.inputs import (
    ARRAY_CHECKS,
    Data,
    floats_of_frame,
    is_float_matrix,
    refuse_dask,
    to_host,
)
from keenmeans.estimators.parameters import check_parameters

Method = TypeVar("Method", bound=Callable[..., Any])


def _is_finite(values: np.ndarray) -> bool:
    return np.count_nonzero(np.isfinite(values)) == values.size  # a third of the time of `all`


def unchanged_on_error(fit: Method) -> Method:
    """A fit that fails part of the way leaves the estimator as it was."""

    @wraps(fit)
    def guarded(self: Any, *args: Any, **options: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit(self, *args, **options)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)


class BaseKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    n_clusters: int
    init: Any
    n_init: int | str
    n_jobs: int | None
    cluster_centers_: np.ndarray
    labels_: np.ndarray

    def _open(self, X: Any, sample_weight: Any, centres: np.ndarray | None = None) -> Data:
        """Check the rows: for a new fit, or else against the one that gave `centres`."""
        device, reset = getattr(self, "device", "cpu"), centres is None
        if reset:
            check_parameters(type(self).__name__, vars(self))
        k = int(self.n_clusters) if centres is None else len(centres)
        data: Data
        if device == "cpu" and is_dask(X):
            from keenmeans.estimators.dask_inputs import DaskData

            data = DaskData(X, sample_weight, centres, self.n_jobs)
            # Its empty stand-in has the columns, and asking for its length computes nothing.
            columns = X._meta if hasattr(X, "columns") else np.empty((0, X.shape[1]))
            validate_data(self, columns, reset=reset, skip_check_array=True)
        else:
            X = self._checked(X, device, reset)
            data = Data(
                X, sample_weight, n_clusters=k, centres=centres, n_jobs=self.n_jobs, device=device
            )
        if reset and data.rows.n_rows < k:
            raise ValueError(f"n_samples={data.rows.n_rows} should be >= n_clusters={k}.")
        return data

    def _checked(self, X: Any, device: str, reset: bool) -> Any:
        names = getattr(self, "feature_names_in_", None)
        if not reset and names is not None and (values := floats_of_frame(X, names)) is not None:
            return values
        if names is None and is_float_matrix(X):
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == getattr(self, "n_features_in_", None):
                return X
        refuse_dask(X, f"device={device!r}")
        if device != "cpu" and is_tensor(X):
            if X.ndim != 2 or 0 in X.shape:
                raise ValueError(
                    f"Expected a 2D tensor with rows and columns, got {tuple(X.shape)}."
                )
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if device == "cpu" and is_large_mapping(X):  # converted to floats a piece at a time
            return validate_data(self, np.asarray(X), reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, **ARRAY_CHECKS)

    def _open_fitted(self, X: Any, sample_weight: Any = None) -> tuple[Data, np.ndarray]:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self, "cluster_centers_")  # raises, in scikit-learn's words
        centres = np.asarray(self.cluster_centers_)
        # Callers do set the centres by hand, and the kernels trust what they are given.
        if centres.ndim != 2 or not centres.size or not _is_finite(centres):
            raise ValueError("cluster_centers_ must hold finite values, a row to each centre.")
        data = self._open(X, sample_weight, centres)
        if centres.shape[1] != data.rows.n_columns:
            raise ValueError(
                f"X has {data.rows.n_columns} features, so cluster_centers_ must hold as many, "
                f"but has {centres.shape[1]}."
            )
        return data, data.centres_in(centres)

    def _start(self, data: Data, random_state: Any, random_restarts: int) -> Start:
        """The start that `init` asks for. Sets `_n_init`, as scikit-learn does."""
        is_named, is_given = isinstance(self.init, str), not callable(self.init)
        is_given &= not is_named
        needs_luck = callable(self.init) or (is_named and self.init == "random")
        automatic = random_restarts if needs_luck else 1
        self._n_init = automatic if isinstance(self.n_init, str) else int(self.n_init)
        if is_named:
            return self.init
        if not is_given:
            return lambda: self._given(
                self.init(data.X, self.n_clusters, random_state=random_state), data
            )
        if self._n_init != 1:
            warnings.warn(
                "Explicit initial center position passed: performing only one init in "
                f"{type(self).__name__} instead of n_init={self._n_init}.",
                RuntimeWarning,
                stacklevel=4,
            )
            self._n_init = 1
        return self._given(self.init, data)

    def _given(self, centres: Any, data: Data) -> np.ndarray:
        dtype = data.rows.dtype
        if not (is_float_matrix(centres) and centres.dtype == dtype and _is_finite(centres)):
            centres = check_array(to_host(centres), dtype=dtype, input_name="init")
        if centres.shape != (k := self.n_clusters, d := data.rows.n_columns):
            raise ValueError(
                f"The shape of the initial centers {centres.shape} does not match the number of "
                + (f"clusters {k}." if len(centres) != k else f"features of the data {d}.")
            )
        return data.centres_in(centres)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        raise NotImplementedError

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Fit, and return each row's label."""
        self.fit(X, sample_weight=sample_weight)
        return self.labels_ if getattr(self, "compute_labels", True) else self.predict(X)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Fit, and return each row's distance to each centre."""
        self._check_output_for(X)
        return self.fit(X, sample_weight=sample_weight)._distances(X)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's nearest centre, as int32 of shape (n_samples,); ties to the lowest index."""
        data, centres = self._open_fitted(X)
        return data.rows.labels(centres)

    def transform(self, X: Any) -> np.ndarray:
        """Each row's Euclidean distance to each centre, of shape (n_samples, n_clusters)."""
        self._check_output_for(X)
        return self._distances(X)

    def _check_output_for(self, X: Any) -> None:
        own = getattr(self, "_sklearn_output_config", {})
        if (output := own.get("transform", get_config()["transform_output"])) != "default":
            refuse_dask(X, f"set_output(transform={output!r})")

    def _distances(self, X: Any) -> np.ndarray:
        data, centres = self._open_fitted(X)
        dtype = np.result_type(data.rows.dtype, np.asarray(self.cluster_centers_).dtype, np.float32)
        return data.lengths_out(data.rows.distances(centres, dtype))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the weighted sum of squared distances to the nearest centres."""
        data, centres = self._open_fitted(X, sample_weight)
        return -data.inertia_out(data.rows.inertia(centres))

    def __getstate__(self) -> dict[str, Any]:
        """Lazy labels are left out: their graph may hold all the rows, or need a cluster."""
        state = super().__getstate__()
        if is_dask(state.get("labels_")):
            return {name: value for name, value in state.items() if name != "labels_"}
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
