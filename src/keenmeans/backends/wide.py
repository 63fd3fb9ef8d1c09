"""Rounds on rows with so many columns that it pays to keep a bound for each row and centre.

Here the centres and their sums are large, so all threads share one copy: they label parts of the
rows, and then add up parts of the clusters. Neither result depends on where the parts are cut.
"""

from functools import partial
from itertools import pairwise
from threading import Lock

import numpy as np

from keenmeans.backends.dense import DenseShard, table_of
from keenmeans.backends.threads import map_on_threads, thread_count
from keenmeans.core.seam import NotFiniteError, Step, round_work, span_of
from keenmeans.kernels.bounds import BYTES_PER_PAIR, new_bounds
from keenmeans.kernels.coarse import MOST_COLUMNS
from keenmeans.kernels.landmarks import FORGOTTEN, UNMOVED, Landmarks, move_landmarks, new_landmarks
from keenmeans.kernels.ledger import NOT_FINITE
from keenmeans.kernels.pairs import Memory, Scratch, new_scratch
from keenmeans.kernels.points import BYTES_PER_CELL, beside, in_spans, new_copies, width_of
from keenmeans.kernels.sums import empty_sums, move_centres, recount
from keenmeans.kernels.table import Table
from keenmeans.kernels.vectors import TILE
from keenmeans.kernels.wide_sweep import relabel

_SPARE_BYTES = 2**28  # bounds may take as much memory as the table, or this if it is more
_LEAST_WORK, _MOST_WORK = 2e7, 3e10  # of a part: enough to be worth a thread; Ctrl-C waits for it
_WORK_TO_BALANCE = 1e9  # from which each thread gets two parts, in case one thread is slower
_LEAST_CELLS_TO_ADD = 2**17  # on more than one thread
_VALUES_IN_PART = 2**15  # of the centres

_LEAST_COLUMNS, _LEAST_CENTRE_VALUES = 16, 4096
_LEAST_CLUSTERS_ONCE = 96  # from which it pays to copy the rows for a single labelling


def is_wide(n_rows: int, n_columns: int, n_clusters: int) -> bool:
    is_large = n_columns * n_clusters >= _LEAST_CENTRE_VALUES
    is_large &= round_work(n_rows, n_columns, n_clusters) >= _LEAST_WORK
    return is_large and _LEAST_COLUMNS <= n_columns <= MOST_COLUMNS


