"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables import limits
from keenmeans.tables.file_table import FileTable
from keenmeans.tables.formats import ZIP_MARK
from keenmeans.tables.heading import HEAD_ROWS, Row, find_heading, value_kind
from keenmeans.tables.objects import column_of, text_of
from keenmeans.tables.options import Reading
from keenmeans.tables.table import first_line, listing

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


class _Sheet(NamedTuple):
    name: str
    cells: "CalamineSheet"
    head: list[Row]

    def weight(self) -> tuple[float, int]:
        """About how many numbers and dates it holds, and then how many cells."""
        values = sum(bool(value_kind(field)) for row in self.head for field in row.fields[:40])
        rows = self.cells.height if len(self.head) == HEAD_ROWS else len(self.head)
        return values * rows / len(self.head), rows * self.cells.width


def read_workbook(data: bytes, name: str, path: Path | None, reading: Reading) -> FileTable:
    sheets = _filled_sheets(data, name, reading.sheet)
    sheet = max(sheets, key=_Sheet.weight)
    heading = find_heading(sheet.head, reading.header, f"sheet {sheet.name!r}", "row")
    notes = heading.notes
    if others := [other for other in sheets if other is not sheet]:
        header = next((row for row in sheet.head if row.last_line + 1 == heading.first_line), None)
        twins = [
            s.name for s in others if header and any(r.fields == header.fields for r in s.head)
        ]
        if twins:
            raise InputError(
                f"Sheets {listing(map(repr, [sheet.name, *twins]))} of {name} have the same "
                "columns. Choose one with --sheet, or put all the rows on one sheet."
            )
        rest = f"{len(others)} other(s)"
        notes = (f"Read sheet {sheet.name!r}, and not {rest}. Choose with --sheet.", *notes)

    rows = sheet.cells.to_python()[heading.first_line - _top(sheet.cells) :]
    columns = list(zip(*rows, strict=True)) or [()] * len(heading.names)
    del rows
    values = dict(zip(heading.names, columns, strict=True))
    cells = pl.DataFrame({name: _column(column) for name, column in values.items()})
    table = FileTable(cells, path, notes=notes, reading=reading, first_line=heading.first_line)
    table = table.tidied(heading)
    if table.offsets is None:
        return table
    # A label such as Total made text of its whole column.
    kept = table.offsets.to_list()
    retyped = {name: _column([values[name][row] for row in kept]) for name in table.cells.columns}
    return replace(table, cells=pl.DataFrame(retyped))


def _column(values: Sequence[object]) -> pl.Series:
    """calamine gives an empty cell as empty text."""
    cells = column_of(values)
    return cells.replace("", None) if cells.dtype == pl.String else cells


def _filled_sheets(data: bytes, name: str, wanted: str | None) -> list[_Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if data.startswith(ZIP_MARK):
            parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
            limits.check_unpacked(name, sum(part.file_size for part in parts))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if wanted is None:
            shown = SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
        else:
            names = [_sheet_called(str(wanted), book.sheet_names, name)]
        loaded = [book.get_sheet_by_name(each, load_merged_cells=False) for each in names]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} cannot be read as a workbook: {first_line(error)}. "
            "If it is a zip archive, unpack it; if it has a password, save it without."
        ) from error
    sheets = [_Sheet(cells.name, cells, head) for cells in loaded if (head := _head(cells))]
    if not sheets:
        raise InputError(f"{name} is empty." if wanted is None else f"Sheet {wanted!r} is empty.")
    return sheets


def _sheet_called(wanted: str, names: list[str], source: str) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"{source} has no sheet {wanted!r}. It has {listing(map(repr, names))}.")


def _top(sheet: "CalamineSheet") -> int:
    return sheet.start[0] + 1 if sheet.start else 1


def _head(sheet: "CalamineSheet") -> list[Row]:
    limits.check_width(sheet.width)
    rows = (
        Row(number, number, [text_of(cell) or "" for cell in cells])
        for number, cells in enumerate(sheet.to_python(nrows=10 * HEAD_ROWS), _top(sheet))
    )
    return list(islice((row for row in rows if "".join(row.fields).strip()), HEAD_ROWS))
