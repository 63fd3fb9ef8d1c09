"""The main job: read, prepare, fit, describe and name."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments import preparation
from keenmeans.segments.base_model import VERSION, Segment
from keenmeans.segments.decisions import explain
from keenmeans.segments.features import Feature, sources_of
from keenmeans.segments.fitting import Fitted, Progress, fit_segments
from keenmeans.segments.model import FORMAT, Fit, Model
from keenmeans.segments.naming import name_segments
from keenmeans.segments.ordering import in_order, value_column
from keenmeans.segments.orders.recognising import LogColumns, recognise
from keenmeans.segments.orders.roll_up import MEASURES, Day, RolledUp, roll_up
from keenmeans.segments.placing import place_rows, with_names
from keenmeans.segments.profiles import Members, feature_means, profile
from keenmeans.segments.result import Segmentation
from keenmeans.segments.roles import Treatment, Wishes, choose_columns
from keenmeans.segments.traits import contrast
from keenmeans.tables.options import Reading
from keenmeans.tables.reading import read_table
from keenmeans.tables.table import Table

Names = str | Iterable[str] | None


def segment(
    table: Any,
    k: int | None = None,
    *,
    seed: int = 0,
    columns: Names = None,
    exclude: Names = None,
    id: str | None = None,
    treat: Mapping[str, Treatment] | None = None,
    weight: Mapping[str, float] | None = None,
    scale: preparation.Scale = "auto",
    value: str | None = None,
    customer: str | None = None,
    date: str | None = None,
    amount: str | None = None,
    order: str | None = None,
    as_of: Day | None = None,
    as_is: bool = False,
    progress: Progress = lambda stage: None,
    **reading: Any,
) -> Segmentation:
    """Split a table of customers, or an order log, into named segments.

    Args:
        table: A path; a pandas, Polars or Arrow table; a dict of columns; or an array of shape
            (rows, columns).
        k: The number of segments. By default it is chosen, from 2 to 10.
        seed: The same seed and table always give the same result.
        columns: Cluster on these alone. By default, on every column of quantities;
            `result.model.left_out` lists the rest, with reasons.
        exclude: Columns to carry to the output but not cluster on.
        id: The column that identifies a customer, if its name does not show that.
        treat: What some columns are: "number", "category" or "date". "log" is a number that is
            always compressed, and "plain" one that is never compressed or capped.
        weight: A factor for some columns, applied after scaling.
        scale: "standard" gives each column mean 0 and standard deviation 1. "auto" first
            compresses skew and caps outliers. "none" keeps the table's units.
        value: The column whose total is shared among the segments, such as revenue.
        customer: In an order log, the column that says who ordered.
        date: The column that says when.
        amount: The column that says for how much, or a product such as "quantity*price".
        order: The order number, where an order has several lines.
        as_of: The day up to which orders count. By default, the last in the log.
        as_is: Segment the rows themselves, even if they look like an order log.
        progress: Called with a few words as each stage or round begins.
        **reading: `sheet`, `encoding`, `separator`, `decimal`, `dates` and `header`, for a file
            that is ambiguous.

    Raises:
        InputError: The table or an option is at fault; the message names the cause.
    """
    k = None if k is None else whole_number("k", k, least=1)
    seed = whole_number("The seed", seed, least=0)
    weights = {str(name): factor for name, factor in (weight or {}).items()}
    preparation.check_options(scale, weights)
    treatments = {str(name): kind for name, kind in (treat or {}).items()}
    wishes = Wishes(names_in(columns), names_in(exclude), _name(id), treatments)
    named = LogColumns(*map(_name, (customer, date, amount, order)))
    options = {
        "k": k, "seed": seed, **vars(wishes), "weight": weights, "value": value, **vars(named),
        "scale": None if scale == "auto" else scale, "as_of": as_of, "as_is": as_is,
    }  # fmt: skip
    options = {name: each for name, each in options.items() if each}
    options |= {name: each for name, each in reading.items() if each is not None}

    progress("Reading the table")
    rows = _customers(read_table(table, Reading(**reading)), named, wishes.id, as_of, as_is)
    log = rows.log if isinstance(rows, RolledUp) else None

    progress(f"Preparing {rows.cells.height:,} rows")
    wishes = wishes.spelled_as_in(rows)
    used, described, left_out = choose_columns(rows, wishes, MEASURES if log else ())
    value = rows.name_of(str(value)) if value is not None else None
    worth = value_column([c for c in used if log and not value] or [*used, *described], value)
    weights = {rows.name_of(name): factor for name, factor in weights.items()}
    features = preparation.learn_features(used, scale, weights, wishes.treat)
    sources = sources_of(used, features)
    fitted = _numbered(fit_segments(sources, features, k, seed, progress), features, worth)

    progress("Describing the segments")
    # Placed afresh, as `assign` would: the new order can turn a tie the other way.
    placed = place_rows(sources, features, fitted.centres)
    members = Members(placed["segment"], len(fitted.centres))
    if not members.sizes.all():
        raise InputError(
            f"k is {members.k}, but the table has only {np.count_nonzero(members.sizes)} distinct "
            "rows in the columns clustered on."
        )
    profiles = profile([*used, *described], members)
    means = feature_means(features, sources, profiles, members)
    contrasts = contrast(features, sources, members, means, are_orders=log is not None)
    segments = _segments(name_segments(contrasts), members.sizes, fitted, features, means)
    outcome = _outcome(placed, fitted, seed)
    model = Model(FORMAT, VERSION, features, tuple(left_out), segments, outcome, log)
    return Segmentation(
        model,
        table=rows,
        added=with_names(placed, model.names),
        sources=sources,
        members=members,
        profiles=profiles,
        contrasts=contrasts,
        decisions=explain(used, features),
        trials=fitted.trials,
        value=worth,
        options=options,
    )


def _customers(
    table: Table, named: LogColumns, id_column: str | None, as_of: Day | None, as_is: bool
) -> Table:
    if table.cells.height == 0:
        raise InputError("The table has no rows.")
    if as_is and named != LogColumns():
        raise InputError("--as-is cannot go with --customer, --date, --amount or --order.")
    log = None if as_is else recognise(table, named, id_column)
    if log is None and as_of is not None:
        raise InputError("--as-of is for an order log: name its --customer, --date and --amount.")
    return roll_up(table, log.pinned_to(as_of)) if log else table


def _numbered(fitted: Fitted, features: Sequence[Feature], value: str | None) -> Fitted:
    order = in_order(fitted.centres, [feature.label for feature in features], value)
    evidence = fitted.evidence._replace(stability=fitted.evidence.stability[order])
    return fitted._replace(centres=np.ascontiguousarray(fitted.centres[order]), evidence=evidence)


def _segments(
    names: list[str],
    sizes: np.ndarray,
    fitted: Fitted,
    features: Sequence[Feature],
    means: np.ndarray,
) -> tuple[Segment, ...]:
    return tuple(
        Segment(
            name,
            int(sizes[number]),
            tuple(fitted.centres[number].tolist()),
            {each.label: _known(mean) for each, mean in zip(features, means[number], strict=True)},
            _known(fitted.evidence.stability[number]),
        )
        for number, name in enumerate(names)
    )


def _outcome(placed: pl.DataFrame, fitted: Fitted, seed: int) -> Fit:
    distances = placed["distance"].drop_nulls().to_numpy()
    inertia = float(f"{np.square(distances).sum():.14g}")  # without the noise of the square roots
    structure = fitted.evidence.structure
    return Fit(len(distances), inertia, seed, fitted.rounds, fitted.converged, structure)


def _known(figure: float) -> float | None:
    return None if np.isnan(figure) else float(figure)


def whole_number(subject: str, value: object, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{subject} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def names_in(names: Names) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _name(name: object) -> str | None:
    return None if name is None else str(name)
