"""Lloyd's loop: assign, update, repeat."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from keenmeans.core.empty_clusters import EmptyClusters, repair
from keenmeans.core.seam import Centres, Rows, Step
from keenmeans.kernels.sums import has_settled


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
    centres: Centres
    rounds: int
    converged: bool


def rounds(rows: Rows, centres: Centres, rules: Rules) -> Iterator[Round]:
    """The loop itself. A round runs only when it is asked for."""
    for number in range(1, rules.max_rounds + 1):
        centres, step = assign(rows, centres, rules.empty_clusters)
        settled = has_settled(step.shift, rules.tolerance)
        yield Round(number, centres, step.means, step.moved, step.shift, rules.tolerance, settled)
        if settled:
            return
        centres = step.means


def lloyd(rows: Rows, centres: Centres, rules: Rules, on_round: OnRound | None = None) -> Descent:
    """Run the loop to its end. The rules must allow at least one round."""
    for round_ in rounds(rows, centres, rules):
        if on_round:
            on_round(round_)
    return Descent(round_.means, round_.number, converged=round_.is_last)


def assign(rows: Rows, centres: Centres, empty_clusters: EmptyClusters) -> tuple[Centres, Step]:
    """Assign the rows, leaving no cluster empty that can be helped. Returns the centres used."""
    step = rows.step(centres)
    while not step.sizes.all():
        repaired = repair(rows, np.asarray(centres), step.sizes == 0, empty_clusters)
        if repaired is None:
            break
        centres = repaired
        step = rows.step(centres)._replace(shift=np.inf)  # a jump is no sign of having settled
    return centres, step
