"""Some rows of a table on disk. A part is only a recipe, so it can be sent to another machine."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.options import Reading
from keenmeans.tables.reading import read_table
from keenmeans.tables.table import Table, listing

_FIRST_INEXACT = 2**53
_INDEX = "__index_level_"


@dataclass(frozen=True, kw_only=True)
class Part(ABC):
    path: Path  # absolute
    name: str  # for messages
    reading: Reading
    stamp: tuple[int, int]  # the file's size and time when it was opened
    n_rows: int  # of text, only an estimate until the part has been read
    n_bytes: int  # roughly, of its cells in memory
    own_schema: pl.Schema | None = None  # None until it has been read
    keys: Mapping[str, str | None] = field(default_factory=dict)  # from folders such as year=2024
    schema: pl.Schema | None = None  # that all the table's parts are given
    context: pl.DataFrame | None = None

    @abstractmethod
    def _read(self, columns: Collection[str] | None) -> Table:
        """At least these columns."""

    def read(self, columns: Collection[str] | None = None) -> Table:
        """All the columns, or these alone, in the whole table's order and types."""
        if stamp_of(self.path) != self.stamp:
            raise InputError(f"{self.name} changed while it was being read. Run this again.")
        table = self._read(columns)
        found = {cells.name: cells for cells in table.cells}
        for key, value in self.keys.items():
            found.setdefault(key, pl.repeat(value, table.cells.height, dtype=pl.String, eager=True))
        schema = self.schema or {name: cells.dtype for name, cells in found.items()}
        if self.own_schema is None:
            check_names(self.name, found, schema)
        wanted = [name for name in schema if columns is None or name in columns]
        blank = pl.repeat(None, table.cells.height, eager=True)
        cells = pl.DataFrame({n: self._cast(found.get(n, blank), schema[n]) for n in wanted})
        return replace(
            table,
            cells=cells,
            context=self.context,
            folder_keys=tuple(self.keys),
            locate=lambda row: f"{table.place(row)} of {self.name}",
        )

    def _cast(self, cells: pl.Series, dtype: pl.DataType) -> pl.Series:
        common = cells.cast(dtype)
        is_widened = dtype.is_float() and not cells.dtype.is_float() and cells.dtype.is_numeric()
        if is_widened and (common.abs() >= _FIRST_INEXACT).any():
            raise InputError(
                f"Column {cells.name!r} holds long whole numbers in {self.name}, but floats in "
                "another part, which cannot keep their digits. Save them all with one type."
            )
        return common


@dataclass(frozen=True, kw_only=True)
class WholeFile(Part):
    """A file that cannot be cut, such as a gzipped one."""

    def _read(self, columns: Collection[str] | None) -> Table:
        return read_table(self.path, self.reading)


def stamp_of(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return status.st_size, status.st_mtime_ns


def check_names(part: str, names: Collection[str], wanted: Collection[str]) -> None:
    # pandas saves an index only for those parts in which it is not a plain count.
    names, wanted = ([n for n in each if not n.startswith(_INDEX)] for each in (names, wanted))
    faults = [
        f"{verb} {listing(map(repr, odd))}"
        for verb, odd in [
            ("lacks", [name for name in wanted if name not in names]),
            ("also has", [name for name in names if name not in wanted]),
        ]
        if odd
    ]
    if faults:
        raise InputError(
            f"{part} has other columns than the first part: it {' and '.join(faults)}."
        )
