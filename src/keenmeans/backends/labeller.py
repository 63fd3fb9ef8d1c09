"""Labels for wide rows, from a bound for each row and centre."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, pairwise

import numpy as np

from keenmeans.backends.team import MOST_WORK, batch_size, in_batches, parts_of, perform, team_size
from keenmeans.core.seam import round_work
from keenmeans.kernels.bounds import BYTES_PER_PAIR, new_bounds
from keenmeans.kernels.copies import BYTES_PER_CELL, new_copies
from keenmeans.kernels.landmarks import move_landmarks, new_landmarks, note_landmarks
from keenmeans.kernels.means import new_update
from keenmeans.kernels.pairs import Memory, new_scratch
from keenmeans.kernels.points import beside, width_of
from keenmeans.kernels.table import Table
from keenmeans.kernels.tasks import later
from keenmeans.kernels.vectors import TILE
from keenmeans.kernels.wide_sweep import relabel

_LEAST_WORK = 1e7  # of a part, which needs scratch space of its own
_VALUES_TO_SHARE = 2**14  # of the centres
_WORK_TO_BALANCE, _MOST_PARTS = 3e8, 3  # each thread gets several parts, in case one is slower


def _renewal(k: int, d: int) -> int:
    """What renewing a tile's bounds is worth, in pairs measured. The form is fitted to timings."""
    return int(TILE * (k / 8 * (d + 16) / (d + 160) + 3))


class Labeller:
    """Remembers as many rows as `n_bytes` allow. The others are labelled afresh at every call.

    Its `batches` of tasks bring `padded_labels` up to date with `update.centres`.
    """

    def __init__(self, table: Table, k: int, n_bytes: int, n_jobs: int | None) -> None:
        n, d = table.n_rows, table.n_columns
        self.n_clusters, self.n_bytes, self.work = k, n_bytes, round_work(n, d, k)
        self.padded_labels, self.update = np.zeros(n + -n % TILE, np.int32), new_update(k, d)
        self._marks = marks = new_landmarks(k, d)
        per_tile = TILE * (BYTES_PER_PAIR * k + BYTES_PER_CELL * width_of(d))
        n_kept = min(n, n_bytes // per_tile * TILE)

        def new_memory(n_rows: int) -> Memory:
            return Memory(
                new_copies(n_rows + -n_rows % TILE, d), new_bounds(n_rows, marks.odometers)
            )

        self.n_threads = team_size(int(self.work / _LEAST_WORK), n_jobs)
        each = min(int(self.work / self.n_threads / _WORK_TO_BALANCE) + 1, _MOST_PARTS)
        size = -(-n // (max(int(self.work / MOST_WORK), each * self.n_threads) * TILE)) * TILE
        spans = list(pairwise(sorted({*range(0, n, size), n_kept, n})))
        kept, tasks = new_memory(n_kept), []
        self.scratches = [
            new_scratch(k, d, _renewal(k, d)) for _ in spans[: batch_size(self.n_threads)]
        ]
        rooms = [(scratch, kept if n_kept == n else new_memory(TILE)) for scratch in self.scratches]
        for span, (scratch, passing) in zip(spans, cycle(rooms)):
            memory = (True, kept) if span[0] < n_kept else (False, passing)
            tasks.append(later(relabel, table, *span, marks, *memory, self.padded_labels, scratch))
        given = beside(table, centres := self.update.centres)
        parts = parts_of(k, self.n_threads if k * d > _VALUES_TO_SHARE else 1)
        noting = [later(note_landmarks, given, centres, *part, marks) for part in parts]
        self.batches = [noting, [later(move_landmarks, given, marks)]]
        self.batches += in_batches(tasks, self.work, self.n_threads)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        try:
            yield
        except BaseException:  # some rows are out of date, so the next call starts anew
            self._marks.centres.fill(np.nan)
            self._marks.scale.fill(0)
            raise

    def label(self, centres: np.ndarray) -> np.ndarray:
        self.update.centres[:] = centres
        with self.at_work():
            for batch in self.batches:
                perform(batch, n_jobs=self.n_threads)
        return self.padded_labels
