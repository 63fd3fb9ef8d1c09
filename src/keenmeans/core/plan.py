"""What the caller asks of a fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from keenmeans.core.empty_clusters import EmptyClusters
from keenmeans.core.lloyd import Rules
from keenmeans.core.seam import Rows

Start = Literal["k-means++", "random"] | np.ndarray | Callable[[], np.ndarray]


@dataclass(frozen=True)
class Plan:
    n_clusters: int
    start: Start = "k-means++"  # given centres mean plain Lloyd, once
    restarts: int = 1
    effort: Literal["plain", "auto", "thorough"] = "auto"
    max_rounds: int = 300
    tolerance: float = 1e-4  # relative to the mean variance of the columns
    empty_clusters: EmptyClusters = "reseed"
    most_work: float = np.inf  # a further limit on the search, in the units of `round_work`


def rules_for(rows: Rows, plan: Plan) -> Rules:
    return Rules(plan.max_rounds, absolute_tolerance(rows, plan.tolerance), plan.empty_clusters)


def absolute_tolerance(rows: Rows, relative: float) -> float:
    if relative == 0:
        return 0.0
    moments = rows.moments()
    return relative * max(moments.scatter, 0) / moments.weight / rows.n_columns
