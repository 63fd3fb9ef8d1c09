"""Tables read with --query."""

import sys
import traceback
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy
from polars.testing import assert_frame_equal
from sql.databases import PASSWORD

import keenmeans
from keenmeans.errors import InputError
from keenmeans.tables import database as reader
from keenmeans.tables.options import Reading
from keenmeans.tables.reading import read_table

EXAMPLES = Path(__file__).parents[2] / "examples"
ALL = "SELECT * FROM customers"
SIX = pl.DataFrame({"spend": [1.5, 2.25, 1.0, 11.0, 12.5, 10.0], "visits": [1, 2, 3, 7, 8, 9]})


def cells(url, query):
    return read_table(url, Reading(query=query)).cells


def test_a_query_gives_the_model_that_the_file_gives(source, monkeypatch):
    monkeypatch.setattr(reader, "CELLS_A_BATCH", 1)
    rows = pl.read_csv(EXAMPLES / "customers.csv")
    source.load(rows)
    assert len(list(reader.database_batches(source.url, Reading(query=ALL)))) == 6
    fetched, read = keenmeans.segment(source.url, 4, query=ALL), keenmeans.segment(rows, 4)
    assert fetched.model == read.model
    assert_frame_equal(fetched.assignments, read.assignments)


def test_the_commands_keep_no_url(source, run):
    source.load(SIX, types={"spend": "NUMERIC(8, 2)"})
    query = "SELECT * FROM customers WHERE 'a:b %s' LIKE 'a:b%'; -- all"
    results = [
        run("segment", source.url, "--query", query, "-k", 2, "--json"),
        run("assign", "out/model.json", source.url, "--query", query),
        run("assign", "out/model.json", source.url, "--query", query, "--out", "out/new.parquet"),
        run("sizes", source.url, "--query", query, "--columns", "visits", "--out", "sizes"),
    ]
    assert [status for status, *_ in results] == [0] * 4, results
    placed = pl.read_csv(results[1][1].encode())
    assert placed["spend"].to_list() == SIX["spend"].to_list()
    assert placed["segment"].to_list() == pl.read_csv("out/assignments.csv")["segment"].to_list()
    written = [path.read_text("latin-1") for path in Path().glob("*/*")]
    assert len(written) == 9
    for secret in (PASSWORD, "127.0.0.1", "shop.db"):
        assert secret not in str([written, results])
    assert "keenmeans segment DATABASE_URL" in Path("out/report.html").read_text("utf-8")


def test_a_password_in_the_query_stays_out_of_the_report(sqlite):
    sqlite.load(SIX)
    query = f"{ALL} WHERE 'host=x password={PASSWORD}' <> ''"
    assert PASSWORD not in keenmeans.segment(sqlite.url, 2, query=query).report()


def test_postgres_types(postgres):
    found = cells(
        postgres.url + "?options=-c%20timezone%3DAmerica/Los_Angeles",
        "SELECT 1.50::numeric(8, 2) AS money, 7::numeric AS whole, 10::numeric ^ 400 > 0 AS flag, "
        "12345678901234567890123::numeric AS id, 'NaN'::numeric AS nan, 1e-9::numeric AS tiny, "
        "date '2024-03-04' AS day, timestamp '2024-03-04 10:00' AS time, 'ab'::bytea AS bytes, "
        "timestamptz '2024-03-05 01:00+00' AS zoned, '{\"a\": 1}'::jsonb AS json, NULL AS blank",
    )
    assert found.row(0) == (
        *(Decimal("1.50"), 7, True, Decimal(12345678901234567890123), None, 1e-9),
        *(date(2024, 3, 4), datetime(2024, 3, 4, 10), b"ab"),
        *("2024-03-04 17:00:00-08:00", '{"a": 1}', None),
    )


@pytest.mark.parametrize(
    ("first", "later", "wanted"),
    [
        ("NULL", "2.5", [None, 2.5]),
        ("1", "2.5", [1.0, 2.5]),
        ("1", "''", [1, None]),
        ("1.234", "'x'", ["1.2340", "x"]),
    ],
)
def test_a_type_that_changes_after_the_first_batch(sqlite, monkeypatch, first, later, wanted):
    monkeypatch.setattr(reader, "CELLS_A_BATCH", 1)
    sqlite.load(pl.DataFrame({"n": range(200)}))
    found = cells(sqlite.url, f"SELECT IIF(n < 100, {first}, {later}) AS x FROM customers")
    assert found["x"][[0, -1]].to_list() == wanted


def test_decimals_that_grow_after_the_first_batch(postgres, monkeypatch):
    monkeypatch.setattr(reader, "CELLS_A_BATCH", 1)
    found = cells(
        postgres.url,
        "SELECT CASE WHEN n < 101 THEN 1 ELSE 1e20 + 1 END AS id, "
        "CASE WHEN n < 101 THEN 0.5 ELSE 0.125 END AS share FROM generate_series(1, 200) AS n",
    )
    assert found[[0, -1]].rows() == [(1, 0.5), (10**20 + 1, 0.125)]


