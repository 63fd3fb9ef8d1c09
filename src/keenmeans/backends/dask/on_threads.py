"""Partitions worked on by this process's threads, where there is no cluster."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

import dask
import dask.array as da
import numpy as np
import psutil
from distributed.system import MEMORY_LIMIT

from keenmeans.backends.dask.partitions import Glimpse, glimpse, partitions_of, visit
from keenmeans.backends.pieces import Ledgers
from keenmeans.threads import map_on_threads

_SHARE_OF_MEMORY = 0.25


def room_for_partitions() -> float:
    return _SHARE_OF_MEMORY * min(psutil.virtual_memory().available, MEMORY_LIMIT)


class OnThreads:
    """Keeps as many partitions as fit in a share of memory, and computes the rest in each pass."""

    def __init__(self, table: da.Array, form: np.ndarray, n_jobs: int | None) -> None:
        self._form, self._n_jobs, self._ledgers = form, n_jobs, Ledgers()
        self._chunks: list[Any] = list(table.to_delayed().ravel())
        self._weights: dict[int, np.ndarray] = {}
        room, lock = room_for_partitions(), Lock()

        def keep(values: np.ndarray) -> tuple[Glimpse, np.ndarray | None]:
            nonlocal room
            with lock:
                room -= values.nbytes
                is_kept = room >= 0
            return glimpse(values, form), values if is_kept else None

        tasks = map(dask.delayed(keep, pure=False), self._chunks)
        self.glimpses, self._kept = zip(*dask.compute(*tasks, scheduler="threads"), strict=True)
        self.partitions = partitions_of(list(self.glimpses))

    def weigh(self, weights: da.Array) -> None:
        chunks = dask.compute(*weights.to_delayed(), scheduler="threads")
        self._weights = {p.number: c for p, c in zip(self.partitions, chunks, strict=True)}

    def map(self, operation: Callable[..., Any], merge: object = None) -> list[Any]:
        """Nothing is gained by merging results that need not travel."""

        def run(partition: Any, values: np.ndarray) -> Any:
            weights = [self._weights[partition.number]] if self._weights else []
            return visit(operation, self._ledgers, partition, self._form, values, *weights)

        kept = [p for p in self.partitions if self._kept[p.number] is not None]
        rest = [p for p in self.partitions if self._kept[p.number] is None]
        results = map_on_threads(lambda p: run(p, self._kept[p.number]), kept, self._n_jobs)
        if rest:
            tasks = [
                dask.delayed(partial(run, p), pure=False)(self._chunks[p.number]) for p in rest
            ]
            results += dask.compute(*tasks, scheduler="threads")
        by_partition = dict(zip(kept + rest, results, strict=True))
        return [by_partition[partition] for partition in self.partitions]
