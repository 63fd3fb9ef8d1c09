"""Trying candidate centres on wide rows. Integers pick out the few rows that each may win."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenmeans.kernels.coarse import Nodes, fill_squares, may_be_within, place_node, transpose
from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.ledger import ROUND_UP
from keenmeans.kernels.narrow import BIAS
from keenmeans.kernels.nearest import quick_squared_distance
from keenmeans.kernels.points import blur_of, load_point
from keenmeans.kernels.table import CACHE_LINE, CHUNK, Table, weight_of
from keenmeans.kernels.vectors import (
    TILE,
    Scalar,
    bits,
    convert,
    first_lanes,
    item_size,
    load,
    prefetch,
    splat,
    sqrt,
    store,
    total,
)


class Sketch(NamedTuple):
    """The nodes of all the rows, ready to be multiplied."""

    words: np.ndarray  # int32 (tiles, words * TILE)
    measures: np.ndarray  # float32 (tiles, 3 * TILE): steps, norms and moves
    tile: Nodes  # room for one tile's
    scale: float


@kernel
def _place_rows(
    table: Table, first: int, count: int, scale: float, nodes: Nodes, bias: Scalar
) -> None:
    """Fill `nodes` from `count` rows. The table's origin is padded to whole spans."""
    point = np.empty((1, len(table.origin)), np.float32)
    for place in range(count):
        peak = load_point(table, first + place, scale, point, 0)
        place_node(point, 0, peak, np.float32(1), blur_of(point, peak), nodes, place, bias)


@kernel
def fill_sketch(table: Table, sketch: Sketch) -> int:
    nodes, offsets = sketch.tile, np.empty(TILE, np.int64)
    for tile in range(len(sketch.words)):
        count = min(TILE, table.n_rows - tile * TILE)
        _place_rows(table, tile * TILE, count, sketch.scale, nodes, np.int64(BIAS))
        transpose(nodes, offsets, sketch.words[tile])
        for place, measure in enumerate((nodes.steps, nodes.norms, nodes.moves)):
            store(sketch.measures[tile], place * TILE, load(measure, 0, TILE))
    return 0


@kernel
def _fill_chances(
    table: Table, sketch: Sketch, nodes: Nodes, costs: np.ndarray, chances: np.ndarray
) -> None:
    """Fill (tiles, candidates) with a bit for each row that the candidate may win."""
    rows, errors = sketch.tile, np.empty(TILE, np.float64)
    squares = np.empty(len(nodes.steps) * TILE, np.float32)
    for tile in range(len(chances)):
        first, count = tile * TILE, min(TILE, table.n_rows - tile * TILE)
        for place, measure in enumerate((rows.steps, rows.norms, rows.moves)):
            store(measure, 0, load(sketch.measures[tile], place * TILE, TILE))
        for lane in range(count):
            errors[lane] = costs[np.uintp(first + lane)]
        for lane in range(count if len(table.weights) else 0):
            errors[lane] /= max(table.weights[np.uintp(first + lane)], 5e-324)
        limits = sqrt(convert(load(errors, 0, TILE) * sketch.scale**2, squares)) * ROUND_UP
        fill_squares(rows, nodes, table.n_columns, sketch.words[tile], squares)
        present = bits(first_lanes(count, TILE))
        for c in range(chances.shape[1]):
            chances[tile, c] = present & may_be_within(rows, nodes, squares, c, limits)


@helper
def _ask_for_row(table: Table, row: int) -> None:
    """Prefetch a row whose cells lie together."""
    line = CACHE_LINE // item_size(table.cells)
    for j in range(0, table.n_columns + line - 1 if table.column_step == 1 else 0, line):
        prefetch(table.cells, row * table.row_step + j)


@helper
def _any_chance(chances: np.ndarray, tile: int) -> int:
    lanes = 0
    for c in range(chances.shape[1] if tile < len(chances) else 0):
        lanes |= chances[tile, c]
    return lanes


@kernel
def try_candidates(
    table: Table,
    sketch: Sketch,
    given: Table,
    candidates: np.ndarray,
    nodes: Nodes,
    costs: np.ndarray,
    trials: np.ndarray,
    top: int,
    totals: np.ndarray,
) -> int:
    """As `distances.try_candidates`. `given` is the candidates too, and `nodes` room for them."""
    _place_rows(given, 0, len(candidates), sketch.scale, nodes, np.int64(0))
    chances = np.empty((len(sketch.words), len(candidates)), np.int64)
    _fill_chances(table, sketch, nodes, costs, chances)
    for c in range(len(candidates)):
        for row in range(table.n_rows):
            trials[c, np.uintp(top + row)] = costs[row]
        for row in range(table.n_rows, len(chances) * TILE):
            trials[c, top + row] = 0
    for tile in range(len(chances)):
        lanes, later = _any_chance(chances, tile), _any_chance(chances, tile + 1)
        while lanes or later:
            if later:
                _ask_for_row(table, (tile + 1) * TILE + trailing_zeros(later))
                later &= later - 1
            if lanes:
                lane = trailing_zeros(lanes)
                row, lanes = tile * TILE + lane, lanes & (lanes - 1)
                for c in range(len(candidates)):
                    if chances[tile, c] >> lane & 1:
                        trial = quick_squared_distance(table, row, candidates, c) * weight_of(
                            table, row
                        )
                        trials[c, top + row] = trial if trial < costs[row] else costs[row]
    for c in range(len(candidates)):
        sums = splat(0.0, CHUNK)
        for at in range(top, top + len(chances) * TILE, CHUNK):
            sums = sums + load(trials, c * trials.shape[1] + at, CHUNK)
        totals[c] = total(sums)
    return 0
