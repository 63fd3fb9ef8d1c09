"""The commands and their arguments.

Each command imports what it needs when it runs, so that `--help` stays quick.
"""

import csv
import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from keenmeans.cli.terminal import showing_progress
from keenmeans.errors import InputError

app = App(
    name="keenmeans",
    help="Split a table of customers into named segments, and place new customers in them.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
    result_action="return_none",
)

_Names = Annotated[list[str] | None, Parameter(metavar="A,B", json_list=False)]


@app.command(sort_key=0)
def segment(
    table: Path,
    /,
    *,
    k: Annotated[int, Parameter(name="-k")],
    out: Annotated[Path, Parameter(metavar="DIR")] = Path("out"),
    overwrite: bool = False,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    seed: int = 0,
    columns: _Names = None,
    exclude: _Names = None,
    id: Annotated[str | None, Parameter(metavar="COL")] = None,
    weight: Annotated[list[str] | None, Parameter(metavar="COL=2", json_list=False)] = None,
    scale: Literal["auto", "standard", "none"] = "auto",
) -> None:
    """Split a table into k named segments.

    Args:
        table: A CSV or Parquet file with one row a customer.
        k: The number of segments.
        out: The folder for the assignments, segments.csv and model.json.
        overwrite: Replace an earlier result in that folder.
        as_json: Print the result as one JSON object.
        seed: The same seed and table always give the same result.
        columns: Cluster on these columns alone.
        exclude: Carry these columns to the output, but do not cluster on them.
        id: The column that identifies a customer, if its name does not show that.
        weight: Multiply a column by a factor after scaling. May be repeated.
        scale: auto and standard put the columns on one scale; none keeps their units.
    """
    from keenmeans.cli import display
    from keenmeans.segments import job
    from keenmeans.segments.result import result_destination

    result_destination(out, table, overwrite).check()
    with showing_progress() as progress:
        result = job.segment(
            table,
            k,
            seed=seed,
            columns=_split(columns),
            exclude=_split(exclude),
            id=id,
            weight=dict(map(_weight, _split(weight))),
            scale=scale,
            progress=progress,
        )
        progress(f"Writing to {out}")
        paths = result.save(out, overwrite=overwrite)
    display.tell_notes(result)
    if as_json:
        print(json.dumps(result.summary()))
    else:
        display.print_segments(result.model)
    display.tell_saved(paths)


@app.command(sort_key=1)
def assign(
    model: Path,
    table: Path,
    /,
    *,
    out: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    overwrite: bool = False,
) -> None:
    """Place new customers in the segments of a saved model.

    Args:
        model: A model.json written by the segment command.
        table: A CSV or Parquet file with the model's columns, in any order.
        out: A .csv or .parquet file to write. Without it, CSV goes to standard output.
        overwrite: Replace that file if it exists.
    """
    from keenmeans.cli import display
    from keenmeans.segments.model import load
    from keenmeans.tables.destination import file_destination
    from keenmeans.tables.reading import read_table
    from keenmeans.tables.writing import write_table

    destination = file_destination(out, overwrite, [model, table]) if out else None
    if destination:
        destination.check()
    saved = load(model)
    with showing_progress() as progress:
        progress("Reading the table")
        rows = read_table(table)
        progress(f"Placing {rows.cells.height:,} rows")
        assigned = rows.cells_with(saved.added_columns(rows))
        if destination:
            progress(f"Writing to {out}")
            with destination.staging() as scratch:
                write_table(assigned, scratch / destination.names[0], numeric=saved.columns)
    display.tell_renamed(rows)
    if out:
        display.tell_saved([out])
    else:
        display.print_csv(assigned, numeric=saved.columns)


def _split(options: list[str] | None) -> list[str]:
    """Split at commas as a CSV line is split, so that a name with a comma can be quoted."""
    lines = [line for option in options or [] for line in option.splitlines()]
    return [item for items in csv.reader(lines, skipinitialspace=True) for item in items if item]


def _weight(option: str) -> tuple[str, float]:
    with suppress(ValueError):
        name, factor = option.rsplit("=", 1)
        return name, float(factor)
    raise InputError(f"A weight is written like spend=2, not {option!r}.")
