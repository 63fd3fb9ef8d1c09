"""Reading a column as labels, so that one value has one spelling in every kind of table."""

import json
import re
from collections.abc import Sequence

import polars as pl

from keenmeans.tables.blanks import ALWAYS_BLANK, BLANK, PADDING, filled_sample, spread

# In these cases alone: Nan and Nat are people.
_NOT_LABELS = {case(word) for word in ALWAYS_BLANK for case in (str.lower, str.upper)}
_NOT_LABELS |= {"NaN", "NaT", "Null"}
_DOUBTFUL = {case(word) for word in BLANK - ALWAYS_BLANK for case in (str.lower, str.upper)}
_DOUBTFUL |= {word.capitalize() for word in _DOUBTFUL}
_REGION = re.compile(r"[A-Z]{2,5}|(?i:europe|asia|africa|oceania).*")

# Each is a pattern and what to put in its place.
_TIDYING = (
    ("[\xa0\u2009\u202f]", " "),
    ("[\u2018\u2019]", "'"),
    (r'^="(.*)"$', "$1"),  # How exports keep Excel from dropping leading zeros.
    (r"^'(\s*[=+\-@0-9])", "$1"),  # The same, and our own guard against formulas.
    (r"^(-?[0-9]+)\.0+$", "$1"),
    (r"^([0-9]{4}-[0-9]{2}-[0-9]{2})[ T]00:00:00(?:\.0+)?$", "$1"),
    (r"^(?:True|TRUE)$", "true"),
    (r"^(?:False|FALSE)$", "false"),
)
_TO_REPLACE = "|".join(pattern for pattern, _ in _TIDYING)
_UNTIDY = f"[^ -~]|^ | $|{_TO_REPLACE}"
_FEW_LABELS = 500  # in a sample of 1,000 cells


def read_labels(cells: pl.Series, expected: Sequence[str] = ()) -> pl.Series:
    """Whether NA or None is a blank goes by the `expected` labels, or else by the other cells."""
    if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
        return cells.cast(pl.String)
    if cells.dtype.is_float():
        whole = cells.cast(pl.Int128, strict=False)
        is_whole = (cells == cells.floor()) & whole.is_not_null()
        return whole.cast(pl.String).zip_with(is_whole, cells.fill_nan(None).cast(pl.String))
    text = as_text(cells)
    if spread(text).n_unique() > _FEW_LABELS:  # To find the distinct ones would take longer.
        return _tidy(text, expected)
    distinct = text.unique(maintain_order=True)  # So that its sample is the same each time.
    tidy = _tidy(distinct, expected)
    changed = distinct.ne_missing(tidy)
    return text.replace(distinct.filter(changed), tidy.filter(changed)) if changed.any() else text


def read_keys(cells: pl.Series) -> pl.Series:
    """Equal just where the labels are. Integers are far quicker to compare than their digits."""
    if cells.dtype.is_integer():
        return cells
    if cells.dtype == pl.String:
        whole = cells.cast(pl.Int64, strict=False)
        is_whole = whole.null_count() == cells.null_count()
        if is_whole and (cells.filter(cells < "1") == "0").all():  # 007 is not 7
            return whole
    return read_labels(cells)


def as_text(cells: pl.Series) -> pl.Series:
    """Any column as text, the types that Polars will not cast included."""
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("iso")
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        return pl.Series(cells.name, map(cell_as_text, cells.to_list()), dtype=pl.String)
    return cells.cast(pl.String)


def cell_as_text(cell: object) -> str | None:
    if isinstance(cell, list | dict):
        return json.dumps(cell, default=str, ensure_ascii=False)
    return None if cell is None else str(cell)


def _tidy(text: pl.Series, expected: Sequence[str]) -> pl.Series:
    if len(rows := text.str.contains(_UNTIDY).arg_true()):
        odd = text.gather(rows).str.strip_chars(PADDING).str.normalize("NFC")
        if odd.str.contains(_TO_REPLACE).any():
            for pattern, replacement in _TIDYING:
                odd = odd.str.replace_all(pattern, replacement)
        text = text.clone().scatter(rows, odd)
    others = filled_sample(pl.Series(expected, dtype=pl.String) if expected else text)
    blanks = set(_NOT_LABELS)
    if 2 * sum(bool(re.search(r"\d", label)) for label in others) > len(others):
        blanks |= _DOUBTFUL  # Among IDs, None would pass for the best customer of all.
    elif others and not any(map(_REGION.fullmatch, others)):
        blanks.add("NA")  # R's blank, unless it is North America or Namibia.
    is_blank = text.is_in(list(blanks - {*expected}))
    return text.set(is_blank, None) if is_blank.any() else text
