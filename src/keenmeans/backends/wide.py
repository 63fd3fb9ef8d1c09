"""Rounds on rows with so many columns that it pays to keep a bound for each row and centre.

Here the centres and their sums are large, so all threads share one copy: they label parts of the
rows, and then add up parts of the clusters. Neither result depends on where the parts are cut.
"""

from threading import Lock

import numpy as np

from keenmeans.backends.dense import DenseShard, table_of
from keenmeans.backends.labeller import Labeller
from keenmeans.backends.routine import Routine
from keenmeans.backends.team import parts_of
from keenmeans.core.seam import Stride, round_work, span_of
from keenmeans.kernels.coarse import MOST_COLUMNS
from keenmeans.kernels.means import average
from keenmeans.kernels.points import in_spans
from keenmeans.kernels.sums import copy_labels, empty_sums, recount
from keenmeans.kernels.tasks import later

_SPARE_BYTES = 2**28  # bounds may take as much memory as the table, or this if it is more
_LEAST_COLUMNS, _LEAST_CENTRE_VALUES, _LEAST_WORK = 32, 4096, 2e7
_LEAST_CLUSTERS_ONCE = 96  # from which it pays to copy the rows for a single labelling
_PARTS_PER_THREAD = 4  # of the clusters, which differ in size


def is_wide(n_rows: int, n_columns: int, n_clusters: int) -> bool:
    # Among fewer columns the plain kernel is quick, and wins up to more centres.
    least = _LEAST_CENTRE_VALUES * max(128 / n_columns, 1)
    is_large = n_columns * n_clusters >= least
    is_large &= round_work(n_rows, n_columns, n_clusters) >= _LEAST_WORK
    return is_large and _LEAST_COLUMNS <= n_columns <= MOST_COLUMNS


class WideRounds:
    """Gives all the shards of a table their labels, and takes their place in a round."""

    def __init__(self, values: np.ndarray, weights: np.ndarray | None, n_jobs: int | None) -> None:
        self._table, self._n_jobs = in_spans(table_of(values, weights)), n_jobs
        self._n_bytes, self._lock = max(values.nbytes, _SPARE_BYTES), Lock()
        self.labeller: Labeller | None = None
        self._routine: Routine | None = None

    def _labeller_for(self, k: int, n_bytes: int) -> Labeller:
        if not self.labeller or self.labeller.n_clusters != k or self.labeller.n_bytes < n_bytes:
            self.labeller = self._routine = None  # free the old ones first
            self.labeller = Labeller(self._table, k, n_bytes, self._n_jobs)
        return self.labeller

    def serves(self, k: int) -> bool:
        """Whether it labels the rows faster than the shards would."""
        return k >= _LEAST_CLUSTERS_ONCE or bool(self.labeller and self.labeller.n_clusters == k)

    def labels(self, centres: np.ndarray, span: slice) -> np.ndarray:
        """The first shard to ask has all the rows labelled, and the others wait for that."""
        with self._lock:
            return self._labeller_for(len(centres), 0).label(centres)[span].copy()

    def _new_routine(self, labeller: Labeller) -> Routine:
        labels, update = labeller.padded_labels, labeller.update
        k, d = update.centres.shape
        sums, sizes = empty_sums(1, k, d), np.zeros((1, k), np.int64)
        counted = np.full(len(labels), -1, np.int32)  # the labels that the sums are of
        means = []
        for part in parts_of(k, _PARTS_PER_THREAD * labeller.n_threads):
            then = later(average, sums, sizes, *part, update)
            means.append(
                later(recount, self._table, counted, labels, *part, sums[0], sizes[0], then=then)
            )
        batches = [*labeller.batches, means, [later(copy_labels, labels, counted)]]
        return Routine(batches, update, labeller.work, labeller.n_threads)

    def stride(self, centres: np.ndarray, most_rounds: int, tolerance: float) -> Stride:
        labeller = self._labeller_for(len(centres), self._n_bytes)
        routine = self._routine or self._new_routine(labeller)
        self._routine = None  # after a fault, the sums may be half done
        with labeller.at_work():
            stride = routine.stride(centres, most_rounds, tolerance)
        self._routine = routine
        return stride


class WideShard(DenseShard):
    def __init__(
        self, values: np.ndarray, weights: np.ndarray | None, start: int, rounds: WideRounds
    ) -> None:
        super().__init__(values, weights, start)
        self._rounds = rounds

    def labels(self, centres: np.ndarray) -> np.ndarray:
        if self._rounds.serves(len(centres)):
            return self._rounds.labels(centres, span_of(self))
        return super().labels(centres)
