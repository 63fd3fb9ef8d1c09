"""The main job: read, prepare, fit, describe and name."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from keenmeans.backends.memory import MemoryRows
from keenmeans.core.fit import fit
from keenmeans.core.plan import Plan
from keenmeans.errors import InputError
from keenmeans.segments import preparation
from keenmeans.segments.columns import place_rows, with_names
from keenmeans.segments.model import FORMAT, VERSION, Fit, Model, Segment
from keenmeans.segments.naming import name_segments
from keenmeans.segments.profiles import Profiles, in_order, profile
from keenmeans.segments.result import Segmentation
from keenmeans.segments.roles import choose_columns
from keenmeans.segments.stray_rows import refuse_missing_header, refuse_totals
from keenmeans.tables.csv_table import CsvTable
from keenmeans.tables.reading import read_table

Progress = Callable[[str], object]


def segment(
    table: Any,
    k: int,
    *,
    seed: int = 0,
    columns: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] | None = None,
    id: str | None = None,
    weight: Mapping[str, float] | None = None,
    scale: preparation.Scale = "auto",
    progress: Progress = lambda stage: None,
) -> Segmentation:
    """Split the rows of a table into `k` named segments.

    Args:
        table: A CSV or Parquet path; a pandas, Polars or Arrow table; a dict of columns; or
            an array of shape (rows, columns).
        k: The number of segments.
        seed: The same seed and table always give the same result.
        columns: Cluster on these alone. By default, on every numeric column that is neither
            an ID nor constant; `result.model.left_out` lists the rest, with reasons.
        exclude: Columns to carry to the output but not cluster on.
        id: The column that identifies a customer, if its name does not show that.
        weight: A factor for some columns, applied after scaling.
        scale: "auto" and "standard" give each column mean 0 and standard deviation 1;
            "none" keeps the table's units.
        progress: Called with a few words as each stage or round begins.

    Raises:
        InputError: The table or an option is at fault; the message names the cause.
    """
    k, seed = _whole_number("k", k, least=1), _whole_number("The seed", seed, least=0)
    weights = {str(name): factor for name, factor in (weight or {}).items()}
    preparation.check_options(scale, weights)

    progress("Reading the table")
    rows = read_table(table)
    height = rows.cells.height
    if height == 0:
        raise InputError("The table has no rows.")
    if k > height:
        raise InputError(f"k is {k}, but the table has only {height:,} row(s).")
    chosen = _names(columns)
    used, left_out = choose_columns(rows, chosen, _names(exclude), None if id is None else str(id))
    if isinstance(rows, CsvTable) and not chosen:
        refuse_missing_header(used)
    if rows.path:
        refuse_totals(rows, used)

    progress(f"Scaling {height:,} rows")
    names = [column.name for column in used]
    moments = preparation.measure(used)
    features = preparation.choose_features(names, moments, scale, weights)
    centres, outcome = _find_centres(preparation.prepare(used, features), names, k, seed, progress)

    progress("Describing the segments")
    # Placed afresh, as `assign` would: the new order can turn a tie the other way.
    placed = place_rows(used, features, centres)
    segments = _describe(profile(used, placed["segment"].to_numpy(), moments), centres)
    model = Model(FORMAT, VERSION, features, tuple(left_out), segments, outcome)
    return Segmentation(model, table=rows, added=with_names(placed, model.names))


def _find_centres(
    prepared: np.ndarray, columns: list[str], k: int, seed: int, progress: Progress
) -> tuple[np.ndarray, Fit]:
    progress(f"Finding {k} segments")
    solution = fit(
        MemoryRows(prepared, n_clusters=k),
        Plan(n_clusters=k),
        np.random.default_rng(seed),
        on_round=lambda done: progress(f"Round {done.number}: {done.moved:,} rows moved"),
    )
    if (distinct := np.count_nonzero(solution.sizes)) < k:
        raise InputError(
            f"k is {k}, but the table has only {distinct} distinct rows "
            "in the columns clustered on."
        )
    outcome = Fit(
        len(prepared), float(solution.inertia), seed, int(solution.rounds), bool(solution.converged)
    )
    return in_order(solution.centres, solution.sizes, columns), outcome


def _describe(profiles: Profiles, centres: np.ndarray) -> tuple[Segment, ...]:
    figures = (profiles.sizes.tolist(), centres.tolist(), profiles.means.tolist())
    return tuple(
        Segment(name, size, tuple(centre), dict(zip(profiles.columns, means, strict=True)))
        for name, size, centre, means in zip(name_segments(profiles), *figures, strict=True)
    )


def _whole_number(subject: str, value: object, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{subject} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def _names(names: str | Iterable[str] | None) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str) else [str(name) for name in names]
