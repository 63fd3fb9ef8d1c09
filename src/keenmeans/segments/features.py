"""The coordinates of the prepared space, as the model stores them. A blank stays NaN."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
import polars as pl

from keenmeans.segments.blocks import frame_of, map_blocks
from keenmeans.segments.columns import Column, Kind
from keenmeans.tables.numbers import LARGEST

LIGHTEST, HEAVIEST = 1e-9, 1e9
EPOCH = datetime.date(1970, 1, 1)

_Value = Annotated[float, msgspec.Meta(ge=-10 * LARGEST, le=10 * LARGEST)]
_Unit = Annotated[float, msgspec.Meta(ge=1 / LARGEST / 1e9)]


class _Feature(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind"):
    column: str
    weight: Annotated[float, msgspec.Meta(ge=LIGHTEST, le=HEAVIEST)]
    kind: ClassVar[Kind]

    @property
    def label(self) -> str:
        """Distinct among a model's features."""
        return self.column

    def source(self, column: Column) -> pl.Series:
        """The feature's values in the user's units."""
        return column.values

    def prepare(self, values: np.ndarray) -> None:
        """From the user's units to the prepared space, in place."""
        values *= self.weight

    def prepared(self, values: np.ndarray) -> np.ndarray:
        self.prepare(copy := np.array(values, float))
        return copy

    def in_units(self, prepared: np.ndarray) -> np.ndarray:
        """Undo `prepared`, all but its caps. The result for a centre is not its members' mean."""
        return prepared / self.weight


class Flag(_Feature, frozen=True, tag="flag"):
    """1 for yes and 0 for no. Scaling would let a rare answer outweigh everything else."""

    kind = "flag"


class Level(_Feature, frozen=True, tag="category"):
    """1 for the members of one level, in any case of letters. `weight` includes the 0.707."""

    level: str
    kind = "category"

    @property
    def label(self) -> str:
        return f"{self.column}={self.level}"

    def source(self, column: Column) -> pl.Series:
        return column.is_level(self.level).cast(pl.Int8)


class Number(_Feature, frozen=True, tag="number", omit_defaults=True):
    """Capped, compressed and scaled, in that order. The caps are in the user's units."""

    offset: _Value = 0.0
    scale: _Unit = 1.0
    low: _Value | None = None
    high: _Value | None = None
    log_unit: _Unit | None = None
    kind: ClassVar[Kind] = "number"

    def prepare(self, values: np.ndarray) -> None:
        if self.low is not None:
            np.maximum(values, self.low, out=values)
        if self.high is not None:
            np.minimum(values, self.high, out=values)
        if self.log_unit is not None:
            _compress_in_place(values, self.log_unit)
        values -= self.offset
        values *= self.weight / self.scale

    def in_units(self, prepared: np.ndarray) -> np.ndarray:
        return expand(prepared * (self.scale / self.weight) + self.offset, self.log_unit)


class Days(Number, frozen=True, tag="date", kw_only=True):
    """A date, as the number of days before `as_of`."""

    as_of: datetime.date
    kind = "date"

    def source(self, column: Column) -> pl.Series:
        return (self.as_of - EPOCH).days - column.values


Feature = Number | Days | Flag | Level


def kinds_of(features: Sequence[Feature]) -> dict[str, Kind]:
    """The columns that the features come from, and how each is read."""
    return {feature.column: feature.kind for feature in features}


def levels_of(features: Sequence[Feature]) -> dict[str, tuple[str, ...]]:
    levels = defaultdict(list)
    for feature in features:
        if isinstance(feature, Level):
            levels[feature.column].append(feature.level)
    return {column: tuple(found) for column, found in levels.items()}


def sources_of(columns: Sequence[Column], features: Sequence[Feature]) -> pl.DataFrame:
    """One column a feature, in the user's units."""
    by_name = {column.name: column for column in columns}
    return frame_of([feature.source(by_name[feature.column]) for feature in features])


def prepare_block(block: np.ndarray, features: Sequence[Feature]) -> np.ndarray:
    """In place. Fitting and assigning both come here, and each row's result is its own alone."""
    for feature, values in zip(features, block.T, strict=True):
        feature.prepare(values)
    return block


def prepare(sources: pl.DataFrame, features: Sequence[Feature], dtype: type = float) -> np.ndarray:
    """All the prepared rows, in the C order that the engine fits fastest."""
    matrix: np.ndarray = np.empty(sources.shape, dtype)

    def fill(rows: slice, block: np.ndarray) -> None:
        # To turn and to narrow in one step is several times slower.
        matrix[rows] = prepare_block(block, features).astype(dtype, copy=False)

    map_blocks(sources, fill)
    return matrix


def compress(values: np.ndarray, unit: float | None) -> np.ndarray:
    """A logarithm that takes zero and negative values, and does not depend on the units."""
    if unit is not None:
        _compress_in_place(values := np.array(values, float), unit)
    return values


def _compress_in_place(values: np.ndarray, unit: float) -> None:
    values *= 1 / unit
    if (values < 0).any():
        np.copysign(np.log1p(np.abs(values)), values, out=values)
    else:
        np.log1p(values, out=values)


def expand(values: Any, unit: float | None) -> Any:
    return values if unit is None else np.copysign(np.expm1(np.abs(values)) * unit, values)
