"""A table from a text file or a workbook, cleared of what stands in and round it."""

import re
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.blanks import PADDING, filled_sample
from keenmeans.tables.heading import Heading, value_kind
from keenmeans.tables.table import Table, listing, side_by_side
from keenmeans.tables.totals import find_totals
from keenmeans.tables.values import kind_of, numbers

_MOST_FOOTNOTES = 20
_FOOTNOTE = re.compile(r"[*(©]|#\s|[-`]{3}|[^:]*[^\d:]:(?:\s|$)|\d+ (?:rows?|records?)\b|\x1a")


@dataclass(frozen=True, eq=False, kw_only=True)
class FileTable(Table):
    first_line: int
    # Where each row stood before others were dropped, counted from `first_line`.
    offsets: pl.Series | None = None

    def offset(self, row: int) -> int:
        return row if self.offsets is None else self.offsets[row]

    def _own_place(self, row: int) -> str:
        return f"row {self.first_line + self.offset(row):,}"

    def native_with(self, added: pl.DataFrame) -> pl.DataFrame:
        typed = {name: self._typed(name) for name in self.cells.columns}
        return side_by_side(pl.DataFrame(typed), added)

    def _typed(self, name: str) -> pl.Series:
        """A column of numbers as numbers, unless that would lose a zero or a digit of an ID."""
        cells = self.column(name)
        if cells.dtype != pl.String or kind_of(self, name) != "number":
            return cells
        if cells.str.contains(r"^\W*(?:0[0-9]+|[0-9]{16,})\W*$").any():
            return cells
        try:
            values = numbers(self, name)
        except InputError:
            return cells
        whole = cells.str.strip_chars(PADDING).cast(pl.Int64, strict=False)
        return whole if whole.null_count() == values.null_count() else values

    def tidied(self, heading: Heading, is_start: bool = True, is_end: bool = True) -> Self:
        """Without empty rows, repeated names, footnotes, totals and empty unnamed columns.

        A part of a file keeps every column, and has a foot only if it is the last.
        """
        table, is_whole = self._without(_empty_rows(self, is_end)), is_start and is_end
        table = table._without(_repeated_names(table, heading), "a repeat of the column names")
        if is_end:
            table = table._without(_footnotes(table), "a note below the table")
            table = table._without(find_totals(table, is_whole), "a total or summary")
        if not is_whole:
            return table
        empty = {name for name in heading.unnamed if _is_empty(table.column(name)).all()}
        kept = {cells.name: cells for cells in table.cells if cells.name not in empty}
        return replace(table, cells=pl.DataFrame(kept))

    def _without(self, rows: list[int], reason: str = "") -> Self:
        if not rows:
            return self
        notes = self.notes
        if reason:
            places = listing([*map(self.place, rows[:5]), *["others"] * (len(rows) > 5)])
            notes += (f"Skipped {len(rows):,} row(s) as {reason}: {places}.",)
        height = self.cells.height
        offsets = pl.int_range(height, eager=True) if self.offsets is None else self.offsets
        if (left := height - len(rows)) == rows[0]:  # Cutting off the end copies nothing.
            return replace(self, cells=self.cells.head(left), offsets=offsets[:left], notes=notes)
        keep = pl.repeat(True, height, eager=True).scatter(rows, False)
        cells, offsets = self.cells.filter(keep), offsets.filter(keep)
        return replace(self, cells=cells, offsets=offsets, notes=notes)


def _is_empty(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    is_empty = ((cells < "!") | (cells > "~")).fill_null(True)  # or else it starts with no padding
    rows = is_empty.arg_true()
    return is_empty.scatter(rows, cells.gather(rows).str.strip_chars(PADDING).fill_null("") == "")


def _empty_rows(table: Table, is_end: bool) -> list[int]:
    # Each column narrows the search, so a clean file is spared all but the first.
    first, *others = map(table.column, table.cells.columns)
    is_empty = _is_empty(first)
    if not others:  # In one column, an empty line before the last value is a customer's blank.
        is_empty = ((~is_empty).cum_sum(reverse=True) == 0) & is_end
    rows = is_empty.arg_true()
    for column in others:
        if not rows.is_empty():
            rows = rows.filter(_is_empty(column.gather(rows)))
    return rows.to_list()


def _repeated_names(table: Table, heading: Heading) -> list[int]:
    """As in files that were joined end to end."""
    unnamed = set(heading.unnamed)
    names = [name for name in heading.names if name not in unnamed]
    if not names or len(table.text_columns()) < len(names):
        return []
    rows = table.column(names[0]).cast(pl.String).str.contains(names[0], literal=True).arg_true()
    for name in names:
        if not rows.is_empty():
            cells = table.column(name).gather(rows).cast(pl.String)
            rows = rows.filter(cells.str.strip_chars(PADDING + '"') == name)
    return rows.to_list()


def _footnotes(table: FileTable) -> list[int]:
    """Last rows that are remarks. A customer whose other cells are blank is not one."""
    height = table.cells.height
    start = height
    while start > max(height - _MOST_FOOTNOTES, 1) and _remark(table, start - 1):
        start -= 1
    if start == height:
        return []
    above = filled_sample(table.cells.to_series().head(start).cast(pl.String), 100)
    for row in range(start, height):
        remark = _remark(table, row)
        follows_gap = table.offset(row) > table.offset(row - 1) + 1
        # It must be unlike the column's own cells, which may be names or free text.
        is_marked = _FOOTNOTE.match(remark) and not any(map(_FOOTNOTE.match, above))
        is_prose = " " in remark and all(" " not in cell for cell in above)
        if (above and (is_marked or is_prose)) or (follows_gap and " " in remark):
            return list(range(row, height))
    return []


def _remark(table: Table, row: int) -> str:
    """The row's first cell, if the row could be a line of prose or a caption with its value."""
    cells = ["" if cell is None else str(cell).strip(PADDING) for cell in table.cells.row(row)]
    first, rest = cells[0], list(filter(None, cells[1:]))
    if len(cells) == 1 or value_kind(first):
        return ""
    if first.endswith(":"):
        return first if len(rest) < 2 else ""
    # A separator in the prose spreads it over the next cell, which then starts with a space.
    spills = len(rest) == 1 and str(table.cells.item(row, 1)).startswith(" ") and " " in first
    return first if not rest or (spills and not value_kind(rest[0])) else ""
