"""Pieces that several GPU kernels share.

Rows reach a kernel as `cells, row_step, column_step`, in any float type. Python floats would
arrive as float32, so float64 constants travel in tensors.
"""

import triton
import triton.language as tl
from triton.language import constexpr, tensor

# Places in the int32 counters that a sweep starts at zero.
UNSURE, MOVED, NOT_FINITE = constexpr(0), constexpr(1), constexpr(2)


@triton.jit
def block_of_rows(ROWS: constexpr) -> tensor:
    return tl.program_id(0) * ROWS + tl.arange(0, ROWS)


@triton.jit
def load_cells(
    cells: tensor, row_step: tensor, column_step: tensor, rows: tensor, columns: tensor,
    mask: tensor,
) -> tensor:  # fmt: skip
    at = rows.to(tl.int64)[:, None] * row_step + columns.to(tl.int64)[None, :] * column_step
    return tl.load(cells + at, mask, 0).to(tl.float64)


@triton.jit
def relabel(
    labels: tensor, moves: tensor, counters: tensor, rows: tensor, old: tensor, new: tensor,
    sure: tensor, unsure: tensor,
) -> tensor:  # fmt: skip
    """Store the sure labels that changed, and list those rows with the cluster that they left.

    Returns a place in the list of unsure rows for each of those. One scan and one 64-bit atomic
    serve both lists.
    """
    moved = sure & (new != old)
    flags = (moved.to(tl.int32) << 16) | unsure.to(tl.int32)
    counts = tl.sum(flags).to(tl.int64)
    both = counters.to(tl.pointer_type(tl.int64))
    firsts = tl.atomic_add(both, (counts >> 16 << 32) | (counts & 0xFFFF), sem="relaxed")
    before = tl.cumsum(flags, 0) - flags
    place = (firsts >> 32).to(tl.int32) + (before >> 16)
    tl.store(labels + rows, new, moved)
    tl.store(moves + 2 * place, rows, moved)
    tl.store(moves + 2 * place + 1, old, moved)
    return firsts.to(tl.int32) + (before & 0xFFFF)
