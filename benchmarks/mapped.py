"""A default fit on a memory-mapped file: its time, and the private memory that it adds (Linux).

python benchmarks/mapped.py [--rows 6000000] [--dtypes float64 int16]
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import harness  # isort: split

import numpy as np
from tables import groups

import keenmeans

COLUMNS, BLOCK = 20, 1_000_000


def private_bytes(pid):
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def write(path, n_rows, dtype):
    """One block of rows, repeated with fresh noise."""
    X = np.lib.format.open_memmap(path, "w+", dtype, (n_rows, COLUMNS))
    block, rng = groups(BLOCK, COLUMNS, "float32") * 10 + 120, np.random.default_rng(0)
    for first in range(0, n_rows, BLOCK):
        X[first : first + BLOCK] = (block + rng.random(block.shape, np.float32))[: n_rows - first]
    X.flush()


def fit(path, n_rows):
    X = np.load(path, mmap_mode="r")[:n_rows]
    return harness.timed(lambda: keenmeans.KMeans(8, random_state=0).fit(X))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--dtypes", nargs="+", default=["float64", "float32", "int32", "uint8"])
    options = parser.parse_args()
    for dtype in options.dtypes:
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
        ):
            write(path := Path(folder, "X.npy"), options.rows, dtype)
            process.submit(fit, path, 250_000).result()  # imports, and loads the kernels
            pid = multiprocessing.active_children()[0].pid
            before = peak = private_bytes(pid)
            running = process.submit(fit, path, options.rows)
            while not running.done():
                peak = max(peak, private_bytes(pid))
                time.sleep(0.002)
            sizes = (f"{size / 1e6:,.0f} MB" for size in (path.stat().st_size, peak - before))
            harness.print_row(f"{options.rows:,}", dtype, *sizes, f"{running.result():.2f} s")


if __name__ == "__main__":
    main()
