"""How close each search gets to the lowest inertia known, and how long it takes.

    python benchmarks/optima.py [FOLDER] [--seeds 5]

FOLDER holds headerless NAME.csv tables and best_known.csv, with the columns data, k, inertia and
status. Without it, other tables are used, and the best known is the best that any run here found.
"""

import argparse
import csv
import time
from pathlib import Path

import harness  # isort: split

import numpy as np
import sklearn.cluster
from bkmeans import BKMeans
from sklearn import datasets
from sklearn.preprocessing import scale
from tables import continuum, groups

import keenmeans

METHODS = {
    "keenmeans": lambda k, seed: keenmeans.KMeans(k, random_state=seed),
    "keenmeans, thorough": lambda k, seed: keenmeans.KMeans(
        k, random_state=seed, effort="thorough"
    ),
    "scikit-learn": lambda k, seed: sklearn.cluster.KMeans(k, random_state=seed),
    "scikit-learn, n_init=10": lambda k, seed: sklearn.cluster.KMeans(
        k, random_state=seed, n_init=10
    ),
    "bkmeans": lambda k, seed: BKMeans(n_clusters=k, random_state=seed),
}


def published(folder):
    with (folder / "best_known.csv").open() as file:
        for row in csv.DictReader(file):
            X = np.loadtxt(folder / f"{row['data']}.csv", delimiter=",")
            yield row["data"], X, int(row["k"]), float(row["inertia"]), row["status"] == "proven"


def others():
    tables = {
        "wine": scale(datasets.load_wine().data),
        "cancer": scale(datasets.load_breast_cancer().data),
        "diabetes": datasets.load_diabetes().data,
        "digits": datasets.load_digits().data,
        "photograph": datasets.load_sample_image("china.jpg").reshape(-1, 3)[::13].astype(float),
        "blobs": datasets.make_blobs(5000, 4, centers=60, random_state=0)[0],
        "log-normal": np.exp(groups(8000, 6, "float64") / 2),
        "continuum": continuum(30_000, 8, "float64"),
    }
    for name, X in tables.items():
        for k in (4, 12, 40, 100):
            yield name, X, k, np.inf, False


def run(method, X, k, seed):
    start = time.perf_counter()
    centres = method(k, seed).fit(X).cluster_centers_
    return time.perf_counter() - start, harness.inertia_of(
        X - X.mean(axis=0), centres - X.mean(axis=0)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--each", action="store_true", help="also print every problem's gaps")
    options = parser.parse_args()
    methods = {
        name: method for name, method in METHODS.items() if options.folder or "thorough" not in name
    }
    gaps, times, proven = [], [], []
    for name, X, k, best, is_proven in published(options.folder) if options.folder else others():
        runs = []
        for method in methods.values():
            harness.timed(lambda method=method, X=X: method(2, 0).fit(X))  # wakes its threads
            runs.append([run(method, X, k, seed) for seed in range(options.seeds)])
        seconds, inertias = np.moveaxis(runs, 2, 0)
        gaps.append(inertias / (best if np.isfinite(best) else inertias.min()) - 1)
        times.append(seconds)
        proven.append(is_proven)
        if options.each:
            cells = zip(gaps[-1].mean(axis=1), seconds.mean(axis=1), strict=True)
            harness.print_row(name, k, *(f"{gap:.2%} {time * 1e3:.1f} ms" for gap, time in cells))
    harness.print_row("Method", "Mean gap", "Worst", "Proven optimum reached", "ms a fit")
    for name, gap, seconds in zip(
        methods, np.swapaxes(gaps, 0, 1), np.swapaxes(times, 0, 1), strict=True
    ):
        reached = f"{(gap[proven] < 1e-5).mean():.0%}" if any(proven) else ""
        harness.print_row(
            name, f"{gap.mean():.3%}", f"{gap.max():.1%}", reached, f"{seconds.mean() * 1e3:.1f}"
        )


if __name__ == "__main__":
    main()
