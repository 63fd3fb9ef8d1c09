"""A start with another number of centres, as close to the previous ones as it can be."""

import numpy as np

from keenmeans.core.seam import Rows


def resized(previous: np.ndarray, k: int, rows: Rows, offered: np.ndarray) -> np.ndarray:
    """Drop the centres that are cheapest to lose, or add those `offered` that help most."""
    centres = previous
    while len(centres) > k:
        labels, errors = rows.two_nearest(centres)
        losses = np.bincount(labels[0], errors[1] - errors[0], len(centres))
        centres = np.delete(centres, losses.argmin(), axis=0)
    while len(centres) < k:
        errors = rows.two_nearest(centres)[1][0]
        left = [np.minimum(errors, rows.two_nearest(each[None])[1][0]).sum() for each in offered]
        centres = np.vstack([centres, offered[np.argmin(left)]])
        offered = np.delete(offered, np.argmin(left), axis=0)
    return centres
