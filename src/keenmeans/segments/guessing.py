"""What one column is, judged by its name and its values."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments import hints
from keenmeans.segments.columns import ANSWERS, Column, Kind, read_column
from keenmeans.segments.placing import was_added_earlier
from keenmeans.tables.numbers import LARGEST
from keenmeans.tables.sampling import known_sample
from keenmeans.tables.table import Table
from keenmeans.tables.values import kind_of, labels

MOST_LEVELS = 100
# In a shorter table, a real quantity such as visits can run 1, 2, 3, or be 1 or 2, by chance.
_FEWEST_ROWS_TO_SEE_A_CODE = 20
_GLANCE = 5000  # cells
_MOSTLY_BLANK = "more than half blank"


@dataclass(frozen=True)
class Guess:
    column: Column | None  # None if it can neither separate nor describe segments
    reason: str  # why it is not clustered on; empty if it is
    is_spare_flag: bool = False  # a survey would use it


def guess_role(table: Table, name: str, advice: str, is_wanted: bool = False) -> Guess:
    """With `is_wanted`, only the kind is guessed: the user has settled that it is to be used."""
    contents = kind_of(table, name)
    if is_wanted:
        if contents == "date":
            return Guess(read_column(table, name, "date", advice), "")
        return _by_values(table, name, contents == "number", advice)
    if contents == "empty":
        return Guess(None, "empty")
    if was_added_earlier(table, name):
        return Guess(None, "added by an earlier run")
    if name in table.folder_keys:
        return Guess(None, "from the names of the folders")
    if 2 * table.column(name).null_count() > table.cells.height:
        return Guess(None, _MOSTLY_BLANK)
    if hints.ID.fits(name):
        return Guess(None, "an ID, by its name")
    if contents == "date":
        return _described_date(table, name)
    if contents == "code":
        return Guess(None, "an ID or code, by its digits")
    if contents == "text" and _is_free_text(table, name):
        return Guess(None, "free text")
    guess = _by_values(table, name, contents == "number", advice)
    column = cast(Column, guess.column)
    if reason := why_it_cannot_separate(column) or _why_it_says_nothing(column):
        return Guess(None, reason)
    if column.kind == "number" and _is_nearly_constant(column.values):
        return Guess(column, "the same in nearly every row")
    return Guess(column, "an outcome, by its name") if hints.OUTCOME.fits(name) else guess


def why_it_cannot_separate(column: Column) -> str:
    low, high = cast(tuple[float | None, float], (column.values.min(), column.values.max()))
    if low is None:
        return "empty"
    # Scaling would blow the rounding noise of 0.1 + 0.2 against 0.3 up into a feature.
    is_constant = math.isclose(low, high, rel_tol=1e-14, abs_tol=1 / LARGEST)
    return "the same in every row" if is_constant else ""


def _by_values(table: Table, name: str, is_numeric: bool, advice: str) -> Guess:
    if not is_numeric:
        column = read_column(table, name, "category")
        if not all(level.lower() in ANSWERS for level in column.levels):
            return Guess(column, "a category")
    elif _is_code(table, name):
        return Guess(read_column(table, name, "category"), "a code, by its name")
    else:
        column = read_column(table, name, "number", advice)
        kind = _kind_of_numbers(column.values)
        if kind == "number":
            return Guess(column, "")
        if kind == "category":
            return Guess(read_column(table, name, kind), "a code, by its values of 1 and 2")
        return Guess(Column(name, kind, column.values), "yes or no", is_spare_flag=True)
    return Guess(read_column(table, name, "flag", advice), "yes or no", is_spare_flag=True)


def _is_code(table: Table, name: str) -> bool:
    return hints.CODE.fits(name) and _glance(table, name).str.contains(r"^-?\w+$").all()


def _kind_of_numbers(values: pl.Series) -> Kind:
    # A few rows rule most columns out, which spares a pass over the rest.
    if values.head(100).drop_nulls().n_unique() > 2:
        return "number"
    distinct = set(values.drop_nulls().unique().head(3))
    if distinct == {0, 1}:
        return "flag"
    is_code = distinct == {1, 2} and len(values) >= _FEWEST_ROWS_TO_SEE_A_CODE
    return "category" if is_code else "number"


def _described_date(table: Table, name: str) -> Guess:
    try:
        column = read_column(table, name, "date")
    except InputError:  # It is not used, so it need not stop the run.
        return Guess(None, "dates that are unclear")
    reason = why_it_cannot_separate(column)
    return Guess(None if reason or hints.PERSONAL.fits(name) else column, reason or "a date")


def _glance(table: Table, name: str) -> pl.Series:
    return labels(Table(known_sample(table.column(name), _GLANCE).to_frame()), "cell").drop_nulls()


def _is_free_text(table: Table, name: str) -> bool:
    """A quick test, so that millions of different texts are never counted."""
    return _glance(table, name).n_unique() > 3 * MOST_LEVELS


def _why_it_says_nothing(column: Column) -> str:
    values, known = column.values, column.values.count()
    if column.kind != "flag" and hints.PERSONAL.fits(column.name) and not _is_tally(column):
        return "personal details or notes, by its name"
    if 2 * known < len(values):
        return _MOSTLY_BLANK
    if len(column.levels) > min(MOST_LEVELS, max(known / 2, 2)):
        return "a code with many values" if hints.CODE.fits(column.name) else "free text"
    if column.kind == "number" and _is_counter(values):
        return "an ID, by its run of whole numbers"
    return ""


def _is_nearly_constant(values: pl.Series) -> bool:
    """Scaled, the few other values would be far out, and take a segment."""
    sample = np.sort(known_sample(values, _GLANCE).to_numpy())
    others = int((sample != sample[len(sample) // 2]).sum())
    return len(sample) >= _FEWEST_ROWS_TO_SEE_A_CODE and others <= max(len(sample) // 100, 1)


def _is_tally(column: Column) -> bool:
    """`comments` or `phone` may count comments or calls. A telephone number is far larger."""
    return column.kind == "number" and cast(float, column.values.max()) < 1e6


def _is_counter(values: pl.Series) -> bool:
    """Whether the values are consecutive integers in any order, or a sample of such."""
    rows, span = values.count(), cast(float, values.max()) - cast(float, values.min())
    # Among so many values in so short a span, a real quantity would repeat twenty times.
    is_crowded = rows**2 > 40 * span >= 40 * (rows - 1)
    if rows < _FEWEST_ROWS_TO_SEE_A_CODE or not (span == rows - 1 or is_crowded):
        return False
    return values.round().equals(values) and values.drop_nulls().n_unique() == rows
