"""Where a file's table begins: below any title, with or without a line of names."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import ceil
from typing import Literal, NamedTuple

from keenmeans.errors import InputError
from keenmeans.tables.blanks import PADDING, is_blank
from keenmeans.tables.dates import spelt_day
from keenmeans.tables.limits import check_width
from keenmeans.tables.numerals import digits_of
from keenmeans.tables.table import column_names

HEAD_ROWS = 60
_COLUMNS_JUDGED = 40
_CAPTION = re.compile(r"#\s*\S.*|[^:]+:(?:\s.*)?|sep=")


class Row(NamedTuple):
    """A row that is not empty, with the first and last of the lines that it takes."""

    line: int
    last_line: int
    fields: list[str]


class Heading(NamedTuple):
    names: list[str]
    unnamed: list[str]
    first_line: int  # Of the rows of data.
    notes: tuple[str, ...]


def value_kind(cell: str) -> Literal["number", "date"] | None:
    return "number" if digits_of(cell) else "date" if spelt_day(cell) else None


def find_heading(head: Sequence[Row], header: bool | None, source: str, unit: str) -> Heading:
    """Find the names among the first rows. `unit` is what the user calls one: a line or a row."""
    check_width(max(len(row.fields) for row in head))
    rows = [[field.strip(PADDING) for field in row.fields] for row in head]
    sizes = [sum(map(bool, row)) for row in rows]
    # pandas leaves its index without a name.
    fullness = [n + 0.5 * (not row[0] and all(row[1:])) for n, row in zip(sizes, rows, strict=True)]
    # Notes beside the table must not make its own rows look narrow.
    usual = sorted(sizes)[len(sizes) * 3 // 4]
    wide = [at for at, size in enumerate(fullness) if 2 * size > usual]
    judge = _Judge([rows[at] for at in wide[len(wide) // 2 :]])
    first_data = next((at for at in wide if judge.is_full_of_data(rows[at])), len(rows))

    def merit(at: int) -> tuple[bool, float, bool, int]:
        data, names = judge.votes(rows[at])
        follows_gap = at > 0 and head[at].line > head[at - 1].last_line + 1
        size = fullness[at] if judge.has_values else ceil(fullness[at])
        order = at if follows_gap and names > data else -at
        return names > data, size, not _CAPTION.fullmatch(rows[at][0]), order

    above = [at for at in wide if at < first_data]
    top = max(above, key=merit, default=first_data)
    if header is False:
        top = next(at for at, row in enumerate(rows) if at == wide[0] or not _is_title(row))
    where = f"{unit} {head[top].line:,} of {source}"
    if header is None:
        header = _holds_names(rows[top], judge, where)
        if top and not header:
            raise InputError(
                f"{unit.capitalize()} {head[0].line} of {source} has {sizes[0]} cell(s), but the "
                f"data from {unit} {head[top].line} on has {sizes[top]}. If the column names are "
                "missing, pass --no-header. If a line is split wrongly, pass --separator."
            )

    notes = [f"Skipped {top} {unit}(s) above the table, as a title."] if top else []
    if header:
        labels = [_tidy_name(field) for field in rows[top]]
        names = column_names(labels)
        unnamed = [name for name, label in zip(names, labels, strict=True) if not label]
        if top + 2 < len(rows) and rows[top + 1] != rows[top] and judge.is_units(rows[top + 1]):
            top += 1
            notes.append(f"Skipped {unit} {head[top].line}, as the columns' units or descriptions.")
        return Heading(names, unnamed, head[top].last_line + 1, tuple(notes))
    names = column_names(f"column_{number}" for number in range(1, len(rows[top]) + 1))
    notes.append("There are no column names, so the columns are column_1, column_2 and so on.")
    return Heading(names, names, head[top].line, tuple(notes))


class _Judge:
    """Tells names from data, by what each column holds further down."""

    def __init__(self, body: list[list[str]]) -> None:
        width = min(max(map(len, body)), _COLUMNS_JUDGED)
        self.body = body
        self.columns = [
            [row[at] for row in body if at < len(row) and not is_blank(row[at])]
            for at in range(width)
        ]
        self.kinds = list(map(self._usual_kind, self.columns))
        self.has_values = any(self.kinds)

    @staticmethod
    def _usual_kind(cells: list[str]) -> str | None:
        kinds = list(map(value_kind, cells[:12]))
        return next(
            (kind for kind in ("number", "date") if 2 * kinds.count(kind) > len(kinds)), None
        )

    def votes(self, row: list[str]) -> tuple[int, int]:
        """How many of the row's cells look like data, and how many like names."""
        data = names = 0
        twins = self.body.count(row)
        if not twins and _are_periods(values := [cell for cell in row if digits_of(cell)]):
            return 0, len(values)
        for cell, kind, column in zip(row, self.kinds, self.columns, strict=False):
            if is_blank(cell) or not column:
                continue
            if (value_kind(cell) == kind) if kind else (column.count(cell) > twins):
                data += 1
            elif kind or (not re.search(r"\d", cell) and all(re.search(r"\d", x) for x in column)):
                names += 1
        return data, names

    def is_full_of_data(self, row: list[str]) -> bool:
        data, names = self.votes(row)
        is_caption = row[0].endswith(":")
        return data > names and 2 * data > sum(map(bool, self.kinds)) and not is_caption

    def is_units(self, row: list[str]) -> bool:
        """Whether the row has words, such as (kg), above all the numbers, or has only dashes."""
        above = [cell for cell, kind in zip(row, self.kinds, strict=False) if kind == "number"]
        if not above or self.votes(row)[0] or any(map(value_kind, row)):
            return False
        words = [cell for cell in above if not is_blank(cell)]
        has_no_id = is_blank(row[0]) and len(row) > 1
        return len(words) == len(above) > 1 or (has_no_id and (bool(words) or "-" in above))


def _is_title(row: list[str]) -> bool:
    return sum(map(bool, row)) == 1 and (len(row) == 1 or " " in "".join(row))


def _holds_names(row: list[str], judge: _Judge, where: str) -> bool:
    data, names = judge.votes(row)
    if data <= names:
        return True
    values = [cell for cell in row if value_kind(cell)]
    if values == list(map(str, range(len(values)))) and values == [cell for cell in row if cell]:
        # What pandas writes for unnamed columns; among whole numbers it could be a row.
        if not all(cell.lstrip("-").isdecimal() for cells in judge.columns for cell in cells):
            return True
        names = len(values) > 2
    if names:
        raise InputError(
            f"It is unclear whether {where} holds column names or data. "
            "Say which with --header or --no-header."
        )
    return False


def _are_periods(cells: list[str]) -> bool:
    """Whether the cells are years in a run, which are common as names and rare as data."""
    if len(cells) < 2 or not all(
        re.fullmatch(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])?", cell) for cell in cells
    ):
        return False
    steps = {abs(int(later) - int(cell)) for cell, later in pairwise(cells)}
    return steps <= {1, 89}  # From 202312 to 202401.


def _tidy_name(field: str) -> str:
    """On one line, and without the apostrophe with which we guard against formulas."""
    return re.sub(r"^'(?=[=+\-@])", "", " ".join(field.split()))