class Labeller:
    """Remembers as many rows as `n_bytes` allow. The others are labelled afresh at every call."""

    def __init__(self, table: Table, n_clusters: int, n_bytes: int, n_jobs: int | None) -> None:
        n, d = table.n_rows, table.n_columns
        self._table = table
        self.n_clusters, self.n_bytes, self._n_jobs = n_clusters, n_bytes, n_jobs
        self.padded_labels, self.pairs_measured = np.zeros(n + -n % TILE, np.int32), 0
        self._marks: Landmarks = new_landmarks(n_clusters, d)
        self._spare: list[tuple[Scratch, Memory]] = []  # one for each thread that has needed it
        per_tile = TILE * (BYTES_PER_PAIR * n_clusters + BYTES_PER_CELL * width_of(d))
        self._n_kept = min(n, n_bytes // per_tile * TILE)
        self._memory = self._new_memory(self._n_kept)

        work = round_work(n, d, n_clusters)
        most = thread_count(n_jobs) * (2 if work > _WORK_TO_BALANCE else 1)
        count = max(work / _MOST_WORK, min(work / _LEAST_WORK, most), 1)
        size = -(-n // (int(count) * TILE)) * TILE
        self._spans = list(pairwise(sorted({*range(0, n, size), self._n_kept, n})))

    def _new_memory(self, n_rows: int) -> Memory:
        return Memory(
            new_copies(n_rows, self._table.n_columns), new_bounds(n_rows, self._marks.odometers)
        )

    def _label(self, change: int, span: tuple[int, int]) -> int:
        try:
            scratch, memory = spare = self._spare.pop()
        except IndexError:
            scratch, memory = spare = (
                new_scratch(*self._marks.centres.shape),
                self._new_memory(TILE),
            )
        change, memory = (change, self._memory) if span[0] < self._n_kept else (FORGOTTEN, memory)
        pairs = relabel(
            self._table, *span, self._marks, change, memory, self.padded_labels, scratch
        )
        self._spare.append(spare)
        if pairs == NOT_FINITE:
            raise NotFiniteError
        return pairs

    def labels(self, centres: np.ndarray) -> np.ndarray:
        given = beside(self._table, centres)
        try:
            if (change := move_landmarks(given, centres, self._marks)) != UNMOVED:
                label = partial(self._label, change)
                self.pairs_measured += sum(map_on_threads(label, self._spans, self._n_jobs))
        except BaseException:  # some rows are out of date, so the next call starts anew
            self._marks.centres.fill(np.nan)
            self._marks.scale.fill(0)
            raise
        return self.padded_labels[: self._table.n_rows]


class WideRounds:
    """Gives all the shards of a table their labels, and takes their place in a round."""

    def __init__(self, values: np.ndarray, weights: np.ndarray | None, n_jobs: int | None) -> None:
        self._table, self._n_jobs = in_spans(table_of(values, weights)), n_jobs
        self._n_bytes, self._lock = max(values.nbytes, _SPARE_BYTES), Lock()
        self.labeller: Labeller | None = None
        self._sizes = np.empty(0, np.int64)

    def _labeller_for(self, k: int, n_bytes: int) -> Labeller:
        if not self.labeller or self.labeller.n_clusters != k or self.labeller.n_bytes < n_bytes:
            self.labeller = None  # free the old one first
            self.labeller = Labeller(self._table, k, n_bytes, self._n_jobs)
        return self.labeller

    def labels(self, centres: np.ndarray, span: slice) -> np.ndarray:
        """The first shard to ask has all the rows labelled, and the others wait for that."""
        with self._lock:
            return self._labeller_for(len(centres), 0).labels(centres)[span].copy()

    def step(self, centres: np.ndarray) -> Step:
        (k, d), means = centres.shape, np.empty_like(centres)
        labeller = self._labeller_for(k, self._n_bytes)
        labeller.labels(centres)
        labels = labeller.padded_labels
        if len(self._sizes) != k:
            self._sums, self._sizes = empty_sums(k, d), np.zeros(k, np.int64)
            self._counted = np.full(len(labels), -1, np.int32)  # the labels that the sums are of

        def average(part: slice) -> tuple[int, float]:
            sums, sizes, means[part] = self._sums[part], self._sizes[part], centres[part]
            joined = recount(self._table, self._counted, labels, part.start, sums, sizes)
            return joined, move_centres(sums, sizes, means[part])

        # By shape alone, since the shift is added up by parts.
        count = min(
            round_work(self._table.n_rows, d, k) / _LEAST_WORK, max(k * d / _VALUES_IN_PART, 2), 16
        )
        size = -(-k // max(int(count), 1))
        parts = [slice(first, first + size) for first in range(0, k, size)]
        is_light = (np.count_nonzero(labels != self._counted) + k) * d < _LEAST_CELLS_TO_ADD
        try:
            results = map_on_threads(average, parts, 1 if is_light else self._n_jobs)
        except BaseException:  # the sums are half done
            self._sizes = np.empty(0, np.int64)
            raise
        joined, shifts = zip(*results, strict=True)
        self._counted[:] = labels
        return Step(means, sum(shifts), self._sizes.copy(), sum(joined))


class WideShard(DenseShard):
    def __init__(
        self, values: np.ndarray, weights: np.ndarray | None, start: int, rounds: WideRounds
    ) -> None:
        super().__init__(values, weights, start)
        self._rounds = rounds

    def labels(self, centres: np.ndarray) -> np.ndarray:
        labeller, k = self._rounds.labeller, len(centres)
        if k < _LEAST_CLUSTERS_ONCE and not (labeller and labeller.n_clusters == k):
            return super().labels(centres)
        return self._rounds.labels(centres, span_of(self))
