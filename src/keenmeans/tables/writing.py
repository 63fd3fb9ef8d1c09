"""Writing a frame as Parquet, or as CSV that a spreadsheet can open safely."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from keenmeans.tables.labels import as_text
from keenmeans.tables.numerals import CURRENCY_SIGNS, DIGITS
from keenmeans.tables.table import first_line, unused_name

# A spreadsheet runs a cell that starts like this, unless it is a number or a lone sign.
_FORMULA = r"^\s*[=+\-@]\s*\S"
_NUMBER = rf"^\s*[+-][ {CURRENCY_SIGNS}]*{DIGITS}(?:\s?[%{CURRENCY_SIGNS}]|\s[A-Za-z]{{1,3}})?\s*$"


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """Write Parquet if the path ends in .parquet, and otherwise CSV made `spreadsheet_safe`."""
    with path.open("wb") as file:
        if path.suffix.lower() != ".parquet":
            spreadsheet_safe(frame).write_csv(file)
            return
        try:
            # Snappy is what most tools write, and is much faster than Polars' default.
            frame.write_parquet(file, compression="snappy")
        except pl.exceptions.ComputeError as error:  # How Polars reports a full disk here.
            raise OSError(first_line(error)) from error


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame for a CSV file, with an apostrophe before any text that a spreadsheet would run."""
    names = [
        unused_name("'" + name, frame.columns)
        if re.match(_FORMULA, name) and not re.match(_NUMBER, name)
        else name
        for name in frame.columns
    ]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        columns = pool.map(_harmless, (column.alias("cell") for column in frame))
        return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _harmless(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Time):
        return cells
    if isinstance(cells.dtype, pl.Enum) and not cells.dtype.categories.str.contains(_FORMULA).any():
        return cells
    text = as_text(cells)
    # The least and the greatest cell show, far sooner than a search, that all start with a digit.
    if str(text.min()) >= "0" and str(text.max()) < ":":
        return text
    suspect = text.str.contains(_FORMULA)
    if not suspect.any() or text.filter(suspect).str.contains(_NUMBER).all():
        return text
    return ("'" + text).zip_with(suspect & ~text.str.contains(_NUMBER), text)
