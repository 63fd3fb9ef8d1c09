"""The whole query: what it reads, and the columns that it returns."""

from collections.abc import Sequence

from sqlglot import ErrorLevel, exp

from keenmeans.errors import InputError
from keenmeans.export.sql.dialects import dialect_named
from keenmeans.export.sql.orders import CUSTOMERS, rolled_up
from keenmeans.export.sql.placing import segment_of, size_of
from keenmeans.export.sql.steps import Steps, set_common_tables
from keenmeans.export.sql.trees import Trees
from keenmeans.segments.base_model import BaseModel
from keenmeans.segments.model import Model
from keenmeans.segments.orders.roll_up import MEASURES, Day
from keenmeans.segments.sizes.model import SizeModel
from keenmeans.tables.options import DateOrder, Reading
from keenmeans.tables.table import renamings

# PostgreSQL takes 1,664 columns, and DuckDB needs many seconds to plan a query of this size.
MOST_FEATURES, MOST_SEGMENTS, MOST_TERMS = 300, 100, 10_000
_ADDED = ("segment", "segment_name")


def to_sql(
    model: BaseModel,
    table: str,
    dialect: str = "duckdb",
    *,
    as_of: Day | None = None,
    as_is: bool = False,
    dates: DateOrder | None = None,
) -> str:
    assert isinstance(model, Model | SizeModel)
    sql = Trees(dialect_named(dialect))
    steps, source, order = Steps(sql), sql.table(str(table)), Reading(dates=dates).dates
    log = None if as_is or isinstance(model, SizeModel) else model.order_log
    if as_of is not None and not log:
        raise InputError("--as-of is for an order log, and a model that was fitted to one.")
    if isinstance(model, SizeModel):
        segment, known = size_of(steps, model), model.columns
    else:
        _check_size(len(model.features), len(model.segments))
        segment = segment_of(steps, model, order)
        known = [*(each.column for each in model.left_out), *model.columns]

    def added(number: exp.Column) -> list[exp.Expr]:
        names = sql.case((sql.value(n), name) for n, name in enumerate(model.names))
        names.set("this", number.copy())
        return [number.as_(_ADDED[0]), exp.Alias(this=names, alias=exp.to_identifier(_ADDED[1]))]

    if log:
        traits = [name for name in model.columns if name not in (*MEASURES, log.customer)]
        columns = _listed(sql, [log.customer, *traits, *MEASURES])
        query = steps.select(exp.to_table(CUSTOMERS), [*columns, *added(segment)])
        customers = rolled_up(sql, source, log.pinned_to(as_of), traits, order)
        set_common_tables(query, [*customers, *query.ctes])
    elif _clashes(sql, known):
        query = steps.select(source, [*_listed(sql, known), *added(segment)])
    else:
        query = steps.select_all(source, segment, added)
    return query.sql(
        sql.dialect.name,
        copy=False,
        pretty=True,
        max_text_width=100,
        unsupported_level=ErrorLevel.RAISE,
    )


def _clashes(sql: Trees, names: Sequence[str]) -> list[str]:
    """Beside one of these, a query on the result could read the table's `segment` for ours."""
    return [n for n in names if (n if sql.dialect.tells_case_in_names else n.lower()) in _ADDED]


def _listed(sql: Trees, names: Sequence[str]) -> list[exp.Expr]:
    renamed = renamings(names, _clashes(sql, names))
    return [
        sql.cell(name).as_(sql.name(renamed[name])) if name in renamed else sql.cell(name)
        for name in names
    ]


def _check_size(features: int, segments: int) -> None:
    if features > MOST_FEATURES or segments > MOST_SEGMENTS or features * segments > MOST_TERMS:
        raise InputError(
            f"The model has {features:,} features and {segments:,} segments. A query can hold "
            f"{MOST_FEATURES} and {MOST_SEGMENTS}, and {MOST_TERMS:,} of the two multiplied. "
            "Use assign with --query instead."
        )
