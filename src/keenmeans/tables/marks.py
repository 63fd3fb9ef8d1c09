"""Whether a column's decimal mark is the point or the comma."""

import re
from typing import TYPE_CHECKING

import polars as pl

from keenmeans.tables import numerals
from keenmeans.tables.blanks import filled_sample
from keenmeans.tables.numerals import digits_of, mark_shown_by
from keenmeans.tables.options import DecimalMark

if TYPE_CHECKING:
    from keenmeans.tables.table import Table

GLANCE = 100


def marks_shown(text: pl.Series) -> set[DecimalMark]:
    """The decimal marks that a column of numbers plainly uses, at a glance."""
    glance = filled_sample(text, GLANCE)
    digits = list(filter(None, map(digits_of, glance)))
    if len(digits) < 0.9 * len(glance):
        return set()
    return {mark for mark in map(mark_shown_by, digits) if mark}


def decimal_mark(
    table: "Table", name: str, digits: pl.Series, outlines: pl.Series | None, advice: str
) -> DecimalMark:
    """One mark for the whole column: by its own cells if they tell, or else by their context."""
    others = pl.Series(list(map(digits_of, filled_sample(table.elsewhere(name)))), dtype=pl.String)
    seen = pl.concat([digits, others.alias(digits.name)])
    point, comma = (seen.str.contains(pattern) for pattern in numerals.WELL_FORMED.values())
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    two_ways = digits.str.contains(numerals.TWO_WAYS)
    own: DecimalMark = "comma" if commas > points else "point"
    if not two_ways.any():
        return own
    if table.reading.decimal:
        return table.reading.decimal
    # One slip such as 3,45 among 1,250 and 2,400 must not shrink the rest a thousandfold.
    is_slip = own == "comma" and table.separator != ";" and 5 * commas < two_ways.sum()
    if (points or commas) and not (is_slip and digits.filter(two_ways).str.ends_with("0").any()):
        return own
    sample = [
        *filled_sample(digits),
        *filled_sample(digits.filter(two_ways)),
        *filled_sample(others),
    ]
    is_money = outlines is not None and outlines.str.contains(f"[{numerals.CURRENCY_SIGNS}]").any()
    mark = None if commas else mark_by_context(table, sample, is_money)
    if mark is None:
        tip = f"Name the decimal mark with --decimal point or --decimal comma. {advice}"
        raise table.fault(name, two_ways, "whose mark may stand for decimals or for thousands", tip)
    return mark


def mark_by_context(table: "Table", digits: list[str], is_money: bool) -> DecimalMark | None:
    """The mark for cells that can be read two ways, or None if the evidence is weak or split."""
    if table.reading.decimal:
        return table.reading.decimal
    marked = [cell for cell in digits if re.match(numerals.TWO_WAYS, cell)]
    used = {cell[-4] for cell in marked}
    if len(used) > 1 or len(table.decimal_marks) > 1:
        return None
    grouped = is_money or _looks_grouped(marked, [cell for cell in digits if cell.isdecimal()])
    if table.decimal_marks:
        (mark,) = table.decimal_marks
        return None if (mark, table.separator, grouped) == ("comma", ",", False) else mark
    # Spreadsheets separate with semicolons where the comma is taken for decimals.
    if table.separator == ";":
        return "comma" if grouped == ("." in used) else None
    if "." in used:
        return None if grouped else "point"
    return "point" if grouped or table.separator == "," else None


def _looks_grouped(marked: list[str], whole: list[str]) -> bool:
    """Whether the cells are like 980 and 1.250.

    A program that writes decimals gives either 980 and 1.25, or 980.000 and 1.250.
    """
    largest = max(map(float, whole), default=0)
    if not 10 <= largest < 1_000:
        return False
    is_padded = any(cell.endswith("0") for cell in marked)
    return is_padded or largest > max(99, *(int(cell[:-4]) for cell in marked))
