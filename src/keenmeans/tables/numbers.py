"""Reading a column as numbers, and telling a faulty numeric column from a column of text."""

from dataclasses import dataclass
from typing import cast

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.table import Table

# Far above any real quantity, and low enough that no squared distance overflows.
LARGEST = 1e50

_SAMPLED_CELLS = 2_000
_SIGN = r"[-+\u2212\u2013]?"
_GROUPED = r"\d{1,3}(?:[,.'\u2019\s]\d{2,3})*[,.'\u2019\s]\d{3}"
# A quantity as people write it: $1,200.50, 1.200,50 EUR, (35), 12%. Dates do not match.
_WRITTEN_NUMBER = (
    rf"^(?:'|=\")?[(<>~]?{_SIGN}(?:\p{{Lu}}{{0,2}}\p{{Sc}}\s?|\p{{Lu}}{{3}}\s)?{_SIGN}"
    rf"(?:(?:{_GROUPED}|\d+)(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
    r"(?:\s?[%\p{Sc}kKM]|\s\p{L}{1,3}\.?)?[-)\"]?$"
)
_PLAIN_DECIMAL = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+(?:[eE][-+]?[0-9]+)?)?$"


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column of finite numbers, with no blanks."""

    name: str
    values: pl.Series
    low: float
    high: float


def read_numbers(table: Table, name: str, advice: str) -> Numbers:
    """The named column as numbers, or an error that points at the first cell that is not one."""
    cells = table.column(name)
    if cells.is_empty():
        return Numbers(name, cells.clear().cast(pl.Float64), 0.0, 0.0)
    if not (cells.dtype.is_numeric() or cells.dtype in (pl.String, pl.Null)):
        raise InputError(f"Column {name!r} holds {contents(cells)}, not numbers.")
    values = cells if cells.dtype == pl.Int64 else _as_floats(cells)
    # The least and the greatest pass over NaN; a sum does not.
    low, high, total = (cast(float, x) for x in (values.min(), values.max(), values.sum()))
    if values.has_nulls() or total != total or max(-low, high) > LARGEST:
        raise InputError(f"{_describe_fault(table, name, values)} {advice}")
    if cells.dtype == pl.String and (example := _thousands_with_a_point(cells)):
        raise InputError(
            f"Column {name!r} holds {example!r} beside whole numbers, so the point may mark "
            "thousands. Write the column without thousands marks, or with decimals in every cell."
        )
    return Numbers(name, values, float(low), float(high))


def is_meant_as_numbers(cells: pl.Series) -> bool:
    """Whether the column is numeric, or would be but for some cells or the way it is written.

    Distinct values are counted, so that a column which is mostly "n/a" is still numeric.
    """
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    distinct = _distinct_sample(cells)
    numeric = distinct.str.contains(_WRITTEN_NUMBER) | _as_floats(distinct).is_finite()
    return 2 * numeric.sum() >= len(distinct) > 0


def has_leading_zeros(cells: pl.Series) -> bool:
    """Whether the cells are digits padded with zeros, as codes are and quantities are not."""
    if cells.dtype != pl.String:
        return False
    distinct = _distinct_sample(cells)
    return distinct.str.contains(r"^0\d+$").any() and distinct.str.contains(r"^\d{3,}$").all()


def is_blank(cells: pl.Series) -> bool:
    if cells.null_count() == len(cells):
        return True
    if cells.dtype.is_float():
        return cells.is_nan().all()
    return cells.dtype == pl.String and _distinct_sample(cells).is_empty()


def contents(cells: pl.Series) -> str:
    """What a column that is not numeric holds, in a word or two."""
    if cells.dtype.is_temporal():
        return "dates or times"
    if cells.dtype in (pl.Categorical, pl.Enum):
        return "categories"
    words = {pl.String: "text", pl.Boolean: "true or false"}
    return words.get(cells.dtype.base_type(), f"values of type {cells.dtype.base_type()}")


def typed_if_lossless(text: pl.Series) -> pl.Series:
    """A text column as integers or floats, unless that would lose a leading zero or a digit."""
    integers = text.cast(pl.Int64, strict=False)
    if integers.cast(pl.String).equals(text):
        return integers
    return text.cast(pl.Float64) if text.str.contains(_PLAIN_DECIMAL).all() else text


def _as_floats(cells: pl.Series) -> pl.Series:
    floats = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and floats.has_nulls():
        return cells.str.strip_chars().cast(pl.Float64, strict=False)
    return floats


def _distinct_sample(text: pl.Series) -> pl.Series:
    """Distinct cells that are not blank, from all along the column."""

    def filled(cells: pl.Series) -> pl.Series:
        stripped = cells.str.strip_chars()
        return stripped.filter(stripped != "").unique()

    sample = filled(text.gather_every(len(text) // _SAMPLED_CELLS + 1))
    # A column that is nearly all one value may hide its numbers between the sampled cells.
    return sample if len(sample) > 2 else filled(text.unique())


def _thousands_with_a_point(text: pl.Series) -> str | None:
    """A cell such as 1.250, if the others are like it or like 980.

    A program that writes decimals gives either 1.25 and 980, or 1.250 and 980.000.
    """
    distinct = _distinct_sample(text)
    if not distinct.str.contains(r"^-?(?:\d{1,3}|[1-9]\d{0,2}\.\d{3})$").all():
        return None
    padded = distinct.filter(distinct.str.contains(r"\.\d\d0$")).sort()
    return padded[0] if len(padded) and distinct.str.contains(r"^-?\d{2,3}$").any() else None


def _describe_fault(table: Table, name: str, values: pl.Series) -> str:
    rows = (values.abs() <= LARGEST).fill_null(False).not_().arg_true()
    row = rows[0]
    cell, value = table.column(name)[row], values[row]
    if cell is None or cell != cell or not str(cell).strip():
        problem = "is blank"
    elif value is not None and value == value:
        problem = f"holds {cell}, which is too large,"
    else:
        problem = f"holds {cell[:40]!r}, which is not a plain number like 1234.5,"
    more = f" ({len(rows):,} of its cells cannot be used)" if len(rows) > 1 else ""
    return f"Column {name!r} {problem} at {table.place(row)}{more}."
