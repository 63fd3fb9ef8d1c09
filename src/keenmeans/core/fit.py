"""A whole fit: find a start on a sample, then run Lloyd's loop on all the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from keenmeans.core.empty_clusters import EmptyClusters
from keenmeans.core.lloyd import Descent, OnRound, Rules, assign, lloyd
from keenmeans.core.sampling import importance_sample
from keenmeans.core.seam import Rows
from keenmeans.core.seeding import SAME_TOTAL, greedy_plus_plus, random_rows

Start = Literal["k-means++", "random"] | np.ndarray | Callable[[], np.ndarray]


@dataclass(frozen=True)
class Plan:
    n_clusters: int
    start: Start = "k-means++"
    restarts: int = 30
    max_rounds: int = 300
    tolerance: float = 1e-4  # relative to the mean variance of the columns
    empty_clusters: EmptyClusters = "reseed"


class Solution(NamedTuple):
    centres: np.ndarray  # in the rows' dtype; the labels and the inertia belong to these
    labels: np.ndarray
    inertia: float
    sizes: np.ndarray
    rounds: int
    converged: bool


def fit(
    rows: Rows, plan: Plan, rng: np.random.Generator, on_round: OnRound | None = None
) -> Solution:
    rules = Rules(plan.max_rounds, _tolerance(rows, plan.tolerance), plan.empty_clusters)
    if isinstance(plan.start, np.ndarray):
        return _finish(rows, lloyd(rows, plan.start, rules, on_round), rules)
    size = max(16_384, 32 * plan.n_clusters)
    sample = importance_sample(rows, size, plan.n_clusters, rng) if rows.n_rows > 2 * size else rows
    best, least = None, np.inf
    for _ in range(plan.restarts):
        descent = lloyd(sample, _seed(sample, plan, rng), rules)
        inertia = sample.inertia(descent.centres)
        if best is None or inertia < least * (1 - SAME_TOTAL):
            best, least = descent, inertia
    if sample is not rows:
        best = lloyd(rows, best.centres, rules, on_round)
    return _finish(rows, best, rules)


def _tolerance(rows: Rows, relative: float) -> float:
    if relative == 0:
        return 0.0
    moments = rows.moments()
    return relative * max(moments.scatter, 0) / moments.weight / rows.n_columns


def _seed(rows: Rows, plan: Plan, rng: np.random.Generator) -> np.ndarray:
    if callable(plan.start):
        return plan.start()
    choose = greedy_plus_plus if plan.start == "k-means++" else random_rows
    return rows.points(choose(rows, plan.n_clusters, rng))


def _finish(rows: Rows, descent: Descent, rules: Rules) -> Solution:
    """Label the rows by the very centres that the caller gets, rounded as they will be."""
    rounded = np.asarray(descent.centres).astype(rows.dtype).astype(float)
    centres, step = assign(rows, rounded, rules.empty_clusters)
    labels, inertia = rows.labels(centres), rows.inertia(centres)
    return Solution(centres.astype(rows.dtype), labels, inertia, step.sizes, *descent[1:])
