"""Splits of one sample, and the evidence for and against each."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import default_rng

from keenmeans.backends.small import SmallRows
from keenmeans.core.fit import fit
from keenmeans.core.plan import Plan
from keenmeans.core.seam import round_work
from keenmeans.segments.judging import scores, valleys
from keenmeans.segments.judging.verdict import Structure

SAMPLE = 2000  # At millions of rows, any cut through a continuum would look stable.
FEWEST_ROWS, FEWEST_MEMBERS = 30, 5
STABLE = 0.75  # Hennig's threshold
MOST_JUDGED = 50  # segments; more would have too few members in the sample

_REFITS, _CLOUDS = 20, 2
_MOST_COLUMNS = 24
# The search's budgets, in rounds. Any cut through a cloud scores much the same.
_TO_SPLIT, _TO_REFIT, _TO_CUT_A_CLOUD = 250, 60, 10


class Evidence(NamedTuple):
    structure: Structure
    stability: np.ndarray  # of each segment; NaN where it cannot be measured
    gain: float  # in silhouette, over a cloud with no groups


class Judge:
    """Each random stream has a key of its own, so no answer depends on what was asked before."""

    def __init__(self, points: np.ndarray) -> None:
        self.n_rows, self._whole = len(points), points
        self._axes = _main_axes(points)
        self._points = self._reduced(points)
        self._refits: dict[int, list[np.ndarray]] = {}
        self._cloud_scores: dict[int, float] = {}

    def split(self, k: int) -> np.ndarray:
        return _labels(self._points, None, k, _TO_SPLIT, default_rng([0, k]))

    def silhouette(self, labels: np.ndarray, k: int) -> float:
        return scores.silhouette(self._distances, labels, k)

    def inertia(self, labels: np.ndarray, k: int) -> float:
        members = scores.members_of(labels, k)
        centres = members.T @ self._whole / members.sum(axis=0).clip(1)[:, None]
        return float(np.square(self._whole - centres[labels]).sum())

    def weigh(self, labels: np.ndarray, k: int) -> Evidence:
        stability = np.full(k, np.nan)
        if self.n_rows < FEWEST_ROWS or FEWEST_MEMBERS * k > self.n_rows < SAMPLE:
            return Evidence("too-few-rows", stability, 0.0)
        if not 1 < k <= MOST_JUDGED:
            return Evidence("practical", stability, 0.0)
        overlaps = [scores.best_overlaps(labels, refit, k) for refit in self._refitted(k)]
        is_seen = np.bincount(labels, minlength=k) > 0
        stability[is_seen] = np.mean(overlaps, axis=0)[is_seen]
        gain = self.silhouette(labels, k) - self._cloud_silhouette(k)
        if not (stability >= STABLE).all():
            return Evidence("practical", stability, gain)
        is_natural = gain > 0 and valleys.are_all_apart(self._dithered, labels, k)
        return Evidence("natural" if is_natural else "reproducible", stability, gain)

    def _refitted(self, k: int) -> list[np.ndarray]:
        """Labels for every row, from fits to resamples of them."""
        if k not in self._refits:
            rng, n = default_rng([1, k]), self.n_rows
            draws = rng.multinomial(n, np.full(n, 1 / n), _REFITS).astype(float)
            self._refits[k] = [_labels(self._points, draw, k, _TO_REFIT, rng) for draw in draws]
        return self._refits[k]

    def _cloud_silhouette(self, k: int) -> float:
        if k not in self._cloud_scores:
            rng = default_rng([2, k])
            found = [
                scores.silhouette(distances, _labels(cloud, None, k, _TO_CUT_A_CLOUD, rng), k)
                for cloud, distances in self._clouds
            ]
            self._cloud_scores[k] = float(np.mean(found))
        return self._cloud_scores[k]

    @cached_property
    def _clouds(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Gaussian rows with the sample's covariance, turned to its axes, and their distances."""
        points, rng = self._points - self._points.mean(axis=0), default_rng([3, 0])
        spreads = np.linalg.svd(points, compute_uv=False) / np.sqrt(self.n_rows)
        count = _CLOUDS * min(SAMPLE // self.n_rows, 3)  # small clouds differ more, and cost less
        clouds = rng.standard_normal((count, self.n_rows, len(spreads))) * spreads
        return [(cloud, scores.pairwise_distances(cloud)) for cloud in clouds]

    @cached_property
    def _distances(self) -> np.ndarray:
        return scores.pairwise_distances(self._whole)

    @cached_property
    def _dithered(self) -> np.ndarray:
        return self._reduced(valleys.dithered(self._whole, default_rng([4, 0])))

    def _reduced(self, points: np.ndarray) -> np.ndarray:
        return points if self._axes is None else points @ self._axes


def _labels(
    points: np.ndarray, weights: np.ndarray | None, k: int, rounds: int, rng: np.random.Generator
) -> np.ndarray:
    rows = SmallRows(points, weights, n_clusters=k)
    return fit(rows, Plan(k, most_work=rounds * round_work(*rows.shape, k)), rng).labels


def _main_axes(points: np.ndarray) -> np.ndarray | None:
    """Refits of a wide sample run on its main axes, so that their cost has a limit."""
    if points.shape[1] <= _MOST_COLUMNS:
        return None
    # Halko's subspace iteration: a full decomposition of thousands of columns takes seconds.
    centred = points - points.mean(axis=0)
    axes = default_rng(0).standard_normal((points.shape[1], _MOST_COLUMNS))
    for _ in range(6):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes
