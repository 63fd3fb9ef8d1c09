"""Numbers as people write them are read rightly, or refused at their cell."""

import random
from decimal import Decimal

import polars as pl
import pytest

from keenmeans.errors import InputError
from keenmeans.tables.options import Reading
from keenmeans.tables.table import Table
from keenmeans.tables.values import kind_of, numbers


def numbers_of(cells, separator=None, other=None, **options):
    columns = {"spend": cells} | ({"other": [other] * len(cells)} if other else {})
    table = Table(pl.DataFrame(columns), separator=separator, reading=Reading(**options))
    return numbers(table, "spend", "Fix it.").to_list()


@pytest.mark.parametrize(
    "cells",
    [
        ["-1", " 2 ", "+3e1"],
        [Decimal("-1.0"), Decimal("2.0"), Decimal("30.0")],
        pl.Series([-1, 2, 30], dtype=pl.Int8),
        pl.Series([-1, 2, 30], dtype=pl.Int128),
        pl.Series([-1, 2, 30], dtype=pl.Float32),
        pl.Series(["-1", "2", "30"], dtype=pl.Categorical),
    ],
)
def test_every_type_of_number_is_read(cells):
    assert numbers_of(cells) == [-1, 2, 30]


SPELLINGS = {
    "1,234.5": 1234.5,
    "1.234,5": 1234.5,
    "1\xa0234,5": 1234.5,
    "1'234.50": 1234.5,
    "12,34,567": 1234567,
    "1.234.567": 1234567,
    "0,125": 0.125,
    ",5": 0.5,
    "1,5E+03": 1500,
    "$1,200": 1200,
    "1.200,00 €": 1200,
    "3 km": 3,
    "-$5": -5,
    "$-5": -5,
    "($5.50)": -5.5,
    "$ (5.50)": -5.5,
    " $ -   ": 0,
    " -   ": 0,
    "35-": -35,
    "\u221212": -12,
    "R$ 7,5": 7.5,
    "USD 12": 12,
    "12 kr.": 12,
    "12.3%": 0.123,
    "-7,5 %": -0.075,
    "$1.2k": 1200,
    "70 kg": 70,
    "'12": 12,
    '="12"': 12,
}


@pytest.mark.parametrize(("cell", "value"), SPELLINGS.items())
def test_one_cell_is_enough_to_read_a_spelling(cell, value):
    assert numbers_of([cell]) == [value]
    assert kind_of(Table(pl.DataFrame({"a": [cell, "1"]})), "a") == "number"


@pytest.mark.parametrize("first", ["1", "1.0", "1,0", "$1"])
def test_every_spelling_of_blank_is_null(first):
    blanks = [None, "", " ", "NA", "n/a", "NaN", "NULL", "None", "-", "?", "#N/A", "#DIV/0!", r"\N"]
    assert numbers_of([first, *blanks]) == [1, *[None] * len(blanks)]
    assert numbers_of(blanks) == [None] * len(blanks)
    assert numbers_of([1.0, float("nan")]) == [1, None]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "lots"], r"^Column 'spend' holds 'lots' at row 3, which is not a number\. Fix"),
        (["1"] * 5_000 + ["12O", "x"], r"'12O' at row 5,001, .*one of 2"),
        (["1", "10-20"], "'10-20' at row 2"),
        (["1", "--5"], "'--5' at row 2"),
        (["1", "(5"], r"'\(5' at row 2"),
        (["1", "12 34"], "'12 34' at row 2"),
        (["1.5", "2.5", "3,5"], "'3,5' at row 3, which is not a number with a decimal point"),
        (["1,5", "2,5", "3.5"], "'3.5' at row 3, which is not a number with a decimal comma"),
        (["$1", "$2", "€3"], r"'€3' at row 3, though other cells are in \$"),
        (["70 kg", "80 kg", "150 lb"], "'150 lb' at row 3"),
        (["10%", "15"], "'15' at row 2, though other cells are in %"),
        ([1.0, float("-inf")], "'-inf' at row 2, which is too large"),
        (["1.5", "1e300"], "at row 2, which is too large"),
        (pl.Series([1], dtype=pl.Date), "holds dates or times, not numbers"),
    ],
)
def test_the_first_unusable_cell_is_named(cells, message):
    with pytest.raises(InputError, match=message):
        numbers_of(cells)


@pytest.mark.parametrize(
    ("cells", "context", "first"),
    [
        (["1.250", "980.000"], {}, 1.25),
        (["1.250", "0.5"], {"separator": ";"}, 1.25),
        (["1.250", "2,5"], {}, 1250),
        (["1.250", "980"], {"separator": ";"}, 1250),
        (["1.250", "980"], {"other": "0.5"}, 1.25),
        (["1.250", "980"], {"decimal": "point"}, 1.25),
        (["1.250"], {"decimal": "comma"}, 1250),
        (["1.250"], {"separator": "\t", "other": "0,5"}, 1250),
        (["1,250"], {"separator": ","}, 1250),
        (["1,250"], {"separator": ";"}, 1.25),
        (["1,250"], {"separator": ";", "other": "0.5"}, 1250),
        (["1,250", "980"], {}, 1250),
    ],
)
def test_a_mark_before_three_digits_is_read_by_its_context(cells, context, first):
    assert numbers_of(cells, **context)[0] == first


@pytest.mark.parametrize(
    ("cells", "context"),
    [
        (["1.234"], {"separator": ";"}),
        (["1,234"], {"separator": "\t"}),
        (["980", "1.250", "12.345"], {"separator": ","}),
        (["980", "1.234"], {}),
        (["980"] * 5_001 + ["1.250"], {"separator": ","}),
        (["980", "1,250"], {"separator": ";"}),
        (["1.234", "1,234"], {"separator": ","}),
        (["1,250"] * 9 + ["3,45"], {"separator": ","}),
        (["1.234"], {"separator": ",", "other": "1,2"}),
    ],
)
def test_without_enough_context_the_option_is_asked_for(cells, context):
    with pytest.raises(InputError, match="--decimal point or --decimal comma"):
        numbers_of(cells, **context)


@pytest.mark.parametrize("seed", range(40))
def test_formatted_amounts_read_back_exactly(seed):
    rng = random.Random(seed)
    thousands, decimal = rng.choice([",.", ".,", " ,", "'.", ("", ","), ("", ".")])
    dress = rng.choice(["{}", "${}", "{} €", "CHF {}"])
    minus = rng.choice(["-{}", "({})", "{}-", "\u2212{}"])
    amounts = [round(rng.gauss(0, 10 ** rng.randrange(8)), 2) for _ in range(rng.choice([1, 300]))]

    def spelt(amount):
        digits = f"{abs(amount):,.2f}".translate({ord(","): thousands, ord("."): decimal})
        return (minus if amount < 0 else "{}").format(dress.format(digits))

    assert numbers_of(list(map(spelt, amounts))) == amounts
