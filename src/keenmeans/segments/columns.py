"""The columns that `segment` and `assign` add to a table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from keenmeans.backends.memory import two_nearest
from keenmeans.tables.table import RENAMED_SUFFIX, Table

ADDED = ("segment", "segment_name", "distance", "runner_up", "margin")


def place_rows(prepared: np.ndarray, centres: np.ndarray) -> pl.DataFrame:
    """Each row's nearest centre and its distance, and the next nearest and how much farther."""
    if not len(prepared):  # A day with no new customers. The engine needs at least one row.
        return place_rows(centres, centres).clear()
    labels, distances, runners_up, margins = two_nearest(prepared, centres)
    margins -= distances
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
