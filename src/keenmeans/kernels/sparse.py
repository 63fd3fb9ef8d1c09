"""CSR rows against dense centres, with the labels that the same rows would get if dense.

A distance is first taken as `|x|^2 + |c|^2 - 2 x.c` in float64, which reads only the row's stored
values. Where that is too rough to decide, the row and the centre's own nonzeros are walked side by
side: the columns skipped would add exact zeros, so the sum has the bits of the dense one.
"""

from typing import NamedTuple

import numpy as np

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
from keenmeans.kernels.sums import add_value, count_move, two_product
from keenmeans.kernels.table import CHUNK, aligned_zeros, weight_of
from keenmeans.kernels.tiles import SPARE_ROWS
from keenmeans.kernels.vectors import Lanes, load_like, multiply_add, prefetch, splat, store

_ACCURACY = 1e-7  # of a distance that is reported; a rougher one is walked
_VALUES_AHEAD = 24
_WIDE = 32  # centres whose products stay in registers for a whole row


class SparseTable(NamedTuple):
    values: np.ndarray
    columns: np.ndarray  # ascending within a row, with no repeats
    starts: np.ndarray  # (rows + 1,)
    weights: np.ndarray  # float64; empty where every row weighs 1


class Workspace(NamedTuple):
    """What the kernels derive from k centres: megabytes, which a shard keeps between calls."""

    columns: np.ndarray  # (d, k padded with zeros to whole vectors): the centres, transposed
    norms: np.ndarray  # squared
    nonzeros: np.ndarray  # (k, d): each centre's columns that are not zero, listed on first use
    counts: np.ndarray  # how many those are, or -1
    distances: np.ndarray  # of the row in hand


def new_workspace(k: int, d: int) -> Workspace:
    width = CHUNK if k <= CHUNK else k + -k % _WIDE
    nonzeros, counts = np.empty((k, d), np.int32), np.empty(k, np.int64)
    return Workspace(aligned_zeros(d, width), np.empty(k), nonzeros, counts, np.empty(width))


class _Centres(NamedTuple):
    rows: np.ndarray  # (k, d)
    rounding: float  # the error of a distance, for each unit of |x|^2 + |c|^2
    work: Workspace


@kernel
def transpose(centres: np.ndarray, work: Workspace) -> None:
    k, d = centres.shape
    columns, norms = work.columns, work.norms
    for c in range(k):
        norms[c], work.counts[c] = 0, -1
    for j in range(d):
        for c in range(k):
            columns[j, c] = centres[c, j]
            norms[c] += centres[c, j] ** 2


@kernel
def _prepare(centres: np.ndarray, work: Workspace) -> _Centres:
    transpose(centres, work)
    return _Centres(centres, (centres.shape[1] + 8) * 2.0**-50, work)


@helper
def _fill_some(
    table: SparseTable, row: int, columns: np.ndarray, c: int, sums: Lanes, products: np.ndarray
) -> float:
    width, last, norm = columns.shape[1], len(table.columns) - 1, 0.0
    for at in range(np.uintp(table.starts[row]), np.uintp(table.starts[row + 1])):
        later = np.uintp(min(int(np.intp(at)) + _VALUES_AHEAD, last))
        prefetch(columns, table.columns[later] * width + c)
        value = np.float64(table.values[at])
        sums = multiply_add(load_like(columns, table.columns[at] * width + c, sums), value, sums)
        norm += value * value
    store(products, c, sums)
    return norm


@helper
def fill_products(table: SparseTable, row: int, columns: np.ndarray, products: np.ndarray) -> float:
    """The row's dot product with each of `columns`. Returns its squared norm."""
    if len(products) == CHUNK:
        return _fill_some(table, row, columns, 0, splat(0.0, CHUNK), products)
    norm = 0.0
    for c in range(0, len(products), _WIDE):
        norm = _fill_some(table, row, columns, c, splat(0.0, _WIDE), products)
    return norm


@helper
def _estimate(table: SparseTable, row: int, centres: _Centres) -> float:
    """Fill `centres.work.distances`. Returns the row's squared norm."""
    norm = fill_products(table, row, centres.work.columns, centres.work.distances)
    for c in range(len(centres.work.norms)):
        centres.work.distances[c] = norm + centres.work.norms[c] - 2 * centres.work.distances[c]
    return norm


@helper
def _walk(table: SparseTable, row: int, centres: _Centres, c: int) -> float:
    d = centres.rows.shape[1]
    if centres.work.counts[c] < 0:
        centres.work.counts[c] = 0
        for j in range(d):
            if centres.rows[c, j] != 0:
                centres.work.nonzeros[c, centres.work.counts[c]] = j
                centres.work.counts[c] += 1
    at, end, place, distance = np.int64(table.starts[row]), table.starts[row + 1], 0, 0.0
    while at < end or place < centres.work.counts[c]:
        in_row = table.columns[at] if at < end else d
        in_centre = centres.work.nonzeros[c, place] if place < centres.work.counts[c] else d
        j = min(in_row, in_centre)
        difference = (table.values[at] if in_row == j else 0.0) - centres.rows[c, j]
        distance += difference * difference
        at += in_row == j
        place += in_centre == j
    return distance


@helper
def _accurate(
    table: SparseTable, row: int, norm: float, centres: _Centres, c: int, estimate: float
) -> float:
    if estimate * _ACCURACY > centres.rounding * (norm + centres.work.norms[c]):
        return estimate
    return _walk(table, row, centres, c)


