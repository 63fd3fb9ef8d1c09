"""Rows that are at hand only a piece at a time, each as a shard that lasts for one operation."""

import weakref
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from keenmeans.backends.dense import DenseShard, has_plain_steps
from keenmeans.backends.host import Tally, add_tallies, average
from keenmeans.backends.memory import MemoryRows
from keenmeans.core.seam import Result, Rows, Step


def shard_of(values: np.ndarray, weights: np.ndarray | None = None, start: int = 0) -> DenseShard:
    """Rows that came over a network seldom start on a whole word, and are read where they lie.

    The kernels' vector loads assume no alignment, and a copy in every round would outweigh it.
    """
    return DenseShard(values if has_plain_steps(values) else values.copy(), weights, start)


class Ledgers:
    """The bounds of some pieces between operations. It keeps no rows alive, and travels empty."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[list[weakref.ref], Any]] = {}

    def __reduce__(self) -> tuple[type, tuple]:
        return Ledgers, ()

    def run(
        self, operation: Callable[[DenseShard], Result], shard: DenseShard, *sources: np.ndarray
    ) -> Result:
        """Bounds hold for the very same `sources` alone: rows made again may be in a new order."""
        seen, ledger = self._kept.pop(shard.start, ([], None))
        if all(old() is new for old, new in zip(seen, sources, strict=False)):
            shard.ledger = ledger
        result = operation(shard)
        self._kept[shard.start] = [weakref.ref(source) for source in sources], shard.ledger
        return result


class PiecewiseRows(Rows):
    """Samples and searches are held in this process's memory."""

    n_jobs: int | None

    @abstractmethod
    def _tallies(self, sweep: Callable[[DenseShard], Tally]) -> list[Tally]: ...

    def step(self, centres: np.ndarray) -> Step:
        return average(add_tallies(self._tallies(lambda shard: shard.sweep(centres))), centres)

    def sample_of(self, parts: list[Any], weights: np.ndarray | None, n_clusters: int) -> Rows:
        values = np.concatenate(parts, dtype=self.dtype)
        return MemoryRows(values, weights, n_clusters=n_clusters, n_jobs=self.n_jobs)

    def for_search(self, n_clusters: int) -> Rows:
        """Only rows too few to be worth sampling are searched."""
        weights = self.weights() if self.is_weighted else None
        parts = [self.take(np.arange(self.n_rows))]
        return self.sample_of(parts, weights, n_clusters).for_search(n_clusters)

    def points(self, positions: np.ndarray) -> np.ndarray:
        return self.take(positions).astype(float, order="C", copy=False)
