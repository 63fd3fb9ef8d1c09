"""The saved model: all that is needed to place new customers, and no customer's row."""

import os
from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments.columns import read_column
from keenmeans.segments.features import Feature, sources_of
from keenmeans.segments.judging.verdict import Structure
from keenmeans.segments.orders.roll_up import Day, OrderLog, roll_up
from keenmeans.segments.placing import place_rows, present_name, with_names
from keenmeans.segments.roles import LeftOut
from keenmeans.tables.frames import ArrayTable
from keenmeans.tables.options import Reading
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
    mean: dict[str, float | None]
    stability: Annotated[float, msgspec.Meta(ge=0, le=1)] | None


class Fit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the fit went. `inertia` is in the prepared space."""

    rows: _Count
    inertia: Annotated[float, msgspec.Meta(ge=0)]
    seed: _Count
    rounds: _Count
    converged: bool
    structure: Structure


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
    order_log: OrderLog | None = None

    def __post_init__(self) -> None:
        labels = {feature.label for feature in self.features}
        kinds = {(feature.column, feature.kind) for feature in self.features}
        if len(labels) < len(self.features) or len(kinds) > len(self.columns):
            raise ValueError("two features have the same column")
        if len(set(self.names)) < len(self.segments):
            raise ValueError("two segments have the same name")
        for number, segment in enumerate(self.segments):
            if len(segment.centre) != len(self.features) or set(segment.mean) != labels:
                raise ValueError(f"segment {number} does not have one value for each feature")

    @property
    def columns(self) -> list[str]:
        """The columns that a table needs in order to be assigned."""
        return list(dict.fromkeys(feature.column for feature in self.features))

    @property
    def names(self) -> list[str]:
        return [segment.name for segment in self.segments]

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
        """The rows to place: an order log is rolled up as the fitted one was."""
        log = self.order_log
        if log and (not all(map(table.find, self.columns)) or all(map(table.find, log.columns))):
            return roll_up(table, log.pinned_to(as_of))
        if as_of is not None:
            raise InputError("--as-of is for an order log, and a model that was fitted to one.")
        return table

    def added_columns(self, table: Table) -> pl.DataFrame:
        """The five columns that `assign` adds to a table."""
        if isinstance(table, ArrayTable):
            table = self._name_array(table)
        advice = "Correct or remove such rows."
        columns = [
            replace(read_column(table, present_name(table, name), kind, advice), name=name)
            for name, kind in {each.column: each.kind for each in self.features}.items()
        ]
        centres = np.array([segment.centre for segment in self.segments])
        placed = place_rows(sources_of(columns, self.features), self.features, centres)
        return with_names(placed, self.names)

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
