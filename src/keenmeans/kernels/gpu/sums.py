"""Exact sums of each cluster's rows, as integers, so that the order of the atomics cannot show.

A value is cut into LIMBS digits of BITS bits, and each digit has an int64 total with room for
every row's. `sums` is (copies, LIMBS, k, WIDTH): after the D columns come the weight and the count.
Several copies keep the atomics apart when k is small. `units` holds the factors that bring a
weighted value, and a weight, below 2^BITS.
"""

import triton
import triton.language as tl
from triton.language import constexpr, tensor

from keenmeans.kernels.gpu.common import MOVED, NOT_FINITE, load_cells

# Adding this rounds a float64 to an integer, and leaves the integer in its last bits.
_ROUNDER, _ROUNDER_BITS = constexpr(1.5 * 2.0**52), constexpr(0x4338000000000000)


@triton.jit
def _halves(a: tensor) -> tensor:
    spread = a * 2.0**27 + a
    high = spread - (spread - a)
    return high, a - high


@triton.jit
def _two_product(a: tensor, b: tensor) -> tensor:
    """As `kernels.sums.two_product`, which Triton cannot call."""
    a_high, a_low = _halves(a)
    b_high, b_low = _halves(b)
    return a * b, a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low


@triton.jit
def move_rows(
    cells: tensor, row_step: tensor, column_step: tensor, weights: tensor, labels: tensor,
    moves: tensor, counters: tensor, units: tensor, sums: tensor, k: tensor,
    D: constexpr, WIDTH: constexpr, COPIES: constexpr, LIMBS: constexpr, BITS: constexpr,
    ROWS: constexpr, COLUMNS: constexpr,
) -> None:  # fmt: skip
    count = tl.load(counters + MOVED)
    limb_size = tl.cast(k, tl.int64) * WIDTH
    sums += tl.program_id(0) % COPIES * LIMBS * limb_size
    for first in range(tl.program_id(0) * ROWS, count, tl.num_programs(0) * ROWS):
        places = first + tl.arange(0, ROWS)
        present = places < count
        rows, old = (
            tl.load(moves + 2 * places, present, 0),
            tl.load(moves + 2 * places + 1, present, 0),
        )
        joins = sums + tl.load(labels + rows).to(tl.int64) * WIDTH
        leaves, has_left = sums + old.to(tl.int64) * WIDTH, (old >= 0)[:, None]
        weight = present.to(tl.float64) if weights is None else tl.load(weights + rows, present, 0)
        for column in range(0, D, COLUMNS):
            columns = column + tl.arange(0, COLUMNS)
            mask = present[:, None] & (columns < D)[None, :]
            x = load_cells(cells, row_step, column_step, rows, columns, mask) * tl.load(units)
            places_in, places_out = joins[:, None] + columns, leaves[:, None] + columns
            if weights is not None:
                x, rest = _two_product(x, weight[:, None])
                _add_digits(places_in, places_out, has_left, rest, limb_size, LIMBS, BITS)
            _add_digits(places_in, places_out, has_left, x, limb_size, LIMBS, BITS)
        pair = tl.arange(0, 2)[None, :]
        tail = tl.where(pair == 0, (weight * tl.load(units + 1))[:, None], (weight > 0)[:, None])
        at = D + pair
        _add_digits(
            joins[:, None] + at, leaves[:, None] + at, has_left, tail, limb_size, LIMBS, BITS
        )


@triton.jit
def _add_digits(
    joins: tensor, leaves: tensor, has_left: tensor, values: tensor, limb_size: tensor,
    LIMBS: constexpr, BITS: constexpr,
) -> None:  # fmt: skip
    for limb in tl.static_range(LIMBS):
        rounded = values + _ROUNDER
        digit = rounded.to(tl.int64, bitcast=True) - _ROUNDER_BITS
        values = (values - (rounded - _ROUNDER)) * 2.0**BITS
        # Most float32 values fit the first digit, so most later atomics are never sent.
        tl.atomic_add(joins + limb * limb_size, digit, digit != 0, sem="relaxed")
        tl.atomic_add(leaves + limb * limb_size, -digit, (digit != 0) & has_left, sem="relaxed")


@triton.jit
def _total(
    at: tensor, limb_size: tensor, COPIES: constexpr, LIMBS: constexpr, BITS: constexpr
) -> tensor:
    """Totals in float64, and what that rounding lost. Each digit converts exactly in halves."""
    at = at[None, :] + tl.arange(0, COPIES)[:, None] * LIMBS * limb_size
    total = tl.zeros((at.shape[1],), tl.float64)
    lost, place = total, total + 1
    for limb in tl.static_range(LIMBS):
        digits = tl.sum(tl.load(at + limb * limb_size), 0)
        low = digits & 0x7FFFFFFF
        for half in tl.static_range(2):
            part = (low if half else digits - low).to(tl.float64) * place
            rounded = total + part
            from_part = rounded - total
            lost += (total - (rounded - from_part)) + (part - from_part)
            total = rounded
        place *= 2.0**-BITS
    return total + lost, lost - ((total + lost) - total)


@triton.jit
def move_centres(
    sums: tensor, units: tensor, centres: tensor, means: tensor, counters: tensor, report: tensor,
    D: constexpr, WIDTH: constexpr, COPIES: constexpr, LIMBS: constexpr, BITS: constexpr,
    COLUMNS: constexpr,
) -> None:  # fmt: skip
    """One program to a cluster. `report` gets k squared moves, k sizes, then the two counters."""
    cluster, k = tl.program_id(0).to(tl.int64), tl.num_programs(0).to(tl.int64)
    sums += cluster * WIDTH
    pair = tl.arange(0, 2)
    tail, tail_rest = _total(sums + D + pair, k * WIDTH, COPIES, LIMBS, BITS)
    weight = tl.sum(tl.where(pair == 0, tail, 0))
    weight_rest = tl.sum(tl.where(pair == 0, tail_rest, 0))
    size = tl.sum(tl.where(pair == 1, tail, 0))
    shift = tl.zeros((COLUMNS,), tl.float64)
    for column in range(0, D, COLUMNS):
        columns = column + tl.arange(0, COLUMNS)
        total, rest = _total(sums + tl.minimum(columns, D), k * WIDTH, COPIES, LIMBS, BITS)
        centre = tl.load(centres + cluster * D + columns, columns < D, 0)
        # Rounded once, as in `kernels.sums.mean_of`.
        divisor = tl.where(weight > 0, weight, 1)
        guess = total / divisor
        product, lost = _two_product(guess, divisor)
        mean = guess + (total - product - lost + rest - guess * weight_rest) / divisor
        mean = mean / tl.load(units) * tl.load(units + 1)
        mean = tl.where(tl.where(columns < D, weight, 0) > 0, mean, centre)
        tl.store(means + cluster * D + columns, mean, columns < D)
        shift += (mean - centre) * (mean - centre)
    tl.store(report + cluster, tl.sum(shift))
    tl.store(report + k + cluster, size)
    if cluster == 0:
        flags = tl.load(counters + tl.where(pair == 0, MOVED, NOT_FINITE))
        tl.store(report + 2 * k + pair, flags.to(tl.float64))
