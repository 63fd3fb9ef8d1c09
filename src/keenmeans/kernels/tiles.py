"""Turning TILE rows into columns, while memory is asked for later ones.

Requests for memory are spread through the work on a tile: in a burst they would stall it.
"""

import numpy as np

from keenmeans.kernels.blocks import (
    BLOCK_COLUMNS,
    BLOCK_ROWS,
    load_block,
    load_column,
    repeat_block,
    store_columns,
)
from keenmeans.kernels.compiler import helper
from keenmeans.kernels.table import CACHE_LINE, Table, cell
from keenmeans.kernels.vectors import (
    RUN,
    TILE,
    Lanes,
    Scalar,
    chosen_lanes,
    convert,
    count_bits,
    item_size,
    load,
    prefetch_far,
    store,
)

_ROWS_AHEAD = 64  # whole tiles on every CPU
SPARE_ROWS = _ROWS_AHEAD + TILE  # how far past its end a list of rows is read
MOST_LINES = 6144  # asked for ahead of one tile
_CACHED_BYTES = 2**19  # a table this small stays in the cache


@helper
def _are_adjacent(rows: np.ndarray, first: int) -> bool:
    bottom = rows[np.uintp(first + TILE - 1)]
    return bottom - rows[np.uintp(first)] == TILE - 1 and bottom != rows[np.uintp(first + TILE - 2)]


@helper
def list_lines(table: Table, rows: np.ndarray, first: int, lines: np.ndarray) -> int:
    """List a cell in each cache line of a later tile, or of its first columns."""
    if len(table.cells) * item_size(table.cells) <= _CACHED_BYTES:
        return 0
    first += _ROWS_AHEAD
    d, line, top = table.n_columns, CACHE_LINE // item_size(table.cells), rows[np.uintp(first)]
    count, is_adjacent = 0, _are_adjacent(rows, first)
    if is_adjacent and table.row_step == 1:
        for j in range(min(d, MOST_LINES * line // TILE)):
            for lane in range(0, TILE, line):
                lines[np.uintp(count)] = top + j * table.column_step + lane
                count += 1
    elif is_adjacent and table.row_step == d:
        count = min(TILE * d // line, MOST_LINES)
        for place in range(count):
            lines[place] = top * d + place * line
    else:
        step = line if table.column_step == 1 else 1
        straddles = step - 1 if 4 * d > step else 0  # a short row seldom lies in two lines
        for j in range(0, min(d + straddles, MOST_LINES // TILE * step), step):
            for lane in range(TILE):
                start = rows[np.uintp(first + lane)] * table.row_step
                lines[np.uintp(count + lane)] = start + min(j, d - 1) * table.column_step
            count += TILE
    return count


@helper
def ask_for(cells: np.ndarray, lines: np.ndarray, asked: int, until: int) -> int:
    """Prefetch `lines[asked:until]`. Returns how many have been asked for."""
    while asked < until:
        prefetch_far(cells, lines[np.uintp(asked)])
        asked += 1
    return asked


@helper
def _put_column(
    values: Lanes, j: Scalar, origin: np.ndarray, scale: float, tile: np.ndarray
) -> None:
    store(tile, j * TILE, convert((values - origin[j]) * scale, tile))


@helper
def load_tile(
    table: Table,
    rows: np.ndarray,
    first: int,
    origin: np.ndarray,
    scale: float,
    offsets: np.ndarray,
    tile: np.ndarray,
    lines: np.ndarray,
    n_lines: int,
) -> None:
    """Fill `tile`, column after column, with `(row - origin) * scale` for TILE of `rows`.

    `rows` ascends, and is padded by `pad_rows`. `offsets` is scratch space. Along the way, memory
    is asked for the first `n_lines` of `lines`.
    """
    cells, d, asked = table.cells, table.n_columns, 0
    top, bottom = rows[first], rows[first + TILE - 1]
    if table.row_step == 1 and _are_adjacent(rows, first):
        pace = n_lines // d + 1
        for j in range(d):
            _put_column(load(cells, top + j * table.column_step, TILE), j, origin, scale, tile)
            asked = ask_for(cells, lines, asked, min(asked + pace, n_lines))
    elif d == 2 == table.row_step and table.column_step == 1 and _are_adjacent(rows, first):
        ask_for(cells, lines, asked, n_lines)
        _put_column(load_column(cells, top * 2, 2, 0), np.int64(0), origin, scale, tile)
        _put_column(load_column(cells, top * 2, 2, 1), np.int64(1), origin, scale, tile)
    elif table.column_step == 1 and bottom * table.row_step + BLOCK_COLUMNS <= len(cells):
        pace = n_lines // (TILE // BLOCK_ROWS * -(-d // BLOCK_COLUMNS)) + 1
        for lane in range(TILE):
            offsets[lane] = rows[np.uintp(first + lane)] * (table.row_step * item_size(cells))
        for lane in range(0, TILE, BLOCK_ROWS):
            # The last block overlaps the one before, or else takes cells that nothing reads.
            for start in range(0, d, BLOCK_COLUMNS):
                j = min(start, max(d - BLOCK_COLUMNS, 0))
                block = (load_block(cells, offsets, lane, j) - repeat_block(origin, j)) * scale
                store_columns(tile, j * TILE + lane, convert(block, tile))
                asked = ask_for(cells, lines, asked, min(asked + pace, n_lines))
    else:
        for j in range(d):
            for lane in range(TILE):
                value = (cell(table, rows[np.uintp(first + lane)], j) - origin[j]) * scale
                tile[np.uintp(j * TILE + lane)] = value
            asked = ask_for(cells, lines, asked, min(asked + TILE, n_lines))


@helper
def list_lanes(lanes: int, first: int, rows: np.ndarray, count: int) -> int:
    """Append to `rows[:count]` a row for each bit of `lanes`. Returns the new count.

    It writes up to RUN places past that.
    """
    for lane in range(0, TILE if lanes else 0, RUN):
        store(rows, count, chosen_lanes(lanes >> lane, first + lane))
        count += count_bits(lanes >> lane & (2**RUN - 1))
    return count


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
