"""Who moved where between two segmentations."""

from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.reading import read_table
from keenmeans.tables.table import Table
from keenmeans.tables.values import labels, numbers


def count_moves(before: pl.Series, after: pl.Series, k_before: int, k: int) -> np.ndarray:
    """Rows by segment before, with a last row for those who had none, and by segment now."""
    cells = (before.fill_null(k_before).cast(pl.Int64) * k + after).drop_nulls().to_numpy()
    return np.bincount(cells, minlength=(k_before + 1) * k).reshape(-1, k)


def segments_last_time(
    model_file: Path, sizes: list[int], table: Table, sure: list[str], likely: list[str]
) -> pl.Series | None:
    """Each row's segment in the assignments that were saved with a model.

    None unless those are still beside it, and a column tells the customers apart in both: one
    that is `sure` to be their ID, or one that is `likely` to be and does not just count the rows.
    """
    files = (model_file.with_name(f"assignments.{kind}") for kind in ("csv", "parquet"))
    file = next(filter(Path.is_file, files), None)
    ids = list(dict.fromkeys([*sure, *likely]))
    # What is far larger than today's table might not fit in memory.
    if file is None or not ids or sum(sizes) > 2 * max(table.cells.height, 10**6):
        return None
    try:
        saved = read_table(file)
        segments = numbers(saved, "segment").cast(pl.Int64)
    except InputError:
        return None
    if [(segments == number).sum() for number in range(len(sizes))] != sizes:
        return None
    for name in filter(saved.find, filter(table.find, ids)):
        then, now = labels(saved, name), labels(table, name)
        if name not in sure and any(map(_counts_rows, (then, now))):
            continue
        if all(each.drop_nulls().is_unique().all() for each in (then, now)):
            is_named = then.is_not_null()
            before = now.replace_strict(
                then.filter(is_named), segments.filter(is_named), default=None
            )
            return before if before.count() else None
    return None


def _counts_rows(ids: pl.Series) -> bool:
    """From 0 or 1, as a saved index does, though rows may have been dropped or shuffled since."""
    numbers = ids.cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and cast(int, numbers.max() or 0) < 2 * len(numbers)
