"""A table from a query, fetched in batches. Nothing is committed, and no URL is kept or shown."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import quote_plus

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.fetched import frame_of_rows, stacked
from keenmeans.tables.options import Reading
from keenmeans.tables.passwords import SECRET_NAME, is_address, without_secrets
from keenmeans.tables.table import Table, column_names

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection, Engine

CELLS_A_BATCH = 20_000  # As Python's objects, these still fit in the processor's cache.
_EXAMPLE = "It is written like sqlite:///shop.db or postgresql+psycopg://USER@HOST/DATABASE."
_READ_ONLY = {
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "START TRANSACTION READ ONLY",
    "mariadb": "START TRANSACTION READ ONLY",
}
_SQLGLOT_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql"}
_STARTS = {"SELECT", "WITH", "VALUES", "TABLE", "FROM", "L_PAREN"}
_WRITES = {"INSERT", "UPDATE", "DELETE", "MERGE", "INTO", "DROP", "TRUNCATE", "COMMIT", "SEMICOLON"}


def is_database(source: Any, reading: Reading) -> bool:
    """Whether the source is meant as one, rightly written or not."""
    if reading.query is not None or type(source).__module__.startswith("sqlalchemy"):
        return True
    return isinstance(source, str | os.PathLike) and is_address(os.fspath(source))


def read_database(source: Any, reading: Reading) -> Table:
    return Table(stacked(list(database_batches(source, reading))))


def database_batches(source: Any, reading: Reading) -> Iterator[pl.DataFrame]:
    """At least one frame. Each has the types of its own values; `stacked` reconciles them."""
    if not reading.query:
        raise InputError(
            "The table looks like a URL. To read a database, add a query, such as "
            '--query "SELECT * FROM customers". A file on the web must be downloaded first.'
        )
    if reading.sheet is not None:
        raise InputError("--sheet is for workbooks, and cannot go with --query.")
    if not find_spec("sqlalchemy"):
        raise InputError("Reading a database needs SQLAlchemy: pip install 'keenmeans[sql]'.")
    from sqlalchemy import Engine

    url = source.url if isinstance(source, Engine) else _url_of(source)
    _check_query(reading.query, url.get_backend_name())
    stage = "Cannot connect to the database"
    try:
        with ExitStack() as cleanup:
            engine = source if isinstance(source, Engine) else _engine_for(url, cleanup)
            connection = cleanup.enter_context(engine.connect())  # which rolls back at the end
            stage = "The query failed"
            _forbid_writing(connection, cleanup)
            yield from _fetch(connection, reading.query)
        return
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        message = f"The URL needs a driver that is not installed: {error}."
    except Exception as error:  # Drivers raise errors of every type, and may quote the password.
        cause = without_secrets(str(getattr(error, "orig", error)), _secrets_of(url))
        words = cause.partition("\nLINE ")[0].split()  # PostgreSQL goes on to draw the place.
        message = f"{stage}: {' '.join(words)[:400]}"
    raise InputError(message)  # Out here, so that a traceback does not show the driver's error.


def _url_of(source: Any) -> "URL":
    from sqlalchemy import URL, make_url
    from sqlalchemy.exc import ArgumentError

    if isinstance(source, URL):
        return source
    url = None
    if isinstance(source, str):
        with suppress(ArgumentError, ValueError):
            url = make_url(source.strip())
    if url is None:
        raise InputError(f"With --query, the table must be a SQLAlchemy URL or engine. {_EXAMPLE}")
    # The rest of such a password would be taken for the host, and sent to a name server.
    if url.password is not None and source.partition("://")[2].partition(":")[2].count("@") > 1:
        raise InputError("The URL has a second @. In a password, write it as %40.")
    return url


def _secrets_of(url: "URL") -> list[str]:
    options = [f"{name}={each}" for name, values in url.normalized_query.items() for each in values]
    # An option may itself be a connection string, as odbc_connect is.
    pattern = rf"(?is)(?:{SECRET_NAME})\s*=\s*\{{?([^;}}]*)"
    secrets = [str(url.password or ""), *re.findall(pattern, ";".join(options))]
    # SQLAlchemy's own errors mask the password in a URL, but show its options.
    return [*secrets, *map(quote_plus, secrets)]


def _check_query(query: str, backend: str) -> None:
    """A rollback is not enough: some databases commit a DROP, or a second statement, themselves."""
    from sqlglot import Dialect, TokenError, tokenize

    try:
        tokens = tokenize(query, Dialect.get(_SQLGLOT_NAMES.get(backend, backend)))
    except TokenError:
        raise InputError("--query has a quote mark or a comment that is not closed.") from None
    kinds = [token.token_type.name for token in tokens]
    while kinds[-1:] == ["SEMICOLON"]:
        kinds.pop()
    if not kinds or kinds[0] not in _STARTS or _WRITES.intersection(kinds):
        raise InputError(
            "--query must be one SELECT that only reads, such as SELECT * FROM customers. "
            "A column called update, or the like, needs quote marks."
        )


def _engine_for(url: "URL", cleanup: ExitStack) -> "Engine":
    from sqlalchemy import create_engine

    is_file = url.get_backend_name() == "sqlite" and "uri" not in url.query
    if is_file and not os.path.isfile(url.database or ""):  # noqa: PTH113
        # SQLite would create it.
        raise InputError(
            "The URL names no SQLite file that exists. A relative path follows three slashes, "
            "and an absolute one four."
        )
    engine = create_engine(url)
    cleanup.callback(engine.dispose)
    return engine


def _forbid_writing(connection: "Connection", cleanup: ExitStack) -> None:
    """For what the query's words do not show, such as a function that writes."""
    run = connection.exec_driver_sql
    if connection.dialect.name == "sqlite":
        cleanup.callback(run, f"PRAGMA query_only = {run('PRAGMA query_only').scalar()}")
        run("PRAGMA query_only = 1")
    elif statement := _READ_ONLY.get(connection.dialect.name):
        # A caller's engine may be set to commit each statement.
        connection.execution_options(isolation_level="READ COMMITTED")
        run(statement)


def _fetch(connection: "Connection", query: str) -> Iterator[pl.DataFrame]:
    # Without parameters, a % or a colon in the query reaches the database as it was written.
    options = {"stream_results": True, "no_parameters": True}
    with connection.exec_driver_sql(query, execution_options=options) as result:
        names = column_names(result.keys())
        size = max(CELLS_A_BATCH // len(names), 100)
        yield frame_of_rows(first := result.fetchmany(size), names)
        # That emptied SQLAlchemy's buffer. Its rows cost as much again as the driver's own.
        while len(first) == size and (rows := result.cursor.fetchmany(size)):
            yield frame_of_rows(rows, names)
