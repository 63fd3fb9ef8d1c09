"""The saved model: all that is needed to place new customers, and no customer's row."""

import os
from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments.columns import place_rows, present_name, with_names
from keenmeans.segments.preparation import Feature
from keenmeans.segments.roles import LeftOut
from keenmeans.tables.frames import ArrayTable
from keenmeans.tables.numbers import read_numbers
from keenmeans.tables.paths import read_bytes, user_path
from keenmeans.tables.reading import read_table
from keenmeans.tables.table import Table, listing

FORMAT = "keenmeans-model"
VERSION = 1

_Count = Annotated[int, msgspec.Meta(ge=0)]
_Coordinate = Annotated[float, msgspec.Meta(ge=-1e150, le=1e150)]  # Squares must not overflow.
_NOT_EMPTY = msgspec.Meta(min_length=1)


class Segment(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`centre` is in the prepared space; `mean` is the members' own, in the user's units."""

    name: Annotated[str, _NOT_EMPTY]
    size: _Count
    centre: tuple[_Coordinate, ...]
    mean: dict[str, float]


class Fit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the fit went. `inertia` is in the prepared space."""

    rows: _Count
    inertia: Annotated[float, msgspec.Meta(ge=0)]
    seed: _Count
    rounds: _Count
    converged: bool


class _Heading(msgspec.Struct, frozen=True):
    """What every version of the file starts with."""

    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


class Model(_Heading, frozen=True, forbid_unknown_fields=True):
    """A segmentation that can place new customers. A segment's number is its position."""

    features: Annotated[tuple[Feature, ...], _NOT_EMPTY]
    left_out: tuple[LeftOut, ...]
    segments: Annotated[tuple[Segment, ...], _NOT_EMPTY]
    fit: Fit

    def __post_init__(self) -> None:
        if len(set(self.columns)) < len(self.features):
            raise ValueError("two features have the same column")
        if len(set(self.names)) < len(self.segments):
            raise ValueError("two segments have the same name")
        for number, segment in enumerate(self.segments):
            if len(segment.centre) != len(self.features) or set(segment.mean) != set(self.columns):
                raise ValueError(f"segment {number} does not have one value for each feature")

    @property
    def columns(self) -> list[str]:
        """The columns that a table needs in order to be assigned."""
        return [feature.column for feature in self.features]

    @property
    def names(self) -> list[str]:
        return [segment.name for segment in self.segments]

    def assign(self, table: Any) -> Any:
        """Place each row of `table` in the segment with the nearest centre.

        `table` is anything that `keenmeans.segment` takes, and columns are matched by name.
        Returns its rows with `segment`, `segment_name`, `distance`, `runner_up` and `margin`:
        pandas for pandas, Arrow for Arrow, and Polars for anything else.
        """
        rows = read_table(table)
        return rows.native_with(self.added_columns(rows))

    def added_columns(self, table: Table) -> pl.DataFrame:
        """The five columns that `assign` adds to a table."""
        if isinstance(table, ArrayTable):
            table = self._name_array(table)
        advice = "Correct or remove such rows."
        columns = [read_numbers(table, present_name(table, name), advice) for name in self.columns]
        centres = np.array([segment.centre for segment in self.segments])
        return with_names(place_rows(columns, self.features, centres), self.names)

    def to_json(self) -> bytes:
        """The contents of `model.json`."""
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def _name_array(self, table: ArrayTable) -> Table:
        """An array is either like the one that was fitted, or holds the features in order."""
        if set(table.cells.columns) == {*self.columns, *(each.column for each in self.left_out)}:
            return table
        if table.cells.width != len(self.columns):
            raise InputError(
                f"The array has {table.cells.width} column(s), but the model needs "
                f"{len(self.columns)}: {listing(map(repr, self.columns))}."
            )
        return table.named(self.columns)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a `model.json`. Raises `InputError` if it is missing, damaged or too new."""
    path = user_path(path)
    # Some editors add a byte-order mark when a name is changed by hand.
    contents = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    try:
        heading = msgspec.json.decode(contents, type=_Heading)
        if heading.format == FORMAT and heading.version <= VERSION:
            return msgspec.json.decode(contents, type=Model)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not a keenmeans model: {error}.") from error
    if heading.format != FORMAT:
        raise InputError(f"{path} is not a keenmeans model: its format is {heading.format!r}.")
    raise InputError(
        f"{path} was saved by a newer keenmeans, in format version {heading.version}. "
        f"This one reads up to version {VERSION}: upgrade it."
    )
