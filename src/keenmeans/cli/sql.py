"""`keenmeans sql`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from keenmeans.cli.options import AsOf, Flag
from keenmeans.cli.terminal import write_output
from keenmeans.tables.options import DateOrder


def sql(
    model: Path,
    /,
    *,
    table: Annotated[str, Parameter(metavar="NAME")],
    dialect: Annotated[str, Parameter(metavar="NAME")] = "duckdb",
    dates: DateOrder | None = None,
    as_of: AsOf = None,
    as_is: Flag = False,
) -> None:
    """Print one SELECT that places a database's customers in the segments of a saved model.

    Args:
        model: A model.json, or the folder that holds it.
        table: The table or view to read, such as customers or shop.customers.
        dialect: duckdb, postgres, sqlite, mysql, bigquery, snowflake, spark or sqlserver.
        dates: The order, where the table keeps dates as text like 03/04/2024.
        as_of: For an order log, count orders up to this day, and recency from it.
        as_is: The model is of an order log, but the table has one row a customer already.
    """
    from keenmeans.segments.loading import load

    query = load(model).to_sql(table, dialect, dates=dates, as_of=as_of, as_is=as_is)
    write_output(f"{query}\n")
