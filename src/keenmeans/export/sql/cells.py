"""Reading numbers and dates in SQL. What `assign` would parse or refuse stops the query."""

import datetime
from collections.abc import Iterable

from sqlglot import exp

from keenmeans.export.sql.steps import Step, Steps
from keenmeans.tables.blanks import BLANK, PADDING
from keenmeans.tables.options import DateOrder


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
    # Each is a test, and where the year, the month and the day begin.
    layouts = [
        ("SUBSTRING(x, 5, 1) IN ('-', '/', '.')", (1, 6, 9)),
        (
            "x BETWEEN '19' AND '21' AND is_number(x) AND SUBSTRING(x, 9, 2) IN ('', '.0')",
            (1, 5, 7),
        ),
        (
            "SUBSTRING(x, 3, 1) " + ("IN ('-', '/', '.')" if order else "= '.'"),
            (7, 1, 4) if order == "month-first" else (7, 4, 1),
        ),
    ]
    rewritten = "SUBSTRING(x, {}, 4) || '-' || SUBSTRING(x, {}, 2) || '-' || SUBSTRING(x, {}, 2)"
    iso = sql.case((sql(test, x=text), sql(rewritten.format(*at), x=text)) for test, at in layouts)
    iso = steps.add(Step.labels, f"{column} day", iso)
    value = sql(
        "CASE WHEN blank = 0 THEN COALESCE("
        "CASE WHEN iso LIKE '____-__-__' THEN days_between(iso, last) END, refusal) END",
        blank=_place_among_blanks(steps, text),
        iso=iso,
        last=day.isoformat(),
        refusal=stop(steps, column, "not a date" if order else "not a date, or needs --dates,"),
    )
    return steps.add(Step.cells, f"{column} days", value)


def _place_among_blanks(steps: Steps, text: exp.Expr) -> exp.Expr:
    return place_among(steps, "blanks", BLANK, steps.sql("LOWER(x)", x=text))
