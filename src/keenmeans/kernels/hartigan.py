"""Hartigan's step: move single rows wherever that lowers the inertia once both means follow.

Lloyd's loop misses such moves, because a row pulls its own centre towards itself.
"""

import numpy as np

from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.ledger import Ledger
from keenmeans.kernels.means import mean_of, weight_in
from keenmeans.kernels.sums import move_row
from keenmeans.kernels.table import CHUNK, Table, cell, round_up, weight_of
from keenmeans.kernels.vectors import bits, load, splat, store

_CLEAR_GAIN = 1 - 1e-6  # a move must gain more than rounding could, or dtypes would disagree


@helper
def _note_cluster(ledger: Ledger, cluster: int, columns: np.ndarray) -> float:
    """Returns how far its mean now is from the centre that the ledger's margins are for."""
    d, weight, squares = len(columns) - 2, weight_in(ledger.sums, cluster), 0.0
    for j in range(d):
        mean = mean_of(ledger.sums[cluster, 0, j], ledger.sums[cluster, 1, j], weight)
        columns[j, cluster], squares = mean, squares + (mean - ledger.centres[cluster, j]) ** 2
    columns[d, cluster] = weight[0]
    return np.sqrt(squares)


@helper
def _cheapest_to_join(table: Table, row: int, home: int, saving: float, columns: np.ndarray) -> int:
    """The cluster whose inertia would grow least with this row, if by less than `saving`."""
    d, width, weight = table.n_columns, columns.shape[1], weight_of(table, row)
    best = home
    for first in range(0, width, CHUNK):
        distances = splat(0.0, CHUNK)
        for j in range(d):
            difference = load(columns, j * width + first, CHUNK) - cell(table, row, j)
            distances = distances + difference * difference
        masses = load(columns, d * width + first, CHUNK)
        if bits(distances * masses < (masses + weight) * saving):
            store(columns, (d + 1) * width + first, distances)
            for c in range(first, first + CHUNK):
                growth = columns[d + 1, c] * columns[d, c] / (columns[d, c] + weight)
                if c != home and growth < saving:
                    best, saving = c, growth * _CLEAR_GAIN
    return best


@helper
def _move_single_rows(table: Table, ledger: Ledger, columns: np.ndarray) -> int:
    """One pass over a settled ledger with no empty cluster. Returns how many moved.

    `columns` is scratch space, (d + 2, k padded to whole chunks): means, weights and distances.
    """
    (k, d), drift = ledger.centres.shape, 0.0
    for c in range(columns.shape[1]):
        if c < k:
            drift = max(drift, _note_cluster(ledger, c, columns))
        else:
            for j in range(d + 1):
                columns[j, c] = np.nan
    lightest = np.inf
    for c in range(k):
        lightest = min(lightest, columns[d, c])
    moved = 0
    for row in range(table.n_rows):
        home, weight = ledger.labels[row], weight_of(table, row)
        rest = columns[d, home] - weight
        if weight == 0 or ledger.sizes[home] == 1 or rest <= 0:
            continue
        distance = 0.0
        for j in range(d):
            distance += (cell(table, row, j) - columns[j, home]) ** 2
        saving = distance * columns[d, home] / rest * _CLEAR_GAIN
        # The ledger's margin bounds every other centre's distance, which rules out most rows.
        # It must be a true bound, for margins differ from one CPU to another and results may not.
        margin = np.float64(ledger.expiry[row]) - ledger.clocks[home] - 2 * drift
        least = max(np.sqrt(distance) + margin, 0.0) ** 2 * lightest / (lightest + weight)
        if least * _CLEAR_GAIN > saving:
            continue
        best = _cheapest_to_join(table, row, home, saving, columns)
        if best != home:
            moved += move_row(table, row, home, best, ledger.sums, ledger.sizes, row)
            ledger.labels[row], ledger.expiry[row] = best, -1
            drift = max(drift, _note_cluster(ledger, home, columns))
            drift = max(drift, _note_cluster(ledger, best, columns))
            lightest = min(lightest, columns[d, home])
    return moved


@kernel
def move_single_rows(table: Table, ledger: Ledger) -> int:
    k, d = ledger.centres.shape
    return _move_single_rows(table, ledger, np.empty((d + 2, round_up(k, CHUNK)), np.float64))
