"""The columns that `segment` and `assign` add to a table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from keenmeans.backends.gaps import two_nearest
from keenmeans.segments.blocks import map_blocks
from keenmeans.segments.columns import Column, Kind, read_column
from keenmeans.segments.drift.baseline import Limits
from keenmeans.segments.features import Feature, kinds_of, levels_of, prepare_block
from keenmeans.tables.table import RENAMED_SUFFIX, Table, renamings
from keenmeans.threads import map_on_threads

ADDED = ("segment", "segment_name", "distance", "runner_up", "margin")
FAR = "far"  # added by `assign` alone

_ROWS_WORTH_THREADS = 20_000


def read_features(table: Table, features: Sequence[Feature]) -> list[Column]:
    return read_columns(table, kinds_of(features), levels_of(features))


def read_columns(
    table: Table, kinds: Mapping[str, Kind], levels: Mapping[str, tuple[str, ...]]
) -> list[Column]:
    """The columns that a model needs, under the model's names for them."""

    def read(name: str) -> Column:
        found, advice = present_name(table, name), "Correct or remove such rows."
        column = read_column(table, found, kinds[name], advice, levels.get(name, ()))
        return column if column.name == name else replace(column, name=name)

    if table.cells.height < _ROWS_WORTH_THREADS:
        return list(map(read, kinds))
    return map_on_threads(read, list(kinds), pl.thread_pool_size())


class Placement(NamedTuple):
    labels: np.ndarray  # (2, rows): the nearest centre and the next, or -1
    figures: np.ndarray  # (2, rows): the distance, and how much farther the next is
    is_far: np.ndarray


@np.errstate(invalid="ignore")  # where there is no centre, the distance is infinite
def place_block(
    block: np.ndarray, features: Sequence[Feature], centres: np.ndarray, limits: Limits | None
) -> Placement:
    """`block` is in the user's units, and is written to."""
    is_far: Any = np.zeros(len(block), bool)
    if limits:  # before the caps hide it
        is_far = ((block < limits.low) | (block > limits.high)).any(axis=1)
    labels, errors = two_nearest(prepare_block(block, features), centres)
    figures = np.sqrt(errors, out=errors)
    figures[1] -= figures[0]
    if limits:
        is_far |= (figures[0] > limits.reach[labels[0]]) & (labels[0] >= 0)
    return Placement(labels, figures, is_far)


def place_rows(
    sources: pl.DataFrame,
    features: Sequence[Feature],
    centres: np.ndarray,
    limits: Limits | None = None,
) -> pl.DataFrame:
    """Each row's nearest centre and its distance, and the next nearest and how much farther.

    With `limits`, also whether it is far from them all.
    """
    labels, figures = np.empty((2, sources.height), np.int32), np.empty((2, sources.height))
    is_far = np.empty(sources.height, bool)

    def place(rows: slice, block: np.ndarray) -> None:
        found = place_block(block, features, centres, limits)
        labels[:, rows], figures[:, rows], is_far[rows] = found

    map_blocks(sources, place)
    placed = []
    for rank, names in enumerate([("segment", "distance"), ("runner_up", "margin")]):
        pair = [pl.Series(names[0], labels[rank]), pl.Series(names[1], figures[rank])]
        absent = np.flatnonzero(labels[rank] < 0)
        placed += [column.scatter(absent, None) for column in pair] if len(absent) else pair
    if limits:
        placed.append(pl.Series(FAR, is_far))
    return pl.DataFrame(placed)


def with_names(placed: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """All the added columns, in their order."""
    by_segment = pl.Series("segment_name", names, dtype=pl.Enum(names))
    return placed.clone().insert_column(1, by_segment.gather(placed["segment"]))


def count_remarkable(added: pl.DataFrame) -> Counter[str]:
    """The rows that have no segment, and those that have each flag."""
    flags = {name: int(added[name].sum()) for name in ("suspect", FAR) if name in added}
    return Counter(unplaced=added["segment"].null_count(), **flags)


def notes_on_clashes(table: Table, added: Sequence[str]) -> list[str]:
    return [
        f"The table's own column {name!r} is kept as {new_name!r}."
        for name, new_name in renamings(table.cells.columns, added).items()
    ]


def notes_on_counts(counts: Mapping[str, int]) -> list[str]:
    notes = []
    if unplaced := counts.get("unplaced"):
        why = "are blank in every column used, and have no segment"
        if "suspect" in counts:
            why = "lack a measurement or a chart for their group, and have no size"
        notes.append(f"{unplaced:,} row(s) {why}.")
    if suspect := counts.get("suspect"):
        notes.append(
            f"{suspect:,} row(s) are marked suspect: a figure looks like a slip or other units."
        )
    if far := counts.get(FAR):
        notes.append(f"{far:,} row(s) are marked far: they are unlike the members of any segment.")
    return notes


def was_added_earlier(table: Table, name: str) -> bool:
    """Whether the table is itself a result, and the column one of those added to it.

    One name alone proves nothing: businesses have a `distance` or a `margin` of their own.
    """
    return name in (*ADDED, FAR) and set(ADDED) <= set(table.cells.columns)


def present_name(table: Table, name: str) -> str:
    """What the user's own column is called now, if an earlier result pushed it aside."""
    is_pushed = was_added_earlier(table, name) and (name != FAR or table.find(FAR + RENAMED_SUFFIX))
    return name + RENAMED_SUFFIX if is_pushed else name
