"""The query rolls up an order log as `assign` does."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import keenmeans

pytestmark = pytest.mark.filterwarnings("ignore:These rows no longer resemble")

SHOWN = ["who", "recency", "frequency", "spend", "segment", "segment_name"]


def log(seed, days=400, height=900):
    random = np.random.default_rng(seed)
    who = random.integers(1, 200, height)
    rows = pl.DataFrame(
        {
            "who": who,
            "day": [date(2023, 1, 1) + timedelta(int(n)) for n in random.integers(0, days, height)],
            "invoice": [f"A{n}" for n in random.integers(0, 4, height)],
            "units": random.choice([1, 1, 2, 5, 0, -1], height),
            "price": random.lognormal(2, 1, height).round(2),
        }
    )
    rows = pl.DataFrame([column.scatter(random.choice(height, 30), None) for column in rows])
    return rows.with_columns(region=pl.Series(["North", "South", "East"]).gather(who % 3))


@cache
def model_of(order="invoice", **options):
    named = {"customer": "who", "date": "day", "amount": "units*price"}
    lines = log(0) if order else log(0).drop("invoice")
    return keenmeans.segment(lines, 5, **named, order=order, **options).model


def same_as_assign(database, model, lines, **options):
    database.load(lines, "orders")
    found = database.query(model.to_sql("orders", database.dialect, **options))
    wanted = model.assign(lines, **options).select(SHOWN).cast({"segment_name": pl.String})
    assert_frame_equal(
        found.select(SHOWN), wanted, check_dtypes=False, check_row_order=False, abs_tol=0
    )
    return found


@pytest.mark.parametrize("days", [300, 500], ids=["earlier", "later"])
@pytest.mark.parametrize("options", [{}, {"order": None}, {"as_of": "2023-09-30"}], ids=str)
def test_returns_blanks_and_the_last_day(database, options, days):
    found = same_as_assign(database, model_of(**options), log(1, days))
    assert found.columns == SHOWN
    assert found["segment"].n_unique() == 5


def test_another_day_can_be_given(database):
    same_as_assign(database, model_of(), log(1), as_of="2023-06-30")


def test_a_full_refund_leaves_nothing_and_a_line_without_a_customer_sets_the_day(database):
    lines = {
        "who": [1, 1, 1, 2, None],
        "invoice": ["A1"] * 5,
        "day": [date(2024, 1, 1)] * 4 + [date(2030, 1, 1)],
        "units": [1, 1, -1, -1, 1],
        "price": [0.1, 0.2, 0.3, 5.0, 1.0],
    }
    found = same_as_assign(database, model_of(), pl.DataFrame(lines)).sort("who")
    assert found.select("recency", "spend").rows() == [(2192, 0), (None, -5)]


def test_an_id_is_one_customer_in_all_its_spellings(database):
    who = ["17", " 17", "17.0", "017", "a 1", "a\xa01", "A 1", "", "NULL", "unknown"]
    lines = pl.DataFrame({"who": who, "day": date(2023, 5, 1), "units": 1, "price": 2.0})
    lines = lines.with_columns(invoice=pl.lit(None, pl.String))
    database.load(lines, "orders")
    found = database.query(model_of().to_sql("orders", database.dialect))
    assert sorted(found["frequency"]) == sorted(model_of().assign(lines)["frequency"])
    assert sorted(found["frequency"]) == [1, 1, 2, 3]


def test_a_customer_s_own_column_can_be_a_feature_unless_it_changes(database):
    model, lines = model_of(columns=("spend", "region")), log(1)
    assert "region" in same_as_assign(database, model, lines).columns
    database.load(pl.concat([lines, lines.with_columns(region=pl.lit("West"))]), "orders")
    with pytest.raises(database.Error, match="region changes between the lines"):
        database.query(model.to_sql("orders", database.dialect))


def test_a_table_that_is_rolled_up_already(database):
    placed = model_of().assign(log(1)).sort("who")
    database.load(placed.select(SHOWN[:4]))
    found = database.query(model_of().to_sql("customers", database.dialect, as_is=True))
    assert found.sort("who")["segment"].to_list() == placed["segment"].to_list()
