"""Comma-separated UTF-8 files.

Every cell is read as text, so that what is carried to the output keeps its zeros and digits.
Polars does the reading. The slower `csv` module, which knows line numbers, reads the header
and finds the fault in a file that looks wrong.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.numbers import typed_if_lossless
from keenmeans.tables.table import Table, column_names, side_by_side

_OTHER_SEPARATORS = {";": "semicolons", "\t": "tabs", "|": "vertical bars"}
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # What `surrogateescape` makes of bad bytes.
_LONGEST_CELL = 2**31 - 1


class _Record(NamedTuple):
    first_line: int
    last_line: int
    text: str
    fields: list[str]


@dataclass(frozen=True, eq=False)
class CsvTable(Table):
    path: Path

    def place(self, row: int) -> str:
        if self.cells.width == 1:  # Empty lines are rows here, and `_records` skips them.
            return super().place(row)
        return f"line {next(islice(_records(self.path), row + 1, None)).first_line:,}"

    def native_with(self, added: pl.DataFrame) -> pl.DataFrame:
        typed = {name: typed_if_lossless(self.column(name)) for name in self.cells.columns}
        return side_by_side(pl.DataFrame(typed), added)


def read_csv(path: Path) -> CsvTable:
    header = next(_records(path), None)
    if header is None:
        raise InputError(f"{path.name} is empty.")
    _check_separator(path, header)
    names = column_names(field.strip() for field in header.fields)
    try:
        cells = pl.read_csv(
            path,
            has_header=False,
            skip_lines=header.last_line,
            schema=dict.fromkeys(names, pl.String),
            missing_columns="insert",
            glob=False,
        )
    except pl.exceptions.PolarsError as error:
        _check_lines(path)
        raise InputError(f"{path.name} cannot be read as CSV: {first_line(error)}") from error
    if header.text.endswith("\r\r\n"):  # Line endings that were converted twice.
        cells = cells.with_columns(pl.last().str.strip_suffix("\r").replace("", None))
    cells = _without_empty_rows(cells)
    # Polars pads a short line with blanks, which would leave its values in the wrong columns.
    if cells.to_series(-1).has_nulls():
        _check_lines(path)
    _check_header_is_full(path, header, cells)
    return CsvTable(cells, path)


def first_line(error: BaseException) -> str:
    """Polars' errors go on to advise on its own arguments, which users cannot pass."""
    return str(error).partition("\n")[0][:200]


def _records(path: Path) -> Iterator[_Record]:
    """The records that hold something, the header first."""
    pending: list[str] = []

    def lines() -> Iterator[str]:
        # Lines end where Polars ends them, so that both count alike.
        with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="\n") as file:
            for number, line in enumerate(file, 1):
                if (not line.isascii() or "\0" in line) and _NOT_TEXT.search(line):
                    raise InputError(
                        f"{path.name} is not UTF-8 text (see line {number:,}). "
                        'Save it as "CSV UTF-8" or as Parquet.'
                    )
                pending.append(line)
                yield line

    csv.field_size_limit(_LONGEST_CELL)
    reader = csv.reader(lines())
    try:
        for fields in reader:
            if any(map(str.strip, fields)):
                last_line = reader.line_num
                yield _Record(last_line - len(pending) + 1, last_line, "".join(pending), fields)
            pending.clear()
    except csv.Error as error:  # The one fault that a reader which is not strict objects to.
        raise InputError(
            f"Line {reader.line_num:,} of {path.name} is broken by a lone carriage return. "
            "Save the file with Windows or Unix line endings."
        ) from error


def _check_separator(path: Path, header: _Record) -> None:
    unquoted = re.sub(r'"[^"]*"', "", header.text)
    for mark, name in _OTHER_SEPARATORS.items():
        if unquoted.count(mark) >= len(header.fields):
            raise InputError(
                f"The columns of {path.name} are separated by {name}. "
                "Save it with commas between the columns and a point for decimals."
            )


def _check_lines(path: Path) -> None:
    """Raise at the first line that is not a well-formed row of the header's width."""
    records = _records(path)
    header = next(records)
    for record in records:
        if record.text.count('"') % 2:
            raise InputError(
                f"Line {record.first_line:,} of {path.name} has a quote mark without a partner. "
                "Put the cell in quotes, and double the quote marks inside it."
            )
        if len(record.fields) != len(header.fields):
            raise InputError(
                f"Line {record.first_line:,} of {path.name} has {len(record.fields)} field(s), "
                f"but the header on line {header.first_line} has {len(header.fields)}. "
                "The file must hold the column names and then one full line a row, "
                "with no title or notes, and with quotes around any cell that has a comma."
            )


def _without_empty_rows(cells: pl.DataFrame) -> pl.DataFrame:
    empty = pl.all().str.strip_chars().fill_null("") == ""
    # Looking at one column first spares a clean file the pass over all of them.
    if not cells.select(pl.first().alias("cell")).select(empty.any()).item():
        return cells
    filled = ~pl.all_horizontal(empty)
    # In a table of one column, an empty line before the last value is a customer's blank.
    return cells.filter(filled.cum_sum(reverse=True) > 0 if cells.width == 1 else filled)


def _check_header_is_full(path: Path, header: _Record, cells: pl.DataFrame) -> None:
    """A spreadsheet pads a title with commas, so that it has the width of a header."""
    in_use = [
        field.strip()
        for field, column in zip(header.fields, cells, strict=True)
        if column.null_count() < len(column)
    ]
    if in_use.count("") > len(in_use) / 2:
        raise InputError(
            f"Line {header.first_line} of {path.name} leaves most columns without a name. "
            "Remove any title above the column names."
        )
