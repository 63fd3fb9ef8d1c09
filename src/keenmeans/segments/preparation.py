"""Learning the way from the user's units to the space in which distances are measured."""

import datetime
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Literal, NamedTuple, cast, get_args

import numpy as np
import polars as pl
from msgspec.structs import replace

from keenmeans.errors import InputError
from keenmeans.segments.columns import FEWEST_IN_A_LEVEL, Column
from keenmeans.segments.features import (
    EPOCH,
    HEAVIEST,
    LIGHTEST,
    Days,
    Feature,
    Flag,
    Level,
    Number,
    kinds_of,
    prepare,
    sources_of,
)
from keenmeans.segments.last_day import last_usual_day
from keenmeans.segments.placing import read_features
from keenmeans.segments.roles import Treatment
from keenmeans.segments.sources.source import Source
from keenmeans.segments.taming import tame
from keenmeans.tables.table import Table, listing
from keenmeans.threads import map_on_threads

Scale = Literal["auto", "standard", "none"]

MOST_FEATURES = 4096
_ONE_HOT = 0.5**0.5  # so that two levels are as far apart as yes and no
_FEWEST_ROWS_TO_DROP_RARE_LEVELS = 100


class Prepared(NamedTuple):
    features: tuple[Feature, ...]
    matrix: np.ndarray  # (rows, features), with NaN for blanks


def check_options(scale: str, weights: Mapping[str, float]) -> None:
    if scale not in get_args(Scale):
        raise InputError(f"The scale must be one of {listing(get_args(Scale))}, not {scale!r}.")
    for name, weight in weights.items():
        if not (isinstance(weight, Real) and 2 * LIGHTEST <= weight <= HEAVIEST):
            raise InputError(
                f"The weight of {name!r} must be a positive number, "
                f"from {2 * LIGHTEST:g} to {HEAVIEST:g}, not {weight!r}."
            )


def learn(columns: Sequence[Column], scale: Scale, weights: Mapping[str, float]) -> Prepared:
    features = learn_features(columns, scale, weights, {})
    return Prepared(features, prepare(sources_of(columns, features), features))


def learn_features(
    columns: Sequence[Column],
    scale: Scale,
    weights: Mapping[str, float],
    treat: Mapping[str, Treatment],
) -> tuple[Feature, ...]:
    names = [column.name for column in columns]
    for name in weights:
        if name not in names:
            raise InputError(
                f"There is a weight for {name!r}, but the columns clustered on are "
                f"{listing(map(repr, names))}."
            )
    if (width := sum(len(column.levels) or 1 for column in columns)) > MOST_FEATURES:
        raise InputError(
            f"There are {width:,} columns and category levels to cluster on, and the limit is "
            f"{MOST_FEATURES:,}. Choose among them with --columns."
        )

    def features_of(column: Column) -> Sequence[Feature]:
        weight = float(weights.get(column.name, 1))
        if column.kind == "flag":
            return [Flag(column.name, weight)]
        if column.kind == "category":
            return [Level(column.name, weight * _ONE_HOT, level) for level in _levels(column)]
        return [_number(column, weight, scale, treat.get(column.name))]

    by_column = map_on_threads(features_of, columns, pl.thread_pool_size())
    return tuple(feature for features in by_column for feature in features)


def _levels(column: Column) -> list[str]:
    counts = column.level_counts()
    fewest = FEWEST_IN_A_LEVEL if counts.sum() >= _FEWEST_ROWS_TO_DROP_RARE_LEVELS else 1
    return sorted(column.levels[: max(int((counts >= fewest).sum()), 1)], key=str.lower)


def _number(column: Column, weight: float, scale: Scale, treatment: Treatment | None) -> Number:
    feature = Number(column.name, 1.0)
    if column.kind == "date":
        latest = EPOCH + datetime.timedelta(cast(int, last_usual_day(column.values)))
        feature = Days(column.name, 1.0, as_of=latest)
    values = feature.source(column)
    if treatment == "log" or (scale == "auto" and treatment != "plain"):
        feature = tame(feature, values, must_compress=treatment == "log")
    if scale != "none":
        feature = _standardised(feature, _block_moments(feature, values))
    return replace(feature, weight=weight)


def rescaled(features: Sequence[Feature], source: Source) -> tuple[Feature, ...]:
    """Standardised by all the rows where no cap keeps a rare huge value from mattering."""
    loose = [
        replace(each, offset=0.0, scale=1.0, weight=1.0)
        for each in features
        if isinstance(each, Number) and each.low is None
    ]

    def moments(table: Table) -> list[np.ndarray]:
        sources = sources_of(read_features(table, loose), loose)
        return list(map(_block_moments, loose, sources))

    if not (loose and source.is_sampled):
        return tuple(features)
    by_feature = zip(*source.map(moments, kinds_of(loose)), strict=True)
    blocks = {each.column: np.vstack(found) for each, found in zip(loose, by_feature, strict=True)}
    return tuple(
        _standardised(each, blocks[each.column])
        if isinstance(each, Number) and each.column in blocks
        else each
        for each in features
    )


def _block_moments(feature: Number, values: pl.Series) -> np.ndarray:
    """Each block is centred on its own mean, so that a large offset costs no precision."""

    def moments(start: int) -> tuple[int, float, float]:
        block = feature.prepared(known.slice(start, size).to_numpy().astype(float, copy=False))
        mean = block.mean()
        block -= mean
        return len(block), mean, np.einsum("i,i", block, block)

    known, size = values.drop_nulls(), 2**15
    return np.reshape([moments(start) for start in range(0, len(known), size)], (-1, 3))


def _standardised(feature: Number, blocks: np.ndarray) -> Number:
    sizes, means, squares = blocks.T
    mean = np.average(means, weights=sizes)
    variance = (squares + sizes * (means - mean) ** 2).sum() / sizes.sum()
    return replace(feature, offset=float(mean), scale=float(np.sqrt(variance)))
