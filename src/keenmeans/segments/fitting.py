"""From the prepared rows to centres, with the choice of k and the evidence for the result."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import default_rng

from keenmeans.backends.gaps import has_gaps, rows_in_memory, two_nearest
from keenmeans.backends.memory import MemoryRows
from keenmeans.core.empty_clusters import worst_served
from keenmeans.core.lloyd import Descent, Round, Rules, lloyd
from keenmeans.core.plan import Plan, rules_for
from keenmeans.core.seam import Rows
from keenmeans.core.start import find_start
from keenmeans.errors import InputError
from keenmeans.segments.features import Feature, Number, kinds_of, prepare, sources_of
from keenmeans.segments.filling import filled
from keenmeans.segments.judging.choice import Trial, ranked, try_each_k
from keenmeans.segments.judging.judge import SAMPLE, Evidence, Judge
from keenmeans.segments.placing import read_features
from keenmeans.segments.refit.resizing import resized
from keenmeans.segments.sources.source import Source
from keenmeans.tables.sampling import some_of
from keenmeans.tables.table import Table

Progress = Callable[[str], object]

_SMALL_TABLE = 100_000  # rows, up to which their order does not matter, and no row is left moving
_FILLED_ROWS = 16_000
_FAR_ROWS = 256
_MOST_FITTED = 3  # values of k


class Fitted(NamedTuple):
    centres: np.ndarray
    rounds: int
    converged: bool
    trials: list[Trial]  # the best first if k was chosen, and otherwise by k
    evidence: Evidence

    def ordered(self, order: np.ndarray) -> "Fitted":
        evidence = self.evidence._replace(stability=self.evidence.stability[order])
        return self._replace(centres=np.ascontiguousarray(self.centres[order]), evidence=evidence)


def fit_segments(
    source: Source,
    features: Sequence[Feature],
    k: int | None,
    seed: int,
    progress: Progress,
    previous: np.ndarray | None = None,
) -> Fitted:
    """Fit the sample, from the `previous` centres if there are any, and then all the rows."""
    order = sorted(range(len(features)), key=lambda j: features[j].label.casefold())
    prepared = partial(_prepared, [features[j] for j in order])
    matrix = _canonical(prepared(source.sample))
    if len(matrix) <= _SMALL_TABLE and not source.is_sampled:
        matrix = matrix.astype(float)  # as in the trials, so that a first run compiles one dtype
    if k is not None and k > len(matrix):
        rows = f"only {len(matrix):,} row(s) to segment"
        rows = f"a sample of {len(matrix):,} rows to start from" if source.is_sampled else rows
        raise InputError(f"k is {k}, but the table has {rows}.")
    # Not by the user's seed: where two values of k all but tie, it should not pick between them.
    judged = filled(some_of(matrix, SAMPLE, default_rng(0)).astype(float))
    judge = Judge(judged)

    def weigh(centres: np.ndarray) -> Evidence:
        return judge.weigh(two_nearest(judged, centres)[0][0], len(centres))

    def report(done: Round) -> None:
        progress(f"Round {done.number}: {done.moved:,} rows moved")

    def descend(k: int) -> tuple[Descent, Rules]:
        progress(f"Finding {k} segments")
        earlier = None if previous is None else np.ascontiguousarray(previous[:, order])
        start, rules = _start(matrix, k, default_rng(seed), earlier)
        if len(matrix) <= _SMALL_TABLE and not source.is_sampled:
            rules = rules._replace(tolerance=0.0, max_rounds=1000)
        return lloyd(rows_in_memory(matrix.copy(), k), start, rules, report), rules

    progress("Trying each number of segments")
    trials = try_each_k(judge, source.n_rows if source.is_sampled else len(matrix), k is None)
    if k is None and trials:
        trials, (descent, rules) = _choose(ranked(trials, len(judged)), descend, weigh)
    else:
        descent, rules = descend(k or 1)
    if source.is_sampled:
        with source.prepared(prepared, kinds_of(features), len(descent.centres)) as everyone:
            start = descent.centres
            if previous is None and not _is_capped(features):
                start = _with_far_rows(everyone, source.n_rows, matrix, start, default_rng(seed))
            descent = lloyd(everyone, start, rules, report)
    progress("Checking how real they are")
    centres, rounds, converged = descent
    return Fitted(centres[:, np.argsort(order)], rounds, converged, trials, weigh(centres))


def _choose(
    trials: list[Trial],
    descend: Callable[[int], tuple[Descent, Rules]],
    weigh: Callable[[np.ndarray], Evidence],
) -> tuple[list[Trial], tuple[Descent, Rules]]:
    """The best k, unless its trial was stable only by luck, and a runner-up's fit is."""
    best = descend(trials[0].k)
    for trial in trials[:_MOST_FITTED]:
        if trial.structure in (None, "practical"):
            break
        fitted = best if trial is trials[0] else descend(trial.k)
        if weigh(fitted[0].centres).structure != "practical":
            return [trial, *(other for other in trials if other is not trial)], fitted
    return trials, best


def _is_capped(features: Sequence[Feature]) -> bool:
    return all(each.low is not None for each in features if isinstance(each, Number))


def _prepared(features: Sequence[Feature], table: Table) -> np.ndarray:
    """Other units change a prepared value's last bits, and with them the ties among whole numbers.

    Float32 rounds those away. It is safe where caps keep every value near the others.
    """
    sources = sources_of(read_features(table, features), features)
    return prepare(sources, features, np.float32 if _is_capped(features) else np.float64)


def _canonical(matrix: np.ndarray) -> np.ndarray:
    """The rows that have a known value, with no trace of the order of a small table."""
    if has_gaps(matrix).any():
        matrix = matrix[~np.isnan(matrix).all(axis=1)]
    if len(matrix) > _SMALL_TABLE:
        return matrix
    direction = default_rng(0).random(matrix.shape[1])
    return matrix[np.einsum("ij,j->i", np.nan_to_num(matrix, nan=np.pi), direction).argsort()]


def _whole_rows(matrix: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    if has_gaps(matrix).any():
        return filled(some_of(matrix, max(_FILLED_ROWS, 10 * k), rng))
    return matrix


def _start(
    matrix: np.ndarray, k: int, rng: np.random.Generator, previous: np.ndarray | None
) -> tuple[np.ndarray, Rules]:
    whole = _whole_rows(matrix, k, rng)
    rows = MemoryRows(whole, n_clusters=k)
    if previous is not None and len(previous) >= k:
        return resized(previous, k, rows, previous), rules_for(rows, Plan(k))
    fresh, rules = find_start(rows, Plan(k), rng)
    return fresh if previous is None else resized(previous, k, rows, fresh), rules


def _with_far_rows(
    everyone: Rows, n_rows: int, sample: np.ndarray, centres: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A uniform sample misses the five huge customers who deserve a segment. Search with them."""
    k, far = len(centres), worst_served(everyone, centres, _FAR_ROWS)
    whole = _whole_rows(sample, k, rng)
    weights = np.repeat([n_rows / len(whole), 1], [len(whole), len(far)])
    return find_start(MemoryRows(np.vstack([whole, far]), weights, n_clusters=k), Plan(k), rng)[0]
