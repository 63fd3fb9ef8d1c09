"""From whatever the user passed to a `Table`."""

import io
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from narwhals.dependencies import is_pandas_dataframe, is_pyarrow_table

from keenmeans.errors import InputError
from keenmeans.tables.csv_table import read_csv
from keenmeans.tables.database import is_database, read_database
from keenmeans.tables.decoding import as_utf8, gunzip
from keenmeans.tables.formats import PARQUET_MARK, format_of
from keenmeans.tables.frames import ArrayTable, from_array, from_arrow, from_pandas
from keenmeans.tables.json_lines import frame_of_records, read_json
from keenmeans.tables.limits import check_width
from keenmeans.tables.options import AUTOMATIC, Reading
from keenmeans.tables.parquet import ParquetTable, scanning
from keenmeans.tables.paths import read_bytes, user_path
from keenmeans.tables.table import Table, first_line
from keenmeans.tables.totals import find_totals
from keenmeans.tables.workbook import read_workbook


def read_table(source: Any, reading: Reading = AUTOMATIC) -> Table:
    """Read a file ("-" is standard input), or wrap a data frame, a dict, records or an array.

    With a query, the source is a database.
    """
    if is_database(source, reading):
        return _as_given(read_database(source, reading), reading)
    if isinstance(source, str) and source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Name a file instead of -.")
        return _from_bytes(sys.stdin.buffer.read(), "standard input", None, reading)
    if not isinstance(source, str | os.PathLike):
        return _as_given(_from_memory(source), reading)
    path = user_path(source)
    # Absolute, so that the input is still recognised after a change of working folder.
    if path.is_file() and read_bytes(path, len(PARQUET_MARK)) == PARQUET_MARK:
        return _from_parquet(path.absolute(), path.name, path.absolute(), reading)
    return _from_bytes(read_bytes(path), path.name, path.absolute(), reading)


def _from_bytes(data: bytes, name: str, path: Path | None, reading: Reading) -> Table:
    if format_of(data, name) == "gzip":
        data = gunzip(data, name)
    if format_of(data, name) == "workbook":
        return read_workbook(data, name, path, reading)
    if reading.sheet is not None:
        raise InputError(f"--sheet is for workbooks, and {name} is not one.")
    if format_of(data, name) == "parquet":
        return _from_parquet(io.BytesIO(data), name, path, reading)
    data, notes = as_utf8(data, reading.encoding, name)
    if format_of(data, name) == "json":
        return _as_given(Table(read_json(data, name), path, notes=notes), reading)
    return read_csv(data, name, path, reading, notes)


def _from_parquet(file: Path | io.BytesIO, name: str, path: Path | None, reading: Reading) -> Table:
    with scanning(file, name) as rows:
        return _as_given(ParquetTable(rows.collect(), path), reading)


def _from_memory(source: Any) -> Table:
    if is_pandas_dataframe(source):
        return from_pandas(source)
    if is_pyarrow_table(source):
        return from_arrow(source)
    if isinstance(source, pl.DataFrame):
        return Table(source.clone())
    if isinstance(source, pl.LazyFrame):
        return Table(source.collect())
    if isinstance(source, list) and source and isinstance(source[0], Mapping):
        return Table(frame_of_records(source))
    if isinstance(source, Mapping) or hasattr(source, "__arrow_c_stream__"):
        try:
            return Table(pl.DataFrame(source, strict=False))
        except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
            raise InputError(f"This is not a table of columns: {first_line(error)}") from error
    return from_array(source)


def _as_given(table: Table, reading: Reading) -> Table:
    """A table that a program made. Its rows are never dropped, so that results line up with it."""
    check_width(table.cells.width)
    table = table if reading == AUTOMATIC else replace(table, reading=reading)
    if not isinstance(table, ArrayTable) and (totals := find_totals(table)):
        place = table.place(totals[-1])
        raise InputError(f"The row at {place} is a total of others, not a customer. Remove it.")
    return table
