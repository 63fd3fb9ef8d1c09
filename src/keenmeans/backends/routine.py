"""A round of Lloyd's loop as tasks, which compiled code can repeat."""

from itertools import accumulate, chain

import numpy as np

from keenmeans.backends.team import MOST_WORK, addresses_of, board_for, checked
from keenmeans.core.seam import Step, Stride
from keenmeans.kernels.descent import run_rounds
from keenmeans.kernels.means import Update
from keenmeans.kernels.tasks import Task


class Routine:
    """The tasks of each batch run side by side. Together they fill `update` from its centres."""

    def __init__(
        self, batches: list[list[Task]], update: Update, work: float, n_threads: int
    ) -> None:
        self._batches, self.update, self._n_threads = batches, update, n_threads
        self._tasks = addresses_of([*chain(*batches)])
        self._edges = np.array([0, *accumulate(map(len, batches))], np.int64)
        self._at_a_time = max(int(len(batches) * MOST_WORK * n_threads / work), 1)

    def stride(self, centres: np.ndarray, most_rounds: int, tolerance: float) -> Stride:
        update, last = self.update, most_rounds * len(self._batches)
        update.centres[:] = centres
        done, moved, stops = 0, 0, False
        while done < last and not stops:
            end, board = min(done + self._at_a_time, last), board_for(self._n_threads)
            done, moved, shift, stops = run_rounds(
                board, self._tasks, self._edges, update, done, end, moved, float(tolerance)
            )
        step = Step(update.means.copy(), shift, update.sizes.copy(), checked(moved))
        rounds = done // len(self._batches)
        return Stride(rounds, update.centres if rounds > 1 else centres, step)
