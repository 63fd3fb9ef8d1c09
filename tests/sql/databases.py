"""Real databases behind one small face. The benchmark uses them too."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl
import psycopg

PASSWORD = "hush-7Qz"
_TYPES = {
    pl.Int32: "INTEGER",
    pl.Int64: "BIGINT",
    pl.Float64: "DOUBLE PRECISION",
    pl.String: "TEXT",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    def load(self, frame, name="customers", types=None):
        """Replace a table. `types` overrides some columns' declared types."""
        declared = {column: _TYPES[dtype.base_type()] for column, dtype in frame.schema.items()}
        columns = (f"{quoted(n)} {kind}" for n, kind in (declared | (types or {})).items())
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.connection.execute(f"CREATE TABLE {quoted(name)} ({', '.join(columns)})")
        self.insert(frame, quoted(name))

    def query(self, sql):
        cursor = self.connection.execute(sql)
        names = [column[0] for column in cursor.description]
        return pl.DataFrame(cursor.fetchall(), names, orient="row", infer_schema_length=None)


class SQLite(Database):
    dialect, Error = "sqlite", sqlite3.Error

    def __init__(self, path=":memory:"):
        self.connection, self.url = sqlite3.connect(path), f"sqlite:///{path}"

    def insert(self, frame, table):
        rows = frame.cast({pl.Date: pl.String, pl.Datetime: pl.String}).iter_rows()
        marks = ", ".join("?" * frame.width)
        with self.connection:
            self.connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)


class DuckDB(Database):
    dialect, Error = "duckdb", duckdb.Error

    def __init__(self):
        offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        self.connection = duckdb.connect(config=offline)

    def insert(self, frame, table):
        self.connection.register("arriving", frame.to_arrow())
        self.connection.execute(f"INSERT INTO {table} SELECT * FROM arriving")


class PostgreSQL(Database):
    dialect, Error = "postgres", psycopg.Error

    def __init__(self, port):
        address = f"analyst:{PASSWORD}@127.0.0.1:{port}/postgres"
        self.url = f"postgresql+psycopg://{address}"
        self.connection = psycopg.connect(f"postgresql://{address}", autocommit=True)

    def insert(self, frame, table):
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT CSV)") as copy:
            for part in frame.iter_slices():
                copy.write(part.write_csv(include_header=False))
        self.connection.execute(f"ANALYZE {table}")


def postgres_programs():
    """The folder of `initdb`, which Debian keeps off the PATH, or None."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


@contextmanager
def postgres_server():
    """A new server on 127.0.0.1, which asks for a password."""
    programs = postgres_programs()
    user = "nobody" if os.geteuid() == 0 else None  # It will not run as root.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        login = ["--username=analyst", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "--log=log", f"--options={settings}", "start")
        try:
            database = PostgreSQL(port)
            with database.connection:
                yield database
        finally:
            run("pg_ctl", "--mode=immediate", "stop")
