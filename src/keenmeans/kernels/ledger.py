"""What a shard remembers between sweeps, so that it visits only rows whose label may change.

A row cannot change cluster until the centres have drifted by its margin (Hamerly's bound). Each
cluster has a clock that adds up the drift that counts against its rows, and each row has the
reading at which its margin is spent, so a row that is skipped is not written to.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.kernels.compiler import helper
from keenmeans.kernels.sums import clear_cluster
from keenmeans.kernels.table import CHUNK
from keenmeans.kernels.tiles import list_all_rows, list_lanes, pad_rows
from keenmeans.kernels.vectors import (
    TILE,
    Lanes,
    bits,
    first_lanes,
    load,
    load_some,
    lookup,
    splat,
    total,
    where,
)

NOT_FINITE = -1  # what a sweep returns in place of the number of rows moved

# Clocks and expiries are float32, and every rounding of them errs towards a visit.
LONGEST_LIFE, TINY = 2.0**127, 2.0**-126
ROUND_UP, ROUND_DOWN = 1 + 2.0**-22, 1 - 2.0**-21

_FEW_CLUSTERS = 16  # up to which comparing every label with each is quicker than looking them up


class Ledger(NamedTuple):
    """What a shard remembers of its last sweep. The row arrays are padded to whole tiles."""

    labels: np.ndarray  # int32
    expiry: np.ndarray  # float32: the clock reading at which the row must be visited again
    clocks: np.ndarray  # float32 (k,)
    centres: np.ndarray  # (k, d), as last seen; the first is NaN unless a sweep was finished
    sums: np.ndarray  # see `kernels.sums`; empty if only labels are wanted
    sizes: np.ndarray  # int64 (k,): rows that have weight
    visits: np.ndarray  # int64 (1,): rows visited so far


def room_for(n_rows: int) -> np.ndarray:
    """Memory for the labels and expiries of so many rows."""
    return np.empty((2, n_rows + -n_rows % TILE), np.int32)


def new_ledger(
    room: np.ndarray, n_rows: int, shape: tuple[int, int], sums: np.ndarray, sizes: np.ndarray
) -> Ledger:
    """For centres of this shape. The first sweep fills it."""
    padded, centres = n_rows + -n_rows % TILE, np.zeros(shape)
    centres[0, 0] = np.nan
    return Ledger(
        labels=room[0, :padded],
        expiry=room[1, :padded].view(np.float32),
        clocks=np.zeros(shape[0], np.float32),
        centres=centres,
        sums=sums,
        sizes=sizes,
        visits=np.zeros(1, np.int64),
    )


@helper
def note_centres(seen: np.ndarray, centres: np.ndarray, drifts: np.ndarray) -> bool:
    """Fill `drifts` with how far each centre has moved, and update `seen`. Has any moved?"""
    (k, d), has_moved = centres.shape, False
    for c in range(k):
        squares, differs = splat(0.0, CHUNK), False
        for j in range(0, d, CHUNK):
            centre = load_some(centres, c * d + j, d - j, CHUNK)
            step = centre - load_some(seen, c * d + j, d - j, CHUNK)
            squares, differs = squares + step * step, differs | (bits(step != 0.0) != 0)
        drifts[c] = np.sqrt(total(squares))
        if differs or drifts[c] != 0:  # NaN before the first sweep
            has_moved = True
            for j in range(d):
                seen[c, j] = centres[c, j]
    return has_moved


@helper
def _advance_clocks(clocks: np.ndarray, drifts: np.ndarray) -> None:
    """Charge each cluster with its own centre's drift and the largest drift of any other."""
    largest = second = 0.0
    for drift in drifts:
        second = max(second, min(largest, drift))
        largest = max(largest, drift)
    for c in range(len(drifts)):
        charge = drifts[c] + (second if drifts[c] == largest else largest)
        clocks[c] = (clocks[c] + charge) * ROUND_UP + TINY


@helper
def clocks_of(labels: Lanes, clocks: np.ndarray) -> Lanes:
    if len(clocks) > _FEW_CLUSTERS:
        return lookup(clocks, labels)
    readings = splat(clocks[0], TILE)
    for c in range(1, len(clocks)):
        readings = where(labels != c, readings, clocks[c])
    return readings


@helper
def _list_due_rows(ledger: Ledger, n_rows: int, most: float, rows: np.ndarray) -> int:
    """List the rows whose margin is spent. Returns -1 once their share is over `most`."""
    count = 0
    for first in range(0, n_rows, TILE):
        if count > most * (first + 4 * TILE):
            return -1
        clocks = clocks_of(load(ledger.labels, first, TILE), ledger.clocks)
        due = ~bits(load(ledger.expiry, first, TILE) > clocks)
        due &= bits(first_lanes(n_rows - first, TILE))
        count = list_lanes(due, first, rows, count)
    return count


@helper
def choose_rows(
    ledger: Ledger, centres: np.ndarray, n: int, most: float, drifts: np.ndarray, rows: np.ndarray
) -> int:
    """Take note of new centres, and list the rows to visit. `drifts` is scratch space.

    If more than the share `most` are due, all `n` are listed and the clocks start again. Until
    `close` is called the ledger counts as new, so a sweep that fails leaves nothing wrong behind.
    """
    is_new = np.isnan(ledger.centres[0, 0])
    if not note_centres(ledger.centres, centres, drifts):
        return 0
    ledger.centres[0, 0] = np.nan
    if is_new:
        for row in range(len(ledger.labels)):
            ledger.labels[row] = -1 if row < n else 0
        for c in range(len(ledger.sums)):
            clear_cluster(ledger.sums, ledger.sizes, c)
    _advance_clocks(ledger.clocks, drifts)
    count = -1 if is_new else _list_due_rows(ledger, n, most, rows)
    if count < 0 or count == n:
        count = n
        list_all_rows(rows, n)
        for c in range(len(centres)):
            ledger.clocks[c] = 0
    elif count > 0:
        pad_rows(rows, count)
    ledger.visits[0] += count
    return count


@helper
def close(ledger: Ledger, centres: np.ndarray, moved: int) -> int:
    if moved != NOT_FINITE:
        ledger.centres[0, 0] = centres[0, 0]
    return moved
