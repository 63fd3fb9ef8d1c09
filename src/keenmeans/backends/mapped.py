"""A memory-mapped array that the kernels cannot read where it lies, such as one of integers."""

import mmap
from collections.abc import Callable
from typing import Any

import numpy as np

from keenmeans.backends.dense import DenseShard
from keenmeans.backends.host import Tally
from keenmeans.backends.pieces import Ledgers, PiecewiseRows, shard_of
from keenmeans.core.seam import Result
from keenmeans.threads import map_on_threads

_FEW_CELLS = 2**22  # converted once, they take no more memory than a sample
_CELLS_OF_ONE_PIECE = 2**17  # so that a piece is still in the cache when the kernel reads it
_ROWS_PER_CLUSTER = 256  # so that a piece's k x d sums are small beside its rows


def is_large_mapping(values: Any) -> bool:
    """Whether `values` is a table of numbers in a mapped file, too large to copy unasked."""
    if not isinstance(values, np.ndarray) or values.ndim != 2 or values.size <= _FEW_CELLS:
        return False
    owner: Any = values
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(owner, mmap.mmap) and values.dtype.kind in "biuf"


class MappedRows(PiecewiseRows):
    """Each operation converts one piece at a time to floats, and multiplies it by `scale`."""

    def __init__(
        self,
        values: np.ndarray,
        weights: np.ndarray | None,
        scale: float,
        *,
        n_clusters: int,
        n_jobs: int | None,
    ) -> None:
        self._values, self._weights, self._scale, self.n_jobs = values, weights, scale, n_jobs
        (self.n_rows, self.n_columns), self.is_weighted = values.shape, weights is not None
        self.dtype = np.dtype(np.float32 if values.dtype == np.float32 else np.float64)
        size = max(_CELLS_OF_ONE_PIECE // self.n_columns, _ROWS_PER_CLUSTER * n_clusters)
        self._spans = [slice(start, start + size) for start in range(0, self.n_rows, size)]
        self._ledgers = Ledgers()

    def map(self, operation: Callable[[DenseShard], Result]) -> list[Result]:
        def visit(span: slice) -> Result:
            weights = None if self._weights is None else self._weights[span]
            return self._ledgers.run(operation, shard_of(self.take(span), weights, span.start))

        return map_on_threads(visit, self._spans, self.n_jobs)

    def _tallies(self, sweep: Callable[[DenseShard], Tally]) -> list[Tally]:
        return self.map(sweep)

    @np.errstate(over="ignore")  # the kernels refuse what is not finite
    def take(self, positions: np.ndarray | slice) -> np.ndarray:
        values = self._values[positions].astype(self.dtype)
        return values if self._scale == 1 else values * self._scale
