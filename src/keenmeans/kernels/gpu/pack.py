"""Half-precision copies of rows and centres, and how far each is from its original."""

import triton
import triton.language as tl
from triton.language import constexpr, tensor

from keenmeans.kernels.gpu.common import block_of_rows, load_cells

# Places in the float32 maxima over all centres: norm, rounding error, and error for unit norm.
NORM, ERROR, RELATIVE_ERROR = constexpr(0), constexpr(1), constexpr(2)

SUBNORMAL_ERROR = constexpr(2.0**-25)  # of one value too small for float16's full precision
FAR = constexpr(2.0**120)  # the score of the centres that pad the last tile
_HALF_MAX = constexpr(65504.0)
_ROUND_UP = constexpr(1 + 2.0**-20)


@triton.jit
def survey(
    cells: tensor, row_step: tensor, column_step: tensor, n_rows: tensor, origin: tensor,
    extremes: tensor,
    D: constexpr, ROWS: constexpr, COLUMNS: constexpr,
) -> None:  # fmt: skip
    """For each block: the largest magnitude (inf for NaN), the largest from the origin, and the
    smallest above zero, negated."""
    rows = block_of_rows(ROWS)
    largest = tl.zeros((ROWS, COLUMNS), tl.float64)
    reach, smallest = largest, largest + float("inf")
    for first in range(0, D, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        mask = (rows < n_rows)[:, None] & (columns < D)[None, :]
        x = load_cells(cells, row_step, column_step, rows, columns, mask)
        offset = x - tl.load(origin + columns, columns < D, 0)[None, :]
        largest = tl.maximum(largest, tl.where(x == x, tl.abs(x), float("inf")))
        reach = tl.maximum(reach, tl.where(mask, tl.abs(offset), 0))
        smallest = tl.minimum(smallest, tl.where(x == 0, float("inf"), tl.abs(x)))
    extremes += 3 * tl.program_id(0)
    tl.store(extremes, tl.max(largest))
    tl.store(extremes + 1, tl.max(reach))
    tl.store(extremes + 2, -tl.min(smallest))


@triton.jit
def _to_half(
    cells: tensor, row_step: tensor, column_step: tensor, n_rows: tensor, frame: tensor,
    half: tensor,
    D: constexpr, WIDTH: constexpr, ROWS: constexpr, COLUMNS: constexpr,
) -> tensor:  # fmt: skip
    """Store `(row - origin) * scale`. Returns its squared norm, and that of what rounding lost.

    `frame` holds the origin, then the scale.
    """
    rows = block_of_rows(ROWS)
    scale = tl.load(frame + D)
    norm = tl.zeros((ROWS, COLUMNS), tl.float64)
    lost = norm
    for first in range(0, WIDTH, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)
        mask = (rows < n_rows)[:, None] & (columns < D)[None, :]
        x = load_cells(cells, row_step, column_step, rows, columns, mask)
        x = tl.where(mask, (x - tl.load(frame + columns, columns < D, 0)[None, :]) * scale, 0)
        rounded = tl.minimum(tl.maximum(x, -_HALF_MAX), _HALF_MAX).to(tl.float32).to(tl.float16)
        at = rows.to(tl.int64)[:, None] * WIDTH + columns[None, :]
        tl.store(half + at, rounded, (rows < n_rows)[:, None] & (columns < WIDTH)[None, :])
        error = x - rounded.to(tl.float32).to(tl.float64)
        norm += x * x
        lost += error * error
    return tl.sum(norm, 1), tl.sum(lost, 1)


@triton.jit
def _length(squared: tensor) -> tensor:
    return tl.sqrt(squared).to(tl.float32) * _ROUND_UP


@triton.jit
def pack_rows(
    cells: tensor, row_step: tensor, column_step: tensor, n_rows: tensor, frame: tensor,
    half: tensor, norms: tensor, errors: tensor,
    D: constexpr, WIDTH: constexpr, ROWS: constexpr, COLUMNS: constexpr,
) -> None:  # fmt: skip
    rows = block_of_rows(ROWS)
    norm, lost = _to_half(
        cells, row_step, column_step, n_rows, frame, half, D, WIDTH, ROWS, COLUMNS
    )
    tl.store(norms + rows, _length(norm), rows < n_rows)
    tl.store(errors + rows, _length(lost), rows < n_rows)


@triton.jit
def pack_centres(
    centres: tensor, k: tensor, frame: tensor, half: tensor, half_norms: tensor, maxima: tensor,
    D: constexpr, WIDTH: constexpr, ROWS: constexpr, COLUMNS: constexpr,
) -> None:  # fmt: skip
    rows = block_of_rows(ROWS)
    norm, lost = _to_half(centres, D, 1, k, frame, half, D, WIDTH, ROWS, COLUMNS)
    tl.store(half_norms + rows, tl.minimum(norm / 2, FAR / 2).to(tl.float32), rows < k)
    length, error = _length(norm), _length(lost)
    relative = tl.maximum(error - SUBNORMAL_ERROR * D, 0) / tl.maximum(length, SUBNORMAL_ERROR)
    tl.atomic_max(maxima + NORM, tl.max(length), sem="relaxed")
    tl.atomic_max(maxima + ERROR, tl.max(error), sem="relaxed")
    tl.atomic_max(maxima + RELATIVE_ERROR, tl.max(relative), sem="relaxed")
