"""The columns that `segment` and `assign` add to a table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from keenmeans.backends.gaps import two_nearest
from keenmeans.segments.blocks import map_blocks
from keenmeans.segments.features import Feature, prepare_block
from keenmeans.tables.table import RENAMED_SUFFIX, Table, renamings

ADDED = ("segment", "segment_name", "distance", "runner_up", "margin")


def place_rows(
    sources: pl.DataFrame, features: Sequence[Feature], centres: np.ndarray
) -> pl.DataFrame:
    """Each row's nearest centre and its distance, and the next nearest and how much farther."""
    labels, figures = np.empty((2, sources.height), np.int32), np.empty((2, sources.height))

    @np.errstate(invalid="ignore")  # where there is no centre, the distance is infinite
    def place(rows: slice, block: np.ndarray) -> None:
        labels[:, rows], errors = two_nearest(prepare_block(block, features), centres)
        distance, farther = np.sqrt(errors, out=errors)
        figures[0, rows], figures[1, rows] = distance, farther - distance

    map_blocks(sources, place)
    placed = []
    for rank, names in enumerate([("segment", "distance"), ("runner_up", "margin")]):
        pair = [pl.Series(names[0], labels[rank]), pl.Series(names[1], figures[rank])]
        absent = np.flatnonzero(labels[rank] < 0)
        placed += [column.scatter(absent, None) for column in pair] if len(absent) else pair
    return pl.DataFrame(placed)


def with_names(placed: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """All the added columns, in their order."""
    by_segment = pl.Series("segment_name", names, dtype=pl.Enum(names))
    return placed.clone().insert_column(1, by_segment.gather(placed["segment"]))


def notes_on_placing(table: Table, added: pl.DataFrame) -> list[str]:
    notes = [
        f"The table's own column {name!r} is kept as {new_name!r}."
        for name, new_name in renamings(table.cells.columns, added.columns).items()
    ]
    if unplaced := added["segment"].null_count():
        why = "are blank in every column used, and have no segment"
        if "suspect" in added:
            why = "lack a measurement or a chart for their group, and have no size"
        notes.append(f"{unplaced:,} row(s) {why}.")
    if "suspect" in added and (suspect := added["suspect"].sum()):
        notes.append(
            f"{suspect:,} row(s) are marked suspect: a figure looks like a slip or other units."
        )
    return notes


def was_added_earlier(table: Table, name: str) -> bool:
    """Whether the table is itself a result, and the column one of those added to it.

    One name alone proves nothing: businesses have a `distance` or a `margin` of their own.
    """
    return name in ADDED and set(ADDED) <= set(table.cells.columns)


def present_name(table: Table, name: str) -> str:
    """What the user's own column is called now, if an earlier result pushed it aside."""
    return name + RENAMED_SUFFIX if was_added_earlier(table, name) else name
