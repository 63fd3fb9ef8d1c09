"""What the CPU benchmarks share. Import it before NumPy."""

import os
import re
import time

# These pin OpenBLAS to an older CPU, which would slow the peers alone.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)

HELD_TO_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+bmi,+bmi2,+fma,+popcnt",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
}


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


def best_times(jobs, seconds):
    """Each job's least time and its result, from up to three turns of about `seconds` in all.

    A quick job is run many times in each turn. One that takes longer than `seconds` gets more than
    one turn only if it is the first job, or within half again of the fastest of the others.
    """
    times, results, first = dict.fromkeys(jobs, float("inf")), {}, next(iter(jobs))
    for turn in range(3):
        for name, job in jobs.items():
            rival = min(taken for other, taken in times.items() if other != first)
            if turn and name != first and times[name] > max(seconds / 3, 1.5 * rival):
                continue
            if turn == 2 and name != first and times[name] > seconds:
                continue
            taken, results[name] = timed(job)
            end = time.perf_counter() + min(seconds / 3, 0.1) - taken
            while (start := time.perf_counter()) < end:
                job()
                taken = min(taken, time.perf_counter() - start)
            times[name] = min(times[name], taken)
    return times, results


def shape_from(text):
    """Rows, columns and k, from `1000x20:8`."""
    return tuple(map(int, re.split("[x:]", text)))


def milliseconds(seconds):
    return f"{seconds * 1000:,.{0 if seconds >= 0.02 else 1 if seconds >= 0.002 else 2}f}"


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
