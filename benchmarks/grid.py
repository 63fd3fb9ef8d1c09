"""Twenty Lloyd rounds from the same start on a grid of shapes, beside every peer installed.

    python benchmarks/grid.py [--shapes 500x2:3 photo:64 embeddings.npy:100 ...] [--avx2]

A shape is timed on both synthetic tables in both dtypes. `photo` is the pixels of scikit-learn's
china.jpg; `embed_sentences.py` makes real embeddings. Times are in milliseconds.
"""

import argparse
import os
import statistics
import sys
import warnings
from functools import partial

import harness  # isort: split

if "--avx2" in sys.argv:  # before any library looks at the CPU
    os.environ.update(harness.HELD_TO_AVX2)

import numpy as np
import peers
from sklearn.datasets import load_sample_image

ROUNDS = 20
SHAPES = [
    "500x2:3", "2000x50:20", "10000x8:10", "5000x768:10", "100000x4:256", "30000x32:1000",
    "50000x128:256", "20000x768:100", "20000x384:1000", "500000x20:100", "6000000x2:3",
    "6000000x20:8",
]  # fmt: skip


def tables_of(shape, kinds, dtypes):
    """Yields the name of a table, its rows and the start."""
    source, _, k = shape.rpartition(":")
    if source == "photo":
        kinds = {"photograph": lambda: load_sample_image("china.jpg").reshape(-1, 3) / 255}
    elif source.endswith(".npy"):
        kinds = {"embeddings": partial(np.load, source)}
    else:
        n, d, _ = harness.shape_from(shape)
        kinds = {name: partial(make, n, d, "float32") for name, make in kinds.items()}
    for name, make in kinds.items():
        X = make()
        drawn = X[np.random.default_rng(0).choice(len(X), min(len(X), 4 * int(k)), replace=False)]
        start = drawn[np.sort(np.unique(drawn, axis=0, return_index=True)[1])[: int(k)]]
        for dtype in dtypes:
            yield name, X.astype(dtype, copy=False), start.astype(dtype)


def compare(X, start, libraries):
    """The best time of each library. Fails unless those with our start end near our inertia."""
    for fit in libraries.values():
        fit(X[: max(2 * len(start), 2000)], start, 2)
    peers.keenmeans(X, start, 1)
    jobs = {name: partial(fit, X, start, ROUNDS) for name, fit in libraries.items()}
    times, centres = harness.best_times(jobs, seconds=1.5)
    sample = X[:: max(len(X) // 200_000, 1)]
    inertias = {name: harness.inertia_of(sample, centres[name]) for name in jobs}
    inertias.pop("SuperKMeans", None)
    # Paths part at ties, where the peers round to float32, and where a cluster falls empty.
    assert inertias["keenmeans"] < min(inertias.values()) * 1.03, inertias
    assert max(inertias.values()) < inertias["keenmeans"] * 1.1, inertias
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--shapes", nargs="+", default=SHAPES)
    parser.add_argument("--dtypes", nargs="+", default=["float32", "float64"])
    parser.add_argument("--peers", nargs="+", choices=peers.INSTALLED, default=peers.INSTALLED)
    parser.add_argument("--avx2", action="store_true", help="hold the libraries to AVX2")
    harness.add_tables_option(parser)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if missing := [name for name in peers.NAMES if name not in peers.INSTALLED]:
        print(f"Not installed, and so not timed: {', '.join(missing)}.\n")
    libraries = {"keenmeans": peers.keenmeans} | {p: peers.INSTALLED[p] for p in options.peers}
    harness.print_row("Rows x columns, k", "Table", "Type", *libraries, "Speed-up")
    ratios = []
    for shape in options.shapes:
        for kind, X, start in tables_of(shape, harness.tables_from(options.tables), options.dtypes):
            times = compare(X, start, libraries)
            cells = [harness.milliseconds(times[name]) for name in libraries]
            ours = times.pop("keenmeans")
            ratios.append(min(times.values()) / ours)
            label = f"{len(X):,} x {X.shape[1]}, {len(start):,}"
            harness.print_row(label, kind, X.dtype, *cells, f"**{ratios[-1]:.1f}x**")
    print(f"\nLeast {min(ratios):.1f}x, geometric mean {statistics.geometric_mean(ratios):.1f}x.")


if __name__ == "__main__":
    main()
