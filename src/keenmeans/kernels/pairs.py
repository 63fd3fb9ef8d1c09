"""From the pairs of a tile's rows and the centres that may win them, to labels and new bounds.

Each row's copy is measured against its own centre, and then against its rivals. Near ties are
decided in float64.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenmeans.kernels.bounds import (
    Bounds,
    set_bound,
    set_own,
)
from keenmeans.kernels.coarse import (
    Nodes,
    new_nodes,
)
from keenmeans.kernels.compiler import helper
from keenmeans.kernels.copies import LANE_BITS, PAIRS_AT_ONCE, Copies
from keenmeans.kernels.landmarks import Landmarks
from keenmeans.kernels.nearest import GROUP, decide, quick_squared_distance
from keenmeans.kernels.points import width_of
from keenmeans.kernels.table import Table, aligned_empty
from keenmeans.kernels.vectors import (
    TILE,
    Scalar,
    count_bits,
)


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
    blurs: np.ndarray  # of each row's measured distances, and then the share of each to add
    centres: np.ndarray  # int32: those that may win a row
    rivals: np.ndarray  # int64: for each of those, a bit for each such row
    pairs: np.ndarray  # int32
    distances: np.ndarray  # of the pairs
    squares: np.ndarray  # float32 (centres * TILE,): between nodes
    offsets: np.ndarray
    words: np.ndarray
    measured: np.ndarray  # int64 (1,): rivals, so far
    renewal: int  # what renewing the bounds costs, in pairs measured


def new_scratch(k: int, d: int, renewal: int) -> Scratch:
    nodes, size = new_nodes(TILE, d), (k + GROUP) * TILE
    nearest, seconds = np.empty((2, TILE), np.float32)
    return Scratch(
        point=aligned_empty(1, width_of(d), dtype=np.float32),
        nodes=nodes,
        firsts=np.zeros(TILE, np.int32),
        owns=np.zeros(TILE, np.int32),
        nearest=nearest,
        seconds=seconds,
        blurs=np.empty(TILE + 1, np.float32),
        centres=np.empty(k, np.int32),
        rivals=np.empty(k, np.int64),
        pairs=np.empty(size, np.int32),
        distances=aligned_empty(size, dtype=np.float32),
        squares=aligned_empty(size, dtype=np.float32),
        offsets=np.empty(TILE, np.int64),
        words=aligned_empty(nodes.words.size, dtype=np.int32),
        measured=np.zeros(1, np.int64),
        renewal=renewal,
    )


@helper
def _at_most(work: Scratch, lane: int, distance: float) -> float:
    return distance * (np.float32(1) + work.blurs[TILE]) + work.blurs[np.uintp(lane)]


@helper
def _at_least(work: Scratch, lane: int, distance: float) -> float:
    return distance * (np.float32(1) - work.blurs[TILE]) - work.blurs[np.uintp(lane)]


@helper
def list_owns(lanes: int, work: Scratch) -> int:
    count = count_bits(lanes)
    for place in range(count):
        lane = trailing_zeros(lanes)
        lanes &= lanes - 1
        work.firsts[lane] = work.owns[lane]
        work.pairs[place] = work.owns[lane] << LANE_BITS | lane
    return count


@helper
def take_owns(bounds: Bounds, tile: int, count: int, work: Scratch) -> None:
    for place in range(count):
        lane, distance = work.pairs[place] & (TILE - 1), work.distances[place]
        work.nearest[lane], work.seconds[lane] = distance, np.inf
        bounds.uppers[tile, lane] = _at_most(work, lane, distance)


@helper
def list_rivals(count: int, work: Scratch) -> int:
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
def take_rivals(bounds: Bounds, tile: int, count: int, work: Scratch) -> None:
    """Note each measured pair's bound, and each row's two least distances."""
    for place in range(count):
        c, lane = work.pairs[place] >> LANE_BITS, work.pairs[place] & (TILE - 1)
        distance = work.distances[place]
        lower = _at_least(work, lane, distance)
        set_bound(bounds, tile, c, lane, lower)
        if not lower > bounds.uppers[np.uintp(tile), lane]:
            if distance < work.nearest[lane]:
                bounds.uppers[tile, lane] = _at_most(work, lane, distance)
                distance, work.nearest[lane] = work.nearest[lane], distance
                set_bound(bounds, tile, work.owns[lane], lane, _at_least(work, lane, distance))
                work.owns[lane] = c
            if not distance > work.seconds[lane]:
                work.seconds[lane] = distance


@helper
def _decide(table: Table, row: int, centres: np.ndarray, count: int, work: Scratch) -> int:
    """The nearest of `work.centres[:count]`, or -1 if no distance is finite."""
    label: Scalar = -1
    best, second = np.inf, np.inf
    for place in range(count):
        c = np.int64(work.centres[place])
        distance = quick_squared_distance(table, row, centres, c)
        second = min(second, max(best, distance))
        if distance < best:
            label, best = c, distance
    if best < 1e300 and second > best * (1 + (table.n_columns + 8) * 2.0**-50):
        return label
    for centre in range(len(centres)):
        work.squares[centre * TILE] = np.inf
    for place in range(count):
        work.squares[work.centres[place] * TILE] = 0
    return decide(table, row, centres, work.squares, 0, np.float32(0))


@helper
def settle(
    table: Table, row: int, marks: Landmarks, bounds: Bounds, tile: int, n_pairs: int, work: Scratch
) -> Scalar:
    """The row's label, or -1 if no distance is finite."""
    lane = row & (TILE - 1)
    label: Scalar = np.int64(work.owns[lane])
    if not _at_least(work, lane, work.seconds[lane]) > bounds.uppers[tile, lane]:
        set_bound(bounds, tile, label, lane, _at_least(work, lane, work.nearest[lane]))
        work.centres[0], count = work.firsts[lane], 1
        for place in range(n_pairs):
            if work.pairs[place] & (TILE - 1) == lane:
                c, lower = (
                    work.pairs[place] >> LANE_BITS,
                    _at_least(work, lane, work.distances[place]),
                )
                if c != work.centres[0] and not lower > bounds.uppers[tile, lane]:
                    work.centres[count] = c
                    count += 1
        label = _decide(table, row, marks.centres, count, work)
    if label >= 0:
        set_own(bounds, tile, label, lane)
    return label
