"""Writing a frame as Parquet, or as CSV that a spreadsheet can open safely."""

import json
import re
from collections.abc import Collection
from pathlib import Path

import polars as pl

from keenmeans.tables.csv_table import first_line
from keenmeans.tables.table import unused_name

# A spreadsheet runs a cell that starts like this, unless it is a number or a lone sign.
_FORMULA = r"^\s*[=+\-@]\s*\S"
_NUMBER = r"^\s*[+-]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?%?\s*$"


def write_table(frame: pl.DataFrame, path: Path, numeric: Collection[str] = ()) -> None:
    """Write Parquet if the path ends in .parquet, and otherwise CSV made `spreadsheet_safe`."""
    with path.open("wb") as file:
        if path.suffix.lower() != ".parquet":
            spreadsheet_safe(frame, numeric).write_csv(file)
            return
        try:
            # Snappy is what most tools write, and is much faster than Polars' default.
            frame.write_parquet(file, compression="snappy")
        except pl.exceptions.ComputeError as error:  # How Polars reports a full disk here.
            raise OSError(first_line(error)) from error


def spreadsheet_safe(frame: pl.DataFrame, numeric: Collection[str] = ()) -> pl.DataFrame:
    """The frame for a CSV file, with an apostrophe before any text that a spreadsheet would run.

    Columns in `numeric` are known to hold numbers alone, so they need not be searched.
    """
    columns: dict[str, pl.Series] = {}
    for column in frame:
        name = column.name
        if re.match(_FORMULA, name) and not re.match(_NUMBER, name):
            name = unused_name("'" + name, frame.columns)
        columns[name] = column if column.name in numeric else _harmless(column.alias("cell"))
    return pl.DataFrame(columns)


def _harmless(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Duration:
        cells = cells.dt.to_string("iso")
    elif cells.dtype == pl.Binary:
        cells = cells.bin.encode("hex")
    elif cells.dtype.is_nested() or cells.dtype == pl.Object:
        cells = pl.Series([_as_text(cell) for cell in cells.to_list()], dtype=pl.String)
    elif cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    text = cells.cast(pl.String)
    suspect = text.str.contains(_FORMULA)
    if not suspect.any():
        return cells
    return ("'" + text).zip_with(suspect & ~text.str.contains(_NUMBER), text)


def _as_text(cell: object) -> str | None:
    if isinstance(cell, list | dict):
        return json.dumps(cell, default=str, ensure_ascii=False)
    return None if cell is None else str(cell)
