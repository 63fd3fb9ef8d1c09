"""Many rounds in one call, for tables so small that a round costs less than a call from Python.

The assignment, the update and the stopping rule are the very ones that `core.lloyd` uses.
"""

import numpy as np

from keenmeans.kernels.compiler import kernel
from keenmeans.kernels.hartigan import move_single_rows
from keenmeans.kernels.ledger import NOT_FINITE, Ledger
from keenmeans.kernels.sums import has_settled, move_centres
from keenmeans.kernels.sweep import sweep
from keenmeans.kernels.table import CHUNK, Table, round_up

SETTLED, OUT_OF_ROUNDS, INTERRUPTED = range(3)


@kernel
def descend(
    table: Table, centres: np.ndarray, ledger: Ledger, max_rounds: int, tolerance: float
) -> tuple[int, int]:
    """Move `centres` in place. Returns the rounds finished and why they ended.

    An empty cluster or a value that is not finite interrupts a round, for the caller to handle.
    """
    for finished in range(max_rounds):
        if sweep(table, centres, ledger) == NOT_FINITE:
            return finished, INTERRUPTED
        for size in ledger.sizes:
            if size == 0:
                return finished, INTERRUPTED
        if has_settled(move_centres(ledger.sums, ledger.sizes, centres), tolerance):
            return finished + 1, SETTLED
    return max_rounds, OUT_OF_ROUNDS


@kernel
def refine(table: Table, centres: np.ndarray, ledger: Ledger) -> bool:
    """A pass of Hartigan's moves on an up-to-date ledger. Returns whether any row moved."""
    k, d = centres.shape
    moved = move_single_rows(table, ledger, np.empty((d + 2, round_up(k, CHUNK)), np.float64))
    move_centres(ledger.sums, ledger.sizes, centres)
    return moved > 0
