"""Reading a column as numbers."""

import re
from typing import TYPE_CHECKING, cast

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables import numerals
from keenmeans.tables.blanks import filled_sample, is_blank, without_blanks
from keenmeans.tables.marks import GLANCE, decimal_mark, mark_by_context
from keenmeans.tables.numerals import digits_of, mark_shown_by

if TYPE_CHECKING:
    from keenmeans.tables.table import Table

# Far above any real quantity, and low enough that no squared distance overflows.
LARGEST = 1e50

_EXCEL_ZERO = " -   "  # The accounting format without a currency.


def read_numbers(table: "Table", name: str, advice: str) -> pl.Series:
    cells = table.column(name)
    if cells.dtype.is_integer():
        return cells
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        text = cells.cast(pl.String)
        values = _plain_numbers(table, name, text)
        if values is None:
            values = _written_numbers(table, name, text, advice)
    elif cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        values = cells if cells.dtype in (pl.Float32, pl.Float64) else cells.cast(pl.Float64)
    else:
        held = "dates or times" if cells.dtype.is_temporal() else f"{cells.dtype.base_type()}s"
        raise InputError(f"Column {name!r} holds {held}, not numbers. {advice}".strip())
    if (total := values.sum()) != total:  # A sum finds NaN without making a mask.
        values = values.fill_nan(None)
    low, high = cast(float, values.min() or 0), cast(float, values.max() or 0)
    if max(-low, high) > LARGEST:
        too_large = values.cast(pl.Float64).abs() > LARGEST
        table.refuse(name, too_large, "which is too large", advice)
    return values


def with_decimal_points(table: "Table", name: str) -> pl.Series:
    """The column, with any decimal commas turned to points, to suit a comma-separated file.

    Left alone, 1,250 would be read back as a thousand and more.
    """
    cells = table.column(name)
    if cells.dtype != pl.String:
        return cells
    glance = _glance(table, name, cells)
    digits = list(filter(None, map(digits_of, glance)))
    if 2 * len(digits) <= len(glance) or "point" in map(mark_shown_by, digits):
        return cells
    # With nothing to say otherwise, the column will be read back just as it was read.
    if table.separator == "," and "comma" not in (table.reading.decimal, *table.decimal_marks):
        return cells
    if (pointed := _plain_commas(table, cells, glance)) is not None and _cast(pointed) is not None:
        return pointed
    if not cells.str.contains_any([",", "."]).any():
        return cells
    all_digits, outlines = _split(without_blanks(cells))
    if not all_digits.str.contains(f",|{numerals.TWO_WAYS}").any():  # An ID such as 12.345.678.
        return cells
    try:
        mark = decimal_mark(table, name, all_digits, outlines, "")
    except InputError:  # Then it was not used, and is only carried along.
        return cells
    if mark == "point":
        return cells
    is_number = all_digits.str.contains(numerals.WELL_FORMED[mark]).fill_null(False)
    if outlines is not None:
        is_number &= outlines.is_in(list(_dresses(outlines))).fill_null(False)
    return cells.str.replace_many([".", ","], ["", "."]).zip_with(is_number, cells)


def _glance(table: "Table", name: str, text: pl.Series) -> list[str]:
    return filled_sample(text, GLANCE) + filled_sample(table.elsewhere(name))


def _plain_numbers(table: "Table", name: str, text: pl.Series) -> pl.Series | None:
    """The fast path, with no pattern run over the column, for numbers as programs write them."""
    glance = _glance(table, name, text)
    if (pointed := _plain_commas(table, text, glance)) is not None:
        return _cast(pointed)
    unsigned = [cell.lstrip("+-") for cell in glance]
    marked = [cell for cell in unsigned if "." in cell]
    if not marked:  # Casting to integers brings to light a rare 1.250 among them.
        return _cast(text, pl.Int64)
    if all(re.match(numerals.TWO_WAYS, cell) for cell in marked):
        return _cast(text) if mark_by_context(table, unsigned, False) == "point" else None
    return None if table.reading.decimal == "comma" else _cast(text)


def _plain_commas(table: "Table", text: pl.Series, glance: list[str]) -> pl.Series | None:
    """The column with points for its commas, if those plainly mark decimals and it has no point."""
    marked = [cell.lstrip("+-") for cell in glance if "," in cell]
    plain = sum(mark_shown_by(cell) == "comma" for cell in marked)
    if 2 * plain <= len(marked) or table.reading.decimal == "point":
        return None
    if text.str.contains(".", literal=True).any():
        return None
    return text.str.replace(",", ".", literal=True)


def _cast(text: pl.Series, dtype: type[pl.DataType] = pl.Float64) -> pl.Series | None:
    """Floats, or None if some cell is neither plain nor blank."""
    values = text.cast(dtype, strict=False)
    if values.null_count() > text.null_count():
        failed = text.filter(values.is_null()).drop_nulls()
        if not is_blank(failed[0]):
            return None
        if not all(is_blank(cell) and cell != _EXCEL_ZERO for cell in failed.unique()):
            return None
    return values.cast(pl.Float64)


def _written_numbers(table: "Table", name: str, cells: pl.Series, advice: str) -> pl.Series:
    text = without_blanks(cells.set(cells == _EXCEL_ZERO, "0"))
    digits, outlines = _split(text)
    if outlines is not None:
        dresses = _dresses(outlines)
        junk = ~outlines.is_in(list(dresses)) | (digits.is_null() & text.is_not_null())
        table.refuse(name, junk, "which is not a number", advice)
    mark = decimal_mark(table, name, digits, outlines, advice)
    fits = digits.str.contains(numerals.WELL_FORMED[mark])
    table.refuse(name, ~fits, f"which is not a number with a decimal {mark}", advice)

    decimal, thousands = ".," if mark == "point" else ",."
    dropped = [thousands, *numerals.GROUP_SPACES]
    plain = digits.str.replace_many([decimal, *dropped], [".", *[""] * len(dropped)])
    if outlines is None:
        return plain.cast(pl.Float64)
    # A power is appended, not multiplied by, so that 12.3% is exactly the number 0.123.
    sign, power, unit = (
        outlines.replace_strict(list(dresses), list(part), return_dtype=pl.String)
        for part in zip(*dresses.values(), strict=True)
    )
    values = (sign + plain + power).cast(pl.Float64, strict=False)
    table.refuse(name, values.is_null() & text.is_not_null(), "which is not a number", advice)
    _check_units(table, name, unit, values, advice)
    return values


def _split(text: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Each cell's digits, and its outline. There are no outlines if all cells are bare digits."""
    if text.str.contains(f"^{numerals.DIGITS}$").all():
        return text, None
    text = text.str.replace(numerals.ACCOUNTING_ZERO, "0")
    return text.str.extract(numerals.DIGITS, 0), text.str.replace(numerals.DIGITS, "0")


def _dresses(outlines: pl.Series) -> dict[str, numerals.Dress]:
    distinct = outlines.drop_nulls().unique()
    return {outline: dress for outline in distinct if (dress := numerals.dress_of(outline))}


def _check_units(table: "Table", name: str, units: pl.Series, values: pl.Series, tip: str) -> None:
    named = units.filter(units != "")
    if named.is_empty():
        return
    usual = named.mode().sort()[0]
    odd = (units != "") & (units != usual)
    if usual == "%":  # A bare 15 may be meant as 15%.
        odd |= (units == "") & (values.abs() > 1)
    problem = f"though other cells are in {usual}"
    table.refuse(name, odd, problem, f"Write the whole column in one unit. {tip}")
