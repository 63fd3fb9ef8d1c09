"""What the benchmarks of whole commands share. They need Linux or macOS.

A child's peak memory starts from its parent's, so the parent must never hold a table.
"""

import os
import runpy
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import harness

KEENMEANS = ["-m", "keenmeans"]


def customers(rows, seed=0):
    """An ID, then money, counts and ratings that follow eight overlapping kinds of customer."""
    import numpy as np

    levels, rng = np.random.default_rng(0).normal(size=(20, 8)), np.random.default_rng([1, seed])
    kinds = rng.choice(8, rows, p=np.arange(3, 11) / 52)
    shapes = {
        "money": (8, lambda level: (60 * 1.8**level).round(2)),
        "count": (6, lambda level: rng.poisson(8 * 1.5**level)),
        "rating": (6, lambda level: (5 + level).round(1)),
    }
    table = {"customer_id": np.arange(rows)}
    for name, (count, shape) in shapes.items():
        for number in range(count):
            table[f"{name}_{number}"] = shape(rng.normal(levels[len(table) - 1, kinds]))
    return table


def add_tables_option(parser):
    parser.add_argument("--tables", metavar="FILE.py", help="take customers(rows) from this file")


def write_customers(path, rows, tables=None, seed=0):
    with ProcessPoolExecutor(1) as helper:
        helper.submit(_write, path, rows, tables, seed).result()


def _write(path, rows, tables, seed):
    import polars as pl

    table = runpy.run_path(tables)["customers"](rows) if tables else customers(rows, seed)
    frame = pl.DataFrame(table).with_columns(pl.col("customer_id") + seed * rows)
    if path.suffix == ".csv":
        frame.write_csv(path)
    else:
        frame.to_pandas().to_parquet(path)


def measure(arguments):
    """Seconds, and peak resident memory in GiB, of one Python process."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        notes = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"A run failed:\n{notes}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, peak_bytes / 2**30


def compare(sides, repeats):
    """Run each side's arguments in turn, and print the medians beside the last side's."""
    runs = {name: [] for name in sides}
    for _ in range(repeats):
        for name, arguments in sides.items():
            runs[name].append(measure(arguments))
    medians = {name: list(map(statistics.median, zip(*r, strict=True))) for name, r in runs.items()}
    harness.print_row("Side", "Seconds", "Range", "Peak GiB", "Time over the last side's")
    for name, (seconds, peak) in medians.items():
        spread = f"{min(runs[name])[0]:.2f} to {max(runs[name])[0]:.2f}"
        ratio = seconds / list(medians.values())[-1][0]
        harness.print_row(name, f"{seconds:.2f}", spread, f"{peak:.2f}", f"{ratio:.2f}")
