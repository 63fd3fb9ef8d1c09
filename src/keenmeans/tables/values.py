"""A column's values, however they were spelt. Cells stay as they came until one of these asks."""

from collections.abc import Sequence

import polars as pl

from keenmeans.tables.dates import read_dates
from keenmeans.tables.kinds import Kind, kind_of_cells
from keenmeans.tables.labels import read_keys, read_labels
from keenmeans.tables.numbers import read_numbers
from keenmeans.tables.table import Table


def kind_of(table: Table, name: str) -> Kind:
    """What the column holds, judged from a sample.

    "number" is a column meant as numbers, though some of its cells may be faulty. "code" is
    digits that are not a quantity. A scale with worded levels (0, 1, 2, 3+) is "text".
    """
    if name not in table.parsed:
        table.parsed[name] = kind_of_cells(table.column(name), name)
    return table.parsed[name]


def numbers(table: Table, name: str, advice: str = "") -> pl.Series:
    """Finite numbers, with null for a blank. Typed integers and floats are not copied.

    Raises:
        InputError: A cell is junk or ambiguous. The message names it, and ends with `advice`.
    """
    return read_numbers(table, table.name_of(name), advice)


def dates(table: Table, name: str, advice: str = "") -> pl.Series:
    """Dates, with null for a blank. Raises as `numbers` does."""
    return read_dates(table, table.name_of(name), advice)


def labels(table: Table, name: str, expected: Sequence[str] = ()) -> pl.Series:
    """Stripped text, with null for a blank: 1, 1.0 and "1.0" all give "1", and 007 stays."""
    return read_labels(table.column(name), expected)


def keys(table: Table, name: str) -> pl.Series:
    """As `labels`, where all that matters is which cells are the same."""
    return read_keys(table.column(name))
