import os

import pytest
from sql.databases import DuckDB, SQLite, postgres_programs, postgres_server

from keenmeans.cli.run import run as run_words


@pytest.fixture(scope="session")
def postgres():
    if not postgres_programs():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("PostgreSQL's server programs are not installed.")
    with postgres_server() as server:
        yield server


@pytest.fixture
def sqlite(tmp_path):
    database = SQLite(tmp_path / "shop.db")
    yield database
    database.connection.close()


@pytest.fixture
def duck():
    database = DuckDB()
    yield database
    database.connection.close()


@pytest.fixture(params=["sqlite", "duck", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "postgres"])
def source(request):
    """A database that SQLAlchemy can read with the drivers at hand."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (run_words(list(map(str, words))), *capfd.readouterr())
