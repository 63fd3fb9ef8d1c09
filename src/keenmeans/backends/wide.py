"""Rounds on rows with so many columns that it pays to keep a bound for each row and centre.

Here the centres and their sums are large, so all threads share one copy: they label parts of the
rows, and then add up parts of the clusters. Neither result depends on where the parts are cut.
"""

from collections.abc import Sequence
from threading import Lock

import numpy as np

from keenmeans.backends.dense import DenseShard, table_of
from keenmeans.backends.threads import map_on_threads
from keenmeans.core.seam import NotFiniteError, Step, span_of
from keenmeans.kernels.bounds import BYTES_PER_PAIR, Bounds, new_bounds
from keenmeans.kernels.coarse import MOST_COLUMNS
from keenmeans.kernels.landmarks import NEW, UNMOVED, Landmarks, move_landmarks, new_landmarks
from keenmeans.kernels.ledger import NOT_FINITE
from keenmeans.kernels.points import SPAN
from keenmeans.kernels.sums import empty_sums, move_centres, recount
from keenmeans.kernels.table import Table
from keenmeans.kernels.vectors import TILE
from keenmeans.kernels.wide_sweep import Scratch, new_scratch, relabel

_SPARE_BYTES = 2**28  # bounds may take as much memory as the table, or this if it is more
_MOST_CLUSTER_PARTS = 8

import os
_MODE = os.environ.get("WIDE")


def is_wide(n_columns: int, n_clusters: int) -> bool:
    if _MODE:
        return _MODE == "1"
    return 32 <= n_columns <= MOST_COLUMNS and n_columns * n_clusters >= 4096


class Labeller:
    """Labels consecutive tables. Rows whose bounds it cannot keep get new ones at every call."""

    def __init__(self, tables: Sequence[Table], n_clusters: int, memory: int, n_jobs: int | None) -> None:
        d, origin = tables[0].n_columns, tables[len(tables) // 2].origin
        origin = np.concatenate([origin[:d], np.zeros(-d % SPAN, origin.dtype)])
        self._tables = [table._replace(origin=origin) for table in tables]
        self._origin, self._n_jobs = origin.astype(float), n_jobs
        self._marks: Landmarks = new_landmarks(n_clusters, d)
        self._spare: list[tuple[Scratch, Bounds]] = []  # one for each thread that has needed it
        self.n_clusters, self.memory = n_clusters, memory
        self.n_rows, self.pairs = sum(table.n_rows for table in tables), 0
        self.padded_labels = np.zeros(self.n_rows + -self.n_rows % TILE, np.int32)
        ends = np.cumsum([table.n_rows for table in tables])
        self._starts = [0, *ends[:-1].tolist()]
        self._n_bounded = int(ends[ends * BYTES_PER_PAIR * n_clusters <= memory].max(initial=0))
        self._bounds = new_bounds(self._n_bounded, self._marks.odometers)

    def labels(self, centres: np.ndarray) -> np.ndarray:
        (k, d), marks = centres.shape, self._marks
        given = Table(centres.reshape(-1), k, d, d, 1, self._origin[:0], self._origin)
        change = move_landmarks(given, centres, marks)

        def label(part: tuple[Table, int]) -> int:
            table, start = part
            try:
                scratch, bounds = spare = self._spare.pop()
            except IndexError:
                scratch, bounds = spare = new_scratch(k, d), new_bounds(TILE, marks.odometers)
            if is_bounded := start < self._n_bounded:
                *by_tile, odometers = self._bounds
                bounds = Bounds(*(array[start // TILE :] for array in by_tile), odometers)
            labels = self.padded_labels[start:]
            pairs = relabel(table, marks, change if is_bounded else NEW, bounds, labels, scratch)
            self._spare.append(spare)
            if pairs == NOT_FINITE:
                raise NotFiniteError
            return pairs

        if change != UNMOVED:
            try:
                parts = list(zip(self._tables, self._starts, strict=True))
                self.pairs += sum(map_on_threads(label, parts, self._n_jobs))
            except BaseException:  # some rows are out of date
                marks.centres.fill(np.nan)
                marks.scale.fill(0)
                raise
        return self.padded_labels[: self.n_rows]


class WideRounds:
    """Gives all the shards of a table their labels, and takes their place in a round."""

    def __init__(self, values: np.ndarray, weights: np.ndarray | None, n_jobs: int | None) -> None:
        self._table, self._n_jobs = table_of(values, weights), n_jobs
        self._memory, self._lock = max(values.nbytes, _SPARE_BYTES), Lock()
        self.tables: list[Table] = []
        self.labeller: Labeller | None = None
        self._sizes = np.empty(0, np.int64)

    def _labeller_for(self, k: int, memory: int) -> Labeller:
        if not self.labeller or self.labeller.n_clusters != k or self.labeller.memory < memory:
            self.labeller = None  # free the old one first
            self.labeller = Labeller(self.tables, k, memory, self._n_jobs)
        return self.labeller

    def labels(self, centres: np.ndarray, span: slice) -> np.ndarray:
        """The first shard to ask has all the rows labelled, and the others wait for that."""
        with self._lock:
            return self._labeller_for(len(centres), 0).labels(centres)[span].copy()

    def step(self, centres: np.ndarray) -> Step:
        (k, d), means = centres.shape, np.empty_like(centres)
        labeller = self._labeller_for(k, self._memory)
        labeller.labels(centres)
        labels = labeller.padded_labels
        if len(self._sizes) != k:
            self._sums, self._sizes = empty_sums(k, d), np.zeros(k, np.int64)
            self._counted = np.full(len(labels), -1, np.int32)  # the labels that the sums are of

        def average(part: slice) -> tuple[int, float]:
            sums, sizes, means[part] = self._sums[part], self._sizes[part], centres[part]
            joined = recount(self._table, self._counted, labels, part.start, sums, sizes)
            return joined, move_centres(sums, sizes, means[part])

        size = -(-k // min(len(self.tables), _MOST_CLUSTER_PARTS))
        parts = [slice(first, first + size) for first in range(0, k, size)]
        joined, shifts = zip(*map_on_threads(average, parts, self._n_jobs), strict=True)
        self._counted[:] = labels
        return Step(means, sum(shifts), self._sizes.copy(), sum(joined))


class WideShard(DenseShard):
    def __init__(
        self, values: np.ndarray, weights: np.ndarray | None, start: int, rounds: WideRounds
    ) -> None:
        super().__init__(values, weights, start)
        self._rounds = rounds
        rounds.tables.append(self.table)

    def labels(self, centres: np.ndarray) -> np.ndarray:
        if not is_wide(self.table.n_columns, len(centres)):
            return super().labels(centres)
        return self._rounds.labels(centres, span_of(self))
