"""Prepared rows as dots: on real axes for one or two features, or else on a projection."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keenmeans.segments.features import Days, Feature, Number

_MOST_DOTS = 1000
_ASPECT = 4 / 3  # of the chart, as in watch.css
_MARGIN = 1.18
_THINNEST = 1 / 5  # A cloud that would fill less of an axis than this is stretched along it.
_MOST_TICKS = 8
_LETTER = 2.7  # percent of the chart's width, on a phone


class Axis(NamedTuple):
    title: str
    ticks: list[tuple[float, str]]  # percent along the axis, and the value in the table's units


class Window(NamedTuple):
    """The part of the plane that the chart shows."""

    low: np.ndarray
    spans: np.ndarray
    rise: float  # the distance that the chart's height stands for, as a share of its width's
    stretched: int | None  # the axis that is drawn at a larger scale than the other

    def percent(self, points: np.ndarray) -> np.ndarray:
        """From the left, and from the bottom."""
        return (points - self.low) / self.spans * 100


class Plane:
    def __init__(self, features: Sequence[Feature], matrix: np.ndarray, seed: int) -> None:
        rng, (n_rows, n_features) = np.random.default_rng(seed), matrix.shape
        self.features = features
        # In shuffled order, so that a dot's place in the page does not lead back to a row.
        self.sampled = rng.choice(n_rows, min(n_rows, _MOST_DOTS), replace=False)
        sample = matrix[self.sampled].astype(float)
        self.is_faithful = n_features <= 2  # The chart holds all that distances are made of.
        self.origin, self.directions = np.zeros(n_features), np.eye(2, n_features)
        self.share = 1.0  # of the sample's variance
        if not self.is_faithful:
            self.origin = sample.mean(axis=0)
            _, lengths, directions = np.linalg.svd(sample - self.origin, full_matrices=False)
            self.directions = np.array([d * np.sign(d[np.abs(d).argmax()]) for d in directions[:2]])
            self.share = (lengths[:2] ** 2).sum() / (lengths**2).sum() if lengths[0] else 1.0
        self.dots = self.flatten(sample)
        if n_features == 1:
            self.dots[:, 1] = np.linspace(-1, 1, len(sample))  # or they would hide each other

    def flatten(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.directions.T

    def window(self, others: np.ndarray) -> Window:
        """Around the dots and other flattened points; at one scale, if that is legible."""
        points = np.concatenate([self.dots, others])
        middle, spans = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
        even = (max(spans[0], spans[1] * _ASPECT) or 1.0) / np.array([1, _ASPECT])
        is_line = len(self.features) == 1
        # A direction with nothing but rounding noise in it is not worth stretching.
        is_stretched = 1e-12 < (spans / even).min() < _THINNEST
        stretched = int((spans / even).argmin()) if is_stretched and not is_line else None
        spans = _MARGIN * (np.where(spans, spans, 1) if is_line or is_stretched else even)
        rise = 0.0 if is_line else float(spans[1] / spans[0])
        return Window(middle - spans / 2, spans, rise, stretched)

    def axes(self, window: Window) -> list[Axis]:
        if not self.is_faithful:
            across, up = map(self._mainstay, self.directions)
            other = "A blend of columns" if across else "Another blend of columns"
            return [Axis(across or "A blend of columns", []), Axis(up or other, [])]
        return [
            Axis(_title(feature), _ticks(feature, window.low[j], window.spans[j], is_across=j == 0))
            for j, feature in enumerate(self.features)
        ]

    def _mainstay(self, direction: np.ndarray) -> str:
        """The one or two features that make up most of an axis of the projection, if any do."""
        largest = np.argsort(-np.abs(direction))
        for count, enough in ((1, 0.8), (2, 0.7)):
            if np.square(direction[largest[:count]]).sum() > enough:
                return "Mostly " + " and ".join(self.features[j].label for j in largest[:count])
        return ""


def _ticks(feature: Feature, low: float, span: float, is_across: bool) -> list[tuple[float, str]]:
    """Round values of the table's units, far enough apart to be read on a phone."""
    first, last = feature.in_units(np.array([low, low + span]))
    if not first < last:
        return []
    if isinstance(feature, Number) and feature.log_unit:
        rounds = _round_numbers(feature.log_unit / 10, max(-first, last))
        values = np.sort([*-rounds, 0, *rounds])
    else:
        gap = (last - first) / _MOST_TICKS
        step = next(step for step in _round_numbers(gap, 10 * gap) if step >= gap)
        values = step * np.arange(math.ceil(first / step), math.floor(last / step) + 1)
    if isinstance(feature, Number):  # Beyond a cap, different values would share one place.
        values = values[np.clip(values, feature.low, feature.high) == values]
    places = ((feature.prepared(values) - low) / span * 100).round(2).tolist()
    labels = [f"{value + 0.0:,.12g}" for value in values]
    ticks: list[tuple[float, str]] = []
    room = _LETTER * (max(map(len, labels), default=0) + 1 if is_across else 3)
    # From zero outwards, so that it is never the one to give way.
    for _, place, label in sorted(zip(np.abs(values), places, labels, strict=True)):
        if 2 < place < 98 and all(abs(place - other) >= room for other, _ in ticks):
            ticks.append((place, label))
    return sorted(ticks)


def _round_numbers(low: float, high: float) -> np.ndarray:
    """1, 2 and 5 times each power of ten from that of `low` to that of `high`."""
    exponents = np.arange(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    return np.outer(10.0**exponents, [1, 2, 5]).ravel()


def _title(feature: Feature) -> str:
    return feature.label + (
        f", in days before {feature.as_of}" if isinstance(feature, Days) else ""
    )
