"""A whole fit: find a start on a sample, then run Lloyd's loop on all the rows."""

from typing import NamedTuple

import numpy as np

from keenmeans.core.lloyd import Descent, OnRound, Rules, fill_clusters, lloyd
from keenmeans.core.plan import Plan, rules_for
from keenmeans.core.seam import Rows
from keenmeans.core.start import find_start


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
    if isinstance(plan.start, np.ndarray):
        return fit_from(rows, plan.start, rules_for(rows, plan), on_round)
    return fit_from(rows, *find_start(rows, plan, rng), on_round)


def fit_from(rows: Rows, start: np.ndarray, rules: Rules, on_round: OnRound | None) -> Solution:
    return _finish(rows, lloyd(rows, start, rules, on_round), rules)


def _finish(rows: Rows, descent: Descent, rules: Rules) -> Solution:
    """Label the rows by the very centres that the caller gets, rounded as they will be."""
    rounded = descent.centres.astype(rows.dtype).astype(float)
    centres, step = fill_clusters(rows, rounded, rows.step(rounded), rules.empty_clusters)
    labels, inertia = rows.labels(centres), rows.inertia(centres)
    return Solution(centres.astype(rows.dtype), labels, inertia, step.sizes, *descent[1:])
