"""Reading categories, yes or no, and IDs in SQL, in the spellings that `tables.labels` takes."""

import re
import string
import unicodedata
from collections.abc import Collection, Sequence

import polars as pl
from sqlglot import exp

from keenmeans.export.sql.cells import place_among, stop, stripped
from keenmeans.export.sql.steps import Step, Steps
from keenmeans.segments.columns import ANSWERS
from keenmeans.tables.blanks import BLANK
from keenmeans.tables.labels import read_labels

_LOOKALIKES = dict.fromkeys("\xa0\u2009\u202f", " ") | dict.fromkeys("\u2018\u2019", "'")
_MOST_NESTED_CALLS = 12  # SQLite's parser has a short stack.
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def flag(steps: Steps, column: str) -> exp.Column:
    sql, text = steps.sql, _text(steps, column)

    def place_of(answer: int, name: str) -> exp.Expr:
        words = {word for word, meaning in ANSWERS.items() if meaning == answer}
        words |= {word.upper().translate(_ASCII_LOWER) for word in words}  # LOWER may skip É.
        words |= {f"{answer}.{'0' * places}" for places in range(1, 5)}
        return place_among(steps, name, words, sql("LOWER(x)", x=text))

    value = sql(
        "CASE WHEN yes > 0 THEN 1 WHEN nay > 0 THEN 0 WHEN blank = 0 THEN refusal END",
        yes=place_of(1, "yes"),
        nay=place_of(0, "no"),
        blank=_place_among_blanks(steps, text, ["yes"]),
        refusal=stop(steps, column, "not yes or no"),
    )
    return steps.add(Step.cells, column, value)


def key(steps: Steps, column: str) -> exp.Column:
    """An ID, as text. The case of its letters counts."""
    label = steps.sql("composed(x)", x=_label(steps, column, ["1"]))
    return _swapped(steps, column, label, _LOOKALIKES)


def category(steps: Steps, column: str, levels: Sequence[str]) -> exp.Column:
    """The label in small letters, to be tested with `is_level`."""
    letters = {letter for level in levels for each in _spellings(level) for letter in each}
    # LOWER may leave these alone, and may not know a last sigma from another.
    swaps = {
        other: letter
        for letter in sorted(letters)
        for other in (letter.upper(), letter.title(), *("ς" * (letter == "σ")))  # noqa: RUF001
        if len(other) == 1 and not other.isascii() and _small(other) == letter != other
    }
    swaps |= {odd: plain for odd, plain in _LOOKALIKES.items() if plain in letters}
    swaps |= {"İ": "İ".lower()} if "\u0307" in letters else {}
    return _swapped(steps, column, _label(steps, column, levels), swaps, "LOWER(x)")


def is_level(steps: Steps, label: exp.Expr, level: str) -> exp.Expr:
    first, *others = map(steps.sql.value, _spellings(level))
    if others:
        return exp.In(this=label.copy(), expressions=[first, *others])
    return exp.EQ(this=label.copy(), expression=first)


def _spellings(level: str) -> list[str]:
    small = _small(level)
    spellings = [small, unicodedata.normalize("NFD", small)]
    if re.match(r"[=+\-@0-9]", small):
        spellings.append(f"'{small}")  # How a spreadsheet is told that it is text.
    if re.fullmatch(r"\d{4}-\d\d-\d\d", small):
        spellings += [
            f"{small}{mark}00:00:00{end}" for mark in " t" for end in ("", ".000", ".000000")
        ]
    return list(dict.fromkeys(spellings))


def _small(text: str) -> str:
    return text.lower().replace("ς", "σ")  # noqa: RUF001


def _text(steps: Steps, column: str) -> exp.Column:
    text = steps.sql("as_text(x)", x=steps.sql.cell(column))
    return steps.add(Step.texts, f"{column} text", stripped(steps, text))


def _label(steps: Steps, column: str, examples: Collection[str]) -> exp.Column:
    sql, text = steps.sql, _text(steps, column)
    refusal = sql("as_text(x)", x=stop(steps, column, "not a plain label"))
    branches = [
        (sql("x > 0", x=_place_among_blanks(steps, text, examples)), exp.null()),
        (sql("""SUBSTRING(x, 1, 2) = '="'""", x=text), refusal),
    ]
    if any(re.fullmatch(r"-?[0-9]+", example) for example in examples):
        is_rounded = "STR_POSITION(x, 'e+') > 0 AND is_number(x)"  # A float that lost digits.
        is_whole = (
            "STR_POSITION(x, '.0') > 1 "
            "AND REPLACE(stripped(x || '|', '-0123456789'), '0', '') = '.|'"
        )
        whole = sql("SUBSTRING(x, 1, STR_POSITION(x, '.') - 1)", x=text)
        branches += [(sql(is_rounded, x=text), refusal.copy()), (sql(is_whole, x=text), whole)]
    return steps.add(Step.labels, f"{column} label", sql.case(branches, text.copy()))


def _place_among_blanks(steps: Steps, text: exp.Expr, examples: Collection[str]) -> exp.Expr:
    """Whether NA or None is a blank depends on the labels beside it, so the reader is asked."""
    cases = (str.lower, str.upper, str.capitalize)
    words = [*{case(word) for word in BLANK for case in cases}, "NaN", "NaT"]
    read = read_labels(pl.Series([*words, *examples]))
    known = {example.lower() for example in examples}
    blanks = {word for word, label in zip(words, read, strict=False) if label is None}
    return place_among(steps, "blank_labels", {w for w in blanks if w.lower() not in known}, text)


def _swapped(
    steps: Steps, column: str, text: exp.Expr, swaps: dict[str, str], last: str = "x"
) -> exp.Column:
    sql, turn = steps.sql, 0
    single = {old: new for old, new in swaps.items() if len(new) == 1 and sql.dialect.has_translate}
    if single:
        old, new = "".join(single), "".join(single.values())
        text = sql("TRANSLATE(x, old, new)", x=text, old=old, new=new)
    for count, old in enumerate((old for old in swaps if old not in single), start=1):
        text = sql("REPLACE(x, old, new)", x=text, old=old, new=swaps[old])
        if not count % _MOST_NESTED_CALLS:
            text, turn = steps.add(Step.letters, f"{column} letters", text, turn), turn + 1
    return steps.add(Step.letters, column, sql(last, x=text), turn)
