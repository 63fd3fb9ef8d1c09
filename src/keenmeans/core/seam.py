"""What the algorithm needs from the place where rows live.

Rows are cut into shards by their shape alone, so that any number of threads gives the same bits.
An answer depends only on the rows and the arguments. Labels and bounds are a shard's private cache:
it remembers the centres it last saw, and losing that costs time, not correctness.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

Result = TypeVar("Result")

# Float64 (k, d). Between rounds they may stay on a device; `np.asarray` fetches them.
Centres = Any


class NotFiniteError(ValueError):
    def __init__(self, *_: object) -> None:
        super().__init__(
            "Input contains NaN or infinity, or a value too large beside the others to be squared."
        )


class Step(NamedTuple):
    """One round: every row assigned to its nearest centre, and each cluster averaged."""

    means: Centres  # an empty cluster keeps its centre
    shift: float  # sum of the squared distances from the centres to the means
    sizes: np.ndarray  # rows of positive weight in each cluster
    moved: int  # rows whose label differs from the cached one; for display only


class Stride(NamedTuple):
    """Some rounds in a row."""

    rounds: int
    centres: Centres  # that the last of them started from; the next stride may overwrite them
    step: Step  # what it made of them


class Trials(NamedTuple):
    """What would become of the rows' weighted errors, if each candidate were one more centre."""

    totals: np.ndarray
    costs_with: Callable[[int], np.ndarray]  # one candidate; the next trial may reuse their memory


class Moments(NamedTuple):
    weight: float
    mean: np.ndarray
    scatter: float  # weighted sum of squared distances from the mean

    def merge(self, other: "Moments") -> "Moments":
        if other.weight == 0:
            return self
        weight, gap = self.weight + other.weight, other.mean - self.mean
        share = other.weight / weight
        between = self.weight * share * float(np.square(gap).sum())
        return Moments(weight, self.mean + share * gap, self.scatter + other.scatter + between)


class WeightLine(NamedTuple):
    """The rows' weights laid end to end."""

    length: float
    positions_at: Callable[[np.ndarray], np.ndarray]  # of the rows under marks in (0, length]


class Shard(Protocol):
    """Consecutive rows. Arrays come back in host memory; only `labels` may be a cache's view."""

    start: int  # the position of its first row among all rows
    n_rows: int
    weights: np.ndarray | None

    def labels(self, centres: Centres) -> np.ndarray:
        """Each row's nearest centre by float64 direct differences, ties to the lowest index."""

    def errors(self, centres: Centres) -> np.ndarray:
        """Each row's squared distance to its nearest centre."""

    def inertia(self, centres: Centres) -> float:
        """The weighted sum of the errors."""

    def two_nearest(self, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Labels and squared distances, each (2, rows), of the nearest centre and the next."""

    def distances(self, centres: np.ndarray, out: np.ndarray) -> None:
        """Fill (rows, k) with Euclidean distances."""

    def try_candidates(self, candidates: np.ndarray, costs: np.ndarray) -> Trials:
        """`costs` are the rows' weighted errors as they are."""

    def moments(self) -> Moments: ...

    def take(self, positions: np.ndarray) -> Any:
        """Copies of some of its rows, counted from its first."""


class Rows(ABC):
    """Runs an operation on every shard, and returns the results in shard order."""

    n_rows: int
    n_columns: int
    dtype: np.dtype
    is_weighted: bool

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, self.n_columns

    @abstractmethod
    def map(self, operation: Callable[[Shard], Result]) -> list[Result]: ...

    @abstractmethod
    def sample_of(self, parts: list[Any], weights: np.ndarray | None, n_clusters: int) -> "Rows":
        """Rows that `take` gave, held together where they are quickest to work on."""

    @abstractmethod
    def step(self, centres: Centres) -> Step:
        """Sweep every shard, add up their sums (accurate far beyond float64), and divide."""

    @abstractmethod
    def take(self, positions: np.ndarray) -> Any:
        """Copies of the rows at these positions, in the form that `Shard.take` gives."""

    @abstractmethod
    def points(self, positions: np.ndarray) -> np.ndarray:
        """The rows at these positions, as float64 centres."""

    @abstractmethod
    def for_search(self, n_clusters: int) -> "Rows":
        """The same rows, in the form that is quickest for many short descents."""

    def stride(self, centres: Centres, most_rounds: int, tolerance: float) -> Stride:
        """One round or more, but none after one that settles or leaves a cluster empty."""
        return Stride(1, centres, self.step(centres))

    def refine(self, centres: np.ndarray) -> np.ndarray | None:
        """The means after a pass of Hartigan's single-row moves, if any were made."""
        return None

    def labels(self, centres: Centres) -> np.ndarray:
        return np.concatenate(self.map(lambda shard: shard.labels(centres)))

    def distances(self, centres: np.ndarray, dtype: np.dtype) -> np.ndarray:
        distances = np.empty((self.n_rows, len(centres)), dtype)
        self.map(lambda shard: shard.distances(centres, distances[span_of(shard)]))
        return distances

    def inertia(self, centres: Centres) -> float:
        return sum(self.map(lambda shard: shard.inertia(centres)))

    def two_nearest(self, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, errors = zip(*self.map(lambda shard: shard.two_nearest(centres)), strict=True)
        return np.concatenate(labels, axis=1), np.concatenate(errors, axis=1)

    def try_candidates(self, candidates: np.ndarray, costs: np.ndarray) -> Trials:
        results = self.map(lambda shard: shard.try_candidates(candidates, costs[span_of(shard)]))
        totals, fetches = zip(*results, strict=True)
        return Trials(
            reduce(np.add, totals), lambda c: np.concatenate([fetch(c) for fetch in fetches])
        )

    def moments(self) -> Moments:
        parts = self.map(lambda shard: shard.moments())
        if not all(math.isfinite(part.scatter) for part in parts):
            raise NotFiniteError
        return reduce(Moments.merge, parts)

    def weights(self) -> np.ndarray:
        return np.concatenate(self.map(weights_of))

    def weight_line(self) -> WeightLine:
        cumulative = self.weights().cumsum()
        return WeightLine(float(cumulative[-1]), cumulative.searchsorted)


def round_work(n_rows: int, n_columns: int, n_clusters: int) -> int:
    """The cost of a round in multiplications, with an allowance for reading and for ranking.

    It goes by shape alone, so that dense and sparse rows are searched alike. The extra rows stand
    for the passes over k x d centres, which outweigh a small sample of wide sparse rows.
    """
    return (n_rows + n_columns) * (n_clusters + 12) * (n_columns + 4)


def weights_of(shard: Shard) -> np.ndarray:
    return np.ones(shard.n_rows) if shard.weights is None else shard.weights


def span_of(shard: Shard) -> slice:
    return slice(shard.start, shard.start + shard.n_rows)
