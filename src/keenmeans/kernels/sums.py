"""Sums of each cluster's rows, kept as pairs of float64 that hold about 106 bits.

Rows are added and taken out again as they move. In one float64 that would leave residue, and a
huge row passing through would wipe out the rest. `sums[cluster, 0]` holds the rounded totals and
`sums[cluster, 1]` what rounding left out; the last column holds the weight.
"""

from typing import Any

import numpy as np

from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.table import (
    CHUNK,
    Table,
    aligned_zeros,
    load_chunk,
    weight_of,
)
from keenmeans.kernels.tiles import list_lanes
from keenmeans.kernels.vectors import (
    TILE,
    Lanes,
    bits,
    convert,
    first_lanes,
    load,
    multiply_add,
    prefetch_far,
    splat,
    store,
    where,
)

_CELLS_AHEAD = 1024


def empty_sums(n_shards: int, n_clusters: int, n_columns: int) -> np.ndarray:
    return aligned_zeros(n_shards, n_clusters, 2, (n_columns // CHUNK + 1) * CHUNK)


@helper
def two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """`a + b` rounded, and exactly what the rounding lost (Knuth)."""
    rounded = a + b
    from_b = rounded - a
    return rounded, (a - (rounded - from_b)) + (b - from_b)


@helper
def _halves(a: Any) -> tuple[Any, Any]:
    spread = a * (2.0**27 + 1)
    high = spread - (spread - a)
    return high, a - high


@helper
def two_product(a: Any, b: float) -> tuple[Any, Any]:
    """`a * b` rounded, and exactly what the rounding lost (Dekker)."""
    rounded, (a_high, a_low), (b_high, b_low) = a * b, _halves(a), _halves(b)
    return rounded, a_high * b_high - rounded + a_high * b_low + a_low * b_high + a_low * b_low


@helper
def add_value(sums: np.ndarray, cluster: int, column: int, value: float, rest: float) -> None:
    sums[cluster, 0, column], lost = two_sum(sums[cluster, 0, column], value)
    sums[cluster, 1, column] += lost + rest


@helper
def _add_chunk(sums: np.ndarray, at: int, values: Lanes, rest: Any, sign: float) -> None:
    """`two_sum`, spread over the adders and the multipliers. `rest` may be None."""
    before, at_rest = load(sums, at, CHUNK), at + sums.shape[2]
    rounded = multiply_add(values, sign, before)
    from_before = before - rounded
    lost = (before - (rounded + from_before)) + multiply_add(values, sign, from_before)
    if rest is not None:
        lost = multiply_add(rest, sign, lost)
    store(sums, at, rounded)
    store(sums, at_rest, multiply_add(lost, sign * sign, load(sums, at_rest, CHUNK)))


@helper
def _move_chunk(sums: np.ndarray, old: int, new: int, j: int, values: Lanes, rest: Any) -> None:
    width, one = sums.shape[2], sums.shape[1] - 1.0  # a 1 that the compiler cannot drop
    if new >= 0:
        _add_chunk(sums, new * 2 * width + j, values, rest, one)
    if old >= 0:
        _add_chunk(sums, old * 2 * width + j, values, rest, -one)


@helper
def move_row(
    table: Table, row: int, old: int, new: int, sums: np.ndarray, sizes: np.ndarray, later: int
) -> int:
    """Move a row between two clusters' sums (either may be -1). Returns 0 if it has no weight.

    Meanwhile memory is asked for the row `later`.
    """
    start, width = row * table.row_step, sums.shape[2]
    if len(table.weights) == 0 and table.column_step == 1 and start + width <= len(table.cells):
        last = width - CHUNK
        for j in range(0, last, CHUNK):
            prefetch_far(table.cells, later * table.row_step + j)
            _move_chunk(sums, old, new, j, convert(load(table.cells, start + j, CHUNK), sums), None)
        values = convert(load(table.cells, start + last, CHUNK), sums)
        values = where(first_lanes(table.n_columns - last, CHUNK), values, 1.0)
        _move_chunk(sums, old, new, last, values, None)
        return count_move(sums, sizes, old, new)
    weight = weight_of(table, row)
    if weight == 0:
        return 0
    for j in range(0, width, CHUNK):
        prefetch_far(table.cells, later * table.row_step + j * table.column_step)
        values, rest = load_chunk(table, row, j, 1.0), splat(0.0, CHUNK)
        if weight != 1:
            values, rest = two_product(values, weight)
        _move_chunk(sums, old, new, j, values, rest)
    return count_move(sums, sizes, old, new)


@helper
def count_move(sums: np.ndarray, sizes: np.ndarray, old: int, new: int) -> int:
    if new >= 0:
        sizes[np.uintp(new)] += 1
    if old >= 0:
        sizes[np.uintp(old)] -= 1
        if sizes[np.uintp(old)] == 0:  # so that no residue is left for the next rows
            clear_cluster(sums, sizes, old)
    return 1


@helper
def clear_cluster(sums: np.ndarray, sizes: np.ndarray, cluster: int) -> None:
    sizes[cluster] = 0
    for j in range(sums.shape[2]):
        sums[cluster, 0, j] = sums[cluster, 1, j] = 0


@kernel
def recount(
    table: Table,
    before: np.ndarray,
    labels: np.ndarray,
    first: int,
    end: int,
    sums: np.ndarray,
    sizes: np.ndarray,
) -> int:
    """Update the sums of some clusters, which were those of the labels `before`.

    Returns how many rows joined them.
    """
    rows, count, joined = np.empty(table.n_rows + TILE, np.int32), 0, 0
    for top in range(0, table.n_rows, TILE):
        olds, news = load(before, top, TILE), load(labels, top, TILE)
        ours = bits(olds < end) & ~bits(olds < first) | bits(news < end) & ~bits(news < first)
        ours &= bits(olds != news) & bits(first_lanes(table.n_rows - top, TILE))
        count = list_lanes(ours, top, rows, count)
    ahead = _CELLS_AHEAD // table.n_columns + 1
    for place in range(count):
        row, later = rows[place], rows[min(place + ahead, count - 1)]
        old = before[row] if first <= before[row] < end else -1
        new = labels[row] if first <= labels[row] < end else -1
        joined += move_row(table, row, old, new, sums, sizes, later) * (new >= 0)
    return joined


@kernel
def copy_labels(labels: np.ndarray, copy: np.ndarray) -> int:
    for row in range(len(labels)):
        copy[row] = labels[row]
    return 0


@helper
def added(sums: np.ndarray, cluster: int, column: int) -> tuple[Lanes, Lanes]:
    """A chunk of the sums of all the shards, (shards, clusters, 2, width)."""
    n_shards, k, _, width = sums.shape
    at = cluster * 2 * width + column
    rounded, rest = load(sums, at, CHUNK), load(sums, at + width, CHUNK)
    for _ in range(1, n_shards):
        at += k * 2 * width
        rounded, lost = two_sum(rounded, load(sums, at, CHUNK))
        rest = rest + (lost + load(sums, at + width, CHUNK))
    return rounded, rest


@kernel
def add_sums(sums: np.ndarray, whole: np.ndarray) -> None:
    """Fill `whole` with what the sums of several shards come to."""
    width = whole.shape[2]
    for cluster in range(len(whole)):
        for j in range(0, width, CHUNK):
            rounded, rest = added(sums, cluster, j)
            store(whole, cluster * 2 * width + j, rounded)
            store(whole, (cluster * 2 + 1) * width + j, rest)
