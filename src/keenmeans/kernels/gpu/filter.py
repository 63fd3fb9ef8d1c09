"""Scores every row against every centre on the tensor cores, and keeps only what can be nearest.

Centre c belongs to lane `c % LANES`, and each lane keeps its two lowest scores, `|c|^2 / 2 - x.c`,
with `c // LANES` written into their last bits. That needs no exchange between threads. A row whose
best score stands clear of the rounding bound is labelled here; any other gets a shortlist.
"""

import triton
import triton.language as tl
from triton.language import constexpr, tensor

from keenmeans.kernels.gpu.common import block_of_rows, relabel
from keenmeans.kernels.gpu.pack import ERROR, FAR, NORM, RELATIVE_ERROR, SUBNORMAL_ERROR

# A shortlist names one centre of each lane by `c // LANES`, or holds one of these.
NO_CENTRE, EVERY_CENTRE = constexpr(-1), constexpr(-2)

_COUNT = constexpr(2**22)  # above any centre's number, so that one sum carries both


@triton.jit
def _halves(scores: tensor) -> tensor:
    pairs = tl.reshape(scores, (scores.shape[0], 2, scores.shape[1] // 2))
    return tl.split(tl.permute(pairs, (0, 2, 1)))


@triton.jit
def _rank(best: tensor, second: tensor, scores: tensor, group: tensor, BITS: constexpr) -> tensor:
    if scores.shape[1] > best.shape[1]:
        left, right = _halves(scores)
        best, second = _rank(best, second, left, group, BITS)
        best, second = _rank(best, second, right, group + left.shape[1] // best.shape[1], BITS)
    else:
        tagged = (scores.to(tl.int32, bitcast=True) | ((1 << BITS) - 1)) ^ group
        tagged = tagged.to(tl.float32, bitcast=True)
        second = tl.minimum(second, tl.maximum(best, tagged))
        best = tl.minimum(best, tagged)
    return best, second


@triton.jit
def _score_error(
    norm: tensor, error: tensor, reach: tensor, maxima: tensor, D: constexpr, BITS: constexpr
) -> tensor:
    """A bound on the error of a row's score for any centre within `reach` of the origin."""
    relative = tl.load(maxima + RELATIVE_ERROR) * reach + SUBNORMAL_ERROR * D
    centre_error = tl.minimum(tl.load(maxima + ERROR), relative)
    # Tensor cores truncate as they add, so a column counts for a whole last bit, not half of one.
    arithmetic = (D + 16 + (1 << BITS)) * 2.0**-23
    x, c = norm + error, reach + centre_error
    return (error * reach + x * centre_error + arithmetic * c * (x + c / 2)) * 1.01 + 2.0**-100


@triton.jit
def filter_rows(
    half: tensor, norms: tensor, errors: tensor, n_rows: tensor, centres: tensor,
    half_norms: tensor, maxima: tensor, padded_k: tensor, labels: tensor, moves: tensor,
    unsure: tensor, shortlists: tensor, counters: tensor,
    D: constexpr, BITS: constexpr, LANES: constexpr, ROWS: constexpr, CENTRES: constexpr,
    COLUMNS: constexpr,
) -> None:  # fmt: skip
    rows = block_of_rows(ROWS)
    present = rows < n_rows
    top_row, lanes = tl.program_id(0) * ROWS, tl.arange(0, LANES)[None, :]
    if D <= COLUMNS:
        x = half.load([top_row, 0])
    norm, error = tl.load(norms + rows, present, 0), tl.load(errors + rows, present, 0)
    old = tl.load(labels + rows, present, 0)

    best = tl.full((ROWS, LANES), 2 * FAR, tl.float32)
    second = best
    # If the compiler can see that a tag's last bits are zero, it spends two instructions on it.
    hidden_zero = padded_k % CENTRES
    for first in range(0, padded_k, CENTRES):
        norms_of_centres = tl.load(half_norms + first + tl.arange(0, CENTRES))
        if D <= COLUMNS:
            products = tl.dot(x, centres.load([first, 0]).T)
        else:
            products = tl.zeros((ROWS, CENTRES), tl.float32)
            for column in range(0, D, COLUMNS):
                x = half.load([top_row, column])
                products = tl.dot(x, centres.load([first, column]).T, products)
        scores = norms_of_centres[None, :] - products
        best, second = _rank(best, second, scores, first // LANES + hidden_zero, BITS)

    # The nearest centre is no farther from the origin than the row is, plus the best's distance.
    top, reach = tl.min(best, 1), tl.load(maxima + NORM)
    squared = norm * norm + 2 * (top + _score_error(norm, error, reach, maxima, D, BITS))
    reach = tl.minimum(reach, (norm + tl.sqrt(tl.maximum(squared, 0) + norm * norm * 1e-6)) * 1.001)
    cutoff = (top + 2 * _score_error(norm, error, reach, maxima, D, BITS))[:, None]
    listed, crowded = ~(best > cutoff), ~(second > cutoff)
    group = ~best.to(tl.int32, bitcast=True) & ((1 << BITS) - 1)
    votes = tl.where(crowded, 2 * _COUNT, tl.where(listed, _COUNT + group * LANES + lanes, 0))
    label = tl.sum(votes, 1) - _COUNT
    doubtful = present & (label >= _COUNT)
    places = relabel(labels, moves, counters, rows, old, label, present & ~doubtful, doubtful)
    tl.store(unsure + places, rows, doubtful)
    if LANES > 1:  # a single lane that is in doubt is always crowded
        shortlist = tl.where(crowded, EVERY_CENTRE, tl.where(listed, group, NO_CENTRE))
        tl.store(shortlists + places[:, None] * LANES + lanes, shortlist, doubtful[:, None])
