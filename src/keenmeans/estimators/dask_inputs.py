"""Dask arrays and data frames as input. Only they cause this file to be imported."""

from typing import Any

import dask.array as da
import numpy as np

from keenmeans.backends.dask import is_dask
from keenmeans.backends.dask.arrays import as_table, as_weights
from keenmeans.backends.dask.rows import DaskRows
from keenmeans.estimators.inputs import (
    Data,
    are_ordinary,
    check_weights,
    scale_for,
    scale_for_values,
    weights_in_memory,
)


class DaskData(Data):
    """Where the centres are known and there are no weights, nothing is computed yet."""

    def __init__(
        self, X: Any, sample_weight: Any, centres: np.ndarray | None, n_jobs: int | None
    ) -> None:
        self.X, self.scale, self.weight_scale = as_table(X), 1.0, 1.0
        rows = DaskRows(self.X, n_jobs)
        if self.X.dtype == np.float64 and centres is not None:
            self.scale = scale_for_values(centres)
        elif self.X.dtype == np.float64 and not are_ordinary(rows.few_rows()):
            self.scale = scale_for(max(rows.map(lambda shard: np.abs(shard.values).max())))
        if self.scale != 1:
            rows = DaskRows(self.X * self.scale, n_jobs)
        if sample_weight is not None:
            weights = _weights(sample_weight, rows.n_rows)
            self.weight_scale = scale_for(check_weights(weights, rows.n_rows))
            rows.weigh(weights * self.weight_scale)
        self.rows = rows


def _weights(sample_weight: Any, n_rows: int) -> da.Array:
    if is_dask(sample_weight):
        return as_weights(sample_weight)
    if np.isscalar(sample_weight):
        return da.full(n_rows, sample_weight, dtype=float)
    return da.from_array(weights_in_memory(sample_weight, n_rows), name=False)
