"""One assignment step over a dense shard."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.ledger import (
    LONGEST_LIFE,
    NOT_FINITE,
    ROUND_DOWN,
    TINY,
    Ledger,
    choose_rows,
    clocks_of,
    close,
)
from keenmeans.kernels.nearest import GROUP, Filter, decide, filter_tile, pack_centres
from keenmeans.kernels.rough import Grid, look_at_tile, place_centres
from keenmeans.kernels.sums import move_row
from keenmeans.kernels.table import CACHE_LINE, CHUNK, Table, first_aligned, round_up
from keenmeans.kernels.tiles import MOST_LINES, SPARE_ROWS, list_lines, load_tile, pad_rows
from keenmeans.kernels.vectors import TILE, Lanes, bits, convert, first_lanes, load, store, where

_MOST_LEFT = 0.25  # share of rows left in doubt by the integers, beyond which they do not pay


class _Scratch(NamedTuple):
    rows: np.ndarray  # the rows to visit
    offsets: np.ndarray
    lines: np.ndarray
    found: np.ndarray  # the tile's labels, and then their old ones
    words: np.ndarray
    lanes: np.ndarray  # one float32 for each row of the tile
    tile: np.ndarray
    scores: np.ndarray  # (centres, TILE)


@helper
def _decide_tile(
    table: Table, centres: np.ndarray, first: int, unsure: int, cutoff: Lanes, work: _Scratch
) -> bool:
    """Settle the labels of the lanes in `unsure`. Returns whether their distances are finite."""
    store(work.lanes, 0, cutoff)
    while unsure:
        lane = trailing_zeros(unsure)
        unsure &= unsure - 1
        row = work.rows[first + lane]
        work.found[lane] = decide(table, row, centres, work.scores, lane, work.lanes[lane])
        if work.found[lane] < 0:
            return False
    return True


@helper
def _record(
    table: Table,
    ledger: Ledger,
    first: int,
    is_whole: bool,
    sure: int,
    margin: Lanes,
    work: _Scratch,
) -> int:
    """Enter a tile's margins, and its labels in the lanes of `sure`. Returns how many moved."""
    labels, rows, found, moved = ledger.labels, work.rows, work.found, 0
    life = where(margin > LONGEST_LIFE, LONGEST_LIFE, margin) - TINY
    if is_whole:
        store(ledger.expiry, first, life * ROUND_DOWN)
        before = load(labels, first, TILE)
    else:
        store(work.lanes, 0, (life + clocks_of(load(found, 0, TILE), ledger.clocks)) * ROUND_DOWN)
        for lane in range(TILE):
            place = np.uintp(rows[np.uintp(first + lane)])
            ledger.expiry[place], found[TILE + lane] = work.lanes[lane], labels[place]
        before = load(found, TILE, TILE)
    changed = sure & bits(load(found, 0, TILE) != before)
    if is_whole and len(ledger.sums) == 0:
        store(labels, first, load(found, 0, TILE))
        return 0
    while changed:
        at, changed = trailing_zeros(changed), changed & (changed - 1)
        row, new = rows[np.uintp(first + at)], found[np.uintp(at)]
        old, labels[np.uintp(row)] = labels[np.uintp(row)], new
        if len(ledger.sums):
            moved += move_row(table, row, old, new, ledger.sums, ledger.sizes, row)
    return moved


@helper
def _visit(
    table: Table,
    centres: np.ndarray,
    packed: Filter,
    grid: Grid,
    ledger: Ledger,
    count: int,
    work: _Scratch,
) -> int:
    rows, lines, tile, moved = work.rows, work.lines, work.tile, 0
    first, left, may_be_rough = 0, 0, grid.unit > 0
    while first < count:
        n_lines = list_lines(table, rows, first, lines)
        early = n_lines * 2 // 5  # the share of a tile's time that loading it takes
        load_tile(table, rows, first, table.origin, packed.scale, work.offsets, tile, lines, early)
        present, unsure = bits(first_lanes(count - first, TILE)), 0
        if may_be_rough and left <= TILE + first * _MOST_LEFT:
            label, margin = look_at_tile(
                tile, packed, grid, work.words, table.cells, lines, early, n_lines
            )
            store(work.found, 0, where(margin > 0, label, 0))
            unsure = present & ~bits(margin > 0)
        else:
            best, margin, cutoff = filter_tile(
                tile, packed, work.scores, table.cells, lines, early, n_lines
            )
            store(work.found, 0, convert(best, work.found))
            if not _decide_tile(table, centres, first, present & ~bits(margin > 0), cutoff, work):
                return NOT_FINITE
        moved += _record(
            table, ledger, first, count == table.n_rows, present ^ unsure, margin, work
        )

        while unsure:  # these take the place of rows that are done
            rows[np.uintp(left)] = rows[np.uintp(first + trailing_zeros(unsure))]
            left, unsure = left + 1, unsure & (unsure - 1)
        first += TILE
        if first >= count and left:
            pad_rows(rows, left)
            first, count, left, may_be_rough = 0, left, 0, False
    return moved


@kernel
def sweep(table: Table, centres: np.ndarray, ledger: Ledger, most: float) -> int:
    """Bring the ledger up to date with `centres`. Returns how many rows moved, or NOT_FINITE.

    If more than the share `most` of the rows are due, it reads them all.
    """
    k, d = centres.shape
    rows = np.empty(table.n_rows + SPARE_ROWS, np.int32)
    count = choose_rows(ledger, centres, table.n_rows, most, np.empty(k, np.float64), rows)
    if count == 0:
        return close(ledger, centres, count)

    padded_k, width = round_up(k, GROUP), round_up(d, CHUNK)
    negated = np.empty((padded_k, width), np.float32)
    half_norms = np.empty(padded_k, np.float32)
    scale, rounding = pack_centres(table, centres, negated, half_norms)
    packed = Filter(negated, half_norms, k, d, scale, rounding)
    words = np.empty((padded_k, width // 2), np.int32)
    whole_norms = np.empty(padded_k, np.int32)
    unit, label_bits = place_centres(table, count, k, packed, words, whole_norms)
    grid = Grid(words, whole_norms, unit, label_bits)

    floats = np.empty(CACHE_LINE + (1 + width + padded_k) * TILE, np.float32)
    integers = np.empty(CACHE_LINE + (2 + width // 2) * TILE, np.int32)
    lanes, found = floats[first_aligned(floats) :], integers[first_aligned(integers) :]
    offsets, lines = np.empty(TILE, np.int64), np.empty(MOST_LINES, np.int64)
    tile, scores = lanes[TILE:], lanes[(1 + width) * TILE :]
    work = _Scratch(rows, offsets, lines, found, found[2 * TILE :], lanes, tile, scores)
    return close(ledger, centres, _visit(table, centres, packed, grid, ledger, count, work))
