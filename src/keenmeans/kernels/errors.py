"""Float64 measures that read each row once: its error, and the spread of the table."""

import numpy as np

from keenmeans.kernels.compiler import bare_kernel, helper, kernel
from keenmeans.kernels.nearest import squared_distance
from keenmeans.kernels.table import CACHE_LINE, CHUNK, Table, load_chunk, weight_of
from keenmeans.kernels.vectors import (
    Lanes,
    Scalar,
    convert,
    item_size,
    load,
    load_some,
    prefetch_far,
    splat,
    store,
    total,
)

_BYTES_AHEAD = 4096
_FEW_COLUMNS = 4  # below which vectors gain nothing
_ROWS_IN_SUM = 256  # short sums are more accurate


@helper
def _ask_ahead(table: Table, row: int, column: Scalar) -> None:
    ahead = _BYTES_AHEAD if table.column_step == 1 else 4 * CACHE_LINE
    at = row * table.row_step + column * table.column_step + ahead // item_size(table.cells)
    prefetch_far(table.cells, at)


@helper
def _squares(table: Table, row: int, centres: np.ndarray, centre: int) -> Lanes:
    """Terms that add up to the squared distance."""
    d, squares, start = table.n_columns, splat(0.0, CHUNK), row * table.row_step
    whole = (d - 1) // CHUNK * CHUNK if table.column_step == 1 else 0
    for j in range(0, whole, CHUNK):
        _ask_ahead(table, row, j)
        values = convert(load(table.cells, start + j, CHUNK), centres)
        difference = values - load(centres, centre * d + j, CHUNK)
        squares = squares + difference * difference
    for j in range(whole, d, CHUNK):
        _ask_ahead(table, row, j)
        own = load_some(centres, centre * d + j, d - j, CHUNK)
        difference = load_chunk(table, row, j, 0.0) - own
        squares = squares + difference * difference
    return squares


@bare_kernel
def fill_errors(
    table: Table, centres: np.ndarray, labels: np.ndarray, errors: np.ndarray, inertia: np.ndarray
) -> int:
    """The squared distance from each row to the centre that it is labelled with.

    `errors` may be empty. `inertia[0]` gets their weighted sum.
    """
    whole = 0.0
    for first in range(0, table.n_rows, _ROWS_IN_SUM):
        costs, cost, end = splat(0.0, CHUNK), 0.0, min(first + _ROWS_IN_SUM, table.n_rows)
        for row in range(first, end if table.n_columns < _FEW_COLUMNS else first):
            _ask_ahead(table, row, np.int64(0))
            error = squared_distance(table, row, centres, np.uintp(labels[np.uintp(row)]))
            cost += error * weight_of(table, np.uintp(row))
            if len(errors):
                errors[np.uintp(row)] = error
        for row in range(first, first if table.n_columns < _FEW_COLUMNS else end):
            squares = _squares(table, row, centres, labels[np.uintp(row)])
            costs = costs + (
                squares * table.weights[np.uintp(row)] if len(table.weights) else squares
            )
            if len(errors):
                errors[np.uintp(row)] = total(squares)
        whole += total(costs) + cost
    inertia[0] = whole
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
