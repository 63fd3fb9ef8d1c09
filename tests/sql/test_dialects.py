"""The command, and what can be checked of the dialects that no test executes."""

from pathlib import Path

import pytest
import sqlglot
from msgspec.structs import replace
from sql.test_order_logs import model_of
from sql.test_placing import mixed_model, one_segment_each
from sqlglot import exp

import keenmeans
from keenmeans.errors import InputError

DIALECTS = ["duckdb", "postgres", "sqlite", "mysql", "bigquery", "snowflake", "spark", "tsql"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_query_is_one_select_of_the_table(dialect):
    for model in (mixed_model("auto"), model_of(columns=("spend", "region"))):
        (query,) = sqlglot.parse(model.to_sql("Shop.Customers", dialect), dialect)
        assert query.named_selects[-2:] == ["segment", "segment_name"]
        tables = {(table.db, table.name) for table in query.find_all(exp.Table) if table.db}
        assert tables == {("Shop", "Customers")}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_quotes_in_names_and_values_are_read_back(dialect):
    name, column = "it's \"x\"; ''' --", "a]b\"c'; --" + "`" * (dialect != "bigquery")
    model = keenmeans.segment({column: [1, 2, 8, 9]}, 2).model.rename(0, name)
    (query,) = sqlglot.parse(model.to_sql(f"T {column}", dialect), dialect)
    assert name in [literal.name for literal in query.find_all(exp.Literal)]
    assert {column, f"T {column}"} <= {each.name for each in query.find_all(exp.Identifier)}


@pytest.mark.parametrize(
    ("dialect", "name", "written"),
    [
        ("SQL Server", "größe", "N'größe'"),
        ("spark", "${env:HOME}", "CAST(UNHEX('24') AS STRING) || '{env:HOME}'"),
        ("mysql", "a\\", "UNHEX('5c')"),  # right with or without NO_BACKSLASH_ESCAPES
    ],
)
def test_text_that_a_database_would_change(dialect, name, written):
    assert written in one_segment_each([0, 10]).rename(0, name).to_sql("customers", dialect)


def test_snowflake_s_plain_names_are_in_capitals():
    model = keenmeans.segment({"spend": [1, 2, 8, 9], "Net Visits": [1, 2, 8, 7]}, 2).model
    query = model.to_sql("customers", "snowflake")
    assert all(name in query for name in ('"CUSTOMERS"', 't."SPEND"', 't."Net Visits"'))


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ("customers", {"dialect": "oracle"}, "one of duckdb, postgres"),
        ("", {}, "A table is named like"),
        ("a..b", {}, "A table is named like"),
        ('"open', {}, "A table is named like"),
        ("a\\b", {"dialect": "bigquery"}, "forbids"),
        ("${x}", {"dialect": "spark"}, "forbids"),
        ("customers", {"as_of": "2024-01-01"}, "for an order log"),
        ("customers", {"dates": "any"}, "day-first or month-first"),
    ],
)
def test_faulty_calls(table, options, words):
    with pytest.raises(InputError, match=words):
        one_segment_each([0, 10]).to_sql(table, **options)


def test_a_model_too_large_for_a_query_is_refused():
    model = one_segment_each([0, 10])
    many = tuple(replace(model.segments[0], name=str(n)) for n in range(101))
    with pytest.raises(InputError, match="101 segments"):
        replace(model, segments=many, baseline=None).to_sql("customers")


def test_the_command_prints_the_query_alone(run):
    model = one_segment_each([0, 10]).rename(0, "Größte 客")
    Path("model.json").write_bytes(model.to_json())
    assert run("sql", "model.json", "--table", "shop.x") == (0, model.to_sql("shop.x") + "\n", "")
    status, output, notes = run("sql", "model.json", "--table", "x", "--dialect", "access")
    assert (status, output) == (2, "")
    assert "sqlserver" in notes
