"""Which columns are clustered on, and which rows are not customers."""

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
        *("ID_client", "customer", "Unnamed: 0", "__index_level_0__", "Postal Code", "zip"),
    ],
)
def test_an_id_is_known_by_its_name(name):
    assert reason_for(name, [17, 3, 950]) == "an ID or code, by its name"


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
            "an ID, by its consecutive whole numbers",
        ),
        ([str(n) for n in range(20)], "an ID, by its consecutive whole numbers"),
        (range(19), "used"),
        ([0, 0, *range(2, 20)], "used"),
        ([0, 0.5, *range(2, 20)], "used"),
        (range(0, 60, 3), "used"),
        (["00120", "98101", "10001"], "an ID or code, by its leading zeros"),
        ([7, 7, 7], "the same in every row"),
        ([0.3, 0.1 + 0.2, 0.3], "the same in every row"),
        ([1e-12, 2e-12, 5e-12], "used"),
        ([None, " ", ""], "empty"),
        ([float("nan")] * 3, "empty"),
        (["a", "b", None], "text, not numbers"),
        ([True, False, True], "true or false, not numbers"),
        ([date(2024, 1, day) for day in (1, 2, 9)], "dates or times, not numbers"),
    ],
)
def test_a_column_is_judged_by_its_values(cells, reason):
    assert reason_for("other", cells) == reason


def test_options_override_the_guess():
    assert reason_for("id", range(20), columns=["id", "spend"]) == "used"
    assert reason_for("age", [30, 41, 9], columns=["spend"]) == "not in --columns"
    assert reason_for("age", [30, None, 9], exclude=["age"]) == "named in --exclude"
    assert reason_for("badge", [30, 41, 9], id="badge") == "named in --id"


@pytest.mark.parametrize("cells", [["1", "2", "n/a"], [1, None, 3], ["$1", "$2", "$9"]])
def test_a_faulty_numeric_column_is_never_dropped(cells):
    with pytest.raises(InputError, match=r"Column 'income' .* --exclude"):
        reason_for("income", cells)


def segment_text(tmp_path, text, **options):
    (tmp_path / "table.csv").write_text(text)
    return keenmeans.segment(tmp_path / "table.csv", 2, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,1,2\nB,1,4\nC,9,0\n", "numbers where the column names should be"),
        ("name,spend,age\nA,1,20\nB,4,30\nTotal,5,25\n", r"\(line 4\) is the total"),
        ("a,b\n" + "1,2\n" * 10 + "10,20\n", r"\(line 12\) is the total"),
    ],
)
def test_a_lost_header_and_a_totals_row_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        segment_text(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("2023,2024\n1,2\n1,4\n9,0\n", {}),
        ("0,1\n1,2\n1,4\n9,0\n", {"columns": ["0", "1"]}),
        ("spend\n1\n2\n3\n", {}),
        ("name,spend\nShell,1\nEsso,2\nTotal,8\n", {}),
    ],
)
def test_their_look_alikes_are_not(tmp_path, text, options):
    assert segment_text(tmp_path, text, **options).model.fit.rows == 3
