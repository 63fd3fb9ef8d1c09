"""What the CPU benchmarks share. Import it before NumPy."""

import os
import time

# These pin OpenBLAS to an older CPU, which would slow the peers alone.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)


def timed(job):
    time.sleep(0.05)  # the last library's threads spin for a while
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def take_turns(jobs, repeats, once=()):
    """Run `job(seed)` for each job in turn. Returns {name: (times, results)}."""
    runs = {name: [] for name in jobs}
    for seed in range(repeats):
        for name, job in jobs.items():
            if seed == 0 or name not in once:
                runs[name].append(timed(lambda job=job, seed=seed: job(seed)))
    return {name: tuple(zip(*pairs, strict=True)) for name, pairs in runs.items()}


def inertia_of(X, centres):
    """Worked out afresh in float64, the same way for every library."""
    centres, total = centres.astype(float), 0.0
    norms = (centres**2).sum(axis=1)
    for first in range(0, X.shape[0], 50_000):
        rows = X[first : first + 50_000].astype(float)
        total += (rows * rows).sum() + (norms - 2 * (rows @ centres.T)).min(axis=1).sum()
    return total


def add_tables_option(parser):
    parser.add_argument(
        "--tables", metavar="FILE.py", help="take groups() and continuum() from this file instead"
    )


def tables_from(path):
    import runpy

    from tables import KINDS

    return {name: runpy.run_path(path)[name] for name in KINDS} if path else KINDS


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
