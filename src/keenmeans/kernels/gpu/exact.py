"""Float64 direct differences. Launch these with `enable_fp_fusion=False` to get the CPU's bits."""

import triton
import triton.language as tl
from triton.language import constexpr, tensor

from keenmeans.kernels.gpu.common import (
    NOT_FINITE,
    UNSURE,
    block_of_rows,
    load_cells,
    relabel,
)
from keenmeans.kernels.gpu.filter import EVERY_CENTRE, NO_CENTRE


@triton.jit
def _distance(
    cells: tensor, row_step: tensor, column_step: tensor, rows: tensor, centres: tensor,
    picks: tensor, active: tensor,
    D: constexpr, COLUMNS: constexpr,
) -> tensor:  # fmt: skip
    """From each row to the centre picked for it. With COLUMNS=1 the sum runs in the CPU's order."""
    squares = tl.zeros((rows.shape[0], COLUMNS), tl.float64)
    for first in range(0, D, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        mask = active[:, None] & (columns < D)[None, :]
        x = load_cells(cells, row_step, column_step, rows, columns, mask)
        difference = x - load_cells(centres, D, 1, picks, columns, mask)
        squares += difference * difference
    return tl.sum(squares, 1)


@triton.jit
def decide(
    cells: tensor, row_step: tensor, column_step: tensor, centres: tensor, k: tensor,
    labels: tensor, moves: tensor, unsure: tensor, shortlists: tensor, counters: tensor,
    D: constexpr, LANES: constexpr, ROWS: constexpr, COLUMNS: constexpr,
) -> None:  # fmt: skip
    """Label each unsure row with the nearest centre on its shortlist, ties to the lowest index."""
    count = tl.load(counters + UNSURE)
    lanes = tl.arange(0, LANES)[None, :]
    for first in range(tl.program_id(0) * ROWS, count, tl.num_programs(0) * ROWS):
        places = first + tl.arange(0, ROWS)
        present = places < count
        rows = tl.load(unsure + places, present, 0)
        old = tl.load(labels + rows)
        shortlist = tl.where(present[:, None], EVERY_CENTRE, NO_CENTRE)
        if LANES > 1:
            at = shortlists + places[:, None] * LANES + lanes
            shortlist = tl.load(at, present[:, None], NO_CENTRE).to(tl.int32)
        waiting = tl.where(shortlist == NO_CENTRE, k, tl.maximum(shortlist, 0) * LANES + lanes)
        stride = tl.where(shortlist == EVERY_CENTRE, LANES, k)
        label, best = tl.zeros((ROWS,), tl.int32), tl.full((ROWS,), float("inf"), tl.float64)
        picks = tl.min(waiting, 1)
        while tl.min(picks) < k:
            active = picks < k
            found = _distance(
                cells, row_step, column_step, rows, centres, picks, active, D, COLUMNS
            )
            wins = found < best
            # So close that the order of the sum could decide it.
            close = active & (tl.abs(found - best) <= found * (D * 2.0**-50))
            if tl.max(close.to(tl.int32)) > 0:
                theirs = _distance(cells, row_step, column_step, rows, centres, label, close, D, 1)
                ours = _distance(cells, row_step, column_step, rows, centres, picks, close, D, 1)
                wins = tl.where(close, ours < theirs, wins)
            label, best = (
                tl.where(active & wins, picks, label),
                tl.where(active & wins, found, best),
            )
            waiting = tl.where(waiting == picks[:, None], tl.minimum(waiting + stride, k), waiting)
            picks = tl.min(waiting, 1)
        tl.store(counters + NOT_FINITE + 0 * rows, 1, present & (best == float("inf")))
        relabel(labels, moves, counters, rows, old, label, present, places < 0)


@triton.jit
def fill_errors(
    cells: tensor, row_step: tensor, column_step: tensor, n_rows: tensor, centres: tensor,
    labels: tensor, errors: tensor,
    D: constexpr, ROWS: constexpr, COLUMNS: constexpr,
) -> None:  # fmt: skip
    """The squared distance from each row to the centre that it is labelled with."""
    rows = block_of_rows(ROWS)
    present = rows < n_rows
    picks = tl.load(labels + rows, present, 0)
    found = _distance(cells, row_step, column_step, rows, centres, picks, present, D, COLUMNS)
    tl.store(errors + rows, found, present)


@triton.jit
def fill_distances(
    cells: tensor, row_step: tensor, column_step: tensor, n_rows: tensor, centres: tensor,
    k: tensor, distances: tensor,
    D: constexpr, ROWS: constexpr, CENTRES: constexpr,
) -> None:  # fmt: skip
    """Fill (centres, rows) with squared distances."""
    blocks = tl.cdiv(k, CENTRES)
    rows = tl.program_id(0) // blocks * ROWS + tl.arange(0, ROWS)
    picks = tl.program_id(0) % blocks * CENTRES + tl.arange(0, CENTRES)
    x_at = cells + tl.minimum(rows, n_rows - 1).to(tl.int64) * row_step
    c_at = centres + tl.minimum(picks, k - 1).to(tl.int64) * D
    squares = tl.zeros((CENTRES, ROWS), tl.float64)
    for _ in tl.range(D, loop_unroll_factor=4):
        difference = tl.load(x_at).to(tl.float64)[None, :] - tl.load(c_at)[:, None]
        squares += difference * difference
        x_at += column_step
        c_at += 1
    at = picks.to(tl.int64)[:, None] * n_rows + rows[None, :]
    tl.store(distances + at, squares, (picks < k)[:, None] & (rows < n_rows)[None, :])
