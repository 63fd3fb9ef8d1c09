"""What the saved models of segments and of sizes have in common."""

import os
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace
from narwhals.dependencies import is_pandas_dataframe

from keenmeans.errors import DriftWarning, InputError
from keenmeans.segments.columns import Column, Kind
from keenmeans.segments.drift.baseline import MOST_ROWS
from keenmeans.segments.features import Feature
from keenmeans.segments.orders.roll_up import Day
from keenmeans.segments.placing import read_columns
from keenmeans.segments.sources.opening import load_table
from keenmeans.tables.destination import file_destination
from keenmeans.tables.frames import ArrayTable, pandas_with
from keenmeans.tables.json_lines import frame_of_records
from keenmeans.tables.options import reading_from
from keenmeans.tables.table import Table, listing

VERSION = 1
DRIFT_HEADING = "These rows no longer resemble those that the model was fitted to."

Glimpse = tuple[pl.DataFrame, pl.DataFrame]  # some rows' features, and their added columns

NOT_EMPTY = msgspec.Meta(min_length=1)
Count = Annotated[int, msgspec.Meta(ge=0)]
_Coordinate = Annotated[float, msgspec.Meta(ge=-1e150, le=1e150)]  # Squares must not overflow.


class Segment(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`centre` is in the prepared space; `mean` is the members' own, in the user's units.

    `traits` is what was said of the members when the segment was first named.
    """

    name: Annotated[str, NOT_EMPTY]
    size: Count
    centre: tuple[_Coordinate, ...]
    mean: dict[str, float | None]
    stability: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    traits: tuple[str, ...] = ()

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
    def levels(self) -> Mapping[str, tuple[str, ...]]:
        """Those that it knows, of each category among `columns`."""
        raise NotImplementedError

    @property
    def names(self) -> list[str]:
        """Of the segments, by their numbers."""
        raise NotImplementedError

    @property
    def columns(self) -> list[str]:
        """The columns that a table needs in order to be assigned."""
        return list(self.kinds)

    def assign(self, table: Any, *, as_of: Day | None = None, **reading: Any) -> Any:
        """Place each row of `table` in the segment with the nearest centre.

        `table`, `as_of` and `reading` are as in `keenmeans.segment`, and columns are matched by
        name. Returns its rows with `segment`, `segment_name`, `distance`, `runner_up`, `margin` and
        the model's flags: pandas for pandas, Arrow for Arrow, and Polars for anything else. An
        order log comes back with one row a customer.

        Warns:
            DriftWarning: The rows no longer resemble those that were fitted.
        """
        if is_pandas_dataframe(table) and len(table) == 1 and not (as_of or reading):
            record = dict(zip(table.columns, table.to_numpy(object)[0], strict=True))
            if len(record) == table.shape[1] and (quick := self._place_quickly(record)) is not None:
                return pandas_with(table, quick)
        rows = self.customers(load_table(table, reading_from(reading)), as_of)
        if rows.cells.height == 1:
            cells = (self._name_array(rows) if isinstance(rows, ArrayTable) else rows).cells
            if (quick := self._place_quickly(cells.row(0, named=True))) is not None:
                return rows.native_with(quick)
        _, added, glimpse = self.place_part(rows, rows.cells.height)
        if glimpse and (drift := self.drift_in(*glimpse)):
            warnings.warn("\n".join([DRIFT_HEADING, *drift]), DriftWarning, stacklevel=2)
        return rows.native_with(added)

    def assign_one(self, customer: Mapping[str, Any]) -> dict[str, Any]:
        """The cells that `assign` would add to one row, given as {column: value}."""
        if not hasattr(customer, "items"):
            raise InputError("assign_one takes one customer's columns and values, as a dict.")
        cells = {name: c.item() if isinstance(c, np.generic) else c for name, c in customer.items()}
        rows = Table(frame_of_records([cells]))
        return self.place(self.read_columns(rows)).row(0, named=True)

    def rename(self, segment: int | str, name: str) -> Self:
        """A copy in which a segment, given by its number or its name, has a new name."""
        names, number = self.names, self._number_of(segment)
        if not isinstance(name, str) or not name.strip() or not _is_one_line(name):
            raise InputError(f"A segment's name must be one line of text, not {name!r}.")
        names[number] = name.strip()
        for other, taken in enumerate(names):
            if other != number and taken.casefold() == names[number].casefold():
                raise InputError(f"Segment {other} is already called {taken!r}.")
        return self._with_names(names)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model alone, as a `model.json`: whole, or not at all."""
        destination = file_destination(Path(path), overwrite, [])
        with destination.staging() as scratch:
            (scratch / destination.names[0]).write_bytes(self.to_json())

    def log_columns(self, table: Table) -> list[str]:
        """The columns by which the table is rolled up, if it is an order log."""
        return []

    def customers(self, table: Table, as_of: Day | None = None) -> Table:
        """The rows to place."""
        if as_of is not None:
            raise InputError("--as-of is for an order log, and a model that was fitted to one.")
        return table

    def read_columns(self, table: Table) -> list[Column]:
        named = self._name_array(table) if isinstance(table, ArrayTable) else table
        return read_columns(named, self.kinds, self.levels)

    def place(self, columns: Sequence[Column]) -> pl.DataFrame:
        """The columns that `assign` adds to a table."""
        raise NotImplementedError

    def place_part(
        self, table: Table, n_rows: int
    ) -> tuple[list[Column], pl.DataFrame, Glimpse | None]:
        """For some of `n_rows` rows: the columns read, those added, and what `drift_in` needs."""
        columns = self.read_columns(table)
        added = self.place(columns)
        return columns, added, self._glimpse(columns, added, max(-(-n_rows // MOST_ROWS), 1))

    def drift_in(self, sources: pl.DataFrame, added: pl.DataFrame) -> list[str]:
        raise NotImplementedError

    def to_sql(self, table: str, dialect: str = "duckdb", **options: Any) -> str:
        """One SELECT that gives the table's columns with `segment` and `segment_name`.

        `options` are those of `keenmeans sql`: `dates`, and for an order log `as_of` and `as_is`.
        """
        from keenmeans.export.sql import to_sql

        return to_sql(self, table, dialect, **options)

    def to_json(self) -> bytes:
        """The contents of `model.json`."""
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def _place_quickly(self, record: Mapping[str, Any]) -> pl.DataFrame | None:
        return None

    def _glimpse(
        self, columns: Sequence[Column], added: pl.DataFrame, stride: int
    ) -> Glimpse | None:
        """Of one row in every `stride`. None if there is no baseline."""
        return None

    def _with_names(self, names: Sequence[str]) -> Self:
        raise NotImplementedError

    def _number_of(self, segment: int | str) -> int:
        """Digits are a number, unless no segment has that number and one has that name."""
        names, text = self.names, str(segment).strip()
        is_number = isinstance(segment, Integral) or text.isdecimal()
        if is_number and text in map(str, range(len(names))):
            return int(text)
        alike = [at for at, name in enumerate(names) if name.casefold() == text.casefold()]
        if not alike or isinstance(segment, Integral):
            choices = listing(f"{number} ({name!r})" for number, name in enumerate(names))
            raise InputError(f"There is no segment {segment!r}. The model has {choices}.")
        return names.index(text) if text in names else alike[0]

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


def _is_one_line(name: str) -> bool:
    return not any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in name)


def renamed(segments: Sequence[Segment], names: Sequence[str]) -> tuple[Segment, ...]:
    return tuple(replace(each, name=name) for each, name in zip(segments, names, strict=True))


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
