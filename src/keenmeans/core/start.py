"""Finding the centres from which Lloyd's loop starts on all the rows."""

import numpy as np

from keenmeans.core.lloyd import Descent, Rules, lloyd
from keenmeans.core.plan import Plan, rules_for
from keenmeans.core.sampling import sample_if_larger
from keenmeans.core.seam import Rows, round_work
from keenmeans.core.search import EFFORTS, Candidate, cost_of, rules_for_search, search
from keenmeans.core.seeding import first_of_least, greedy_plus_plus, random_rows

_LEAST_SAMPLE, _USUAL_SAMPLE, _ROWS_PER_CLUSTER = 8192, 16_384, 1024
_LEAST_TO_SEED, _ROWS_PER_SEED = 4096, 16
_SHRINK = 24  # from all the rows to the larger sample
_MOST_ROWS, _MOST_CELLS = 2**20, 2**24  # of that sample, which is held in one process
_FREE_WORK = 3e9  # a search this short is allowed whatever the table: nobody waits for it


def find_start(
    rows: Rows, plan: Plan, rng: np.random.Generator, are_all: bool = True
) -> tuple[np.ndarray, Rules]:
    """Seed, restart and search on a small sample; choose among the best few on a larger one.

    Unless the rows `are_all` that there are, the start is not fitted to single ones.
    """
    k = plan.n_clusters
    size = max(_LEAST_SAMPLE, min(rows.n_rows // _SHRINK, _USUAL_SAMPLE), _ROWS_PER_CLUSTER * k)
    # Among few rows of many columns, each row holds its own centre in place.
    size = max(size, rows.n_columns) * (4 if plan.effort == "thorough" else 1)
    share = min(rows.n_rows // _SHRINK, _MOST_ROWS, _MOST_CELLS // rows.n_columns)
    larger = sample_if_larger(rows, max(size, share), k, rng)
    sample = sample_if_larger(larger, size, k, rng)
    rules, is_whole, is_larger = rules_for(larger, plan), sample is rows, sample is not larger
    sample = sample.for_search(k)
    seeds = _seeds(sample, plan, rng)
    if plan.effort == "plain" and len(seeds) == 1:
        return seeds[0], rules

    keeping_all = rules._replace(empty_clusters="reseed")
    if plan.effort != "plain":
        seeded = Candidate(sample.inertia(seeds[0]), seeds[0])
        keeping_all = rules_for_search(sample, seeded, keeping_all)
    place, descent, inertia = _best_descent(sample, seeds, keeping_all)
    if is_whole and (plan.effort == "plain" or not descent.converged):
        return seeds[place], rules  # to go on from the descent would take more rounds than allowed
    starts = [descent.centres]
    if plan.effort != "plain":
        work = _affordable_rounds(rows, descent) * round_work(*rows.shape, k)
        budget = min(max(work, _FREE_WORK), plan.most_work) / round_work(*sample.shape, k)
        first = Candidate(inertia, descent.centres)
        effort = EFFORTS[plan.effort]
        starts = search(sample, first, keeping_all, effort, budget, is_whole and are_all, rng)
    if is_larger:
        return _best_descent(larger, starts, keeping_all)[1].centres, rules
    return starts[0], rules


def _affordable_rounds(rows: Rows, descent: Descent) -> float:
    """A few plain fits' worth, and less among many columns, where the kernels gain least."""
    seeding = min(len(descent.centres), 20)  # a pass for each centre, but a short one
    return np.clip(96 / rows.n_columns, 1.5, 5) * (seeding + cost_of(descent.rounds))


def _seeds(rows: Rows, plan: Plan, rng: np.random.Generator) -> list[np.ndarray]:
    k = plan.n_clusters
    if callable(plan.start):
        return [plan.start() for _ in range(plan.restarts)]
    if plan.start == "random":
        return [rows.points(random_rows(rows, k, rng)) for _ in range(plan.restarts)]
    rows = sample_if_larger(rows, max(_LEAST_TO_SEED, _ROWS_PER_SEED * k), k, rng)
    return [rows.points(greedy_plus_plus(rows, k, rng)) for _ in range(plan.restarts)]


def _best_descent(rows: Rows, starts: list[np.ndarray], rules: Rules) -> tuple[int, Descent, float]:
    descents, inertias = [], []
    for start in starts:
        descents.append(lloyd(rows, start, rules))
        inertias.append(rows.inertia(descents[-1].centres))
    place = first_of_least(np.array(inertias))
    return place, descents[place], inertias[place]
