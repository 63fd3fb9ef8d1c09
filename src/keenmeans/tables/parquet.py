"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.limits import check_width
from keenmeans.tables.table import Table, first_line, side_by_side


class ParquetTable(Table):
    saved_suffix = ".parquet"

    def cells_with(self, added: pl.DataFrame) -> pl.DataFrame:
        return side_by_side(self.cells, added)


@contextmanager
def scanning(file: Path | BytesIO, name: str) -> Iterator[pl.LazyFrame]:
    """Collect within the block, since damage may show only then."""
    try:
        rows = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        check_width(len(rows.collect_schema()))
        yield rows
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {first_line(error)}") from error
