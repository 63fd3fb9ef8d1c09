"""A numeric column with a fault is reported, and is never taken for text."""

from decimal import Decimal

import polars as pl
import pytest

from keenmeans.errors import InputError
from keenmeans.tables.numbers import is_meant_as_numbers, read_numbers
from keenmeans.tables.table import Table


def numbers_of(cells):
    return read_numbers(Table(pl.DataFrame({"spend": cells})), "spend", "Fix it.")


@pytest.mark.parametrize(
    "cells",
    [
        ["-1", " 2 ", "+3e1"],
        [Decimal("-1.0"), Decimal("2.0"), Decimal("30.0")],
        pl.Series([-1, 2, 30], dtype=pl.Int8),
        pl.Series([-1, 2, 30], dtype=pl.Int128),
        pl.Series([-1, 2, 30], dtype=pl.Float32),
    ],
)
def test_every_kind_of_number_is_read(cells):
    column = numbers_of(cells)
    assert (column.values.to_list(), column.low, column.high) == ([-1, 2, 30], -1, 30)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, None, 3], "'spend' is blank at row 2"),
        ([None, None], r"is blank at row 1 \(2 of its cells"),
        (pl.Series([None], dtype=pl.Float64), "is blank at row 1"),
        ([1.0, float("nan")], "is blank at row 2"),
        (["1", " "], "is blank at row 2"),
        (["1", "NaN"], "holds 'NaN', which is not a plain number"),
        (["1", "2", "1,200"], "holds '1,200', .* at row 3"),
        ([1.0, float("-inf")], "holds -inf, which is too large, at row 2"),
        (["980", "1.250", "12.345"], "'1.250' beside whole numbers"),
        ([1e300, 1.0], "too large, at row 1"),
        ([True, False], "holds true or false, not numbers"),
    ],
)
def test_the_first_unusable_cell_is_named(cells, message):
    with pytest.raises(InputError, match=message):
        numbers_of(cells)


@pytest.mark.parametrize("cells", [["1.250", "980.000"], ["1.25", "1.125", "980"], ["1.250", "0"]])
def test_three_decimals_alone_are_not_taken_for_thousands(cells):
    assert numbers_of(cells).values[0] == 1.25


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "unknown"],
        ["n/a"] * 9_999 + ["12"],
        ["$1,200.50", "$3.00"],
        ["1.200,50 €", "3,00 €"],
        ["1 200", "12\u00a0000"],
        ["12%", "7.5%"],
        ["(35)", "\u221212"],
        ["USD 12", "USD 7"],
        ["70 kg", "82 kg"],
        ["'12", "'7"],
    ],
)
def test_numbers_as_people_write_them_are_seen_to_be_numbers(cells):
    assert is_meant_as_numbers(pl.Series(cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["Ann", "Bob", "7"],
        ["2024-03-04", "2024-03-05"],
        ["04.03.2024", "05.03.2024"],
        ["3/4/2024", "3/5/2024"],
        ["C10001", "C10002"],
        ["555-0100", "555-0101"],
        ["12 High Street", "3 Low Road"],
        ["Nan", "Inf"],
    ],
)
def test_text_dates_and_codes_are_not(cells):
    assert not is_meant_as_numbers(pl.Series(cells))
