"""The centres as wide rows see them: as copies and nodes, with how far each has drifted."""

from typing import NamedTuple

import numpy as np

from keenmeans.kernels.coarse import Nodes, new_nodes, place_copy
from keenmeans.kernels.compiler import helper, kernel
from keenmeans.kernels.copies import Copies, copy_row, new_copies, relative_blur
from keenmeans.kernels.ledger import ROUND_UP, note_centres
from keenmeans.kernels.nearest import reach_of, scale_for
from keenmeans.kernels.table import Table

# What became of the centres, and so of the bounds. The last is for rows that keep no bounds.
UNMOVED, DRIFTED, REBASED, NEW, FORGOTTEN = range(5)

_STALE_SCALE = 2.0**16
# Odometers are set back every so many moves, and first once the long early strides are over.
_MOVES_BETWEEN_REBASES, _FIRST_REBASE = 8, 2


class Landmarks(NamedTuple):
    centres: np.ndarray  # float64 (k, d), as last seen; NaN at first
    have_moved: np.ndarray  # since the time before
    strides: np.ndarray  # float64: how far
    reaches: np.ndarray  # see `reach_of`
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
    return Landmarks(
        centres=np.full((k, d), np.nan),
        have_moved=np.zeros(k, bool),
        strides=np.zeros(k),
        reaches=np.zeros(k),
        copies=new_copies(k, d),
        relative_blur=np.zeros(1, np.float32),
        nodes=new_nodes(k, d),
        drifts=np.zeros(k, np.float32),
        odometers=np.zeros(k, np.float32),
        readings=np.zeros(k, np.float32),
        scale=np.zeros(1),
        moves=np.zeros(1, np.int64),
        change=np.zeros(1, np.int64),
    )


@helper
def _copy_centre(given: Table, c: int, point: np.ndarray, marks: Landmarks) -> None:
    copy_row(given, c, marks.scale[0], point, marks.copies, c)
    place_copy(marks.copies, c, marks.nodes, c, np.int64(0))


@kernel
def note_landmarks(
    given: Table, centres: np.ndarray, first: int, end: int, marks: Landmarks
) -> int:
    """Take note of some `centres`. `given` is the same values, with the rows' origin, in spans."""
    point = np.empty((1, len(given.origin)), np.float32)
    for c in range(first, end):
        marks.have_moved[c] = note_centres(
            marks.centres[c : c + 1], centres[c : c + 1], marks.strides[c:]
        )
        if marks.have_moved[c]:
            marks.reaches[c] = reach_of(given, centres[c : c + 1])
            if marks.scale[0]:
                _copy_centre(given, c, point, marks)
    return 0


@kernel
def move_landmarks(given: Table, marks: Landmarks) -> int:
    """Once all the centres are noted, work out what becomes of the bounds."""
    reach, change = 0.0, UNMOVED
    for c in range(given.n_rows):
        reach, change = max(reach, marks.reaches[c]), DRIFTED if marks.have_moved[c] else change
    if change == UNMOVED:
        marks.change[0] = change
        return 0
    scale, point = scale_for(reach), np.empty((1, len(given.origin)), np.float32)
    marks.moves[0] += 1
    if not 1 / _STALE_SCALE < scale / marks.scale[0] < _STALE_SCALE:
        marks.scale[0], marks.moves[0], change = scale, 0, NEW
    elif marks.moves[0] % _MOVES_BETWEEN_REBASES == _FIRST_REBASE:
        change = REBASED
    for c in range(given.n_rows):
        marks.drifts[c] = marks.strides[c] * marks.scale[0] * ROUND_UP
        marks.readings[c] = (marks.odometers[c] + marks.drifts[c]) * ROUND_UP
        marks.odometers[c] = marks.readings[c] if change == DRIFTED else 0
        if change == NEW:
            _copy_centre(given, c, point, marks)
    marks.relative_blur[0], marks.change[0] = relative_blur(marks.copies), change
    return 0
