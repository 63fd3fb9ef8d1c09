"""Labels for rows of many columns, from few of the pairs of a row and a centre.

Bounds rule out most pairs. Where they have worn thin, integers renew a whole tile's at once.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenmeans.kernels.bounds import (
    Bounds,
    loosen,
    narrow_rivals,
    raise_bounds,
    rebase,
    set_own,
)
from keenmeans.kernels.coarse import (
    fill_squares,
    leave_out,
    lower_bounds,
    may_be_within,
    place_copy,
    transpose,
)
from keenmeans.kernels.compiler import bare_kernel, helper
from keenmeans.kernels.copies import blurs_of_tile, copy_row, measure
from keenmeans.kernels.landmarks import FORGOTTEN, NEW, REBASED, UNMOVED, Landmarks
from keenmeans.kernels.ledger import NOT_FINITE
from keenmeans.kernels.narrow import BIAS
from keenmeans.kernels.pairs import (
    Memory,
    Scratch,
    list_owns,
    list_rivals,
    settle,
    take_owns,
    take_rivals,
)
from keenmeans.kernels.table import Table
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

_CENTRES_PER_COLUMN = 4  # from which measuring every row costs less than reading its bounds twice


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
        if lanes >> lane & 1:
            place_copy(copies, tile * TILE + lane, work.nodes, lane, np.int64(BIAS))
        else:
            leave_out(work.nodes, lane)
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
        if count < _CENTRES_PER_COLUMN * table.n_columns:
            count, lanes = narrow_rivals(bounds, tile, lanes, work.centres, count, work.rivals), 0
            for place in range(count):
                lanes |= work.rivals[place]

    work.blurs[TILE] = marks.relative_blur[0]
    store(work.blurs, 0, blurs_of_tile(copies, top, marks.relative_blur[0]))

    # The next tile is likely to be as busy as this one.
    start, size = (top + TILE) * copies.words.shape[1], TILE * copies.words.shape[1]
    ahead = start, start + (size if count_bits(lanes) > TILE // 2 and not is_new else 0)
    renews = is_new
    while True:  # twice, if the bounds leave more pairs than a renewal costs
        if renews:
            _renew(marks, memory, tile, lanes, change, work)
        if renews == is_new:  # the first time round
            n_owns = list_owns(lanes, work)
            ahead = measure(copies, top, marks.copies, work.pairs, n_owns, work.distances, ahead)
            take_owns(bounds, tile, n_owns, work)
        if change == FORGOTTEN:
            count = _rivals_by_nodes(marks, bounds, tile, lanes, work)
        else:
            count = narrow_rivals(bounds, tile, lanes, work.centres, count, work.rivals)
        n_pairs = 0
        for place in range(count):
            n_pairs += count_bits(work.rivals[place])
        if renews or n_pairs < work.renewal:
            break
        renews = True
    measure(copies, top, marks.copies, work.pairs, list_rivals(count, work), work.distances, ahead)
    take_rivals(bounds, tile, n_pairs, work)

    while lanes:
        row = first + trailing_zeros(lanes)
        lanes &= lanes - 1
        labels[row] = settle(table, row, marks, bounds, tile, n_pairs, work)
        if labels[row] < 0:
            return NOT_FINITE
    return n_pairs


@bare_kernel
def relabel(
    table: Table,
    start: int,
    stop: int,
    marks: Landmarks,
    is_kept: bool,
    memory: Memory,
    labels: np.ndarray,
    work: Scratch,
) -> int:
    """Bring some tiles' labels up to date. Returns 0, or NOT_FINITE.

    The table's origin is padded to whole spans, and `labels` with zeros to whole tiles. Unless the
    rows are kept, the memory may be a single tile's, which all then share.
    """
    change = marks.change[0] if is_kept else FORGOTTEN
    for first in range(start, start if marks.change[0] == UNMOVED else stop, TILE):
        n_pairs = _relabel_tile(table, first, marks, change, memory, labels, work)
        if n_pairs == NOT_FINITE:
            return NOT_FINITE
        work.measured[0] += n_pairs
    return 0
