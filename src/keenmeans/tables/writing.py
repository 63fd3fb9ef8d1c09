"""Writing a frame as Parquet, or as CSV that a spreadsheet can open safely."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from itertools import chain
from pathlib import Path
from queue import Full, Queue
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from keenmeans.tables.labels import as_text
from keenmeans.tables.numerals import CURRENCY_SIGNS, DIGITS
from keenmeans.tables.table import first_line, unused_name
from keenmeans.threads import Background, map_on_threads

# A spreadsheet runs a cell that starts like this, unless it is a number or a lone sign.
_FORMULA = r"^\s*[=+\-@]\s*\S"
_NUMBER = rf"^\s*[+-][ {CURRENCY_SIGNS}]*{DIGITS}(?:\s?[%{CURRENCY_SIGNS}]|\s[A-Za-z]{{1,3}})?\s*$"


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """Write Parquet if the path ends in .parquet, and otherwise CSV made `spreadsheet_safe`."""
    write_frames([frame], path)


def write_frames(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """As `write_table`, for one or more frames with the same columns, taken one at a time."""
    with path.open("wb") as file:
        if path.suffix.lower() == ".parquet":
            _write_parquet(iter(frames), file)
            return
        for number, frame in enumerate(frames):
            spreadsheet_safe(frame).write_csv(file, include_header=not number)


def _write_parquet(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    """Polars pulls the frames on another thread, so errors and signals stay on this one."""
    queue: Queue[pl.DataFrame | None] = Queue(1)

    def hand_over(frame: pl.DataFrame | None, writing: Future[None]) -> None:
        while not writing.done():
            with suppress(Full):
                return queue.put(frame, timeout=0.05)
        return writing.result()

    def arriving(*_: object) -> Iterator[pl.DataFrame]:
        while (frame := queue.get()) is not None:
            yield frame

    frames = chain([first := next(frames)], frames)
    rows = register_io_source(arriving, schema=first.schema)
    del first
    try:
        with Background() as thread:
            # Snappy is what most tools write, and is much faster than Polars' default.
            writing = thread.submit(rows.sink_parquet, file, compression="snappy")
            try:
                for frame in frames:
                    hand_over(frame, writing)
            finally:
                hand_over(None, writing)
            writing.result()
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
    cells = [column.alias("cell") for column in frame]
    columns = map_on_threads(_harmless, cells, pl.thread_pool_size())
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _harmless(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Time):
        return cells
    if isinstance(cells.dtype, pl.Enum) and not cells.dtype.categories.str.contains(_FORMULA).any():
        return cells
    text = as_text(cells)
    # Comparisons rule out all that starts with a digit or a letter, far sooner than a search.
    is_odd = text < "0"
    if (is_beyond_digits := text >= ":").any():
        is_odd |= is_beyond_digits & ((text < "A") | (text > "z"))
    odd = text.gather(rows := is_odd.arg_true())
    is_run = odd.str.contains(_FORMULA) & ~odd.str.contains(_NUMBER)
    return text.scatter(rows.filter(is_run), "'" + odd.filter(is_run)) if is_run.any() else text
