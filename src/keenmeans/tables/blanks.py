"""The spellings of an empty cell, and samples of the cells that are not empty."""

import polars as pl

_EXCEL_ERRORS = (
    "#n/a #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #error! #getting_data "
    "#nv #wert! #bezug! #zahl! #valeur! #n/d #n/b #¡valor! #¡div/0! #¡ref!"
)
_DASHES = "- -- --- '-- '--- \u2013 \u2014 \u2212"
# These mean nothing else in any column.
ALWAYS_BLANK = frozenset(
    rf"n/a n.a. n.a null (null) [null] <null> nan nat <na> \n (blank) (empty) ? . .. ... "
    rf"0000-00-00 {_EXCEL_ERRORS} {_DASHES}".split()
) | {""}
# Among numbers or dates these are blanks too. Among words they may be answers.
BLANK = ALWAYS_BLANK | {
    *("na", "n/d", "n.d.", "k.a.", "none", "nil", "missing", "unknown", "undefined", "blank"),
    *("empty", "tbd", "not available", "not applicable", "no data", "0000-00-00 00:00:00"),
}
# What surrounds a cell unseen: every kind of space, and marks of zero width.
PADDING = " \0\t\r\n\v\f\xa0\u2007\u2009\u202f\u3000\u200b\u200e\u200f\u2060\ufeff"

_SAMPLED_CELLS = 1_000


def is_blank(cell: str) -> bool:
    return cell.strip(PADDING).lower() in BLANK


def without_blanks(text: pl.Series) -> pl.Series:
    """Stripped cells, with null for every spelling of blank."""
    stripped = text.str.strip_chars(PADDING)
    return stripped.set(stripped.str.to_lowercase().is_in(list(BLANK)), None)


def spread(cells: pl.Series, most: int = _SAMPLED_CELLS) -> pl.Series:
    """Up to `most` cells from all along the column."""
    return cells if len(cells) <= most else cells.gather_every(len(cells) // most + 1)


def filled_sample(text: pl.Series, most: int = _SAMPLED_CELLS) -> list[str]:
    """Stripped cells that are not blank. It is empty only if the whole column is."""

    def filled(cells: pl.Series) -> list[str]:
        stripped = (cell.strip(PADDING) for cell in spread(cells, most).to_list() if cell)
        return [cell for cell in stripped if cell.lower() not in BLANK]

    sample = filled(text)
    if len(text) > most and len(sample) < most // 50:  # The values may lie between those taken.
        return filled(without_blanks(text.drop_nulls()).drop_nulls())
    return sample
