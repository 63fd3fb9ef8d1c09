"""Reading numbers and dates in SQL. What `assign` would parse or refuse stops the query."""

import datetime
from collections.abc import Iterable

from sqlglot import exp

from keenmeans.export.sql.steps import Step, Steps
from keenmeans.tables.blanks import BLANK, PADDING
from keenmeans.tables.options import DateOrder

_POINT = "('.')"  # No country writes 03.04.2024 with the month first.


def stripped(steps: Steps, text: exp.Expr) -> exp.Expr:
    # Few databases can hold the character 0.
    padding = steps.constant("padding", PADDING.replace("\0", ""))
    return steps.sql("stripped(x, padding)", x=text, padding=padding)


def place_among(steps: Steps, name: str, words: Iterable[str], text: exp.Expr) -> exp.Expr:
    """Above 0 if the text is one of the words, and NULL if it is NULL."""
    listed = steps.constant(name, f"|{'|'.join(sorted(words))}|")
    return steps.sql("STR_POSITION(words, '|' || x || '|')", words=listed, x=text)


def stop(steps: Steps, column: str, problem: str) -> exp.Expr:
    """It quotes the cell, which also keeps a planner from raising the error in advance."""
    return steps.sql(
        "stop(start || as_text(x))",
        start=f"keenmeans: {problem} in {column}: ",
        x=steps.sql.cell(column),
    )


def number(steps: Steps, column: str) -> exp.Column:
    sql, cell = steps.sql, steps.sql.cell(column)
    value = sql(
        "CASE WHEN is_number(x) THEN CAST(x AS DOUBLE) WHEN blank = 0 THEN refusal END",
        x=cell,
        blank=_place_among_blanks(steps, stripped(steps, sql("as_text(x)", x=cell))),
        refusal=stop(steps, column, "not a plain number"),
    )
    return steps.add(Step.cells, column, value)


def days_before(
    steps: Steps, column: str, day: datetime.date, order: DateOrder | None
) -> exp.Column:
    """By way of text, which is all that a DATE, a time stamp and 20241231 have in common."""
    sql = steps.sql
    text = stripped(steps, sql("day_text(x)", x=sql.cell(column)))
    text = steps.add(Step.texts, f"{column} text", text)
    ends = "AND SUBSTRING(x, 11, 1) IN ('', ' ', 'T')"
    marks = "('-', '/', '.')"
    # Each is a test, and where the year, the month and the day begin.
    layouts = {
        f"SUBSTRING(x, 5, 1) IN {marks} {ends}": (1, 6, 9),
        "x BETWEEN '19' AND '21' AND SUBSTRING(x, 9, 3) IN ('', '.0')": (1, 5, 7),
        f"SUBSTRING(x, 3, 1) IN {marks if order else _POINT} {ends}": (
            (7, 1, 4) if order == "month-first" else (7, 4, 1)
        ),
    }
    parts = "SUBSTRING(x, {}, 4) || SUBSTRING(x, {}, 2) || SUBSTRING(x, {}, 2)"
    digits = sql.case((sql(t, x=text), sql(parts.format(*at), x=text)) for t, at in layouts.items())
    digits = steps.add(Step.labels, f"{column} digits", digits)
    # Checked first, since a database would make a day of 2024-3--4.
    value = sql(
        "CASE WHEN blank = 0 THEN COALESCE(CASE "
        "WHEN x LIKE '________' AND stripped(x, '0123456789') || '|' = '|' "
        "THEN days_between(iso, last) END, refusal) END",
        blank=_place_among_blanks(steps, text),
        x=digits,
        iso=sql(parts.replace("||", "|| '-' ||").format(1, 5, 7), x=digits),
        last=day.isoformat(),
        refusal=stop(steps, column, "not a date" if order else "not a date, or needs --dates,"),
    )
    return steps.add(Step.cells, f"{column} days", value)


def _place_among_blanks(steps: Steps, text: exp.Expr) -> exp.Expr:
    return place_among(steps, "blanks", BLANK, steps.sql("LOWER(x)", x=text))
