"""From what the user passed to one row a customer."""

from keenmeans.errors import InputError
from keenmeans.segments.orders.recognising import LogColumns, Sampled, recognise
from keenmeans.segments.orders.roll_up import Day, roll_up
from keenmeans.segments.refit.previous import Previous
from keenmeans.segments.sources.parts import Parts
from keenmeans.segments.sources.source import InMemory, OnDisk, Source
from keenmeans.tables.table import Table


def customers_in(
    rows: Table | Parts,
    named: LogColumns,
    id_column: str | None,
    as_of: Day | None,
    as_is: bool,
    previous: Previous | None,
) -> Source:
    """The rows themselves, or an order log rolled up."""
    if as_is and named != LogColumns():
        raise InputError("--as-is cannot go with --customer, --date, --amount or --order.")
    source = OnDisk(rows) if isinstance(rows, Parts) else InMemory(rows)
    table = source.sample
    if table.cells.height == 0:
        raise InputError("The table has no rows.")
    if previous and not as_is:
        earlier = previous.log_columns(table, named)
        named, as_is = earlier or named, not earlier and named == LogColumns()
    share = table.cells.height / source.n_rows
    sampled = Sampled(share, source.head()) if source.is_sampled and not as_is else None
    log = None if as_is else recognise(table, named, id_column, sampled)
    if log is None:
        if as_of is not None:
            raise InputError(
                "--as-of is for an order log: name its --customer, --date and --amount."
            )
        return source
    table = source.table
    if isinstance(source, OnDisk):
        table = source.parts.narrowed(set(log.columns), table.cells.width)
    return InMemory(roll_up(table, log.pinned_to(as_of)))
