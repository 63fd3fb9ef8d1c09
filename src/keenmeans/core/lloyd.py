"""Lloyd's loop: assign, update, repeat."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from keenmeans.core.empty_clusters import EmptyClusters, repair
from keenmeans.core.seam import Centres, Rows, Step
from keenmeans.kernels.means import has_settled


class Round(NamedTuple):
    number: int
    centres: Centres  # that the rows were assigned to
    means: Centres  # where the centres then moved
    moved: int
    shift: float
    tolerance: float
    is_last: bool  # the loop has settled


OnRound = Callable[[Round], object]


class Rules(NamedTuple):
    max_rounds: int
    tolerance: float  # on the sum of the centres' squared moves; 0 waits until no row moves
    empty_clusters: EmptyClusters


class Descent(NamedTuple):
    centres: np.ndarray
    rounds: int
    converged: bool


def rounds(rows: Rows, centres: Centres, rules: Rules, every: bool = True) -> Iterator[Round]:
    """The loop itself. Unless `every` round is wanted, the rows may hurry over uneventful ones."""
    number = 0
    while number < rules.max_rounds:
        most = 1 if every else rules.max_rounds - number
        taken, centres, step = rows.stride(centres, most, rules.tolerance)
        centres, step = fill_clusters(rows, centres, step, rules.empty_clusters)
        number += taken
        settled = has_settled(step.shift, rules.tolerance)
        yield Round(number, centres, step.means, step.moved, step.shift, rules.tolerance, settled)
        if settled:
            return
        centres = step.means


def lloyd(rows: Rows, centres: Centres, rules: Rules, on_round: OnRound | None = None) -> Descent:
    """Run the loop to its end. The rules must allow at least one round."""
    for round_ in rounds(rows, centres, rules, every=on_round is not None):
        if on_round:
            on_round(round_)
    return Descent(np.asarray(round_.means), round_.number, converged=round_.is_last)


def fill_clusters(
    rows: Rows, centres: Centres, step: Step, empty_clusters: EmptyClusters
) -> tuple[Centres, Step]:
    """Redo the step from `centres` until no cluster is empty that can be helped."""
    while np.count_nonzero(step.sizes) < len(step.sizes):
        repaired = repair(rows, np.asarray(centres), step.sizes == 0, empty_clusters)
        if repaired is None:
            break
        centres = repaired
        step = rows.step(centres)._replace(shift=np.inf)  # a jump is no sign of having settled
    return centres, step
