"""The centres as wide rows see them: as copies and nodes, with how far each has drifted."""

from typing import NamedTuple

import numpy as np

from keenmeans.kernels.coarse import Nodes, new_nodes, place_copy
from keenmeans.kernels.compiler import kernel
from keenmeans.kernels.copies import Copies, copy_row, new_copies, relative_blur
from keenmeans.kernels.ledger import ROUND_UP, note_centres
from keenmeans.kernels.nearest import reach_of, scale_for
from keenmeans.kernels.points import width_of
from keenmeans.kernels.table import Table, aligned_zeros

# What became of the centres, and so of the bounds. The last is for rows that keep no bounds.
UNMOVED, DRIFTED, REBASED, NEW, FORGOTTEN = range(5)

_STALE_SCALE = 2.0**16
# Odometers are set back every so many moves, and first once the long early strides are over.
_MOVES_BETWEEN_REBASES, _FIRST_REBASE = 8, 2


class Landmarks(NamedTuple):
    centres: np.ndarray  # float64 (k, d), as last seen; NaN at first
    point: np.ndarray  # scratch space
    copies: Copies
    relative_blur: np.ndarray  # float32 (1,): of the copies
    nodes: Nodes
    drifts: np.ndarray  # float32, in the units of the points: each centre's last move
    odometers: np.ndarray  # all its moves since the last rebase
    readings: np.ndarray  # of the odometers, before that rebase
    scale: np.ndarray  # (1,)
    moves: np.ndarray  # int64 (1,)
    change: np.ndarray  # int64 (1,): what became of them when they were last seen


def new_landmarks(k: int, d: int) -> Landmarks:
    drifts, odometers, readings = np.zeros((3, k), np.float32)
    centres, scale, counts = np.full((k, d), np.nan), np.zeros(1), np.zeros((2, 1), np.int64)
    point, blur = aligned_zeros(1, width_of(d), dtype=np.float32), np.zeros(1, np.float32)
    forms = point, new_copies(k, d), blur, new_nodes(k, d)
    return Landmarks(centres, *forms, drifts, odometers, readings, scale, *counts)


@kernel
def move_landmarks(given: Table, centres: np.ndarray, marks: Landmarks) -> int:
    """Take note of `centres`. `given` is the same values, with the rows' origin, in whole spans."""
    drifts = np.empty(len(centres), np.float64)
    if not note_centres(marks.centres, centres, drifts):
        marks.change[0] = UNMOVED
        return 0
    scale, change = scale_for(reach_of(given, centres)), DRIFTED
    marks.moves[0] += 1
    if not 1 / _STALE_SCALE < scale / marks.scale[0] < _STALE_SCALE:
        marks.scale[0], marks.moves[0], change = scale, 0, NEW
    elif marks.moves[0] % _MOVES_BETWEEN_REBASES == _FIRST_REBASE:
        change = REBASED
    for c in range(len(centres)):
        marks.drifts[c] = drifts[c] * marks.scale[0] * ROUND_UP
        marks.readings[c] = (marks.odometers[c] + marks.drifts[c]) * ROUND_UP
        marks.odometers[c] = marks.readings[c] if change == DRIFTED else 0
        if change == NEW or drifts[c] != 0:
            copy_row(given, c, marks.scale[0], marks.point, marks.copies, c)
            place_copy(marks.copies, c, marks.nodes, c, np.int64(0))
    marks.relative_blur[0] = relative_blur(marks.copies)
    marks.change[0] = change
    return 0
