"""The order in which segments are numbered, and the column that says what a customer is worth."""

from collections.abc import Sequence

import numpy as np

from keenmeans.errors import InputError
from keenmeans.segments import hints
from keenmeans.segments.columns import Column


def value_column(columns: Sequence[Column], named: str | None) -> str | None:
    """The column whose sum is shared among the segments, if one plainly is money that adds up."""
    numbers = [column.name for column in columns if column.kind == "number"]
    if named is not None and named not in numbers:
        raise InputError(f"--value needs a column of numbers that vary, and {named!r} is not one.")
    found = [named] if named is not None else list(filter(hints.MONEY.fits, numbers))
    if len(found) > 1:
        found = list(filter(hints.WHOLE.fits, found))
    return found[0] if len(found) == 1 else None


def in_order(centres: np.ndarray, labels: Sequence[str], value: str | None) -> np.ndarray:
    """Positions from low to high on the value column, or else on the one that separates most.

    Ties go to the next such column. Figures are rounded first, so that the last bits, which
    vary with the seed and the order of the rows, decide nothing.
    """
    spread = centres - centres.mean(axis=0)
    spread /= np.abs(spread).max() or 1
    separation = np.mean(spread**2, axis=0).round(6)
    leading = sorted(
        range(len(labels)), key=lambda j: (labels[j] != value, -separation[j], labels[j].casefold())
    )
    return np.lexsort(spread.round(6).T[leading[::-1]])
