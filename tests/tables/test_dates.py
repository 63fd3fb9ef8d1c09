"""One order of day and month holds for a whole column, and is never guessed."""

import random
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from keenmeans.errors import InputError
from keenmeans.tables.options import Reading
from keenmeans.tables.table import Table
from keenmeans.tables.values import dates, kind_of

MARCH_4 = date(2024, 3, 4)


def table_of(cells, other=None, **options):
    columns = {"order_date": cells} | ({"other": [other] * len(cells)} if other else {})
    return Table(pl.DataFrame(columns), reading=Reading(**options))


def dates_of(cells, **context):
    return dates(table_of(cells, **context), "order_date", "Fix it.").to_list()


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2024-03-04",
            "2024/3/4",
            "2024.03.04",
            "20240304",
            "04.03.2024",
            "4.3.24",
            "2024年3月4日",
        ),
        *(
            "4 Mar 2024",
            "04-MAR-24",
            "04MAR2024",
            "March 4, 2024",
            "4th March 2024",
            "4. März 2024",
        ),
        *("Mon, 04 Mar 2024 23:10:00 GMT", "2024-03-04T23:59:59.5-05:00", "2024-03-04 9:05 PM"),
        *("Mon Mar 4 10:00:00 UTC 2024", " 2024-03-04T01:00:00Z ", "45355", "45355,75"),
        *(20240304, 20240304.0, 45355, 45355.75, 1709596799, 1709596799000, "1709510400.5"),
        *(MARCH_4, datetime(2024, 3, 4, 23), datetime(2024, 3, 4, 23, tzinfo=UTC)),
    ],
)
def test_one_cell_is_enough_to_read_a_spelling(cell):
    assert dates_of([cell, None]) == [MARCH_4, None]
    assert kind_of(table_of([cell]), "order_date") == "date"


def test_blanks_are_null():
    assert dates_of(["n/a", "", "0000-00-00", None]) == [None] * 4
    assert dates_of([float("nan"), 45355.0]) == [None, MARCH_4]


@pytest.mark.parametrize(
    ("cells", "context"),
    [
        (["04/03/2024"] * 5_000 + ["13/03/2024"], {}),
        (["3/4/2024 10:00", "3/13/2024 11:00"], {}),
        (["03/04/2024"], {"dates": "month-first"}),
        (["04/03/2024"], {"other": "25/12/2024"}),
        (["2024-03-04", "05/05/2024"], {}),
    ],
)
def test_any_evidence_settles_the_order(cells, context):
    assert dates_of(cells, **context)[0] == MARCH_4


@pytest.mark.parametrize(
    ("cells", "context", "message"),
    [
        (["01/01/2024", "03/04/2024"], {}, "'03/04/2024' at row 2, .* --dates day-first or"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], {}, "at row 3, which is not a day-first date"),
        (["13/01/2024"], {"dates": "month-first"}, "not a month-first date"),
        (["2024-03-04", "2024-02-30"], {}, r"'2024-02-30' at row 2, which is not a date\. Fix it"),
        (["2024-03-04", "soon"], {}, "'soon' at row 2"),
        (["24-03-01", "24-03-02", "24-03-15"], {}, "whose year may come first"),
        ([45355, 7], {}, "'7' at row 2"),
        ([45355.0, float("inf")], {}, "'inf' at row 2"),
        ([True], {}, "not dates"),
    ],
)
def test_an_ambiguous_or_unreadable_date_is_named(cells, context, message):
    with pytest.raises(InputError, match=message):
        dates_of(cells, **context)


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y", "%m/%d/%y %I:%M %p", "%d-%m-%Y", "%Y%m%d", "%A, %B %d, %Y", "%d %b %y"]
)
def test_whatever_strftime_writes_is_read_back(spelling):
    rng = random.Random(0)
    days = [date(1950, 1, 1) + timedelta(rng.randrange(30_000)) for _ in range(500)]
    assert dates_of([day.strftime(spelling) for day in days]) == days
