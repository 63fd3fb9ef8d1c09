"""A first look at a tile in 16-bit integers, of which a CPU multiplies twice as many as of float32.

Rows and centres are moved to the nodes of one grid, and the distances between nodes are exact. A
row's margin is that of its node, less the moves. The few rows left without one go on to float32.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.kernels.compiler import helper
from keenmeans.kernels.narrow import ARE_SHORTS_QUICK, add_short_products, as_shorts, pair_up
from keenmeans.kernels.nearest import GROUP, Filter
from keenmeans.kernels.table import CHUNK, Table, load_chunk
from keenmeans.kernels.tiles import ask_for
from keenmeans.kernels.vectors import (
    TILE,
    Lanes,
    convert,
    greater,
    lesser,
    load,
    multiply_add,
    rint,
    splat,
    sqrt,
    store,
    total,
    where,
)

_LEAST_CLUSTERS, _MOST_CLUSTERS, _MOST_COLUMNS = 16, 2**14, 2**10
_LEAST_ROWS = 4 * TILE
_RADIUS = 31_000.0  # of the grid; within it, codes fit int16 and scores int32
_ROWS_GLIMPSED, _ROOM = 16, 1.5  # the grid reaches this much farther than any of those rows
_FAR = 2**31 - 1  # the score of the centres that pad the last group
_WHOLE = 1.5 * 2**23  # adding it rounds a float32 to a whole number, which its last bits then hold


class Grid(NamedTuple):
    """The centres as nodes."""

    words: np.ndarray  # int32: negated and padded as in the filter, two codes to a word
    half_norms: np.ndarray  # int32
    unit: float  # steps of the grid in one unit of the float32 filter; 0 if it is not worth using
    label_bits: int  # a mask; a score carries its centre's number there


@helper
def _radius_of_rows(table: Table) -> float:
    most = 0.0
    for i in range(_ROWS_GLIMPSED):
        squares, row = splat(0.0, CHUNK), i * table.n_rows // _ROWS_GLIMPSED
        for j in range(0, table.n_columns, CHUNK):
            offset = load_chunk(table, row, j, 0.0) - convert(
                load(table.origin, j, CHUNK), table.weights
            )
            squares = squares + offset * offset
        most = max(most, total(squares))
    return np.sqrt(most)


@helper
def place_centres(
    table: Table, count: int, k: int, packed: Filter, words: np.ndarray, half_norms: np.ndarray
) -> tuple[float, int]:
    """Fill a grid's arrays for a look at `count` rows, and return its other two fields."""
    d, width = table.n_columns, packed.negated.shape[1]
    is_worth_it = _LEAST_CLUSTERS <= k <= _MOST_CLUSTERS and count >= _LEAST_ROWS
    if not (ARE_SHORTS_QUICK and is_worth_it and d <= _MOST_COLUMNS and packed.rounding < 1):
        return 0.0, 0
    radius = _radius_of_rows(table) * packed.scale * _ROOM
    for c in range(k):
        radius = max(radius, np.sqrt(2.0 * packed.half_norms[c]))
    if not 1 < radius < 2.0**40:
        return 0.0, 0
    unit, label_bits = np.float32(_RADIUS / radius), 1
    while label_bits < len(half_norms) - 1:
        label_bits = 2 * label_bits + 1
    for c in range(len(half_norms)):
        squares = splat(0.0, CHUNK)
        for at in range(c * width, (c + 1) * width, CHUNK):
            node = rint(convert(load(packed.negated, at, CHUNK), table.weights) * unit)
            store(words, at // 2, as_shorts(convert(node, words)))
            squares = squares + node * node
        half_norms[c] = total(squares) / 2 if c < k else _FAR
    return float(unit), label_bits


@helper
def _place_rows(tile: np.ndarray, d: int, unit: float, words: np.ndarray) -> Lanes:
    """Fill `words` from a tile. Returns the nodes' squared norms."""
    norm = splat(np.float32(0), TILE)
    for j in range(0, d, 2):
        low = multiply_add(load(tile, j * TILE, TILE), unit, _WHOLE)
        high = splat(np.float32(_WHOLE), TILE)
        if j + 1 < d:
            high = multiply_add(load(tile, (j + 1) * TILE, TILE), unit, _WHOLE)
        store(words, j // 2 * TILE, pair_up(low, high))
        low, high = low - _WHOLE, high - _WHOLE
        norm = multiply_add(high, high, multiply_add(low, low, norm))
    return norm


@helper
def _rank(grid: Grid, centre: int, score: Lanes, best: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    score = score & ~grid.label_bits | centre
    return lesser(score, best), lesser(greater(score, best), second)


@helper
def look_at_tile(
    tile: np.ndarray,
    packed: Filter,
    grid: Grid,
    words: np.ndarray,
    cells: np.ndarray,
    lines: np.ndarray,
    asked: int,
    n_lines: int,
) -> tuple[Lanes, Lanes]:
    """Each row's label and margin, as from `filter_tile`. `words` is scratch space."""
    d, n_pairs = packed.n_columns, (packed.n_columns + 1) // 2
    norm = _place_rows(tile, d, grid.unit, words)
    best = second = splat(np.int32(_FAR), TILE)
    pace = (n_lines - asked) // (len(grid.words) // GROUP * n_pairs) + 1
    for c in range(0, len(grid.words), GROUP):
        s0, s1 = splat(grid.half_norms[c], TILE), splat(grid.half_norms[c + 1], TILE)
        s2, s3 = splat(grid.half_norms[c + 2], TILE), splat(grid.half_norms[c + 3], TILE)
        for j in range(n_pairs):
            x = load(words, j * TILE, TILE)
            asked = ask_for(cells, lines, asked, min(asked + pace, n_lines))
            s0 = add_short_products(x, grid.words[np.uintp(c), j], s0)
            s1 = add_short_products(x, grid.words[np.uintp(c + 1), j], s1)
            s2 = add_short_products(x, grid.words[np.uintp(c + 2), j], s2)
            s3 = add_short_products(x, grid.words[np.uintp(c + 3), j], s3)
        best, second = _rank(grid, c, s0, best, second)
        best, second = _rank(grid, c + 1, s1, best, second)
        best, second = _rank(grid, c + 2, s2, best, second)
        best, second = _rank(grid, c + 3, s3, best, second)

    # The label's bits, and float32's roundings of the norm and of the sums below.
    slack = norm * ((d + 16) * 2.0**-23) + (2 * grid.label_bits + 4)
    nearest = multiply_add(convert(best, tile), 2, norm)
    runner_up = multiply_add(convert(second, tile), 2, norm)
    # The row's move counts in both distances. No move is more than half a step in each column.
    margin = sqrt(runner_up - slack) - sqrt(nearest + slack) - (2 * np.sqrt(d) + 0.125)
    margin = where(norm < _RADIUS**2, margin, 0) * (1 / (grid.unit * packed.scale))
    return best & grid.label_bits, margin
