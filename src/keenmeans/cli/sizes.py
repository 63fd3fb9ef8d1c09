"""`keenmeans sizes`."""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from keenmeans.cli.options import (
    AUTOMATIC,
    AsJson,
    ColumnName,
    Flag,
    Names,
    OutFolder,
    ReadingOptions,
    TablePath,
    split_names,
)
from keenmeans.cli.outputs import check_folder, tell_saved
from keenmeans.cli.terminal import showing_progress, tell


def sizes(
    table: TablePath,
    /,
    *,
    columns: Names,
    sizes: Annotated[Names, Parameter(metavar="S,M,L")] = None,
    by: ColumnName = None,
    fit: ColumnName = None,
    tolerance: float | None = None,
    out: OutFolder = Path("out"),
    overwrite: Flag = False,
    as_json: AsJson = False,
    reading: ReadingOptions = AUTOMATIC,
) -> None:
    """Turn body measurements into a size chart.

    Args:
        table: A file with one row a person, or - for standard input.
        columns: One to three measurements by which a size is looked up.
        sizes: Their names, from the smallest to the largest. Default: S,M,L.
        by: Make a chart for each value of this column, such as sex.
        fit: The measurement that the garment must fit. It sets the weights of the columns.
        tolerance: How far from a size's median that measurement may be, in its own units.
        out: The folder for the assignments, segments.csv, model.json and report.html.
        overwrite: Replace an earlier result in that folder.
        as_json: Print the result as one JSON object.
    """
    from keenmeans.cli.sizes_display import print_chart
    from keenmeans.segments.sizes.job import size_chart

    check_folder(out, table, overwrite)
    with showing_progress() as progress:
        result = size_chart(
            table,
            split_names(columns),
            sizes=split_names(sizes),
            by=by,
            fit=fit,
            tolerance=tolerance,
            progress=progress,
            **vars(reading),
        )
        progress(f"Writing to {out}")
        paths = result.save(out, overwrite=overwrite)
    for note in result.notes:
        tell(note)
    if as_json:
        print(json.dumps(result.summary()), flush=True)
    else:
        for group in result.groups:
            print_chart(group)
    tell_saved(*paths)
