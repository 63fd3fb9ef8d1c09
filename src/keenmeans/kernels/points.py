"""Wide rows and centres as points, measured from an origin in units of `1 / scale`.

Centres are float32. Rows are read at every round, so they are copied as 16-bit multiples of a step
of their own. Here lanes are columns, so that any one row can be measured against any one centre.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.kernels.compiler import helper
from keenmeans.kernels.table import CACHE_LINE, Table, aligned_zeros
from keenmeans.kernels.vectors import (
    TILE,
    Lanes,
    Scalar,
    absolute,
    convert,
    first_lanes,
    four_totals,
    item_size,
    largest,
    load,
    load_strided,
    multiply_add,
    prefetch,
    rint,
    splat,
    sqrt,
    store,
    total,
    where,
)

SPAN = 16  # columns in a vector; points are padded with zeros to whole spans
BYTES_PER_CELL, LARGEST_CELL = 2, 32767
LANE_BITS = TILE.bit_length() - 1  # a pair of a row and a centre is `centre << LANE_BITS | lane`
PAIRS_AT_ONCE = 4
FLOAT32_BLUR = 2.0**-20  # covers the roundings in making a point, and its node
_LEAST_PEAK, _MOST_PEAK = 2.0**-35, 2.0**50  # squares of what lies between fit float32
_BYTES_AHEAD = 4096


class Copies(NamedTuple):
    """Whole tiles of rows."""

    cells: np.ndarray  # int16 (rows, width)
    steps: np.ndarray
    blurs: (
        np.ndarray
    )  # more than rounding can have moved the row or a centre; inf if no copy serves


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


def new_copies(n_rows: int, n_columns: int) -> Copies:
    n_rows += -n_rows % TILE
    steps, blurs = aligned_zeros(2, n_rows, dtype=np.float32)
    return Copies(aligned_zeros(n_rows, width_of(n_columns), dtype=np.int16), steps, blurs)


@helper
def load_point(table: Table, row: int, scale: float, points: np.ndarray, place: int) -> Scalar:
    """Fill `points[place]`. Returns its largest magnitude, or inf if that is too large to square.

    The table comes from `in_spans`.
    """
    cells, d, step, width = table.cells, table.n_columns, table.column_step, points.shape[1]
    peaks, poison = splat(np.float32(_LEAST_PEAK), SPAN), splat(np.float32(0), SPAN)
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
def blur_of(points: np.ndarray, peak: float, precision: float) -> float:
    """How far a point moves if each column is off by `precision` times the peak."""
    return peak * np.float32(precision) * np.sqrt(np.float32(points.shape[1]))


@helper
def copy_row(
    table: Table, row: int, scale: float, point: np.ndarray, copies: Copies, place: int
) -> None:
    """`point` is scratch space for one."""
    peak, width = load_point(table, row, scale, point, 0), point.shape[1]
    step = peak / np.float32(LARGEST_CELL) if peak < np.inf else np.float32(0)
    inverse = np.float32(1) / step
    for j in range(0, width if step else 0, SPAN):
        store(
            copies.cells,
            place * width + j,
            convert(rint(load(point, j, SPAN) * inverse), copies.cells),
        )
    # Half a step, and a little for the roundings in float32. Underflow is less than that.
    copies.steps[place], copies.blurs[place] = step, blur_of(point, peak, 0.54 / LARGEST_CELL)


@helper
def rounding_of(points: np.ndarray) -> Scalar:
    """A generous bound on the relative error of a float32 sum of squares along a point."""
    return np.float32((points.shape[1] // SPAN + 16) * 2.0**-23)


@helper
def _locate(copies: Copies, first: int, pair: int) -> tuple[int, int, float]:
    row, width = first + (pair & (TILE - 1)), copies.cells.shape[1]
    return row * width, (pair >> LANE_BITS) * width, -copies.steps[np.uintp(row)]


@helper
def _add_squares(
    copies: Copies, centres: np.ndarray, pair: tuple[int, int, float], j: int, squares: Lanes
) -> Lanes:
    row, centre, step = pair
    cells = convert(load(copies.cells, row + j, SPAN), centres)
    difference = multiply_add(cells, step, load(centres, centre + j, SPAN))
    return multiply_add(difference, difference, squares)


@helper
def measure(
    copies: Copies,
    first: int,
    centres: np.ndarray,
    pairs: np.ndarray,
    count: int,
    distances: np.ndarray,
    ahead: tuple[int, int],
) -> tuple[int, int]:
    """Fill `distances` for pairs in the tile at `first`. Both arrays have room to spare.

    Each is off by less than `rounding_of` times itself, plus the row's blur. Meanwhile memory is
    asked for the range of cells `ahead`. Returns what is left of that.
    """
    asked, end = ahead
    for spare in range(count, count + PAIRS_AT_ONCE):
        pairs[spare] = pairs[0]
    for place in range(0, count, PAIRS_AT_ONCE):
        a, b = (
            _locate(copies, first, pairs[np.uintp(place)]),
            _locate(copies, first, pairs[np.uintp(place + 1)]),
        )
        c, d = (
            _locate(copies, first, pairs[np.uintp(place + 2)]),
            _locate(copies, first, pairs[np.uintp(place + 3)]),
        )
        sa = sb = sc = sd = splat(np.float32(0), SPAN)
        for j in range(0, centres.shape[1], SPAN):
            prefetch(copies.cells, asked)
            asked = min(asked + CACHE_LINE // BYTES_PER_CELL, end)
            sa, sb = (
                _add_squares(copies, centres, a, j, sa),
                _add_squares(copies, centres, b, j, sb),
            )
            sc, sd = (
                _add_squares(copies, centres, c, j, sc),
                _add_squares(copies, centres, d, j, sd),
            )
        store(distances, place, four_totals(sa, sb, sc, sd))
    for place in range(0, count, SPAN):
        store(distances, place, sqrt(load(distances, place, SPAN)))
    return asked, end
