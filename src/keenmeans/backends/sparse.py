"""Rows of a SciPy CSR matrix, which is never made dense."""

from typing import Any

import numpy as np
import scipy.sparse

from keenmeans.backends.host import NO_WEIGHTS, HostShard
from keenmeans.backends.memory import MemoryRows, rows_per_shard
from keenmeans.backends.sweeps import Sweeps
from keenmeans.core.seam import Moments, NotFiniteError, Rows, Trials, round_work, weights_of
from keenmeans.kernels import sparse
from keenmeans.kernels.ledger import Ledger
from keenmeans.kernels.tasks import Task, later

_VALUES_PER_COLUMN = 64  # in a shard, so that its k x d sums cost less than its rows
_MUCH_WORK = 1e7  # which is worth a second shard, whatever its sums cost
_WORK_PER_VALUE, _SLOWER = 24, 10  # of the centres, in a round; and than dense multiplications


def _read_only(array: np.ndarray) -> np.ndarray:
    """One compiled type, whether or not the caller's array can be written to."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class SparseShard(HostShard):
    def __init__(self, matrix: Any, weights: np.ndarray | None, span: slice) -> None:
        starts = matrix.indptr[span.start : span.stop + 1]
        self.matrix, self.weights, self.start, self.n_rows = (
            matrix,
            weights,
            span.start,
            len(starts) - 1,
        )
        values, columns, starts = map(_read_only, (matrix.data, matrix.indices, starts))
        self.table = sparse.SparseTable(
            values, columns, starts, NO_WEIGHTS if weights is None else weights
        )
        self._workspaces: dict[int, sparse.Workspace] = {}

    def _workspace(self, centres: np.ndarray) -> sparse.Workspace:
        if len(centres) not in self._workspaces:
            self._workspaces[len(centres)] = sparse.new_workspace(*centres.shape)
        return self._workspaces[len(centres)]

    def sweeping(self, centres: np.ndarray, ledger: Ledger, then: Task | None = None) -> Task:
        return later(sparse.sweep, self.table, centres, self._workspace(centres), ledger, then=then)

    def measuring(
        self, centres: np.ndarray, labels: np.ndarray, errors: np.ndarray, inertia: np.ndarray
    ) -> Task:
        work = self._workspace(centres)
        return later(sparse.fill_errors, self.table, centres, work, labels, errors, inertia)

    def _squares(self, centres: np.ndarray) -> np.ndarray:
        squares = np.empty((len(centres), self.n_rows))
        sparse.fill_squares(self.table, centres, self._workspace(centres), squares)
        if not np.isfinite(squares).all():
            raise NotFiniteError
        return squares

    def two_nearest(self, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squares, rows, nearest = (
            self._squares(centres),
            np.arange(self.n_rows),
            self.labels(centres),
        )
        least = squares[nearest, rows]
        squares[nearest, rows] = np.inf
        runners_up = squares.argmin(axis=0) if len(centres) > 1 else np.full(self.n_rows, -1)
        return np.stack([nearest, runners_up]), np.stack([least, squares[runners_up, rows]])

    def distances(self, centres: np.ndarray, out: np.ndarray) -> None:
        np.sqrt(self._squares(centres).T, out=out)

    def try_candidates(self, candidates: np.ndarray, costs: np.ndarray) -> Trials:
        trials = np.minimum(self._squares(candidates) * weights_of(self), costs)
        return Trials(trials.sum(axis=1), trials.__getitem__)

    def moments(self) -> Moments:
        mean = np.zeros(self.matrix.shape[1])
        weight, scatter = sparse.fill_moments(self.table, mean)
        return Moments(weight, mean, scatter)

    def take(self, positions: np.ndarray) -> Any:
        return self.matrix[self.start + positions]


class SparseRows(MemoryRows):
    def _open(self, weights: np.ndarray | None, n_clusters: int) -> None:
        if not self.values.has_canonical_format:
            self.values = self.values.copy()
            self.values.sum_duplicates()
        stored = max(self.values.nnz, 1)
        shape = self.n_rows, stored // self.n_rows + 1, n_clusters
        work = round_work(*shape)
        most = max(stored / (_VALUES_PER_COLUMN * self.n_columns), 2 if work > _MUCH_WORK else 1)
        size = rows_per_shard(*shape, most)
        spans = [slice(start, start + size) for start in range(0, self.n_rows, size)]
        self.shards = [
            SparseShard(self.values, None if weights is None else weights[s], s) for s in spans
        ]
        work += len(spans) * n_clusters * self.n_columns * _WORK_PER_VALUE
        self.sweeps = Sweeps(self.shards, work * _SLOWER, self.n_jobs)

    try_candidates = Rows.try_candidates  # these shards have no task for it

    def sample_of(self, parts: list[Any], weights: np.ndarray | None, n_clusters: int) -> Rows:
        matrix = scipy.sparse.vstack(parts, format="csr")
        return SparseRows(matrix, weights, n_clusters=n_clusters, n_jobs=self.n_jobs)

    def points(self, positions: np.ndarray) -> np.ndarray:
        return self.take(positions).toarray().astype(float, copy=False)
