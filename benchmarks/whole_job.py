"""Time `keenmeans segment` from file to file, beside the same job in pandas and scikit-learn.

    python benchmarks/whole_job.py [--rows 6000000] [-k 8] [--format parquet] [--repeats 3]

Both sides read a generated table, scale it, fit with their defaults, average each segment and
write every row back with its label. Each run is a fresh process, start-up included, and the two
sides take turns. Needs the `bench` extra, and Linux or macOS.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

BASELINE = """
import sys
from pathlib import Path

import pandas
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

path, k, folder = Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
kind = path.suffix[1:]
customers = getattr(pandas, f"read_{kind}")(path)
measures = customers.columns[1:]
pipeline = make_pipeline(StandardScaler(), KMeans(k, random_state=0))
customers["segment"] = pipeline.fit_predict(customers[measures])
folder.mkdir()
customers.groupby("segment")[measures].mean().to_csv(folder / "segments.csv")
getattr(customers, f"to_{kind}")(folder / f"assignments.{kind}", index=False)
"""


def write_customers(path: Path, rows: int) -> None:
    """An ID, then money, counts and ratings that follow eight overlapping kinds of customer."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    kinds = rng.choice(8, rows, p=np.arange(3, 11) / 52)
    shapes = {
        "money": (8, lambda level: (60 * 1.8**level).round(2)),
        "count": (6, lambda level: rng.poisson(8 * 1.5**level)),
        "rating": (6, lambda level: (5 + level).round(1)),
    }
    table = {"customer_id": np.arange(rows)}
    for name, (count, shape) in shapes.items():
        for number in range(count):
            table[f"{name}_{number}"] = shape(rng.normal(rng.normal(size=8)[kinds]))
    getattr(pl.DataFrame(table), f"write_{path.suffix[1:]}")(path)


def inertia_of(assignments: Path) -> float:
    """Worked out from the saved rows in the same way for both sides, on standard scores."""
    import polars as pl

    rows = getattr(pl, f"scan_{assignments.suffix[1:]}")(assignments)
    measures = pl.col("^(money|count|rating)_.*$")
    variances = rows.select(measures.var(ddof=0)).collect().to_numpy()
    scatter = rows.group_by("segment").agg(measures.var(ddof=0) * pl.len()).drop("segment")
    return float((scatter.collect().to_numpy() / variances).sum())


def measure(arguments: list[object]) -> tuple[float, float]:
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


def compare(folder: Path, rows: int, k: int, kind: str, repeats: int) -> None:
    table, warm_up = folder / f"customers.{kind}", folder / f"warm_up.{kind}"
    # A child's peak memory starts from its parent's, so the parent must never hold a table.
    with ProcessPoolExecutor(1) as helper:
        helper.submit(write_customers, table, rows).result()
        helper.submit(write_customers, warm_up, min(rows, 50_000)).result()
    sides = {
        "keenmeans": lambda path, out: [
            "-m",
            "keenmeans.cli",
            "segment",
            path,
            "-k",
            k,
            "--out",
            out,
        ],
        "pandas + scikit-learn": lambda path, out: ["-c", BASELINE, path, k, out],
    }
    runs = {name: [] for name in sides}
    for path in [warm_up, *[table] * repeats]:
        for name, arguments in sides.items():
            shutil.rmtree(folder / name, ignore_errors=True)
            runs[name].append(measure(arguments(path, folder / name)))

    print(f"{rows:,} rows x 21 columns, {kind} to {kind}, k={k}, median of {repeats} run(s)")
    print(f"{'':22}{'seconds':>9}{'range':>14}{'peak GiB':>10}{'inertia':>16}")
    medians = []
    for name, (_, *timed) in runs.items():
        times, peaks = zip(*timed, strict=True)
        seconds, peak = statistics.median(times), statistics.median(peaks)
        medians.append((seconds, peak))
        spread = f"{min(times):.1f} to {max(times):.1f}"
        inertia = inertia_of(folder / name / f"assignments.{kind}")
        print(f"{name:22}{seconds:9.2f}{spread:>14}{peak:10.2f}{inertia:16,.0f}")
    (seconds, peak), (other_seconds, other_peak) = medians
    print(f"{other_seconds / seconds:.1f} times as fast, in {peak / other_peak:.0%} of the memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("-k", type=int, default=8)
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    # These pin OpenBLAS to an older CPU, which would slow the baseline alone.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), options.rows, options.k, options.format, options.repeats)


if __name__ == "__main__":
    main()
