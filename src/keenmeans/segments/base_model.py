"""What the saved models of segments and of sizes have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments.columns import Column, Kind, read_column
from keenmeans.segments.features import Feature
from keenmeans.segments.orders.roll_up import Day
from keenmeans.segments.placing import present_name
from keenmeans.tables.frames import ArrayTable
from keenmeans.tables.options import Reading
from keenmeans.tables.reading import read_table
from keenmeans.tables.table import Table, listing

VERSION = 1

NOT_EMPTY = msgspec.Meta(min_length=1)
Count = Annotated[int, msgspec.Meta(ge=0)]
_Coordinate = Annotated[float, msgspec.Meta(ge=-1e150, le=1e150)]  # Squares must not overflow.


class Segment(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`centre` is in the prepared space; `mean` is the members' own, in the user's units."""

    name: Annotated[str, NOT_EMPTY]
    size: Count
    centre: tuple[_Coordinate, ...]
    mean: dict[str, float | None]
    stability: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None

    def summary(self, number: int) -> dict[str, Any]:
        figures = {"size": self.size, "mean": dict(self.mean), "stability": self.stability}
        return {"segment": number, "name": self.name, **figures}


class Heading(msgspec.Struct, frozen=True):
    """What every version of the file starts with."""

    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


class BaseModel(Heading, frozen=True, forbid_unknown_fields=True):
    @property
    def kinds(self) -> Mapping[str, Kind]:
        """How each of `columns` is read."""
        raise NotImplementedError

    @property
    def columns(self) -> list[str]:
        """The columns that a table needs in order to be assigned."""
        return list(self.kinds)

    def assign(self, table: Any, *, as_of: Day | None = None, **reading: Any) -> Any:
        """Place each row of `table` in the segment with the nearest centre.

        `table`, `as_of` and `reading` are as in `keenmeans.segment`, and columns are matched by
        name. Returns its rows with `segment`, `segment_name`, `distance`, `runner_up` and `margin`:
        pandas for pandas, Arrow for Arrow, and Polars for anything else. An order log comes back
        with one row a customer.
        """
        rows = self.customers(read_table(table, Reading(**reading)), as_of)
        return rows.native_with(self.added_columns(rows))

    def customers(self, table: Table, as_of: Day | None = None) -> Table:
        """The rows to place."""
        if as_of is not None:
            raise InputError("--as-of is for an order log, and a model that was fitted to one.")
        return table

    def added_columns(self, table: Table) -> pl.DataFrame:
        """The columns that `assign` adds to a table."""
        if isinstance(table, ArrayTable):
            table = self._name_array(table)
        advice = "Correct or remove such rows."
        return self.place(
            [
                replace(read_column(table, present_name(table, name), kind, advice), name=name)
                for name, kind in self.kinds.items()
            ]
        )

    def place(self, columns: Sequence[Column]) -> pl.DataFrame:
        raise NotImplementedError

    def to_sql(self, table: str, dialect: str = "duckdb") -> str:
        """One SELECT that gives the table's columns with `segment` and `segment_name`."""
        from keenmeans.export.sql import to_sql

        return to_sql(self, table, dialect)

    def to_json(self) -> bytes:
        """The contents of `model.json`."""
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def _name_array(self, table: ArrayTable) -> Table:
        """An array is like the one that was fitted, or holds the model's columns in order."""
        if table.cells.width == len(self.columns) and set(table.cells.columns) != set(self.columns):
            return table.named(self.columns)
        if not all(map(table.find, self.columns)):
            raise InputError(
                f"The array has {table.cells.width} column(s), but the model needs "
                f"{len(self.columns)}: {listing(map(repr, self.columns))}."
            )
        return table


def centres_of(segments: Sequence[Segment]) -> np.ndarray:
    return np.array([segment.centre for segment in segments])


def check_segments(segments: Sequence[Segment], features: Sequence[Feature]) -> None:
    labels = {feature.label for feature in features}
    kinds = {(feature.column, feature.kind) for feature in features}
    if len(labels) < len(features) or len(kinds) > len(dict(kinds)):
        raise ValueError("two features have the same column")
    if len({segment.name for segment in segments}) < len(segments):
        raise ValueError("two segments have the same name")
    for number, segment in enumerate(segments):
        if len(segment.centre) != len(features) or set(segment.mean) != labels:
            raise ValueError(f"segment {number} does not have one value for each feature")
