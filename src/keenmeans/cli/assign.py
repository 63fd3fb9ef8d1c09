"""`keenmeans assign`."""

import math
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from keenmeans.cli.options import AUTOMATIC, AsOf, Flag, Memory, ReadingOptions, TablePath
from keenmeans.cli.outputs import OTHER_FORMATS, checked_file, tell_saved
from keenmeans.cli.terminal import showing_progress, tell, write_output
from keenmeans.errors import InputError

if TYPE_CHECKING:
    import polars as pl

_ROWS_PRINTED_AT_ONCE = 100_000
_MOST_LOADED = 200e6  # bytes. A larger table is as quick in parts.


def assign(
    model: Path,
    table: TablePath,
    /,
    *,
    out: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    overwrite: Flag = False,
    as_of: AsOf = None,
    memory: Memory = None,
    reading: ReadingOptions = AUTOMATIC,
) -> None:
    """Place new customers in the segments of a saved model.

    Args:
        model: A model.json, or the folder that holds it.
        table: A file with the model's columns, in any order, or - for standard input.
        out: A .csv or .parquet file to write. Without it, CSV goes to standard output.
        overwrite: Replace that file if it exists.
        as_of: For an order log, count orders up to this day, and recency from it.
        memory: Such as 200MB. A large file or folder is read in parts that suit it.
    """
    from keenmeans.export.wording import counted
    from keenmeans.segments.assigning import Batch
    from keenmeans.segments.base_model import DRIFT_HEADING
    from keenmeans.segments.loading import load, model_file
    from keenmeans.segments.sources.opening import open_table
    from keenmeans.tables.writing import write_frames

    destination = checked_file(out, overwrite, [model_file(model), Path(table)])
    if out and out.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"--out is written as .csv or .parquet, so it cannot be {out}.")
    saved = load(model)
    with showing_progress() as progress:
        progress("Reading the table")
        is_log = getattr(saved, "order_log", None) is not None
        rows = open_table(table, reading, memory, most_loaded=math.inf if is_log else _MOST_LOADED)
        batch = Batch(saved, rows, as_of, is_typed=bool(out and out.suffix.lower() == ".parquet"))
        progress(f"Placing {counted(batch.n_rows, 'row')}")
        frames = batch.frames()
        if destination:
            with destination.staging() as scratch:
                write_frames(frames, scratch / destination.names[0])
        else:
            frames = chain([next(frames)], frames)  # before the spinner gives way to the rows
    if not destination:
        _print_csv(frames)
    warning = [f"Warning: {DRIFT_HEADING}", *batch.drift] if batch.drift else []
    for note in (*batch.notes, *warning):
        tell(note)
    if out:
        tell_saved(out)


def _print_csv(frames: Iterable["pl.DataFrame"]) -> None:
    from keenmeans.tables.writing import spreadsheet_safe

    slices = (
        frame.slice(start, _ROWS_PRINTED_AT_ONCE)
        for frame in frames
        for start in range(0, max(frame.height, 1), _ROWS_PRINTED_AT_ONCE)
    )
    # Through Python, whose errors tell a closed pipe from a full disk; Polars' do not.
    for number, rows in enumerate(slices):
        write_output(spreadsheet_safe(rows).write_csv(include_header=not number))
