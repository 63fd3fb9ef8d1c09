"""Partitions held by the workers of a cluster.

Dask remembers how each was made, and makes it again if its worker is lost. A task costs the
scheduler as much as a sweep of thousands of rows, so one task visits a whole group of partitions
that share a worker.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from distributed import Client, Future, futures_of, get_worker, wait

from keenmeans.backends.dask.partitions import Glimpse, Partition, glimpse, partitions_of, visit
from keenmeans.backends.dask.tasks import holders_of, submit
from keenmeans.backends.pieces import Ledgers

# A task's partitions are all in memory at once, so its worker cannot spill them to disk.
_SHARE_OF_MEMORY, _LARGEST_GROUP = 1 / 8, 2**30


class _Group(NamedTuple):
    worker: str
    partitions: list[Partition]
    ledgers: Future


class OnWorkers:
    """The workers let go of everything when this object is dropped."""

    def __init__(self, client: Client, table: da.Array, form: np.ndarray) -> None:
        self._client, self._form, self._submit = client, form, partial(submit, client)
        self._chunks = [[chunk] for chunk in self._persist(table)]  # then the weights, if any
        self.glimpses = self._glimpse()
        self.partitions = partitions_of(self.glimpses)
        self._groups: list[_Group] = []

    def weigh(self, weights: da.Array) -> None:
        for partition, chunk in zip(self.partitions, self._persist(weights), strict=True):
            self._chunks[partition.number].append(chunk)

    def map(
        self, operation: Callable[..., Any], merge: Callable[[list[Any]], Any] | None = None
    ) -> list[Any]:
        """A result for each partition in order or, with `merge`, one for each group."""
        groups = self._groups = self._groups or self._group()
        tasks = [
            self._submit(
                partial(_visit_group, operation, merge, group.partitions, self._form),
                group.worker,
                group.ledgers,
                [self._chunks[partition.number] for partition in group.partitions],
            )
            for group in groups
        ]
        workers, results = zip(*self._client.gather(tasks), strict=True)
        if list(workers) != [group.worker for group in groups]:  # one was lost
            self._groups = []
        if merge:
            return list(results)
        by_partition: dict[Partition, Any] = {}
        for group, of_group in zip(groups, results, strict=True):
            by_partition.update(zip(group.partitions, of_group, strict=True))
        return [by_partition[partition] for partition in self.partitions]

    def _persist(self, array: da.Array) -> list[Future]:
        array = self._client.persist(array)
        futures = {future.key[1]: future for future in futures_of(array)}
        return [futures[number] for number in range(array.numblocks[0])]

    def _glimpse(self) -> list[Glimpse]:
        chunks = [chunk for chunk, *_ in self._chunks]
        wait(chunks)
        places = zip(holders_of(self._client, chunks), chunks, strict=True)
        tasks = [self._submit(glimpse, worker, chunk, self._form) for worker, chunk in places]
        return self._client.gather(tasks)

    def _group(self) -> list[_Group]:
        """At least one group for each thread of each worker that holds partitions."""
        chunks = [self._chunks[partition.number][0] for partition in self.partitions]
        while True:
            wait(chunks)
            holders = self._client.who_has(chunks)
            workers = self._client.scheduler_info(n_workers=-1)["workers"]
            places = [[w for w in holders.get(chunk.key, ()) if w in workers] for chunk in chunks]
            if all(places):
                break
            self._client.gather([self._submit(len, None, chunk) for chunk in chunks])
        held, n_rows = defaultdict(list), Counter[str]()
        for partition, choices in zip(self.partitions, places, strict=True):
            worker = min(choices, key=n_rows.__getitem__)
            held[worker].append(partition)
            n_rows[worker] += partition.n_rows

        groups = []
        for worker, partitions in held.items():
            threads, memory = workers[worker]["nthreads"], workers[worker]["memory_limit"]
            most = min((memory or np.inf) * _SHARE_OF_MEMORY / threads, _LARGEST_GROUP)
            size = n_rows[worker] * self._form.shape[1] * self._form.itemsize
            count = min(threads * int(np.ceil(size / most / threads)), len(partitions))
            groups += [
                _Group(worker, partitions[first::count], self._submit(Ledgers, worker))
                for first in range(count)
            ]
        return groups


def _visit_group(
    operation: Callable[..., Any],
    merge: Callable[[list[Any]], Any] | None,
    partitions: list[Partition],
    form: np.ndarray,
    ledgers: Ledgers,
    chunks: list[list[np.ndarray]],
) -> tuple[str, Any]:
    results = [
        visit(operation, ledgers, partition, form, *of_partition)
        for partition, of_partition in zip(partitions, chunks, strict=True)
    ]
    return get_worker().address, merge(results) if merge else results
