"""What the members of each segment are like, in the user's units.

Every array has one row for each segment, and a last row for everyone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from keenmeans.backends.gaps import sums_of_known
from keenmeans.backends.threads import map_on_threads
from keenmeans.segments.blocks import block_of, frame_of, map_blocks
from keenmeans.segments.columns import FEWEST_IN_A_LEVEL, Column, Kind
from keenmeans.segments.features import Feature

PERCENTILES = (10, 25, 50, 75, 90)
SAMPLED_MEMBERS = 50_000


class Members:
    """Who is in each segment. Sums use them all; percentiles use a sample of a large segment."""

    def __init__(self, segments: pl.Series, k: int) -> None:
        self.k, self.labels = k, segments.fill_null(-1).to_numpy()
        groups = [np.flatnonzero(self.labels == segment) for segment in range(k)]
        groups.append(np.flatnonzero(self.labels >= 0))
        self.sizes = np.array([len(rows) for rows in groups[:-1]])
        self.is_sampled = len(groups[-1]) > SAMPLED_MEMBERS
        rng = np.random.default_rng(0)
        self.samples = [
            np.sort(rng.choice(rows, SAMPLED_MEMBERS)) if len(rows) > SAMPLED_MEMBERS else rows
            for rows in groups
        ]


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


def profile(
    columns: Sequence[Column], members: Members, percents: Sequence[int] = PERCENTILES
) -> list[Profile]:
    """Describe the members themselves, not the centres turned back into the user's units."""
    numeric = [column for column in columns if column.kind != "category"]
    spreads = (
        {each.column: each for each in _spreads(numeric, members, percents)} if numeric else {}
    )
    return [spreads.get(column.name) or _mix(column, members) for column in columns]


def feature_means(
    features: Sequence[Feature],
    sources: pl.DataFrame,
    profiles: Sequence[Profile],
    members: Members,
) -> np.ndarray:
    """Each feature's mean in its own units: a level's is a share, and a date's a number of days."""
    plain = {each.column: each for each in profiles if isinstance(each, Spread)}
    plain = {name: each for name, each in plain.items() if each.kind != "date"}
    others = [j for j, feature in enumerate(features) if feature.column not in plain]
    found = iter(_ratio(*_totals_and_counts(sources[:, others], members)).T if others else [])
    return np.transpose(
        [plain[each.column].means if each.column in plain else next(found) for each in features]
    )


def _totals_and_counts(frame: pl.DataFrame, members: Members) -> list[np.ndarray]:
    labels = members.labels
    by_block = map_blocks(frame, lambda rows, block: sums_of_known(block, labels[rows], members.k))
    return [_with_everyone(figures) for figures in np.sum(by_block, axis=0)]


def _spreads(columns: Sequence[Column], members: Members, percents: Sequence[int]) -> list[Spread]:
    frame = frame_of([column.values for column in columns])
    totals, known = _totals_and_counts(frame, members)
    by_group = map_on_threads(
        lambda rows: _percentiles(block_of(frame[rows]), percents),
        members.samples,
        pl.thread_pool_size(),
    )
    return [
        Spread(column.name, column.kind, *figures)
        for column, *figures in zip(
            columns, known.T, totals.T, np.transpose(by_group, (2, 0, 1)), strict=True
        )
    ]


def _percentiles(block: np.ndarray, percents: Sequence[int]) -> np.ndarray:
    """As `np.nanpercentile`, which goes column by column, and warns of one with nothing known."""
    block.sort(axis=0)  # NaN goes last
    places = np.outer(percents, (np.isfinite(block).sum(axis=0) - 1).clip(0)) / 100
    below, above = (
        np.take_along_axis(block, rounded(places).astype(int), 0) for rounded in (np.floor, np.ceil)
    )
    return below + (above - below) * (places % 1)


def _mix(column: Column, members: Members) -> Mix:
    width, codes = len(column.levels), column.values.fill_null(-1).to_numpy()
    cells = (members.labels * width + codes)[(members.labels >= 0) & (codes >= 0)]
    counts = _with_everyone(np.bincount(cells, minlength=members.k * width).reshape(-1, width))
    known, is_listed = counts.sum(axis=1), counts[-1] >= FEWEST_IN_A_LEVEL
    levels = tuple(level for level, listed in zip(column.levels, is_listed, strict=True) if listed)
    return Mix(column.name, levels, known, _ratio(counts[:, is_listed], known[:, None]))


def _with_everyone(by_segment: np.ndarray) -> np.ndarray:
    return np.vstack([by_segment, by_segment.sum(axis=0)])


def _ratio(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    return parts / np.where(wholes > 0, wholes, np.nan)
