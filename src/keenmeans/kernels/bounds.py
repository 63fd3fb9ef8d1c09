"""A lower bound for each row and centre, and an upper bound on each row's own distance (Elkan's).

A lower bound is kept in 16 bits, as a gap: the bound, less the row's base, plus the reading of the
centre's odometer when it was written. So it wears away without being written to. The base is near
the row's own distance, which makes the bounds that matter the precise ones. A row's own centre has
an endless gap. Every rounding errs towards a measurement, and so does NaN.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.kernels.compiler import helper
from keenmeans.kernels.ledger import ROUND_DOWN, ROUND_UP
from keenmeans.kernels.narrow import from_upper_half, upper_half
from keenmeans.kernels.table import aligned_empty, aligned_zeros
from keenmeans.kernels.vectors import TILE, Lanes, Scalar, bits, load, prefetch, splat, store, where

BYTES_PER_PAIR = 2
_GAPS_IN_LINE, _GAPS_AHEAD = 32, 2048


class Bounds(NamedTuple):
    """For whole tiles of rows, in the units of the points."""

    gaps: np.ndarray  # (tiles, centres, TILE)
    bases: np.ndarray  # (tiles, TILE)
    uppers: np.ndarray  # (tiles, TILE)
    odometers: np.ndarray  # float32 (centres,): how far each has drifted


def new_bounds(n_rows: int, odometers: np.ndarray) -> Bounds:
    tiles = -(-n_rows // TILE)
    bases, uppers = aligned_zeros(2, tiles, TILE, dtype=np.float32)
    gaps = aligned_empty(tiles, len(odometers), TILE, dtype=np.uint16)
    return Bounds(gaps, bases, uppers, odometers)


@helper
def _place(bounds: Bounds, tile: int, centre: int) -> int:
    return (tile * len(bounds.odometers) + centre) * TILE


@helper
def _gaps(bounds: Bounds, tile: int, centre: int) -> Lanes:
    place = _place(bounds, tile, centre)
    for line in range(0, TILE, _GAPS_IN_LINE):
        prefetch(bounds.gaps, place + line + _GAPS_AHEAD)
    return from_upper_half(load(bounds.gaps, place, TILE))


@helper
def _keep(bounds: Bounds, place: int, gaps: Lanes) -> None:
    # Dropping bits rounds towards zero, which for a negative gap is the wrong way.
    positive, negative = gaps * ROUND_DOWN, gaps * (1 + 2.0**-6)
    store(bounds.gaps, place, upper_half(where(negative < positive, negative, positive)))


@helper
def set_bound(bounds: Bounds, tile: int, centre: Scalar, lane: int, lower: float) -> None:
    gap = lower - bounds.bases[np.uintp(tile), np.uintp(lane)] + bounds.odometers[np.uintp(centre)]
    _keep(bounds, _place(bounds, tile, centre) + lane, splat(gap, 1))


@helper
def set_own(bounds: Bounds, tile: int, centre: Scalar, lane: int) -> None:
    _keep(bounds, _place(bounds, tile, centre) + lane, splat(np.float32(np.inf), 1))


@helper
def raise_bounds(bounds: Bounds, tile: int, centre: int, lower: Lanes, is_new: bool) -> None:
    """Take in a centre's lower bounds, wherever they are better or there are none yet."""
    gaps = lower - load(bounds.bases, tile * TILE, TILE) + bounds.odometers[centre]
    if not is_new:
        old = _gaps(bounds, tile, centre)
        gaps = where(old > gaps, old, gaps)
    _keep(bounds, _place(bounds, tile, centre), gaps)


@helper
def rebase(bounds: Bounds, tile: int, readings: np.ndarray) -> None:
    """Make a tile's gaps small again, for odometers that were set back to 0 from `readings`."""
    uppers = load(bounds.uppers, tile * TILE, TILE)
    shifts = load(bounds.bases, tile * TILE, TILE) * ROUND_DOWN - uppers * ROUND_UP
    store(bounds.bases, tile * TILE, uppers)
    for c in range(len(readings)):
        _keep(bounds, _place(bounds, tile, c), _gaps(bounds, tile, c) + shifts - readings[c])


@helper
def loosen(bounds: Bounds, tile: int, own_drifts: Lanes) -> None:
    store(
        bounds.uppers, tile * TILE, (load(bounds.uppers, tile * TILE, TILE) + own_drifts) * ROUND_UP
    )


@helper
def narrow_rivals(
    bounds: Bounds, tile: int, lanes: int, centres: np.ndarray, count: int, rivals: np.ndarray
) -> int:
    """Of `centres[:count]`, keep those that may win a row among `lanes`, and return how many.

    `rivals` gets, for each centre kept, a bit for each such row.
    """
    uppers, bases = load(bounds.uppers, tile * TILE, TILE), load(bounds.bases, tile * TILE, TILE)
    limits, kept = uppers * ROUND_UP - bases * ROUND_DOWN, 0
    for place in range(count):
        c = centres[np.uintp(place)]
        rows = lanes & ~bits(_gaps(bounds, tile, c) > limits + bounds.odometers[np.uintp(c)])
        centres[np.uintp(kept)], rivals[np.uintp(kept)] = c, rows
        kept += rows != 0
    return kept
