"""What becomes of a centre that no row is nearest to."""

from typing import Literal

import numpy as np

from keenmeans.core.seam import Rows, Shard, weights_of
from keenmeans.core.seeding import distinct

EmptyClusters = Literal["reseed", "drop"]


def repair(
    rows: Rows, centres: np.ndarray, is_empty: np.ndarray, policy: EmptyClusters
) -> np.ndarray | None:
    """New centres, or None if every row already lies on a centre and none can be filled."""
    if policy == "drop":
        return centres[~is_empty]
    points = distinct(worst_served(rows, centres, int(is_empty.sum())))
    if not len(points):
        return None
    centres = centres.copy()
    centres[np.flatnonzero(is_empty)[: len(points)]] = points
    return centres


def worst_served(rows: Rows, centres: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows that have weight and lie farthest from their centres."""

    def farthest(shard: Shard) -> tuple[np.ndarray, np.ndarray]:
        errors = shard.errors(centres)
        positions = np.flatnonzero((errors > 0) & (weights_of(shard) > 0))
        positions = positions[_largest(errors[positions], count)]
        return shard.start + positions, errors[positions]

    positions, errors = map(np.concatenate, zip(*rows.map(farthest), strict=True))
    return rows.points(positions[_largest(errors, count)])


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Positions of the `count` largest values, largest first, ties to the lowest position."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    contenders = np.flatnonzero(values >= least)
    return contenders[np.argsort(-values[contenders], kind="stable")[:count]]
