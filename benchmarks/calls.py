"""`predict`, `transform`, `score` and `kmeans_plusplus` beside scikit-learn's.

    python benchmarks/calls.py [--shapes 100000x20:8 ...] [--forms Fortran pandas ...]

Each cell is scikit-learn's best time over ours, and then ours in milliseconds.
"""

import argparse
import warnings
from functools import partial

import harness  # isort: split

import numpy as np
import pandas as pd
import polars as pl
import sklearn.cluster
from tables import continuum

import keenmeans

SHAPES = [
    "100x4:3", "1000x20:8", "10000x2:3", "10000x20:8", "100000x3:256", "100000x50:50",
    "1000000x20:8", "10000x768:10", "20000x128:256", "10000x768:100", "10000x384:1000",
]  # fmt: skip
FORMS = {
    "float32": lambda X: X.astype(np.float32),
    "float64": np.asarray,
    "Fortran": np.asfortranarray,
    "pandas": lambda X: pd.DataFrame(X, columns=[f"c{j}" for j in range(X.shape[1])]),
    "Polars": pl.DataFrame,
    "weights": np.asarray,
}


def calls_of(library, X, start, weights):
    model = library.KMeans(len(start), init=start, n_init=1, max_iter=1).fit(X)
    calls = {"score": partial(model.score, X, sample_weight=weights)}
    if isinstance(X, np.ndarray):  # scikit-learn's takes no data frame
        calls["kmeans_plusplus"] = partial(
            library.kmeans_plusplus, X, len(start), sample_weight=weights, random_state=0
        )
    if weights is None:
        calls |= {"predict": partial(model.predict, X), "transform": partial(model.transform, X)}
    return calls


def compare(name, ours, theirs):
    if name in ("score", "transform"):
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-2, atol=1e-2)
    times, _ = harness.best_times({"ours": ours, "theirs": theirs}, seconds=0.6)
    return f"{times['theirs'] / times['ours']:.1f}x ({harness.milliseconds(times['ours'])})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    names = ["predict", "transform", "score", "kmeans_plusplus"]
    parser.add_argument("--shapes", nargs="+", default=SHAPES)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=["float32", "float64"])
    parser.add_argument("--calls", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    harness.print_row("Rows x columns, k", "Form", *(f"`{name}`" for name in options.calls))
    for n, d, k in map(harness.shape_from, options.shapes):
        values = continuum(n, d, "float64")
        for form in options.forms:
            weights = np.random.default_rng(0).lognormal(size=n) if form == "weights" else None
            given = FORMS[form](values), values[:k], weights
            ours, theirs = calls_of(keenmeans, *given), calls_of(sklearn.cluster, *given)
            cells = [compare(c, ours[c], theirs[c]) if c in ours else "" for c in options.calls]
            harness.print_row(f"{n:,} x {d}, {k:,}", form, *cells)


if __name__ == "__main__":
    main()
