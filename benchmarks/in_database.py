"""Does the SQL agree with `assign` on real tables, and how fast is it and reading a database?

python benchmarks/in_database.py agree FOLDER
python benchmarks/in_database.py speed [--rows 500000]
"""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

from harness import print_row, take_turns

# isort: split
import numpy as np
import pandas as pd
import polars as pl
import sqlalchemy

import keenmeans
from keenmeans.errors import InputError
from keenmeans.tables.options import Reading
from keenmeans.tables.reading import read_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "sql"))
from databases import DuckDB, SQLite, postgres_server

ROW = "row in file"


def models_of(path):
    """What a user gets unasked, then one that leans on categories, flags and dates."""
    result = keenmeans.segment(path)
    yield "default", result.model
    if not result.model.order_log:
        every = [*result.model.columns, *(each.column for each in result.profiles)]
        yield "every column", keenmeans.segment(path, 8, columns=dict.fromkeys(every)).model
    if {"stature", "weightkg", "Gender"} <= set(result.table.cells.columns):
        yield "sizes", keenmeans.size_chart(path, ["stature", "weightkg"], by="Gender").model


def forms_of(path):
    """As a loader that guesses types leaves the file, and with every cell as the file's text."""
    table = read_table(path)
    row = pl.DataFrame({ROW: np.arange(table.cells.height)})
    return {"typed": table.native_with(row), "text": table.cells_with(row)}


def differences(database, model, path):
    wanted, log = model.assign(path), getattr(model, "order_log", None)
    dates = "day-first"  # of the real tables' text, where the order is not plain
    found = database.query(model.to_sql("customers", database.dialect, dates=dates))
    if log:
        # A typed column has lost an ID's leading zeros.
        def ids(frame):
            cells = frame[log.customer]
            numbers = cells.cast(pl.Float64, strict=False)
            return cells if numbers.has_nulls() else numbers

        found, wanted = (frame.sort(ids(frame)) for frame in (found, wanted))
        assert ids(found).equals(ids(wanted))
    else:
        found = found.sort(ROW)
    wrong = found["segment"].ne_missing(wanted["segment"])
    return (wrong | found["segment_name"].ne_missing(wanted["segment_name"].cast(pl.String))).sum()


def agree(folder, databases):
    """Rows that differ, in the typed table and in the text one."""
    print_row("File", "Model", "Rows", "Features", *(each.dialect for each in databases))
    total = 0
    for path in sorted(each for each in folder.iterdir() if each.suffix != ".md"):
        try:
            models, forms = dict(models_of(path)), forms_of(path)
        except InputError as error:
            sys.exit(f"{path.name}: {error}")
        counts = {name: [[] for _ in databases] for name in models}
        for place, database in enumerate(databases):
            for frame in forms.values():
                database.load(frame)
                for name, model in models.items():
                    counts[name][place].append(differences(database, model, path))
        for name, model in models.items():
            size = len(getattr(model, "features", model.columns))
            shown = (" / ".join(map(str, each)) for each in counts[name])
            print_row(path.name, name, f"{len(model.assign(path)):,}", size, *shown)
            total += np.sum(counts[name])
    return total


def speed(height, databases):
    random = np.random.default_rng(0)
    groups = random.normal(size=(8, 10))[random.integers(8, size=height)]
    rows = pl.DataFrame(np.exp(groups + random.normal(size=groups.shape) / 2).round(2))
    model = keenmeans.segment(rows, 8).model
    print_row("Database", "Query", "Read", "pandas.read_sql")
    for database in databases:
        database.load(rows)
        counts = "SELECT segment, COUNT(*) AS n FROM ({}) AS placed GROUP BY segment"
        query = counts.format(model.to_sql("customers", database.dialect))
        jobs = {"query": lambda _, database=database, query=query: len(database.query(query))}
        if hasattr(database, "url"):
            every, engine = "SELECT * FROM customers", sqlalchemy.create_engine(database.url)
            jobs["read"] = lambda _, e=engine, q=every: len(read_table(e, Reading(query=q)).cells)
            jobs["pandas"] = lambda _, e=engine, q=every: len(pd.read_sql(q, e))
        runs = take_turns(jobs, 3)
        print_row(database.dialect, *(f"{np.median(times):.2f} s" for times, _ in runs.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["agree", "speed"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--rows", type=int, default=500_000)
    options = parser.parse_args()
    if options.job == "agree" and not options.folder:
        parser.error("agree needs a folder of tables")
    warnings.simplefilter("ignore", UserWarning)
    with tempfile.TemporaryDirectory() as scratch, postgres_server() as postgres:
        databases = [SQLite(Path(scratch, "shop.db")), DuckDB(), postgres]
        if options.job == "speed":
            speed(options.rows, databases)
        elif wrong := agree(options.folder, databases):
            sys.exit(f"{wrong} rows differ.")


if __name__ == "__main__":
    main()
