"""What the members of each segment are like, in the user's units.

Every array has one row for each segment, and a last row for everyone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from keenmeans.backends.gaps import sums_of_known
from keenmeans.segments.blocks import block_of, frame_of, map_blocks
from keenmeans.segments.columns import FEWEST_IN_A_LEVEL, Column, Kind
from keenmeans.segments.features import EPOCH, Days, Feature, Level
from keenmeans.threads import map_on_threads

PERCENTILES = (10, 25, 50, 75, 90)
SAMPLED_MEMBERS = 50_000

Tallies = dict[str, np.ndarray]  # by column


class Members:
    """Who is in each segment, among the rows that are in memory.

    Those may be a uniform sample of `n_uniform` rows, followed by more members of the segments that
    are rare in it. `sizes` then counts the whole table.
    """

    def __init__(
        self,
        segments: pl.Series,
        k: int,
        sizes: np.ndarray | None = None,
        n_uniform: int | None = None,
    ) -> None:
        self.k, self.labels = k, segments.fill_null(-1).to_numpy()
        uniform = len(self.labels) if n_uniform is None else n_uniform
        groups = [np.flatnonzero(self.labels == segment) for segment in range(k)]
        groups = [rows[rows >= uniform] if (rows >= uniform).any() else rows for rows in groups]
        self.sizes = np.array([len(rows) for rows in groups]) if sizes is None else sizes
        groups.append(np.flatnonzero(self.labels[:uniform] >= 0))
        rng = np.random.default_rng(0)
        self.samples = [
            np.sort(rng.choice(rows, SAMPLED_MEMBERS)) if len(rows) > SAMPLED_MEMBERS else rows
            for rows in groups
        ]
        self.is_sampled = len(self.samples[-1]) < self.sizes.sum()


@dataclass(frozen=True)
class Spread:
    """A column of numbers, of days since 1970, or of 1 for yes and 0 for no. NaN is unknown."""

    column: str
    kind: Kind
    known: np.ndarray
    totals: np.ndarray
    percentiles: np.ndarray  # five columns, with the median in the middle: PERCENTILES by default

    @property
    def means(self) -> np.ndarray:
        return _ratio(self.totals, self.known)

    @property
    def medians(self) -> np.ndarray:
        return self.percentiles[:, 2]


@dataclass(frozen=True)
class Mix:
    """A category. Levels with few members are not listed, so shares may add up to less than 1."""

    column: str
    levels: tuple[str, ...]  # the commonest first
    known: np.ndarray
    shares: np.ndarray  # a column for each level


Profile = Spread | Mix


def tally(
    columns: Sequence[Column], labels: np.ndarray, k: int, levels: Mapping[str, Sequence[str]]
) -> Tallies:
    """Figures that add up over runs of rows, with a row for each segment.

    A category has a count for each of its `levels` and one for all others. Any other column has its
    total and its count of known values.
    """
    tallies = {
        column.name: _level_counts(column, labels, k, levels[column.name])
        for column in columns
        if column.kind == "category"
    }
    if numeric := [column for column in columns if column.kind != "category"]:
        frame = frame_of([column.values for column in numeric])
        by_block = map_blocks(frame, lambda rows, block: sums_of_known(block, labels[rows], k))
        totals = sum(by_block, np.zeros((2, k, len(numeric))))
        tallies |= {column.name: figures for column, figures in zip(numeric, totals.T, strict=True)}
    return tallies


def profile(
    columns: Sequence[Column],
    members: Members,
    percents: Sequence[int] = PERCENTILES,
    tallies: Tallies | None = None,
) -> list[Profile]:
    """Describe the members themselves, not the centres turned back into the user's units.

    `tallies` are those of the whole table, where `columns` hold only some of its rows.
    """
    if tallies is None:
        tallies = tally(columns, members.labels, members.k, {c.name: c.levels for c in columns})
    numeric = [column for column in columns if column.kind != "category"]
    percentiles = iter(_percentiles_by_column(numeric, members, percents) if numeric else [])

    def describe(column: Column) -> Profile:
        figures = _with_everyone(tallies[column.name])
        if column.kind == "category":
            return _mix(column, figures)
        return Spread(column.name, column.kind, figures[:, 1], figures[:, 0], next(percentiles))

    return list(map(describe, columns))


def feature_means(
    features: Sequence[Feature], tallies: Tallies, levels: Mapping[str, Sequence[str]]
) -> np.ndarray:
    """Each feature's mean in its own units: a level's is a share, and a date's a number of days."""

    def means(feature: Feature) -> np.ndarray:
        figures = _with_everyone(tallies[feature.column])
        if isinstance(feature, Level):
            place = [level.lower() for level in levels[feature.column]].index(feature.level.lower())
            return _ratio(figures[:, place], figures.sum(axis=1))
        mean = _ratio(*figures.T)
        return (feature.as_of - EPOCH).days - mean if isinstance(feature, Days) else mean

    return np.transpose(list(map(means, features)))


def _level_counts(column: Column, labels: np.ndarray, k: int, levels: Sequence[str]) -> np.ndarray:
    places, width = {level.lower(): place for place, level in enumerate(levels)}, len(levels) + 1
    recoded = np.array([*(places.get(level.lower(), width - 1) for level in column.levels), -1])
    codes = recoded[column.values.fill_null(-1).to_numpy()]
    cells = (labels * width + codes)[(labels >= 0) & (codes >= 0)]
    return np.bincount(cells, minlength=k * width).reshape(k, width)


def _percentiles_by_column(
    columns: Sequence[Column], members: Members, percents: Sequence[int]
) -> np.ndarray:
    frame = frame_of([column.values for column in columns])
    by_group = map_on_threads(
        lambda rows: percentiles_of(block_of(frame[rows]), percents),
        members.samples,
        pl.thread_pool_size(),
    )
    return np.transpose(by_group, (2, 0, 1))


def percentiles_of(block: np.ndarray, percents: Sequence[int]) -> np.ndarray:
    """As `np.nanpercentile`, which goes column by column, and warns of one with nothing known."""
    block.sort(axis=0)  # NaN goes last
    places = np.outer(percents, (np.isfinite(block).sum(axis=0) - 1).clip(0)) / 100
    below, above = (
        np.take_along_axis(block, rounded(places).astype(int), 0) for rounded in (np.floor, np.ceil)
    )
    return below + (above - below) * (places % 1)


def _mix(column: Column, counts: np.ndarray) -> Mix:
    known, counts = counts.sum(axis=1), counts[:, :-1]
    is_listed = counts[-1] >= FEWEST_IN_A_LEVEL
    levels = tuple(level for level, listed in zip(column.levels, is_listed, strict=True) if listed)
    return Mix(column.name, levels, known, _ratio(counts[:, is_listed], known[:, None]))


def _with_everyone(by_segment: np.ndarray) -> np.ndarray:
    return np.vstack([by_segment, by_segment.sum(axis=0)])


def _ratio(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    return parts / np.where(wholes > 0, wholes, np.nan)
