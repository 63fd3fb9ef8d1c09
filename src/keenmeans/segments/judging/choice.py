"""Choosing the number of segments."""

from typing import NamedTuple

import numpy as np

from keenmeans.segments.judging.judge import FEWEST_MEMBERS, FEWEST_ROWS, Judge
from keenmeans.segments.judging.scores import calinski_harabasz
from keenmeans.segments.judging.verdict import Structure

MOST_TRIED = 10
_USABLE_SHARE = 0.03  # of the rows, in the smallest segment of a split with no gaps
_PRICE = 0.005  # in gain, of one more segment: about the noise, so that a tie goes to fewer
_GAIN_OF_NATURAL = 0.5  # of the best: two natural halves must not hide five clearer groups


class Trial(NamedTuple):
    """One k, tried on the sample. The last three are None if the user gave k."""

    k: int
    silhouette: float
    calinski_harabasz: float | None
    inertia: float  # scaled from the sample to all the rows
    smallest_share: float
    stability: float | None = None  # of the least stable segment
    gain: float | None = None  # in silhouette, over a cloud with no groups
    structure: Structure | None = None


def try_each_k(judge: Judge, all_rows: int, with_evidence: bool) -> list[Trial]:
    n = judge.n_rows
    total, trials = judge.inertia(np.zeros(n, int), 1), []
    most = n // 2 if n < FEWEST_ROWS else n // FEWEST_MEMBERS
    for k in range(2, min(most, MOST_TRIED) + 1):
        labels = judge.split(k)
        sizes, inertia = np.bincount(labels, minlength=k), judge.inertia(labels, k)
        if not sizes.all():  # there are no more distinct rows
            break
        spread = calinski_harabasz(total, inertia, n, k)
        trial = Trial(
            k, judge.silhouette(labels, k), spread, inertia * all_rows / n, int(sizes.min()) / n
        )
        if with_evidence and n >= FEWEST_ROWS:
            structure, stability, gain = judge.weigh(labels, k)
            trial = trial._replace(stability=float(stability.min()), gain=gain, structure=structure)
        trials.append(trial)
    return trials


def ranked(trials: list[Trial], n_rows: int) -> list[Trial]:
    """The best first. `n_rows` counts the sample."""
    if n_rows < FEWEST_ROWS:
        return sorted(trials, key=lambda t: (t.smallest_share * n_rows < 1.5, -t.silhouette))
    usable = max(_USABLE_SHARE, FEWEST_MEMBERS / n_rows)

    def merit(trial: Trial) -> tuple[bool, bool, float]:
        is_usable = trial.structure == "natural" or trial.smallest_share >= usable
        return is_usable, trial.structure != "practical", (trial.gain or 0) - _PRICE * trial.k

    order = sorted(trials, key=merit, reverse=True)
    # Groups with gaps between them can be merged and still have gaps, so the finest is the truth.
    for trial in reversed(trials):
        if (
            trial.structure == "natural"
            and merit(trial)[2] >= _GAIN_OF_NATURAL * merit(order[0])[2]
        ):
            return [trial, *(other for other in order if other is not trial)]
    return order