@pytest.mark.parametrize(
    "query",
    [
        "DROP TABLE customers",
        "DELETE FROM customers RETURNING *",
        "SELECT 1; DROP TABLE customers",
        "WITH gone AS (DELETE FROM customers RETURNING *) SELECT * FROM gone",
        "SELECT * INTO other FROM customers",
        "customers",
        " ",
    ],
)
def test_only_a_select_is_run(source, query):
    source.load(SIX)
    with pytest.raises(InputError, match="one SELECT"):
        cells(source.url, query)
    assert source.query(ALL).height == 6


@pytest.mark.parametrize("level", [None, "AUTOCOMMIT"])
def test_a_function_cannot_write_either(postgres, level):
    postgres.load(SIX)
    postgres.connection.execute(
        "CREATE OR REPLACE FUNCTION wipe() RETURNS int LANGUAGE sql "
        "AS 'DELETE FROM customers; SELECT 1'"
    )
    engine = sqlalchemy.create_engine(postgres.url, isolation_level=level)
    with pytest.raises(InputError, match="read-only"):
        cells(engine, "SELECT wipe()")
    assert cells(engine, ALL).height == 6
    engine.dispose()


def test_the_caller_s_engine_is_left_as_it_was():
    engine = sqlalchemy.create_engine("sqlite://")
    SIX.to_pandas().to_sql("customers", engine, index=False)
    assert keenmeans.segment(engine, 2, query=ALL).assignments.height == 6
    SIX.to_pandas().to_sql("customers", engine, index=False, if_exists="append")
    assert cells(engine, ALL).height == 12
    engine.dispose()


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT * FROM missing", "The query failed.*missing"),
        ("SELECT spend, spend FROM customers", "2 columns are called 'spend'"),
        ("SELECT * FROM customers WHERE visits < 0", "no rows"),
        ("SELECT 'open", "not closed"),
    ],
)
def test_faulty_queries(source, query, words):
    source.load(SIX)
    with pytest.raises(InputError, match=words):
        keenmeans.segment(source.url, query=query)


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(InputError, match="no SQLite file"):
        cells(f"sqlite:///{tmp_path}/missing.db", ALL)
    assert not list(tmp_path.iterdir())


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    with pytest.raises(InputError, match=r"keenmeans\[sql\]"):
        cells("sqlite:///shop.db", ALL)


# None of these reaches further than the test's own server.
@pytest.mark.parametrize(
    "address",
    [
        "postgresql+psycopg://analyst:{0}@127.0.0.1:{1}/postgres",
        "postgresql+psycopg://{0}:{0}@127.0.0.1:{1}/postgres",
        "postgresql+psycopg://127.0.0.1:{1}/postgres?password={0}&sslmode={0}",
        "postgresql+psycopg://analyst:{0}@127.0.0.1:port/postgres",
        "postgresql+psycopg://analyst:a@{0}@127.0.0.1:{1}/postgres",
        "postgresql+psycopg://analyst:{0}/postgres",
        "postgresql+pg8000://analyst:{0}@127.0.0.1:{1}/postgres",
        "nonsense://analyst:{0}@127.0.0.1:{1}/postgres",
        "sqlite://analyst:{0}@/shop.db?uri=true",
        "sqlite://analyst@/shop.db?uri=true&password={0}%26x&dsn=PWD%3D{0}2",
        "postgresql:/analyst:{0}@127.0.0.1:{1}/postgres",
        "postgresql//analyst:{0}@127.0.0.1:{1}/postgres",
        "analyst:{0} 2@127.0.0.1:{1}/postgres",
        "host=127.0.0.1 port={1} password={0}",
    ],
)
def test_no_error_shows_a_password(postgres, run, address):
    secret = "wrongHorse9"
    address = address.format(secret, sqlalchemy.make_url(postgres.url).port)
    keenmeans.segment(SIX, 2).model.save("model.json")
    for words in [
        ("segment", address, "--query", ALL),
        ("segment", address),
        ("segment", "file.csv", address),
        ("segment", "file.csv", f"--url={address}"),
        ("segment", "file.csv", "-k", address),
        ("segment", ALL, "--query", address),
        ("assign", "model.json", address, "--query", ALL),
        ("assign", "model.json", address),
        ("assign", address, "model.json", "--query", ALL),
        ("sql", address, "--table", "customers"),
        (address,),
    ]:
        status, output, notes = run(*words)
        assert (status, output) == (2, ""), words
        assert notes.startswith("Error: ")
        assert secret not in notes, words
    for table, options in [(address, {"query": ALL}), (address, {}), (Path(address), {})]:
        with pytest.raises(InputError) as error:
            keenmeans.segment(table, **options)
        assert secret not in "".join(traceback.format_exception(error.value))


def test_a_file_may_be_named_like_an_address(run):
    SIX.write_csv("at 10:30 from a@b.csv")
    assert run("segment", "at 10:30 from a@b.csv", "-k", 2)[0] == 0
