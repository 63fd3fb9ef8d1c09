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
    close,
)
from keenmeans.kernels.nearest import GROUP, Filter, decide, filter_tile, pack_centres
from keenmeans.kernels.sums import move_row
from keenmeans.kernels.table import CACHE_LINE, CHUNK, Table, first_aligned, round_up
from keenmeans.kernels.tiles import MOST_LINES, SPARE_ROWS, list_lines, load_tile
from keenmeans.kernels.vectors import TILE, bits, convert, first_lanes, load, store, where


class _Scratch(NamedTuple):
    rows: np.ndarray  # the rows to visit
    offsets: np.ndarray
    lines: np.ndarray
    found: np.ndarray  # the tile's labels
    lanes: np.ndarray  # one float32 for each row of the tile
    tile: np.ndarray
    scores: np.ndarray  # (centres, TILE)


@helper
def _most_worth_picking(table: Table, k: int) -> float:
    """The share of rows due above which reading them all in order is faster than picking them."""
    d = table.n_columns
    least, picking = (0.35, 1000) if table.column_step == 1 else (0.1, 1000 + 200 * d)
    scoring = k * (d + 5)  # both costs are in multiplications
    return min(max(scoring / (scoring + picking), least), 0.8)


@helper
def _visit(
    table: Table, centres: np.ndarray, packed: Filter, ledger: Ledger, count: int, work: _Scratch
) -> int:
    labels, expiry, rows, found = ledger.labels, ledger.expiry, work.rows, work.found
    moved = 0
    for first in range(0, count, TILE):
        n_lines = list_lines(table, rows, first, work.lines)
        early = n_lines * 2 // 5  # the share of a tile's time that loading it takes
        load_tile(
            table,
            rows,
            first,
            table.origin,
            packed.scale,
            work.offsets,
            work.tile,
            work.lines,
            early,
        )
        label, margin, cutoff = filter_tile(
            work.tile, packed, work.scores, table.cells, work.lines, early, n_lines
        )
        store(found, 0, convert(label, found))
        store(work.lanes, 0, cutoff)
        present = bits(first_lanes(count - first, TILE))
        unsure = present & ~bits(margin > 0)
        while unsure:
            lane = trailing_zeros(unsure)
            unsure &= unsure - 1
            row = rows[first + lane]
            found[lane] = decide(table, row, centres, work.scores, lane, work.lanes[lane])
            if found[lane] < 0:
                return NOT_FINITE

        life = where(margin > LONGEST_LIFE, LONGEST_LIFE, margin) - TINY
        if count == table.n_rows:
            store(expiry, first, life * ROUND_DOWN)
            changed = bits(load(found, 0, TILE) != load(labels, first, TILE))
        else:
            store(work.lanes, 0, life)
            changed = 0
            for lane in range(TILE):
                place, new = np.uintp(rows[np.uintp(first + lane)]), np.uintp(found[lane])
                expiry[place] = (work.lanes[lane] + ledger.clocks[new]) * np.float32(ROUND_DOWN)
                changed |= np.int64(labels[place] != found[lane]) << lane
        changed &= present
        while changed:
            lane = trailing_zeros(changed)
            changed &= changed - 1
            row = rows[first + lane]
            if len(ledger.sums):
                moved += move_row(
                    table, row, labels[row], found[lane], ledger.sums, ledger.sizes, row
                )
            labels[row] = found[lane]
    return moved


@kernel
def sweep(table: Table, centres: np.ndarray, ledger: Ledger) -> int:
    """Bring the ledger up to date with `centres`. Returns how many rows moved, or NOT_FINITE."""
    k, d = centres.shape
    rows = np.empty(table.n_rows + SPARE_ROWS, np.int32)
    most = _most_worth_picking(table, k)
    count = choose_rows(ledger, centres, table.n_rows, most, np.empty(k, np.float64), rows)
    if count == 0:
        return close(ledger, centres, count)

    padded_k, tile_size = round_up(k, GROUP), round_up(d, CHUNK) * TILE
    negated = np.empty((padded_k // GROUP, d, GROUP), np.float32)
    half_norms = np.empty(padded_k, np.float32)
    scale, rounding = pack_centres(table, centres, negated, half_norms)
    buffer = np.empty(CACHE_LINE + TILE + tile_size + padded_k * TILE, np.float32)
    lanes = buffer[first_aligned(buffer) :]
    found, offsets = np.empty(TILE, np.int32), np.empty(TILE, np.int64)
    work = _Scratch(
        rows,
        offsets,
        np.empty(MOST_LINES, np.int64),
        found,
        lanes,
        lanes[TILE:],
        lanes[TILE + tile_size :],
    )
    packed = Filter(negated, half_norms, scale, rounding)
    return close(ledger, centres, _visit(table, centres, packed, ledger, count, work))
