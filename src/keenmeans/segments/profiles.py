"""The order of the segments, and what their members are like in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keenmeans.segments.blocks import map_blocks
from keenmeans.segments.preparation import Moments
from keenmeans.tables.numbers import Numbers


@dataclass(frozen=True)
class Profiles:
    """Figures over all members. `sizes` has shape (k,) and the other arrays (k, columns)."""

    columns: Sequence[str]
    overall: Moments
    sizes: np.ndarray
    means: np.ndarray
    share_above: np.ndarray  # Of members, above the whole table's mean.
    share_below: np.ndarray


def in_order(centres: np.ndarray, sizes: np.ndarray, columns: Sequence[str]) -> np.ndarray:
    """The centres from low to high on the column that separates them most.

    Ties go to the next such column. Figures are rounded first, so that the last bits, which
    vary with the seed and the order of the rows, decide nothing.
    """
    spread = centres - np.average(centres, axis=0, weights=sizes)
    spread /= np.abs(spread).max() or 1
    separation = np.average(spread**2, axis=0, weights=sizes).round(9)
    leading = sorted(range(len(columns)), key=lambda j: (-separation[j], columns[j]))
    return centres[np.lexsort(spread.round(9).T[leading[::-1]])]


def profile(columns: Sequence[Numbers], labels: np.ndarray, overall: Moments) -> Profiles:
    """Describe the members themselves, not the centres turned back into the user's units."""
    k = int(labels.max()) + 1
    labels = labels.astype(np.min_scalar_type(k))  # Narrow integers sort in linear time.
    # A value that equals the mean but for rounding is on neither side of it.
    slack = 1e-9 * overall.deviations
    ceiling, floor = (overall.means + slack)[:, None], (overall.means - slack)[:, None]

    def totals(rows: slice, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = np.bincount(labels[rows], minlength=k)
        starts = (counts.cumsum() - counts)[counts > 0]
        grouped = block.T.take(labels[rows].argsort(kind="stable"), axis=1)
        sums = np.zeros((3, len(columns), k))
        sums[:, :, counts > 0] = (
            np.add.reduceat(grouped, starts, axis=1),
            np.add.reduceat(grouped > ceiling, starts, axis=1, dtype=np.int32),
            np.add.reduceat(grouped < floor, starts, axis=1, dtype=np.int32),
        )
        return counts, sums

    sizes, sums = (
        np.sum(parts, axis=0) for parts in zip(*map_blocks(columns, totals), strict=True)
    )
    means, above, below = (sums / sizes).transpose(0, 2, 1)
    return Profiles([column.name for column in columns], overall, sizes, means, above, below)
