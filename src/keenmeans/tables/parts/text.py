"""Cutting a CSV file between its records."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from keenmeans.tables.csv_table import Layout, find_layout, read_rows, with_plain_line_ends
from keenmeans.tables.decoding import as_utf8, detect_encoding, notes_on_guessing
from keenmeans.tables.options import Reading
from keenmeans.tables.parts.part import Part, stamp_of
from keenmeans.tables.table import Table

GROWTH = 5  # from bytes of text to bytes in memory, as cells and then as numbers
_LEAST_BYTES = 2**16  # enough to show the layout
_LONGEST_CELL = 2**20  # A quote that stays open for longer is taken for a stray one: 5" pipe.


@dataclass(frozen=True, kw_only=True)
class TextPart(Part):
    first_byte: int
    length: int
    lines_before: int
    is_end: bool
    encoding: str
    layout: Layout

    def _read(self, columns: Collection[str] | None) -> Table:
        with self.path.open("rb") as file:
            file.seek(self.first_byte)
            data = _decoded(file.read(self.length), self.encoding, self.name, self.lines_before)
        return read_rows(data, self.layout, self.path, self.reading, self.lines_before, self.is_end)


def text_parts(path: Path, name: str, reading: Reading, most_bytes: int) -> list[Part]:
    """For an encoding that writes line ends and quotes as ASCII does."""
    stamp, encoding, head, runs = stamp_of(path), reading.encoding, b"", []
    with path.open("rb") as file:
        for data in _runs_of_records(file, max(most_bytes // GROWTH, _LEAST_BYTES)):
            if encoding is None and not data.isascii():
                encoding = detect_encoding(data, name)
            head = head or data
            runs.append((len(data), *_lines_and_rows(data)))
    encoding = encoding or "ascii"
    notes = () if reading.encoding else notes_on_guessing(encoding)
    layout = find_layout(_decoded(head, encoding, name, 0), name, reading, notes)
    runs[:1] = [(len(head), *_lines_and_rows(head, layout.heading.first_line))]
    parts: list[Part] = []
    first_byte = lines_before = 0
    for length, lines, rows in runs:
        parts.append(
            TextPart(
                path=path,
                name=name,
                reading=reading,
                stamp=stamp,
                n_rows=rows,
                n_bytes=GROWTH * length,
                # A file that is read whole may turn out to have empty columns, which are dropped.
                own_schema=(
                    None
                    if len(runs) == 1 and layout.heading.unnamed
                    else pl.Schema(dict.fromkeys(layout.heading.names, pl.String))
                ),
                first_byte=first_byte,
                length=length,
                lines_before=lines_before,
                is_end=len(parts) == len(runs) - 1,
                encoding=encoding,
                layout=layout,
            )
        )
        first_byte, lines_before = first_byte + length, lines_before + lines
    return parts


def _lines_and_rows(data: bytes, first_line: int = 1) -> tuple[int, int]:
    """A line ends a row unless it is empty or within quotes. Rows count from `first_line`."""
    text = np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8)
    ends, quotes = np.flatnonzero(text == ord("\n")), np.flatnonzero(text == ord('"'))
    is_filled = np.diff(ends, prepend=-1) > 1 + (text[ends - 1] == ord("\r"))
    is_row = is_filled & (quotes.searchsorted(ends) % 2 == 0)
    return len(ends), int(is_row[first_line - 1 :].sum())


def _decoded(data: bytes, encoding: str, name: str, lines_before: int) -> bytes:
    if encoding != "ascii" or not data.isascii():
        data = as_utf8(data, encoding, name, lines_before)[0]
    return with_plain_line_ends(data)


def _runs_of_records(file: BinaryIO, size: int) -> Iterator[bytes]:
    while data := file.read(size):
        data += file.readline()
        end, is_open = file.tell(), data.count(b'"') % 2
        while is_open and file.tell() - end < _LONGEST_CELL and (line := file.readline()):
            is_open ^= line.count(b'"') % 2
        length = 0 if is_open else file.tell() - end
        file.seek(end)
        data += file.read(length)
        # A short last run would lack the rows that tell a total or a footnote from a customer.
        if len(rest := file.read(_LEAST_BYTES // 4)) < _LEAST_BYTES // 4:
            data += rest
        else:
            file.seek(end + length)
        yield data
