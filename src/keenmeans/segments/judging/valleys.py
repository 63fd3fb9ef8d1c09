"""Whether there is a gap between every two segments.

The members of two segments are laid out on the line through their centres, at 0 and 1. A gap is a
stretch between them that holds far fewer rows than one as long at either centre.
"""

from itertools import combinations

import numpy as np

_HALF_WINDOW = 0.18
_MIDDLES = np.linspace(0.35, 0.65, 7)
_DEEPEST = 0.5  # a valley holds at most this share of the rows of the lower peak
_CHANCE_ALONE, _CHANCE_AMONG_MANY = 0.001, 0.02


def dithered(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Tied values spread towards their neighbours: the space between 1 and 2 children is no gap."""
    points = points.copy()
    for column in points.T:
        distinct, places, counts = np.unique(column, return_inverse=True, return_counts=True)
        if 1 < len(distinct) < len(column):
            steps = np.diff(distinct)
            room = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]]) * (counts > 1)
            column += room[places] * rng.uniform(-0.5, 0.5, len(column))
    return points


def are_all_apart(points: np.ndarray, labels: np.ndarray, k: int) -> bool:
    groups = [points[labels == segment] for segment in range(k)]
    if k < 2 or min(map(len, groups)) < 2:
        return False
    # Among more segments, more gaps would all have to be flukes.
    chance = min(_CHANCE_ALONE ** (1 / (k - 1)), _CHANCE_AMONG_MANY)
    return all(_has_valley(one, other, chance) for one, other in combinations(groups, 2))


def _has_valley(one: np.ndarray, other: np.ndarray, chance: float) -> bool:
    places = np.sort(np.r_[_held_out_places(one, other), 1 - _held_out_places(other, one)])
    middles = np.r_[0, 1, _MIDDLES]
    counts = places.searchsorted(middles + _HALF_WINDOW) - places.searchsorted(
        middles - _HALF_WINDOW
    )
    peak, valley = int(counts[:2].min()), int(counts[2:].min())
    return valley <= _DEEPEST * peak and _chance_of_so_few(valley, valley + peak) < chance


def _held_out_places(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Each row is held out of its own centre. Among many columns it would pull that to itself."""
    centres = (own.sum(axis=0) - own) / (len(own) - 1)
    lines = other.mean(axis=0) - centres
    lengths = np.einsum("ij,ij->i", lines, lines).clip(np.finfo(float).tiny)
    return np.einsum("ij,ij->i", own - centres, lines) / lengths


def _chance_of_so_few(heads: int, tosses: int) -> float:
    """Of at most that many heads. It is the chance of such a valley in flat ground."""
    ways = term = 1
    for count in range(heads):
        term = term * (tosses - count) // (count + 1)
        ways += term
    return ways / 2**tosses
