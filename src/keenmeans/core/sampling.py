"""A small weighted sample that stands in for all the rows while a start is sought."""

from typing import Any

import numpy as np

from keenmeans.core.seam import Rows, Shard
from keenmeans.core.seeding import greedy_plus_plus

_PILOT_ROWS = 2048
_ROUGH_CENTRES = 16  # enough to tell outlying rows from the bulk, at any k


def sample_if_larger(rows: Rows, size: int, n_clusters: int, rng: np.random.Generator) -> Rows:
    """About `size` rows, half drawn by weight and half by their error under a rough solution.

    A uniform sample would miss the five huge customers who deserve a cluster of their own. Here
    they are drawn for certain, and every row's weight makes up for its chance of being drawn.
    Rows that are not at least twice as many are returned as they are.
    """
    if rows.n_rows < 2 * size:
        return rows
    drawer = Drawer(rows)
    pilot, weight = drawer.draw(_PILOT_ROWS, n_clusters, rng), drawer.weight
    rough = pilot.points(greedy_plus_plus(pilot, min(n_clusters, _ROUGH_CENTRES), rng))
    # Where the pilot's rows all lie on rough centres, any row that does not is worth having.
    typical_error = max(pilot.inertia(rough) / pilot.n_rows, np.finfo(float).tiny)
    key = rng.integers(2**63)

    def pick(shard: Shard) -> tuple[Any, np.ndarray]:
        with np.errstate(over="ignore", invalid="ignore"):
            chance = shard.errors(rough)
            chance /= typical_error
            chance += 1
            chance *= size / 2 / weight * (1.0 if shard.weights is None else shard.weights)
        # A row's random number depends on its position alone, however the rows are cut.
        stream = np.random.Generator(np.random.PCG64(key).advance(shard.start))
        kept = np.flatnonzero(stream.random(shard.n_rows) < chance)
        weights = 1.0 if shard.weights is None else shard.weights[kept]
        return shard.take(kept), weights / np.minimum(chance[kept], 1)

    parts, weights = zip(*rows.map(pick), strict=True)
    return rows.sample_of(list(parts), np.concatenate(weights), n_clusters)


class Drawer:
    """Draws rows by weight, with replacement, at a cost that does not grow with their number."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self._cumulative = rows.weights().cumsum() if rows.is_weighted else None
        self.weight = rows.n_rows if self._cumulative is None else float(self._cumulative[-1])

    def draw(self, count: int, n_clusters: int, rng: np.random.Generator) -> Rows:
        marks = (1 - rng.random(count)) * self.weight
        if self._cumulative is None:
            positions = np.ceil(marks).astype(int) - 1
        else:
            positions = self._cumulative.searchsorted(marks)
        return self.rows.sample_of([self.rows.take(positions)], None, n_clusters)
