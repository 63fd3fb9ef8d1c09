"""Trying many candidate centres on the same wide rows, as seeding does."""

import numpy as np

from keenmeans.kernels import wide_trials
from keenmeans.kernels.coarse import MOST_COLUMNS, new_nodes
from keenmeans.kernels.nearest import scale_for
from keenmeans.kernels.points import beside, in_spans
from keenmeans.kernels.table import Table, aligned_empty
from keenmeans.kernels.tasks import Task, later
from keenmeans.kernels.vectors import TILE

_LEAST_COLUMNS, _LEAST_CELLS = 32, 2**17
_TRIALS_BEFORE = 4  # the first candidates win most rows, and a sketch would spare nothing


def is_worth_sketching(table: Table, n_trials: int) -> bool:
    is_large = table.n_rows * table.n_columns >= _LEAST_CELLS
    return (
        n_trials > _TRIALS_BEFORE and is_large and _LEAST_COLUMNS <= table.n_columns <= MOST_COLUMNS
    )


class SketchedRows:
    """Keeps one or two bytes for each cell."""

    def __init__(self, values: np.ndarray, table: Table) -> None:
        self._table, tiles = in_spans(table), -(-len(values) // TILE)
        few = values[:: len(values) // 8 + 1].astype(float)
        with np.errstate(all="ignore"):  # any scale is safe
            scale = scale_for(float(np.median(np.abs(few - few[0]).max(axis=1))))
        nodes = new_nodes(TILE, table.n_columns)
        words = aligned_empty(tiles, nodes.words.size, dtype=np.int32)
        self._sketch = wide_trials.Sketch(
            words, np.empty((tiles, 3 * TILE), np.float32), nodes, scale
        )
        self._nodes, self._n_candidates = nodes, 0

    def trying(
        self,
        candidates: np.ndarray,
        costs: np.ndarray,
        trials: np.ndarray,
        first: int,
        totals: np.ndarray,
    ) -> Task:
        """The first such task also fills the sketch."""
        rows, is_filled = (self._table, self._sketch), self._n_candidates > 0
        if len(candidates) != self._n_candidates:
            self._nodes, self._n_candidates = new_nodes(*candidates.shape), len(candidates)
        given = beside(self._table, candidates), candidates, self._nodes
        task = later(wide_trials.try_candidates, *rows, *given, costs, trials, first, totals)
        return task if is_filled else later(wide_trials.fill_sketch, *rows, then=task)
