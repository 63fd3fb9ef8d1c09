"""Rounds in which each shard keeps its own ledger and sums."""

from collections.abc import Sequence

import numpy as np

from keenmeans.backends.host import HostShard
from keenmeans.backends.routine import Routine
from keenmeans.backends.team import in_batches, parts_of, perform, team_size
from keenmeans.core.seam import Stride
from keenmeans.kernels.ledger import Ledger, room_for
from keenmeans.kernels.means import average, new_update
from keenmeans.kernels.sums import empty_sums
from keenmeans.kernels.tasks import later

_SUMS_IN_PART = 2**11  # of all shards; fewer are not worth handing to another thread
_APART = 16  # counts between two shards' sizes, so that threads write to no line in common
_NO_ERRORS = np.empty(0)


class Sweeps:
    """`work` is that of a round, in multiplications."""

    def __init__(self, shards: Sequence[HostShard], work: float, n_jobs: int | None) -> None:
        self._shards, self._work, self._n_threads = shards, work, team_size(len(shards), n_jobs)
        self._n_rows = shards[-1].start + shards[-1].n_rows
        # One block gets huge pages, and is far quicker to touch for the first time than many.
        self._room = room_for(self._n_rows)
        for shard in shards:
            shard.room = self._room[:, shard.start :]
        self._routine: Routine | None = None
        self._ledgers: list[Ledger] = []  # those that the routine works on

    def _new_routine(self, k: int, d: int) -> Routine:
        count, update = len(self._shards), new_update(k, d)
        sums, sizes = empty_sums(count, k, d), np.empty((count, k + _APART), np.int64)
        self._ledgers, sweeps = [], []
        for place, shard in enumerate(self._shards):
            self._ledgers.append(shard.start_ledger((k, d), sums[place], sizes[place, :k]))
            sweeps.append(shard.sweeping(update.centres, self._ledgers[-1]))
        parts = parts_of(k, min(sums.size // _SUMS_IN_PART + 1, self._n_threads))
        means = [later(average, sums, sizes, *part, update) for part in parts]
        batches = [*in_batches(sweeps, self._work, self._n_threads), means]
        return Routine(batches, update, self._work, self._n_threads)

    def _routine_for(self, centres: np.ndarray) -> Routine | None:
        if self._routine is None or len(self._routine.update.centres) != len(centres):
            return None
        for shard, ledger in zip(self._shards, self._ledgers, strict=True):
            if shard.ledger is not ledger:
                return None
        return self._routine

    def stride(self, centres: np.ndarray, most_rounds: int, tolerance: float) -> Stride:
        self._routine = self._routine_for(centres)  # free the old one first
        self._routine = self._routine or self._new_routine(*centres.shape)
        return self._routine.stride(centres, most_rounds, tolerance)

    def labels(self, centres: np.ndarray) -> np.ndarray:
        if stale := [shard for shard in self._shards if not shard.is_current(centres)]:
            tasks = [shard.sweeping(centres, shard.ledger_for(centres)) for shard in stale]
            perform(tasks, self._work, self._n_threads)
        return self._room[0, : self._n_rows].copy()

    def inertia(self, centres: np.ndarray, labels: np.ndarray | None = None) -> float:
        """`labels` are those for these centres, if they are known."""
        inertias, tasks = np.empty((len(self._shards), 1)), []
        for place, shard in enumerate(self._shards):
            own = shard.ledger_for(centres).labels if labels is None else labels[shard.start :]
            task = shard.measuring(centres, own, _NO_ERRORS, inertias[place])
            if labels is None and not shard.is_current(centres):
                task = shard.sweeping(centres, shard.ledger_for(centres), then=task)
            tasks.append(task)
        perform(tasks, self._work, self._n_threads)
        return sum(inertias[:, 0].tolist())
