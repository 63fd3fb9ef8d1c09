"""Float64 distances from every row to every centre, with the bits of `nearest.squared_distance`."""

from typing import NamedTuple

import numpy as np

from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.table import CACHE_LINE, CHUNK, Table, first_aligned, round_up, weight_of
from keenmeans.kernels.tiles import MOST_LINES, SPARE_ROWS, list_all_rows, list_lines, load_tile
from keenmeans.kernels.vectors import TILE, Lanes, load, splat, sqrt, store, total, where


class Scratch(NamedTuple):
    rows: np.ndarray
    zeros: np.ndarray
    offsets: np.ndarray
    lines: np.ndarray
    lanes: np.ndarray  # room for four vectors
    tile: np.ndarray


@kernel
def _new_scratch(table: Table) -> Scratch:
    rows = np.empty(table.n_rows + SPARE_ROWS, np.int32)
    list_all_rows(rows, table.n_rows)
    buffer = np.empty((4 + round_up(table.n_columns, CHUNK)) * TILE + CACHE_LINE, np.float64)
    lanes = buffer[first_aligned(buffer) :]
    zeros = np.zeros(len(table.origin), table.origin.dtype)
    offsets, lines = np.empty(TILE, np.int64), np.empty(MOST_LINES, np.int64)
    return Scratch(rows, zeros, offsets, lines, lanes, lanes[4 * TILE :])


@helper
def _load(table: Table, first: int, work: Scratch) -> int:
    n_lines = list_lines(table, work.rows, first, work.lines)
    load_tile(
        table, work.rows, first, work.zeros, 1.0, work.offsets, work.tile, work.lines, n_lines
    )
    return min(TILE, table.n_rows - first)


@helper
def _squared_distances(tile: np.ndarray, centres: np.ndarray, centre: int) -> Lanes:
    distances = splat(0.0, TILE)
    for j in range(centres.shape[1]):
        difference = load(tile, j * TILE, TILE) - centres[centre, j]
        distances = distances + difference * difference
    return distances


@kernel
def fill_distances(table: Table, centres: np.ndarray, distances: np.ndarray) -> bool:
    """Fill (rows, centres) with Euclidean distances. Returns whether all are finite."""
    work = _new_scratch(table)
    lanes = work.lanes
    poison = splat(0.0, TILE)  # turns to NaN at the first distance that is not finite
    for first in range(0, table.n_rows, TILE):
        count = _load(table, first, work)
        for c in range(len(centres)):
            squared = _squared_distances(work.tile, centres, c)
            poison = poison + squared * 0.0
            store(lanes, 0, sqrt(squared))
            for lane in range(count):
                distances[np.uintp(first + lane), c] = lanes[lane]
    return total(poison) == 0


@kernel
def fill_two_nearest(
    table: Table, centres: np.ndarray, labels: np.ndarray, errors: np.ndarray
) -> None:
    """Fill two (2, rows) arrays with each row's two nearest centres and squared distances.

    Where there is no such centre at a finite distance, they hold -1 and inf.
    """
    work = _new_scratch(table)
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
    table: Table, candidates: np.ndarray, costs: np.ndarray, trials: np.ndarray
) -> None:
    """Fill (candidates, rows) with each row's weighted error if that candidate became a centre.

    `costs` holds the weighted errors as they are.
    """
    work = _new_scratch(table)
    lanes = work.lanes
    for first in range(0, table.n_rows, TILE):
        count = _load(table, first, work)
        for lane in range(count):
            lanes[TILE + lane] = weight_of(table, first + lane)
        for c in range(len(candidates)):
            distances = _squared_distances(work.tile, candidates, c)
            store(lanes, 0, distances * load(lanes, TILE, TILE))
            for lane in range(count):
                row = np.uintp(first + lane)
                trials[c, row] = lanes[lane] if lanes[lane] < costs[row] else costs[row]
