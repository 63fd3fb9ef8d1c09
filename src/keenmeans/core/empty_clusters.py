"""What becomes of a centre that no row is nearest to."""

from typing import Literal

import numpy as np

from keenmeans.core.seam import Rows, Shard, weights_of

EmptyClusters = Literal["reseed", "drop"]

# The mean of identical rows can be a last bit away from them. Such a row is on its centre.
_MEAN_ROUNDING = 2.0**-51


def repair(
    rows: Rows, centres: np.ndarray, is_empty: np.ndarray, policy: EmptyClusters
) -> np.ndarray | None:
    """New centres, or None if every row already lies on a centre and none can be filled."""
    if policy == "drop":
        return centres[~is_empty]
    points = _worst_served(rows, centres, int(is_empty.sum()))
    if not len(points):
        return None
    centres = centres.copy()
    centres[np.flatnonzero(is_empty)[: len(points)]] = points
    return centres


def _worst_served(rows: Rows, centres: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` distinct rows that have weight and lie farthest from their centres."""
    noise = np.square(centres * _MEAN_ROUNDING).sum(axis=1)

    def farthest(shard: Shard) -> tuple[np.ndarray, np.ndarray]:
        errors = shard.errors(centres)
        is_off = (errors > noise[shard.labels(centres)]) & (weights_of(shard) > 0)
        positions = np.flatnonzero(is_off)
        positions = positions[_largest(errors[positions], count)]
        return shard.start + positions, errors[positions]

    positions, errors = map(np.concatenate, zip(*rows.map(farthest), strict=True))
    points = rows.points(positions[_largest(errors, count)])
    firsts = {point.tobytes(): point for point in points}
    return np.array(list(firsts.values()))


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Positions of the `count` largest values, largest first, ties to the lowest position."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    contenders = np.flatnonzero(values >= least)
    return contenders[np.argsort(-values[contenders], kind="stable")[:count]]
