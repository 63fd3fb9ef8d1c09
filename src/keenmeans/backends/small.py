"""Rows so few that a search also moves them one by one."""

from functools import cached_property

import numpy as np

from keenmeans.backends.dense import DenseShard
from keenmeans.backends.host import average
from keenmeans.backends.memory import MemoryRows
from keenmeans.core.seam import Rows, round_work
from keenmeans.kernels.hartigan import move_single_rows

_MOST_WORK, _MOST_CELLS = 4e7, 2**21


class SmallRows(MemoryRows):
    @cached_property
    def _whole(self) -> DenseShard:
        if len(self.shards) == 1 and not self.wide:
            return self.shards[0]
        return DenseShard(self.values, self.weights() if self.is_weighted else None, 0)

    def for_search(self, n_clusters: int) -> Rows:
        return self

    def refine(self, centres: np.ndarray) -> np.ndarray | None:
        tally, ledger = self._whole.sweep(centres), self._whole.ledger_for(centres)
        if not tally.sizes.all() or not move_single_rows(self._whole.table, ledger):
            return None
        means = average(tally, centres).means
        self._whole.sweep(means)  # so that the ledger again holds each row's nearest centre
        return means


def small_copy(rows: Rows, n_clusters: int, n_jobs: int | None = None) -> Rows:
    """The rows as `SmallRows` if their shape allows, wherever they live, so that all agree."""
    n, d = rows.shape
    if round_work(n, d, n_clusters) > _MOST_WORK or n * d > _MOST_CELLS:
        return rows
    values = rows.points(np.arange(n)).astype(rows.dtype, copy=False)
    weights = rows.weights() if rows.is_weighted else None
    return SmallRows(values, weights, n_clusters=n_clusters, n_jobs=n_jobs)
