"""Synthetic tables for timing. Bounds skip most rows of `groups`, and few of `continuum`."""

import numpy as np
import scipy.sparse


def groups(n_rows, n_columns, dtype, seed=0):
    """Eight overlapping unit Gaussians of unequal size, whose centres are unit Gaussian too."""
    rng = np.random.default_rng(seed)
    table = rng.standard_normal((n_rows, n_columns), np.float32)
    edges = rng.gamma(2, size=8).cumsum()
    membership = edges.searchsorted(rng.random(n_rows) * edges[-1])
    table += rng.standard_normal((8, n_columns), np.float32)[membership]
    return table.astype(dtype, copy=False)


def continuum(n_rows, n_columns, dtype, seed=0):
    """One cloud with columns of unit variance, each hidden factor 0.85 as strong as the last."""
    rng = np.random.default_rng(seed)
    factors = min(n_columns, 96)  # further ones would be below float32's last bit
    loadings = rng.standard_normal((n_columns, factors)) * 0.85 ** np.arange(factors)
    loadings /= np.linalg.norm(loadings, axis=1, keepdims=True)
    table = rng.standard_normal((n_rows, factors), np.float32) @ loadings.T.astype(np.float32)
    return table.astype(dtype, copy=False)


def documents(n_rows, n_columns, dtype, seed=0, topics=30):
    """Unit TF-IDF rows of about 100 words by Zipf's law, half in their topic's own order."""
    rng = np.random.default_rng(seed)
    rows = np.arange(n_rows).repeat(rng.lognormal(4.5, 0.5, n_rows).astype(int) + 1)
    frequencies = (1 / np.arange(10, n_columns + 10)).cumsum()
    ranks = frequencies.searchsorted(rng.random(len(rows)) * frequencies[-1])
    orders = np.array([rng.permutation(n_columns) for _ in range(topics)])
    on_topic = orders[rng.choice(topics, n_rows, p=rng.dirichlet([3] * topics))[rows], ranks]
    words = np.where(rng.random(len(rows)) < 0.5, ranks, on_topic)
    positions = rows.astype(np.int32), words.astype(np.int32)
    table = scipy.sparse.csr_array((np.ones(len(rows)), positions), (n_rows, n_columns))
    table.data *= np.log(n_rows / np.bincount(table.indices)[table.indices]) + 1
    table.data /= np.sqrt(table.power(2).sum(axis=1)).repeat(np.diff(table.indptr))
    return table.astype(dtype)


KINDS = {"groups": groups, "continuum": continuum}
