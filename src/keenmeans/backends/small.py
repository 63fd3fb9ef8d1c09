"""Rows so few that a search runs many rounds in each compiled call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keenmeans.backends.dense import DenseShard
from keenmeans.backends.host import average
from keenmeans.core.seam import Result, Rows, Shard, Step, round_work
from keenmeans.kernels.descent import refine

_MOST_WORK, _MOST_CELLS = 4e7, 2**21


def small_copy(rows: Rows, n_clusters: int) -> Rows:
    """The rows as `SmallRows` if their shape allows, wherever they live, so that all agree."""
    n, d = rows.n_rows, rows.n_columns
    if round_work(n, d, n_clusters) > _MOST_WORK or n * d > _MOST_CELLS:
        return rows
    return SmallRows(rows.points(np.arange(n)), rows.weights() if rows.is_weighted else None)


class SmallRows(Rows):
    def __init__(self, values: np.ndarray, weights: np.ndarray | None) -> None:
        (self.n_rows, self.n_columns), self.dtype = values.shape, values.dtype
        self.is_weighted = weights is not None
        self._shard = DenseShard(values, weights, 0)

    def map(self, operation: Callable[[Shard], Result]) -> list[Result]:
        return [operation(self._shard)]

    def step(self, centres: np.ndarray) -> Step:
        return average([self._shard.sweep(centres)], centres)

    def points(self, positions: np.ndarray) -> np.ndarray:
        return self._shard.values[positions]

    def take(self, positions: np.ndarray) -> np.ndarray:
        return self.points(positions)

    def sample_of(self, parts: list[Any], weights: np.ndarray | None, n_clusters: int) -> Rows:
        return SmallRows(parts[0], weights)

    def for_search(self, n_clusters: int) -> Rows:
        return self

    def inertia(self, centres: np.ndarray) -> float:
        return self._shard.inertia(centres)

    def descend(
        self, centres: np.ndarray, max_rounds: int, tolerance: float
    ) -> tuple[np.ndarray, int, bool] | None:
        return self._shard.descend(centres, max_rounds, tolerance)

    def refine(self, centres: np.ndarray) -> np.ndarray | None:
        if not self._shard.sweep(centres).sizes.all():
            return None
        centres, ledger = centres.copy(), self._shard.ledger_for(centres, with_sums=True)
        if not refine(self._shard.table, centres, ledger):
            return None
        self._shard.sweep(centres)  # so that the ledger again holds each row's nearest centre
        return centres
