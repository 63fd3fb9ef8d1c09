"""What was done to each column that is clustered on, in words."""

from collections.abc import Sequence

from keenmeans.segments.census import Census
from keenmeans.segments.columns import Column
from keenmeans.segments.features import Days, Feature, Number
from keenmeans.segments.words import format_figure


def explain(
    columns: Sequence[Column], features: Sequence[Feature], census: Census
) -> dict[str, str]:
    return {
        each.name: "; ".join(_steps(each, [f for f in features if f.column == each.name], census))
        for each in columns
    }


def _steps(column: Column, features: list[Feature], census: Census) -> list[str]:
    first, weight = features[0], features[0].weight
    if isinstance(first, Number):
        steps = _number_steps(column, first, census)
    elif column.kind == "flag":
        steps = ["1 for yes and 0 for no"]
    else:
        steps, weight = [f"a yes or no for each of {len(features)} levels"], weight * 2**0.5
        if (rare := len(column.levels) - len(features)) > 0:
            steps.append(f"{rare} rare level(s) count as none of them")
    if round(weight, 12) != 1:
        steps.append(f"weight {weight:g}")
    counts = census.tallies[column.name]
    known = counts if column.kind == "category" else counts[:, 1]
    if blanks := int(census.sizes.sum() - known.sum()):
        steps.append(f"{blanks:,} blank, and those rows measured by their other columns")
    return steps


def _number_steps(column: Column, feature: Number, census: Census) -> list[str]:
    steps = [f"days before {feature.as_of}"] if isinstance(feature, Days) else []
    if feature.log_unit is not None:
        steps.append("skewed, so put on a log scale")
    for side, cap in [("low", feature.low), ("high", feature.high)]:
        if cap is not None and (count := census.capped[column.name, side]):
            limit = format_figure(cap, column=column.name)
            steps.append(f"{count:,} very {side}, so capped at {limit}")
    is_scaled = (feature.offset, feature.scale) != (0, 1)
    return [*steps, "standardised" if is_scaled else "in its own units"]
