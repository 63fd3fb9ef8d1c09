"""Starting centres, as positions of rows."""

import numpy as np

from keenmeans.core.seam import NotFiniteError, Rows
from keenmeans.kernels.draws import fill_draws

# Totals this close count as equal, so that the choice does not hang on the order of a sum.
SAME_TOTAL = 1e-6


def random_rows(rows: Rows, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows drawn by weight, without replacement while rows with weight last."""
    weights = rows.weights()
    usable = np.flatnonzero(weights)
    keys = rng.standard_exponential(len(usable)) / weights[usable]
    return np.resize(usable[np.argsort(keys)[:count]], count)


def greedy_plus_plus(
    rows: Rows, count: int, rng: np.random.Generator, trials: int | None = None
) -> np.ndarray:
    """k-means++ (Arthur and Vassilvitskii) that keeps the best of several draws at each step."""
    trials = trials or 2 + int(np.log(count))
    weights = rows.weights()
    chosen = np.empty(count, np.intp)
    costs = np.where(weights > 0, np.inf, 0)
    candidates = draw(weights, rng.random(1))
    for place in range(count):
        totals, costs_with = rows.try_candidates(rows.points(candidates), costs)
        best = first_of_least(totals)
        chosen[place], costs = candidates[best], costs_with(best)
        candidates = draw(costs if totals[best] > 0 else weights, rng.random(trials))
    return chosen


def draw(odds: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """A position for each uniform number, in proportion to the odds; never one with odds of 0."""
    positions = np.empty(len(uniforms), np.intp)
    if not fill_draws(np.ascontiguousarray(odds, float), uniforms, positions) < np.inf:
        raise NotFiniteError
    return positions


def distinct(points: np.ndarray) -> np.ndarray:
    """The first of each set of equal points, in their order."""
    return np.array(list({point.tobytes(): point for point in points}.values()))


def first_of_least(totals: np.ndarray) -> int:
    values = totals.tolist()
    limit = min(values) * (1 + SAME_TOTAL)
    return next((place for place, value in enumerate(values) if value <= limit), 0)
