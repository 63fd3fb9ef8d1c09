"""How one number is spelt: its digits, its marks, and the signs and units around them.

Python matches these patterns against samples and Polars against whole columns, so they keep to
the syntax that the two share.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from keenmeans.tables.options import DecimalMark

GROUP_SPACES = " '\u2019\xa0\u2009\u202f"
CURRENCY_SIGNS = "$£¥¢฿\u20a0-\u20c0"
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
# From the first digit to the last, whatever the marks between them mean.
DIGITS = rf"[.,]?[0-9]+(?:[.,{GROUP_SPACES}][0-9]+)*\.?{_EXPONENT}"
# One mark before three digits: a thousand and more, or one and a bit.
TWO_WAYS = r"^[1-9][0-9]{0,2}[.,][0-9]{3}$"


def _well_formed(decimal: str, thousands: str) -> str:
    group = f"[{thousands}{GROUP_SPACES}]"
    # Pairs are India's lakhs and crores: 12,34,567.
    grouped = f"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    whole = grouped if thousands == "," else grouped.partition("|")[0]
    return f"^(?:(?:{whole}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){_EXPONENT}$"


WELL_FORMED: dict[DecimalMark, str] = {
    "point": _well_formed(".", ","),
    "comma": _well_formed(",", "."),
}

_CURRENCY = (
    "Ł|"  # A pound sign, when a few accents have led to the wrong Windows code page.
    rf"[A-Z]{{0,2}}[{CURRENCY_SIGNS}]|[kK]r\.?|zł|Kč|Ft|lei|Rs\.?|Rp|RM|Fr\.|円|元|[eE]uros?"
    "|USD|EUR|GBP|JPY|CNY|RMB|INR|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|UAH|TRY|BRL|MXN"
    "|ARS|CLP|COP|ZAR|NGN|KES|EGP|AED|SAR|ILS|SGD|HKD|TWD|KRW|THB|IDR|MYR|PHP|VND|PKR"
)
_MEASURE = "kg|g|lbs?|km|cm|mm|in|years?|yrs?|months?|weeks?|days?|hours?|hrs?|mins?"
_SAME_UNIT = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_POWERS = {None: "", "%": "e-2", "k": "e3", "K": "e3", "M": "e6", "bn": "e9"}
_MINUS = "-\u2212\u2013"
# What is left of a cell when its digits are replaced by 0 and its spaces are removed.
_DRESS = re.compile(
    rf"(?:'|=\")?\(?[{_MINUS}+]?(?P<before>{_CURRENCY})?[{_MINUS}+(]?0"
    rf"(?P<power>%|[kKM]|bn)??\)?(?P<after>{_CURRENCY}|{_MEASURE})?[-)]?\"?"
)
# Excel's accounting format shows zero as a dash beside the currency.
ACCOUNTING_ZERO = rf"^(?:[{CURRENCY_SIGNS}]\s*-|-\s*[{CURRENCY_SIGNS}])$"

_digits = re.compile(DIGITS)
_fits = {mark: re.compile(pattern).match for mark, pattern in WELL_FORMED.items()}


class Dress(NamedTuple):
    """What stands round the digits. `sign + digits + power` is a plain number."""

    sign: str
    power: str
    unit: str


@lru_cache(maxsize=1_000)
def dress_of(outline: str) -> Dress | None:
    """The meaning of a cell whose digits are replaced by 0, such as `($0)`. None for junk."""
    match = _DRESS.fullmatch("".join(outline.split()))
    minuses = sum(map(outline.count, _MINUS + "("))
    if not match or minuses > 1 or outline.count("(") != outline.count(")"):
        return None
    unit = match["after"] or match["before"] or ("%" if match["power"] == "%" else "")
    unit = _SAME_UNIT.get(unit, unit).removesuffix(".").removesuffix("s")
    return Dress("-" * minuses, _POWERS[match["power"]], unit)


def digits_of(cell: str) -> str | None:
    """The digits and marks of a stripped cell, if it is a number as people write one."""
    if cell.isascii() and cell.replace(".", "", 1).isdigit():
        return cell
    match = _digits.search(cell)
    if not match or not dress_of(f"{cell[: match.start()]}0{cell[match.end() :]}"):
        return "0" if re.match(ACCOUNTING_ZERO, cell) else None
    return match[0] if any(fits(match[0]) for fits in _fits.values()) else None


def mark_shown_by(digits: str) -> DecimalMark | None:
    """The decimal mark, if only one of the two makes sense of these digits."""
    marks = [mark for mark, fits in _fits.items() if fits(digits)]
    return marks[0] if len(marks) == 1 else None


def rough_value(cell: str, mark: DecimalMark) -> float | None:
    """The size of one cell, taken out of its column."""
    digits = digits_of(cell)
    if digits is None:
        return None
    is_point = (mark_shown_by(digits) or mark) == "point"
    plain = re.sub(f"[{',' if is_point else '.'}{GROUP_SPACES}]", "", digits)
    return float(plain.replace(",", "."))
