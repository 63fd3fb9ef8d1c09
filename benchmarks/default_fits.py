"""Whole fits with default settings, beside the peers' defaults: mean time and inertia over seeds.

python benchmarks/default_fits.py [large] [sizes] [sparse] [minibatch] [--seeds 3]
"""

import argparse
from statistics import mean

import harness  # isort: split

import sklearn.cluster
import sklearnex.cluster
from sklearn.datasets import make_blobs
from tables import documents

import keenmeans

FULL = {"keenmeans": keenmeans.KMeans, "scikit-learn": sklearn.cluster.KMeans}
MINI = {"keenmeans": keenmeans.MiniBatchKMeans, "scikit-learn": sklearn.cluster.MiniBatchKMeans}


def separate(n, d, dtype, k):
    """Groups so far apart that the peers stop after a round or two: the hardest time to beat."""
    return make_blobs(n, d, centers=k, center_box=(-50, 50), random_state=0)[0].astype(dtype)


def cases(part, tables):
    if part == "large":
        for kind, make in tables.items():
            for dtype in ("float32", "float64"):
                yield (
                    kind,
                    make(6_000_000, 20, dtype),
                    8,
                    FULL | {"oneDAL": sklearnex.cluster.KMeans},
                )
    elif part == "sizes":
        for n, d, k in [
            (100_000, 2, 3),
            (100_000, 20, 8),
            (100_000, 10, 50),
            (100_000, 128, 256),
            (1_000_000, 5, 20),
        ]:
            for kind, make in tables.items():
                yield kind, make(n, d, "float32"), k, FULL
            yield "separate", separate(n, d, "float32", k), k, FULL
    elif part == "sparse":
        for k in (8, 30):
            yield "documents", documents(100_000, 50_000, "float64"), k, FULL
    else:
        for n, d, k in [(10_000, 20, 8), (100_000, 20, 8), (100_000, 50, 100), (1_000_000, 20, 8)]:
            for kind, make in tables.items():
                yield f"{kind}, mini-batch", make(n, d, "float32"), k, MINI
        yield "documents, mini-batch", documents(100_000, 50_000, "float64"), 30, MINI


def compare(kind, X, k, libraries, seeds):
    for estimator in libraries.values():
        estimator(3, max_iter=20).fit(X[:10_000])
    jobs = {
        name: lambda seed, estimator=estimator: (
            estimator(k, random_state=seed).fit(X).cluster_centers_
        )
        for name, estimator in libraries.items()
    }
    runs = harness.take_turns(jobs, seeds)
    times = {name: mean(seconds) for name, (seconds, _) in runs.items()}
    inertias = {
        name: mean(harness.inertia_of(X, c) for c in found) for name, (_, found) in runs.items()
    }
    ours, least = times.pop("keenmeans"), inertias.pop("keenmeans")
    harness.print_row(
        f"{X.shape[0]:,} x {X.shape[1]:,}, {k}",
        f"{kind}, {X.dtype}",
        f"{ours:.3f}",
        ", ".join(f"{seconds:.3f}" for seconds in times.values()),
        f"**{min(times.values()) / ours:.1f}x**",
        ", ".join(f"{inertia / least - 1:+.3%}" for inertia in inertias.values()),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", default=["large", "sizes", "sparse", "minibatch"])
    parser.add_argument("--seeds", type=int, default=3)
    harness.add_tables_option(parser)
    options = parser.parse_args()
    harness.print_row(
        "Rows x columns, k", "Table", "keenmeans", "Peers", "Speed-up", "Peers' inertia"
    )
    for part in options.parts:
        for case in cases(part, harness.tables_from(options.tables)):
            compare(*case, options.seeds)


if __name__ == "__main__":
    main()
