"""The main job: read, prepare, fit, describe and name."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from keenmeans.errors import InputError
from keenmeans.segments import preparation
from keenmeans.segments.base_model import VERSION, BaseModel, Segment
from keenmeans.segments.customers import customers_in
from keenmeans.segments.decisions import explain
from keenmeans.segments.describing import Description, describe
from keenmeans.segments.features import Feature
from keenmeans.segments.fitting import Fitted, Progress, fit_segments
from keenmeans.segments.model import FORMAT, Fit, Model
from keenmeans.segments.naming import Naming, name_segments
from keenmeans.segments.ordering import in_order, value_column
from keenmeans.segments.orders.recognising import LogColumns
from keenmeans.segments.orders.roll_up import MEASURES, Day, RolledUp
from keenmeans.segments.refit.comparison import Comparison
from keenmeans.segments.refit.previous import Previous
from keenmeans.segments.result import Segmentation
from keenmeans.segments.roles import Treatment, Wishes, choose_columns
from keenmeans.segments.sources.opening import Memory, open_table
from keenmeans.tables.options import reading_from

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
    previous: BaseModel | str | os.PathLike[str] | None = None,
    memory: Memory = None,
    scheduler: str | None = None,
    progress: Progress = lambda stage: None,
    **reading: Any,
) -> Segmentation:
    """Split a table of customers, or an order log, into named segments.

    Args:
        table: The path of a file or of a folder of parts; a pandas, Polars or Arrow table; a dict
            of columns; or an array of shape (rows, columns).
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
        previous: An earlier model, or its path. Its preparation, numbers and names are kept.
        memory: Such as "1GB". A file or folder that needs more is read in parts. By default, half
            of what the process may use.
        scheduler: The address of a Dask scheduler, whose workers then read and write the parts.
        progress: Called with a few words as each stage or round begins.
        **reading: `sheet`, `encoding`, `separator`, `decimal`, `dates` and `header`, for a file
            that is ambiguous. With `query`, a SELECT, the table is a SQLAlchemy URL or engine.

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

    earlier = None if previous is None else Previous.open(previous)
    if earlier:
        earlier.refuse_preparing_anew(options)
        options["previous"] = earlier.file.name if earlier.file else "model.json"
        k = k or len(earlier.centres)

    progress("Reading the table")
    opened = open_table(table, reading_from(reading), memory, scheduler)
    source = customers_in(opened, named, wishes.id, as_of, as_is, earlier)
    log = source.table.log if isinstance(source.table, RolledUp) else None
    log = log or (earlier.model.order_log if earlier else None)

    progress(f"Preparing {source.n_rows:,} rows")
    if earlier:
        id_column, value = earlier.carried(source.sample, wishes.id, value)
        wishes = replace(wishes, id=id_column)
    wishes = wishes.spelled_as_in(source.sample)
    source.sample_exceptions(wishes.columns)
    sample = source.sample
    kept = earlier.model.read_columns(sample) if earlier else []
    used, described, left_out = roles = choose_columns(
        sample, wishes, MEASURES if log else (), kept
    )
    value = sample.name_of(str(value)) if value is not None else None
    worth = value_column([c for c in used if log and not value] or [*used, *described], value)
    if earlier:
        features = earlier.features_for(used)
    else:
        weights = {sample.name_of(name): factor for name, factor in weights.items()}
        features = preparation.learn_features(used, scale, weights, wishes.treat)
        features = features if scale == "none" else preparation.rescaled(features, source)

    start = earlier.centres if earlier else None
    fitted = fit_segments(source, features, k, seed, progress, start)
    comparison = Comparison(earlier, used, features, fitted.centres) if earlier else None
    labels = [feature.label for feature in features]
    fitted = fitted.ordered(
        comparison.order if comparison else in_order(fitted.centres, labels, worth)
    )

    progress("Describing the segments")
    found = describe(source, roles, features, fitted.centres, start, are_orders=log is not None)
    naming, changes = name_segments(found.contrasts), None
    if comparison:
        naming, changes = comparison.conclude(naming, found, source, wishes.id)
    segments = _segments(naming, found, fitted, features)
    outcome = _outcome(found, fitted, seed)
    extras: dict[str, Any] = {"baseline": found.baseline, "id": wishes.id, "value": value}
    return Segmentation(
        model=Model(FORMAT, VERSION, features, tuple(left_out), segments, outcome, log, **extras),
        source=source,
        options=options,
        census=found.census,
        sources=found.sources,
        members=found.members,
        profiles=found.profiles,
        contrasts=found.contrasts,
        decisions=explain(used, features, found.census),
        trials=fitted.trials,
        value=worth,
        changes=changes,
    )


def _segments(
    naming: Naming, found: Description, fitted: Fitted, features: Sequence[Feature]
) -> tuple[Segment, ...]:
    return tuple(
        Segment(
            name,
            int(found.census.sizes[number]),
            tuple(fitted.centres[number].tolist()),
            {f.label: _known(mean) for f, mean in zip(features, found.means[number], strict=True)},
            _known(fitted.evidence.stability[number]),
            naming.traits[number],
        )
        for number, name in enumerate(naming.names)
    )


def _outcome(found: Description, fitted: Fitted, seed: int) -> Fit:
    inertia = float(f"{found.census.inertia:.14g}")  # without the noise of the square roots
    rows, structure = int(found.census.sizes.sum()), fitted.evidence.structure
    return Fit(rows, inertia, seed, fitted.rounds, bool(fitted.converged), structure)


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
