"""`keenmeans segment`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from keenmeans.cli.options import (
    AUTOMATIC,
    AsJson,
    AsOf,
    ColumnName,
    Flag,
    Memory,
    Names,
    OutFolder,
    ReadingOptions,
    TablePath,
    split_names,
    split_pairs,
)
from keenmeans.cli.outputs import check_folder, tell_saved
from keenmeans.cli.terminal import showing_progress

_COLUMNS = Parameter(group=Group("Columns", sort_key=1))
_LOG = Parameter(group=Group("An order log", sort_key=2))
_LARGE = Parameter(group=Group("A large table", sort_key=3))


def segment(
    table: TablePath,
    /,
    *,
    k: Annotated[int | None, Parameter(name="-k")] = None,
    out: OutFolder = Path("out"),
    overwrite: Flag = False,
    as_json: AsJson = False,
    seed: int = 0,
    previous: Annotated[Path | None, Parameter(metavar="MODEL")] = None,
    columns: Annotated[Names, _COLUMNS] = None,
    exclude: Annotated[Names, _COLUMNS] = None,
    id: Annotated[ColumnName, _COLUMNS] = None,
    treat: Annotated[Names, _COLUMNS, Parameter(metavar="COL=KIND")] = None,
    weight: Annotated[Names, _COLUMNS, Parameter(metavar="COL=2")] = None,
    scale: Annotated[Literal["auto", "standard", "none"], _COLUMNS] = "auto",
    value: Annotated[ColumnName, _COLUMNS] = None,
    customer: Annotated[ColumnName, _LOG] = None,
    date: Annotated[ColumnName, _LOG] = None,
    amount: Annotated[ColumnName, _LOG] = None,
    order: Annotated[ColumnName, _LOG] = None,
    as_of: Annotated[AsOf, _LOG] = None,
    as_is: Annotated[Flag, _LOG] = False,
    memory: Annotated[Memory, _LARGE] = None,
    scheduler: Annotated[str | None, _LARGE, Parameter(metavar="ADDRESS")] = None,
    reading: ReadingOptions = AUTOMATIC,
) -> None:
    """Split a table of customers, or an order log, into named segments.

    Args:
        table: A CSV, Excel, ODS, Parquet or JSON file, a folder of parts, or - for standard input.
        k: The number of segments. Without it, one from 2 to 10 is chosen.
        out: The folder for the assignments, segments.csv, model.json and report.html.
        overwrite: Replace an earlier result in that folder.
        as_json: Print the result as one JSON object.
        seed: The same seed and table always give the same result.
        previous: Refit from this model.json, keeping its preparation, numbers and names.
        columns: Cluster on these columns alone. They may be categories or dates.
        exclude: Carry these columns to the output, but do not cluster on them.
        id: The column that identifies a customer, if its name does not show that.
        treat: Say what a column is: number, category, date, log (compressed) or plain (uncapped).
        weight: Multiply a column by a factor after scaling. May be repeated.
        scale: standard puts the columns on one scale. auto first tames skew and outliers.
        value: The column whose total is shared among the segments, such as revenue.
        customer: The column that says who ordered.
        date: The column that says when.
        amount: The column that says for how much, or a product such as QTY*PRICE.
        order: The order number, where an order has several lines.
        as_of: Count orders up to this day, and recency from it. Default: the last in the log.
        as_is: Segment the rows themselves, even if they look like an order log.
        memory: Such as 1GB. A table that needs more is read in parts. Default: half of free RAM.
        scheduler: A Dask scheduler, whose workers read, fit and write the parts.
    """
    from keenmeans.cli import display
    from keenmeans.segments import job

    check_folder(out, table, overwrite)
    with showing_progress() as progress:
        result = job.segment(
            table,
            k,
            seed=seed,
            columns=split_names(columns),
            exclude=split_names(exclude),
            id=id,
            treat=split_pairs(treat, str.strip, "--treat region=category"),
            weight=split_pairs(weight, float, "--weight spend=2"),
            scale=scale,
            value=value,
            customer=customer,
            date=date,
            amount=amount,
            order=order,
            as_of=as_of,
            as_is=as_is,
            previous=previous,
            memory=memory,
            scheduler=scheduler,
            progress=progress,
            **vars(reading),
        )
        progress(f"Writing to {out}")
        paths = result.save(out, overwrite=overwrite)
    display.tell_decisions(result)
    if as_json:
        print(json.dumps(result.summary()), flush=True)
    else:
        display.print_result(result)
    tell_saved(*paths)