@helper
def _nearest(table: SparseTable, row: int, centres: _Centres) -> tuple[int, float]:
    """The nearest centre (-1 if no distance is finite), and a lower bound on its margin."""
    norm, k = _estimate(table, row, centres), len(centres.work.norms)
    label, upper, lowest, second = -1, np.inf, np.inf, np.inf
    for c in range(k):
        slack = centres.rounding * (norm + centres.work.norms[c])
        lower = centres.work.distances[c] - slack
        if not lower > -np.inf:  # a square overflowed
            lower = -np.inf
        second = min(second, max(lowest, lower))
        if lower < lowest:
            label, lowest, upper = c, lower, lower + 2 * slack
        centres.work.distances[c] = lower
    if second > upper > -np.inf:
        return label, np.sqrt(second) - np.sqrt(max(upper, 0.0))
    label, best = -1, np.inf
    for c in range(k):
        if lowest == -np.inf or not centres.work.distances[c] > upper:
            distance = _walk(table, row, centres, c)
            if distance < best:
                label, best = c, distance
    return label, 0.0


@helper
def _add_row(table: SparseTable, row: int, weight: float, sums: np.ndarray, cluster: int) -> None:
    for at in range(table.starts[row], table.starts[row + 1]):
        value, rest = two_product(np.float64(table.values[at]), weight)
        add_value(sums, cluster, table.columns[at], value, rest)
    add_value(sums, cluster, sums.shape[2] - 1, weight, 0.0)


@helper
def _visit(
    table: SparseTable, centres: _Centres, ledger: Ledger, rows: np.ndarray, count: int
) -> int:
    moved = 0
    for place in range(count):
        row = rows[place]
        new, margin = _nearest(table, row, centres)
        if new < 0:
            return NOT_FINITE
        ledger.expiry[row] = (min(margin, LONGEST_LIFE) - TINY + ledger.clocks[new]) * ROUND_DOWN
        old, weight = ledger.labels[row], weight_of(table, row)
        ledger.labels[row] = new
        if new != old and weight > 0 and len(ledger.sums):
            _add_row(table, row, weight, ledger.sums, new)
            if old >= 0:
                _add_row(table, row, -weight, ledger.sums, old)
            moved += count_move(ledger.sums, ledger.sizes, old, new)
    return moved


@kernel
def sweep(table: SparseTable, centres: np.ndarray, work: Workspace, ledger: Ledger) -> int:
    """As `kernels.sweep.sweep`."""
    n = len(table.starts) - 1
    rows = np.empty(n + SPARE_ROWS, np.int32)
    count = choose_rows(ledger, centres, n, 1.0, np.empty(len(centres), np.float64), rows)
    moved = _visit(table, _prepare(centres, work), ledger, rows, count) if count else 0
    return close(ledger, centres, moved)


@kernel
def fill_squares(
    table: SparseTable, points: np.ndarray, work: Workspace, squares: np.ndarray
) -> None:
    """Fill (points, rows) with squared distances."""
    centres = _prepare(points, work)
    for row in range(squares.shape[1]):
        norm = _estimate(table, row, centres)
        for c in range(len(points)):
            squares[c, row] = _accurate(table, row, norm, centres, c, centres.work.distances[c])


@kernel
def fill_errors(
    table: SparseTable,
    points: np.ndarray,
    work: Workspace,
    labels: np.ndarray,
    errors: np.ndarray,
    inertia: np.ndarray,
) -> int:
    """As `kernels.errors.fill_errors`."""
    centres, inertia[0] = _prepare(points, work), 0
    for row in range(len(table.starts) - 1):
        c, norm, product = labels[row], 0.0, 0.0
        for at in range(np.uintp(table.starts[row]), np.uintp(table.starts[row + 1])):
            norm += np.float64(table.values[at]) ** 2
            product += table.values[at] * points[c, np.uintp(table.columns[at])]
        error = _accurate(table, row, norm, centres, c, norm + centres.work.norms[c] - 2 * product)
        inertia[0] += error * weight_of(table, row)
        if len(errors):
            errors[row] = error
    return 0


@kernel
def fill_moments(table: SparseTable, mean: np.ndarray) -> tuple[float, float]:
    """Fill `mean`, which starts as zeros. Returns the weight, and the scatter around the mean."""
    # Added in one order, so that a column with no zeros has exactly the whole weight.
    weight, stored_weights = 0.0, np.zeros(len(mean), np.float64)
    for row in range(len(table.starts) - 1):
        weight += weight_of(table, row)
        for at in range(table.starts[row], table.starts[row + 1]):
            mean[table.columns[at]] += table.values[at] * weight_of(table, row)
            stored_weights[table.columns[at]] += weight_of(table, row)
    scatter, offsets = 0.0, np.empty(len(mean), np.float64)
    for j in range(len(mean)):
        mean[j] /= weight if weight > 0 else 1.0
        offsets[j] = -(weight - stored_weights[j]) * mean[j]
        scatter -= offsets[j] * mean[j]
    for row in range(len(table.starts) - 1):
        for at in range(table.starts[row], table.starts[row + 1]):
            offset = table.values[at] - mean[table.columns[at]]
            offsets[table.columns[at]] += offset * weight_of(table, row)
            scatter += offset**2 * weight_of(table, row)
    for j in range(len(mean) if weight > 0 else 0):  # take out what rounding the mean put in
        mean[j] += offsets[j] / weight
        scatter -= offsets[j] ** 2 / weight
    return weight, scatter
