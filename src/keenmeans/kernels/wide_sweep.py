"""Labels for rows of many columns, from few of the pairs of a row and a centre.

Bounds rule out most pairs. Where they have worn thin, integers renew a whole tile's at once. The
pairs that are left are measured in float32, and near ties are decided in float64.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenmeans.kernels.bounds import Bounds, loosen, narrow_rivals, raise_bounds, rebase, set_bound, set_own
from keenmeans.kernels.coarse import Nodes, fill_lower_bounds, new_nodes, place_node
from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.landmarks import NEW, REBASED, Landmarks
from keenmeans.kernels.ledger import NOT_FINITE
from keenmeans.kernels.narrow import BIAS, CODES_IN_WORD
from keenmeans.kernels.nearest import GROUP, decide
from keenmeans.kernels.points import distance_between, load_point, rounding_of
from keenmeans.kernels.table import Table, aligned_zeros
from keenmeans.kernels.vectors import TILE, bits, convert, count_bits, first_lanes, item_size, load, lookup, store

# What renewing a tile's bounds costs, in pairs measured: for each centre, and for each row.
_RENEWAL_PER_CENTRE, _RENEWAL_PER_ROW = TILE / (1.5 * CODES_IN_WORD), 4
_FARTHEST = 2.0**60  # what a distance whose square overflowed is sure to exceed
_BYTES_AHEAD = 4096
_LANE_BITS = TILE.bit_length() - 1
_PAIRS_AT_ONCE = 4  # listed for a centre whether it has so many or not: a branch would cost more


class Scratch(NamedTuple):
    """Room for one tile."""

    rows: Nodes
    owns: np.ndarray  # int32: each row's nearest centre so far
    blurs: np.ndarray
    nearest: np.ndarray  # each row's two least distances so far
    seconds: np.ndarray
    centres: np.ndarray  # int32: those that may win a row
    rivals: np.ndarray  # int64: for each of those, a bit for each such row
    pairs: np.ndarray  # int32: centre * TILE + lane
    distances: np.ndarray  # float32 (centres * TILE,)
    offsets: np.ndarray
    tile: np.ndarray


def new_scratch(k: int, d: int) -> Scratch:
    rows, size = new_nodes(TILE, d), (k + GROUP) * TILE
    blurs, nearest, seconds = aligned_zeros(3, TILE, dtype=np.float32)
    return Scratch(
        rows=rows,
        owns=np.zeros(TILE, np.int32),
        blurs=blurs,
        nearest=nearest,
        seconds=seconds,
        centres=np.empty(k, np.int32),
        rivals=np.empty(k, np.int64),
        pairs=np.empty(size, np.int32),
        distances=aligned_zeros(size, dtype=np.float32),
        offsets=np.empty(TILE, np.int64),
        tile=aligned_zeros(rows.words.size, dtype=np.int32),
    )


@helper
def _at_most(work: Scratch, lane: int, distance: float) -> float:
    return distance * (np.float32(1) + rounding_of(work.rows.points)) + work.blurs[np.uintp(lane)]


@helper
def _at_least(work: Scratch, lane: int, distance: float) -> float:
    distance = np.float32(_FARTHEST) if distance > np.float32(_FARTHEST) else distance
    return distance * (np.float32(1) - rounding_of(work.rows.points)) - work.blurs[np.uintp(lane)]


@helper
def _all_centres(work: Scratch) -> int:
    for c in range(len(work.centres)):
        work.centres[c] = c
    return len(work.centres)


@helper
def _measure_own(marks: Landmarks, bounds: Bounds, tile: int, lane: int, work: Scratch) -> None:
    distance = distance_between(work.rows.points, lane, marks.nodes.points, work.owns[lane])
    work.nearest[lane], work.seconds[lane] = distance, np.inf
    bounds.uppers[tile, lane] = _at_most(work, lane, distance)


@helper
def _load_row(table: Table, first: int, lane: int, lanes: int, scale: float, work: Scratch) -> None:
    """Meanwhile memory is asked for a later row: one of `lanes`, or else of the next tile."""
    later = lane + _BYTES_AHEAD // (table.n_columns * item_size(table.cells)) + 1
    if later < TILE and lanes >> later:
        later += trailing_zeros(lanes >> later)
    work.blurs[lane] = load_point(table, first + lane, first + later, scale, work.rows.points, lane)


@helper
def _renew(marks: Landmarks, bounds: Bounds, tile: int, lanes: int, is_new: bool, work: Scratch) -> None:
    for lane in range(TILE):
        place_node(work.rows, lane, work.blurs[lane] if lanes >> lane & 1 else np.float32(np.inf), BIAS)
    d = marks.centres.shape[1]
    label, least = fill_lower_bounds(work.rows, marks.nodes, d, work.offsets, work.tile, work.distances)
    if is_new:
        store(work.owns, 0, convert(label, work.owns))
        store(bounds.bases, tile * TILE, least)
    raise_bounds(bounds, tile, work.distances, is_new)
    for lane in range(count_bits(lanes) if is_new else 0):
        set_own(bounds, tile, work.owns[lane], lane)
        _measure_own(marks, bounds, tile, lane, work)


@helper
def _list_pairs(count: int, work: Scratch) -> int:
    n_pairs = 0
    for place in range(count):
        first, lanes = work.centres[place] * TILE, work.rivals[place]
        at, n_pairs = n_pairs, n_pairs + count_bits(lanes)
        while lanes:
            for more in range(_PAIRS_AT_ONCE):
                work.pairs[np.uintp(at + more)] = first + trailing_zeros(lanes)
                lanes &= lanes - 1
            at += _PAIRS_AT_ONCE
    return n_pairs


@helper
def _measure_pairs(marks: Landmarks, bounds: Bounds, tile: int, n_pairs: int, work: Scratch) -> None:
    for place in range(n_pairs):
        c, lane = work.pairs[place] >> _LANE_BITS, work.pairs[place] & (TILE - 1)
        work.distances[place] = distance_between(work.rows.points, lane, marks.nodes.points, c)
    for place in range(n_pairs):
        c, lane = work.pairs[place] >> _LANE_BITS, work.pairs[place] & (TILE - 1)
        distance = work.distances[place]
        lower = _at_least(work, lane, distance)
        set_bound(bounds, tile, c, lane, lower)
        if not lower > bounds.uppers[np.uintp(tile), lane]:
            if distance < work.nearest[lane]:
                old, distance, work.nearest[lane] = work.owns[lane], work.nearest[lane], distance
                set_bound(bounds, tile, old, lane, _at_least(work, lane, distance))
                work.owns[lane] = c
                bounds.uppers[tile, lane] = _at_most(work, lane, work.nearest[lane])
            if not distance > work.seconds[lane]:
                work.seconds[lane] = distance


@helper
def _settle(table: Table, row: int, marks: Landmarks, bounds: Bounds, tile: int, work: Scratch) -> int:
    """The row's label, or -1 if no distance is finite."""
    lane = row % TILE
    label = np.int64(work.owns[lane])
    if not _at_least(work, lane, work.seconds[lane]) > bounds.uppers[tile, lane]:
        set_bound(bounds, tile, label, lane, _at_least(work, lane, work.nearest[lane]))
        for c in range(len(work.centres)):
            work.distances[c * TILE + lane] = np.inf
        for place in range(narrow_rivals(bounds, tile, 1 << lane, work.centres, _all_centres(work), work.rivals)):
            work.distances[work.centres[place] * TILE + lane] = 0
        label = decide(table, row, marks.centres, work.distances, lane, np.float32(0))
    if label >= 0:
        set_own(bounds, tile, label, lane)
    return label


