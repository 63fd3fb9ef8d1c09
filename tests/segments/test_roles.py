"""Which columns are clustered on."""

from datetime import date

import numpy as np
import pytest

import keenmeans
from keenmeans.errors import InputError

SPEND = [float(n * n) for n in range(20)]


def reason_for(name, cells, **options):
    model = keenmeans.segment({"spend": SPEND[: len(cells)], name: cells}, 2, **options).model
    return {each.column: each.reason for each in model.left_out}.get(name, "used")


@pytest.mark.parametrize(
    "name",
    [
        *("id", "CustomerID", "CUST_ID", "customerid", "Customer No.", "account_number"),
        *("ID_client", "customer", "Unnamed: 0", "__index_level_0__"),
    ],
)
def test_an_id_is_known_by_its_name(name):
    assert reason_for(name, [17, 3, 950]) == "an ID, by its name"


@pytest.mark.parametrize(
    "name",
    ["paid", "PAID", "days_idle", "number_of_orders", "num_orders", "customer_age", "orders"],
)
def test_a_name_that_only_resembles_one_is_used(name):
    assert reason_for(name, [17, 3, 950]) == "used"


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (
            np.random.default_rng(0).permutation(20) + 1001,
            "an ID, by its run of whole numbers",
        ),
        ([str(n) for n in range(20)], "an ID, by its run of whole numbers"),
        (range(19), "used"),
        ([0, 0, *range(2, 20)], "used"),
        ([0, 0.5, *range(2, 20)], "used"),
        (range(0, 60, 3), "used"),
        (["00120", "98101", "10001"], "an ID or code, by its digits"),
        ([7, 7, 7], "the same in every row"),
        ([0.3, 0.1 + 0.2, 0.3], "the same in every row"),
        ([1e-12, 2e-12, 5e-12], "used"),
        ([None, " ", ""], "empty"),
        ([1, 5, None, None, None], "more than half blank"),
        ([5] * 19 + [500], "the same in nearly every row"),
        ([0, 1, 1], "yes or no"),
        ([1, 2] * 10, "a code, by its values of 1 and 2"),
        ([1, 10] * 10, "used"),
        ([float("nan")] * 3, "empty"),
        (["a", "b", "A", None], "a category"),
        (["a", "b", "c"], "free text"),
        ([True, False, True], "yes or no"),
        ([date(2024, 1, day) for day in (1, 2, 9)], "a date"),
    ],
)
def test_a_column_is_judged_by_its_values(cells, reason):
    assert reason_for("other", cells) == reason


def test_options_override_the_guess():
    assert reason_for("id", range(20), columns=["id", "spend"]) == "used"
    assert reason_for("age", [30, 41, 9], columns=["spend"]) == "not in --columns"
    assert reason_for("age", [30, None, 9], exclude=["age"]) == "named in --exclude"
    assert reason_for("badge", [30, 41, 9], id="badge") == "named in --id"
    assert reason_for("region", [30, 41, 9], treat={"Region": "number"}) == "used"
    assert reason_for("tier", [30, 41, 9], treat={"tier": "category"}) == "a category"


@pytest.mark.parametrize("cells", [["1", "2", "3x", "4"], [1.0, float("inf"), 3.0]])
def test_a_faulty_numeric_column_is_never_dropped(cells):
    with pytest.raises(InputError, match=r"Column 'income' .* --exclude"):
        reason_for("income", cells)


def test_a_faulty_column_that_is_not_used_does_not_stop_the_run():
    assert reason_for("income", ["1", "2", "3x", "4"], exclude="INCOME") == "named in --exclude"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((name, "a code, by its name") for name in ("Postal Code", "zip", "Region", "day")),
        ("SalesChannel", "a code, by its name"),
        ("Churn", "an outcome, by its name"),
        *((name, "used") for name in ("NumWebVisitsMonth", "spend_in_store", "comments", "y")),
    ],
)
def test_codes_and_outcomes_are_known_by_name(name, reason):
    assert reason_for(name, [3, 7, 12, 3] * 5) == reason


@pytest.mark.parametrize("name", ["Email", "first_name", "Customer Name", "notes", "Phone"])
def test_personal_columns_are_never_described_even_if_they_repeat(name):
    result = keenmeans.segment({"spend": SPEND, name: ["Ann", "Bob"] * 10}, 2)
    assert [each.column for each in result.profiles] == ["spend"]


def survey(flags, **others):
    rng = np.random.default_rng(0)
    table = {f"q{j}": rng.choice(["Yes", "no"], 40) for j in range(flags)}
    return keenmeans.segment(table | {n: rng.choice(v, 40) for n, v in others.items()}, 2).model


def test_a_survey_is_clustered_on_its_flags_but_not_its_outcome():
    model = survey(3, age=range(18, 70), churn=[0, 1], gender=["F", "M"])
    assert model.columns == ["q0", "q1", "q2"]
    assert all(0 <= x <= 1 for segment in model.segments for x in segment.centre)


def test_flags_are_only_described_beside_two_numbers_or_if_few():
    assert survey(5, age=range(18, 70), spend=range(500)).columns == ["age", "spend"]
    assert survey(2, age=range(18, 70)).columns == ["age"]


def test_a_category_with_too_many_levels_is_refused():
    with pytest.raises(InputError, match="has 101 different values"):
        keenmeans.segment({"town": [f"t{n}" for n in range(101)]}, 2, columns="town")
