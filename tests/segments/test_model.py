"""The model file: old ones keep working, and bad ones are refused."""

import json
import math
from pathlib import Path

import polars as pl
import pytest

import keenmeans
from keenmeans.errors import InputError

# Saved by the first release. Never regenerate it: every later release must open it as it is.
VERSION_1 = Path(__file__).with_name("model_version_1.json")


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
