"""A small weighted sample that stands in for all the rows while a start is sought."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keenmeans.core.seam import Rows, Shard
from keenmeans.core.seeding import greedy_plus_plus

_ROUGH_CENTRES = 32  # enough to tell outlying rows from the bulk, at any k


def importance_sample(rows: Rows, size: int, n_clusters: int, rng: np.random.Generator) -> Rows:
    """About `size` rows, half drawn by weight and half by their error under a rough solution.

    A uniform sample would miss the five huge customers who deserve a cluster of their own. Here
    they are drawn for certain, and every row's weight makes up for its chance of being drawn.
    """
    weight = sum(rows.map(_total_weight))
    pilot = _draw(rows, lambda _: size / 4 / weight, n_clusters, rng)
    rough = pilot.points(greedy_plus_plus(pilot, min(n_clusters, _ROUGH_CENTRES), rng))
    # Where the pilot's rows all lie on rough centres, any row that does not is worth having.
    typical_error = max(pilot.inertia(rough) / weight, np.finfo(float).tiny)

    def rate(shard: Shard) -> np.ndarray:
        return (shard.errors(rough) / typical_error + 1) * (size / 2 / weight)

    return _draw(rows, rate, n_clusters, rng)


def _total_weight(shard: Shard) -> float:
    return shard.n_rows if shard.weights is None else float(shard.weights.sum())


def _draw(
    rows: Rows, rate: Callable[[Shard], Any], n_clusters: int, rng: np.random.Generator
) -> Rows:
    """Keep each row with a chance of `rate` for each unit of its weight."""
    key = rng.integers(2**63)

    def pick(shard: Shard) -> tuple[Any, np.ndarray]:
        # A row's random number depends on its position alone, however the rows are cut.
        stream = np.random.Generator(np.random.PCG64(key).advance(shard.start))
        with np.errstate(over="ignore", invalid="ignore"):
            chance = rate(shard) * (1.0 if shard.weights is None else shard.weights)
        kept = np.flatnonzero(stream.random(shard.n_rows) < chance)
        weights = 1.0 if shard.weights is None else shard.weights[kept]
        return shard.take(kept), weights / np.minimum(np.broadcast_to(chance, shard.n_rows)[kept], 1)

    parts, weights = zip(*rows.map(pick), strict=True)
    return rows.sample_of(list(parts), np.concatenate(weights), n_clusters)
