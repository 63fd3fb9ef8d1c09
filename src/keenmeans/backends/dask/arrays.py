"""From Dask arrays and data frames to lazy arrays of floats, with whole rows in each chunk."""

import math
from typing import Any

import dask
import dask.array as da
import numpy as np

_LARGEST_JOINED_CHUNK = 2**28  # bytes


def as_table(X: Any) -> da.Array:
    """Nothing is computed. The numbers of rows may be unknown."""
    X = _as_array(X, "X")
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D Dask array or a data frame, got {X.ndim}D.")
    if math.isnan(X.shape[1]):
        raise ValueError("X has an unknown number of columns. Call X.compute_chunk_sizes() first.")
    if X.shape[1] == 0:
        raise ValueError("X has 0 features, while a minimum of 1 is required.")
    if X.numblocks[1] > 1:
        is_tall = max(X.chunks[0]) * X.shape[1] * X.itemsize > _LARGEST_JOINED_CHUNK
        X = X.rechunk({0: "auto", 1: -1} if is_tall else {1: -1})
    return X.astype(_float_for(X.dtype))


def as_weights(weights: Any) -> da.Array:
    """Computes the lengths of the chunks, if they are unknown."""
    weights = _as_array(weights, "sample_weight").astype(float)
    return weights.copy().compute_chunk_sizes() if math.isnan(weights.size) else weights


def _float_for(dtype: np.dtype) -> type:
    return np.float32 if dtype == np.float32 else np.float64


def _as_array(values: Any, name: str) -> da.Array:
    if hasattr(values, "to_dask_array"):
        return _frame_as_array(values, name)
    if not isinstance(values, da.Array) or not isinstance(values._meta, np.ndarray):
        kind = type(getattr(values, "_meta", values)).__name__
        raise TypeError(
            f"{name} must be a Dask data frame, or a Dask array of dense NumPy chunks. Got {kind}."
        )
    if values.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold real numbers, but its dtype is {values.dtype}.")
    return values


def _frame_as_array(frame: Any, name: str) -> da.Array:
    dtypes = list(frame.dtypes.items()) if frame.ndim == 2 else [(frame.name, frame.dtype)]
    if others := [f"{column!r} ({dtype})" for column, dtype in dtypes if dtype.kind not in "biuf"]:
        raise ValueError(
            f"{name} must hold real numbers. Leave out or convert these columns: "
            f"{', '.join(others)}."
        )
    floats = _float_for(np.result_type(bool, *(getattr(t, "numpy_dtype", t) for _, t in dtypes)))
    meta: np.ndarray = np.empty((0, len(dtypes))[: frame.ndim], floats)
    # Tuning joins partitions, and then the labels could not be assigned to the frame.
    with dask.config.set({"optimization.tune.active": False}):
        return frame.map_partitions(_to_numpy, floats, meta=meta)


def _to_numpy(partition: Any, dtype: type) -> np.ndarray:
    return partition.to_numpy(dtype, na_value=np.nan)
