"""Escapes from a poor local optimum by swaps.

A swap takes the centres that are cheapest to lose, puts them where the error is large, descends,
and is kept if the inertia fell (after Fränti's random swap and Fritzke's breathing k-means).
Budgets count work, never seconds, so that a seed gives one answer.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.core.lloyd import Rules, lloyd
from keenmeans.core.seam import Rows
from keenmeans.core.seeding import SAME_TOTAL, draw, first_of_least


class Effort(NamedTuple):
    swaps: int
    swaps_per_cluster: int
    budget: int  # multiplies the work that the caller allows
    greed: int  # the odds of a centre being taken go as its loss to the power of -greed
    hope: float  # how far behind a glimpse may be, in units of one cluster's inertia
    near: float  # how far behind a descent may be, as a share, and get Hartigan's moves
    few_rows: int  # among more, those moves gain too little to try after every swap


EFFORTS = {
    "auto": Effort(
        swaps=14, swaps_per_cluster=1, budget=1, greed=4, hope=0.2, near=0.005, few_rows=4000
    ),
    "thorough": Effort(
        swaps=600, swaps_per_cluster=30, budget=40, greed=2, hope=0.8, near=0.03, few_rows=40_000
    ),
}

_GLIMPSE = 6  # rounds after which a hopeless swap is given up
_LAST_REFINEMENT = 30  # rounds
_REACH = 1.5  # over the root of the number of columns: see `_Survey`
_CANDIDATES = 3  # places tried for each centre that moves
_SURVEY_COST, _PASS_COST = 4, 2  # in rounds: of all distances in float64, and of Hartigan's moves
_RIVALS, _RIVAL_GAP = 4, 0.005  # a larger sample may yet prefer a solution this close to the best
_REMEMBERED = 16  # of the best descents, among which to find the rivals
_LATE_ROUND_COST = 0.3  # bounds skip most rows once a descent has slowed
_NEGLIGIBLE_GAIN = 1e-5  # a round that lowers the inertia by less than this share ends a descent


class Candidate(NamedTuple):
    inertia: float
    centres: np.ndarray


def cost_of(rounds: int) -> float:
    """Of a descent and its inertia, in rounds that visit every row."""
    return 1 + min(rounds, _GLIMPSE + (rounds - _GLIMPSE) * _LATE_ROUND_COST)


def rules_for_search(rows: Rows, start: Candidate, rules: Rules) -> Rules:
    """Stop by the inertia: a few outliers can make the variance a thousand times larger."""
    weight_of_cluster = rows.weights().sum() / len(start.centres)
    return rules._replace(tolerance=_NEGLIGIBLE_GAIN * start.inertia / weight_of_cluster)


class _Survey:
    """What a solution says about where centres are missed least and needed most."""

    def __init__(self, rows: Rows, centres: np.ndarray, weights: np.ndarray) -> None:
        self.rows, self.centres = rows, centres
        (self.labels, runners_up), errors = rows.two_nearest(centres)
        self.costs, self.next_costs = errors * weights
        self.losses = np.bincount(self.labels, self.next_costs - self.costs, len(centres))
        # Among many columns a centre put on a row wins that row alone. Put only part of the way
        # there from the row's own centre, it splits that cluster.
        self.reach = _REACH / np.sqrt(rows.n_columns)
        self.neighbours = np.zeros(len(centres), int)
        self.neighbours[self.labels] = runners_up

    def propose(self, count: int, greed: int, rng: np.random.Generator) -> np.ndarray:
        keys = self.losses * rng.standard_exponential(len(self.losses)) ** (1 / greed)
        is_taken = np.zeros(len(keys), bool)
        taken: list[int] = []
        needed = set()  # two neighbours are each cheap to lose only while the other stays
        for centre in keys.argsort(kind="stable"):
            if centre not in needed:
                taken.append(centre)
                needed.add(self.neighbours[centre])
            if len(taken) == count:
                break
        is_taken[taken] = True
        trials = _CANDIDATES if count <= 4 else 1
        positions = draw(self.costs, rng.random(len(taken) * trials))
        points = self.rows.points(positions)
        if self.reach < 1:
            homes = self.centres[self.labels[positions]]
            points = homes + self.reach * (points - homes)
        if trials > 1:
            costs = np.where(is_taken[self.labels], self.next_costs, self.costs)
            by_centre = self.rows.try_candidates(points, costs).totals.reshape(-1, trials)
            points = points[[i * trials + first_of_least(row) for i, row in enumerate(by_centre)]]
        centres = self.centres.copy()
        centres[taken] = points
        return centres


def search(
    rows: Rows,
    start: Candidate,
    rules: Rules,
    effort: Effort,
    budget: float,
    is_whole: bool,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Improve on `start` within `budget` rounds. Returns the best centres, then their rivals.

    Single rows are moved only if `is_whole`: on a sample that would fit its noise.
    """
    k, weights = len(start.centres), rows.weights()
    rules = rules_for_search(rows, start, rules)
    glimpse = rules._replace(max_rounds=min(_GLIMPSE, rules.max_rounds))
    budget *= effort.budget

    def settle(centres: np.ndarray, rules: Rules) -> Candidate:
        nonlocal budget
        centres, rounds, _ = lloyd(rows, centres, rules)
        budget -= cost_of(rounds)
        return Candidate(rows.inertia(centres), centres)

    def refine(candidate: Candidate) -> Candidate:
        nonlocal budget
        while budget > 0 and (centres := rows.refine(candidate.centres)) is not None:
            budget -= _PASS_COST
            candidate = settle(centres, rules)
        return candidate

    refines_each = is_whole and rows.n_rows <= effort.few_rows
    best = refine(start) if refines_each else start
    found, survey, count = [best], None, max(k // 8, 1)
    for _ in range(effort.swaps + effort.swaps_per_cluster * k):
        if budget <= 0 or k == 1 or best.inertia == 0:
            break
        if survey is None:
            survey, budget = _Survey(rows, best.centres, weights), budget - _SURVEY_COST
            if not survey.costs.any():
                break
        trial = settle(survey.propose(count, effort.greed, rng), glimpse)
        if trial.inertia < best.inertia * (1 + effort.hope * count / k):
            trial = settle(trial.centres, rules)
            gap = trial.inertia / best.inertia - 1
            if refines_each and gap < effort.near and abs(gap) > SAME_TOTAL:
                trial = refine(trial)
            found = sorted([*found, trial], key=lambda each: each.inertia)[:_REMEMBERED]
        if trial.inertia < best.inertia * (1 - SAME_TOTAL):
            best, survey = trial, None
        else:
            count = max(count * 2 // 3, 1)
    if is_whole and not refines_each:
        budget = _LAST_REFINEMENT * effort.budget
        best = refine(best)
    return _best_and_rivals(best, found)


def _best_and_rivals(best: Candidate, found: list[Candidate]) -> list[np.ndarray]:
    kept = [best]
    for candidate in found:
        # Solutions whose inertias all but agree are one solution with a few rows placed otherwise.
        is_distinct = candidate.inertia > kept[-1].inertia * (1 + _RIVAL_GAP / 50)
        if is_distinct and candidate.inertia < best.inertia * (1 + _RIVAL_GAP):
            kept.append(candidate)
    return [candidate.centres for candidate in kept[:_RIVALS]]
