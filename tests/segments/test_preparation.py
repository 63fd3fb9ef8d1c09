"""Skew, outliers, blanks, categories and dates, and what must make no difference."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import keenmeans
from keenmeans.segments.filling import filled


def shoppers(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    level = rng.normal(size=rows)
    return pl.DataFrame(
        {
            "spend": np.exp(4 + level + rng.normal(size=rows)).round(2),
            "visits": rng.poisson(3 * np.exp(level / 2)),
            "children": rng.integers(0, 4, rows),
            "age": rng.integers(18, 80, rows),
        }
    )


def labels_of(table, k=None, **options):
    return keenmeans.segment(table, k, **options).assignments["segment"].to_list()


@pytest.mark.parametrize("k", [None, 6])
def test_units_and_the_order_of_columns_and_rows_change_nothing(k):
    table = shoppers()
    expected = labels_of(table, k)
    other_units = table.with_columns(pl.col("spend") / 1000, pl.col("age") * 365.25)
    assert labels_of(other_units.select(reversed(table.columns)), k) == expected
    assert labels_of(table.reverse(), k) == expected[::-1]


def test_a_skewed_column_is_prepared_as_documented():
    table = shoppers()
    feature, spend = keenmeans.segment(table, 3).model.features[0], table["spend"].to_numpy()
    logs = np.log1p(spend / np.median(spend))
    core = logs.clip(*np.sort(logs)[[6, -7]])
    capped = logs.clip(core.mean() - 3 * core.std(), core.mean() + 3 * core.std())
    assert (capped != logs).any()
    np.testing.assert_allclose(feature.prepared(spend), (capped - capped.mean()) / capped.std())


def test_compressing_and_capping_can_be_overridden():
    treat = {"spend": "plain", "age": "log"}
    spend, _, _, age = keenmeans.segment(shoppers(), 3, treat=treat).model.features
    assert (spend.log_unit, spend.high) == (None, None)
    assert age.log_unit == shoppers()["age"].median()


@pytest.mark.parametrize("rows", [20, 45, 600])
def test_a_typo_does_not_become_a_segment_of_one(rows):
    table = shoppers(rows)
    table[3, "age"] = 4500
    assert min(keenmeans.segment(table, 3, scale="standard").segments["size"]) == 1
    result = keenmeans.segment(table, 3)
    assert min(result.segments["size"]) > 1
    assert "1 very high, so capped" in result.decisions["age"]


def test_a_far_group_is_neither_compressed_nor_capped():
    values = np.random.default_rng(0).normal(size=500) + np.repeat([5, 25, 45], [460, 20, 20])
    assert keenmeans.segment({"x": values}, 3).segments["size"].to_list() == [460, 20, 20]


@pytest.mark.parametrize("share", [0.02, 0.4])
def test_blanks_are_measured_over_the_known_columns(share):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(900, 5)) + 2 * rng.normal(size=(3, 5)).repeat(300, axis=0)
    rows[rng.random(rows.shape) < share] = np.nan
    rows[7] = np.nan
    result = keenmeans.segment(rows, 3, scale="standard")
    scores = (rows - np.nanmean(rows, axis=0)) / np.nanstd(rows, axis=0)
    centres = np.array([segment.centre for segment in result.model.segments])
    squares = np.nansum((scores[:, None] - centres) ** 2, axis=2)
    labels = np.where(np.isnan(rows).all(axis=1), -1, squares.argmin(axis=1))

    assert result.assignments["segment"].fill_null(-1).to_list() == labels.tolist()
    assert result.model.assign(rows)["segment"].equals(result.assignments["segment"])
    assert result.model.fit.rows == (labels >= 0).sum()
    assert result.model.fit.inertia == pytest.approx(squares.min(axis=1).sum())
    assert f"{(labels < 0).sum()} row(s) are blank in every column used" in result.notes[0]
    for number, segment in enumerate(result.model.segments):
        np.testing.assert_allclose(segment.centre, np.nanmean(scores[labels == number], axis=0))
        members = rows[labels == number]
        np.testing.assert_allclose(list(segment.mean.values()), np.nanmean(members, axis=0))
        assert result.segments[number, "median_x2"] == pytest.approx(np.nanmedian(members[:, 2]))


def test_a_row_with_no_segment_comes_back_blank_in_pandas():
    table = pd.DataFrame({"a": [1, 2, None, 9, 8], "b": [2, 3, None, 7, 9]})
    rows = keenmeans.segment(table, 2).assignments
    assert rows["segment"].isna().tolist() == [False, False, True, False, False]
    assert rows["segment_name"].isna().tolist() == rows["segment"].isna().tolist()


def test_a_stand_in_for_a_blank_comes_from_a_similar_row():
    rows = np.array([[0, 10], [0.1, np.nan], [9, 50], [np.nan, 49]])
    np.testing.assert_array_equal(filled(rows), [[0, 10], [0.1, 10], [9, 50], [9, 49]])


def test_a_category_is_one_hot_in_any_case_and_an_unseen_level_is_none_of_them():
    table = {
        "plan": ["Gold", "gold ", "Gold", "Basic", "Basic", None],
        "age": [60, 61, 59, 9, 8, 7],
    }
    model = keenmeans.segment(table, 2, columns=["plan", "age"]).model
    assert [feature.label for feature in model.features] == ["plan=Basic", "plan=Gold", "age"]
    assert model.segments[1].centre[:2] == pytest.approx((0, 0.5**0.5))
    placed = model.assign({"PLAN": ["GOLD", "Tin"], "age": [60, 60]})
    assert placed["distance"].to_list() == pytest.approx([0, 0.5**0.5], abs=1e-6)


def test_a_date_is_days_before_a_stored_day():
    days = [datetime.date(2024, month, 1) for month in (1, 2, 11, 12)]
    model = keenmeans.segment({"joined": days}, 2, columns="joined").model
    assert model.features[0].as_of == days[-1]
    assert [segment.mean["joined"] for segment in model.segments] == [15, 319.5]
    assert model.assign({"joined": ["2024-01-15", "2025-03-01"]})["segment"].to_list() == [1, 0]


def test_every_kind_of_feature_survives_saving(tmp_path):
    rng = np.random.default_rng(0)
    table = shoppers().with_columns(
        plan=rng.choice(["a", "b", "c"], 600),
        app=rng.choice([True, False], 600),
        joined=pl.Series(rng.integers(18_000, 19_000, 600)).cast(pl.Date),
    )
    result = keenmeans.segment(table, 4, columns=table.columns, weight={"plan": 2})
    result.save(tmp_path)
    model = keenmeans.load(tmp_path / "model.json")
    assert model == result.model
    again = model.assign(tmp_path / "assignments.csv")
    assert again["distance"].equals(result.assignments["distance"])
