"""Trying candidate centres on the dense shards of a table, side by side."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from keenmeans.backends.team import perform
from keenmeans.core.seam import Trials, round_work
from keenmeans.kernels.vectors import TILE

if TYPE_CHECKING:
    from keenmeans.backends.dense import DenseShard


class Trier:
    """The shards follow one another, and all but the last hold whole tiles."""

    def __init__(self, shards: Sequence["DenseShard"], n_jobs: int | None) -> None:
        self._shards, self._n_jobs = shards, n_jobs
        # Fresh memory costs as much as the trials. Two, since the costs are often the last trial's.
        self._rooms = [np.empty((0, 0))] * 2

    def try_candidates(self, candidates: np.ndarray, costs: np.ndarray) -> Trials:
        n, (k, d), tasks = len(costs), candidates.shape, []
        free = int(np.may_share_memory(costs, self._rooms[0]))
        if len(self._rooms[free]) < k:
            self._rooms[free] = np.empty((k, n + -n % TILE))
        trials, totals = self._rooms[free], np.empty((len(self._shards), k))
        for place, shard in enumerate(self._shards):
            first = shard.start - self._shards[0].start
            tasks.append(shard.trying(candidates, costs[first:], trials, first, totals[place]))
        perform(tasks, round_work(n, d, k), self._n_jobs)
        return Trials(totals.sum(axis=0), trials[:, :n].__getitem__)
