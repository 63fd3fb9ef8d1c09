"""The saved size charts, and the placing of people in them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace

from keenmeans.segments.base_model import (
    NOT_EMPTY,
    BaseModel,
    Segment,
    centres_of,
    check_segments,
    renamed,
)
from keenmeans.segments.blocks import block_of, frame_of
from keenmeans.segments.columns import Column, Kind
from keenmeans.segments.features import sources_of
from keenmeans.segments.placing import place_rows, with_names
from keenmeans.segments.sizes.bands import Bands

FORMAT = "keenmeans-sizes"
BETWEEN = 0.1  # of the way from one size's centre to another's, on either side of their border


class Chart(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One group's sizes, from the smallest to the largest."""

    group: str | None
    features: Annotated[tuple[Bands, ...], NOT_EMPTY]
    segments: Annotated[tuple[Segment, ...], NOT_EMPTY]

    def __post_init__(self) -> None:
        check_segments(self.segments, self.features)
        if (np.diff(centres_of(self.segments), axis=0) < 0).any():
            raise ValueError("a size is smaller than the one before it")

    def grid(self) -> pl.DataFrame:
        """What `place` gives in each cell. The last feature's bands change fastest."""
        return place_people(cells_of(self.features), self.features, centres_of(self.segments))


class SizeModel(BaseModel, frozen=True):
    """`assign` also adds the flags `between_sizes`, `out_of_range` and `suspect`."""

    by: str | None
    charts: Annotated[tuple[Chart, ...], NOT_EMPTY]

    def __post_init__(self) -> None:
        groups = {chart.group and chart.group.lower() for chart in self.charts}
        if len(groups) < len(self.charts) or (
            None in groups if self.by is not None else groups != {None}
        ):
            raise ValueError("the charts do not each have a group of their own")
        layouts = {
            (tuple(each.column for each in chart.features), tuple(s.name for s in chart.segments))
            for chart in self.charts
        }
        if len(layouts) > 1:
            raise ValueError("the charts differ in their columns or in the names of their sizes")

    @property
    def measurements(self) -> list[str]:
        return [feature.column for feature in self.charts[0].features]

    @property
    def kinds(self) -> Mapping[str, Kind]:
        kinds: dict[str, Kind] = dict.fromkeys(self.measurements, "number")
        return kinds if self.by is None else kinds | {self.by: "category"}

    @property
    def levels(self) -> Mapping[str, tuple[str, ...]]:
        return {} if self.by is None else {self.by: tuple(str(each.group) for each in self.charts)}

    @property
    def names(self) -> list[str]:
        return [segment.name for segment in self.charts[0].segments]

    def _with_names(self, names: Sequence[str]) -> Self:
        charts = (replace(chart, segments=renamed(chart.segments, names)) for chart in self.charts)
        return replace(self, charts=tuple(charts))

    def place(self, columns: Sequence[Column]) -> pl.DataFrame:
        """Someone with a blank, or in a group that has no chart, is in no cell and gets no size."""
        sources = sources_of(columns, self.charts[0].features)
        by = next((column for column in columns if column.name == self.by), None)
        parts = []
        for chart in self.charts:
            rows = rows_of(chart.group, by, sources)
            placed = place_people(sources[rows], chart.features, centres_of(chart.segments))
            parts.append(placed.with_columns(row=rows))
        everyone = pl.DataFrame({"row": np.arange(sources.height)})
        placed = everyone.join(pl.concat(parts), "row", "left", maintain_order="left")
        return with_names(placed.drop("row"), self.names)


def rows_of(group: str | None, by: Column | None, sources: pl.DataFrame) -> np.ndarray:
    """The positions of a group's people who have every measurement."""
    is_in = sources.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    if by and group is not None:
        is_in &= by.is_level(group)
    return is_in.arg_true().to_numpy().astype(np.int64)


def cells_of(features: Sequence[Bands]) -> pl.DataFrame:
    middles = np.meshgrid(*(feature.middles for feature in features), indexing="ij")
    return frame_of([pl.Series(each.ravel()) for each in middles])


def place_people(
    sources: pl.DataFrame, features: Sequence[Bands], centres: np.ndarray
) -> pl.DataFrame:
    placed, values = place_rows(sources, features, centres), block_of(sources)
    first, second, distance, margin = (
        placed[name].fill_null(0).to_numpy()
        for name in ("segment", "runner_up", "distance", "margin")
    )
    gaps = np.square(centres[:, None] - centres).sum(axis=2)
    lowest, highest = np.transpose([feature.thresholds[[0, -1]] for feature in features])
    least, most = np.transpose([feature.plausible for feature in features])
    return placed.with_columns(
        between_sizes=margin * (margin + 2 * distance) < 2 * BETWEEN * gaps[first, second],
        out_of_range=((values < lowest) | (values >= highest)).any(axis=1),
        suspect=((values < least) | (values > most)).any(axis=1),
    )
