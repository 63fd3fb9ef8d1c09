"""Rows so few that a search also moves them one by one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keenmeans.backends.dense import DenseShard
from keenmeans.backends.host import average
from keenmeans.backends.sweeps import Sweeps
from keenmeans.core.seam import Result, Rows, Shard, Step, Stride, Trials, round_work
from keenmeans.kernels.hartigan import move_single_rows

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
        self._sweeps = Sweeps([self._shard], _MOST_WORK, 1)

    def map(self, operation: Callable[[Shard], Result]) -> list[Result]:
        return [operation(self._shard)]

    def step(self, centres: np.ndarray) -> Step:
        return self.stride(centres, 1, 0).step

    def stride(self, centres: np.ndarray, most_rounds: int, tolerance: float) -> Stride:
        return self._sweeps.stride(centres, most_rounds, tolerance)

    def points(self, positions: np.ndarray) -> np.ndarray:
        return self._shard.values[positions]

    def take(self, positions: np.ndarray) -> np.ndarray:
        return self.points(positions)

    def try_candidates(self, candidates: np.ndarray, costs: np.ndarray) -> Trials:
        return self._shard.try_candidates(candidates, costs)

    def sample_of(self, parts: list[Any], weights: np.ndarray | None, n_clusters: int) -> Rows:
        return SmallRows(parts[0], weights)

    def for_search(self, n_clusters: int) -> Rows:
        return self

    def inertia(self, centres: np.ndarray) -> float:
        return self._sweeps.inertia(centres)

    def refine(self, centres: np.ndarray) -> np.ndarray | None:
        tally, ledger = self._shard.sweep(centres), self._shard.ledger_for(centres)
        if not tally.sizes.all() or not move_single_rows(self._shard.table, ledger):
            return None
        means = average(tally, centres).means
        self._shard.sweep(means)  # so that the ledger again holds each row's nearest centre
        return means
