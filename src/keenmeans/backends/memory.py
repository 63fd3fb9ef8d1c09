"""Rows in this process's memory, shared among threads."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from keenmeans.backends.dense import DenseShard, is_readable_in_place
from keenmeans.backends.sweeps import Sweeps
from keenmeans.backends.trier import Trier
from keenmeans.backends.wide import WideRounds, WideShard, is_wide
from keenmeans.core.seam import Result, Rows, Shard, Step, Stride, Trials, round_work
from keenmeans.threads import map_on_threads

# In multiplications. Tasks change hands in a microsecond, and Python's work in a hundred.
_WORK_OF_ONE_SHARD, _WORK_OF_TWO_SHARDS, _WORK_TO_WAKE_A_THREAD = 2.5e6, 1e6, 1e7
_LEAST_ROWS, _MOST_ROWS = 256, 2**22  # in one shard; Ctrl-C waits for its kernel
_CACHED_ROWS = 2**17  # whose ledger stays in the cache from listing the rows to visiting them
_SPARE_CENTRE_VALUES = 2**25  # in all shards, at 24 bytes each, however small the table
_SHARD_ALIGNMENT = 64  # a whole number of tiles on every CPU


def rows_per_shard(n_rows: int, n_columns: int, n_clusters: int, most: float = 256) -> int:
    """Shards grow in size and in number together: each costs a call and k x d sums a round."""
    work = round_work(n_rows, n_columns, n_clusters)
    affordable = max(n_rows / (16 * n_clusters), _SPARE_CENTRE_VALUES / (n_clusters * n_columns))
    wanted = max(math.sqrt(work / _WORK_OF_ONE_SHARD), 2 if work > _WORK_OF_TWO_SHARDS else 1)
    count = min(max(wanted, n_rows / _CACHED_ROWS), n_rows / _LEAST_ROWS, affordable, most)
    size = min(-(-n_rows // 2 ** int(math.log2(max(count, 1)))), _MOST_ROWS)
    return size + -size % _SHARD_ALIGNMENT


class MemoryRows(Rows):
    """A float32 or float64 array. It is never written to, and copied only if it runs backwards."""

    shards: Sequence[Any]
    sweeps: Sweeps
    wide: WideRounds | None = None
    _is_light = False

    def __init__(
        self,
        values: Any,
        weights: np.ndarray | None = None,
        *,
        n_clusters: int,
        n_jobs: int | None = None,
    ) -> None:
        self.values, self.dtype, self.n_jobs = values, values.dtype, n_jobs
        (self.n_rows, self.n_columns), self.is_weighted = values.shape, weights is not None
        self._open(weights, n_clusters)

    def _open(self, weights: np.ndarray | None, n_clusters: int) -> None:
        if not is_readable_in_place(self.values):
            self.values = self.values.copy()
        values, shape = self.values, (self.n_rows, self.n_columns, n_clusters)
        size, work = rows_per_shard(*shape), round_work(*shape)
        spans = [slice(start, start + size) for start in range(0, self.n_rows, size)]
        parts = [(values[s], None if weights is None else weights[s], s.start) for s in spans]
        if is_wide(*shape):
            self.wide = WideRounds(values, weights, self.n_jobs)
            self.shards = [WideShard(*part, self.wide) for part in parts]
        else:
            self.shards = [DenseShard(*part) for part in parts]
        self.sweeps = Sweeps(self.shards, work, self.n_jobs)
        self._is_light = work < _WORK_TO_WAKE_A_THREAD

    def map(self, operation: Callable[[Shard], Result]) -> list[Result]:
        return map_on_threads(operation, self.shards, 1 if self._is_light else self.n_jobs)

    def stride(self, centres: np.ndarray, most_rounds: int, tolerance: float) -> Stride:
        return (self.wide or self.sweeps).stride(centres, most_rounds, tolerance)

    def step(self, centres: np.ndarray) -> Step:
        return (self.wide or self.sweeps).stride(centres, 1, 0).step

    def labels(self, centres: np.ndarray) -> np.ndarray:
        if self.wide and self.wide.serves(len(centres)):
            return self.wide.labels(centres, slice(self.n_rows))
        return self.sweeps.labels(centres)

    def inertia(self, centres: np.ndarray) -> float:
        is_served = self.wide and self.wide.serves(len(centres))
        return self.sweeps.inertia(centres, self.labels(centres) if is_served else None)

    @cached_property
    def _trier(self) -> Trier:
        return Trier(self.shards, self.n_jobs)

    def try_candidates(self, candidates: np.ndarray, costs: np.ndarray) -> Trials:
        return self._trier.try_candidates(candidates, costs)

    def sample_of(self, parts: list[Any], weights: np.ndarray | None, n_clusters: int) -> Rows:
        return MemoryRows(np.concatenate(parts), weights, n_clusters=n_clusters, n_jobs=self.n_jobs)

    def for_search(self, n_clusters: int) -> Rows:
        from keenmeans.backends.small import small_copy  # which builds on this class

        return small_copy(self, n_clusters, self.n_jobs)

    def take(self, positions: np.ndarray) -> Any:
        return self.values[positions]

    def points(self, positions: np.ndarray) -> np.ndarray:
        return self.take(positions).astype(float, order="C", copy=False)
