"""Distances from every row to every centre, by direct differences."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.nearest import GROUP, squared_distance
from keenmeans.kernels.table import CACHE_LINE, CHUNK, Table, first_aligned, round_up
from keenmeans.kernels.tiles import MOST_LINES, SPARE_ROWS, list_all_rows, list_lines, load_tile
from keenmeans.kernels.vectors import (
    TILE,
    Lanes,
    bits,
    first_lanes,
    item_size,
    load,
    load_like,
    multiply_add,
    splat,
    sqrt,
    store,
    total,
    where,
    zeros_for,
)

_PANEL = 16  # centres whose distances are held at a time
_STRETCH = 64  # columns that stay in the first cache; short sums are also more accurate


class Scratch(NamedTuple):
    rows: np.ndarray
    zeros: np.ndarray
    offsets: np.ndarray
    lines: np.ndarray
    lanes: np.ndarray  # (_PANEL * TILE,)
    tile: np.ndarray


@kernel
def _new_scratch(table: Table, like: np.ndarray) -> Scratch:
    rows = np.empty(table.n_rows + SPARE_ROWS, np.int32)
    list_all_rows(rows, table.n_rows)
    buffer = np.empty((_PANEL + round_up(table.n_columns, CHUNK)) * TILE + CACHE_LINE, like.dtype)
    lanes = buffer[first_aligned(buffer) :]
    zeros = np.zeros(len(table.origin), table.origin.dtype)
    offsets, lines = np.empty(TILE, np.int64), np.empty(MOST_LINES, np.int64)
    return Scratch(rows, zeros, offsets, lines, lanes, lanes[_PANEL * TILE :])


@helper
def _load(table: Table, first: int, work: Scratch) -> int:
    n_lines = list_lines(table, work.rows, first, work.lines)
    load_tile(
        table, work.rows, first, work.zeros, 1.0, work.offsets, work.tile, work.lines, n_lines
    )
    return min(TILE, table.n_rows - first)


@helper
def _squared_distances(tile: np.ndarray, centres: np.ndarray, centre: int) -> Lanes:
    """With the bits of `nearest.squared_distance`."""
    distances = splat(0.0, TILE)
    for j in range(centres.shape[1]):
        difference = load(tile, j * TILE, TILE) - centres[centre, j]
        distances = distances + difference * difference
    return distances


@helper
def _add_square(x: Lanes, coordinate: float, squares: Lanes) -> Lanes:
    difference = x - coordinate
    return multiply_add(difference, difference, squares)


@helper
def _add_to(panel: np.ndarray, at: int, squares: Lanes, is_first: bool) -> None:
    store(panel, at, squares if is_first else squares + load_like(panel, at, squares))


@helper
def _fill_panel(centres: np.ndarray, first: int, work: Scratch) -> int:
    """Fill `work.lanes` with squared distances to the centres from `first` on. Returns how many."""
    tile, panel, d = work.tile, work.lanes, centres.shape[1]
    count, zeros = min(_PANEL, len(centres) - first), zeros_for(tile)
    for start in range(0, d, _STRETCH):
        columns = range(np.uintp(start), np.uintp(min(start + _STRETCH, d)))
        for lane in range(0, TILE, TILE * 4 // item_size(tile)):
            for place in range(0, count - GROUP + 1, GROUP):
                c, at = np.uintp(first + place), place * TILE + lane
                s0 = s1 = s2 = s3 = zeros
                for j in columns:
                    x = load_like(tile, np.intp(j) * TILE + lane, zeros)
                    s0 = _add_square(x, centres[c, j], s0)
                    s1 = _add_square(x, centres[c + np.uintp(1), j], s1)
                    s2 = _add_square(x, centres[c + np.uintp(2), j], s2)
                    s3 = _add_square(x, centres[c + np.uintp(3), j], s3)
                _add_to(panel, at, s0, start == 0)
                _add_to(panel, at + TILE, s1, start == 0)
                _add_to(panel, at + 2 * TILE, s2, start == 0)
                _add_to(panel, at + 3 * TILE, s3, start == 0)
            for place in range(count - count % GROUP, count):
                squares = zeros
                for j in columns:
                    x = load_like(tile, np.intp(j) * TILE + lane, zeros)
                    squares = _add_square(x, centres[np.uintp(first + place), j], squares)
                _add_to(panel, place * TILE + lane, squares, start == 0)
    return count


@kernel
def fill_distances(table: Table, centres: np.ndarray, distances: np.ndarray) -> bool:
    """Fill (rows, centres) with Euclidean distances. Returns whether all are finite.

    They are worked out in the type of `centres`, or in float64 where squares are beyond that.
    """
    work = _new_scratch(table, centres)
    lanes = work.lanes
    for first in range(0, table.n_rows, TILE):
        count = _load(table, first, work)
        for c in range(0, len(centres), _PANEL):
            size = _fill_panel(centres, c, work)
            for place in range(size):
                squares = load(lanes, place * TILE, TILE)
                store(lanes, place * TILE, sqrt(squares))
                odd = ~bits(squares < np.inf)
                if item_size(lanes) == 4:
                    odd |= bits(squares < 2.0**-80)
                odd &= bits(first_lanes(count, TILE))
                while odd:
                    lane = trailing_zeros(odd)
                    odd &= odd - 1
                    squared = squared_distance(table, first + lane, centres, c + place)
                    if not squared < np.inf:
                        return False
                    lanes[place * TILE + lane] = np.sqrt(squared)
            for lane in range(count):
                for place in range(size):
                    distances[np.uintp(first + lane), np.uintp(c + place)] = lanes[
                        np.uintp(place * TILE + lane)
                    ]
    return True


@kernel
def fill_two_nearest(
    table: Table, centres: np.ndarray, labels: np.ndarray, errors: np.ndarray
) -> None:
    """Fill two (2, rows) arrays with each row's two nearest centres and squared distances.

    Where there is no such centre at a finite distance, they hold -1 and inf.
    """
    work = _new_scratch(table, centres)
    lanes = work.lanes
    for first in range(0, table.n_rows, TILE):
        count = _load(table, first, work)
        label = runner_up = splat(-1.0, TILE)
        best = second = splat(np.inf, TILE)
        for c in range(len(centres)):
            distance = _squared_distances(work.tile, centres, c)
            wins, places = distance < best, distance < second
            runner_up = where(wins, label, where(places, c, runner_up))
            second = where(wins, best, where(places, distance, second))
            label, best = where(wins, c, label), where(wins, distance, best)
        store(lanes, 0, label)
        store(lanes, TILE, runner_up)
        store(lanes, 2 * TILE, best)
        store(lanes, 3 * TILE, second)
        for rank in range(2):
            for lane in range(count):
                row = np.uintp(first + lane)
                labels[rank, row] = lanes[np.uintp(rank * TILE + lane)]
                errors[rank, row] = lanes[np.uintp((2 + rank) * TILE + lane)]


@kernel
def try_candidates(
    table: Table,
    candidates: np.ndarray,
    costs: np.ndarray,
    trials: np.ndarray,
    top: int,
    totals: np.ndarray,
) -> int:
    """Fill `trials` with each row's weighted error if that candidate became a centre.

    `costs` holds the weighted errors as they are. `trials` is (candidates, rows padded to whole
    tiles), where this table's start at `top`. `totals` gets their sums.
    """
    work, sums = _new_scratch(table, candidates), np.zeros((len(candidates), CHUNK), np.float64)
    known = np.zeros((2, TILE), np.float64)  # the tile's costs and weights
    for first in range(0, table.n_rows, TILE):
        count = _load(table, first, work)
        for lane in range(count):
            known[0, lane] = costs[np.uintp(first + lane)]
        for lane in range(count, TILE):
            known[0, lane] = 0
        for lane in range(count if len(table.weights) else 0):
            known[1, lane] = table.weights[np.uintp(first + lane)]
        for start in range(0, len(candidates), _PANEL):
            for place in range(_fill_panel(candidates, start, work)):
                c = start + place
                added = load(sums, c * CHUNK, CHUNK)
                for lane in range(0, TILE, CHUNK):
                    cost, trial = (
                        load(known, lane, CHUNK),
                        load(work.lanes, place * TILE + lane, CHUNK),
                    )
                    if len(table.weights):
                        trial = trial * load(known, TILE + lane, CHUNK)
                    trial = where(trial < cost, trial, cost)
                    store(trials, c * trials.shape[1] + top + first + lane, trial)
                    added = added + trial
                store(sums, c * CHUNK, added)
    for c in range(len(candidates)):
        totals[c] = total(load(sums, c * CHUNK, CHUNK))
    return 0
