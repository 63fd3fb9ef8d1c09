"""Wide rows and centres as 16-bit multiples of a step of their own, and distances between those.

Here lanes are columns, so that any one row can be measured against any one centre.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.kernels.compiler import helper
from keenmeans.kernels.narrow import add_short_products
from keenmeans.kernels.points import LEAST_PEAK, SPAN, blur_of, load_point, rounding_of, width_of
from keenmeans.kernels.table import Table, aligned_empty
from keenmeans.kernels.vectors import (
    TILE,
    Lanes,
    convert,
    four_totals,
    greater,
    largest,
    load,
    lookup,
    multiply_add,
    prefetch_far,
    rint,
    splat,
    sqrt,
    store,
    total,
)

BYTES_PER_CELL = 2
LANE_BITS = TILE.bit_length() - 1  # a pair of a row and a centre is `centre << LANE_BITS | lane`
PAIRS_AT_ONCE = 4
_WORDS = SPAN // 2  # in a span, and in a cache line
_LONGEST = 32_500  # of the cells in one lane of the spans; twice its square fits int32


class Copies(NamedTuple):
    cells: np.ndarray  # int16 (rows, width)
    words: np.ndarray  # the cells, seen as int32
    steps: np.ndarray
    peaks: np.ndarray  # the largest magnitude, in steps
    blurs: np.ndarray  # more than the copy is off from the row; inf if no copy serves
    norms: np.ndarray  # float64: of the copy, squared


def new_copies(n_rows: int, n_columns: int) -> Copies:
    cells = aligned_empty(n_rows, width_of(n_columns), dtype=np.int16)
    steps, peaks, blurs = np.zeros((3, n_rows), np.float32)
    return Copies(cells, cells.view(np.int32), steps, peaks, blurs, np.zeros(n_rows))


@helper
def _add_products(
    rows: Copies, centres: Copies, pair: tuple[int, int], j: int, sums: Lanes
) -> Lanes:
    row, centre = load(rows.words, pair[0] + j, _WORDS), load(centres.words, pair[1] + j, _WORDS)
    return add_short_products(row, centre, sums)


@helper
def copy_row(
    table: Table, row: int, scale: float, point: np.ndarray, copies: Copies, place: int
) -> None:
    """`point` is scratch space for one."""
    peak, width = load_point(table, row, scale, point, 0), point.shape[1]
    if not peak < np.inf:
        copies.steps[place], copies.blurs[place], copies.norms[place] = 0, np.inf, 0
        return
    squares = misses = splat(np.float32(0), SPAN)
    for j in range(0, width, SPAN):
        squares = multiply_add(load(point, j, SPAN), load(point, j, SPAN), squares)
    step = max(np.sqrt(largest(squares)), peak) / np.float32(_LONGEST)
    inverse, sums, start = np.float32(1) / step, splat(np.int32(0), _WORDS), place * width // 2
    for j in range(0, width, SPAN):
        cells = rint(load(point, j, SPAN) * inverse)
        store(copies.cells, place * width + j, convert(cells, copies.cells))
        miss = multiply_add(cells, -step, load(point, j, SPAN))
        misses = multiply_add(miss, miss, misses)
    for j in range(0, width // 2, _WORDS):
        sums = _add_products(copies, copies, (start, start), j, sums)
    miss = np.sqrt(total(misses)) * (np.float32(1) + rounding_of(point))
    copies.steps[place], copies.peaks[place] = step, np.ceil(peak * inverse)
    copies.blurs[place] = miss + blur_of(point, peak)
    copies.norms[place] = total(convert(sums, copies.norms)) * np.float64(step) ** 2


@helper
def relative_blur(centres: Copies) -> float:
    """The most that any copy is off, as a share of its length and the least peak.

    A centre is no longer than a row and its distance, so that gives each row one blur for all.
    """
    most = 0.0
    for c in range(len(centres.blurs)):
        most = max(most, centres.blurs[c] / (np.sqrt(centres.norms[c]) + LEAST_PEAK))
    return most + 2.0**-20  # and for the roundings of a distance, and of its bounds


@helper
def blurs_of_tile(rows: Copies, first: int, relative: float) -> Lanes:
    """A measured distance is off by less than its row's blur, plus `relative` times itself."""
    lengths = sqrt(convert(load(rows.norms, first, TILE), rows.blurs)) + LEAST_PEAK
    return multiply_add(lengths, relative, load(rows.blurs, first, TILE))


@helper
def _locate(rows: Copies, first: int, pairs: np.ndarray, place: int) -> tuple[int, int]:
    pair, width = pairs[np.uintp(place)], rows.words.shape[1]
    return (first + (pair & (TILE - 1))) * width, (pair >> LANE_BITS) * width


@helper
def _squares(rows: Copies, row: Lanes, centres: Copies, centre: Lanes, products: Lanes) -> Lanes:
    """In float64, since the terms may all but cancel."""
    steps = convert(lookup(rows.steps, row), rows.norms)
    products = products * steps * convert(lookup(centres.steps, centre), rows.norms)
    return multiply_add(products, -2, lookup(rows.norms, row) + lookup(centres.norms, centre))


@helper
def measure(
    rows: Copies,
    first: int,
    centres: Copies,
    pairs: np.ndarray,
    count: int,
    distances: np.ndarray,
    ahead: tuple[int, int],
) -> tuple[int, int]:
    """Fill `distances` for pairs in the tile at `first`. Both arrays have room to spare.

    Meanwhile memory is asked for the range of words `ahead`. Returns what is left of that.
    """
    asked, end = ahead
    for spare in range(count, count + PAIRS_AT_ONCE):
        pairs[spare] = pairs[0]
    for place in range(0, count, PAIRS_AT_ONCE):
        a, b = _locate(rows, first, pairs, place), _locate(rows, first, pairs, place + 1)
        c, d = _locate(rows, first, pairs, place + 2), _locate(rows, first, pairs, place + 3)
        sa = sb = sc = sd = splat(np.int32(0), _WORDS)
        for j in range(0, rows.words.shape[1], _WORDS):
            prefetch_far(rows.words, asked)
            prefetch_far(rows.words, asked + _WORDS)
            asked = min(asked + 2 * _WORDS, end)
            sa, sb = _add_products(rows, centres, a, j, sa), _add_products(rows, centres, b, j, sb)
            sc, sd = _add_products(rows, centres, c, j, sc), _add_products(rows, centres, d, j, sd)
        like, four = rows.norms, load(pairs, place, PAIRS_AT_ONCE)
        products = four_totals(
            convert(sa, like), convert(sb, like), convert(sc, like), convert(sd, like)
        )
        squares = _squares(rows, (four & TILE - 1) | first, centres, four >> LANE_BITS, products)
        store(distances, place, convert(squares, distances))
    for place in range(0, count, _WORDS):
        store(
            distances,
            place,
            sqrt(greater(load(distances, place, _WORDS), splat(np.float32(0), _WORDS))),
        )
    return asked, end
