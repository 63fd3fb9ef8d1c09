"""From an order log to each customer's recency, frequency and spend."""

import datetime
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, cast

import msgspec
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments.last_day import last_usual_day
from keenmeans.tables import values
from keenmeans.tables.table import Table, side_by_side
from keenmeans.threads import map_on_threads

Day = datetime.date | str

MEASURES = ("recency", "frequency", "spend")
_GLANCE = 10_000  # lines


class OrderLog(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The columns of a log. A line's amount is the product of those in `amount`."""

    customer: str
    date: str
    amount: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    order: str | None
    as_of: datetime.date | None = None
    is_pinned: bool = False  # by the user; otherwise a later log moves `as_of` to its last day

    @property
    def columns(self) -> list[str]:
        return [self.customer, self.date, *self.amount, *([self.order] if self.order else [])]

    def pinned_to(self, day: Day | None) -> "OrderLog":
        if day is None:
            return self
        try:
            as_of = datetime.datetime.fromisoformat(str(day)).date()
        except ValueError:
            raise InputError(f"--as-of takes a date like 2024-12-31, not {day!r}.") from None
        return msgspec.structs.replace(self, as_of=as_of, is_pinned=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class RolledUp(Table):
    """One row a customer. It goes back to the user in the form in which the lines came."""

    lines: Table
    log: OrderLog  # with the day that was used

    @property
    def saved_suffix(self) -> str:  # type: ignore[override]
        return self.lines.saved_suffix

    def _own_place(self, row: int) -> str:
        return f"customer {self.cells[row, 0]}"

    def native_with(self, added: pl.DataFrame) -> Any:
        return self.as_native(self.cells_with(added))

    def as_native(self, frame: pl.DataFrame) -> Any:
        return self.lines.as_native(frame)


def roll_up(table: Table, log: OrderLog) -> RolledUp:
    """A return counts against spend, but is neither an order nor a visit."""
    lines = _read_lines(table, log)
    days = [day for day in (log.as_of, cast(datetime.date, lines["day"].max())) if day]
    if not days:
        raise InputError(f"Column {log.date!r} holds no dates.")
    if not log.is_pinned:
        log = msgspec.structs.replace(log, as_of=max(days))
        if (usual := last_usual_day(lines["day"])) is not None:
            advice = "Correct such dates, or say with --as-of up to which day orders count."
            is_stray = lines["day"].to_physical() > usual
            table.refuse(log.date, is_stray, "which is long after the other dates", advice)

    is_late = (pl.col("day") > log.as_of).fill_null(False)
    counted = lines.filter(pl.col("customer").is_not_null() & ~is_late)
    if counted.is_empty() and not lines.is_empty():
        raise InputError(
            f"No line has a customer in {log.customer!r} and a date up to {log.as_of}."
        )
    customers = _by_customer(counted)
    measures = customers.select(
        (pl.lit(log.as_of) - pl.col("recency")).dt.total_days().alias("recency"),
        "frequency",
        # Sums of cents are not exact, and a full refund should leave 0.
        pl.col("spend").round_sig_figs(12) * (pl.col("spend").abs() > 1e-9 * _typical(counted)),
    )
    carried = pl.DataFrame({n: table.column(n) for n in _traits(table, log, counted)})
    return RolledUp(
        side_by_side(carried[customers["line"]], measures),
        table.path,
        notes=(*table.notes, *_account(log, lines, counted, customers.height)),
        reading=table.reading,
        separator=table.separator,
        lines=table,
        log=log,
    )


def _read_lines(table: Table, log: OrderLog) -> pl.DataFrame:
    advice = "Correct or remove such lines."

    def amounts() -> pl.Series:
        factors = [values.numbers(table, name, advice).cast(pl.Float64) for name in log.amount]
        return math.prod(factors[1:], start=factors[0])

    readers: dict[str, Callable[[], pl.Series]] = {
        "amount": amounts,
        "customer": partial(values.keys, table, log.customer),
        "day": partial(values.dates, table, log.date, advice),
        **({"order": partial(values.keys, table, log.order)} if log.order else {}),
    }
    columns = map_on_threads(operator.call, list(readers.values()), pl.thread_pool_size())
    return pl.DataFrame(dict(zip(readers, columns, strict=True))).with_row_index("line")


def _by_customer(lines: pl.DataFrame) -> pl.DataFrame:
    """In the order of their first lines."""
    is_sale, order = (pl.col("amount") >= 0).fill_null(True), pl.col("order")
    marks = {"day": pl.when(is_sale).then("day"), "is_order": is_sale}
    frequency = pl.col("is_order").sum().cast(pl.Int64)
    if "order" in lines:  # A line without an order number is an order of its own.
        marks |= {"order": pl.when(is_sale).then(order), "is_order": is_sale & order.is_null()}
        frequency += order.n_unique() - order.null_count().clip(0, 1)
    by_customer = lines.with_columns(**marks).group_by("customer", maintain_order=True)
    return by_customer.agg(
        pl.col("line").first(),
        recency=pl.col("day").max(),
        frequency=frequency,
        spend=pl.col("amount").sum(),
    )


def _typical(lines: pl.DataFrame) -> float:
    return cast(float, lines["amount"].head(_GLANCE).abs().median() or 0)


def _traits(table: Table, log: OrderLog, lines: pl.DataFrame) -> list[str]:
    """The customer column, and those that never change for a customer, such as a name or region."""
    of_orders = set(map(table.name_of, log.columns))
    others = [name for name in table.cells.columns if name not in of_orders]
    # The first lines rule most columns out, which often spares the pass over them all.
    steady = _steady(table, _steady(table, others, lines.head(10 * _GLANCE)), lines)
    return [table.name_of(log.customer), *steady]


def _steady(table: Table, names: list[str], lines: pl.DataFrame) -> list[str]:
    if not names:
        return []
    firsts = lines.select("line", first=pl.col("line").first().over("customer"))
    later, first = firsts.filter(pl.col("line") != pl.col("first"))
    columns = zip(names, map(table.column, names), strict=True)
    return [name for name, cells in columns if cells.gather(later).equals(cells.gather(first))]


def _account(log: OrderLog, lines: pl.DataFrame, counted: pl.DataFrame, height: int) -> list[str]:
    """What became of every line."""
    orders = f"distinct {log.order!r}" if log.order else "lines"
    notes = [
        f"This is an order log: its {lines.height:,} lines were rolled up to {height:,} customers "
        f"by {log.customer!r}. Recency is the days from the last {log.date!r} to {log.as_of}, "
        f"frequency counts {orders}, and spend is the sum of {' * '.join(map(repr, log.amount))}."
    ]
    named = lines.filter(pl.col("customer").is_not_null())
    for subset, what in [
        (lines.filter(pl.col("customer").is_null()), "have no customer, and were left out"),
        (named.filter(pl.col("day") > log.as_of), f"are after {log.as_of}, and were left out"),
        (counted.filter(pl.col("amount") < 0), "are returns: they lower spend, and are not orders"),
        (counted.filter(pl.col("day").is_null()), "have no date, and do not count for recency"),
    ]:
        if subset.height:
            notes.append(f"{subset.height:,} line(s), worth {subset['amount'].sum():,.2f}, {what}.")
    if blank := counted["amount"].null_count():
        notes.append(f"{blank:,} line(s) have no amount, and add nothing to spend.")
    return notes
