"""From the sums of the clusters to their means, and to how far those have moved."""

from typing import Any, NamedTuple

import numpy as np

from keenmeans.kernels.compiler import bare_kernel, helper, shared
from keenmeans.kernels.sums import added, two_product, two_sum
from keenmeans.kernels.table import CHUNK
from keenmeans.kernels.vectors import (
    first_lanes,
    last_lane,
    load_some,
    splat,
    store_some,
    total,
    where,
)


class Update(NamedTuple):
    """What a round makes of its centres."""

    centres: np.ndarray
    means: np.ndarray  # an empty cluster keeps its centre
    sizes: np.ndarray
    shifts: np.ndarray  # squared, from each centre to its mean


def new_update(k: int, d: int) -> Update:
    return Update(np.empty((k, d)), np.empty((k, d)), np.empty(k, np.int64), np.empty(k))


@helper
def weight_in(sums: np.ndarray, cluster: int) -> tuple[float, float]:
    return two_sum(sums[cluster, 0, -1], sums[cluster, 1, -1])


@helper
def mean_of(rounded: Any, rest: Any, weight: tuple[float, float]) -> Any:
    """Rounded once, so that equal values have that very mean.

    In a constant column of 1e18, a last bit would outweigh every other column.
    """
    rounded, rest = two_sum(rounded, rest)
    guess = rounded * (1 / weight[0])
    product, lost = two_product(guess, weight[0])
    return guess + (rounded - product - lost + rest - guess * weight[1]) * (1 / weight[0])


@shared
def has_settled(shift: float, tolerance: float) -> bool:
    """The stopping rule. If no row moved, the sums are unchanged and the shift is exactly 0."""
    return shift <= tolerance


@bare_kernel
def average(sums: np.ndarray, sizes: np.ndarray, first: int, end: int, update: Update) -> int:
    """Fill `update` for some clusters, from the sums and sizes of all the shards."""
    width, d = sums.shape[3], update.centres.shape[1]
    for c in range(first, end):
        size, squares = 0, splat(0.0, CHUNK)
        for shard in range(len(sizes)):
            size += sizes[shard, c]
        rounded, rest = added(sums, c, width - CHUNK)
        weight = two_sum(last_lane(rounded), last_lane(rest))
        for j in range(0, d, CHUNK):
            mean = centre = load_some(update.centres, c * d + j, d - j, CHUNK)
            if size:
                rounded, rest = added(sums, c, j)
                mean = where(first_lanes(d - j, CHUNK), mean_of(rounded, rest, weight), 0.0)
            store_some(update.means, c * d + j, d - j, mean)
            squares = squares + (mean - centre) * (mean - centre)
        update.sizes[c], update.shifts[c] = size, total(squares)
    return 0
