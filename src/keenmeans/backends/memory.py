"""Rows in this process's memory, shared among threads."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from keenmeans.backends.dense import DenseShard, is_readable_in_place
from keenmeans.backends.host import HostShard, average
from keenmeans.backends.small import small_copy
from keenmeans.backends.threads import map_on_threads
from keenmeans.backends.wide import WideRounds, WideShard, is_wide
from keenmeans.core.seam import Result, Rows, Shard, Step, round_work
from keenmeans.kernels.ledger import room_for

_WORK_OF_ONE_SHARD = 2.5e6  # multiplications that outweigh handing a shard to a thread
_LEAST_ROWS, _MOST_ROWS = 1024, 2**22  # in one shard; Ctrl-C waits for its kernel
_SPARE_CENTRE_VALUES = 2**25  # in all shards, at 24 bytes each, however small the table
_SHARD_ALIGNMENT = 64  # a whole number of tiles on every CPU


def rows_per_shard(n_rows: int, n_columns: int, n_clusters: int, most: float = 256) -> int:
    """Shards grow in size and in number together: each costs a call and k x d sums a round."""
    work = round_work(n_rows, n_columns, n_clusters)
    affordable = max(n_rows / (16 * n_clusters), _SPARE_CENTRE_VALUES / (n_clusters * n_columns))
    count = min(math.sqrt(work / _WORK_OF_ONE_SHARD), n_rows / _LEAST_ROWS, affordable, most)
    size = min(-(-n_rows // 2 ** int(math.log2(max(count, 1)))), _MOST_ROWS)
    return size + -size % _SHARD_ALIGNMENT


class MemoryRows(Rows):
    """A float32 or float64 array. It is never written to, and copied only if it runs backwards."""

    wide: WideRounds | None = None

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
        self.shards = self._cut(weights, n_clusters)
        # One block gets huge pages, and is far quicker to touch for the first time than many.
        room = room_for(self.n_rows)
        for shard in self.shards:
            shard.room = room[:, shard.start :]

    def _cut(self, weights: np.ndarray | None, n_clusters: int) -> list[HostShard]:
        if not is_readable_in_place(self.values):
            self.values = self.values.copy()
        size = rows_per_shard(self.n_rows, self.n_columns, n_clusters)
        spans = [slice(start, start + size) for start in range(0, self.n_rows, size)]
        parts = [(self.values[s], None if weights is None else weights[s], s.start) for s in spans]
        if not is_wide(self.n_rows, self.n_columns, n_clusters):
            return [DenseShard(*part) for part in parts]
        self.wide = WideRounds(self.values, weights, self.n_jobs)
        return [WideShard(*part, self.wide) for part in parts]

    def map(self, operation: Callable[[Shard], Result]) -> list[Result]:
        return map_on_threads(operation, self.shards, self.n_jobs)

    def step(self, centres: np.ndarray) -> Step:
        if self.wide:
            return self.wide.step(centres)
        tallies = map_on_threads(lambda shard: shard.sweep(centres), self.shards, self.n_jobs)
        return average(tallies, centres)

    def descend(
        self, centres: np.ndarray, max_rounds: int, tolerance: float
    ) -> tuple[np.ndarray, int, bool] | None:
        shard, *others = self.shards
        if others or type(shard) is not DenseShard:
            return None
        return shard.descend(centres, max_rounds, tolerance)

    def sample_of(self, parts: list[Any], weights: np.ndarray | None, n_clusters: int) -> Rows:
        return MemoryRows(np.concatenate(parts), weights, n_clusters=n_clusters, n_jobs=self.n_jobs)

    def for_search(self, n_clusters: int) -> Rows:
        return small_copy(self, n_clusters)

    def take(self, positions: np.ndarray) -> Any:
        return self.values[positions]

    def points(self, positions: np.ndarray) -> np.ndarray:
        return self.take(positions).astype(float, order="C", copy=False)
