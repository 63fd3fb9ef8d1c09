"""Columns from a database driver's rows. Types come from the values, since SQLite declares none."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

import polars as pl

from keenmeans.tables.objects import column_of

_PLAIN = {float: pl.Float64(), int: pl.Int64(), str: pl.String(), bool: pl.Boolean()}
_MOST_DIGITS = 38


def frame_of_rows(rows: Sequence[Sequence[Any]], names: list[str]) -> pl.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pl.DataFrame({name: _column(each) for name, each in zip(names, columns, strict=True)})


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One frame, with the types that a single batch of all the rows would have had."""
    by_column = zip(*(frame.get_columns() for frame in frames), strict=True)
    return pl.DataFrame({parts[0].name: _joined(parts) for parts in by_column})


def _joined(parts: Sequence[pl.Series]) -> pl.Series:
    dtypes = {part.dtype for part in parts} - {pl.Null()}
    if len(dtypes) > 1 and not all(dtype.is_numeric() for dtype in dtypes):
        return _column([value for part in parts for value in part.to_list()])
    dtype = pl.Float64 if len(dtypes) > 1 else next(iter(dtypes), pl.String)
    if all(_is_whole(each) for each in dtypes) and len(dtypes) > 1:
        dtype = pl.Decimal(_MOST_DIGITS, 0)
    return pl.concat([part.cast(dtype) for part in parts], rechunk=True)


def _is_whole(dtype: pl.DataType) -> bool:
    return dtype.is_integer() or dtype == pl.Decimal(_MOST_DIGITS, 0)


def _column(values: Sequence[Any]) -> pl.Series:
    types = set(map(type, values)) - {type(None)}
    if not types:
        return pl.Series(values, dtype=pl.Null)
    if types == {Decimal}:
        return _decimals(values)
    # One with a zone stays text, so that its day is the one that the database shows.
    if types == {datetime} and not any(value and value.tzinfo for value in values):
        return pl.Series(values, dtype=pl.Datetime("us"))
    if types <= {bytes, memoryview}:
        return pl.Series([value and bytes(value) for value in values], dtype=pl.Binary)
    if len(types) == 1 and (dtype := _PLAIN.get(next(iter(types)))):
        with suppress(TypeError, OverflowError):  # An integer too long for 64 bits.
            return pl.Series(values, dtype=dtype)
    return column_of(values)


def _decimals(values: Sequence[Decimal | None]) -> pl.Series:
    """Digit for digit where all have the same decimal places, as money and IDs do; else floats."""
    text = pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
    known = text.drop_nulls()
    places = (known.str.len_bytes() - known.str.find(".", literal=True) - 1).fill_null(0).unique()
    if len(places) == 1 and not known.str.contains("E", literal=True).any():
        for dtype in [pl.Int64()] * (not places[0]) + [pl.Decimal(_MOST_DIGITS, places[0])]:
            with suppress(pl.exceptions.PolarsError):
                return text.cast(dtype)
    return text.cast(pl.Float64).fill_nan(None)
