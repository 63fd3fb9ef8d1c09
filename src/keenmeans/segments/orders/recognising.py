"""Whether a table is an order log, and which of its columns say who, when and how much."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments import hints
from keenmeans.segments.hints import Hint
from keenmeans.segments.orders.roll_up import OrderLog
from keenmeans.tables.table import Table, listing
from keenmeans.tables.values import keys, kind_of

# A few repeats are duplicates in a table of customers, unless the columns speak of orders.
_MOSTLY_DISTINCT = 0.9


@dataclass(frozen=True)
class LogColumns:
    """The columns that the user named. Naming any says that the table is an order log."""

    customer: str | None = None
    date: str | None = None
    amount: str | None = None
    order: str | None = None  # empty if there is to be none


class Sampled(NamedTuple):
    """What else is known of a table of which only a sample is in memory."""

    share: float
    head: Table  # its first rows


def recognise(
    table: Table, named: LogColumns, id_column: str | None, sampled: Sampled | None = None
) -> OrderLog | None:
    """None for a table of customers. A log whose columns are not plain is an error."""
    names = table.cells.columns
    kind = partial(kind_of, table)

    def fitting(hint: Hint, among: list[str]) -> list[str]:
        return [name for name in among if hint.fits(name) and kind(name) != "empty"]

    customers = fitting(hints.CUSTOMER_NUMBER, names) or fitting(hints.CUSTOMER, names)
    if given := named.customer or id_column:
        customers = [table.name_of(given)]
    orders = [table.name_of(named.order)] if named.order else fitting(hints.ORDER_NUMBER, names)
    other_ids = [name for name in fitting(hints.ID, names) if name not in orders]
    is_declared = named != LogColumns()
    if not (is_declared or customers or orders or other_ids):
        return None
    dates = [name for name in names if kind(name) == "date" and not hints.LIFE_DATE.fits(name)]
    counter = partial(_distinct_and_filled, table, sampled)
    if not (is_declared or _looks_like_a_log(counter, customers, other_ids, orders, dates)):
        return None

    numbers = [name for name in names if kind(name) == "number" and not hints.ID.fits(name)]
    money, prices = fitting(hints.MONEY, numbers), fitting(hints.PRICE, numbers)
    products = [(each, price) for each in fitting(hints.QUANTITY, numbers) for price in prices]
    amounts: Sequence[tuple[str, ...]]
    amounts = [(name,) for name in money] or products or [(price,) for price in prices]
    if named.amount:
        factors = [named.amount] if table.find(named.amount) else named.amount.split("*")
        amounts = [tuple(map(table.name_of, factors))]
    plain_dates = fitting(hints.ORDER_DATE, dates) or dates
    if named.date:
        plain_dates = [table.name_of(named.date)]
    if len(customers) == len(plain_dates) == len(amounts) == 1:
        order = orders[0] if len(orders) == 1 and named.order != "" else None
        return OrderLog(customers[0], plain_dates[0], amounts[0], order)

    candidates = {
        "--customer": customers or other_ids,
        "--date": plain_dates,
        "--amount": ["*".join(factors) for factors in amounts] or numbers,
    }
    choices = "; ".join(
        f"{option} {listing(map(repr, found), ' or ') if found else '(no candidate found)'}"
        for option, found in candidates.items()
    )
    raise InputError(
        "This looks like an order log, with several rows for a customer. To roll it up, name its "
        f"columns: {choices}. To segment the rows themselves, use --as-is."
    )


def _looks_like_a_log(
    count: Callable[[str], tuple[float, int]],
    customers: list[str],
    other_ids: list[str],
    orders: list[str],
    dates: list[str],
) -> bool:
    if not (customers or other_ids):
        return bool(orders and dates)
    # One column that tells the rows apart is enough to make each a customer.
    is_surely_an_id = any(map(hints.CUSTOMER_NUMBER.fits, customers))
    telling = customers if is_surely_an_id or orders else customers + other_ids
    distinct, filled = max(map(count, telling or other_ids))
    speaks_of_orders = bool(orders) or any(map(hints.ORDER_DATE.fits, dates))
    if distinct >= _MOSTLY_DISTINCT * filled:
        return bool(orders and dates) or (
            bool(customers) and distinct < filled and speaks_of_orders
        )
    # `member` or `store_id` may be a category, which repeats in any table.
    return is_surely_an_id or speaks_of_orders or (bool(dates) and distinct > 0.1 * filled)


def _distinct_and_filled(table: Table, sampled: Sampled | None, name: str) -> tuple[float, int]:
    known = keys(table, name).drop_nulls()
    # Rising IDs are distinct, which is far quicker to see than by counting them.
    is_rising = known.dtype != pl.String and (known.slice(1) > known.head(-1)).all()
    distinct: float = len(known) if is_rising else known.n_unique()
    if sampled:
        # Lines that are far apart are seldom drawn together, so each repeat stands for many more.
        repeated = 0 if is_rising else known.filter(known.is_duplicated()).n_unique()
        distinct = min(distinct, max(len(known) - repeated / sampled.share, len(known) / 2))
        # Neighbours never are.
        lines = keys(sampled.head, name).drop_nulls().unique_counts()
        lines = lines.sort().head(-1)  # but for "guest"
        if len(lines):
            distinct = min(distinct, len(known) * len(lines) / float(lines.sum()))
    return distinct, len(known)
