"""Which columns to cluster on, and why the others are left out."""

import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments.columns import was_added_earlier
from keenmeans.segments.words import words_of
from keenmeans.tables import numbers
from keenmeans.tables.numbers import Numbers
from keenmeans.tables.table import Table, listing

# In a shorter table, a real quantity such as visits can run 1, 2, 3 by chance.
_FEWEST_ROWS_TO_SEE_A_COUNTER = 20

_THING = "account|acct|card|client|cust|customer|invoice|member|order|record|row|serial|user"
_ID_NAME = re.compile(
    rf"""
    (?:.*\ )?(?:id|uid|uuid|guid|identifier)(?:\ (?:no|nr|num|number|\d+))?  # loyalty id
    | id\ .*                                                  # id client
    | (?:.*\ )?(?:{_THING})\ ?(?:id|no|nr|num|number|key|code|ref|\#)
    | (?:account|client|customer|member|user|row|index|key|no|nr|\#)
    | unnamed:\ \d+ | index\ level\ \d+                       # a saved pandas index
    | (?:.*\ )?(?:(?:zip|post|postal)\ ?code|zip|(?:tele)?phone\ (?:no|number))
    """,
    re.VERBOSE,
)


class LeftOut(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A column that is carried to the output but not clustered on."""

    column: str
    reason: str


def choose_columns(
    table: Table, columns: Sequence[str], exclude: Sequence[str], id_column: str | None
) -> tuple[list[Numbers], list[LeftOut]]:
    """The columns to cluster on and the rest. Naming `columns` overrides every guess."""
    refused = dict.fromkeys(exclude, "named in --exclude")
    if id_column is not None:
        refused[id_column] = "named in --id"
    for name in (*columns, *refused):
        table.column(name)
        if name in columns and name in refused:
            raise InputError(f"Column {name!r} is named in --columns, and also {refused[name]}.")

    def role(name: str) -> Numbers | LeftOut:
        if name in refused:
            return LeftOut(name, refused[name])
        if not columns:
            return _guess_role(table, name)
        if name not in columns:
            return LeftOut(name, "not in --columns")
        return _unless_constant(_read(table, name, "leave the column out of --columns"))

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        roles = list(pool.map(role, dict.fromkeys([*columns, *table.cells.columns])))
    used = [column for column in roles if isinstance(column, Numbers)]
    left_out = [column for column in roles if isinstance(column, LeftOut)]
    if not used:
        reasons = listing((f"{column.column!r}: {column.reason}" for column in left_out), "; ")
        raise InputError(f"There is no usable column to cluster on. {reasons}.")
    return used, left_out


def _guess_role(table: Table, name: str) -> Numbers | LeftOut:
    cells = table.column(name)
    if numbers.is_blank(cells):
        return LeftOut(name, "empty")
    if was_added_earlier(table, name):
        return LeftOut(name, "added by an earlier run")
    if _ID_NAME.fullmatch(" ".join(words_of(name)).casefold()):
        return LeftOut(name, "an ID or code, by its name")
    if numbers.has_leading_zeros(cells):
        return LeftOut(name, "an ID or code, by its leading zeros")
    if not numbers.is_meant_as_numbers(cells):
        return LeftOut(name, f"{numbers.contents(cells)}, not numbers")
    column = _read(table, name, "leave the column out with --exclude")
    if _is_counter(column):
        return LeftOut(name, "an ID, by its consecutive whole numbers")
    return _unless_constant(column)


def _read(table: Table, name: str, way_out: str) -> Numbers:
    return numbers.read_numbers(table, name, f"Correct or remove such rows, or {way_out}.")


def _is_counter(column: Numbers) -> bool:
    """Whether the values are consecutive integers, in any order."""
    values, rows = column.values, len(column.values)
    if rows < _FEWEST_ROWS_TO_SEE_A_COUNTER or column.high - column.low != rows - 1:
        return False
    return values.round().equals(values) and values.n_unique() == rows


def _unless_constant(column: Numbers) -> Numbers | LeftOut:
    # Scaling would blow the rounding noise of 0.1 + 0.2 against 0.3 up into a feature.
    if math.isclose(column.low, column.high, rel_tol=1e-14, abs_tol=1 / numbers.LARGEST):
        return LeftOut(column.name, "the same in every row")
    return column
