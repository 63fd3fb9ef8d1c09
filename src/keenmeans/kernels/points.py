"""Wide rows and centres as float32 points, measured from an origin in units of `1 / scale`.

Here lanes are columns, so that any one row can be measured against any one centre.
"""

import numpy as np

from keenmeans.kernels.compiler import helper
from keenmeans.kernels.table import CACHE_LINE, Table
from keenmeans.kernels.vectors import (
    convert,
    first_lanes,
    item_size,
    load,
    load_strided,
    multiply_add,
    prefetch,
    splat,
    store,
    total,
    where,
)

SPAN = 32  # columns in a vector; points are padded with zeros to whole spans


@helper
def load_point(
    table: Table, row: int, later: int, scale: float, points: np.ndarray, place: int
) -> float:
    """Fill `points[place]` from a row, while memory is asked for the row `later`.

    Returns the point's blur: twice the most by which rounding can have moved it, and more. The
    table's origin must be padded like the points.
    """
    cells, d, step, width = table.cells, table.n_columns, table.column_step, points.shape[1]
    squares = splat(np.float32(0), SPAN)
    for j in range(0, width, SPAN):
        start = row * table.row_step + j * step
        if step == 1 and start + SPAN <= len(cells):
            values = load(cells, start, SPAN)
            for line in range(0, SPAN, CACHE_LINE // item_size(cells)):
                prefetch(cells, later * table.row_step + j + line)
        else:
            values = load_strided(cells, start, step, d - 1 - j, SPAN)
        point = convert((values - load(table.origin, j, SPAN)) * scale, points)
        if j + SPAN > d:
            point = where(first_lanes(d - j, SPAN), point, 0)
        store(points, place * width + j, point)
        squares = multiply_add(point, point, squares)
    return np.sqrt(total(squares)) * np.float32(2.0**-21) + np.float32(2.0**-50)


@helper
def rounding_of(points: np.ndarray) -> float:
    """A generous bound on the relative error of a float32 sum of squares along a point."""
    return np.float32((points.shape[1] // SPAN + 16) * 2.0**-23)


@helper
def distance_between(rows: np.ndarray, row: int, centres: np.ndarray, centre: int) -> float:
    """Off by less than `rounding_of` times itself, plus the row's blur."""
    width, squares = rows.shape[1], splat(np.float32(0), SPAN)
    for j in range(0, width, SPAN):
        difference = load(rows, row * width + j, SPAN) - load(centres, centre * width + j, SPAN)
        squares = multiply_add(difference, difference, squares)
    return np.sqrt(total(squares))
