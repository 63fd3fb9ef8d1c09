"""Float64 measures that read each row once: its error, and the spread of the table."""

import numpy as np

from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.table import CACHE_LINE, CHUNK, Table, load_chunk, round_up, weight_of
from keenmeans.kernels.vectors import item_size, load, prefetch_far, splat, store, total

_BYTES_AHEAD = 4096
_ROWS_IN_SUM = 256  # short sums are more accurate


@helper
def _ask_ahead(table: Table, row: int, column: int) -> None:
    ahead = _BYTES_AHEAD if table.column_step == 1 else 4 * CACHE_LINE
    at = row * table.row_step + column * table.column_step + ahead // item_size(table.cells)
    prefetch_far(table.cells, at)


@helper
def _add_errors(table: Table, padded: np.ndarray, labels: np.ndarray, errors: np.ndarray) -> float:
    width, inertia = padded.shape[1], 0.0
    for first in range(0, table.n_rows, _ROWS_IN_SUM):
        costs = splat(0.0, CHUNK)
        for row in range(first, min(first + _ROWS_IN_SUM, table.n_rows)):
            centre = labels[np.uintp(row)] * width
            squares = splat(0.0, CHUNK)
            for j in range(0, width, CHUNK):
                _ask_ahead(table, row, j)
                difference = load_chunk(table, row, j, 0.0) - load(padded, centre + j, CHUNK)
                squares = squares + difference * difference
            costs = costs + squares * weight_of(table, row)
            if len(errors):
                errors[np.uintp(row)] = total(squares)
        inertia += total(costs)
    return inertia


@kernel
def fill_errors(
    table: Table, centres: np.ndarray, labels: np.ndarray, errors: np.ndarray, inertia: np.ndarray
) -> int:
    """The squared distance from each row to the centre that it is labelled with.

    `errors` may be empty. `inertia[0]` gets their weighted sum.
    """
    k, d = centres.shape
    padded = np.empty((k, round_up(d, CHUNK)), np.float64)
    for c in range(k):
        for j in range(padded.shape[1]):
            padded[c, j] = centres[c, j] if j < d else 0.0
    inertia[0] = _add_errors(table, padded, labels, errors)
    return 0


@kernel
def add_moments(table: Table, origin: np.ndarray, offsets: np.ndarray) -> float:
    """Add the weighted sum of `row - origin` to `offsets`, and return that of its squares.

    Both arrays are float64, padded with zeros to whole chunks.
    """
    squares = splat(0.0, CHUNK)
    for row in range(table.n_rows):
        weight = weight_of(table, row)
        of_row = splat(0.0, CHUNK)
        for j in range(0, len(origin), CHUNK):
            _ask_ahead(table, row, j)
            difference = load_chunk(table, row, j, 0.0) - load(origin, j, CHUNK)
            weighted = difference * weight
            store(offsets, j, load(offsets, j, CHUNK) + weighted)
            of_row = of_row + difference * weighted
        squares = squares + of_row
    return total(squares)
