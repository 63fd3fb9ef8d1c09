"""Time `keenmeans assign` from Parquet to Parquet, and one row through a loaded model.

    python benchmarks/assigning.py [--rows 6000000] [--repeats 3]

The other side reads with pandas, predicts with a pickled scikit-learn pipeline, and writes.
"""

import argparse
import statistics
import tempfile
import timeit
from pathlib import Path

import harness
from processes import KEENMEANS, add_tables_option, compare, measure, write_customers

FIT = """
import pickle, sys
import pandas
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

rows = pandas.read_parquet(sys.argv[1]).drop(columns="customer_id")
pickle.dump(make_pipeline(StandardScaler(), KMeans(8)).fit(rows), open(sys.argv[2], "wb"))
"""
PREDICT = """
import pickle, sys
import pandas

pipeline, rows = pickle.load(open(sys.argv[1], "rb")), pandas.read_parquet(sys.argv[2])
rows["segment"] = pipeline.predict(rows.drop(columns="customer_id"))
rows.to_parquet(sys.argv[3])
"""


def time_one_row(folder):
    import pickle

    import polars as pl

    import keenmeans

    model = keenmeans.load(folder / "model.json")
    pipeline = pickle.loads((folder / "pipeline").read_bytes())
    row = pl.read_parquet(folder / "small.parquet", n_rows=1).drop("customer_id")
    first, many = row.columns[0], pl.read_parquet(folder / "small.parquet")[:10_000, 1:].to_pandas()
    calls = {
        "assign_one, a dict": (model.assign_one, row.to_dicts()[0]),
        "assign, Polars": (model.assign, row),
        "assign, a dict of lists": (model.assign, row.to_dict(as_series=False)),
        "assign, a list of records": (model.assign, row.to_dicts()),
        "assign, records of text": (model.assign, row.cast(pl.String).to_dicts()),
        "assign, a cell such as $1,200": (model.assign, [row.to_dicts()[0] | {first: "$1,200"}]),
        "assign, an array": (model.assign, row.to_numpy()),
        "assign, pandas": (model.assign, row.to_pandas()),
        "scikit-learn's pipeline, pandas": (pipeline.predict, row.to_pandas()),
        "assign, 10,000 rows of pandas": (model.assign, many),
        "scikit-learn's pipeline, the same": (pipeline.predict, many),
    }
    harness.print_row("One row, unless it says more", "Median ms")
    for name, (call, given) in calls.items():
        times = timeit.repeat(lambda call=call, given=given: call(given), number=1, repeat=500)
        harness.print_row(name, f"{statistics.median(times) * 1e3:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    add_tables_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small, table, out = (folder / f"{name}.parquet" for name in ("small", "table", "out"))
        write_customers(small, 100_000, options.tables)
        write_customers(table, options.rows, options.tables)
        measure([*KEENMEANS, "segment", small, "-k", 8, "--out", folder])
        measure(["-c", FIT, small, folder / "pipeline"])
        ours = [*KEENMEANS, "assign", folder / "model.json", table, "--out", out, "--overwrite"]
        theirs = ["-c", PREDICT, folder / "pipeline", table, out]
        compare({"pandas and scikit-learn": theirs, "keenmeans": ours}, options.repeats)
        time_one_row(folder)


if __name__ == "__main__":
    main()
