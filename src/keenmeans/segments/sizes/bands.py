"""A measurement cut into round bands, which are the rows or the columns of a lookup grid."""

import math
from itertools import pairwise
from typing import Annotated

import msgspec
import numpy as np

from keenmeans.segments.features import Number

# A value this share of a band below an edge is on it: 1.65 in float32 is 1.64999998.
SLACK = 1e-4
_UNCHARTED_SHARE = 0.002  # at each end
_SUSPECT_DEVIATIONS = 5


class Bands(Number, frozen=True, tag="bands", kw_only=True):
    """A value counts as the middle of its band, so everyone in a cell of the grid gets its size.

    A band runs from one edge up to the next, without that. Beyond the edges, the nearest is used.
    """

    edges: Annotated[tuple[float, ...], msgspec.Meta(min_length=2)]
    plausible: tuple[float, float]

    def __post_init__(self) -> None:
        if not all(low < high for low, high in pairwise(self.edges)):
            raise ValueError("the edges of the bands do not rise")

    @property
    def middles(self) -> np.ndarray:
        return np.add(self.edges[:-1], self.edges[1:]) / 2

    @property
    def thresholds(self) -> np.ndarray:
        return np.subtract(self.edges, SLACK * (self.edges[1] - self.edges[0]))

    def band_of(self, values: np.ndarray) -> np.ndarray:
        return self.thresholds[1:-1].searchsorted(values, side="right")

    def prepare(self, values: np.ndarray) -> None:
        Number.prepare(self, middles := self.middles)
        np.copyto(values, middles[self.band_of(values)], where=~np.isnan(values))


def round_step(least: float) -> float:
    """The first of 1, 2, 2.5, 5, 10 and so on that is at least `least`."""
    power = math.floor(math.log10(least))
    steps = (float(f"{digits}e{power}") for digits in (1, 2, 2.5, 5, 10))
    return next(step for step in steps if step >= least * (1 - 1e-9))


def round_edges(values: np.ndarray, most_bands: int) -> tuple[float, ...]:
    """Over all but the rarest values, and no finer than whole numbers where those are whole."""
    ordered = np.sort(values)
    beyond = int(_UNCHARTED_SHARE * len(ordered))
    low, high = ordered[beyond], ordered[-1 - beyond]
    step = round_step((high - low or high) / (most_bands - 1))
    if (ordered % 1 == 0).all() and step % 1:
        step = 2.0 if step == 2.5 else 1.0
    first, last = (math.floor(value / step + SLACK) for value in (low, high))
    return tuple(float(f"{count * step:.12g}") for count in range(first, last + 2))


def plausible_range(values: np.ndarray) -> tuple[float, float]:
    """Beyond it, a measurement is more likely a slip, or in other units, than true.

    Bodies vary by ratios, so it is judged on a log scale, by medians that slips cannot move.
    """
    logs = np.log(values[values > 0])
    middle = np.median(logs)
    deviation = 1.4826 * np.median(np.abs(logs - middle))
    reach = max(_SUSPECT_DEVIATIONS * deviation, math.log(1.2 if len(logs) >= 30 else 2))
    low, high = (float(f"{math.exp(middle + side):.3g}") for side in (-reach, reach))
    return low, high
