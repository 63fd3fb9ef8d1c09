"""Rows in a Dask array. Only samples and sums come back; what has a value for each row is lazy."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import dask.array as da
import numpy as np
from dask.base import get_scheduler
from distributed import Client

from keenmeans.backends.dask.on_threads import OnThreads
from keenmeans.backends.dask.on_workers import OnWorkers
from keenmeans.backends.dask.partitions import distances_of, labels_of
from keenmeans.backends.dense import DenseShard
from keenmeans.backends.host import Tally, add_tallies
from keenmeans.backends.pieces import PiecewiseRows
from keenmeans.core.seam import Result, WeightLine


class DaskRows(PiecewiseRows):
    """`table` is as `as_table` gives it. It is first computed when its rows are first needed."""

    def __init__(self, table: da.Array, n_jobs: int | None = None) -> None:
        self._table, self.n_jobs, self.is_weighted = table, n_jobs, False
        self.n_columns, self.dtype = table.shape[1], table.dtype
        self._form = np.empty((0, self.n_columns), self.dtype)

    @cached_property
    def _held(self) -> OnThreads | OnWorkers:
        client = getattr(get_scheduler(collections=[self._table]), "__self__", None)
        if isinstance(client, Client):
            return OnWorkers(client, self._table, self._form)
        return OnThreads(self._table, self._form, self.n_jobs)

    @cached_property
    def n_rows(self) -> int:  # type: ignore[override]
        return sum(partition.n_rows for partition in self._held.partitions)

    def few_rows(self) -> np.ndarray:
        """Some from each partition, at no further cost."""
        return np.concatenate([glimpse.few_rows for glimpse in self._held.glimpses])

    def weigh(self, weights: da.Array) -> None:
        """Give the rows weights, of known length, before any other use."""
        self._held.weigh(weights.rechunk((tuple(p.n_rows for p in self._held.partitions),)))
        self.is_weighted = True

    def map(self, operation: Callable[[DenseShard], Result]) -> list[Result]:
        return self._held.map(operation)

    def _tallies(self, sweep: Callable[[DenseShard], Tally]) -> list[Tally]:
        return self._held.map(sweep, add_tallies)

    def take(self, positions: np.ndarray) -> np.ndarray:
        order = np.argsort(positions, kind="stable")
        wanted = positions[order]

        def take(shard: DenseShard) -> np.ndarray:
            first, last = wanted.searchsorted([shard.start, shard.start + shard.n_rows])
            return shard.take(wanted[first:last] - shard.start)

        rows = np.empty((len(positions), self.n_columns), self.dtype)
        rows[order] = np.concatenate(self.map(take))
        return rows

    def weight_line(self) -> WeightLine:
        def cumulative(shard: Any) -> np.ndarray:
            return shard.weights.cumsum()

        edges = np.cumsum([0, *self.map(lambda shard: cumulative(shard)[-1])])
        places = {partition.start: place for place, partition in enumerate(self._held.partitions)}

        def positions_at(marks: np.ndarray) -> np.ndarray:
            owners = edges.searchsorted(marks) - 1

            def find(shard: DenseShard) -> np.ndarray:
                place, line = places[shard.start], cumulative(shard)
                own = np.minimum(marks[owners == place] - edges[place], line[-1])
                return shard.start + line.searchsorted(own)

            positions = np.empty(len(marks), int)
            positions[np.argsort(owners, kind="stable")] = np.concatenate(self.map(find))
            return positions

        return WeightLine(float(edges[-1]), positions_at)

    def labels(self, centres: np.ndarray) -> da.Array:
        return self._lazily(labels_of, (), np.dtype(np.int32), centres=centres.copy())

    def distances(self, centres: np.ndarray, dtype: np.dtype) -> da.Array:
        options = {"centres": centres.copy(), "kind": dtype}
        return self._lazily(distances_of, ((len(centres),),), dtype, **options)

    def _lazily(
        self, function: Callable[..., np.ndarray], columns: tuple, dtype: np.dtype, **options: Any
    ) -> da.Array:
        """Built on the caller's own graph, so that it keeps nothing in the workers' memory."""
        lengths = self._table.chunks[0]
        if "_held" in vars(self):
            lengths = tuple(glimpse.n_rows for glimpse in self._held.glimpses)
        return self._table.map_blocks(
            function,
            chunks=(lengths, *columns),
            drop_axis=[] if columns else 1,
            meta=np.empty((0,) * (1 + len(columns)), dtype),
            form=self._form,
            **options,
        )
