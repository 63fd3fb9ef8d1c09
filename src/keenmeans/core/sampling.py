"""A small weighted sample that stands in for all the rows while a start is sought."""

from operator import methodcaller
from typing import Any

import numpy as np

from keenmeans.core.seam import Rows, Shard, WeightLine
from keenmeans.core.seeding import distinct, draw

_PILOT_ROWS, _PILOT_ROWS_PER_CLUSTER = 2048, 16
_ROUGH_ROUNDS, _ROUGH_PER_CLUSTER = 10, 2


def sample_if_larger(rows: Rows, size: int, n_clusters: int, rng: np.random.Generator) -> Rows:
    """About `size` rows, with weights that make up for each one's chance of being drawn.

    A uniform sample would miss the five huge customers who deserve a cluster of their own. So half
    of this one is drawn by the error under a rough solution, and half is shared equally among the
    rough clusters: far-off rows stand out either way. Rows that are not at least twice as many as
    `size` are returned as they are.
    """
    if rows.n_rows < 2 * size:
        return rows
    drawer = Drawer(rows)
    pilot = drawer.draw(max(_PILOT_ROWS, _PILOT_ROWS_PER_CLUSTER * n_clusters), n_clusters, rng)
    rough, typical_error = _rough_centres(pilot, n_clusters, rng)
    masses = np.sum(rows.map(lambda s: np.bincount(s.labels(rough), s.weights, len(rough))), axis=0)
    # Where the pilot's rows all lie on rough centres, any row that does not is worth having.
    inertia = max(typical_error * drawer.weight, np.finfo(float).tiny)
    key = rng.integers(2**63)

    def pick(shard: Shard) -> tuple[Any, np.ndarray]:
        chance = shard.errors(rough)
        with np.errstate(all="ignore"):  # an endless chance is sure
            chance /= inertia
            chance += (1 / np.count_nonzero(masses) / masses)[shard.labels(rough)]
            chance *= size / 2 if shard.weights is None else size / 2 * shard.weights
        # A row's random number depends on its position alone, however the rows are cut.
        stream = np.random.Generator(np.random.PCG64(key).advance(shard.start))
        kept = np.flatnonzero(stream.random(shard.n_rows) < chance)
        weights = 1.0 if shard.weights is None else shard.weights[kept]
        return shard.take(kept), weights / np.minimum(chance[kept], 1)

    parts, weights = zip(*rows.map(pick), strict=True)
    return rows.sample_of(list(parts), np.concatenate(weights), n_clusters)


def _rough_centres(
    pilot: Rows, n_clusters: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Enough centres that no group lacks one, drawn in a few batches, and the mean error left."""
    count = -(-_ROUGH_PER_CLUSTER * n_clusters // _ROUGH_ROUNDS)
    errors, chosen = np.full(pilot.n_rows, np.inf), []
    for number in range(_ROUGH_ROUNDS):
        chosen.append(draw(errors if number else pilot.weights(), rng.random(count)))
        points = pilot.points(chosen[-1])
        errors = np.minimum(errors, np.concatenate(pilot.map(methodcaller("errors", points))))
        if not errors.any():
            break
    return distinct(pilot.points(np.concatenate(chosen))), float(errors.mean())


class Drawer:
    """Draws rows by weight, with replacement, at a cost that does not grow with their number."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        even = WeightLine(rows.n_rows, lambda marks: np.ceil(marks).astype(int) - 1)
        self.weight, self._positions_at = rows.weight_line() if rows.is_weighted else even

    def draw(self, count: int, n_clusters: int, rng: np.random.Generator) -> Rows:
        positions = self._positions_at((1 - rng.random(count)) * self.weight)
        return self.rows.sample_of([self.rows.take(positions)], None, n_clusters)
