"""Twenty Lloyd rounds from the same start, beside scikit-learn, oneDAL and faiss.

    python benchmarks/rounds.py [--repeats 3] [--shapes 6000000x20:8 ...]

Fails unless every library ends at the same inertia. Extra memory is measured on Linux only.
"""

import argparse
import re
import statistics
from pathlib import Path

import harness  # isort: split

import faiss
import numpy as np
import sklearn.cluster
import sklearnex.cluster

import keenmeans

ROUNDS = 20


def jobs_for(X, k):
    start = np.ascontiguousarray(X[:k])

    def estimator(kind):
        return lambda _: (
            kind(k, init=start, n_init=1, max_iter=ROUNDS, tol=0).fit(X).cluster_centers_
        )

    def with_faiss(_):
        model = faiss.Kmeans(X.shape[1], k, niter=ROUNDS, max_points_per_centroid=len(X))
        model.train(X, init_centroids=start)
        model.assign(X)
        return model.centroids

    jobs = {
        "keenmeans": estimator(keenmeans.KMeans),
        "scikit-learn": estimator(sklearn.cluster.KMeans),
        "oneDAL": estimator(sklearnex.cluster.KMeans),
    }
    return jobs | ({"faiss": with_faiss} if X.dtype == np.float32 else {})  # it has no float64


def extra_memory(job, X):
    """The rise of the process's peak resident memory, as a share of the input."""
    status = Path("/proc/self/status")
    if not status.exists():
        return "?"
    import ctypes

    ctypes.CDLL(None).malloc_trim(0)  # or memory freed by earlier runs would be used unseen
    Path("/proc/self/clear_refs").write_text("5")
    before = int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])
    job(0)
    after = int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])
    return f"{(after - before) * 1024 / X.nbytes:.2f}"


def compare(label, X, k, repeats):
    for job in jobs_for(X[:20_000], k).values():
        job(0)
    jobs = jobs_for(X, k)
    runs = harness.take_turns(jobs, repeats, once=["faiss"])  # by far the slowest
    inertias = {name: harness.inertia_of(X, centres[0]) for name, (_, centres) in runs.items()}
    # The peers add float32 rows in float32, so their paths part slightly.
    assert max(inertias.values()) < min(inertias.values()) * (1 + 1e-3), inertias
    times = {name: statistics.median(seconds) for name, (seconds, _) in runs.items()}
    ours = times.pop("keenmeans")
    peers = [
        f"{times[name]:.2f}" if name in times else ""
        for name in ("scikit-learn", "oneDAL", "faiss")
    ]
    ratio = f"**{min(times.values()) / ours:.1f}x**"
    harness.print_row(*label, f"{ours:.2f}", *peers, ratio, extra_memory(jobs["keenmeans"], X))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--shapes", nargs="+", default=["6000000x20:8", "5999983x19:7", "6000011x21:9"]
    )
    parser.add_argument("--order", choices="CF", default="C")
    harness.add_tables_option(parser)
    options = parser.parse_args()
    harness.print_row(
        "Rows x columns, k", "Table", "Type", "keenmeans", "scikit-learn", "oneDAL", "faiss",
        "Speed-up", "Extra memory",
    )  # fmt: skip
    for shape in options.shapes:
        n, d, k = map(int, re.split("[x:]", shape))
        for kind, make in harness.tables_from(options.tables).items():
            for dtype in ("float32", "float64"):
                X = np.asarray(make(n, d, dtype), order=options.order)
                compare((f"{n:,} x {d}, {k}", kind, dtype), X, k, options.repeats)


if __name__ == "__main__":
    main()
