"""Labels for rows of many columns, from few of the pairs of a row and a centre.

Bounds rule out most pairs. Where they have worn thin, integers renew a whole tile's at once. The
pairs that are left are measured in float32, and near ties are decided in float64.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenmeans.kernels.bounds import (
    Bounds,
    loosen,
    narrow_rivals,
    raise_bounds,
    rebase,
    set_bound,
    set_own,
)
from keenmeans.kernels.coarse import (
    Nodes,
    fill_squares,
    lower_bounds,
    may_be_within,
    new_nodes,
    place_node,
    transpose,
)
from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.landmarks import FORGOTTEN, NEW, REBASED, Landmarks
from keenmeans.kernels.ledger import NOT_FINITE
from keenmeans.kernels.narrow import BIAS, CODES_IN_WORD
from keenmeans.kernels.nearest import GROUP, decide, quick_squared_distance
from keenmeans.kernels.points import (
    LANE_BITS,
    LARGEST_CELL,
    PAIRS_AT_ONCE,
    Copies,
    copy_row,
    measure,
    rounding_of,
    width_of,
)
from keenmeans.kernels.table import Table, aligned_zeros
from keenmeans.kernels.vectors import (
    TILE,
    bits,
    convert,
    count_bits,
    first_lanes,
    load,
    lookup,
    store,
)

# What renewing a tile's bounds costs, in pairs measured: for each centre, and for each row.
_RENEWAL_PER_CENTRE, _RENEWAL_PER_ROW = TILE / (6 * CODES_IN_WORD), 2
_FARTHEST = 2.0**60  # what a distance whose square overflowed is sure to exceed


class Memory(NamedTuple):
    """What is remembered of some tiles of rows."""

    copies: Copies
    bounds: Bounds


class Scratch(NamedTuple):
    """Room for the work on one tile."""

    point: np.ndarray
    nodes: Nodes
    firsts: np.ndarray  # int32: the centre that each row was first measured against
    owns: np.ndarray  # its nearest so far
    nearest: np.ndarray  # each row's two least distances so far
    seconds: np.ndarray
    centres: np.ndarray  # int32: those that may win a row
    rivals: np.ndarray  # int64: for each of those, a bit for each such row
    pairs: np.ndarray  # int32
    distances: np.ndarray  # of the pairs
    squares: np.ndarray  # float32 (centres * TILE,): between nodes
    offsets: np.ndarray
    words: np.ndarray


def new_scratch(k: int, d: int) -> Scratch:
    nodes, size = new_nodes(TILE, d), (k + GROUP) * TILE
    nearest, seconds = np.empty((2, TILE), np.float32)
    return Scratch(
        point=aligned_zeros(1, width_of(d), dtype=np.float32),
        nodes=nodes,
        firsts=np.zeros(TILE, np.int32),
        owns=np.zeros(TILE, np.int32),
        nearest=nearest,
        seconds=seconds,
        centres=np.empty(k, np.int32),
        rivals=np.empty(k, np.int64),
        pairs=np.empty(size, np.int32),
        distances=aligned_zeros(size, dtype=np.float32),
        squares=aligned_zeros(size, dtype=np.float32),
        offsets=np.empty(TILE, np.int64),
        words=aligned_zeros(nodes.words.size, dtype=np.int32),
    )


@helper
def _at_most(copies: Copies, tile: int, lane: int, distance: float) -> float:
    blur = copies.blurs[np.uintp(tile * TILE + lane)]
    return distance * (np.float32(1) + rounding_of(copies.cells)) + blur


@helper
def _at_least(copies: Copies, tile: int, lane: int, distance: float) -> float:
    distance = np.float32(_FARTHEST) if distance > np.float32(_FARTHEST) else distance
    blur = copies.blurs[np.uintp(tile * TILE + lane)]
    return distance * (np.float32(1) - rounding_of(copies.cells)) - blur


@helper
def _all_centres(work: Scratch) -> int:
    for c in range(len(work.centres)):
        work.centres[c] = c
    return len(work.centres)


@helper
def _renew(
    marks: Landmarks, memory: Memory, tile: int, lanes: int, change: int, work: Scratch
) -> None:
    copies, bounds = memory
    for lane in range(TILE):
        row = tile * TILE + lane
        blur = copies.blurs[row] if lanes >> lane & 1 else np.float32(np.inf)
        place_node(
            copies.cells,
            row,
            np.float32(LARGEST_CELL),
            copies.steps[row],
            blur,
            work.nodes,
            lane,
            BIAS,
        )
    k, d = marks.centres.shape
    transpose(work.nodes, work.offsets, work.words)
    label, least = fill_squares(work.nodes, marks.nodes, d, work.words, work.squares)
    if change >= NEW:
        store(work.owns, 0, convert(label, work.owns))
        store(bounds.bases, tile * TILE, least)
    for c in range(0 if change == FORGOTTEN else k):
        raise_bounds(
            bounds, tile, c, lower_bounds(work.nodes, marks.nodes, work.squares, c), change == NEW
        )
    for lane in range(TILE if change >= NEW else 0):
        set_own(bounds, tile, work.owns[lane], lane)
        work.squares[work.owns[lane] * TILE + lane] = np.inf


@helper
def _rivals_by_nodes(marks: Landmarks, bounds: Bounds, tile: int, lanes: int, work: Scratch) -> int:
    """As `narrow_rivals`, straight from a renewal."""
    uppers, kept = load(bounds.uppers, tile * TILE, TILE), 0
    for c in range(len(work.centres)):
        rows = lanes & may_be_within(work.nodes, marks.nodes, work.squares, c, uppers)
        work.centres[np.uintp(kept)], work.rivals[np.uintp(kept)] = c, rows
        kept += rows != 0
    return kept


@helper
def _list_owns(lanes: int, work: Scratch) -> int:
    count = count_bits(lanes)
    for place in range(count):
        lane = trailing_zeros(lanes)
        lanes &= lanes - 1
        work.firsts[lane] = work.owns[lane]
        work.pairs[place] = work.owns[lane] << LANE_BITS | lane
    return count


@helper
def _take_owns(memory: Memory, tile: int, count: int, work: Scratch) -> None:
    for place in range(count):
        lane, distance = work.pairs[place] & (TILE - 1), work.distances[place]
        work.nearest[lane], work.seconds[lane] = distance, np.inf
        memory.bounds.uppers[tile, lane] = _at_most(memory.copies, tile, lane, distance)


@helper
def _list_rivals(count: int, work: Scratch) -> int:
    n_pairs = 0
    for place in range(count):
        first, lanes = work.centres[place] << LANE_BITS, work.rivals[place]
        at, n_pairs = n_pairs, n_pairs + count_bits(lanes)
        while lanes:  # writing past the last costs less than a branch on each
            for more in range(PAIRS_AT_ONCE):
                work.pairs[np.uintp(at + more)] = first + trailing_zeros(lanes)
                lanes &= lanes - 1
            at += PAIRS_AT_ONCE
    return n_pairs


@helper
def _take_rivals(memory: Memory, tile: int, count: int, work: Scratch) -> None:
    copies, bounds = memory
    for place in range(count):
        c, lane = work.pairs[place] >> LANE_BITS, work.pairs[place] & (TILE - 1)
        distance = work.distances[place]
        lower = _at_least(copies, tile, lane, distance)
        set_bound(bounds, tile, c, lane, lower)
        if not lower > bounds.uppers[np.uintp(tile), lane]:
            if distance < work.nearest[lane]:
                bounds.uppers[tile, lane] = _at_most(copies, tile, lane, distance)
                distance, work.nearest[lane] = work.nearest[lane], distance
                set_bound(
                    bounds, tile, work.owns[lane], lane, _at_least(copies, tile, lane, distance)
                )
                work.owns[lane] = c
            if not distance > work.seconds[lane]:
                work.seconds[lane] = distance


@helper
def _decide(table: Table, row: int, centres: np.ndarray, count: int, work: Scratch) -> int:
    """The nearest of `work.centres[:count]`, or -1 if no distance is finite."""
    label, best, second = -1, np.inf, np.inf
    for place in range(count):
        c = np.int64(work.centres[place])
        distance = quick_squared_distance(table, row, centres, c)
        second = min(second, max(best, distance))
        if distance < best:
            label, best = c, distance
    if best < 1e300 and second > best * (1 + (table.n_columns + 8) * 2.0**-50):
        return label
    for c in range(len(centres)):
        work.squares[c * TILE] = np.inf
    for place in range(count):
        work.squares[work.centres[place] * TILE] = 0
    return decide(table, row, centres, work.squares, 0, np.float32(0))


@helper
def _settle(
    table: Table, row: int, marks: Landmarks, memory: Memory, tile: int, n_pairs: int, work: Scratch
) -> int:
    (copies, bounds), lane = memory, row & (TILE - 1)
    label = np.int64(work.owns[lane])
    if not _at_least(copies, tile, lane, work.seconds[lane]) > bounds.uppers[tile, lane]:
        set_bound(bounds, tile, label, lane, _at_least(copies, tile, lane, work.nearest[lane]))
        work.centres[0], count = work.firsts[lane], 1
        for place in range(n_pairs):
            if work.pairs[place] & (TILE - 1) == lane:
                c, lower = (
                    work.pairs[place] >> LANE_BITS,
                    _at_least(copies, tile, lane, work.distances[place]),
                )
                if c != work.centres[0] and not lower > bounds.uppers[tile, lane]:
                    work.centres[count] = c
                    count += 1
        label = _decide(table, row, marks.centres, count, work)
    if label >= 0:
        set_own(bounds, tile, label, lane)
    return label


@helper
def _relabel_tile(
    table: Table,
    first: int,
    marks: Landmarks,
    change: int,
    memory: Memory,
    labels: np.ndarray,
    work: Scratch,
) -> int:
    copies, bounds = memory
    tile, lanes = first // TILE % len(bounds.gaps), bits(first_lanes(table.n_rows - first, TILE))
    is_new, count, top = change >= NEW, _all_centres(work), tile * TILE
    if is_new:
        for lane in range(count_bits(lanes)):
            copy_row(table, first + lane, marks.scale[0], work.point, copies, top + lane)
    else:
        if change == REBASED:
            rebase(bounds, tile, marks.readings)
        store(work.owns, 0, load(labels, first, TILE))
        loosen(bounds, tile, lookup(marks.drifts, load(labels, first, TILE)))
        count, lanes = narrow_rivals(bounds, tile, lanes, work.centres, count, work.rivals), 0
        for place in range(count):
            lanes |= work.rivals[place]

    # The next tile is likely to be as busy as this one.
    start, size = (top + TILE) * copies.cells.shape[1], TILE * copies.cells.shape[1]
    ahead = start, start + (size if count_bits(lanes) > TILE // 2 and not is_new else 0)
    renewal = len(work.centres) * _RENEWAL_PER_CENTRE + count_bits(lanes) * _RENEWAL_PER_ROW
    renews = is_new
    while True:
        if renews:
            _renew(marks, memory, tile, lanes, change, work)
        if renews == is_new:
            n_owns = _list_owns(lanes, work)
            ahead = measure(copies, top, marks.points, work.pairs, n_owns, work.distances, ahead)
            _take_owns(memory, tile, n_owns, work)
        if change == FORGOTTEN:
            count = _rivals_by_nodes(marks, bounds, tile, lanes, work)
        else:
            count = narrow_rivals(bounds, tile, lanes, work.centres, count, work.rivals)
        n_pairs = 0
        for place in range(count):
            n_pairs += count_bits(work.rivals[place])
        if renews or n_pairs < renewal:
            break
        renews = True
    measure(copies, top, marks.points, work.pairs, _list_rivals(count, work), work.distances, ahead)
    _take_rivals(memory, tile, n_pairs, work)

    while lanes:
        row = first + trailing_zeros(lanes)
        lanes &= lanes - 1
        labels[row] = _settle(table, row, marks, memory, tile, n_pairs, work)
        if labels[row] < 0:
            return NOT_FINITE
    return n_pairs


@kernel
def relabel(
    table: Table,
    start: int,
    stop: int,
    marks: Landmarks,
    change: int,
    memory: Memory,
    labels: np.ndarray,
    work: Scratch,
) -> int:
    """Bring some tiles' labels up to date. Returns how many rivals were measured, or NOT_FINITE.

    The table's origin is padded to whole spans, and `labels` with zeros to whole tiles. If `change`
    is FORGOTTEN, the memory may be a single tile's, which all then share.
    """
    n_pairs = 0
    for first in range(start, stop, TILE):
        of_tile = _relabel_tile(table, first, marks, change, memory, labels, work)
        if of_tile == NOT_FINITE:
            return NOT_FINITE
        n_pairs += of_tile
    return n_pairs
