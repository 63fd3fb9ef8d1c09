"""Each kind of table comes back as it went in, with five more columns."""

import subprocess
import sys
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import keenmeans
from keenmeans.errors import InputError

ADDED = ["segment", "segment_name", "distance", "runner_up", "margin"]
SPEND = [1, 2, 10, 11]


def test_pandas_keeps_its_index_and_types_and_is_not_changed(tmp_path):
    frame = pd.DataFrame(
        {
            "spend": pd.array(SPEND, dtype="Int64"),
            7: pd.array([1.5, 1.0, 3.0, 3.5], dtype="float64[pyarrow]"),
            "tier": pd.Categorical([1, 2, 1, 3]),
            "card_id": pd.array([2**62 + 1, None, 3, 4], dtype="Int64"),
            "mixed": ["a", b"\xff", None, {"b": 2}],
            "joined": pd.date_range("2024-01-01", periods=4, tz="UTC"),
        },
        index=pd.Index(["007", "b", "b", "a"], name="who"),
    )
    before = frame.copy()
    result = keenmeans.segment(frame, 2)
    pd.testing.assert_frame_equal(frame, before)
    del frame["tier"]

    assert result.model.columns == ["spend", "7"]
    pd.testing.assert_frame_equal(result.assignments.drop(columns=ADDED), before)
    pd.testing.assert_frame_equal(result.model.assign(before), result.assignments)
    assert result.assignments["segment"].tolist() == [0, 0, 1, 1]
    assert result.segments.loc[1, "mean_spend"] == 10.5
    saved = result.save(tmp_path)[0].read_text().splitlines()
    assert saved[0].startswith("who,spend,7,tier,card_id,")
    assert saved[1].startswith(f"007,1,1.5,1,{2**62 + 1},a,2024-01-01")


def test_columns_of_two_levels_are_joined(tmp_path):
    orders = pd.DataFrame({"who": list("aabc"), "spend": SPEND})
    result = keenmeans.segment(orders.groupby("who").agg({"spend": ["sum", "max"]}), 2)
    assert result.assignments["segment"].to_dict() == {"a": 0, "b": 1, "c": 1}
    assert result.save(tmp_path)[0].read_text().startswith("who,spend_sum,spend_max,segment,")


def test_pandas_works_without_pyarrow():
    program = """
import sys; sys.modules["pyarrow"] = None
import keenmeans, pandas
result = keenmeans.segment(pandas.DataFrame({"who": list("abc"), "spend": [1, 2, 9]}), 2)
print(result.assignments.segment_name.tolist(), len(result.segments))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "['Low spend', 'Low spend', 'High spend'] 2\n"


def test_a_blank_in_pandas_is_placed_by_its_index():
    with pytest.raises(InputError, match="'spend' is blank at index bob"):
        keenmeans.segment(pd.DataFrame({"spend": [1, None, 3]}, index=["ann", "bob", "cy"]), 2)


def test_arrow_keeps_its_schema():
    table = pa.table({"who": pa.array(list("abcd")), "spend": pa.array(SPEND, pa.uint8())})
    result = keenmeans.segment(table, 2)
    assert result.assignments.drop_columns(ADDED).equals(table)
    assert result.segments["size"].to_pylist() == [2, 2]


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame(
        {
            "id": pl.Series([2**64 - 1, 1, 2, 3], dtype=pl.UInt64),
            "spend": [Decimal(n) / 4 for n in SPEND],
            "note": ["=1+1", "ok", None, ""],
            "tags": [["a"], [], None, ["b", "c"]],
            "seen": [datetime(2024, 1, n) for n in SPEND],
        }
    )
    frame.write_parquet(tmp_path / "in.parquet")
    paths = keenmeans.segment(tmp_path / "in.parquet", 2).save(tmp_path / "out")
    assert [path.name for path in paths] == ["assignments.parquet", "segments.csv", "model.json"]
    assert_frame_equal(pl.read_parquet(paths[0]).drop(ADDED), frame)
    assert pd.read_parquet(paths[0])["segment_name"].iloc[-1] == "High spend"


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table])
def test_the_user_s_own_segment_and_distance_columns_survive(make):
    table = make({"distance": SPEND, "segment": list("abcd"), "segment_input": list("wxyz")})
    result = keenmeans.segment(table, 2)
    rows = pl.DataFrame(result.assignments)
    assert rows.columns == ["distance_input", "segment_input_2", "segment_input", *ADDED]
    assert rows.row(3)[:4] == (11, "d", "z", 1)

    # A result that is fed back must be judged on the user's distance, not on ours.
    assert pl.DataFrame(result.model.assign(result.assignments))["segment"].equals(rows["segment"])
    assert keenmeans.segment(result.assignments, 2).model.columns == ["distance_input"]


def test_column_names_are_never_patterns(tmp_path):
    (tmp_path / "in.csv").write_text("*,^a.*$,ab,^x$\n1,5,x,=1\n2,5,y,b\n\n9,7,z,c\n")
    result = keenmeans.segment(tmp_path / "in.csv", 2)
    assert result.assignments.row(2)[:5] == (9, 7, "z", "c", 1)
    saved = result.save(tmp_path / "out")[0].read_text()
    assert saved.startswith(f"*,^a.*$,ab,^x$,{','.join(ADDED)}\n1,5,x,'=1,0,")


@pytest.mark.parametrize("make", [np.array, np.asfortranarray, list, lambda r: np.array(r, ">f4")])
def test_an_array_is_assigned_like_the_fitted_one_or_by_its_features(make):
    model = keenmeans.segment(make([[5, spend] for spend in SPEND]), 2).model
    assert model.columns == ["x1"]
    assert model.assign([[5, 12], [5, 0]])["segment"].to_list() == [1, 0]
    assert model.assign([[12], [0]])["segment"].to_list() == [1, 0]
    with pytest.raises(InputError, match="has 3 column"):
        model.assign([[5, 12, 1]])


@pytest.mark.parametrize("make", [np.array, pd.DataFrame, pl.DataFrame])
def test_a_float_column_is_not_scaled_in_place(make):
    table = make(np.array([SPEND], dtype=float).T)
    keenmeans.segment(table, 2)
    assert np.asarray(table).ravel().tolist() == SPEND


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.arange(4), r"shape \(4,\)"),
        ([[1, 2], [3]], "this list is not"),
        (None, "must be a path"),
        ({"a": [1, 2], "b": [1, 2, 3]}, "not a table of columns"),
        (np.ma.masked_equal([[1], [2], [-99]], -99), "blank at row 3"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns are called 'a'"),
        (pd.DataFrame({"a": []}), "has no row"),
    ],
)
def test_what_is_not_a_table_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        keenmeans.segment(table, 1)