@helper
def _relabel_tile(
    table: Table, first: int, marks: Landmarks, change: int, bounds: Bounds, labels: np.ndarray, work: Scratch
) -> int:
    tile, lanes = first // TILE % len(bounds.gaps), bits(first_lanes(table.n_rows - first, TILE))
    is_new, count = change == NEW, _all_centres(work)
    if not is_new:
        if change == REBASED:
            rebase(bounds, tile, marks.readings)
        store(work.owns, 0, load(labels, first, TILE))
        loosen(bounds, tile, lookup(marks.drifts, load(labels, first, TILE)))
        count, lanes = narrow_rivals(bounds, tile, lanes, work.centres, count, work.rivals), 0
        for place in range(count):
            lanes |= work.rivals[place]
    left = lanes
    while left:
        lane = trailing_zeros(left)
        left &= left - 1
        _load_row(table, first, lane, lanes, marks.scale[0], work)
        if not is_new:
            _measure_own(marks, bounds, tile, lane, work)

    renews, n_pairs = is_new, 0
    while True:
        if renews:
            _renew(marks, bounds, tile, lanes, is_new, work)
        count, n_pairs = narrow_rivals(bounds, tile, lanes, work.centres, count, work.rivals), 0
        for place in range(count):
            n_pairs += count_bits(work.rivals[place])
        if renews or n_pairs < len(work.centres) * _RENEWAL_PER_CENTRE + count_bits(lanes) * _RENEWAL_PER_ROW:
            break
        renews = True
    _measure_pairs(marks, bounds, tile, _list_pairs(count, work), work)

    while lanes:
        row = first + trailing_zeros(lanes)
        lanes &= lanes - 1
        labels[row] = _settle(table, row, marks, bounds, tile, work)
        if labels[row] < 0:
            return NOT_FINITE
    return n_pairs


@kernel
def relabel(
    table: Table, marks: Landmarks, change: int, bounds: Bounds, labels: np.ndarray, work: Scratch
) -> int:
    """Bring labels and bounds up to date. Returns how many rivals were measured, or NOT_FINITE.

    The table's origin is padded to whole spans, and `labels` with zeros to whole tiles. If `change`
    is NEW, the bounds may be a single tile's, which all then share.
    """
    n_pairs = 0
    for first in range(0, table.n_rows, TILE):
        of_tile = _relabel_tile(table, first, marks, change, bounds, labels, work)
        if of_tile == NOT_FINITE:
            return NOT_FINITE
        n_pairs += of_tile
    return n_pairs
