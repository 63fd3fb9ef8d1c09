"""From whatever the user passed to a `Table`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
from narwhals.dependencies import is_pandas_dataframe, is_pyarrow_table

from keenmeans.errors import InputError
from keenmeans.tables.csv_table import first_line, read_csv
from keenmeans.tables.frames import from_array, from_arrow, from_pandas
from keenmeans.tables.paths import read_bytes, user_path
from keenmeans.tables.table import Table

_PARQUET_MARK = b"PAR1"


class ParquetTable(Table):
    saved_suffix = ".parquet"


def read_table(source: Any) -> Table:
    """Read a CSV or Parquet file, or wrap a data frame, a dict of columns or an array."""
    if isinstance(source, str | os.PathLike):
        return _read_file(user_path(source))
    if is_pandas_dataframe(source):
        return from_pandas(source)
    if is_pyarrow_table(source):
        return from_arrow(source)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return Table(source.lazy().collect())
    if isinstance(source, Mapping) or hasattr(source, "__arrow_c_stream__"):
        try:
            return Table(pl.DataFrame(source, strict=False))
        except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
            raise InputError(f"This is not a table of columns: {first_line(error)}") from error
    return from_array(source)


def _read_file(path: Path) -> Table:
    is_parquet = read_bytes(path, len(_PARQUET_MARK)) == _PARQUET_MARK or path.suffix == ".parquet"
    # Absolute, so that the input is still recognised after a change of working folder.
    path = path.absolute()
    if not is_parquet:
        return read_csv(path)
    try:
        return ParquetTable(pl.read_parquet(path, glob=False, hive_partitioning=False), path)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{path.name} cannot be read as Parquet: {first_line(error)}") from error
