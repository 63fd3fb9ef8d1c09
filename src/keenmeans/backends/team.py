"""The calling thread and its helpers, who perform tasks in compiled code."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic

import numpy as np

from keenmeans import threads
from keenmeans.core.seam import NotFiniteError
from keenmeans.kernels.board import DISMISSED, MOOD, RESTING, assist, lead, new_board
from keenmeans.kernels.tasks import FAILED, Task, perform_alone

MOST_WORK = 3e10  # multiplications that one thread does between two looks for Ctrl-C
_TASKS_IN_BATCH = 4  # for each thread
_SHIFT = 0.25  # seconds, after which helpers are replaced: at exit Python waits for the old ones


class _Helpers:
    """They stay for a moment after each job, for waking one takes as long as a small job."""

    def __init__(self, count: int) -> None:
        self.count, self.board, self.end = count, new_board(), monotonic() + _SHIFT
        self._present, self._summons, self._lock = 0, 0, threading.Lock()

    def summon(self) -> None:
        with self._lock, suppress(RuntimeError):  # no new threads: work alone
            self.board[MOOD] = RESTING
            self._summons += 1
            while self._present < self.count:
                threads.pool().submit(self._help)
                self._present += 1

    def dismiss(self) -> None:
        self.board[MOOD] = DISMISSED

    def _help(self) -> None:
        while True:
            answered = self._summons
            assist(self.board)
            with self._lock:
                if self._summons == answered or self.board[MOOD] == DISMISSED:
                    self._present -= 1
                    return


def board_for(n_threads: int) -> np.ndarray:
    """A board on which so many threads, the caller among them, are about to work."""
    if n_threads == 1:
        return new_board()
    helpers = threads.own.helpers
    if helpers is None or helpers.count != n_threads - 1 or monotonic() > helpers.end:
        threads.dismiss_helpers()
        helpers = threads.own.helpers = _Helpers(n_threads - 1)
    helpers.summon()
    return helpers.board


def team_size(n_tasks: int, n_jobs: int | None) -> int:
    return min(threads.thread_count(n_jobs), n_tasks) if n_tasks > 1 else 1


def parts_of(count: int, most: int) -> list[tuple[int, int]]:
    """The first and the end of each of at most so many even parts."""
    size = -(-count // most)
    return [(first, min(first + size, count)) for first in range(0, count, size)]


def batch_size(n_threads: int) -> int:
    """Tasks this far apart in a long job never run at once."""
    return _TASKS_IN_BATCH * n_threads


def in_batches(tasks: list[Task], work: float, n_threads: int) -> list[list[Task]]:
    if work <= MOST_WORK * n_threads:
        return [tasks]
    size = batch_size(n_threads)
    return [tasks[first : first + size] for first in range(0, len(tasks), size)]


def addresses_of(tasks: Sequence[Task]) -> np.ndarray:
    return np.array([task.address for task in tasks], np.int64)


def checked(count: int) -> int:
    if count < 0:
        raise MemoryError if count == FAILED else NotFiniteError
    return count


def perform(tasks: list[Task], work: float = 0, n_jobs: int | None = 1) -> int:
    """Perform tasks side by side. Returns the sum of their counts."""
    if len(tasks) == 1:
        return checked(perform_alone(tasks[0].address))
    n_threads, count = team_size(len(tasks), n_jobs), 0
    for batch in in_batches(tasks, work, n_threads):
        addresses = addresses_of(batch)
        count += checked(lead(board_for(n_threads), addresses))
    return count
