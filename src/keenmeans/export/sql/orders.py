"""An order log rolled up in SQL, by the rules of `segments.orders.roll_up`."""

import datetime
from collections.abc import Sequence

from sqlglot import exp

from keenmeans.export.sql import cells, labels
from keenmeans.export.sql.steps import PREFIX, Steps, as_common_table
from keenmeans.export.sql.trees import Trees, joined
from keenmeans.segments.orders.roll_up import MEASURES, OrderLog
from keenmeans.tables.options import DateOrder

_LINES, _TOTALS, CUSTOMERS = (PREFIX + name for name in ("lines", "totals", "customers"))

_SALE = "COALESCE(km_amount, 0) >= 0"
_ORDERS = f"COUNT(DISTINCT CASE WHEN {_SALE} THEN km_order END)"
_LONE_LINES = f"COUNT(CASE WHEN {_SALE} AND km_order IS NULL THEN 1 END)"
# Sums of cents are not exact, so 12 digits are kept, and a full refund leaves 0. 0.434 is
# 1 / LN(10): databases differ on LOG10.
_POWER = "POWER(CAST(10 AS DOUBLE), 11 - FLOOR(LN(ABS(km_sum)) * 4.342944819e-1))"
_SPEND = (
    f"CASE WHEN ABS(km_sum) > 1e-9 * km_typical THEN FLOOR(km_sum * {_POWER} + 5e-1) / {_POWER} "
    "ELSE 0 END"
)


def rolled_up(
    sql: Trees, table: exp.Table, log: OrderLog, traits: Sequence[str], order: DateOrder | None
) -> list[exp.CTE]:
    """The common tables that end in `CUSTOMERS`: the customer, the traits and the measures."""
    carried = {name: f"{PREFIX}kept_{at}" for at, name in enumerate([log.customer, *traits])}
    lines = _lines(sql, table, log, carried, order)
    lines.add_comments(["Each line's customer, age in days, amount and order."])

    totals = exp.select(
        "km_customer",
        *(sql("any_of(x)", x=exp.column(name)).as_(f"{name}_any") for name in carried.values()),
        sql(f"MIN(CASE WHEN {_SALE} THEN km_age END)").as_("km_recency"),
        sql(
            f"{_ORDERS} + {_LONE_LINES}" if log.order else f"COUNT(CASE WHEN {_SALE} THEN 1 END)"
        ).as_("km_frequency"),
        "SUM(km_amount) AS km_sum",
        "AVG(ABS(km_amount)) AS km_typical",
    )
    totals.from_(_LINES, copy=False).group_by("km_customer", copy=False)
    totals.add_comments(["A return lowers spend, but is neither an order nor a visit."])
    for name in traits:
        totals.having(_is_steady(sql, name, exp.column(carried[name])), copy=False)
    if log.is_pinned:
        totals.where("km_age >= 0 OR km_age IS NULL", copy=False)
        recency = sql("km_recency")
    else:
        totals.select("MIN(MIN(km_age)) OVER () AS km_newest", copy=False)
        recency = sql("km_recency - CASE WHEN km_newest < 0 THEN km_newest ELSE 0 END")

    kept = {name: exp.column(f"{alias}_any") for name, alias in carried.items()}
    measures = dict(zip(MEASURES, [recency, sql("km_frequency"), sql(_SPEND)], strict=True))
    customers = exp.select(*(each.as_(sql.name(name)) for name, each in (kept | measures).items()))
    customers.from_(_TOTALS, copy=False).where("km_customer IS NOT NULL", copy=False)
    later = "" if log.is_pinned else ", or to the log's last day if that is later"
    customers.add_comments([f"One row a customer. Recency counts to {log.as_of}{later}."])
    named = {_LINES: lines, _TOTALS: totals, CUSTOMERS: customers}
    return [each for name, query in named.items() for each in as_common_table(query, name)]


def _lines(
    sql: Trees, table: exp.Table, log: OrderLog, carried: dict[str, str], order: DateOrder | None
) -> exp.Select:
    steps = Steps(sql, "line_")
    columns = {
        "km_customer": labels.key(steps, log.customer),
        "km_age": cells.days_before(steps, log.date, log.as_of or datetime.date.min, order),
        "km_amount": joined(exp.Mul, [cells.number(steps, name) for name in log.amount]),
        **({"km_order": labels.key(steps, log.order)} if log.order else {}),
        **{alias: sql.cell(name) for name, alias in carried.items()},
    }
    return steps.select(table, [value.as_(name) for name, value in columns.items()])


def _is_steady(sql: Trees, name: str, cell: exp.Column) -> exp.Expr:
    """A column that is clustered on must be the same on all of a customer's lines."""
    return sql(
        "CASE WHEN km_customer IS NULL OR MIN(x) = MAX(x) THEN 1 "
        "ELSE stop(start || MIN(km_customer)) END = 1",
        x=sql("COALESCE(as_text(x), '')", x=cell),
        start=f"keenmeans: {name} changes between the lines of customer ",
    )
