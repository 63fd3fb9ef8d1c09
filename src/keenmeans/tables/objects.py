"""Columns from Python's own values, as a workbook, JSON or a pandas column of objects has them."""

from collections.abc import Sequence
from datetime import date, datetime

import numpy as np
import polars as pl

from keenmeans.tables.blanks import is_blank
from keenmeans.tables.labels import cell_as_text

_LARGEST_EXACT = 2**53


def column_of(values: Sequence[object]) -> pl.Series:
    """Typed if all the values are of one kind or blank, and otherwise text as in a CSV file."""
    types = set(map(type, values)) - {type(None)}
    if types == {str}:
        return pl.Series(values, dtype=pl.String)
    if str in types and all(is_blank(value) for value in values if type(value) is str):
        values = [None if type(value) is str else value for value in values]
        types.remove(str)
    try:
        if types in ({bool}, {int}, {date}):
            return pl.Series(values, dtype=pl.Int64 if int in types else None)
        if types in ({float}, {int, float}):
            floats = np.array(values, float)
            known = floats[~np.isnan(floats)]
            is_exact = np.abs(known).max(initial=0) < _LARGEST_EXACT
            if is_exact and (known == known.round()).all():
                return pl.Series(floats, nan_to_null=True).cast(pl.Int64)
            if is_exact or int not in types:
                return pl.Series(floats, nan_to_null=True)
    except (TypeError, OverflowError):  # An integer too long for 64 bits.
        pass
    return pl.Series(list(map(text_of, values)), dtype=pl.String)


def text_of(value: object) -> str | None:
    if isinstance(value, float):
        text = str(int(value)) if value.is_integer() else str(value)
        # A fourth decimal keeps a true 1.234 from being taken for a thousand and more.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return cell_as_text(value)
