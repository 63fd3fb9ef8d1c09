"""The saved model: all that is needed to place new customers, and no customer's row."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import msgspec
import polars as pl

from keenmeans.segments.base_model import (
    NOT_EMPTY,
    BaseModel,
    Count,
    Segment,
    centres_of,
    check_segments,
)
from keenmeans.segments.columns import Column, Kind
from keenmeans.segments.features import Feature, sources_of
from keenmeans.segments.judging.verdict import Structure
from keenmeans.segments.orders.roll_up import Day, OrderLog, roll_up
from keenmeans.segments.placing import place_rows, with_names
from keenmeans.segments.roles import LeftOut
from keenmeans.tables.table import Table

FORMAT = "keenmeans-model"


class Fit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the fit went. `inertia` is in the prepared space."""

    rows: Count
    inertia: Annotated[float, msgspec.Meta(ge=0)]
    seed: Count
    rounds: Count
    converged: bool
    structure: Structure


class Model(BaseModel, frozen=True):
    """A segmentation that can place new customers. A segment's number is its position."""

    features: Annotated[tuple[Feature, ...], NOT_EMPTY]
    left_out: tuple[LeftOut, ...]
    segments: Annotated[tuple[Segment, ...], NOT_EMPTY]
    fit: Fit
    order_log: OrderLog | None = None

    def __post_init__(self) -> None:
        check_segments(self.segments, self.features)

    @property
    def kinds(self) -> Mapping[str, Kind]:
        return {feature.column: feature.kind for feature in self.features}

    @property
    def names(self) -> list[str]:
        return [segment.name for segment in self.segments]

    def customers(self, table: Table, as_of: Day | None = None) -> Table:
        """An order log is rolled up as the fitted one was, unless that has been done."""
        log = self.order_log
        if log and (not all(map(table.find, self.columns)) or all(map(table.find, log.columns))):
            return roll_up(table, log.pinned_to(as_of))
        return super().customers(table, as_of)

    def place(self, columns: Sequence[Column]) -> pl.DataFrame:
        sources = sources_of(columns, self.features)
        return with_names(place_rows(sources, self.features, centres_of(self.segments)), self.names)
