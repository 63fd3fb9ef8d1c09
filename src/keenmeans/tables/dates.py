"""Reading a column as dates. Each distinct day is parsed once, however long the column."""

import re
from datetime import date, timedelta
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple, cast

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.blanks import filled_sample, without_blanks
from keenmeans.tables.options import DateOrder

if TYPE_CHECKING:
    from keenmeans.tables.table import Table

# How months begin in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_STARTS = (
    "jan jän ene gen|feb fev fév|mar mär mrz maa mrt|apr avr abr|may mai mag mei|jun juin giu|"
    "jul juil lug|aug aoû aou ago|sep set|oct okt ott out|nov|dec dez déc dic"
)
_MONTHS = {
    start: number
    for number, starts in enumerate(_MONTH_STARTS.split("|"), 1)
    for start in starts.split()
}
# The time of day, with any zone. The day is taken as it is written.
_TIME = (
    r"(?:T|,?\s+(?:at\s+)?|:)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?"
    r"(?:\s*[AaPp]\.?[Mm]\.?)?(?:\s*[A-Z]{1,5})?(?:\s*[-+][0-9]{2}(?::?[0-9]{2})?)?"
)
_ISO_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _MONTH, _WORD = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<month>[^\W\d_]{3,10})"
_YEAR, _ANY_YEAR = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)"
_NTH, _GAP = r"(?:st|nd|rd|th|er)?", r"(?:[-/., ]*| de | of )"
_SPELLINGS = [
    re.compile(_WEEKDAY + spelling)
    for spelling in (
        rf"{_YEAR}[-/.年] ?{_MONTH}[-/.月] ?{_DAY}[.日]?",
        rf"{_DAY}{_NTH}{_GAP}{_WORD}{_GAP}{_ANY_YEAR}",
        rf"{_WORD}{_GAP}{_DAY}{_NTH}[-/., ]+{_ANY_YEAR}",
        rf"{_YEAR}{_GAP}{_WORD}{_GAP}{_DAY}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        rf"{_MONTH}/{_YEAR}",
        rf"{_WORD}{_GAP}{_YEAR}",
    )
]
_EITHER_ORDER = re.compile(rf"{_WEEKDAY}(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d)")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:t?\d{6}z?)?")
_NUMBER = re.compile(r"(\d{1,19})(?:[.,]\d*)?")
_LAST_SHORT_YEAR = 39  # 39 is 2039, and 40 is 1940.
_NO_DATE = "which is not a date"

_EXCEL_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)
_SERIALS = range(3_000, 73_051)  # 1908 to 2099
_UNIX_SECONDS = range(300_000_000, 4_102_444_800)  # 1979 to 2099


class Day(NamedTuple):
    """What a cell means in each order. Most spellings mean the same in both."""

    day_first: date | None
    month_first: date | None


def read_dates(table: "Table", name: str, advice: str) -> pl.Series:
    cells = table.column(name)
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.date()
    if cells.dtype.is_numeric():
        text = cells.cast(pl.Float64).fill_nan(None).floor().cast(pl.Int64, strict=False)
        table.refuse(name, text.is_null() & cells.cast(pl.Float64).is_not_nan(), _NO_DATE, advice)
        text = text.cast(pl.String)
    elif cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        text = cells.cast(pl.String)
        if any(":" in cell for cell in filled_sample(text)):  # Or every cell would be distinct.
            is_iso = text.str.contains(f"^{_ISO_DAY}(?:{_TIME})?$").all()
            text = text.str.head(10) if is_iso else text.str.replace(_TIME, "")
    else:
        held = cells.dtype.base_type()
        raise InputError(f"Column {name!r} holds {held} values, not dates. {advice}".strip())
    text = _unix_times_by_day(text)
    distinct = text.unique()
    days = {
        cell: spelt_day(stripped) or counted_day(stripped)
        for cell, stripped in zip(distinct, without_blanks(distinct), strict=True)
        if stripped is not None
    }
    known = {cell: day for cell, day in days.items() if day}
    if junk := days.keys() - known.keys():
        raise table.fault(name, text.is_in(list(junk)), _NO_DATE, advice)
    if not table.reading.dates and _may_start_with_the_year(list(known)):
        tip = f"If it does, write it with four digits. If not, pass --dates. {advice}"
        raise table.fault(name, text.is_in(list(known)), "whose year may come first", tip)

    order = table.reading.dates or _order(table, known)
    if order is None:
        two_ways = [cell for cell, day in known.items() if day.day_first != day.month_first]
        tip = f"Say which with --dates day-first or --dates month-first. {advice}"
        raise table.fault(name, text.is_in(two_ways), "whose day may come first or second", tip)
    chosen = {cell: day[order == "month-first"] for cell, day in known.items()}
    if misfits := [cell for cell, day in chosen.items() if day is None]:
        tip = f"Write the whole column in one order. {advice}"
        raise table.fault(name, text.is_in(misfits), f"which is not a {order} date", tip)
    if not chosen:
        return text.clear().cast(pl.Date).extend_constant(None, len(text))
    return text.replace_strict(chosen, default=None, return_dtype=pl.Date)


