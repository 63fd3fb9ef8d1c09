"""Time `keenmeans segment` from file to file, beside the same job in pandas and scikit-learn.

    python benchmarks/whole_job.py [--rows 6000000] [-k 8] [--format parquet] [--repeats 3]

Both sides read a generated table, scale it, fit with their defaults, describe each segment and
write every row back with its label; keenmeans also judges the result and writes its report. Each
run is a fresh process, start-up included. `--baseline SCRIPT.py` times another script, which is
given the table, k and the file to write.
"""

import argparse
import tempfile
from pathlib import Path

from processes import KEENMEANS, add_tables_option, compare, measure, write_customers

BASELINE = """
import sys

import pandas
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

path, k, out = sys.argv[1:]
kind = path.rpartition(".")[2]
customers = getattr(pandas, f"read_{kind}")(path)
measures = customers.columns[1:]
pipeline = make_pipeline(StandardScaler(), KMeans(int(k), random_state=0))
customers["segment"] = pipeline.fit_predict(customers[measures])
print(customers.groupby("segment")[measures].mean())
getattr(customers, f"to_{kind}")(out, index=False)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("-k", type=int, default=8)
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--baseline", metavar="SCRIPT.py")
    parser.add_argument("--choose-k", action="store_true", help="also time keenmeans without -k")
    add_tables_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        table, out = (Path(scratch, f"{name}.{options.format}") for name in ("table", "out"))
        write_customers(table, options.rows, options.tables)
        ours = [*KEENMEANS, "segment", table, "--out", Path(scratch, "ours"), "--overwrite"]
        script = [options.baseline] if options.baseline else ["-c", BASELINE]
        sides = {"pandas and scikit-learn": [*script, table, options.k, out]}
        sides |= {"keenmeans, choosing k": ours} if options.choose_k else {}
        sides["keenmeans"] = [*ours, "-k", options.k]
        measure(sides["keenmeans"])  # compiles, if that is still to do
        compare(sides, options.repeats)


if __name__ == "__main__":
    main()
