"""What dense and sparse shards in host memory share: the ledger, and the tally of a round."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keenmeans.core.seam import NotFiniteError, Shard, Step
from keenmeans.kernels.ledger import NOT_FINITE, Ledger, new_ledger, room_for
from keenmeans.kernels.sums import add_sums, move_centres

NO_WEIGHTS = np.empty(0)  # how a kernel is told that every row weighs 1


class Tally(NamedTuple):
    """All that a round needs from a shard: k x d sums, whatever its number of rows."""

    sums: np.ndarray
    sizes: np.ndarray
    moved: int


def average(tallies: Sequence[Tally], centres: np.ndarray) -> Step:
    sums, sizes, moved = tallies[0]
    sums, sizes, means = sums.copy() if len(tallies) > 1 else sums, sizes.copy(), centres.copy()
    for tally in tallies[1:]:
        add_sums(sums, tally.sums)
        sizes += tally.sizes
        moved += tally.moved
    return Step(means, move_centres(sums, sizes, means), sizes, moved)


class HostShard(Shard, ABC):
    ledger: Ledger | None = None
    room: np.ndarray | None = None  # for the ledger, where that is part of a larger block

    @abstractmethod
    def _sweep(self, centres: np.ndarray, ledger: Ledger) -> int: ...

    def ledger_for(self, centres: np.ndarray, with_sums: bool) -> Ledger:
        ledger = self.ledger
        if (
            ledger is None
            or len(ledger.centres) != len(centres)
            or (with_sums and not ledger.sums.size)
        ):
            self.ledger = None  # free the old one first
            room = room_for(self.n_rows) if self.room is None else self.room
            self.ledger = ledger = new_ledger(
                room, self.n_rows, len(centres), centres.shape[1], with_sums
            )
        return ledger

    def _update(self, centres: np.ndarray, with_sums: bool) -> tuple[Ledger, int]:
        ledger = self.ledger_for(centres, with_sums)
        moved = self._sweep(centres, ledger)
        if moved == NOT_FINITE:
            self.ledger = None
            raise NotFiniteError
        return ledger, moved

    def sweep(self, centres: np.ndarray) -> Tally:
        ledger, moved = self._update(centres, with_sums=True)
        return Tally(ledger.sums, ledger.sizes, moved)

    def labels(self, centres: np.ndarray) -> np.ndarray:
        ledger, _ = self._update(centres, with_sums=False)
        return ledger.labels[: self.n_rows]

    def inertia(self, centres: np.ndarray) -> float:
        costs = self.errors(centres)
        if self.weights is not None:
            costs *= self.weights
        return float(costs.sum())
