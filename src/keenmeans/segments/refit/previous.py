"""An earlier model as the start of a fit."""

import datetime
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from keenmeans.errors import InputError
from keenmeans.segments.base_model import BaseModel, centres_of
from keenmeans.segments.columns import Column
from keenmeans.segments.features import EPOCH, Days, Feature
from keenmeans.segments.last_day import last_usual_day
from keenmeans.segments.loading import load, model_file
from keenmeans.segments.model import Model
from keenmeans.segments.orders.recognising import LogColumns
from keenmeans.tables.table import Table


@dataclass(frozen=True)
class Previous:
    model: Model
    file: Path | None

    @classmethod
    def open(cls, given: BaseModel | str | os.PathLike[str]) -> "Previous":
        file = model_file(given) if isinstance(given, str | os.PathLike) else None
        model = load(file) if file else getattr(given, "model", given)
        if not isinstance(model, Model):
            raise InputError("--previous takes a model that `segment` made, or the path of one.")
        return cls(model, file)

    @property
    def centres(self) -> np.ndarray:
        return centres_of(self.model.segments)

    @staticmethod
    def refuse_preparing_anew(options: Mapping[str, Any]) -> None:
        for option in options.keys() & {"columns", "treat", "weight", "scale"}:
            raise InputError(
                f"--previous keeps the model's preparation, so it cannot go with --{option}."
            )

    def log_columns(self, table: Table, named: LogColumns) -> LogColumns | None:
        """Those of the earlier log, but for any that are named anew. None if it is not a log."""
        log = self.model.order_log
        if not (log and (self.model.log_columns(table) or named != LogColumns())):
            return None
        return LogColumns(
            named.customer or log.customer,
            named.date or log.date,
            named.amount or "*".join(log.amount),
            named.order or log.order or "",
        )

    def carried(self, table: Table, id_column: str | None, value: str | None) -> list[str | None]:
        """The ID and value columns: as they are named now, or else as they were."""
        pairs = [(id_column, self.model.id), (value, self.model.value)]
        return [now or (then and table.find(then)) for now, then in pairs]

    def features_for(self, columns: list[Column]) -> tuple[Feature, ...]:
        """The same, but that days are counted back from the latest date now."""
        latest = {each.name: last_usual_day(each.values) for each in columns if each.kind == "date"}

        def today(feature: Feature) -> Feature:
            if not isinstance(feature, Days) or latest[feature.column] is None:
                return feature
            day = EPOCH + datetime.timedelta(cast(int, latest[feature.column]))
            return replace(feature, as_of=max(day, feature.as_of))

        return tuple(map(today, self.model.features))
