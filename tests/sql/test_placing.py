"""The query gives the segment that `assign` gives, in real databases."""

from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

import keenmeans

pytestmark = pytest.mark.filterwarnings("ignore:These rows no longer resemble")

EXAMPLES = Path(__file__).parents[2] / "examples"


def same_as_assign(database, model, rows, types=None, **options):
    """Check every row, and give the segments."""
    rows = pl.DataFrame(rows).with_row_index("n").cast({"n": pl.Int64})
    database.load(rows, types=types)
    found = database.query(model.to_sql("customers", database.dialect, **options)).sort("n")
    wanted = model.assign(rows, **options)
    assert found.columns == [*rows.columns, "segment", "segment_name"]
    for name in ("segment", "segment_name"):
        assert found[name].to_list() == wanted[name].to_list()
    return found["segment"].to_list()


def mixed_table(seed, height=300):
    random = np.random.default_rng(seed)
    rows = pl.DataFrame(
        {
            "spend": random.lognormal(5, 1.5, height).round(2),
            "debt": -random.lognormal(0, 2, height),
            "visits": random.poisson(4, height),
            "big": 1e12 + random.normal(0, 10, height),
            "member": random.choice(["Yes", "no", " Y", "FALSE", "NÃO", "n/a"], height),
            "opted": random.random(height) < 0.3,
            "region": random.choice(["North", "north ", "South", "São Paulo", "?"], height),
            "joined": [
                date(2020, 1, 1) + timedelta(int(n)) for n in random.integers(0, 900, height)
            ],
        }
    )
    return pl.DataFrame([column.scatter(random.choice(height, 25), None) for column in rows])


@cache
def mixed_model(scale):
    rows = mixed_table(0)
    return keenmeans.segment(rows, 7, columns=rows.columns, scale=scale, weight={"visits": 2}).model


def one_segment_each(values, **options):
    """A model of one column, in which each value is a segment."""
    rows = {"x": list(values) * 6}
    return keenmeans.segment(rows, len(values), columns=["x"], **options).model


@pytest.mark.parametrize("scale", ["auto", "standard", "none"])
def test_new_rows_of_every_kind(database, scale):
    model, rows = mixed_model(scale), mixed_table(1, 1000)
    rows[0, "spend"], rows[1, "spend"], rows[2, "region"] = 1e30, -5.0, "Atlantis"
    segments = same_as_assign(database, model, pl.concat([rows, rows.clear(1)]))
    assert segments[-1] is None
    assert len(set(segments)) > 5


def test_the_mixed_model_has_logs_and_caps():
    spend = mixed_model("auto").features[0]
    assert None not in (spend.log_unit, spend.low, spend.high)


def test_postgres_joins_once(postgres):
    """A join for each step would be cached by keys that collide, and take quadratic time."""
    postgres.load(mixed_table(1))
    plan = postgres.query("EXPLAIN " + mixed_model("auto").to_sql("customers", "postgres"))
    assert plan.to_series().str.contains("Nested Loop").sum() == 1


def test_a_tie_goes_to_the_lowest_number(database):
    corners = {"a": [0, 0, 2, 2], "b": [0, 2, 0, 2]}
    model = keenmeans.segment(corners, 4, columns=["a", "b"], scale="none").model
    grid = [None, 0, 1, 2]
    rows = {"a": [a for a in grid for _ in grid], "b": grid * 4}
    assert same_as_assign(database, model, rows)[10] == 0


def test_a_wide_model_is_summed_in_turns(database):
    rows = pl.DataFrame(np.random.default_rng(0).normal(size=(100, 55)))
    assert len(set(same_as_assign(database, keenmeans.segment(rows, 4).model, rows))) == 4


def test_the_query_can_be_a_view(database):
    database.load(pl.DataFrame({"x": [1, 9]}), "viewed")
    sql = one_segment_each([0, 10]).to_sql("viewed", database.dialect)
    database.connection.execute(f"CREATE VIEW placed AS {sql}")
    found = database.query("SELECT segment_name FROM placed WHERE x = 9")
    assert found.item().startswith("High")


