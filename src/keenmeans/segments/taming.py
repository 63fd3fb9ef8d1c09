"""Compressing skew and capping outliers, so that a few huge values cannot take a segment."""

import math

import numpy as np
import polars as pl
from msgspec.structs import replace

from keenmeans.segments.features import Number, compress, expand
from keenmeans.tables.numbers import LARGEST
from keenmeans.tables.sampling import known_sample

CAP = 3  # standard deviations, measured without the extremes
_SAMPLED_CELLS = 100_000
_FEWEST_ROWS_TO_CAP, _FEWEST_ROWS_TO_COMPRESS = 10, 30
_FEWEST_DISTINCT_TO_COMPRESS = 10
_EXTREME_SHARE = 0.01
_MOST_SKEW = 1
_MOST_OF_THE_OTHER_SIGN = 0.25  # around zero, a log would pull the bulk of the rows apart
_FEWEST_IN_A_GROUP = 8
_ROUNDING = 1e-9  # a value on a limit but for this is within it, whatever its units


def tame(feature: Number, values: pl.Series, must_compress: bool) -> Number:
    sample = np.sort(known_sample(values, _SAMPLED_CELLS).to_numpy().astype(float))
    core = _without_extremes(sample) if len(sample) >= _FEWEST_ROWS_TO_CAP else sample
    sizes = np.abs(sample[sample != 0])
    unit: float | None = max(float(np.median(sizes)), 1 / LARGEST) if len(sizes) else None
    is_groups = _is_separate_groups(core)
    if not must_compress and (is_groups or not _is_helped_by_compressing(sample, core, unit)):
        unit = None
    feature = replace(feature, log_unit=unit)
    if len(sample) < _FEWEST_ROWS_TO_CAP or core[0] == core[-1]:
        return feature
    even = compress(core, unit)
    low, high = expand(even.mean() + CAP * even.std() * np.array([-1, 1]), unit).tolist()
    if is_groups:
        low, high = min(low, float(core[0])), max(high, float(core[-1]))
    # A cap is kept even where no row reaches it: a new customer's typo is no more to be trusted.
    bound = 2 * LARGEST
    return replace(feature, low=max(low, -bound), high=min(high, bound))


def _without_extremes(ordered: np.ndarray) -> np.ndarray:
    """At least one row is pulled in at each end, or a typo in a short table would set the cap.

    A column that is nearly all one value is judged by its other values.
    """
    count = math.ceil(_EXTREME_SHARE * len(ordered))
    if ordered[count] == ordered[-1 - count]:
        count = math.ceil(_EXTREME_SHARE * np.count_nonzero(ordered != ordered[count]))
    return ordered.clip(ordered[count], ordered[-1 - count])


def _is_helped_by_compressing(ordered: np.ndarray, core: np.ndarray, unit: float | None) -> bool:
    distinct = 1 + np.count_nonzero(np.diff(ordered))
    if len(ordered) < _FEWEST_ROWS_TO_COMPRESS or distinct < _FEWEST_DISTINCT_TO_COMPRESS:
        return False
    if min(np.mean(ordered < 0), np.mean(ordered > 0)) > _MOST_OF_THE_OTHER_SIGN:
        return False
    skew = _skew(core)
    return skew > _MOST_SKEW + _ROUNDING and _skew(compress(core, unit)) < skew


def _is_separate_groups(ordered: np.ndarray) -> bool:
    """Whether far values are groups as tight as the rest, which a log or a cap would blur."""
    side = _FEWEST_IN_A_GROUP
    if len(ordered) < 2 * side:
        return False
    spans = ordered[side - 1 :] - ordered[: 1 - side]
    steps = np.diff(ordered)[side - 1 : 1 - side]
    least = np.maximum(np.maximum(spans[:-side], spans[side:]), ordered.std() / 4)
    groups = np.split(ordered, np.flatnonzero(steps > least * (1 + _ROUNDING)) + side)
    spreads = [group.std() for group in groups]
    return len(groups) > 1 and max(spreads) < 4 * min(spreads)


def _skew(values: np.ndarray) -> float:
    """Its size, on either side: debts may be written as negative numbers."""
    offsets = values - values.mean()
    offsets /= offsets.std() or 1
    return abs(float((offsets * offsets * offsets).mean()))
