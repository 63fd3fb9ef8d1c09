"""What was done to each column that is clustered on, in words."""

from collections.abc import Sequence

from keenmeans.segments.columns import Column
from keenmeans.segments.features import Days, Feature, Number
from keenmeans.segments.words import format_figure


def explain(columns: Sequence[Column], features: Sequence[Feature]) -> dict[str, str]:
    return {
        column.name: "; ".join(_steps(column, [f for f in features if f.column == column.name]))
        for column in columns
    }


def _steps(column: Column, features: list[Feature]) -> list[str]:
    first, weight = features[0], features[0].weight
    if isinstance(first, Number):
        steps = _number_steps(column, first)
    elif column.kind == "flag":
        steps = ["1 for yes and 0 for no"]
    else:
        steps, weight = [f"a yes or no for each of {len(features)} levels"], weight * 2**0.5
        if rare := len(column.levels) - len(features):
            steps.append(f"{rare} rare level(s) count as none of them")
    if round(weight, 12) != 1:
        steps.append(f"weight {weight:g}")
    if blanks := column.values.null_count():
        steps.append(f"{blanks:,} blank, and those rows measured by their other columns")
    return steps


def _number_steps(column: Column, feature: Number) -> list[str]:
    steps = [f"days before {feature.as_of}"] if isinstance(feature, Days) else []
    if feature.log_unit is not None:
        steps.append("skewed, so put on a log scale")
    if feature.low is not None and feature.high is not None:
        values = feature.source(column).cast(float)
        for side, cap, count in [
            ("low", feature.low, (values < feature.low).sum()),
            ("high", feature.high, (values > feature.high).sum()),
        ]:
            if count:
                limit = format_figure(cap, column=column.name)
                steps.append(f"{count:,} very {side}, so capped at {limit}")
    is_scaled = (feature.offset, feature.scale) != (0, 1)
    return [*steps, "standardised" if is_scaled else "in its own units"]
