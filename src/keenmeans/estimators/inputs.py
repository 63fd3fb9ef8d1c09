"""From what callers pass to the rows and centres that the engine works on."""

import math
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.utils import check_array

from keenmeans.backends.dask import is_dask
from keenmeans.backends.dense import is_readable_in_place
from keenmeans.backends.gpu import is_tensor, open_on_gpu
from keenmeans.backends.mapped import MappedRows, is_large_mapping
from keenmeans.backends.memory import MemoryRows
from keenmeans.backends.sparse import SparseRows
from keenmeans.core.seam import Rows

_FLOATS = np.dtype(np.float64), np.dtype(np.float32)

# The kernels meet every value anyway and refuse NaN and infinity, so no pass is spent on it here.
ARRAY_CHECKS = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": False,
}

_ORDINARY_EXPONENT = 100  # float64 squares and sums of values within 2^±100 are far from its limits


def is_float_matrix(X: Any) -> bool:
    """What `check_array` would return as it is, after longer than a small fit takes."""
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in _FLOATS


def floats_of_frame(X: Any, names: np.ndarray) -> np.ndarray | None:
    """The values of a pandas or Polars frame that has just these columns, all of them floats."""
    if not hasattr(X, "to_numpy") or list(getattr(X, "columns", ())) != names.tolist():
        return None
    if not {str(dtype).lower() for dtype in set(X.dtypes)} <= {"float32", "float64"}:
        return None
    return values if is_float_matrix(values := X.to_numpy()) else None


def to_host(values: Any) -> Any:
    if type(values) is np.ndarray:
        return values
    if scipy.sparse.issparse(values):
        return values.toarray()
    if is_tensor(values):
        return values.detach().double().cpu().numpy() if hasattr(values, "detach") else values.get()
    return values


def scale_for(magnitude: float) -> float:
    """1, or the power of two that brings an extreme magnitude to about 1 without rounding."""
    exponent = math.frexp(magnitude)[1]
    return math.ldexp(1, min(-exponent, 1000)) if abs(exponent) > _ORDINARY_EXPONENT else 1.0


def are_ordinary(few_rows: np.ndarray) -> bool:
    magnitudes = (float(np.maximum.reduce(np.abs(row))) for row in few_rows)
    return not len(few_rows) or any(size > 0 and scale_for(size) == 1 for size in magnitudes)


def scale_for_values(values: Any) -> float:
    """1 if any of a few rows is of an ordinary size, which spares most tables a pass."""
    if scipy.sparse.issparse(values):
        values = values.data[:, None]
    if are_ordinary(to_host(values[:: max(len(values) // 16, 1)])):
        return 1.0
    return scale_for(max(float(values.max()), -float(values.min())))


def weights_in_memory(sample_weight: Any, n_rows: int) -> np.ndarray:
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    if type(sample_weight) is np.ndarray and sample_weight.dtype in _FLOATS:
        return np.require(sample_weight, float, ["C", "A", "W"])  # `check_weights` refuses NaN
    weights = check_array(
        to_host(sample_weight),
        ensure_2d=False,
        dtype=np.float64,
        order="C",
        input_name="sample_weight",
    )
    return weights if weights.flags.writeable else weights.copy()


def check_weights(weights: Any, n_rows: int) -> float:
    """Returns the largest of them. They may be a NumPy or a Dask array."""
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(n_rows,)}.")
    least, largest = float(weights.min()), float(weights.max())
    if not (math.isfinite(least) and math.isfinite(largest)):
        raise ValueError("Input sample_weight contains NaN or infinity.")
    if least < 0:
        raise ValueError(
            f"Negative values in sample_weight: row {int(weights.argmin())} has {least}."
        )
    if largest == 0:
        raise ValueError("sample_weight must hold at least one non-zero weight, but all are zero.")
    return largest


def refuse_dask(X: Any, name: str) -> None:
    if is_dask(X):
        raise TypeError(
            f"{name} does not take a Dask collection, which it would have to load whole. "
            "A default KMeans does. Or pass rows that fit in memory, such as X.compute()."
        )


def _is_ready(values: np.ndarray) -> bool:
    return values.dtype in (np.float64, np.float32) and is_readable_in_place(values)


class Data:
    """Checked rows, open in a back end. Extreme magnitudes are rescaled here, and nowhere below.

    The scale follows `centres` where they are known, and otherwise the rows.
    """

    def __init__(
        self,
        X: Any,
        sample_weight: Any,
        *,
        n_clusters: int,
        centres: np.ndarray | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.X, self.scale, self.weight_scale = X, 1.0, 1.0
        # Float64 has room for the squares of any narrower type, and of any integer.
        if X.dtype.itemsize >= 8 and getattr(X.dtype, "kind", "f") == "f":
            self.scale = scale_for_values(X if centres is None else centres)
        weights = None
        if sample_weight is not None:
            weights = weights_in_memory(sample_weight, X.shape[0])
            if (weight_scale := scale_for(check_weights(weights, X.shape[0]))) != 1:
                weights, self.weight_scale = weights * weight_scale, weight_scale
        self.rows: Rows
        if device == "cpu" and is_large_mapping(X) and (self.scale != 1 or not _is_ready(X)):
            self.rows = MappedRows(X, weights, self.scale, n_clusters=n_clusters, n_jobs=n_jobs)
            return
        if self.scale != 1:
            with np.errstate(over="ignore"):
                X = X * self.scale
        if device == "cpu":
            kind = SparseRows if scipy.sparse.issparse(X) else MemoryRows
            self.rows = kind(X, weights, n_clusters=n_clusters, n_jobs=n_jobs)
        elif scipy.sparse.issparse(X):
            raise ValueError(
                f"device={device!r} takes dense rows only. Use device='cpu' for sparse ones."
            )
        else:
            self.rows = open_on_gpu(X, weights, device)

    def centres_in(self, centres: np.ndarray) -> np.ndarray:
        centres = np.array(centres, float, order="C")
        return centres if self.scale == 1 else centres * self.scale

    def lengths_out(self, lengths: np.ndarray) -> np.ndarray:
        """Centres or distances in the caller's units."""
        return lengths if self.scale == 1 else lengths / self.scale

    def square_out(self, square: float) -> float:
        return float(square) / self.scale / self.scale

    def inertia_out(self, inertia: float) -> float:
        return self.square_out(float(inertia) / self.weight_scale)
