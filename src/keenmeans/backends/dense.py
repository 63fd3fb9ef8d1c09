"""A shard of a NumPy array, worked on by the compiled kernels."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from keenmeans.backends.host import NO_WEIGHTS, HostShard
from keenmeans.backends.sketch import SketchedRows, is_worth_sketching
from keenmeans.backends.trier import Trier
from keenmeans.core.seam import Moments, NotFiniteError, Trials
from keenmeans.kernels import distances
from keenmeans.kernels.errors import add_moments, fill_errors
from keenmeans.kernels.ledger import Ledger
from keenmeans.kernels.sweep import sweep
from keenmeans.kernels.table import CHUNK, Table, find_origin
from keenmeans.kernels.tasks import Task, later


def is_readable_in_place(values: np.ndarray) -> bool:
    return values.flags.aligned and has_plain_steps(values)


def has_plain_steps(values: np.ndarray) -> bool:
    (down, across), size = values.strides, values.itemsize
    return min(down, across) >= 0 == down % size == across % size


def table_of(values: np.ndarray, weights: np.ndarray | None) -> Table:
    n, d = values.shape
    row_step, column_step = (
        values.strides[0] // values.itemsize,
        values.strides[1] // values.itemsize,
    )
    if values.flags.c_contiguous:  # as below, in a tenth of the time
        cells = values.reshape(-1)
        cells.flags.writeable = False
    else:
        extent = (n - 1) * row_step + (d - 1) * column_step + 1
        cells = as_strided(values, (extent,), (values.itemsize,), writeable=False)
    origin = np.zeros(d + -d % CHUNK, values.dtype)
    weights = NO_WEIGHTS if weights is None else weights
    table = Table(cells, n, d, row_step, column_step if d > 1 else 1, weights, origin)
    find_origin(table)
    return table


def _most_worth_picking(table: Table, k: int) -> float:
    """The share of rows due above which reading them all in order is faster than picking them."""
    d = table.n_columns
    least, picking = (0.35, 300) if table.column_step == 1 else (0.1, 1000 + 200 * d)
    scoring = k * (d + 5)  # both costs are in multiplications
    return min(max(scoring / (scoring + picking), least), 0.8)


class DenseShard(HostShard):
    _sketched: SketchedRows | None = None

    def __init__(self, values: np.ndarray, weights: np.ndarray | None, start: int) -> None:
        self.values, self.weights, self.start, self.n_rows = values, weights, start, len(values)
        self.table, self._n_trials = table_of(values, weights), 0

    def sweeping(self, centres: np.ndarray, ledger: Ledger, then: Task | None = None) -> Task:
        most = _most_worth_picking(self.table, len(centres))
        return later(sweep, self.table, centres, ledger, most, then=then)

    def measuring(
        self, centres: np.ndarray, labels: np.ndarray, errors: np.ndarray, inertia: np.ndarray
    ) -> Task:
        return later(fill_errors, self.table, centres, labels, errors, inertia)

    def two_nearest(self, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, found = np.empty((2, self.n_rows), np.int32), np.empty((2, self.n_rows))
        distances.fill_two_nearest(self.table, centres, labels, found)
        if labels[0].min() < 0:
            raise NotFiniteError
        return labels, found

    def distances(self, centres: np.ndarray, out: np.ndarray) -> None:
        if out.dtype == self.values.dtype == np.float32:  # the centres are float32 values then too
            centres = centres.astype(np.float32)
        if not distances.fill_distances(self.table, centres, out):
            raise NotFiniteError

    def trying(
        self,
        candidates: np.ndarray,
        costs: np.ndarray,
        trials: np.ndarray,
        first: int,
        totals: np.ndarray,
    ) -> Task:
        """The task that fills `totals`, and its rows' part of `trials` from column `first` on."""
        self._n_trials += 1
        if not is_worth_sketching(self.table, self._n_trials):
            return later(
                distances.try_candidates, self.table, candidates, costs, trials, first, totals
            )
        self._sketched = self._sketched or SketchedRows(self.values, self.table)
        return self._sketched.trying(candidates, costs, trials, first, totals)

    def try_candidates(self, candidates: np.ndarray, costs: np.ndarray) -> Trials:
        return Trier([self], 1).try_candidates(candidates, costs)

    @np.errstate(over="ignore", invalid="ignore")  # the caller refuses a result that is not finite
    def moments(self) -> Moments:
        d = self.values.shape[1]
        origin, offsets = self.table.origin.astype(float), np.zeros(len(self.table.origin))
        squares = add_moments(self.table, origin, offsets)
        weight = self.n_rows if self.weights is None else float(self.weights.sum())
        shift = offsets[:d] / (weight or 1)
        return Moments(weight, origin[:d] + shift, squares - weight * np.square(shift).sum())

    def take(self, positions: np.ndarray) -> np.ndarray:
        return self.values[positions]
