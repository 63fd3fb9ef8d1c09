"""Rows that do not fit in memory. Each part is loaded again only when its cache cannot answer."""

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from keenmeans.backends.crews import Crew
from keenmeans.backends.gaps import sums_of_known, two_nearest
from keenmeans.core.seam import Result, Rows, Step

_ROUNDING = 1e-9  # of a distance; far above its error


class _Boundary(NamedTuple):
    """The rows that may change cluster before any two centres have drifted by `slack` together."""

    centres: np.ndarray
    slack: float
    rows: np.ndarray
    totals: np.ndarray  # of the other rows: their sums, then their counts of known values
    sizes: np.ndarray


class StreamedShard:
    """`load` gives its rows, with NaN for what is unknown. It keeps up to `room` of them."""

    weights = None

    def __init__(self, load: Callable[[], np.ndarray], start: int, n_rows: int, room: int) -> None:
        self.load, self.start, self.n_rows, self.room = load, start, n_rows, room
        self._boundary: _Boundary | None = None
        self._labels = np.empty(0)

    def __reduce__(self) -> tuple[Any, ...]:
        return StreamedShard, (self.load, self.start, self.n_rows, self.room)  # without the cache

    def sweep(self, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
        """Totals as in `sums_of_known`, sizes, and how many of the rows kept have moved."""
        boundary, before = self._boundary, self._labels
        if boundary is None or _drift(boundary.centres, centres) >= boundary.slack:
            self._boundary = None  # free the old one first
            boundary, labels = self._find_boundary(centres)
            moved = self.n_rows
        else:
            labels = _two_nearest(boundary.rows, centres)[0][0]
            moved = int(np.count_nonzero(labels != before))
        self._boundary, self._labels = boundary, labels
        totals, sizes = _tally(boundary.rows, labels, len(centres))
        return boundary.totals + totals, boundary.sizes + sizes, moved

    def errors(self, centres: np.ndarray) -> np.ndarray:
        """0 for a row with a gap, which cannot serve as a centre."""
        rows = self.load()
        return np.where(np.isnan(rows).any(axis=1), 0, _two_nearest(rows, centres)[1][0])

    def points(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these positions among all the rows are its own, and those rows."""
        is_own = (positions >= self.start) & (positions < self.start + self.n_rows)
        return is_own, self.load()[positions[is_own] - self.start] if is_own.any() else np.empty(0)

    @np.errstate(invalid="ignore")  # with one centre, or nothing known, distances are infinite
    def _find_boundary(self, centres: np.ndarray) -> tuple[_Boundary, np.ndarray]:
        rows = self.load()
        (labels, _), errors = _two_nearest(rows, centres)
        near, far = np.sqrt(errors)
        margins = np.nan_to_num(far * (1 - _ROUNDING) - near, nan=np.inf, posinf=np.inf)
        slack = np.partition(margins, self.room)[self.room] if self.room < len(rows) else np.inf
        is_kept = margins < slack
        others = _tally(rows, np.where(is_kept, np.int32(-1), labels), len(centres))
        return _Boundary(centres.copy(), slack, rows[is_kept], *others), labels[is_kept]


class StreamedRows:
    """As much of `core.seam.Rows` as Lloyd's loop needs from given centres."""

    def __init__(self, crew: Crew, n_columns: int) -> None:
        self._crew, self.n_columns = crew, n_columns

    def map(self, operation: Callable[[Any], Result]) -> list[Result]:
        return list(self._crew.map(operation))

    def step(self, centres: np.ndarray) -> Step:
        totals, sizes, moved = map(sum, zip(*self.map(methodcaller("sweep", centres)), strict=True))
        sums, counts = np.asarray(totals)
        means = np.divide(sums, counts, out=centres.copy(), where=counts > 0)
        return Step(means, float(np.square(means - centres).sum()), np.asarray(sizes), moved)

    stride = Rows.stride

    def points(self, positions: np.ndarray) -> np.ndarray:
        points = np.empty((len(positions), self.n_columns))
        for is_own, rows in self.map(methodcaller("points", positions)):
            points[is_own] = rows.reshape(-1, self.n_columns)
        return points


def shards_for(
    loads: Sequence[Callable[[], np.ndarray]], heights: Sequence[int], share_kept: float
) -> list[StreamedShard]:
    starts = np.cumsum([0, *heights]).tolist()
    return [
        StreamedShard(load, start, height, int(share_kept * height))
        for load, start, height in zip(loads, starts, heights, strict=False)
        if height
    ]


def _drift(before: np.ndarray, centres: np.ndarray) -> float:
    """The most by which any row's margin can have shrunk."""
    if before.shape != centres.shape:
        return np.inf
    return float(np.sort(np.linalg.norm(centres - before, axis=1))[-2:].sum())


def _two_nearest(rows: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(rows):
        return two_nearest(rows, centres)
    return np.empty((2, 0), np.int32), np.empty((2, 0))


def _tally(rows: np.ndarray, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    return sums_of_known(rows, labels, k), np.bincount(labels + 1, minlength=k + 1)[1:]
