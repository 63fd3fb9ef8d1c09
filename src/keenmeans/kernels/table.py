"""Reading dense rows where they lie, whatever their layout."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.vectors import (
    Lanes,
    Scalar,
    convert,
    first_lanes,
    load,
    load_some,
    load_strided,
    store,
    where,
)

CHUNK = 8  # columns of one row in a float64 vector; fixed, so that every CPU adds in one order
CACHE_LINE = 64


class Table(NamedTuple):
    """Rows in one compiled type for each dtype: C, Fortran and sliced arrays differ in steps."""

    cells: np.ndarray  # flat and read-only
    n_rows: int
    n_columns: int
    row_step: int
    column_step: int
    weights: np.ndarray  # float64; empty where every row weighs 1
    origin: np.ndarray  # a point amid the rows, padded to whole chunks


def _aligned(new: Callable[..., np.ndarray], *shape: int, dtype: type = np.float64) -> np.ndarray:
    """An array that starts on a cache line: a vector that straddles two is slow to load."""
    buffer = new(math.prod(shape) + CACHE_LINE, dtype)
    return np.ndarray(shape, dtype, buffer, -buffer.ctypes.data % CACHE_LINE)


aligned_zeros, aligned_empty = partial(_aligned, np.zeros), partial(_aligned, np.empty)


@helper
def round_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple


@helper
def first_aligned(buffer: np.ndarray) -> int:
    """The first element that starts a cache line. Allocate CACHE_LINE spare elements."""
    return (-int(np.int64(buffer.ctypes.data)) % CACHE_LINE) // buffer.itemsize


@helper
def weight_of(table: Any, row: Scalar) -> float:
    return table.weights[row] if len(table.weights) else 1.0


@helper
def cell(table: Table, row: int, column: int) -> float:
    return table.cells[np.uintp(row * table.row_step + column * table.column_step)]


@helper
def load_chunk(table: Table, row: int, column: int, padding: float) -> Lanes:
    """CHUNK columns of a row as float64, with `padding` past the last column."""
    left, start = table.n_columns - column, row * table.row_step
    if table.column_step == 1:
        values = load_some(table.cells, start + column, left, CHUNK)
    else:
        start += min(column, table.n_columns - 1) * table.column_step
        values = load_strided(table.cells, start, table.column_step, max(left - 1, 0), CHUNK)
    return where(first_lanes(left, CHUNK), convert(values, table.weights), padding)


@kernel
def find_origin(table: Table) -> None:
    """Set the origin to the column medians of a few rows: an outlier must not drag it away."""
    count = min(table.n_rows, 15)
    ordered = np.empty((count, CHUNK), np.float64)
    for j in range(0, table.n_columns, CHUNK):
        for i in range(count):  # an insertion sort in each lane
            value = load_chunk(table, i * table.n_rows // count, j, 0.0)
            for at in range(0, i * CHUNK, CHUNK):
                other = load(ordered, at, CHUNK)
                store(ordered, at, where(value < other, value, other))
                value = where(value < other, other, value)
            store(ordered, i * CHUNK, value)
        store(table.origin, j, convert(load(ordered, count // 2 * CHUNK, CHUNK), table.origin))
