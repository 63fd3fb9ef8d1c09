"""What a column holds, judged from a sample."""

import re
from collections import Counter
from statistics import median_high
from typing import Literal

import polars as pl

from keenmeans.tables.blanks import filled_sample, spread
from keenmeans.tables.dates import counted_day, spelt_day
from keenmeans.tables.numerals import digits_of

Kind = Literal["empty", "number", "date", "code", "text"]

_DATE_NAME = re.compile(
    r"(?<!\bto )(?:\b|order|ship|birth|start|end)(?:date|datetime|timestamp)\b|datum\b"
    r"|\b(?:dt|dob|fecha|birthday|epoch|unix)\b"
    r"|\b(?:\w+ed (?:at|on)|ts|created|updated|joined|signup|registered|(?:member|customer) since"
    r"|(?:order|event|purchase|transaction|signup) (?:time|day)|(?:seen|paid|login|order) at)$"
)
# 3+, >5, 3 or more, 5 - Excellent, I love it!+5
_LEVEL = re.compile(r"\d+ ?\+|[<>≤≥]=? ?\d+|\d+ or \w+|\d\d? ?[-=(] ?[^\W\d].*|\D{4,}[-+]\d")
_SERIAL = r"[A-Z]{0,2}\d{4,}[A-Z]{0,2}"
_MOST_EXACT_DIGITS = 15
_MOST_LEVELS = 15


def kind_of_cells(cells: pl.Series, name: str) -> Kind:
    if cells.null_count() == len(cells):
        return "empty"
    if cells.dtype in (pl.Date, pl.Datetime):
        return "date"
    if cells.dtype.is_numeric():
        return _kind_of_typed_numbers(cells, name)
    if cells.dtype != pl.String:
        return "text"
    sample = filled_sample(cells)
    return _kind_of_text(sample, name) if sample else "empty"


def _kind_of_typed_numbers(cells: pl.Series, name: str) -> Kind:
    sample = [value for value in spread(cells).to_list() if value is not None and value == value]
    if not sample:
        is_empty = cells.dtype.is_float() and cells.is_nan().all()
        return "empty" if is_empty else "number"
    middle = median_high(sample)
    if middle > 1_000 and _are_dates([str(x).removesuffix(".0") for x in sample], name):
        return "date"
    is_long = middle >= 10**_MOST_EXACT_DIGITS and (cells.dtype.is_integer() or middle < 2**64)
    return "code" if is_long else "number"


def _kind_of_text(sample: list[str], name: str) -> Kind:
    counts = Counter(sample)
    distinct = list(counts)
    if _are_dates(distinct, name):
        return "date"
    junk = [cell for cell in distinct if digits_of(cell) is None]
    if 2 * len(junk) > len(distinct) or _is_worded_scale(counts, junk):
        return "text"
    return "code" if _are_codes(counts, junk) else "number"


def _are_dates(cells: list[str], name: str) -> bool:
    glance = cells[:: len(cells) // 50 + 1]
    if _is_date_name(name):
        days = [spelt_day(cell) or (len(cell) > 4 and counted_day(cell)) for cell in glance]
        return 2 * sum(map(bool, days)) > len(glance)
    if all(map(digits_of, glance)):
        # Bare digits must all be dates, and a lone 20240304 may well be a sum of money.
        return len(cells) > 2 and all(map(spelt_day, cells))
    return 2 * sum(spelt_day(cell) is not None for cell in glance) > len(glance)


def _is_date_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name)
    return bool(_DATE_NAME.search(words.lower().strip()))


def _is_worded_scale(counts: Counter[str], junk: list[str]) -> bool:
    """Whether the cells that are not numbers are levels, such as 3+, and not slips."""
    if not junk or len(counts) > _MOST_LEVELS:
        return False
    if all(_LEVEL.fullmatch(cell) for cell in junk):
        return True
    cells = counts.total()
    return cells >= 2 * len(counts) and max(counts[cell] for cell in junk) >= max(2, cells / 100)


def _are_codes(counts: Counter[str], junk: list[str]) -> bool:
    digits = [cell.strip("'=\"") for cell in counts.keys() - set(junk)]
    # Such as invoice 536365 beside credit note C536379.
    lettered = sum(counts[cell] for cell in junk if re.fullmatch(_SERIAL, cell))
    if lettered > 1 and sum(bool(re.fullmatch(_SERIAL, x)) for x in digits) > 0.9 * len(digits):
        return True
    if all(re.fullmatch(r"\+\d{9,}", cell) for cell in digits):  # Telephone numbers.
        return True
    if not all(map(str.isdecimal, digits)):
        return False
    is_padded = min(map(len, digits)) > 2 and any(cell.startswith("0") for cell in digits)
    return is_padded or median_high(map(len, digits)) > _MOST_EXACT_DIGITS
