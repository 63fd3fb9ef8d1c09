"""From a row's cells to its segment, by the same sums in the same order as `assign`."""

from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from keenmeans.export.sql import cells, labels
from keenmeans.export.sql.steps import Step, Steps
from keenmeans.export.sql.trees import bracketed, joined
from keenmeans.segments.base_model import Segment
from keenmeans.segments.features import Days, Feature, Level, Number
from keenmeans.segments.model import Model
from keenmeans.segments.sizes.bands import Bands
from keenmeans.segments.sizes.model import SizeModel
from keenmeans.tables.options import DateOrder

_TERMS_A_TURN = 25  # DuckDB's time to plan a sum grows far faster than its length.


def segment_of(steps: Steps, model: Model, order: DateOrder | None) -> exp.Column:
    """A row that is blank in every column has no segment."""
    values = _read(steps, model.features, order)
    is_blank = joined(exp.And, [steps.sql("x IS NULL", x=value) for value in values.values()])
    nearest = _nearest(steps, model.features, model.segments, values, "")
    segment = steps.sql.case([(is_blank, exp.null()), *nearest[:-1]], nearest[-1][1])
    return steps.add(Step.nearest, "segment", segment)


def size_of(steps: Steps, model: SizeModel) -> exp.Column:
    """Someone with a blank, or in a group that has no chart, has no size."""
    sql, values = steps.sql, _read(steps, model.charts[0].features, None)
    has_blank = joined(exp.Or, [sql("x IS NULL", x=value) for value in values.values()])
    sizes = []
    for chart in model.charts:
        nearest = _nearest(steps, chart.features, chart.segments, values, chart.group or "")
        sizes.append(sql.case(nearest[:-1], nearest[-1][1]))
    if model.by is None:
        return steps.add(Step.nearest, "segment", sql.case([(has_blank, exp.null())], sizes[0]))
    groups = [str(chart.group) for chart in model.charts]
    label = labels.category(steps, model.by, groups)
    by_group = zip((labels.is_level(steps, label, group) for group in groups), sizes, strict=True)
    return steps.add(Step.nearest, "segment", sql.case([(has_blank, exp.null()), *by_group]))


def _read(
    steps: Steps, features: Sequence[Feature], order: DateOrder | None
) -> dict[str, exp.Column]:
    def read(feature: Feature) -> exp.Column:
        column = feature.column
        if isinstance(feature, Level):
            levels = [f.level for f in features if isinstance(f, Level) and f.column == column]
            return labels.category(steps, column, levels)
        if isinstance(feature, Days):
            return cells.days_before(steps, column, feature.as_of, order)
        return (cells.number if isinstance(feature, Number) else labels.flag)(steps, column)

    return {name: read(feature) for name, feature in {f.column: f for f in features}.items()}


def _prepared(steps: Steps, feature: Feature, value: exp.Column) -> exp.Expr:
    sql = steps.sql

    def at(point: float) -> float:
        return float(feature.prepared(np.array([point]))[0])

    if isinstance(feature, Bands):
        ends = [sql("x < edge", x=value, edge=edge) for edge in feature.thresholds[1:-1]]
        ends.append(sql("x IS NOT NULL", x=value))
        choice = sql.case(zip(ends, map(at, feature.middles), strict=True))
    elif isinstance(feature, Level):
        is_level = labels.is_level(steps, value, feature.level)
        choice = sql.case([(is_level, at(1.0)), (sql("x IS NOT NULL", x=value), 0)])
    elif isinstance(feature, Number):
        caps = [("x < cap", feature.low), ("x > cap", feature.high)]
        capped = [(sql(test, x=value, cap=cap), at(cap)) for test, cap in caps if cap is not None]
        return sql.case(capped, _scaled(steps, feature, value))
    else:
        return sql("CAST(x AS DOUBLE) * weight", x=value, weight=float(feature.weight))
    # PostgreSQL would take a choice among constants for an exact decimal.
    return sql("CAST(x AS DOUBLE)", x=choice)


def _scaled(steps: Steps, feature: Number, value: exp.Expr) -> exp.Expr:
    sql = steps.sql
    if isinstance(feature, Days):
        value = sql("CAST(x AS DOUBLE)", x=value)
    if feature.log_unit is not None:
        value = sql("SIGN(x) * LN(1 + ABS(x) * rate)", x=value, rate=1 / feature.log_unit)
    shifted = _minus(steps, value.copy(), feature.offset)
    return exp.Mul(this=shifted, expression=sql.value(feature.weight / feature.scale))


def _nearest(
    steps: Steps,
    features: Sequence[Feature],
    segments: Sequence[Segment],
    values: dict[str, exp.Column],
    group: str,
) -> list[tuple[exp.Expr, int]]:
    """For each centre, whether none after it is nearer. The first that passes is the nearest."""
    point = [
        steps.add(Step.prepared, f"x {group} {f.label}", _prepared(steps, f, values[f.column])).name
        for f in features
    ]

    def square(name: str, coordinate: float) -> exp.Expr:
        # A product is rounded the same way everywhere, and POWER is not.
        left, right = (_minus(steps, _reference(name), coordinate) for _ in range(2))
        product = exp.Mul(this=left, expression=right)
        return exp.Coalesce(this=product, expressions=[exp.Literal.number(0)])

    def distance(number: int) -> str:
        squares = list(map(square, point, segments[number].centre))
        so_far: list[exp.Column] = []
        for turn, start in enumerate(range(0, len(squares), _TERMS_A_TURN)):
            total = steps.sql.total([*so_far, *squares[start : start + _TERMS_A_TURN]])
            so_far = [steps.add(Step.distances, f"{group} d{number}", total, turn)]
        return so_far[0].name

    names = list(map(distance, range(len(segments))))

    def is_nearest(number: int) -> exp.Expr:
        tests = [
            exp.LTE(this=_reference(names[number]), expression=_reference(other))
            for other in names[number + 1 :]
        ]
        return joined(exp.And, tests or [exp.true()])

    return [(is_nearest(number), number) for number in range(len(names))]


def _minus(steps: Steps, value: exp.Expr, amount: float) -> exp.Expr:
    if not amount:
        return value
    operator = exp.Sub if amount > 0 else exp.Add
    return bracketed(operator(this=value, expression=steps.sql.value(abs(float(amount)))))


def _reference(name: str) -> exp.Column:
    return exp.Column(this=exp.Identifier(this=name, quoted=False))
