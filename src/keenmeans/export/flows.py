"""Where the members of each earlier segment are now."""

from typing import NamedTuple

import numpy as np

from keenmeans.segments.refit.comparison import Changes

_LEAST_DRAWN = 0.01  # of an earlier segment


class Flow(NamedTuple):
    name: str
    size: int
    stayed: float | None  # None for newcomers, and for a segment that is gone
    shares: list[tuple[int, float]]  # by segment now, the largest first


def flows(changes: Changes, most: int) -> list[Flow]:
    """Of the largest earlier segments, and of the customers who were in none."""
    names, sizes = [*changes.old_names, "New customers"], changes.moves.sum(axis=1)

    def flow(old: int) -> Flow:
        shares, heir = changes.moves[old] / sizes[old], changes.heirs.get(old)
        drawn = [(int(n), shares[n]) for n in np.argsort(-shares) if shares[n] >= _LEAST_DRAWN]
        return Flow(names[old], int(sizes[old]), None if heir is None else shares[heir], drawn)

    return [flow(old) for old in sorted(np.argsort(-sizes)[:most]) if sizes[old]]
