"""`keenmeans sql`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from keenmeans.cli.terminal import printable
from keenmeans.tables.options import DateOrder


def sql(
    model: Path,
    /,
    *,
    table: Annotated[str, Parameter(metavar="NAME")],
    dialect: Annotated[str, Parameter(metavar="NAME")] = "duckdb",
    dates: DateOrder | None = None,
    as_of: Annotated[str | None, Parameter(metavar="DATE")] = None,
    as_is: bool = False,
) -> None:
    """Print one SELECT that places a database's customers in the segments of a saved model.

    Args:
        model: A model.json written by the segment or sizes command.
        table: The table or view to read, such as customers or shop.customers.
        dialect: duckdb, postgres, sqlite, mysql, bigquery, snowflake, spark or sqlserver.
        dates: The order, where the table keeps dates as text like 03/04/2024.
        as_of: For an order log, count orders up to this day, and recency from it.
        as_is: The model is of an order log, but the table has one row a customer already.
    """
    from keenmeans.segments.loading import load

    query = load(model).to_sql(table, dialect, dates=dates, as_of=as_of, as_is=as_is)
    if sys.stdout.isatty():
        print("\n".join(map(printable, query.split("\n"))))
    else:  # In UTF-8 whatever the locale, or a name could be changed on the way.
        sys.stdout.buffer.write(f"{query}\n".encode())
