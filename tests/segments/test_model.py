"""The model file: old ones keep working, and bad ones are refused."""

import json
import math
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import keenmeans
from keenmeans.errors import InputError
from keenmeans.segments.model import Model
from keenmeans.segments.sizes.model import SizeModel

# Synthetic. Never regenerate these files: every later release must open them as they are.
SAVED = Path(__file__).with_name("saved_models")
VERSION_1 = SAVED / "1_six.json"


@pytest.mark.parametrize("name", ["1_every_kind", "1_order_log", "1_sizes"])
def test_a_saved_model_opens_whole_and_places_its_rows_as_it_did(name):
    model, expected = (
        keenmeans.load(SAVED / f"{name}.json"),
        pl.read_csv(SAVED / f"{name}.placed.csv"),
    )
    placed = model.assign(SAVED / f"{name}.rows.csv").select(expected.columns)
    assert_frame_equal(placed.cast(expected.schema), expected, rel_tol=1e-12)
    assert json.loads(model.to_json()) == json.loads((SAVED / f"{name}.json").read_text())


def test_one_row_gets_what_it_gets_among_others():
    model = keenmeans.load(SAVED / "1_every_kind.json")
    rows = pl.read_csv(SAVED / "1_every_kind.rows.csv", try_parse_dates=True)
    rows = rows.with_columns(pl.col("member") == "yes")
    odd = rows.with_columns(plan=pl.lit(" PLUS"), spend=pl.lit("$1,200.50"))
    typed_in = rows.with_columns(pl.col("spend").cast(pl.String))
    for table in (rows, rows.with_columns(spend=1e9), odd, typed_in):
        for row in (together := model.assign(table.head(8))).iter_slices(1):
            assert_frame_equal(model.assign(row[table.columns]), row, check_exact=True)
            added = row.drop(table.columns).to_dicts()[0]
            assert model.assign_one(row[table.columns].to_dicts()[0]) == added
        assert together["segment"].null_count() == 0
    with pytest.raises(InputError, match="no column 'plan'"):
        model.assign_one(rows.drop("plan").to_dicts()[0])


@pytest.mark.parametrize("column", ["plan", "member"])
def test_whether_na_is_a_blank_does_not_depend_on_the_other_rows(column):
    model, rows = (
        keenmeans.load(SAVED / "1_every_kind.json"),
        pl.read_csv(SAVED / "1_every_kind.rows.csv"),
    )
    blank = model.assign(rows.head(1).with_columns(pl.lit(None).alias(column)))["distance"][0]
    rows[0, column] = "NA"
    assert {model.assign(rows.head(n))["distance"][0] for n in (1, 2, 12)} == {blank}


def test_one_pandas_row_comes_back_as_it_does_among_others():
    rows = pd.DataFrame({"spending": [8, 2], "visits": [3.0, 5], "margin": ["a", "b"]}, [7, 3])
    model = keenmeans.load(VERSION_1)
    pd.testing.assert_frame_equal(model.assign(rows[1:]), model.assign(rows)[1:])


def test_an_array_is_matched_by_its_width_and_never_changed():
    model, rows = keenmeans.load(VERSION_1), np.array([[8.0, 3], [2, 5]], order="F")
    assert model.assign(rows)["segment"].to_list() == [1, 0]
    assert model.assign(rows[:1])["segment"].to_list() == [1]
    assert rows.tolist() == [[8, 3], [2, 5]]
    with pytest.raises(InputError, match="The array has 1 column"):
        model.assign(rows[:, :1])


def test_a_version_1_file_assigns_as_it_always_did():
    new = {"visits": [3, 5, 1], "spending": [8, 2, 5]}
    placed = keenmeans.load(VERSION_1).assign(new)
    assert placed["segment"].to_list() == [1, 0, 0]
    assert placed["segment_name"].to_list() == ["High spending", "Low spending", "Low spending"]
    # Spending has weight 2 and variance 81/4; visits have variance 8/3.
    assert placed["distance"][2] == pytest.approx(math.sqrt(4 * 16 / (81 / 4) + 1 / (8 / 3)))


def test_no_rows_give_no_rows():
    empty = pl.DataFrame(schema={"spending": pl.String, "visits": pl.Int64})
    assert keenmeans.load(VERSION_1).assign(empty).shape == (0, 7)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"spending": [1]}, "no column 'visits'"),
        ({"spending": [1], "visit": [1]}, "Did you mean 'visit'"),
        ({"spending": ["1", "x"], "visits": [1, 2]}, "'spending' holds 'x' at row 2"),
    ],
)
def test_a_table_that_does_not_suit_the_model_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        keenmeans.load(VERSION_1).assign(table)


@pytest.mark.parametrize(
    ("where", "value", "message"),
    [
        (["version"], 2, "newer keenmeans, in format version 2"),
        (["version"], "1", "damaged"),
        (["format"], "other", "not a keenmeans model"),
        (["segments"], [], r"damaged.*\$.segments"),
        (["segments", 0, "centre"], [1.0], "segment 0 does not have one value for each feature"),
        (["segments", 0, "centre", 1], None, r"segments\[0\].centre\[1\]"),
        (["segments", 1, "name"], "Low spending", "two segments have the same name"),
        (["features", 0, "scale"], 0, r"features\[0\].scale"),
        (["features", 0, "kind"], "colour", r"features\[0\].kind"),
        (["features", 0, "cap"], 3, "unknown field `cap`"),
        (["features", 1, "column"], "spending", "two features have the same column"),
    ],
)
def test_a_changed_file_is_validated(tmp_path, where, value, message):
    part = document = json.loads(VERSION_1.read_text())
    for key in where[:-1]:
        part = part[key]
    part[where[-1]] = value
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        keenmeans.load(tmp_path / "model.json")


def test_a_file_cut_or_garbled_anywhere_is_refused(tmp_path):
    whole = VERSION_1.read_bytes().rstrip()
    for end in range(0, len(whole), 7):
        for damaged in (whole[:end], whole[:end] + b"\xff" + whole[end + 1 :]):
            (tmp_path / "model.json").write_bytes(damaged)
            with pytest.raises(InputError, match="damaged"):
                keenmeans.load(tmp_path / "model.json")


def test_the_published_schema_is_that_of_the_models():
    saved = json.loads((Path(__file__).parents[2] / "docs/model.schema.json").read_text("utf-8"))
    kinds, parts = json.loads(json.dumps(msgspec.json.schema_components([Model, SizeModel])))
    assert (saved["anyOf"], saved["$defs"]) == (kinds, parts)
