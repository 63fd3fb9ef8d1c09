"""Lloyd's loop on rows in memory, one round at a time."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from keenmeans.backends.memory import MemoryRows
from keenmeans.core.lloyd import Rules, rounds
from keenmeans.errors import InputError

_LARGEST = 1e120  # Sums of squares of such values, and of their inverses, fit in float64.


class Snapshot(NamedTuple):
    """How things stand after a round. The arrays are the caller's to keep or change."""

    labels: np.ndarray  # each row's cluster
    centres: np.ndarray  # float64 (k, d)
    inertia: float  # the sum of the squared distances from the rows to their clusters' centres
    moved: int  # rows that changed cluster in this round; in the first, all of them


def steps(
    X: Any, start: Any, *, halves: bool = False, max_rounds: int = 10_000
) -> Iterator[Snapshot]:
    """Run k-means from given centres, and yield each round as it is asked for.

    A round assigns every row to its nearest centre, then moves every centre to the mean of its
    rows. The last round is the first in which no centre moves. As in `KMeans`, a centre that no
    row is nearest to first jumps to the row that is served worst.

    Args:
        X: Numbers of shape (rows, columns): lists, an array or a data frame.
        start: The first centres, of shape (k, columns).
        halves: Yield twice a round: after the assignment, and after the move.
        max_rounds: Stop after this many, settled or not.
    """
    values, centres = _numbers(X, "X"), _numbers(start, "start").astype(float, order="C")
    if centres.shape[1] != values.shape[1]:
        raise InputError(
            f"X has {values.shape[1]} column(s), but each centre in start has {centres.shape[1]}."
        )
    if hasattr(X, "columns") and hasattr(start, "columns") and _names(X) != _names(start):
        raise InputError(f"X has the columns {_names(X)}, but start has {_names(start)}.")
    if len(centres) > len(values):
        raise InputError(f"start has {len(centres)} centres, but X only {len(values)} row(s).")
    if not isinstance(max_rounds, Integral) or max_rounds < 1:
        raise InputError(f"max_rounds must be a whole number from 1 up, not {max_rounds!r}.")
    # Apart from the generator, so that bad input is refused at the call.
    rows = MemoryRows(values, n_clusters=len(centres))
    return _snapshots(rows, centres, Rules(max_rounds, 0.0, "reseed"), halves)


def _snapshots(
    rows: MemoryRows, start: np.ndarray, rules: Rules, halves: bool
) -> Iterator[Snapshot]:
    before = np.full(rows.n_rows, -1, np.int32)
    for round_ in rounds(rows, start, rules):
        labels = rows.labels(round_.centres)
        # The round's own count starts afresh when an empty cluster is refilled.
        moved, before = int(np.count_nonzero(labels != before)), labels
        for centres in (round_.centres, round_.means) if halves else (round_.means,):
            # By these labels: once the centres have moved, a row's own may not be its nearest.
            inertia = rows.sweeps.inertia(centres, labels)
            yield Snapshot(labels.copy(), centres.copy(), inertia, moved)


def _names(frame: Any) -> list[str]:
    return list(getattr(frame, "column_names", frame.columns))  # Arrow's `columns` are the data


def _numbers(given: Any, name: str) -> np.ndarray:
    """A float32 or float64 matrix, not copied if it is one already. A flat list is one column."""
    try:
        values = np.asarray(given)
        if values.dtype.kind in "biufO" and values.dtype != np.float32:
            values = values.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be equally long rows of numbers: {error}") from error
    if values.dtype.kind != "f":
        raise InputError(f"{name} must hold real numbers, not {values.dtype.name}.")
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"{name} must have rows and columns, but its shape is {values.shape}.")
    values = values.reshape(len(values), -1)
    magnitude = max(float(values.max()), -float(values.min()))
    if not np.isfinite(magnitude):
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(f"{name}[{row}, {column}] is {values[row, column]}, not a finite number.")
    if magnitude > _LARGEST or (name == "X" and 0 < magnitude < 1 / _LARGEST):
        raise InputError(f"Values of size {magnitude:.0e} cannot be squared. Rescale {name}.")
    return values
