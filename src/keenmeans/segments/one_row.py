"""A quick way for one customer whose cells need no reading, as a web service has them."""

import datetime
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from keenmeans.segments.drift.baseline import Limits
from keenmeans.segments.features import Days, Feature, Flag, Level, Number
from keenmeans.segments.placing import ADDED, FAR, place_block
from keenmeans.tables.numbers import LARGEST

# Not with three decimals, where the point may mark thousands.
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.(?:[0-9]{1,2}|[0-9]{4,}))?")


class OneRowPlacer:
    def __init__(
        self,
        features: Sequence[Feature],
        centres: np.ndarray,
        names: Sequence[str],
        limits: Limits | None,
    ) -> None:
        self._features, self._centres, self._names, self._limits = features, centres, names, limits
        self._levels = {(each.column, each.level) for each in features if isinstance(each, Level)}
        self._types: list[Any] = [pl.Int32, pl.Enum(names), pl.Float64, pl.Int32, pl.Float64, bool]

    def place(self, record: Mapping[Any, Any]) -> dict[str, Any] | None:
        """The added cells, or None if the record has to be read as any table is."""
        if "runner_up" in record:  # It may be an earlier result.
            return None
        values = [self._value(each, record.get(each.column, ...)) for each in self._features]
        if None in values:
            return None
        found = place_block(np.array([values], float), self._features, self._centres, self._limits)
        (first, second), (distance, margin) = (
            found.labels[:, 0].tolist(),
            found.figures[:, 0].tolist(),
        )
        if second < 0:
            return None
        added = dict(zip(ADDED, (first, self._names[first], distance, second, margin), strict=True))
        return added | {FAR: bool(found.is_far[0])} if self._limits else added

    def as_frame(self, added: Mapping[str, Any]) -> pl.DataFrame:
        cells = zip(added.items(), self._types, strict=False)
        return pl.DataFrame([pl.Series(name, [cell], dtype) for (name, cell), dtype in cells])

    def _value(self, feature: Feature, cell: object) -> float | None:
        if cell is None:
            return math.nan
        if isinstance(feature, Level):
            is_level = isinstance(cell, str) and (feature.column, cell) in self._levels
            return float(cell == feature.level) if is_level else None
        if isinstance(feature, Days):
            return (feature.as_of - cell).days if type(cell) is datetime.date else None
        if isinstance(cell, str) and isinstance(feature, Number) and _PLAIN_NUMBER.fullmatch(cell):
            return float(cell)
        if not isinstance(cell, int | float) or abs(cell) > LARGEST:
            return None
        return None if isinstance(feature, Flag) and cell not in (0, 1) else float(cell)
