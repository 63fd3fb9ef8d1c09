"""A column's typical value in each segment, as a reader would say it."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from keenmeans.export.wording import UNKNOWN, figure, percent, shortened
from keenmeans.segments.features import EPOCH, Level
from keenmeans.segments.profiles import PERCENTILES, Mix, Profile, Spread
from keenmeans.segments.result import Segmentation
from keenmeans.segments.words import column_words

_ORDER_LABELS = {"recency": "Days since last order", "frequency": "Orders"}
_LONGEST_LABEL, _LONGEST_LEVEL = 64, 40


@dataclass(frozen=True)
class Measure:
    """One row of a table. Each array has an entry for each segment, and a last for everyone."""

    column: str
    name: str  # the column's, for people to read
    kind: Literal["median", "average", "date", "share"]
    typical: np.ndarray
    known: np.ndarray
    percentiles: np.ndarray | None = None
    level: str = ""  # of a category

    @property
    def label(self) -> str:
        return f"{self.name}: {self.level}" if self.level else self.name

    @property
    def heading(self) -> str:
        """Beside `typical`, which a reader is told is a median."""
        return self.label + " (average)" * (self.kind == "average")

    def text(self, segment: int) -> str:
        return self.say(self.typical[segment])

    def say(self, value: float) -> str:
        if math.isnan(value):
            return UNKNOWN
        if self.kind == "share":
            return percent(value)
        if self.kind == "date":
            day = EPOCH + datetime.timedelta(round(value))
            return f"{day.day} {day:%b} {day.year}"
        return figure(value, self._digits(value), self.column)

    @cached_property
    def quartiles(self) -> np.ndarray | None:
        """The ends of the middle half of the members."""
        ends = [PERCENTILES.index(25), PERCENTILES.index(75)]
        return None if self.percentiles is None else self.percentiles[:, ends]

    @cached_property
    def gaps(self) -> np.ndarray:
        """From everyone's figure to each segment's, roughly in standard deviations."""
        offsets, everyone = np.nan_to_num(self.typical[:-1] - self.typical[-1]), self.typical[-1]
        if self.percentiles is None:
            deviation = math.sqrt(max(everyone * (1 - everyone), 0))
        else:
            # From the 10th to the 90th percentile of a bell curve is 2.56 standard deviations.
            deviation = np.ptp(self.percentiles[-1]) / 2.56
            if not deviation:  # Nearly everyone has one value.
                deviation = 3 * abs(everyone) if self.kind == "average" else np.abs(offsets).max()
        return offsets / deviation if deviation > 0 else 0 * offsets

    @cached_property
    def clear_gaps(self) -> np.ndarray:
        """As `gaps`, but 0 where a segment is small enough for chance to explain it."""
        return np.where(np.abs(self.gaps) * np.sqrt(self.known[:-1]) > 2.5, self.gaps, 0)

    @property
    def strength(self) -> float:
        """How much of the column's variation lies between the segments."""
        return float(self.known[:-1] @ self.clear_gaps**2 / max(self.known[-1], 1))

    def _digits(self, value: float) -> int:
        """Three for the largest figure, and two for one far smaller.

        More if the segments differ only in later digits, as they do in latitude.
        """
        known = self.typical[~np.isnan(self.typical)]
        if not (value and known.any()):
            return 3
        largest, span = np.abs(known).max(), np.ptp(known)
        digits = min(max(math.ceil(math.log10(largest / span)) + 1, 3), 7) if span else 3
        return 2 if abs(value) < 10 ** math.floor(math.log10(largest)) and digits == 3 else digits


def labels_of(result: Segmentation) -> dict[str, str]:
    """`MonthlyCharges` becomes "Monthly charges". A name typed for people to read is kept."""
    columns = [each.column for each in result.profiles]
    labels = {}
    for column, words in zip(columns, column_words(columns), strict=True):
        label = shortened(words if column.isidentifier() else column, _LONGEST_LABEL)
        labels[column] = label[:1].upper() + label[1:]
    return labels | (_ORDER_LABELS if result.model.order_log else {})


def feature_measures(result: Segmentation, labels: dict[str, str]) -> list[Measure]:
    """One for each feature of the model."""
    profiles = {each.column: each for each in result.profiles}
    measures = []
    for feature, means in zip(result.model.features, result.contrasts.means.T, strict=True):
        profile, label = profiles[feature.column], labels[feature.column]
        if isinstance(feature, Level):
            everyone = np.nansum(means * profile.known[:-1]) / max(profile.known[-1], 1)
            measures.append(_level(profile, label, feature.level, np.append(means, everyone)))
        else:
            measures += measures_of(profile, label)
    return measures


def measures_of(profile: Profile, label: str) -> Sequence[Measure]:
    """One for a column of numbers, dates or flags, and one for each level of a category."""
    if isinstance(profile, Mix):
        pairs = zip(profile.levels, profile.shares.T, strict=True)
        return [_level(profile, label, level, shares) for level, shares in pairs]
    return [_spread(profile, label)]


def _spread(profile: Spread, label: str) -> Measure:
    column, known, medians = profile.column, profile.known, profile.medians
    if profile.kind == "flag":
        return Measure(column, label, "share", profile.means, known)
    if profile.kind == "date":
        return Measure(column, label, "date", medians, known, profile.percentiles)
    # In a column that is mostly one value, such as 0, the medians hide every difference.
    is_tied = np.count_nonzero(profile.percentiles[-1] == medians[-1]) > 2
    if is_tied and len(medians) > 2 and (medians == medians[-1]).all():
        return Measure(column, label, "average", profile.means, known, profile.percentiles)
    return Measure(column, label, "median", medians, known, profile.percentiles)


def _level(profile: Profile, label: str, level: str, shares: np.ndarray) -> Measure:
    level = shortened(level, _LONGEST_LEVEL)
    return Measure(profile.column, label, "share", shares, profile.known, level=level)