def spelt_day(cell: str) -> Day | None:
    """The day in a stripped cell that looks like a date whatever its column is called."""
    if len(cell) > 60:
        return None
    cell = " ".join((re.sub(_TIME, "", cell) if ":" in cell else cell).lower().split())
    cell = cell.removeprefix("'")
    if match := _EITHER_ORDER.fullmatch(cell):
        first, _, second, year = match.groups()
        day = Day(_date(year, second, first), _date(year, first, second))
        return day if any(day) else None
    if match := _COMPACT.fullmatch(cell):
        return _one_way(_date(*match.groups()))
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(cell):
            return _one_way(_date(**match.groupdict()))
    return None


def counted_day(cell: str) -> Day | None:
    """The day that a bare number stands for, in a column known to hold dates."""
    if not (match := _NUMBER.fullmatch(cell)):
        return None
    digits = match[1]
    if (number := int(digits)) in _SERIALS:
        return _one_way(_EXCEL_EPOCH + timedelta(number))
    for seconds in (number // 1000**power for power in range(4)):
        if seconds in _UNIX_SECONDS:
            return _one_way(_UNIX_EPOCH + timedelta(seconds // 86_400))
    if re.fullmatch(r"(?:19|20)\d\d(?:\d\d){0,2}", digits):
        return _one_way(_date(digits[:4], digits[4:6] or "1", digits[6:] or "1"))
    return None


def _unix_times_by_day(text: pl.Series) -> pl.Series:
    """Round Unix times down to midnight, or else every cell would be distinct."""
    first = _NUMBER.fullmatch(next(iter(filled_sample(text, 100)), ""))
    if not first or len(first[1]) not in (10, 13, 16, 19):
        return text
    a_day = 86_400 * 10 ** (len(first[1]) - 10)
    counts = text.str.replace(r"\.[0-9]*$", "").cast(pl.Int64, strict=False)
    is_alike = (counts // a_day).is_between(4_000, 47_000).fill_null(False)
    return (counts // a_day * a_day).cast(pl.String).zip_with(is_alike, text)


def _order(table: "Table", days: dict[str, Day]) -> DateOrder | None:
    """By the column's own cells, or else by the table's other columns."""
    if order := _order_shown(list(days.values())):
        return order
    two_ways = [cell for cell, day in days.items() if day.day_first != day.month_first]
    if not two_ways:
        return "day-first"
    shown = set()
    for column in table.text_evidence():
        sample = list(takewhile(bool, map(spelt_day, filled_sample(column, 200))))
        shown.add(_order_shown(cast(list[Day], sample)))
    if len(orders := shown - {None}) == 1:
        return orders.pop()
    # No country writes 03.04.2024 with the month first.
    return "day-first" if all("." in cell for cell in two_ways) else None


def _may_start_with_the_year(cells: list[str]) -> bool:
    """As in 24-03-01, 24-03-02 and so on, where the last part changes as a day does."""
    parts = [re.fullmatch(r"(\d\d)\D(?:0\d|1[0-2])\D([0-2]\d|3[01])", cell) for cell in cells]
    if not all(parts):
        return False
    firsts, lasts = ({match[at] for match in parts if match} for at in (1, 2))
    return len(lasts) > 2 * len(firsts)


def _order_shown(days: list[Day]) -> DateOrder | None:
    day_first = sum(day.month_first is None for day in days)
    month_first = sum(day.day_first is None for day in days)
    if not day_first and not month_first:
        return None
    return "day-first" if day_first >= month_first else "month-first"


def _one_way(day: date | None) -> Day | None:
    return Day(day, day) if day else None


def _date(year: str, month: str, day: str = "1") -> date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) <= _LAST_SHORT_YEAR else 1900
    number = int(month) if month.isdecimal() else _MONTHS.get(month[:4]) or _MONTHS.get(month[:3])
    try:
        return date(century + int(year), number or 0, int(day))
    except ValueError:
        return None
