"""Figures that describe one split of a sample."""

import numpy as np


def members_of(labels: np.ndarray, k: int) -> np.ndarray:
    """(rows, k), with a 1 in each row's own segment."""
    return np.eye(k, dtype=np.float32)[labels]


def pairwise_distances(points: np.ndarray) -> np.ndarray:
    """In units of the largest offset, so that no square overflows float32."""
    points = points - points.mean(axis=0)
    points = (points / (np.abs(points).max() or 1)).astype(np.float32)
    norms = np.einsum("ij,ij->i", points, points)
    squares = points @ (-2 * points).T
    squares += norms
    squares += norms[:, None]
    np.fill_diagonal(squares, 0)
    return np.sqrt(squares.clip(0, out=squares), out=squares)


def silhouette(distances: np.ndarray, labels: np.ndarray, k: int) -> float:
    """Rousseeuw's mean silhouette. A row alone in its segment scores 0."""
    sizes, rows = np.bincount(labels, minlength=k), np.arange(len(labels))
    if np.count_nonzero(sizes) < 2:
        return 0.0
    totals = distances @ members_of(labels, k)
    own = totals[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    means = np.where(sizes > 0, totals / np.maximum(sizes, 1), np.inf)
    means[rows, labels] = np.inf
    other = means.min(axis=1)
    scores = (other - own) / np.maximum(np.maximum(own, other), np.finfo(float).tiny)
    return float(np.where(sizes[labels] > 1, scores, 0).mean())


def calinski_harabasz(total: float, inertia: float, rows: int, k: int) -> float | None:
    """Scatter between the segments over scatter within them, each per degree of freedom."""
    if k < 2 or inertia <= total * 1e-12:
        return None
    return (total - inertia) / (k - 1) / (inertia / (rows - k))


def best_overlaps(labels: np.ndarray, others: np.ndarray, k: int) -> np.ndarray:
    """Each segment's Jaccard index with its closest match in another split (Hennig)."""
    shared = np.bincount(labels * k + others, minlength=k * k).reshape(k, k)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return (shared / np.maximum(either, 1)).max(axis=1)
