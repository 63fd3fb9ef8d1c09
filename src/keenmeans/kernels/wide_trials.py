"""Trying candidate centres on wide rows. Integers pick out the few rows that each may win."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenmeans.kernels.coarse import Nodes, fill_squares, may_be_within, place_node, transpose
from keenmeans.kernels.compiler import kernel
from keenmeans.kernels.ledger import ROUND_UP
from keenmeans.kernels.narrow import BIAS
from keenmeans.kernels.nearest import GROUP, quick_squared_distance
from keenmeans.kernels.points import FLOAT32_BLUR, blur_of, load_point
from keenmeans.kernels.table import Table, weight_of
from keenmeans.kernels.vectors import TILE, bits, first_lanes, load, store


class Sketch(NamedTuple):
    """The nodes of all the rows, ready to be multiplied."""

    words: np.ndarray  # int32 (tiles, words * TILE)
    measures: np.ndarray  # float32 (tiles, 3 * TILE): steps, norms and moves
    tile: Nodes  # room for one tile's
    scale: float


@kernel
def place_rows(table: Table, first: int, count: int, scale: float, nodes: Nodes, bias: int) -> None:
    """Fill `nodes` from `count` rows. The table's origin is padded to whole spans."""
    point = np.empty((1, len(table.origin)), np.float32)
    for place in range(count):
        peak = load_point(table, first + place, scale, point, 0)
        place_node(
            point, 0, peak, np.float32(1), blur_of(point, peak, FLOAT32_BLUR), nodes, place, bias
        )


@kernel
def fill_sketch(table: Table, sketch: Sketch) -> None:
    nodes, offsets = sketch.tile, np.empty(TILE, np.int64)
    for tile in range(len(sketch.words)):
        count = min(TILE, table.n_rows - tile * TILE)
        place_rows(table, tile * TILE, count, sketch.scale, nodes, np.int64(BIAS))
        transpose(nodes, offsets, sketch.words[tile])
        for place, measure in enumerate((nodes.steps, nodes.norms, nodes.moves)):
            store(sketch.measures[tile], place * TILE, load(measure, 0, TILE))


@kernel
def try_candidates(
    table: Table,
    sketch: Sketch,
    candidates: np.ndarray,
    nodes: Nodes,
    costs: np.ndarray,
    trials: np.ndarray,
) -> None:
    """As `distances.try_candidates`, but `trials` starts as copies of `costs`."""
    rows, limits = sketch.tile, np.zeros(TILE, np.float32)
    squares = np.empty((len(candidates) + GROUP) * TILE, np.float32)
    for tile in range(len(sketch.words)):
        first, present = tile * TILE, bits(first_lanes(table.n_rows - tile * TILE, TILE))
        for place, measure in enumerate((rows.steps, rows.norms, rows.moves)):
            store(measure, 0, load(sketch.measures[tile], place * TILE, TILE))
        for lane in range(min(TILE, table.n_rows - first)):
            weight = weight_of(table, first + lane)
            distance = np.sqrt(costs[first + lane] / weight) if weight > 0 else 0.0
            limits[lane] = distance * sketch.scale * ROUND_UP
        fill_squares(rows, nodes, table.n_columns, sketch.words[tile], squares)
        for c in range(len(candidates)):
            lanes = present & may_be_within(rows, nodes, squares, c, load(limits, 0, TILE))
            while lanes:
                row = first + trailing_zeros(lanes)
                lanes &= lanes - 1
                trial = quick_squared_distance(table, row, candidates, c) * weight_of(table, row)
                if trial < costs[row]:
                    trials[c, row] = trial
