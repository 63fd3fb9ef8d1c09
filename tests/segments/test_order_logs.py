"""Order logs are recognised, rolled up, and never passed off as customers."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import keenmeans
from keenmeans.errors import InputError

LOG = """\
InvoiceNo,CustomerID,Country,InvoiceDate,Quantity,UnitPrice
1,007,UK,2024-01-01,2,5
1,007,UK,2024-01-01,1,0.1
2,007,UK,2024-01-20,1,20
C3,007,UK,2024-01-30,-1,20
4,,UK,2024-01-31,3,100
5,12,FR,2024-01-05,1,7
6,12,FR,,1,3
C7,31,UK,2024-01-09,-1,4
8,44,DE,2024-01-25,1,
"""
MEASURES = ["recency", "frequency", "spend"]


@pytest.fixture
def log_file(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    return tmp_path / "log.csv"


def orders(lines=3000, customers=400, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "customer_id": (customers * rng.random(lines) ** 2).astype(int),
            "order_date": pl.Series(rng.integers(19_000, 19_400, lines)).cast(pl.Date),
            "amount": rng.lognormal(3, 1, lines).round(2),
        }
    )


def test_every_line_is_accounted_for(log_file):
    result = keenmeans.segment(log_file, 2)
    assert result.assignments.select("CustomerID", "Country", *MEASURES).rows() == [
        ("007", "UK", 11, 2, 10.1),
        ("12", "FR", 26, 2, 10.0),
        ("31", "UK", None, 0, -4.0),
        ("44", "DE", 6, 1, 0.0),
    ]
    assert result.model.columns == MEASURES
    first, *others = result.notes
    assert first.startswith("This is an order log: its 9 lines were rolled up to 4 customers")
    assert others[:4] == [
        "1 line(s), worth 300.00, have no customer, and were left out.",
        "2 line(s), worth -24.00, are returns: they lower spend, and are not orders.",
        "1 line(s), worth 3.00, have no date, and do not count for recency.",
        "1 line(s) have no amount, and add nothing to spend.",
    ]


def test_the_roll_up_agrees_with_pandas_and_comes_back_as_pandas():
    lines = orders().to_pandas()
    found = keenmeans.segment(lines, 3).assignments.set_index("customer_id").sort_index()
    by_customer = lines.groupby("customer_id")
    recency = (lines["order_date"].max() - by_customer["order_date"].max()).dt.days
    expected = pd.concat([recency, by_customer.size(), by_customer["amount"].sum()], axis=1)
    np.testing.assert_allclose(found[MEASURES], expected)


def test_assign_takes_the_log_or_its_customers(tmp_path):
    result = keenmeans.segment(orders(), 4)
    result.save(tmp_path)
    model, expected = keenmeans.load(tmp_path / "model.json"), result.assignments["segment"]
    assert model.assign(orders())["segment"].equals(expected)
    assert model.assign(tmp_path / "assignments.csv")["segment"].equals(expected)


def test_recency_runs_to_the_stored_day_or_to_the_end_of_a_later_log(log_file):
    def recency(model, *days, **options):
        lines = {"InvoiceNo": [1, 2], "CustomerID": [1, 2], "InvoiceDate": days}
        lines |= {"Quantity": [1, 1], "UnitPrice": [5, 5]}
        return model.assign(lines, **options)["recency"].to_list()

    model = keenmeans.segment(log_file, 2).model
    assert model.order_log.as_of == datetime.date(2024, 1, 31)
    assert recency(model, "2024-01-01", "2024-01-21") == [30, 10]
    assert recency(model, "2024-01-01", "2024-03-01") == [60, 0]
    assert recency(model, "2024-01-01", "2024-03-01", as_of="2024-01-03") == [2]


def test_a_day_that_the_user_gave_is_kept(log_file):
    result = keenmeans.segment(log_file, 2, as_of="2024-01-20")
    assert result.assignments["spend"].to_list() == [30.1, 10, -4]
    assert "2 line(s), worth -20.00, are after 2024-01-20, and were left out." in result.notes
    assert result.model.assign(log_file)["spend"].equals(result.assignments["spend"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.with_columns(revenue=pl.col("amount")), "--amount 'amount' or 'revenue'"),
        (lambda t: t.rename({"amount": "x"}), "--amount 'x'"),
        (lambda t: t.drop("order_date"), r"--date \(no candidate found\)"),
        (lambda t: t.rename({"customer_id": "id"}), "--customer 'id'"),
        (
            lambda t: t.rename({"customer_id": "who"}).with_row_index("order_id"),
            r"--customer \(no candidate",
        ),
    ],
)
def test_a_log_that_is_not_plain_gets_its_candidates_named(change, message):
    with pytest.raises(InputError, match=f"looks like an order log.*{message}.*--as-is"):
        keenmeans.segment(change(orders()), 2)


def test_the_columns_can_be_named_and_the_roll_up_refused():
    table = orders().rename({"customer_id": "who", "amount": "price"}).with_columns(n=2)
    named = keenmeans.segment(table, 2, customer="WHO", date="order_date", amount="n * price")
    assert named.assignments["spend"].sum() == pytest.approx(2 * table["price"].sum())
    assert keenmeans.segment(orders(), 2, as_is=True).model.fit.rows == 3000


@pytest.mark.parametrize(
    "columns",
    [
        {"customer_id": range(100), "order_date": [datetime.date(2024, 1, 1)] * 100},
        {"customer_id": [0, *range(99)], "signup_date": [datetime.date(2024, 1, 1)] * 100},
        {"member": ["gold", "basic"] * 50, "joined": [datetime.date(2024, 1, 1)] * 100},
        {"id": range(100), "store_id": [1, 2, 3, 4] * 25, "date": ["2024-01-01"] * 100},
        {"id": range(100), "account": ["basic", "plus"] * 50, "date": ["2024-01-01"] * 100},
    ],
)
def test_a_table_of_customers_is_not_taken_for_a_log(columns):
    model = keenmeans.segment({"spend": np.arange(100.0) ** 1.5, **columns}, 2).model
    assert (model.order_log, model.fit.rows) == (None, 100)


@pytest.mark.parametrize("prefix", ["", "No. "])
def test_frequency_counts_each_order_once_and_each_unnumbered_sale(prefix):
    rng = np.random.default_rng(1)
    numbers = (prefix + pl.Series(rng.integers(1, 9, 3000)).cast(pl.String)).scatter(
        rng.choice(3000, 300), None
    )
    lines = orders().with_columns(pl.col("amount") - 5, order_id=numbers)
    counted = {customer: set() for customer in lines["customer_id"]}
    for line, (customer, _, amount, order) in enumerate(lines.rows()):
        counted[customer] |= {order or line} if amount >= 0 else set()
    found = keenmeans.segment(lines, 2).assignments.select("customer_id", "frequency").rows()
    assert found == [(customer, len(each)) for customer, each in counted.items()]
