"""Each kind of table in memory comes back as it went in, with the added columns."""

import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

from keenmeans.errors import InputError
from keenmeans.tables.reading import read_table
from keenmeans.tables.values import numbers
from keenmeans.tables.writing import write_table

SPEND = [1, 2, 10, 11]
ADDED = pl.DataFrame({"segment": [0, 0, 1, 1]})


def test_pandas_keeps_its_index_and_types_and_is_not_changed(parsed):
    frame = pd.DataFrame(
        {
            "spend": pd.array([1, None, 10, 11], dtype="Int64"),
            7: pd.array([1.5, None, 3.0, 3.5], dtype="float64[pyarrow]"),
            "tier": pd.Categorical([1, 2, None, 3]),
            "card": pd.array([2**62 + 1, None, 2**62, 2**62], dtype="int64[pyarrow]"),
            "member": pd.array([True, None, False, True], dtype="boolean"),
            "mixed": [1.234, "n/a", None, "$2,000.50"],
            "city": ["Leeds", None, "York", "York"],
            "joined": pd.to_datetime(["2024-01-01", None, "2024-01-03", "2024-01-04"]),
            "seen": pd.date_range("2024-01-01 23:00", periods=4, tz="America/New_York"),
        },
        index=pd.Index(["007", "b", "b", "a"], name="who"),
    )
    before = frame.copy()
    table = read_table(frame)
    pd.testing.assert_frame_equal(frame, before)
    del frame["tier"]

    first, second = list(zip(*parsed(table).values(), strict=True))[:2]
    day = date(2024, 1, 1)
    assert first == (1, 1.5, "1", str(2**62 + 1), "true", 1.234, "Leeds", day, day)
    assert second == (None, None, "2", None, None, None, None, None, date(2024, 1, 2))
    pd.testing.assert_frame_equal(table.native_with(ADDED).drop(columns="segment"), before)
    assert table.cells_with(ADDED)["who"].to_list() == ["007", "b", "b", "a"]


def test_columns_of_two_levels_are_joined():
    orders = pd.DataFrame({"who": list("abcd"), "spend": SPEND})
    table = read_table(orders.groupby("who").agg({"spend": ["sum", "max"]}))
    assert table.native_with(ADDED)["segment"].to_dict() == {"a": 0, "b": 0, "c": 1, "d": 1}
    assert table.cells_with(ADDED).columns == ["who", "spend_sum", "spend_max", "segment"]


def test_pandas_works_without_pyarrow():
    program = """
import sys; sys.modules["pyarrow"] = None
import pandas, polars
from keenmeans.tables.reading import read_table
table = read_table(pandas.DataFrame({"who": list("ab"), "at": pandas.to_datetime([1, 2])}))
print(table.native_with(polars.DataFrame({"name": ["x", "y"]})).name.tolist(), table.cells.shape)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"['x', 'y'] (2, 2)"


def test_a_fault_in_pandas_is_placed_by_its_index():
    table = read_table(pd.DataFrame({"spend": [1, "lots", 3]}, index=["ann", "bob", "cy"]))
    with pytest.raises(InputError, match="'lots' at index bob"):
        numbers(table, "spend")


def test_arrow_keeps_its_schema():
    arrow = pa.table({"who": pa.array(list("abcd")), "spend": pa.array(SPEND, pa.uint8())})
    assert read_table(arrow).native_with(ADDED).drop_columns("segment").equals(arrow)


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame(
        {
            "id": pl.Series([2**64 - 1, 1, 2, 3], dtype=pl.UInt64),
            "spend": [Decimal(n) / 4 for n in SPEND],
            "note": ["=1+1", "ok", None, ""],
            "text": ["1,5"] * 4,
            "tags": [["a"], [], None, ["b", "c"]],
        }
    )
    frame.write_parquet(tmp_path / "in.parquet")
    table = read_table(tmp_path / "in.parquet")
    write_table(table.cells_with(ADDED), out := tmp_path / f"out{table.saved_suffix}")
    assert_frame_equal(pl.read_parquet(out).drop("segment"), frame)


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table, dict])
def test_the_user_s_own_segment_column_survives(make):
    table = read_table(make({"segment": list("abcd"), "segment_input": list("wxyz")}))
    rows = pl.DataFrame(table.native_with(ADDED))
    assert rows.row(3, named=True) == {"segment_input_2": "d", "segment_input": "z", "segment": 1}


def test_column_names_are_never_patterns(read, tmp_path):
    table = read("*,^a.*$,ab,^x$\n1,5,x,=1\n2,5,y,\n\n9,7,z,c\n8,7,z,c\n")
    assert table.native_with(ADDED).row(2) == (9, 7, "z", "c", 1)
    write_table(table.cells_with(ADDED), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("*,^a.*$,ab,^x$,segment\n1,5,x,'=1,0\n")


@pytest.mark.parametrize("make", [np.array, np.asfortranarray, list, lambda r: np.array(r, ">f4")])
def test_an_array_s_columns_are_numbered(parsed, make):
    assert parsed(read_table(make([[5, x] for x in SPEND]))) == {"x0": [5] * 4, "x1": SPEND}


def test_a_masked_cell_is_blank(parsed):
    assert parsed(read_table(np.ma.masked_equal([[1], [-99]], -99))) == {"x0": [1, None]}


@pytest.mark.parametrize("row", [{"a": 1, "b": "$2"}, {"a": [1], "b": [2]}, [{"a": 1, "b": 2}]])
def test_one_customer_may_be_a_dict(parsed, row):
    assert parsed(read_table(row)) == {"a": [1], "b": [2]}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.arange(4), r"shape \(4,\)"),
        ([[1, 2], [3]], "this list is not"),
        (None, "must be a path"),
        ({"a": [1, 2], "b": [1, 2, 3]}, "not a table of columns"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns are called 'a'"),
        (np.zeros((1, 20_001)), "20,001 columns"),
        ({"who": ["a", "b", "Total"], "spend": [1, 2, 3]}, "row 3 is a total"),
    ],
)
def test_what_is_not_a_table_of_customers_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        read_table(table)
