"""`keenmeans assign`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from keenmeans.cli.options import AUTOMATIC, ReadingOptions, TablePath
from keenmeans.cli.terminal import printable, showing_progress, tell

if TYPE_CHECKING:
    import polars as pl

_ROWS_PRINTED_AT_ONCE = 100_000


def assign(
    model: Path,
    table: TablePath,
    /,
    *,
    out: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    overwrite: bool = False,
    as_of: Annotated[str | None, Parameter(metavar="DATE")] = None,
    reading: ReadingOptions = AUTOMATIC,
) -> None:
    """Place new customers in the segments of a saved model.

    Args:
        model: A model.json written by the segment or sizes command.
        table: A file with the model's columns, in any order, or - for standard input.
        out: A .csv or .parquet file to write. Without it, CSV goes to standard output.
        overwrite: Replace that file if it exists.
        as_of: For an order log, count orders up to this day, and recency from it.
    """
    from keenmeans.segments.loading import load
    from keenmeans.segments.placing import notes_on_placing
    from keenmeans.tables.destination import file_destination
    from keenmeans.tables.reading import read_table
    from keenmeans.tables.writing import write_table

    destination = file_destination(out, overwrite, [model, Path(table)]) if out else None
    if destination:
        destination.check()
    saved = load(model)
    with showing_progress() as progress:
        progress("Reading the table")
        rows = saved.customers(read_table(table, reading), as_of)
        progress(f"Placing {rows.cells.height:,} rows")
        added = saved.added_columns(rows)
        if destination:
            progress(f"Writing to {out}")
            with destination.staging() as scratch:
                write_table(rows.cells_with(added), scratch / destination.names[0])
    for note in (*rows.notes, *notes_on_placing(rows, added)):
        tell(note)
    if out:
        tell(f"Saved {out}")
    else:
        _print_csv(rows.cells_with(added))


def _print_csv(rows: "pl.DataFrame") -> None:
    """Exact bytes for a file or a pipe; for a terminal, with control codes spelled out."""
    from keenmeans.tables.writing import spreadsheet_safe

    # Through Python, whose errors tell a closed pipe from a full disk; Polars' do not.
    for start in range(0, max(rows.height, 1), _ROWS_PRINTED_AT_ONCE):
        batch = spreadsheet_safe(rows.slice(start, _ROWS_PRINTED_AT_ONCE))
        text = batch.write_csv(include_header=start == 0)
        if sys.stdout.isatty():
            sys.stdout.write("\n".join(map(printable, text.split("\n"))))
        else:
            with open(sys.stdout.fileno(), "wb", closefd=False) as output:
                output.write(text.encode())
