"""Rows of totals, each of which would pass for the largest customer."""

import math
import re
from typing import cast

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.blanks import PADDING, is_blank, spread
from keenmeans.tables.numerals import rough_value
from keenmeans.tables.table import Table
from keenmeans.tables.values import kind_of, numbers

_SUM = (
    r"(?:grand |sub[- ]?)?(?:totals?|totale|totaal|totaux|sum|summe|suma|gesamt\w*|итого|合計|合计)"
)
_TOTAL = rf"(?i)^\W*(?:{_SUM}(?: general| général)?(?: ?\(.*\))?|.+ total)\W*$"
_STATISTIC = r"(?i)^\W*(?:average|avg|mean|median|count|min|max|minimum|maximum|std|stdev)\W*$"
# Among fewer cells, a row can be the sum of the others by chance: 1, 2, 3.
_FEWEST_CELLS_TO_TRUST_A_SUM = 20
_MOST_SUMMARY_ROWS = 8


def find_totals(table: Table) -> list[int]:
    """The rows that sum up the others: at the foot, at the top, or after each group."""
    height = table.cells.height
    if height < 3:
        return []
    foot: list[int] = []
    for row in range(height - 1, max(height - 1 - _MOST_SUMMARY_ROWS, 1), -1):
        if not (_label(table, row, _TOTAL) or _label(table, row, _STATISTIC)):
            break
        foot.insert(0, row)
    # The first that adds up starts the summary. Above it, Max is a customer.
    for row in foot or [height - 1]:
        summary = list(range(row, height))
        if (subtotals := _subtotals(table, row)) and _sums_up(table, row, subtotals + summary):
            return subtotals + summary
        if _sums_up(table, row, summary):
            return summary
    if foot and _label(table, height - 1, _TOTAL) and _stands_out(table, height - 1):
        raise InputError(
            f"The last row ({table.place(height - 1)}) is labelled as a total, but is not the sum "
            "of the others. Remove it, or rename it if it is a customer."
        )
    return [0] if _label(table, 0, _TOTAL) and _sums_up(table, 0, [0]) else []


def _label(table: Table, row: int, pattern: str) -> str | None:
    """The column in which the row has such a label."""
    cells = zip(table.cells.columns, table.cells.row(row), strict=True)
    return next((name for name, x in cells if isinstance(x, str) and re.match(pattern, x)), None)


def _subtotals(table: Table, below: int) -> list[int]:
    if not _label(table, table.cells.height - 1, _TOTAL):
        return []
    text = (cells.head(below) for cells in table.cells if cells.dtype == pl.String)
    return sorted({row for cells in text for row in cells.str.contains(_TOTAL).arg_true()})


def _size(table: Table, cell: object) -> float | None:
    if isinstance(cell, str):
        mark = table.reading.decimal or ("comma" if table.separator == ";" else "point")
        return rough_value(cell.strip(PADDING), mark)
    return abs(cell) if isinstance(cell, int | float) and cell == cell else None


def _stands_out(table: Table, row: int) -> bool:
    """Whether most of the row's numbers top a sample of the rest, which spares a clean table
    the sums."""
    others = table.cells.slice(0, row) if row else table.cells.slice(1)
    tops = []
    for cell, column in zip(table.cells.row(row), others, strict=True):
        if (size := _size(table, cell)) is not None:
            rivals = (_size(table, other) or 0 for other in spread(column, 20).to_list())
            tops.append(size > 0 and all(size >= rival for rival in rivals))
    return 2 * sum(tops) > len(tops)


def _sums_up(table: Table, row: int, summary: list[int]) -> bool:
    """Whether the row holds the sums or the means of the rows that are not in `summary`."""
    is_labelled = bool(_label(table, row, _TOTAL) or _label(table, row, _STATISTIC))
    if not is_labelled and not _stands_out(table, row):
        return False
    is_customer = pl.repeat(True, table.cells.height, eager=True).scatter(summary, False)
    sums = means = misses = 0
    lacks_id = False
    for name, cell in zip(table.cells.columns, table.cells.row(row), strict=True):
        if cell is None or (isinstance(cell, str) and is_blank(cell)):
            lacks_id |= name == table.cells.columns[0]
        elif _size(table, cell) is not None and kind_of(table, name) == "number":
            try:
                values = numbers(table, name).cast(pl.Float64)
            except InputError:
                continue
            others, value = values.filter(is_customer).drop_nulls(), values[row] or 0
            if (others != 0).sum() < 2:
                continue
            # What a spreadsheet shows is rounded.
            slack = 0.005 * math.sqrt(len(others))
            if math.isclose(
                value, others.sum(), rel_tol=1e-3 if is_labelled else 1e-6, abs_tol=slack
            ):
                sums += 1
            elif math.isclose(value, cast(float, others.mean()), rel_tol=1e-3, abs_tol=0.005):
                means += 1
            else:
                misses += 1
    if is_labelled:
        # With no numbers at all, it holds formulas that were never worked out.
        return bool(sums or means > misses or (not misses and _label(table, row, _TOTAL)))
    is_enough = lacks_id or sums * table.cells.height >= _FEWEST_CELLS_TO_TRUST_A_SUM
    return is_enough and sums > misses
