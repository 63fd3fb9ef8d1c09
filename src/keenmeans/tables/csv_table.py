"""Text with separators.

Every cell is read as text, so that what is carried to the output keeps its zeros and digits.
Polars does the reading. The slower `csv` module reads the head, and the whole of a file that
Polars cannot take: one with stray quotes, runs of spaces or a faulty line.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.blanks import PADDING
from keenmeans.tables.file_table import FileTable
from keenmeans.tables.heading import HEAD_ROWS, Heading, Row, find_heading
from keenmeans.tables.options import Reading

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_NOT_QUOTES = b"'~\0"  # CleverCSV would try the first two as quote marks, and refuses the third.
_LONGEST_CELL = 2**31 - 1
_SAMPLED_BYTES, _SAMPLED_LINES = 2**15, 40
_ROWS_A_BATCH = 500  # Larger batches keep the garbage collector busy.


@dataclass(frozen=True, eq=False, kw_only=True)
class CsvTable(FileTable):
    def _own_place(self, row: int) -> str:
        above = (cells.head(row) for cells in self.text_columns())
        breaks = sum(cells.str.count_matches("\n", literal=True).sum() for cells in above)
        return f"line {self.first_line + self.offset(row) + breaks:,}"


class _Text(NamedTuple):
    data: bytes
    name: str
    separator: str
    escape: str | None
    lines_before: int = 0  # in the file, if this is a later part of it

    def place(self, line: int) -> str:
        return f"line {self.lines_before + line:,}"

    def rows(self, first_line: int = 1) -> Iterator[Row]:
        """Every record from this line on, empty ones too."""
        lines = io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8", newline="\n")
        csv.field_size_limit(_LONGEST_CELL)
        reader = csv.reader(
            map(self._trimmed, islice(lines, first_line - 1, None)),
            delimiter=self.separator,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=True,  # Or else a quote left open would swallow the rows after it.
        )
        line = first_line
        try:
            for fields in reader:
                yield Row(line, last_line := first_line - 1 + reader.line_num, fields)
                line = last_line + 1
        except csv.Error as error:
            cause = "a lone carriage return" if "new-line" in str(error) else "a stray quote mark"
            raise InputError(
                f"{self.place(line).capitalize()} of {self.name} is broken by {cause}. "
                "Put the cell in quotes, and double any quote marks inside it."
            ) from error

    def _trimmed(self, line: str) -> str:
        return line.strip() + "\n" if self.separator == " " else line


class Layout(NamedTuple):
    """All that the head of a file says of how to read the rest."""

    dialect: _Text  # with no data
    heading: Heading
    widths: range
    notes: tuple[str, ...]


def read_csv(
    data: bytes, name: str, path: Path | None, reading: Reading, notes: tuple[str, ...]
) -> CsvTable:
    data = with_plain_line_ends(data)
    return read_rows(data, find_layout(data, name, reading, notes), path, reading)


def with_plain_line_ends(data: bytes) -> bytes:
    start = data[:_SAMPLED_BYTES]
    if b"\r\r\n" in start:  # Line endings that were converted twice.
        return data.replace(b"\r\r\n", b"\n")
    if start.count(b"\r") > 2 * start.count(b"\n"):  # An old Mac's.
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def find_layout(data: bytes, name: str, reading: Reading, notes: tuple[str, ...]) -> Layout:
    text = _with_dialect(data, name, reading)
    head = list(islice(filter(_is_filled, text.rows()), HEAD_ROWS))
    if not head:
        raise InputError(f"{name} is empty.")
    heading = find_heading(head, reading.header, name, "line")
    if text.separator != "," and not reading.separator:
        notes += (f"The columns are separated by {_SEPARATORS[text.separator]}.",)

    allowed = _allowed_widths(heading, head)
    # A separator at the end of every row but the header makes one more, empty, column.
    spare = [f"Unnamed: {at}" for at in range(len(heading.names), allowed[-1])]
    heading = heading._replace(names=heading.names + spare, unnamed=heading.unnamed + spare)
    return Layout(text._replace(data=b""), heading, allowed, notes + heading.notes)


def read_rows(
    data: bytes,
    layout: Layout,
    path: Path | None,
    reading: Reading,
    lines_before: int = 0,
    is_end: bool = True,
) -> CsvTable:
    """The rows of a file, or of a run of its lines."""
    text, allowed = layout.dialect._replace(data=data, lines_before=lines_before), layout.widths
    heading = layout.heading._replace(first_line=1) if lines_before else layout.heading
    cells, widths = _read_fast(text, heading) or _read_slowly(text, heading)
    table = CsvTable(
        cells,
        path,
        notes=layout.notes,
        reading=reading,
        separator=text.separator,
        first_line=lines_before + heading.first_line,
    ).tidied(heading, not lines_before, is_end)
    if widths is not None and allowed[-1] > 1:
        widths = widths if table.offsets is None else widths.gather(table.offsets)
        # Which field a short row lacks is unknown, so its values may be in the wrong columns.
        if len(short := (widths < allowed[0]).arg_true()):
            raise _wrong_width(text, table.place(short[0]), widths[short[0]], allowed[-1])
    return table


def _with_dialect(data: bytes, name: str, reading: Reading) -> _Text:
    if reading.separator:
        return _Text(data, name, reading.separator, None)
    from clevercsv import Detector

    lines = data[:_SAMPLED_BYTES].translate(None, _NOT_QUOTES).decode(errors="ignore").split("\n")
    lines = lines[:-1] if len(data) > _SAMPLED_BYTES and len(lines) > 1 else lines
    lines = [line.rstrip("\r") for line in lines if line.strip()][:_SAMPLED_LINES]
    sample = "\n".join(lines)
    # Prose is full of spaces, so they are on offer only where nothing else is.
    offered = [mark for mark in _SEPARATORS if mark != " " and mark in sample] or [" "]
    dialect = Detector().detect(sample, delimiters=offered)
    if dialect is None and len(offered) > 1:
        raise InputError(f"The separator of {name} is unclear. Name it with --separator.")
    separator = dialect.delimiter or "," if dialect else offered[0]
    if separator == " " and " " not in "".join(lines[-1:]).strip():  # One column: "total spend".
        separator = ","
    is_escaped = dialect and dialect.escapechar == "\\" and b'\\"' in data[:_SAMPLED_BYTES]
    return _Text(data, name, separator, "\\" if is_escaped else None)


def _is_filled(row: Row) -> bool:
    return any(field.strip(PADDING) for field in row.fields)


def _allowed_widths(heading: Heading, head: list[Row]) -> range:
    """How many fields a row may have. It may leave out last columns that have no name."""
    width = len(heading.names)
    body = [row.fields for row in head if row.line >= heading.first_line]
    usual = mode(map(len, body)) if body else width
    if usual > width and not any("".join(fields[width:]).strip() for fields in body):
        return range(usual, usual + 1)
    unnamed = set(heading.unnamed)
    named = [at for at, name in enumerate(heading.names, 1) if name not in unnamed]
    return range(max(named, default=width), width + 1)


def _read_fast(text: _Text, heading: Heading) -> tuple[pl.DataFrame, pl.Series | None] | None:
    """The cells, and each row's count of fields if any might be short. None if Polars cannot."""
    spaced_quote = re.escape(text.separator.encode()) + rb' +"[^"]'
    if text.separator == " " or not text.separator.isascii() or text.escape:
        return None
    if re.search(spaced_quote, text.data[:_SAMPLED_BYTES]):
        return None
    try:
        cells = pl.read_csv(
            text.data,
            has_header=False,
            separator=text.separator,
            skip_lines=heading.first_line - 1,
            schema=dict.fromkeys(heading.names, pl.String),
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        if b'"' not in text.data:  # Then a line is a row, and a long one is quickly found.
            width = len(heading.names)
            for offset in (_line_widths(text, heading) > width).arg_true().head(1):
                if _is_filled(row := next(text.rows(heading.first_line + offset))):
                    line = text.place(row.line)
                    raise _wrong_width(text, line, len(row.fields), width) from None
        return None
    # Polars pads a short row with blanks, so only a blank last cell calls for a count.
    if not (last := cells.to_series(-1).alias("cell")).has_nulls():
        return cells, None
    if len(widths := _line_widths(text, heading, last.is_null().arg_true())) == cells.height:
        return cells, widths
    return cells, pl.Series([len(row.fields) for row in text.rows(heading.first_line)])


def _line_widths(text: _Text, heading: Heading, only: pl.Series | None = None) -> pl.Series:
    """The fields on each line. They are the rows' too, unless some cell holds a line break."""
    lines = pl.scan_lines(text.data).slice(heading.first_line - 1).with_row_index()
    line = pl.last() if only is None else pl.when(pl.first().is_in(only.implode())).then(pl.last())
    line = line.str.replace_all('"[^"]*"', "") if b'"' in text.data else line
    widths = lines.select(line.str.count_matches(text.separator, literal=True) + 1)
    return widths.collect().to_series()


def _read_slowly(text: _Text, heading: Heading) -> tuple[pl.DataFrame, pl.Series]:
    width, schema = len(heading.names), dict.fromkeys(heading.names, pl.String)
    rows = text.rows(heading.first_line)
    batches, widths = [pl.DataFrame(schema=schema)], []
    while batch := list(islice(rows, _ROWS_A_BATCH)):
        for row in batch:
            widths.append(count := len(row.fields))
            if count > width and _is_filled(row):
                raise _wrong_width(text, text.place(row.line), count, width)
            row.fields.extend([""] * (width - count))
        batches.append(pl.DataFrame([row.fields[:width] for row in batch], schema, orient="row"))
    cells = pl.concat(batches, rechunk=True).select(pl.all().replace("", None))
    return cells, pl.Series(widths, dtype=pl.Int64)


def _wrong_width(text: _Text, line: str, found: int, wanted: int) -> InputError:
    separators = _SEPARATORS.get(text.separator, repr(text.separator))
    mend = "Put quotes round any cell that holds one" if found > wanted else "Complete the line"
    return InputError(
        f"{line.capitalize()} of {text.name} has {found} field(s), but the table has {wanted} "
        f"column(s), separated by {separators}. {mend}, or name another --separator."
    )
