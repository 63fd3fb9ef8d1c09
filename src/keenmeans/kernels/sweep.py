"""One assignment step over a shard, which visits only the rows whose label may have changed.

A row cannot change cluster until the centres have drifted by its margin (Hamerly's bound). Each
cluster has a clock that adds up the drift that counts against its rows, and each row has the
reading at which its margin is spent, so a row that is skipped is not written to.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.nearest import GROUP, Filter, decide, filter_tile, pack_centres
from keenmeans.kernels.sums import empty_sums, move_row
from keenmeans.kernels.table import (
    CACHE_LINE,
    CHUNK,
    TILES_AHEAD,
    Table,
    first_aligned,
    list_all_rows,
    load_tile,
    pad_rows,
    round_up,
)
from keenmeans.kernels.vectors import TILE, bits, convert, first_lanes, load, lookup, store, where

NOT_FINITE = -1

# Above these shares of rows due, reading them all in order is faster than picking them out.
_SHARE_ROW_MAJOR, _SHARE_OTHERWISE = 0.4, 0.07
_FLOAT32_MAX, _FLOAT32_TINY = 2.0**127, 2.0**-126
_ROUND_UP, _ROUND_DOWN = 1 + 2.0**-22, 1 - 2.0**-21


class Ledger(NamedTuple):
    """What a shard remembers of its last sweep. The row arrays are padded to whole tiles."""

    labels: np.ndarray  # int32
    expiry: np.ndarray  # float32: the clock reading at which the row must be visited again
    clocks: np.ndarray  # float32 (k,)
    centres: np.ndarray  # (k, d), as last seen; NaN before the first sweep
    sums: np.ndarray  # see `kernels.sums`; empty if only labels are wanted
    sizes: np.ndarray  # int64 (k,): rows that have weight
    visits: np.ndarray  # int64 (1,): rows visited so far


class _Scratch(NamedTuple):
    rows: np.ndarray  # the rows to visit
    offsets: np.ndarray
    found: np.ndarray  # the tile's labels
    lanes: np.ndarray  # one float32 for each row of the tile
    tile: np.ndarray
    scores: np.ndarray  # (centres, TILE)


def new_ledger(n_rows: int, n_clusters: int, n_columns: int, with_sums: bool) -> Ledger:
    padded = n_rows + -n_rows % TILE
    return Ledger(
        labels=np.empty(padded, np.int32),
        expiry=np.empty(padded, np.float32),
        clocks=np.zeros(n_clusters, np.float32),
        centres=np.full((n_clusters, n_columns), np.nan),
        sums=empty_sums(n_clusters if with_sums else 0, n_columns),
        sizes=np.zeros(n_clusters, np.int64),
        visits=np.zeros(1, np.int64),
    )


@helper
def _advance_clocks(ledger: Ledger, centres: np.ndarray, drifts: np.ndarray) -> None:
    """Charge each cluster with its own centre's drift and the largest drift of any other."""
    k, d = centres.shape
    largest = second = 0.0
    for c in range(k):
        squared = 0.0
        for j in range(d):
            squared += (centres[c, j] - ledger.centres[c, j]) ** 2
            ledger.centres[c, j] = centres[c, j]
        drifts[c] = np.sqrt(squared)
        second = max(second, min(largest, drifts[c]))
        largest = max(largest, drifts[c])
    for c in range(k):
        charge = drifts[c] + (second if drifts[c] == largest else largest)
        if charge != 0:
            ledger.clocks[c] = (ledger.clocks[c] + charge) * _ROUND_UP + _FLOAT32_TINY


@helper
def _list_due_rows(ledger: Ledger, n_rows: int, most: float, rows: np.ndarray) -> int:
    """List the rows whose margin is spent. Gives up, and returns -1, once their share is over `most`."""
    count = 0
    for first in range(0, n_rows, TILE):
        if count > most * (first + 4 * TILE):
            return -1
        clocks = lookup(ledger.clocks, load(ledger.labels, first, TILE))
        due = ~bits(load(ledger.expiry, first, TILE) > clocks)
        due &= bits(first_lanes(n_rows - first, TILE))
        while due:
            rows[np.uintp(count)] = first + trailing_zeros(due)
            due &= due - 1
            count += 1
    return count


