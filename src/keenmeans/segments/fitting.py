"""From the prepared rows to centres, with the choice of k and the evidence for the result."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from keenmeans.backends.gaps import RowsWithGaps, has_gaps, two_nearest
from keenmeans.backends.memory import MemoryRows
from keenmeans.core.lloyd import Descent, Round, lloyd
from keenmeans.core.plan import Plan
from keenmeans.core.start import find_start
from keenmeans.errors import InputError
from keenmeans.segments.features import Feature, Number, prepare
from keenmeans.segments.filling import filled
from keenmeans.segments.judging.choice import Trial, ranked, try_each_k
from keenmeans.segments.judging.judge import SAMPLE, Evidence, Judge

Progress = Callable[[str], object]

_SMALL_TABLE = 100_000  # rows, up to which their order does not matter, and no row is left moving
_FILLED_ROWS = 16_000


class Fitted(NamedTuple):
    centres: np.ndarray
    rounds: int
    converged: bool
    trials: list[Trial]  # the best first if k was chosen, and otherwise by k
    evidence: Evidence


def fit_segments(
    sources: pl.DataFrame,
    features: Sequence[Feature],
    k: int | None,
    seed: int,
    progress: Progress,
) -> Fitted:
    order = sorted(range(len(features)), key=lambda j: features[j].label.casefold())
    matrix = _canonical(sources[:, order], [features[j] for j in order])
    if k is not None and k > len(matrix):
        raise InputError(f"k is {k}, but the table has only {len(matrix):,} row(s) to segment.")
    # Not by the user's seed: where two values of k all but tie, it should not pick between them.
    sample = filled(some_of(matrix, SAMPLE, np.random.default_rng(0)).astype(float))
    judge = Judge(sample)

    progress("Trying each number of segments")
    trials = try_each_k(judge, len(matrix), with_evidence=k is None)
    if k is None:
        trials = ranked(trials, len(sample))
        k = trials[0].k if trials else 1

    progress(f"Finding {k} segments")
    centres, rounds, converged = _descend(matrix, k, np.random.default_rng(seed), progress)
    progress("Checking how real they are")
    evidence = judge.weigh(two_nearest(sample, centres)[0][0], k)
    return Fitted(centres[:, np.argsort(order)], rounds, converged, trials, evidence)


def _canonical(sources: pl.DataFrame, features: Sequence[Feature]) -> np.ndarray:
    """The rows that have a known value, with no trace of the table's units or order.

    Other units change a prepared value's last bits, and with them the ties among whole numbers.
    Float32 rounds those away. It is safe where caps keep every value near the others.
    """
    is_capped = all(each.low is not None for each in features if isinstance(each, Number))
    matrix = prepare(sources, features, np.float32 if is_capped else np.float64)
    if all(column.has_nulls() for column in sources):
        matrix = matrix[~np.isnan(matrix).all(axis=1)]
    if len(matrix) > _SMALL_TABLE:
        return matrix
    direction = np.random.default_rng(0).random(len(features))
    return matrix[np.einsum("ij,j->i", np.nan_to_num(matrix, nan=np.pi), direction).argsort()]


def some_of(matrix: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return matrix[rng.choice(len(matrix), count, replace=False)] if len(matrix) > count else matrix


def _descend(matrix: np.ndarray, k: int, rng: np.random.Generator, progress: Progress) -> Descent:
    def report(done: Round) -> None:
        progress(f"Round {done.number}: {done.moved:,} rows moved")

    has_gap = has_gaps(matrix)
    whole = filled(some_of(matrix, max(_FILLED_ROWS, 10 * k), rng)) if has_gap.any() else matrix
    rows = MemoryRows(whole, n_clusters=k)
    start, rules = find_start(rows, Plan(k), rng)
    if has_gap.any():
        rows = RowsWithGaps(matrix, has_gap, n_clusters=k)
    if len(matrix) <= _SMALL_TABLE:
        rules = rules._replace(tolerance=0.0, max_rounds=1000)
    return lloyd(rows, start, rules, report)
