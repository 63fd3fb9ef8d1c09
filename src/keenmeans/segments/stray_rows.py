"""Rows that parse well but are not what they seem: a lost header, and totals."""

import math
import re
from collections.abc import Sequence

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.numbers import Numbers
from keenmeans.tables.table import Table

_NUMBER = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?")
_YEAR_OR_MONTH = re.compile(r"(?:19|20)\d\d(?:[01]\d)?")
_TOTAL = re.compile(r"\s*(?:grand )?(?:totals?|sum):?\s*", re.IGNORECASE)
# Among fewer cells, a last row can be the sum of the others by chance: 1, 2, 3.
_FEWEST_CELLS_TO_TRUST_A_SUM = 20


def refuse_missing_header(used: Sequence[Numbers]) -> None:
    """Without a header the first customer would be lost, and saved as the columns' names."""
    names = [column.name for column in used]
    if all(map(_NUMBER.fullmatch, names)) and not all(map(_YEAR_OR_MONTH.fullmatch, names)):
        raise InputError(
            "The first line holds numbers where the column names should be. Add a line of "
            "names, or, if these are the names, choose among them with --columns."
        )


def refuse_totals(table: Table, used: Sequence[Numbers]) -> None:
    """A totals row would pass for the largest customer, and take a segment for itself."""
    rows = table.cells.height
    last_row = (column[-1] for column in table.cells if column.dtype == pl.String)
    # A label is enough if one column adds up: the others may hold averages.
    if any(_TOTAL.fullmatch(cell or "") for cell in last_row):
        is_total = any(map(_ends_with_its_sum, used))
    else:
        is_large = rows > 2 and rows * len(used) >= _FEWEST_CELLS_TO_TRUST_A_SUM
        is_total = is_large and all(map(_ends_with_its_sum, used))
    if is_total:
        raise InputError(
            f"The last row ({table.place(rows - 1)}) is the total of the others, "
            "not a customer. Remove it."
        )


def _ends_with_its_sum(column: Numbers) -> bool:
    return math.isclose(column.values[-1], column.values[:-1].sum(), rel_tol=1e-6)
