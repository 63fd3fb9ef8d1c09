"""Sums of each cluster's rows, kept as pairs of float64 that hold about 106 bits.

Rows are added and taken out again as they move. In one float64 that would leave residue, and a
huge row passing through would wipe out the rest. `sums[cluster, 0]` holds the rounded totals and
`sums[cluster, 1]` what rounding left out; the last column holds the weight.
"""

from typing import Any

import numpy as np

from keenmeans.kernels.compiler import helper, kernel, shared
from keenmeans.kernels.table import (
    CHUNK,
    Table,
    aligned_zeros,
    load_chunk,
    weight_of,
)
from keenmeans.kernels.vectors import Lanes, load, prefetch, splat, store

_CELLS_AHEAD = 1024


def empty_sums(n_clusters: int, n_columns: int) -> np.ndarray:
    return aligned_zeros(n_clusters, 2, (n_columns // CHUNK + 1) * CHUNK)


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
def _add_chunk(sums: np.ndarray, cluster: int, column: int, values: Lanes, rest: Any) -> None:
    width = sums.shape[2]
    at = cluster * 2 * width + column
    rounded, lost = two_sum(load(sums, at, CHUNK), values)
    store(sums, at, rounded)
    store(sums, at + width, load(sums, at + width, CHUNK) + (lost + rest))


@helper
def move_row(
    table: Table, row: int, old: int, new: int, sums: np.ndarray, sizes: np.ndarray, later: int
) -> int:
    """Move a row between two clusters' sums (either may be -1). Returns 0 if it has no weight.

    Meanwhile memory is asked for the row `later`.
    """
    weight = weight_of(table, row)
    if weight == 0:
        return 0
    for j in range(0, sums.shape[2], CHUNK):
        prefetch(table.cells, later * table.row_step + j * table.column_step)
        values, rest = load_chunk(table, row, j, 1.0), splat(0.0, CHUNK)
        if weight != 1:
            values, rest = two_product(values, weight)
        if new >= 0:
            _add_chunk(sums, new, j, values, rest)
        if old >= 0:
            _add_chunk(sums, old, j, values * -1.0, rest * -1.0)
    return count_move(sums, sizes, old, new)


@helper
def count_move(sums: np.ndarray, sizes: np.ndarray, old: int, new: int) -> int:
    if new >= 0:
        sizes[np.uintp(new)] += 1
    if old >= 0:
        sizes[np.uintp(old)] -= 1
        if sizes[np.uintp(old)] == 0:  # so that no residue is left for the next rows
            for j in range(sums.shape[2]):
                sums[old, 0, j] = sums[old, 1, j] = 0
    return 1


@kernel
def recount(
    table: Table,
    before: np.ndarray,
    labels: np.ndarray,
    first: int,
    sums: np.ndarray,
    sizes: np.ndarray,
) -> int:
    """Update the sums of the clusters from `first` on, which were those of the labels `before`.

    Returns how many rows joined them.
    """
    rows, count, joined = np.empty(table.n_rows + 1, np.int32), 0, 0
    for row in range(table.n_rows):
        is_ours = (np.uint32(before[row] - first) < len(sums)) | (
            np.uint32(labels[row] - first) < len(sums)
        )
        rows[np.uintp(count)] = row
        count += is_ours & (before[row] != labels[row])
    ahead = _CELLS_AHEAD // table.n_columns + 1
    for place in range(count):
        row, later = rows[place], rows[min(place + ahead, count - 1)]
        old, new = before[row] - first, labels[row] - first
        old, new = old if old < len(sums) else -1, new if new < len(sums) else -1
        joined += move_row(table, row, old, new, sums, sizes, later) * (new >= 0)
    return joined


@kernel
def add_sums(sums: np.ndarray, more: np.ndarray) -> None:
    for cluster in range(len(sums)):
        for j in range(sums.shape[2]):
            add_value(sums, cluster, j, more[cluster, 0, j], more[cluster, 1, j])


@helper
def weight_in(sums: np.ndarray, cluster: int) -> tuple[float, float]:
    return two_sum(sums[cluster, 0, -1], sums[cluster, 1, -1])


@helper
def mean_of(sums: np.ndarray, cluster: int, column: int, weight: tuple[float, float]) -> float:
    """Rounded once, so that equal values have that very mean.

    In a constant column of 1e18, a last bit would outweigh every other column.
    """
    total, rest = two_sum(sums[cluster, 0, np.uintp(column)], sums[cluster, 1, np.uintp(column)])
    guess = total * (1 / weight[0])
    product, lost = two_product(guess, weight[0])
    return guess + (total - product - lost + rest - guess * weight[1]) * (1 / weight[0])


@shared
def has_settled(shift: float, tolerance: float) -> bool:
    """The stopping rule. If no row moved, the sums are unchanged and the shift is exactly 0."""
    return shift <= tolerance


@kernel
def move_centres(sums: np.ndarray, sizes: np.ndarray, centres: np.ndarray) -> float:
    """Move each centre that has rows to their mean. Returns the sum of the squared moves."""
    shift, means = 0.0, np.empty(centres.shape[1], np.float64)
    for cluster in range(len(centres)):
        if sizes[cluster] > 0:
            weight = weight_in(sums, cluster)
            for j in range(len(means)):  # apart from the sum, so that it is vectorised
                means[j] = mean_of(sums, cluster, j, weight)
            for j in range(len(means)):
                shift += (means[j] - centres[cluster, j]) ** 2
                centres[cluster, j] = means[j]
    return shift
