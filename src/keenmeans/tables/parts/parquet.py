"""Cutting a Parquet file into runs of rows."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.options import Reading
from keenmeans.tables.parquet import ParquetTable, scanning
from keenmeans.tables.parts.part import Part, stamp_of
from keenmeans.tables.table import Table
from keenmeans.tables.totals import find_totals

_GLANCE = 1000  # rows
_TEXT_VIEW = 16  # bytes that Polars spends on a cell of text, and leaves out of its estimate


@dataclass(frozen=True, kw_only=True)
class ParquetPart(Part):
    first_row: int
    is_end: bool

    def _read(self, columns: Collection[str] | None) -> Table:
        with scanning(self.path, self.name) as rows:
            if columns is not None:
                names = enumerate(self.own_schema or ())
                rows = rows.select(pl.nth([at for at, name in names if name in columns] or [0]))
            cells = rows.slice(self.first_row, self.n_rows).collect()
        table = ParquetTable(
            cells,
            self.path,
            reading=self.reading,
            locate=lambda row: f"row {self.first_row + row + 1:,}",
        )
        if self.is_end and columns is None and find_totals(table, is_whole=not self.first_row):
            raise InputError(
                f"{self.name} has a row that is a total of others, not a customer. Remove it."
            )
        return table


def parquet_parts(path: Path, name: str, reading: Reading, most_bytes: int) -> list[Part]:
    stamp = stamp_of(path)
    with scanning(path, name) as rows:
        schema, height = rows.collect_schema(), rows.select(pl.len()).collect().item()
        # Numbers count as float64, which they become.
        others = rows.select(pl.selectors.exclude(pl.selectors.numeric())).head(_GLANCE).collect()
    row_bytes = 8 * (len(schema) - others.width) + _TEXT_VIEW * others.width
    row_bytes += int(others.estimated_size()) // max(others.height, 1)
    # A power of two often falls on the ends of the file's own groups of rows.
    size = 2 ** max((most_bytes // max(row_bytes, 1)).bit_length() - 1, 8)
    return [
        ParquetPart(
            path=path,
            name=name,
            reading=reading,
            stamp=stamp,
            n_rows=min(size, height - first),
            n_bytes=min(size, height - first) * row_bytes,
            own_schema=schema,
            first_row=first,
            is_end=first + size >= height,
        )
        for first in range(0, max(height, 1), size)
    ]
