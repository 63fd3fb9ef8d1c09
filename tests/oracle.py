"""A slow and obvious k-means, and the awkward tables that every back end is compared with it on."""

import math
from typing import NamedTuple

import numpy as np


def squared_distances(X, centres):
    """Float64 direct differences, added column by column."""
    X, centres = np.asarray(X, float), np.asarray(centres, float)
    total = np.zeros((len(X), len(centres)))
    for j in range(X.shape[1]):
        total += (X[:, j, None] - centres[None, :, j]) ** 2
    return total


def nearest(X, centres):
    return squared_distances(X, centres).argmin(axis=1)


def inertia(X, centres, weights=None):
    errors = squared_distances(X, centres).min(axis=1)
    return math.fsum(errors if weights is None else errors * weights)


def means(X, centres, weights=None):
    """One round. An empty cluster keeps its centre."""
    X, labels = np.asarray(X, float), nearest(X, centres)
    weights = np.ones(len(X)) if weights is None else weights
    moved = np.array(centres, float)
    for c in range(len(centres)):
        mine = weights[labels == c]
        if mine.any():
            moved[c] = [math.fsum(mine * column) / math.fsum(mine) for column in X[labels == c].T]
    return moved


def lloyd(X, centres, weights=None, max_rounds=300):
    """Returns the centres and the number of rounds."""
    for rounds in range(1, max_rounds + 1):  # noqa: B007
        centres, before = means(X, centres, weights), centres
        if np.array_equal(centres, before):
            break
    return centres, rounds


def same_partition(a, b):
    return len(set(zip(a.tolist(), b.tolist(), strict=True))) == len(set(a)) == len(set(b))


def blobs(centres, each, spread, seed=0):
    centres = np.asarray(centres, float)
    labels = np.repeat(np.arange(len(centres)), each)
    noise = np.random.default_rng(seed).normal(size=(len(labels), centres.shape[1]))
    return centres[labels] + spread * noise, labels


def _far_pairs(rng, shape):
    return rng.normal(size=shape) + 20_000 * rng.choice([-1, 1], (shape[0], 1))


def _whale(rng, shape):
    X = rng.normal(size=shape)
    X[rng.integers(shape[0])] = 1e18
    return X


def _timestamp(rng, shape):
    X = rng.normal(size=shape)
    X[:, 0] = 1_700_000_000_123_456_789
    return X


KINDS = {
    "noise": lambda rng, shape: rng.normal(size=shape),
    "offset": lambda rng, shape: 1e6 + rng.normal(size=shape),
    "far-pairs": _far_pairs,
    "integer-ties": lambda rng, shape: rng.integers(0, 4, shape),
    "decimal-ties": lambda rng, shape: rng.integers(-3, 4, shape) * 0.1,
    "mixed-scales": lambda rng, shape: (
        rng.normal(size=shape) * 10.0 ** rng.integers(-6, 7, shape[1])
    ),
    "mostly-zero": lambda rng, shape: rng.random(shape) * (rng.random(shape) < 0.2),
    "huge": lambda rng, shape: rng.normal(size=shape) * 1e30,
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-30,
    "whale": _whale,
    "timestamp": _timestamp,
}


class Case(NamedTuple):
    X: np.ndarray
    weights: np.ndarray | None
    start: np.ndarray


def random_case(kind, seed, most_rows, most_columns, most_clusters):
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    n, d, k = (
        round(most ** rng.uniform(0.1, 1)) for most in (most_rows, most_columns, most_clusters)
    )
    n = max(n, k) if seed % 4 == 0 else n // 2 + most_rows // 2
    X = KINDS[kind](rng, (n, d)).astype(rng.choice(["float32", "float64"]))
    weights = None
    if rng.random() < 0.5:
        weights = rng.lognormal(0, 2, n) * (rng.random(n) < 0.8)
        weights[0] = 1
    return Case(X, weights, X[rng.choice(n, k, replace=False)].astype(float))


def check_rounds(rows, case, rounds):
    """Every label and size must be the oracle's, and every mean within its last bits."""
    X, weights, centres = case._replace(X=case.X.astype(float))
    counted = np.ones(len(X), bool) if weights is None else weights > 0
    for _ in range(rounds):
        step, expected = rows.step(centres), nearest(X, centres)
        np.testing.assert_array_equal(rows.labels(centres), expected)
        np.testing.assert_array_equal(
            step.sizes, np.bincount(expected[counted], minlength=len(centres))
        )
        found = np.asarray(step.means)
        # Rows that came and went may leave 2^-100 of their size behind.
        slack = 1e-28 * np.abs(X).max(axis=0) * np.ones((len(centres), 1))
        if weights is not None:  # the oracle rounds each weighted value
            slack *= 1e6
            np.maximum.at(slack, expected[counted], 2e-16 * np.abs(X[counted]))
        wanted = means(X, centres, weights)
        assert (np.abs(found - wanted) <= 1e-15 * np.abs(wanted) + slack).all()
        is_constant = (X[0] == X).all(axis=0)
        assert (found[:, is_constant] == X[0, is_constant])[step.sizes > 0].all()
        centres = found
    np.testing.assert_allclose(rows.inertia(centres), inertia(X, centres, weights), rtol=1e-7)
    return centres


def check_measures(rows, case, rtol=0):
    X, weights, centres = case
    weights = np.ones(len(X)) if weights is None else weights
    squares = squared_distances(X, centres)
    labels, errors = rows.two_nearest(centres)
    ranks = min(len(centres), 2)
    np.testing.assert_allclose(errors[:ranks], np.sort(squares, axis=1).T[:ranks], rtol=rtol)
    exact_ranks = ranks if rtol == 0 else 1
    order = np.argsort(squares, axis=1, kind="stable").T
    np.testing.assert_array_equal(labels[:exact_ranks], order[:exact_ranks])

    distances = np.empty_like(squares)
    rows.map(lambda s: s.distances(centres, distances[s.start : s.start + s.n_rows]))
    fused = max(rtol, 2e-15)  # these sums decide no label, so they may round otherwise
    np.testing.assert_allclose(distances, np.sqrt(squares), rtol=fused)

    costs = squares[:, -1] * weights
    tried = rows.try_candidates(centres, costs)
    trials = np.minimum(squares.T * weights, costs)
    np.testing.assert_allclose(tried.totals, trials.sum(axis=1), rtol=1e-7)
    np.testing.assert_allclose(tried.costs_with(0), trials[0], rtol=fused)

    moments = rows.moments()
    mean = X[0] + np.average(X.astype(float) - X[0], axis=0, weights=weights)
    scale = inertia(X, X[:1]) * weights.max()
    assert (
        abs(moments.scatter - inertia(X, mean[None], weights))
        <= 1e-6 * moments.scatter + 1e-12 * scale
    )
