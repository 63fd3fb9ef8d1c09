"""The columns that `segment` and `assign` add to a table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from keenmeans.backends.memory import two_nearest
from keenmeans.segments.preparation import Feature, map_prepared
from keenmeans.tables.numbers import Numbers
from keenmeans.tables.table import RENAMED_SUFFIX, Table

ADDED = ("segment", "segment_name", "distance", "runner_up", "margin")


def place_rows(
    columns: Sequence[Numbers], features: Sequence[Feature], centres: np.ndarray
) -> pl.DataFrame:
    """Each row's nearest centre and its distance, and the next nearest and how much farther."""
    height = len(columns[0].values)
    labels, runners_up = np.empty((2, height), np.int32)
    distances, margins = np.empty((2, height))

    def place(rows: slice, block: np.ndarray) -> None:
        labels[rows], distances[rows], runners_up[rows], farther = two_nearest(block, centres)
        margins[rows] = farther - distances[rows]

    map_prepared(columns, features, place)
    placed = pl.DataFrame(
        {"segment": labels, "distance": distances, "runner_up": runners_up, "margin": margins}
    )
    if len(centres) == 1:
        return placed.with_columns(
            runner_up=pl.lit(None, pl.Int32), margin=pl.lit(None, pl.Float64)
        )
    return placed


def with_names(placed: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """All the added columns, in their order."""
    by_segment = pl.Series("segment_name", names, dtype=pl.Enum(names))
    return placed.with_columns(by_segment.gather(placed["segment"])).select(ADDED)


def was_added_earlier(table: Table, name: str) -> bool:
    """Whether the table is itself a result, and the column one of those added to it.

    One name alone proves nothing: businesses have a `distance` or a `margin` of their own.
    """
    return name in ADDED and set(ADDED) <= set(table.cells.columns)


def present_name(table: Table, name: str) -> str:
    """What the user's own column is called now, if an earlier result pushed it aside."""
    return name + RENAMED_SUFFIX if was_added_earlier(table, name) else name
