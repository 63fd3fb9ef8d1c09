"""Reading dense rows where they lie, whatever their layout."""

import math
from typing import Any, NamedTuple

import numpy as np

from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.vectors import (
    BLOCK_COLUMNS,
    BLOCK_ROWS,
    TILE,
    Lanes,
    convert,
    first_lanes,
    item_size,
    load,
    load_block,
    load_strided,
    prefetch,
    repeat_block,
    store,
    store_columns,
    where,
)

CHUNK = 8  # columns of one row in a float64 vector; fixed, so that every CPU adds in one order
CACHE_LINE = 64
TILES_AHEAD = 2  # how far ahead of the arithmetic memory is asked for
SPARE_ROWS = (TILES_AHEAD + 1) * TILE  # how far past its end a list of rows is read


class Table(NamedTuple):
    """Rows in one compiled type for each dtype: C, Fortran and sliced arrays differ in steps."""

    cells: np.ndarray  # flat and read-only
    n_rows: int
    n_columns: int
    row_step: int
    column_step: int
    weights: np.ndarray  # float64; empty where every row weighs 1
    origin: np.ndarray  # a point amid the rows, padded to whole chunks


def aligned_zeros(*shape: int) -> np.ndarray:
    """Float64 zeros that start on a cache line: a vector that straddles two is slow to load."""
    buffer = np.zeros((size := math.prod(shape)) + CHUNK)
    start = -buffer.ctypes.data % CACHE_LINE // buffer.itemsize
    return buffer[start : start + size].reshape(shape)


@helper
def round_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple


@helper
def first_aligned(buffer: np.ndarray) -> int:
    """The first element that starts a cache line. Allocate CACHE_LINE spare elements."""
    return (-int(np.int64(buffer.ctypes.data)) % CACHE_LINE) // buffer.itemsize


@helper
def weight_of(table: Any, row: int) -> float:
    return table.weights[row] if len(table.weights) else 1.0


@helper
def cell(table: Table, row: int, column: int) -> float:
    return table.cells[np.uintp(row * table.row_step + column * table.column_step)]


@helper
def load_chunk(table: Table, row: int, column: int, padding: float) -> Lanes:
    """CHUNK columns of a row as float64, with `padding` past the last column."""
    left = table.n_columns - column
    start = row * table.row_step
    if table.column_step == 1 and start + column + CHUNK <= len(table.cells):
        values = load(table.cells, start + column, CHUNK)
    else:
        start += min(column, table.n_columns - 1) * table.column_step
        values = load_strided(table.cells, start, table.column_step, max(left - 1, 0), CHUNK)
    return where(first_lanes(left, CHUNK), convert(values, table.weights), padding)


@helper
def _prefetch_rows(table: Table, rows: np.ndarray, first: int) -> None:
    """Ask for the start of each of a block's rows; the CPU sees the rest coming by itself."""
    line, last = CACHE_LINE // item_size(table.cells), table.n_columns - 1
    for place in range(first, first + BLOCK_ROWS):
        start = rows[np.uintp(place)] * table.row_step
        prefetch(table.cells, start)
        prefetch(table.cells, start + min(line, last))
        if last > line:
            prefetch(table.cells, start + min(2 * line, last))
        if last > 2 * line:
            prefetch(table.cells, start + min(3 * line, last))


@helper
def load_tile(
    table: Table,
    rows: np.ndarray,
    first: int,
    origin: np.ndarray,
    scale: float,
    offsets: np.ndarray,
    tile: np.ndarray,
) -> None:
    """Fill `tile`, column after column, with `(row - origin) * scale` for TILE of `rows`.

    `rows` ascends, and is padded by `pad_rows`. `offsets` is scratch space.
    """
    cells, d = table.cells, table.n_columns
    top, bottom = rows[first], rows[first + TILE - 1]
    ahead = first + TILES_AHEAD * TILE
    line = CACHE_LINE // item_size(cells)
    adjacent = bottom - top == TILE - 1 and bottom != rows[first + TILE - 2]
    if adjacent and table.row_step == 1:
        for j in range(d):
            start = top + j * table.column_step
            store(tile, j * TILE, convert((load(cells, start, TILE) - origin[j]) * scale, tile))
            for lane in range(0, TILE, line):
                prefetch(cells, start + TILES_AHEAD * TILE + lane)
    elif table.column_step == 1 and bottom * table.row_step + d + BLOCK_COLUMNS <= len(cells):
        for lane in range(TILE):
            offsets[lane] = rows[np.uintp(first + lane)] * (table.row_step * item_size(cells))
        for lane in range(0, TILE, BLOCK_ROWS):
            coming = rows[np.uintp(ahead + lane)] * table.row_step
            if not adjacent:
                _prefetch_rows(table, rows, ahead + lane)
            # The last block may run into the next row; nothing reads those columns of the tile.
            for j in range(0, d, BLOCK_COLUMNS):
                block = (load_block(cells, offsets, lane, j) - repeat_block(origin, j)) * scale
                store_columns(tile, j * TILE + lane, convert(block, tile))
                if adjacent:
                    for step in range(0, BLOCK_ROWS * BLOCK_COLUMNS, line):
                        prefetch(cells, coming + j * BLOCK_ROWS + step)
    else:
        for j in range(d):
            for lane in range(TILE):
                later = rows[np.uintp(first + TILE + lane)]
                prefetch(cells, later * table.row_step + j * table.column_step)
                value = (cell(table, rows[np.uintp(first + lane)], j) - origin[j]) * scale
                tile[np.uintp(j * TILE + lane)] = value


@helper
def list_all_rows(rows: np.ndarray, count: int) -> None:
    for row in range(count):
        rows[row] = row
    pad_rows(rows, count)


@helper
def pad_rows(rows: np.ndarray, count: int) -> None:
    """Repeat the last of `count` rows, as far as `load_tile` reads."""
    last = rows[count - 1]
    for spare in range(count, count + SPARE_ROWS):
        rows[spare] = last


@kernel
def find_origin(table: Table) -> None:
    """Set the origin to the column medians of a few rows: an outlier must not drag it away."""
    count = min(table.n_rows, 15)
    ordered = np.empty(count, np.float64)
    for j in range(table.n_columns):
        for i in range(count):
            value = cell(table, i * table.n_rows // count, j)
            place = i
            while place > 0 and ordered[place - 1] > value:
                ordered[place] = ordered[place - 1]
                place -= 1
            ordered[place] = value
        table.origin[j] = ordered[count // 2]
