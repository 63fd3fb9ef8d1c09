"""Mini-batch steps on wide sparse rows, at a cost that does not grow with the number of columns.

A centre is kept as a total and a mass, so that a row changes only the columns that it holds.
"""

import numpy as np

from keenmeans.kernels.compiler import kernel
from keenmeans.kernels.sparse import SparseTable, fill_products


@kernel
def absorb(table: SparseTable, totals: np.ndarray, norms: np.ndarray, masses: np.ndarray) -> float:
    """Add each row to the total of its nearest centre. Returns the batch's inertia.

    `totals` is laid out by `sparse.transpose`, and `norms` holds their squared norms. A centre of
    no mass has its position for a total, until its first row replaces that.
    """
    labels = np.empty(len(table.starts) - 1, np.int64)
    products, inertia = np.empty(totals.shape[1], np.float64), 0.0
    for row in range(len(labels)):
        norm, least, labels[row] = fill_products(table, row, totals, products), np.inf, 0
        for c in range(len(masses)):
            mass = masses[c] if masses[c] > 0 else 1.0
            score = (norms[c] / mass - 2 * products[c]) / mass
            if score < least:
                least, labels[row] = score, c
        inertia += max(norm + least, 0.0)
    for row in range(len(labels)):
        c = labels[row]
        if masses[c] == 0:
            norms[c] = 0
            for j in range(len(totals)):
                totals[j, c] = 0
        masses[c] += 1
        for at in range(table.starts[row], table.starts[row + 1]):
            value, j = np.float64(table.values[at]), table.columns[at]
            norms[c] += value * (2 * totals[j, c] + value)
            totals[j, c] += value
    return inertia
