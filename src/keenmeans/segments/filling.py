"""Stand-ins for blanks, for the steps that need whole rows: finding a start, and judging.

A mean would put rows into the gaps between groups, and a centre would make groups of its own.
The value of a similar row does neither. No stand-in reaches a label, a centre or a profile.
"""

import numpy as np

_MOST_DONORS, _ROWS_AT_ONCE = 1000, 1024


def filled(rows: np.ndarray) -> np.ndarray:
    """Each NaN takes the value of the nearest row that has one, judged by their shared columns."""
    is_known = ~np.isnan(rows)
    if is_known.all():
        return rows
    known = is_known.astype(np.float32)
    means = np.nansum(rows, axis=0, dtype=float) / known.sum(axis=0).clip(1)
    offsets = np.nan_to_num(rows - means)
    offsets = (offsets / (np.abs(offsets).max() or 1)).astype(np.float32)
    donors = np.arange(0, len(rows), -(-len(rows) // _MOST_DONORS))
    theirs = np.hstack([known[donors], -2 * offsets[donors], offsets[donors] ** 2])
    result, lacking = rows.copy(), np.flatnonzero(~is_known.all(axis=1))
    for part in np.split(lacking, range(_ROWS_AT_ONCE, len(lacking), _ROWS_AT_ONCE)):
        squares = np.hstack([offsets[part] ** 2, offsets[part], known[part]]) @ theirs.T
        shared = known[part] @ known[donors].T
        # One more column at a typical distance, or a row that shares little would seem near.
        distances = (squares + 2 * offsets.var()) / (shared + 1)
        for j in np.flatnonzero(~is_known[part].all(axis=0)):
            takers = ~is_known[part, j]
            penalty = np.where(is_known[donors, j], np.float32(0), np.inf)
            given = rows[donors[(distances[takers] + penalty).argmin(axis=1)], j]
            result[part[takers], j] = np.nan_to_num(given, nan=means[j])
    return result
