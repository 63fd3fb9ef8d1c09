"""Wide rows and centres as float32 points, measured from an origin in units of `1 / scale`."""

import numpy as np

from keenmeans.kernels.compiler import helper
from keenmeans.kernels.table import CACHE_LINE, Table
from keenmeans.kernels.vectors import (
    Scalar,
    absolute,
    convert,
    first_lanes,
    item_size,
    largest,
    load,
    load_strided,
    prefetch,
    splat,
    store,
    total,
    where,
)

SPAN = 32  # columns in a vector; points are padded with zeros to whole spans
LEAST_PEAK, _MOST_PEAK = 2.0**-35, 2.0**50  # squares of what lies between fit float32
_BYTES_AHEAD = 4096


def width_of(n_columns: int) -> int:
    return n_columns + -n_columns % SPAN


def in_spans(table: Table) -> Table:
    """With its origin padded like a point."""
    origin = np.zeros(width_of(table.n_columns), table.origin.dtype)
    origin[: table.n_columns] = table.origin[: table.n_columns]
    return table._replace(origin=origin)


def beside(table: Table, centres: np.ndarray) -> Table:
    """Centres as a table with the same origin."""
    k, d = centres.shape
    return Table(centres.reshape(-1), k, d, d, 1, np.empty(0), table.origin.astype(float))


@helper
def load_point(table: Table, row: int, scale: float, points: np.ndarray, place: int) -> Scalar:
    """Fill `points[place]`. Returns its largest magnitude, or inf if that is too large to square.

    The table comes from `in_spans`.
    """
    cells, d, step, width = table.cells, table.n_columns, table.column_step, points.shape[1]
    peaks, poison = splat(np.float32(LEAST_PEAK), SPAN), splat(np.float32(0), SPAN)
    for j in range(0, width, SPAN):
        start = row * table.row_step + j * step
        if step == 1 and start + SPAN <= len(cells):
            values = load(cells, start, SPAN)
            for line in range(0, SPAN, CACHE_LINE // item_size(cells)):
                prefetch(cells, start + line + _BYTES_AHEAD // item_size(cells))
        else:
            values = load_strided(cells, start, step, d - 1 - j, SPAN)
        point = convert((values - load(table.origin, j, SPAN)) * scale, points)
        if j + SPAN > d:
            point = where(first_lanes(d - j, SPAN), point, 0)
        store(points, place * width + j, point)
        size = absolute(point)
        peaks, poison = where(size > peaks, size, peaks), poison + point * 0
    peak = largest(peaks) + total(poison)
    return peak if peak < _MOST_PEAK else np.float32(np.inf)


@helper
def blur_of(points: np.ndarray, peak: float) -> float:
    """More than float32's roundings move a point, in making it and what stands in for it."""
    return peak * np.float32(2.0**-20) * np.sqrt(np.float32(points.shape[1]))


@helper
def rounding_of(points: np.ndarray) -> Scalar:
    """A generous bound on the relative error of a float32 sum of squares along a point."""
    return np.float32((points.shape[1] // SPAN + 16) * 2.0**-23)
