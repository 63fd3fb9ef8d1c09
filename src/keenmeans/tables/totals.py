"""Rows of totals, each of which would pass for the largest customer."""

import math
import re
from typing import cast

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.blanks import PADDING, is_blank
from keenmeans.tables.numerals import rough_value
from keenmeans.tables.table import Table
from keenmeans.tables.values import kind_of, numbers

_SUM = "totals?|totale|totaal|totaux|sum|summe|suma|gesamt[a-z]*|итого|合計|合计"
_TOTAL = rf"(?i)^\W*(?:grand |sub[- ]?)?(?:{_SUM})(?: g[eé]n[eé]ral)?(?: ?\(.*\))?\W*$"
_GROUP_TOTAL = rf"(?i)(?:^|\s)(?:sub[- ]?)?(?:{_SUM})(?:\W|$)"
_MEAN = r"(?i)^\W*(?:average|avg|mean)\W*$"
_STATISTIC = r"(?i)^\W*(?:median|count|min|max|minimum|maximum|std|stdev)\W*$"
# Among fewer cells, a row can be the sum of the others by chance: 1, 2, 3.
_FEWEST_CELLS_TO_TRUST_A_SUM = 20
_MOST_SUMMARY_ROWS = 8
_RIVALS = 12


def find_totals(table: Table, is_whole: bool = True) -> list[int]:
    """The rows that sum up the others: at the foot, at the top, or after each group.

    The last part of a larger table cannot be added up, so there a label and large figures suffice.
    """
    height = table.cells.height
    if height < 3:
        return []
    foot: list[int] = []
    for row in range(height - 1, max(height - 1 - _MOST_SUMMARY_ROWS, 1), -1):
        if not _is_labelled(table, row, _TOTAL, _MEAN, _STATISTIC):
            break
        foot.insert(0, row)
    has_total = any(_is_labelled(table, row, _TOTAL) for row in foot)
    if not is_whole:
        is_total = (_is_labelled(table, row, _TOTAL) and _stands_out(table, row) for row in foot)
        return foot if any(is_total) else []
    subtotals = _subtotals(table, foot[0]) if has_total else []
    # A label proves nothing, since Max and Total may be customers. Some row must add up.
    for first in foot or [height - 1]:
        summary = list(range(first, height))
        for rows in [subtotals + summary] * bool(subtotals) + [summary]:
            if any(_sums_up(table, row, rows) for row in summary):
                return rows
    if foot and _is_labelled(table, height - 1, _TOTAL) and _stands_out(table, height - 1):
        raise InputError(
            f"The last row ({table.place(height - 1)}) is labelled as a total, but is not the sum "
            "of the others. Remove it, or rename it if it is a customer."
        )
    return [0] if _is_labelled(table, 0, _TOTAL) and _sums_up(table, 0, [0]) else []


def _is_labelled(table: Table, row: int, *patterns: str) -> bool:
    """Whether the row's first words match."""
    text = (cell for cell in table.cells.row(row) if isinstance(cell, str) and not is_blank(cell))
    label = next((cell for cell in text if _size(table, cell) is None), "")
    return any(re.match(pattern, label) for pattern in patterns)


def _subtotals(table: Table, below: int) -> list[int]:
    text = (cells.head(below) for cells in table.text_columns()[:3])
    return sorted({row for cells in text for row in cells.str.contains(_GROUP_TOTAL).arg_true()})


def _size(table: Table, cell: object) -> float | None:
    if isinstance(cell, str):
        mark = table.reading.decimal or ("comma" if table.separator == ";" else "point")
        return rough_value(cell.strip(PADDING), mark)
    return abs(cell) if isinstance(cell, int | float) and cell == cell else None


def _stands_out(table: Table, row: int) -> bool:
    """Whether most of the row's numbers top those of some rows above it, as a total's do."""
    rivals = (table.cells.row(other) for other in range(0, row, row // _RIVALS + 1))
    tops = [
        size > 0 and all(size >= (_size(table, other) or 0) for other in others)
        for cell, *others in zip(table.cells.row(row), *rivals, strict=True)
        if (size := _size(table, cell)) is not None
    ]
    return 2 * sum(tops) > len(tops)


def _sums_up(table: Table, row: int, summary: list[int]) -> bool:
    """Whether the row holds the sums or the means of the rows that are not in `summary`."""
    is_total, is_mean = (_is_labelled(table, row, label) for label in (_TOTAL, _MEAN))
    if not (is_total or is_mean or _stands_out(table, row)):  # This spares a clean table the sums.
        return False
    is_customer = pl.repeat(True, table.cells.height, eager=True).scatter(summary, False)
    sums = means = misses = 0
    for name, cell in zip(table.cells.columns, table.cells.row(row), strict=True):
        if _size(table, cell) is None or kind_of(table, name) != "number":
            continue
        try:
            values = numbers(table, name).cast(pl.Float64)
        except InputError:
            continue
        others, value = values.filter(is_customer).drop_nulls(), values[row] or 0
        if is_total and round(value * 1_000) == others.sum():  # Only the total needed a mark: 3.456
            value = others.sum()
        # What a spreadsheet shows is rounded.
        slack = 0.005 * math.sqrt(len(others)) if is_total else 0
        if math.isclose(value, others.sum(), rel_tol=1e-3 if is_total else 1e-5, abs_tol=slack):
            sums += (others != 0).sum() > (1 if is_total else 2)
        elif math.isclose(value, cast(float, others.mean() or 0), rel_tol=1e-2):
            means += 1
        else:
            misses += 1
    if is_total:  # With no numbers at all, it holds formulas that were never worked out.
        return sums > 0 or not (misses or means)
    if is_mean:
        return means > misses
    ids = table.cells.to_series(0)
    lacks_id = ids[row] is None and ids.null_count() == 1 and not _is_labelled(table, row, r"\S")
    return sums > misses and (lacks_id or sums * len(ids) >= _FEWEST_CELLS_TO_TRUST_A_SUM)
