"""Time workbooks, order logs and tables of mixed columns, beside pandas and scikit-learn.

    python benchmarks/analysts_tables.py [workbook orders mixed] [--rows N ...] [--repeats 3]

Each table is synthetic, and is timed in three ways: the step that is particular to it, `segment()`
in a process that has run it before, and the command from file to file, start-up included.
"""

import argparse
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import print_row, take_turns
from processes import KEENMEANS, customers, measure

K = 5
# The other side defines `read`, which gives one row a customer, and then shares the rest.
PEER = """
import sys

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

{read}

def segment(path):
    table = read(path)
    measures = table.iloc[:, 1:].select_dtypes("number")
    scaled = StandardScaler().fit_transform(measures.fillna(measures.median()))
    table["segment"] = KMeans({k}, random_state=0).fit_predict(scaled)
    by_segment = table.groupby("segment")
    by_segment[measures.columns].agg(["mean", "median"])
    for name in {{"region", "plan", "churned"}} & set(table):
        by_segment[name].value_counts(normalize=True)
    return table

if __name__ == "__main__":
    segment(sys.argv[1]).to_csv(sys.argv[2], index=False)
"""
READ_WORKBOOK = """
def read(path):
    return pd.read_excel(path, engine="calamine")
"""
READ_ORDERS = """
def read(path):
    lines = pd.read_csv(path, parse_dates=["order_date"])
    table = lines.groupby("customer_id", sort=False).agg(
        recency=("order_date", "max"), frequency=("order_id", "nunique"), spend=("amount", "sum")
    )
    table["recency"] = (lines["order_date"].max() - table["recency"]).dt.days
    return table.reset_index()
"""
READ_MIXED = """
def read(path):
    return pd.read_csv(path, parse_dates=["signup_date"])
"""


def write_workbook(path, rows):
    import pandas as pd

    pd.DataFrame(customers(rows)).to_excel(path, index=False)


def write_orders(path, rows):
    """About two lines an order and ten a customer, over two years, in the order of time."""
    import numpy as np
    import polars as pl

    rng, n_orders = np.random.default_rng(0), rows // 2
    orders = np.sort(rng.integers(n_orders, size=rows))
    buyers = (rng.random(n_orders) ** 2 * (rows // 10)).astype(int)
    lines = {
        "order_id": 10_000_000 + orders,
        "customer_id": "C" + pl.Series(buyers[orders]).cast(pl.String),
        "order_date": np.datetime64("2023-01-01") + orders * 730 // n_orders,
        "product": pl.Series(["tea", "coffee", "mug", "kettle"])[rng.integers(4, size=rows)],
        "amount": rng.lognormal(3, 1, rows).round(2),
    }
    pl.DataFrame(lines).write_csv(path)


def write_mixed(path, rows):
    """Names, categories and a date beside ten quantities, of which 3% of the cells are blank."""
    import numpy as np
    import polars as pl

    rng, numbers = np.random.default_rng(0), pl.DataFrame(customers(rows))
    ids = numbers["customer_id"].cast(pl.String)

    def drawn(*levels):
        return pl.Series(levels)[rng.integers(len(levels), size=rows)]

    table = {
        "customer_id": "C" + ids,
        "email": "customer" + ids + "@example.com",
        "region": drawn("North", "South", "East", "West", None),
        "plan": drawn("Free", "Basic", "Plus, yearly"),
        "churned": drawn("yes", "no", "no"),
        "signup_date": np.datetime64("2018-01-01") + rng.integers(2500, size=rows),
    }
    for cells in numbers[:, 1::2]:
        table[cells.name] = cells.scatter(np.flatnonzero(rng.random(rows) < 0.03), None)
    pl.DataFrame(table).write_csv(path)


CASES = {
    "workbook": (".xlsx", write_workbook, READ_WORKBOOK, [200, 5_000, 50_000]),
    "orders": (".csv", write_orders, READ_ORDERS, [5_000, 500_000, 5_000_000]),
    "mixed": (".csv", write_mixed, READ_MIXED, [1_000, 100_000, 1_000_000]),
}


def in_one_process(path, script, repeats):
    """Median seconds of ours and theirs: up to one row a customer, and for the whole call."""
    import keenmeans
    from keenmeans.segments.customers import customers_in
    from keenmeans.segments.orders.recognising import LogColumns
    from keenmeans.tables.reading import read_table

    exec(script, peer := {"__name__": "peer"})

    def read(_):
        return customers_in(read_table(path), LogColumns(), None, None, False, None).n_rows

    jobs = {
        "read": read,
        "their read": lambda _: len(peer["read"](path)),
        "segment": lambda _: keenmeans.segment(path, K).model.fit.rows,
        "their segment": lambda _: len(peer["segment"](path)),
    }
    take_turns(jobs, 1)  # for the imports and the kernels
    runs = take_turns(jobs, repeats).values()
    assert len({count for _, counts in runs for count in counts}) == 1, "The sides differ."
    return [statistics.median(times) for times, _ in runs]


def in_helper(function, *arguments):
    with ProcessPoolExecutor(1) as helper:
        return helper.submit(function, *arguments).result()


def time_case(name, rows, folder, repeats):
    suffix, write, read, _ = CASES[name]
    path, script = folder / f"{name}{suffix}", PEER.format(read=read, k=K)
    in_helper(write, path, rows)
    seconds = in_helper(in_one_process, path, script, repeats)
    ours = [*KEENMEANS, "segment", path, "-k", K, "--out", folder / "ours", "--overwrite"]
    theirs = ["-c", script, path, folder / "theirs.csv"]
    runs = [(*measure(ours), *measure(theirs)) for _ in range(repeats)]
    our_time, our_peak, their_time, their_peak = map(statistics.median, zip(*runs, strict=True))
    pairs = [seconds[:2], seconds[2:], (our_time, their_time)]
    cells = (f"{own:.3g} / {peer:.3g}, {peer / own:.1f}x" for own, peer in pairs)
    print_row(name, f"{rows:,}", *cells, f"{our_peak:.2f} / {their_peak:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; by default, all")
    parser.add_argument("--rows", type=int, nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("Seconds, keenmeans / pandas and scikit-learn")
    print_row("Table", "Rows", "Reading and roll-up", "segment()", "The command", "Its peak GiB")
    for name in options.cases or CASES:
        for rows in options.rows or CASES[name][-1]:
            with tempfile.TemporaryDirectory() as scratch:
                time_case(name, rows, Path(scratch), options.repeats)


if __name__ == "__main__":
    main()