def test_one_segment(database):
    model = keenmeans.segment(EXAMPLES / "six_customers.csv", 1).model
    rows = {"spending": [1, None], "visits": [2, None]}
    assert same_as_assign(database, model, rows) == [0, None]


def test_numbers_kept_as_text_and_their_blanks(database):
    model = one_segment_each([0, 10, 1000], scale="none")
    cells = ["9.5", " 1e3 ", "-.5", "+11", "", " ", "NA", "n/a", "NULL", "#DIV/0!", "NaN", None]
    assert same_as_assign(database, model, {"x": cells}).count(None) == 8


def test_nan_is_a_blank_and_decimals_are_numbers(database):
    model = one_segment_each([0, 10, 1000], scale="none")
    assert same_as_assign(database, model, {"x": [float("nan"), 9.0]})[0] is None
    same_as_assign(database, model, {"x": [4.99, 5.01, 999.0]}, {"x": "NUMERIC(8, 2)"})


@pytest.mark.parametrize(
    ("values", "cell", "words"),
    [
        ([0, 10], "12 apples", "not a plain number in x: 12 apples"),
        ([0, 10], "1,5", "not a plain number in x: 1,5"),
        ([0, 10], "$7", "not a plain number"),
        ([0, 10], float("inf"), "not a plain number"),
        (["yes", "no"], "maybe", "not yes or no in x: maybe"),
        (["a", "b", "c"], '="a"', "not a plain label"),
        ([date(2020, 1, 1), date(2024, 1, 1)], "03/04/2024", "--dates"),
        ([date(2020, 1, 1), date(2024, 1, 1)], "2024-02-31", "2024-02-31"),
        ([date(2020, 1, 1), date(2024, 1, 1)], "2024-3-14 10:00", "not a date"),
        ([date(2020, 1, 1), date(2024, 1, 1)], "2024-03-045", "not a date"),
        ([date(2020, 1, 1), date(2024, 1, 1)], 45355, "not a date"),
        ([date(2020, 1, 1), date(2024, 1, 1)], 2001101112, "not a date"),
    ],
)
def test_a_cell_that_cannot_be_read_stops_the_query(database, values, cell, words):
    database.load(pl.DataFrame({"x": [cell]}))
    sql = one_segment_each(values).to_sql("customers", database.dialect)
    with pytest.raises(database.Error) as error:
        database.query(sql)
    assert words in str(error.value)


def test_a_missing_column_is_an_error(database):
    database.load(pl.DataFrame({"y": [1]}))
    with pytest.raises(database.Error, match=r"\bx\b"):
        database.query(one_segment_each(["a", "b", "c"]).to_sql("customers", database.dialect))


def test_categories_in_every_spelling(database):
    levels = [
        "São Paulo",
        "L'Aquila",
        "Съешь же ещё этих мягких булок",
        "Οδός",
        "İzmir",
        "Sao Tome",
    ]
    cells = [case(level) for level in levels for case in (str, str.upper, str.lower, str.swapcase)]
    cells += ["Sa\u0303o Paulo", "\tSão\xa0Paulo\u200b ", "L\u2019Aquila", "São Tomé", "Sao Paulo"]
    cells += ["izmir", "", "N/A", "null", "-", "NA", "Nan", "None", "unknown", None]
    segments = same_as_assign(database, one_segment_each(levels), {"x": cells})
    assert len(set(segments)) == len(levels) + 1


@pytest.mark.parametrize("levels", [["EU", "NA", "APAC"], ["A1", "B2", "C3"], ["None", "a", "b"]])
def test_whether_a_word_is_a_blank_depends_on_the_levels(database, levels):
    cells = [*levels, "NA", "None", "unknown", "NULL"]
    same_as_assign(database, one_segment_each(levels), {"x": cells})


@pytest.mark.parametrize(
    "cells",
    [[1, 10, 100, 7], [1.0, 10.0, 100.0, 1.5], ["10.00", "'100", "1", "010", "10.01", "10."]],
)
def test_codes_as_categories(database, cells):
    model = one_segment_each([1, 10, 100], treat={"x": "category"})
    assert len(set(same_as_assign(database, model, {"x": cells}))) == 3


