"""The saved model: all that is needed to place new customers, and no customer's row."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self

import msgspec
import polars as pl

from keenmeans.segments.base_model import (
    NOT_EMPTY,
    BaseModel,
    Count,
    Glimpse,
    Segment,
    centres_of,
    check_segments,
    renamed,
)
from keenmeans.segments.columns import Column, Kind
from keenmeans.segments.drift.baseline import FEWEST_ROWS, Baseline
from keenmeans.segments.drift.comparing import differences
from keenmeans.segments.features import Feature, kinds_of, levels_of, sources_of
from keenmeans.segments.judging.verdict import Structure
from keenmeans.segments.one_row import OneRowPlacer
from keenmeans.segments.orders.roll_up import Day, OrderLog, roll_up
from keenmeans.segments.placing import place_rows, with_names
from keenmeans.segments.roles import LeftOut
from keenmeans.tables.sampling import sampled_rows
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


class Model(BaseModel, frozen=True, dict=True):
    """A segmentation that can place new customers. A segment's number is its position."""

    features: Annotated[tuple[Feature, ...], NOT_EMPTY]
    left_out: tuple[LeftOut, ...]
    segments: Annotated[tuple[Segment, ...], NOT_EMPTY]
    fit: Fit
    order_log: OrderLog | None = None
    baseline: Baseline | None = None
    id: str | None = None  # as named in --id and --value, for a refit
    value: str | None = None

    def __post_init__(self) -> None:
        check_segments(self.segments, self.features)
        if self.baseline and len(self.baseline.features) != len(self.features):
            raise ValueError("the baseline does not have one distribution for each feature")
        if self.baseline and len(self.baseline.reach) != len(self.segments):
            raise ValueError("the baseline does not have one reach for each segment")

    @property
    def kinds(self) -> Mapping[str, Kind]:
        return kinds_of(self.features)

    @property
    def levels(self) -> Mapping[str, tuple[str, ...]]:
        return levels_of(self.features)

    @property
    def names(self) -> list[str]:
        return [segment.name for segment in self.segments]

    def log_columns(self, table: Table) -> list[str]:
        log = self.order_log
        if log and (not all(map(table.find, self.columns)) or all(map(table.find, log.columns))):
            return log.columns
        return []

    def customers(self, table: Table, as_of: Day | None = None) -> Table:
        """An order log is rolled up as the fitted one was, unless that has been done."""
        if self.order_log and self.log_columns(table):
            return roll_up(table, self.order_log.pinned_to(as_of))
        return super().customers(table, as_of)

    def place(self, columns: Sequence[Column]) -> pl.DataFrame:
        sources = sources_of(columns, self.features)
        limits = self.baseline.limits() if self.baseline else None
        placed = place_rows(sources, self.features, centres_of(self.segments), limits)
        return with_names(placed, self.names)

    def _glimpse(
        self, columns: Sequence[Column], added: pl.DataFrame, stride: int
    ) -> Glimpse | None:
        if not self.baseline or added.height < FEWEST_ROWS:
            return None
        rows = sampled_rows(0, added.height, stride) if stride > 1 else slice(None)
        sources = sources_of(columns, self.features)[rows]
        return sources.cast(pl.Float64), added[rows]

    def drift_in(self, sources: pl.DataFrame, added: pl.DataFrame) -> list[str]:
        if not self.baseline:
            return []
        return differences(self.baseline, self.features, self.segments, sources, added)

    def assign_one(self, customer: Mapping[str, Any]) -> dict[str, Any]:
        is_plain = isinstance(customer, Mapping)
        return (is_plain and self._one_row.place(customer)) or super().assign_one(customer)

    def _place_quickly(self, record: Mapping[str, Any]) -> pl.DataFrame | None:
        added = self._one_row.place(record)
        return self._one_row.as_frame(added) if added else None

    @cached_property
    def _one_row(self) -> OneRowPlacer:
        limits = self.baseline.limits() if self.baseline else None
        return OneRowPlacer(self.features, centres_of(self.segments), self.names, limits)

    def _with_names(self, names: Sequence[str]) -> Self:
        return msgspec.structs.replace(self, segments=renamed(self.segments, names))
