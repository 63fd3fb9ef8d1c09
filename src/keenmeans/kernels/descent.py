"""Many rounds in one call, since a round may cost less than a call from Python.

It only hurries `core.lloyd` over the rounds in which that has nothing to decide.
"""

import numpy as np

from keenmeans.kernels.board import BUSY, MOOD, RESTING, share
from keenmeans.kernels.compiler import bare_kernel
from keenmeans.kernels.means import Update, has_settled


@bare_kernel
def run_rounds(
    board: np.ndarray,
    tasks: np.ndarray,
    edges: np.ndarray,
    update: Update,
    done: int,
    end: int,
    moved: int,
    tolerance: float,
) -> tuple[int, int, float, bool]:
    """Perform the batches of tasks from `done` to `end`, counted on through the rounds.

    A round's batches lie between `edges`, and fill `update` from its centres. Returns how many are
    then done, the last round's rows moved (or fault) and shift, and whether to stop there.
    """
    (centres, means, sizes, shifts), shift, stops = update, 0.0, False
    board[MOOD] = BUSY
    while done < end and not stops:
        batch = done % (len(edges) - 1)
        for c in range(len(centres) if done and batch == 0 else 0):
            for j in range(centres.shape[1] if shifts[c] else 0):
                centres[c, j] = means[c, j]
        count = share(board, tasks, edges[batch], edges[batch + 1])
        done, moved, stops = done + 1, moved + count if batch and count >= 0 else count, count < 0
        if batch == len(edges) - 2:
            shift = 0.0
            for c in range(len(centres)):
                shift, stops = shift + shifts[c], stops or sizes[c] == 0
            stops = stops or has_settled(shift, tolerance)
    board[MOOD] = RESTING
    return done, moved, shift, stops