@pytest.mark.parametrize("cells", [[1, 0, None], [1.0, 0.0, None], [True, False, None]])
def test_flags_of_any_type(database, cells):
    assert len(set(same_as_assign(database, one_segment_each(["yes", "no"]), {"x": cells}))) == 3


DAYS = [date(2024, 3, 4), date(2024, 3, 5), date(2024, 4, 3)]


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (DAYS, {}),
        ([datetime(day.year, day.month, day.day, 23, 59) for day in DAYS], {}),
        ([20240304, 20240305, 20240403, None], {}),
        (["2024-03-04T23:30:00-08:00", " 2024/03/05", "20240403", "", "n/a"], {}),
        (["04.03.2024", "05.03.2024 10:00", "03.04.2024"], {}),
        (["04/03/2024", "05-03-2024", "03/04/2024"], {"dates": "day-first"}),
        (["03/04/2024", "03/05/2024", "04/03/2024"], {"dates": "month-first"}),
    ],
)
def test_dates(database, cells, options):
    segments = same_as_assign(database, one_segment_each(DAYS), {"x": cells}, **options)
    assert len(set(segments[:3])) == 3


def test_names_and_values_stay_data(database):
    odd = [
        "'; DROP TABLE customers; --",
        'a"b */ \\',
        "50% :x ? ${y}",
        "two\nlines\x1b",
        "größe 尺",
    ]
    columns = ["select", 'a"; DROP TABLE x; --', "^a.*$", "Income (k$)", "it's", "t", "two\nlines"]
    rows = {name: [float(n * (j + 1)) for n in range(30)] for j, name in enumerate(columns)}
    rows["kind"] = odd * 6
    model = keenmeans.segment(rows, 5, columns=list(rows), weight={"kind": 50}).model
    segments = tuple(replace(s, name=name) for s, name in zip(model.segments, odd, strict=True))
    assert len(set(same_as_assign(database, replace(model, segments=segments), rows))) == 5


@pytest.mark.parametrize(
    ("name", "given"),
    [("my table; --", "my table; --"), ("v1.2", '"v1.2"'), ("order", "order"), ("t", "t")],
)
def test_tables_of_any_name(database, name, given):
    database.load(pl.DataFrame({"x": [0, 10]}), name)
    schema = "public" if database.dialect == "postgres" else "main"
    for table in (given, f"{schema}.{given}"):
        found = database.query(one_segment_each([0, 10]).to_sql(table, database.dialect))
        assert sorted(found["segment"]) == [0, 1]


def test_the_table_s_own_segment_is_kept_under_another_name(database):
    rows = pl.DataFrame({"segment": ["old", "older"] * 3, "x": [1, 2, 3, 11, 12, 13]})
    model = keenmeans.segment(rows, 2).model
    database.load(rows)
    sql = model.to_sql("customers", database.dialect)
    found = database.query(f"SELECT segment_input, segment FROM ({sql}) AS placed ORDER BY x")
    assert found.rows() == model.assign(rows).select("segment_input", "segment").rows()


@pytest.mark.parametrize("by", [None, "sex"])
def test_size_charts(database, by):
    def people(seed):
        random = np.random.default_rng(seed)
        sex = random.choice(["F", "M", "m "], 600)
        height = random.normal(165 + 12 * (sex != "F"), 7).round()  # Many are on a band's edge.
        weight = (height - 100 + random.normal(0, 9, 600)).round(1)
        return pl.DataFrame({"sex": sex, "height": height, "weight": weight})

    model = keenmeans.size_chart(people(0), ["height", "weight"], by=by).model
    rows = people(1)
    rows[0, "height"], rows[1, "weight"], rows[2, "sex"], rows[3, "sex"] = None, 900.0, "X", None
    segments = same_as_assign(database, model, rows)
    assert set(segments) == {0, 1, 2, None}
    assert segments.count(None) == (3 if by else 1)