@helper
def _choose_rows(table: Table, ledger: Ledger, is_new: bool, rows: np.ndarray) -> int:
    """List the rows to visit. Before a visit to all of them, the clocks start again."""
    n = table.n_rows
    if is_new:
        for row in range(len(ledger.labels)):
            ledger.labels[row] = -1 if row < n else 0
    else:
        share = _SHARE_ROW_MAJOR if table.column_step == 1 else _SHARE_OTHERWISE
        count = _list_due_rows(ledger, n, share, rows)
        if 0 < count < n:
            pad_rows(rows, count)
        if 0 <= count < n:
            return count
    list_all_rows(rows, n)
    for c in range(len(ledger.clocks)):
        ledger.clocks[c] = 0
    return n


@helper
def _visit(
    table: Table, centres: np.ndarray, packed: Filter, ledger: Ledger, count: int, work: _Scratch
) -> int:
    labels, expiry, rows, found = ledger.labels, ledger.expiry, work.rows, work.found
    moved = 0
    for first in range(0, count, TILE):
        load_tile(table, rows, first, table.origin, packed.scale, work.offsets, work.tile)
        label, margin, cutoff = filter_tile(work.tile, packed, work.scores)
        store(found, 0, convert(label, found))
        store(work.lanes, 0, cutoff)
        present = bits(first_lanes(count - first, TILE))
        unsure = present & ~bits(margin > 0)
        while unsure:
            lane = trailing_zeros(unsure)
            unsure &= unsure - 1
            row = np.intp(rows[first + lane])
            found[lane] = decide(table, row, centres, work.scores, lane, work.lanes[lane])
            if found[lane] < 0:
                ledger.centres[0, 0] = np.nan
                return NOT_FINITE

        life = where(margin > _FLOAT32_MAX, _FLOAT32_MAX, margin) - _FLOAT32_TINY
        if count == table.n_rows:
            store(expiry, first, life * _ROUND_DOWN)
            changed = bits(load(found, 0, TILE) != load(labels, first, TILE))
        else:
            store(work.lanes, 0, life)
            changed = 0
            for lane in range(TILE):
                place, new = np.uintp(rows[np.uintp(first + lane)]), np.uintp(found[lane])
                expiry[place] = (work.lanes[lane] + ledger.clocks[new]) * np.float32(_ROUND_DOWN)
                changed |= np.int64(labels[place] != found[lane]) << lane
        changed &= present
        while changed:
            lane = trailing_zeros(changed)
            changed &= changed - 1
            row = np.intp(rows[first + lane])
            if len(ledger.sums):
                moved += move_row(table, row, labels[row], found[lane], ledger.sums, ledger.sizes)
            labels[row] = found[lane]
    return moved


@kernel
def sweep(table: Table, centres: np.ndarray, ledger: Ledger) -> int:
    """Bring the ledger up to date with `centres`. Returns how many rows moved, or NOT_FINITE."""
    k, d = centres.shape
    is_new = np.isnan(ledger.centres[0, 0])
    _advance_clocks(ledger, centres, np.empty(k, np.float64))
    rows = np.empty(table.n_rows + (TILES_AHEAD + 1) * TILE, np.int32)
    count = _choose_rows(table, ledger, is_new, rows)
    if count == 0:
        return 0
    ledger.visits[0] += count

    padded_k, tile_size = round_up(k, GROUP), round_up(d, CHUNK) * TILE
    negated = np.empty((padded_k // GROUP, d, GROUP), np.float32)
    half_norms = np.empty(padded_k, np.float32)
    scale, rounding = pack_centres(table, centres, negated, half_norms)
    buffer = np.empty(CACHE_LINE + TILE + tile_size + padded_k * TILE, np.float32)
    lanes = buffer[first_aligned(buffer) :]
    found, offsets = np.empty(TILE, np.int32), np.empty(TILE, np.int64)
    work = _Scratch(rows, offsets, found, lanes, lanes[TILE:], lanes[TILE + tile_size :])
    return _visit(table, centres, Filter(negated, half_norms, scale, rounding), ledger, count, work)
