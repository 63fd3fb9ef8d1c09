"""What dense and sparse shards in host memory share: the ledger, and the tally of a round."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keenmeans.backends.team import perform
from keenmeans.core.seam import Shard, Step
from keenmeans.kernels import means
from keenmeans.kernels.ledger import Ledger, new_ledger, room_for
from keenmeans.kernels.sums import add_sums, empty_sums
from keenmeans.kernels.tasks import Task

NO_WEIGHTS = np.empty(0)  # how a kernel is told that every row weighs 1
_FEW_VALUES = 4096  # of the centres; more are compared sooner by the kernel
_NO_SUMS, _NO_SIZES = np.empty((0, 2, 0)), np.empty(0, np.int64)


class Tally(NamedTuple):
    """All that a round needs from a shard: k x d sums, whatever its number of rows."""

    sums: np.ndarray
    sizes: np.ndarray
    moved: int


def add_tallies(tallies: Sequence[Tally]) -> Tally:
    each, sizes, moved = zip(*tallies, strict=True)
    add_sums(np.stack(each), whole := np.empty(each[0].shape))
    return Tally(whole, np.sum(sizes, axis=0), sum(moved))


def average(tally: Tally, centres: np.ndarray) -> Step:
    update = means.new_update(*centres.shape)._replace(centres=centres)
    means.average(tally.sums[None], tally.sizes[None], 0, len(centres), update)
    return Step(update.means, sum(update.shifts.tolist()), update.sizes, tally.moved)


class HostShard(Shard, ABC):
    ledger: Ledger | None = None
    room: np.ndarray | None = None  # for the ledger, where that is part of a larger block

    @abstractmethod
    def sweeping(self, centres: np.ndarray, ledger: Ledger, then: Task | None = None) -> Task:
        """The task that brings the ledger up to date, and counts the rows that moved."""

    @abstractmethod
    def measuring(
        self, centres: np.ndarray, labels: np.ndarray, errors: np.ndarray, inertia: np.ndarray
    ) -> Task:
        """The task that fills the errors, unless that array is empty, and their weighted sum."""

    def start_ledger(
        self, shape: tuple[int, int], sums: np.ndarray = _NO_SUMS, sizes: np.ndarray = _NO_SIZES
    ) -> Ledger:
        self.ledger = None  # free the old one first
        room = room_for(self.n_rows) if self.room is None else self.room
        self.ledger = new_ledger(room, self.n_rows, shape, sums, sizes)
        return self.ledger

    def ledger_for(self, centres: np.ndarray) -> Ledger:
        if self.ledger is None or len(self.ledger.centres) != len(centres):
            return self.start_ledger(centres.shape)
        return self.ledger

    def is_current(self, centres: np.ndarray) -> bool:
        """Whether the ledger is known to be that of these centres, which spares a task."""
        if self.ledger is None or centres.size > _FEW_VALUES:
            return False
        return self.ledger.centres.tobytes() == centres.tobytes()

    def _update(self, centres: np.ndarray) -> int:
        if self.is_current(centres):
            return 0
        return perform([self.sweeping(centres, self.ledger_for(centres))])

    def sweep(self, centres: np.ndarray) -> Tally:
        ledger, (k, d) = self.ledger, centres.shape
        if ledger is None or len(ledger.sums) != k:
            ledger = self.start_ledger((k, d), empty_sums(1, k, d)[0], np.empty(k, np.int64))
        return Tally(ledger.sums, ledger.sizes, self._update(centres))

    def labels(self, centres: np.ndarray) -> np.ndarray:
        self._update(centres)
        return self.ledger_for(centres).labels[: self.n_rows]

    def errors(self, centres: np.ndarray) -> np.ndarray:
        errors = np.empty(self.n_rows)
        perform([self.measuring(centres, self.labels(centres), errors, np.empty(1))])
        return errors

    def inertia(self, centres: np.ndarray) -> float:
        inertia = np.empty(1)
        perform([self.measuring(centres, self.labels(centres), np.empty(0), inertia)])
        return float(inertia[0])
