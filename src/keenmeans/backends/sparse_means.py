"""Running means for batches of wide sparse rows."""

import numpy as np

from keenmeans.backends.sparse import SparseRows, SparseShard
from keenmeans.core.minibatch import RunningMeans
from keenmeans.core.seam import Rows
from keenmeans.kernels.sparse import new_workspace, transpose
from keenmeans.kernels.sparse_batches import absorb

_WIDE = 4096  # columns from which passes over the centres outweigh a batch
_MOST_OFFSET = 1000


class SparseMeans(RunningMeans):
    """Takes rows that weigh 1, and does not measure how far the centres move."""

    def __init__(self, start: RunningMeans) -> None:
        super().__init__(np.empty(0), start.masses, start.reassignment_ratio)
        totals = start.centres() * self._divisors()[:, None]
        work = new_workspace(*totals.shape)
        transpose(totals, work)
        self._totals, self._norms = work.columns, work.norms

    @staticmethod
    def suits(rows: Rows, centres: np.ndarray) -> bool:
        if not isinstance(rows, SparseRows) or rows.n_columns < _WIDE:
            return False
        # Dot products cannot tell apart centres that lie close together and far from zero.
        return np.square(centres).sum() < _MOST_OFFSET**2 * np.square(centres - centres[0]).sum()

    def _divisors(self) -> np.ndarray:
        return np.where(self.masses > 0, self.masses, 1)

    def centres(self) -> np.ndarray:
        return np.divide(self._totals.T[: len(self.masses)], self._divisors()[:, None], order="C")

    def _absorb(self, batch: Rows) -> float:
        assert isinstance(batch, SparseRows)
        whole = SparseShard(batch.values, None, slice(0, batch.n_rows))
        return absorb(whole.table, self._totals, self._norms, self.masses)

    def _place(self, clusters: np.ndarray, points: np.ndarray) -> None:
        totals = points * self._divisors()[clusters, None]
        self._totals[:, clusters], self._norms[clusters] = totals.T, np.square(totals).sum(axis=1)
