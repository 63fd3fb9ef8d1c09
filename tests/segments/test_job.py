"""Properties of a segmentation on larger tables, and the calls that are refused."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import keenmeans
from keenmeans.errors import InputError

CUSTOMERS = Path(__file__).parents[2] / "examples" / "customers.csv"


def many_blocks():
    """Enough cells for several blocks, with offsets and units that punish careless sums."""
    rng = np.random.default_rng(0)
    rows = (
        rng.normal(size=(30_011, 30)) + 3 * rng.normal(size=(4, 30))[rng.integers(4, size=30_011)]
    )
    return rows * np.logspace(-6, 6, 30) + np.logspace(-1, 11, 30)


def test_the_figures_agree_with_numpy_and_assign_repeats_the_fit(tmp_path):
    rows = many_blocks()
    result = keenmeans.segment(rows, 4, scale="standard")
    (tmp_path / "model.json").write_bytes(result.model.to_json())
    model = keenmeans.load(tmp_path / "model.json")
    assert_frame_equal(model.assign(rows).drop("far"), result.assignments, check_exact=True)
    assert_frame_equal(
        model.assign(rows[-7:]).drop("far"), result.assignments[-7:], check_exact=True
    )

    scores = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    distances = np.linalg.norm(scores[:, None] - [s.centre for s in model.segments], axis=2)
    placed = result.assignments
    np.testing.assert_array_equal(placed["segment", "runner_up"], distances.argsort()[:, :2])
    np.testing.assert_allclose(placed["distance"], distances.min(axis=1), rtol=1e-7)
    assert model.fit.inertia == pytest.approx((distances.min(axis=1) ** 2).sum())
    for number, segment in enumerate(model.segments):
        members = rows[placed["segment"] == number]
        assert segment.size == len(members)
        np.testing.assert_allclose(list(segment.mean.values()), members.mean(axis=0), rtol=1e-12)


def test_the_model_is_the_same_from_another_format_on_one_thread(tmp_path):
    frame = pl.DataFrame(many_blocks())
    frame.write_csv(tmp_path / "rows.csv")
    program = "import keenmeans; keenmeans.segment('rows.csv', 4).save('.')"
    environment = os.environ | {"POLARS_MAX_THREADS": "1"}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert keenmeans.load(tmp_path / "model.json") == keenmeans.segment(frame, 4).model


def test_numbers_and_names_do_not_depend_on_seed_row_order_or_units():
    frame = pl.read_csv(CUSTOMERS)
    expected = keenmeans.segment(frame, 4).assignments.select("segment", "segment_name")
    for seed in range(1, 6):
        shuffled = frame.sample(fraction=1, shuffle=True, seed=seed)
        in_cents = shuffled.with_columns(pl.col("basket_value") * 100)
        placed = keenmeans.segment(in_cents, 4, seed=seed).assignments.sort("customer_id")
        assert placed.select(expected.columns).rows() == expected.rows()


def test_segments_run_from_low_to_high_on_the_column_that_separates_them_most():
    table = {"age": [60, 50, 20, 30, 45, 35], "spend": [1, 1, 20, 20, 9, 9]}
    assert keenmeans.segment(table, 3).segments["mean_spend"].to_list() == [1, 9, 20]


def test_the_model_holds_no_customer():
    model = keenmeans.segment(CUSTOMERS, 4).model.to_json()
    assert b"customer_id" in model
    assert b"SYNTHETIC" not in model
    assert b"North" not in model


def test_the_library_never_writes_over_its_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("assignments.csv").write_text("spend\n1\n2\n")
    result = keenmeans.segment("assignments.csv", 2)
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(InputError, match="never overwritten"):
        result.save(tmp_path, overwrite=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be a whole number, 1 or more"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"k": 5}, "k is 5, but the table has only 4 row"),
        ({"k": 4}, "only 3 distinct rows"),
        ({"seed": -1}, "seed must be"),
        ({"scale": "robust"}, "one of auto, standard, none"),
        ({"weight": {"a": 0}}, "weight of 'a' must be a positive number"),
        ({"weight": {"a": float("nan")}}, "must be a positive number"),
        ({"weight": {"name": 2}}, "weight for 'name', but the columns clustered on are 'a'"),
        ({"columns": "nane"}, "no column 'nane'"),
        ({"treat": {"a": "money"}}, "can be treated as number, log, plain, category, date"),
        ({"value": "name"}, "--value needs a column of numbers"),
        ({"as_of": "2024-01-01"}, "--as-of is for an order log"),
        ({"exclude": ["zzz"]}, "no column 'zzz'. Its columns are 'a', 'name'"),
        ({"columns": ["a"], "id": "a"}, "named in --columns, and also in --id"),
        ({"treat": {"name": "number"}}, "holds 'w' at row 1"),
        ({"exclude": "a"}, "no usable column.*'name': personal"),
    ],
)
def test_a_faulty_call_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        keenmeans.segment({"a": [1, 1, 2, 7], "name": list("wxyz")}, **{"k": 2} | options)


def test_an_option_of_another_library_is_refused_with_our_name_for_it():
    with pytest.raises(TypeError, match=r"no option 'n_clusters'\. Its name here is 'k'"):
        keenmeans.segment({"a": [1, 1, 2, 7]}, n_clusters=2)
