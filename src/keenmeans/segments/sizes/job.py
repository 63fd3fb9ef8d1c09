"""From a table of body measurements to size charts."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments.base_model import VERSION, Segment
from keenmeans.segments.blocks import block_of, frame_of
from keenmeans.segments.columns import Column, read_column
from keenmeans.segments.fitting import Progress
from keenmeans.segments.job import Names, names_in
from keenmeans.segments.profiles import Members, Spread, profile
from keenmeans.segments.roles import Wishes, choose_columns
from keenmeans.segments.sizes.bands import plausible_range, round_step
from keenmeans.segments.sizes.cutting import MOST_BANDS, Cutter, Target
from keenmeans.segments.sizes.model import FORMAT, Chart, SizeModel, place_people, rows_of
from keenmeans.segments.sizes.result import Group, SizeChart
from keenmeans.segments.sources.opening import load_table
from keenmeans.segments.sources.source import InMemory
from keenmeans.tables.options import reading_from
from keenmeans.tables.sampling import some_of
from keenmeans.tables.table import Table

_USUAL_SIZES = ("S", "M", "L")
_SAMPLED_PEOPLE = 100_000
_COMPARED = (3, 4, 5)
_MOST_SIZES, _MOST_GROUPS = 20, 12


def size_chart(
    table: Any,
    columns: Names,
    *,
    sizes: Names = None,
    by: str | None = None,
    fit: str | None = None,
    tolerance: float | None = None,
    progress: Progress = lambda stage: None,
    **reading: Any,
) -> SizeChart:
    """Turn body measurements into ordered sizes, with a lookup grid.

    Args:
        table: One row a person; anything that `keenmeans.segment` takes.
        columns: One to three measurements by which a size is looked up.
        sizes: Their names, from the smallest to the largest. Default: S, M and L.
        by: Make a chart for each value of this column, such as sex.
        fit: The measurement that the garment must fit. It sets the weights of `columns`.
        tolerance: How far from a size's median that measurement may be, in its own units.
            Default: about half its standard deviation.
        progress: Called with a few words as each stage begins.
        **reading: As in `keenmeans.segment`.

    Raises:
        InputError: The table or an option is at fault; the message names the cause.
    """
    names = names_in(sizes) or list(_USUAL_SIZES)
    _check(names_in(columns), names, fit, tolerance)
    options = {"columns": names_in(columns), "sizes": names_in(sizes) or None, "by": by}
    options |= {"fit": fit, "tolerance": tolerance, **reading}  # type: ignore[dict-item]

    progress("Reading the table")
    rows = load_table(table, reading_from(reading))
    used = [
        _measurement(rows, name) for name in dict.fromkeys(map(rows.name_of, names_in(columns)))
    ]
    fitted = None if fit is None else _measurement(rows, rows.name_of(str(fit)))
    grouping = None if by is None else _grouping(rows, rows.name_of(str(by)), used)
    everything = _with_other_measurements(rows, [*used, *filter(None, [fitted])], grouping)

    progress("Cutting the sizes")
    sources, groups, faults = frame_of([column.values for column in used]), [], []
    for label in sorted(grouping.levels, key=str.lower) if grouping else [None]:
        members = rows_of(label, grouping, sources)
        people = {each.name: each.values.gather(members) for each in everything}
        try:
            groups.append(_group(label, people, len(used), names, fitted, tolerance))
        except InputError as error:
            whom = "" if label is None else f" for one group of {len(members):,}"
            faults.append(f"There is no chart{whom}: {error}.")
    if not groups:
        raise InputError(faults[0])
    charts = tuple(group.chart for group in groups)
    model = SizeModel(FORMAT, VERSION, grouping.name if grouping else None, charts)
    return SizeChart(
        model=model,
        source=InMemory(rows),
        added=model.place([*used, *filter(None, [grouping])]),
        options={name: each for name, each in options.items() if each is not None},
        groups=groups,
        faults=faults,
    )


def _check(columns: list[str], sizes: list[str], fit: str | None, tolerance: object) -> None:
    if len(columns) not in MOST_BANDS:
        raise InputError(
            f"A size is looked up by 1 to {max(MOST_BANDS)} measurements, and --columns names "
            f"{len(columns)}. The chart gives percentiles of the others by itself."
        )
    if not 2 <= len(set(sizes)) == len(sizes) <= _MOST_SIZES or not all(sizes):
        raise InputError(f"--sizes needs 2 to {_MOST_SIZES} different names, such as S,M,L.")
    if tolerance is not None and fit is None:
        raise InputError("--tolerance needs --fit, the measurement that it applies to.")
    if tolerance is not None and not (
        isinstance(tolerance, Real) and 0 < float(tolerance) < math.inf
    ):
        raise InputError(f"--tolerance must be a positive number, not {tolerance!r}.")


def _measurement(table: Table, name: str) -> Column:
    column = read_column(table, name, "number", "Correct or remove such rows.")
    if 2 * (column.values > 0).sum() <= column.values.count():
        raise InputError(f"Column {name!r} is not a measurement: it has too few positive numbers.")
    return column


def _grouping(table: Table, name: str, used: Sequence[Column]) -> Column:
    column = read_column(table, name, "category")
    if any(each.name == name for each in used):
        raise InputError(f"Column {name!r} is named in --columns, and also in --by.")
    if not 0 < len(column.levels) <= _MOST_GROUPS:
        raise InputError(
            f"--by makes a chart for each of 1 to {_MOST_GROUPS} groups, and {name!r} has "
            f"{len(column.levels):,} different values."
        )
    return column


def _with_other_measurements(table: Table, named: list[Column], by: Column | None) -> list[Column]:
    by_name = {column.name: column for column in named}
    roles = choose_columns(table, Wishes(list(by_name), treat=dict.fromkeys(by_name, "number")))
    others = [c for c in roles.described if c.kind == "number" and not (by and c.name == by.name)]
    return [*by_name.values(), *others]


def _group(
    label: str | None,
    people: dict[str, pl.Series],
    n_used: int,
    names: list[str],
    fit: Column | None,
    tolerance: float | None,
) -> Group:
    """`people` starts with the `n_used` measurements of the grid."""
    used, k = list(people)[:n_used], len(names)
    sources = frame_of([people[name] for name in used])
    chosen = some_of(np.arange(sources.height), _SAMPLED_PEOPLE, np.random.default_rng(0))
    needed = list(dict.fromkeys([*used, *([fit.name] if fit else [])]))
    sample = dict(
        zip(needed, block_of(frame_of([people[n] for n in needed])[chosen]).T, strict=True)
    )
    if len(chosen) < k or not all((values > 0).any() for values in sample.values()):
        raise InputError(f"too few people have the measurements for {k} sizes")
    targets = {name: _target(sample[name], tolerance) for name in ([fit.name] if fit else used)}
    cutter = Cutter(
        {name: sample[name] for name in used}, targets[fit.name].values if fit else None
    )
    if (cut := cutter.cut(k)) is None:
        raise InputError(f"the measurements differ too little for {k} sizes")

    placed = place_people(sources, cutter.features, cut[0])
    members = Members(placed["segment"].set(placed["suspect"], None), k)
    columns = [Column(name, "number", values) for name, values in people.items()]
    spreads = [
        each for each in profile(columns, members, Group.PERCENTILES) if isinstance(each, Spread)
    ]
    counts = np.bincount(placed["segment"].to_numpy(), minlength=k).tolist()
    segments = tuple(
        Segment(name, count, tuple(centre), {s.column: float(s.means[j]) for s in spreads[:n_used]})
        for j, (name, count, centre) in enumerate(zip(names, counts, cut[0].tolist(), strict=True))
    )
    return Group(
        Chart(label, cutter.features, segments),
        spreads,
        {count: cutter.coverage(count, [*targets.values()]) for count in sorted({*_COMPARED, k})},
        {name: target.tolerance for name, target in targets.items()},
        {flag: int(placed[flag].sum()) for flag in ("between_sizes", "out_of_range", "suspect")},
        is_sampled=members.is_sampled,
    )


def _target(values: np.ndarray, tolerance: float | None) -> Target:
    low, high = plausible_range(values)
    values = np.where((low <= values) & (values <= high), values, np.nan)
    return Target(values, float(tolerance or round_step(0.4 * (float(np.nanstd(values)) or high))))
