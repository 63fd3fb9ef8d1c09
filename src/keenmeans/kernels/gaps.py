"""Rows in which NaN stands for an unknown value. Each is measured over its known columns."""

import numpy as np

from keenmeans.kernels.compiler import kernel


@kernel
def fill_two_nearest(
    rows: np.ndarray, by_column: np.ndarray, labels: np.ndarray, errors: np.ndarray
) -> None:
    """`by_column` is the centres, transposed. A row with nothing known gets the label -1."""
    squares = np.empty(by_column.shape[1])
    for i in range(len(rows)):
        squares[:] = 0
        is_known = False
        for j in range(rows.shape[1]):
            value = rows[i, j]
            if value == value:
                is_known = True
                for c in range(len(squares)):
                    squares[c] += (value - by_column[j, c]) ** 2
        first, second, least, next_least = -1, -1, np.inf, np.inf
        for c in range(len(squares) if is_known else 0):
            if squares[c] < least:
                first, second, least, next_least = c, first, squares[c], least
            elif squares[c] < next_least:
                second, next_least = c, squares[c]
        labels[0, i], labels[1, i], errors[0, i], errors[1, i] = first, second, least, next_least


@kernel
def add_known(rows: np.ndarray, labels: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> None:
    """Add each known value to its cluster's sum and count. Rows labelled -1 are passed over."""
    for i in range(len(rows)):
        label = labels[i]
        if label >= 0:
            for j in range(rows.shape[1]):
                value = rows[i, j]
                sums[label, j] += value if value == value else 0.0
                counts[label, j] += value == value
