"""A faulty numeric column is never taken for text, and a value has one label."""

from datetime import date, datetime, timedelta

import polars as pl
import pytest

from keenmeans.tables.table import Table
from keenmeans.tables.values import keys, kind_of, labels


@pytest.mark.parametrize(
    ("kind", "name", "cells"),
    [
        ("empty", "a", [None, None]),
        ("empty", "a", ["n/a", " "]),
        ("empty", "a", [float("nan")]),
        ("number", "a", ["1", "2", "lots"]),
        ("number", "a", ["n/a"] * 9_998 + ["12", "n/a"]),
        ("number", "a", ["1", "2", "3"] * 100 + ["x"]),
        ("number", "a", [*map(str, range(50)), *["refused"] * 20]),
        ("number", "a", ["12", "13", "9" * 16]),
        ("number", "a", ["01", "02", "12"]),
        ("number", "income", [45355, 45356, 45357]),
        ("number", "spend_to_date", [45355, 45356, 45357]),
        ("number", "revenue", [20240304]),
        ("number", "days_since_order_date", [5, 40, 300]),
        ("date", "a", [19970101, 19970112, 19980630]),
        ("date", "SignupDate", [45355, 45356, 0]),
        ("date", "created_at", ["1709596799"]),
        ("date", "a", ["3/4/2024", "3/5/2024", "soon"]),
        ("code", "a", ["00123", "90210"]),
        ("code", "a", ["12345678901234567890"]),
        ("code", "a", [2**62, 2**62 + 1]),
        ("code", "a", ["+442079460000", "+442079460001"]),
        ("code", "a", ["536365", "536366", "536367", "C536379", "C536379"]),
        ("text", "a", ["Ann", "Bob", "7"]),
        ("text", "a", ["0", "1", "2", "3+"]),
        ("text", "a", ["-1", "0", "+1", "I love it!+5"] * 9),
        ("text", "a", ["2", "3", "5 - Excellent"]),
        ("text", "a", ["C10001", "C10002"]),
        ("text", "a", ["555-0100", "555-0101"]),
        ("text", "a", ["12 High Street", "3 Low Road"]),
        ("text", "a", ["18-24", "25-34"]),
        ("text", "a", ["²", "③"]),
        ("text", "a", [True, False]),
        ("text", "a", pl.Series(["1", "2"], dtype=pl.Categorical)),
        ("text", "a", [[1], [2]]),
        ("text", "a", [timedelta(1)]),
    ],
)
def test_what_a_column_holds(kind, name, cells):
    assert kind_of(Table(pl.DataFrame({name: cells})), name) == kind


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("1", [1, 1.0, "1", "1.0", " 1 ", "1.00"]),
        ("2.5", [2.5, "2.5"]),
        ("true", [True, "TRUE", "True"]),
        ("007", ["007", "'007", '="007"']),
        ("1.10", ["1.10"]),
        (str(2**62 + 1), [2**62 + 1, str(2**62 + 1)]),
        ("1000000000000000000", [1e18]),
        ("2024-03-04", [date(2024, 3, 4), datetime(2024, 3, 4), "2024-03-04"]),
        ("Zoë O'Neil", ["Zoe\u0308\xa0O\u2019Neil"]),
        ("=1+1", ["'=1+1"]),
        (None, [None, float("nan"), "", " ", "NULL", "n/a", "#N/A", "NaN", "-"]),
    ],
)
def test_one_value_has_one_label(expected, spellings):
    for cell in spellings:
        assert labels(Table(pl.DataFrame({"a": [cell]})), "a").to_list() == [expected]


@pytest.mark.parametrize(
    ("cells", "is_label"),
    [
        (["NA", "EU"], True),
        (["NA", "Male"], False),
        (["NA", "C001"], False),
        (["None", "Gold"], True),
        (["unknown", "yes"], True),
        (["None", "17850"], False),
        (["Nan", "Ann"], True),
    ],
)
def test_a_word_for_nothing_may_be_a_category(cells, is_label):
    assert labels(Table(pl.DataFrame({"a": cells})), "a")[0] == (cells[0] if is_label else None)


@pytest.mark.parametrize("odd", ["007", "+7", "7.0", " 7", "-0", "n/a", "'7", None])
@pytest.mark.parametrize("count", [20, 2000])
def test_keys_are_equal_just_where_labels_are(odd, count):
    table = Table(pl.DataFrame({"id": [odd, *map(str, range(count))]}))
    found, spelt = keys(table, "id"), labels(table, "id")
    assert found.is_first_distinct().equals(spelt.is_first_distinct())
    assert spelt[0] == {"7.0": "7", " 7": "7", "'7": "7", "n/a": None}.get(odd, odd)
    assert table.cells["id"][0] == odd
