"""Rows with unknown values, written as NaN. Each is measured over its known columns alone."""

import numpy as np

from keenmeans.backends.memory import MemoryRows, rows_per_shard
from keenmeans.core.seam import Rows, Step
from keenmeans.kernels import gaps
from keenmeans.threads import map_on_threads


class RowsWithGaps(MemoryRows):
    """For Lloyd's loop from given centres. It takes over `values`, and writes to it.

    Whole rows keep the fast kernels and their bounds. The others weigh nothing there, and are
    added to each round by a plain loop.
    """

    def __init__(self, values: np.ndarray, has_gap: np.ndarray, *, n_clusters: int) -> None:
        partial = values[has_gap]
        size = rows_per_shard(len(partial), values.shape[1], n_clusters)
        self._parts = [partial[first : first + size] for first in range(0, len(partial), size)]
        self._labels = np.full(len(partial), -1)
        values[has_gap] = 0
        super().__init__(values, (~has_gap).astype(float), n_clusters=n_clusters)

    stride = Rows.stride  # compiled rounds would leave out the rows with gaps

    def step(self, centres: np.ndarray) -> Step:
        def tally(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            labels = _two_nearest_known(part, centres)[0][0]
            return labels, sums_of_known(part, labels, len(centres))

        whole = super().step(centres)
        by_part, totals = zip(*map_on_threads(tally, self._parts, self.n_jobs), strict=True)
        sums, counts = np.sum(totals, axis=0)
        sums += whole.means * whole.sizes[:, None]
        counts += whole.sizes[:, None]
        means = np.divide(sums, counts, out=centres.copy(), where=counts > 0)
        labels = np.concatenate(by_part)
        moved, self._labels = whole.moved + int((labels != self._labels).sum()), labels
        sizes = whole.sizes + np.bincount(labels[labels >= 0], minlength=len(centres))
        return Step(means, float(np.square(means - centres).sum()), sizes, moved)


def rows_in_memory(values: np.ndarray, n_clusters: int) -> MemoryRows:
    """It may write to `values`."""
    if (has_gap := has_gaps(values)).any():
        return RowsWithGaps(values, has_gap, n_clusters=n_clusters)
    return MemoryRows(values, n_clusters=n_clusters)


def has_gaps(values: np.ndarray) -> np.ndarray:
    return np.isnan(np.einsum("ij->i", values))


def two_nearest(values: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels and squared distances, each (2, rows). The label -1 stands for no centre."""
    has_gap = has_gaps(values)
    if not has_gap.any():
        return MemoryRows(values, n_clusters=len(centres)).two_nearest(centres)
    labels, errors = two_nearest(np.nan_to_num(values), centres)
    labels[:, has_gap], errors[:, has_gap] = _two_nearest_known(values[has_gap], centres)
    return labels, errors


def sums_of_known(values: np.ndarray, labels: np.ndarray, n_clusters: int) -> np.ndarray:
    """The sums, then the counts, of each cluster's known values: (2, clusters, columns)."""
    totals = np.zeros((2, n_clusters, values.shape[1]))
    gaps.add_known(np.ascontiguousarray(values, float), labels, *totals)
    return totals


def _two_nearest_known(values: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labels, errors = np.empty((2, len(values)), np.int32), np.empty((2, len(values)))
    gaps.fill_two_nearest(np.ascontiguousarray(values, float), centres.T.copy(), labels, errors)
    return labels, errors
