"""Saying how a batch of rows differs from a model's baseline.

Every check compares two shares. It speaks only if the gap is both beyond chance and large enough to
matter, so neither a small batch nor a huge one raises a false alarm.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from keenmeans.segments.base_model import Segment
from keenmeans.segments.drift.baseline import (
    FEWEST_ROWS,
    Baseline,
    Distribution,
    known_values,
    other_shares,
    shares_below,
    typical_size,
)
from keenmeans.segments.features import Days, Feature, Level, Number
from keenmeans.segments.words import format_figure

_LEAST_GAP = 0.2  # Cohen's h: from 50% to 60%, or from none to 1%
_FALSE_ALARMS = 1e-3  # a bound on their chance in a batch, over all the checks
_CHECKS_A_FEATURE = 9
_LEAST_RATIO = 1.5  # between two units


class _Test(NamedTuple):
    before: int  # rows
    checks: int

    def most_changed(self, then: Any, now: Any, rows: int, known: float = 1) -> int | None:
        """Which share, if any has changed. `known` is the part of the baseline that has a value."""
        gaps = 2 * np.abs(np.arcsin(np.sqrt(then)) - np.arcsin(np.sqrt(now)))
        error = math.sqrt(1 / max(rows, 1e-9) + 1 / max(self.before * known, 1e-9))
        chance = error * math.sqrt(2 * math.log(self.checks / _FALSE_ALARMS))
        return int(gaps.argmax()) if gaps.max(initial=0) > max(chance, _LEAST_GAP) else None


def differences(
    baseline: Baseline,
    features: Sequence[Feature],
    segments: Sequence[Segment],
    sources: pl.DataFrame,
    placed: pl.DataFrame,
) -> list[str]:
    """A sentence for each, given a uniform sample of the batch. None quotes a cell."""
    if min(sources.height, baseline.rows) < FEWEST_ROWS:
        return []
    test = _Test(baseline.rows, _CHECKS_A_FEATURE * (len(features) + 1) + len(segments))
    found = [
        sentence
        for feature, then, values in zip(features, baseline.features, sources, strict=True)
        for sentence in _of_feature(feature, then, values, test)
    ]
    known = {each.column: values.count() for each, values in zip(features, sources, strict=True)}
    for column, now in other_shares(sources, features).items():
        then = baseline.other_levels.get(column, 0.0)
        if now > then and test.most_changed([then], [now], known[column]) is not None:
            found.append(f"Column {column!r} has unseen categories in {_against(now, then)}.")
    found += _of_placing(baseline.distance, segments, placed.drop_nulls("segment"), test)
    return list(dict.fromkeys(found))


def _of_feature(
    feature: Feature, then: Distribution, values: pl.Series, test: _Test
) -> Iterator[str]:
    known, subject = known_values(values), f"Column {feature.column!r}"
    blank = 1 - len(known) / len(values)
    if test.most_changed([then.blank], [blank], len(values)) is not None:
        yield f"{subject} is blank in {_against(blank, then.blank)}."

    def changed(scale: float) -> int | None:
        now = shares_below(known / scale, then.edges)
        return test.most_changed(then.below, now, len(known), 1 - then.blank)

    if (at := changed(1)) is None:
        return
    ratio = (typical_size(known) / then.typical if then.typical else 0) or 1
    is_rescaled = not 1 / _LEAST_RATIO < ratio < _LEAST_RATIO and changed(ratio) is None
    if is_rescaled and feature.kind == "number":
        yield f"{subject} is about {format_figure(ratio, 2)} times what it was: in other units?"
        return
    what = repr(feature.level) if isinstance(feature, Level) else "yes"
    if isinstance(feature, Number):
        what = f"over {format_figure(then.edges[at], 3, feature.column)}"
        what += f" days before {feature.as_of}" if isinstance(feature, Days) else ""
    now = shares_below(known, then.edges)[at]
    yield f"{subject} is {what} in {_against(1 - now, 1 - then.below[at])}."


def _of_placing(
    then: Distribution, segments: Sequence[Segment], placed: pl.DataFrame, test: _Test
) -> Iterator[str]:
    sizes = np.array([segment.size for segment in segments])
    before = sizes / max(sizes.sum(), 1)
    now = np.bincount(placed["segment"].to_numpy(), minlength=len(sizes)) / max(placed.height, 1)
    for number, segment in enumerate(segments):
        if test.most_changed(before[[number]], now[[number]], placed.height) is not None:
            shares = _against(now[number], before[number])
            yield f"Segment {number}, {segment.name!r}, holds {shares}."
    near = np.minimum(shares_below(known_values(placed["distance"]), then.edges), then.below)
    if (at := test.most_changed(then.below, near, placed.height)) is not None:
        yield (
            f"Customers fit their segments less well: the distance is over "
            f"{format_figure(then.edges[at], 2)} in {_against(1 - near[at], 1 - then.below[at])}."
        )


def _against(now: float, then: float) -> str:
    return f"{now:.0%} of the rows, against {then:.0%} when the model was fitted"
