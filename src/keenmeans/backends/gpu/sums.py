"""The clusters' sums on the GPU, and the step from them to the next centres."""

import math

import numpy as np
import torch
import triton

from keenmeans.backends.gpu.pieces import Extent, Piece
from keenmeans.backends.gpu.shapes import move_blocks
from keenmeans.core.seam import NotFiniteError, Step
from keenmeans.kernels.gpu import sums

_MOST_BITS = 1000  # below the largest value: as far as a float64 can be scaled
_SPREAD_OVER = 2**15  # totals, so that atomics seldom meet at one address


class DeviceCentres:
    """Centres that stay on the GPU from round to round."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        return self.tensor.cpu().numpy()


class GpuSums:
    def __init__(
        self,
        pieces_of: tuple[int, int, torch.dtype],
        extent: Extent,
        weights: torch.Tensor | None,
        k: int,
    ) -> None:
        n, d, dtype = pieces_of
        lightest = heaviest = 1.0
        precision = 1 - round(math.log2(torch.finfo(dtype).eps))
        if weights is not None:
            heaviest = weights.max().item()
            lightest, precision = weights.where(weights > 0, heaviest).min().item(), precision + 53
        bits = min(62 - n.bit_length(), 50)
        top, weight_top = (math.frexp(value)[1] for value in (extent.largest * heaviest, heaviest))
        span = top - math.frexp(extent.smallest * lightest)[1] + precision
        span = max(span, weight_top - math.frexp(lightest)[1] + precision)
        width = d + 2 + -(d + 2) % 4
        copies = min(triton.next_power_of_2(max(_SPREAD_OVER // (k * width), 1)), 64)
        limbs = -(-min(span, _MOST_BITS) // bits)
        self._format = {"D": d, "WIDTH": width, "COPIES": copies, "LIMBS": limbs, "BITS": bits}
        self._blocks, self._weights = move_blocks(d), weights
        units = [math.ldexp(1, min(bits - exponent, 1000)) for exponent in (top, weight_top)]
        self._units = extent.origin.new_tensor(units)
        self._totals = extent.origin.new_zeros((copies, limbs, k, width), dtype=torch.int64)
        self._report = extent.origin.new_zeros(2 * k + 2)
        self._k = k

    def move_rows(
        self,
        piece: Piece,
        labels: torch.Tensor,
        moves: torch.Tensor,
        counters: torch.Tensor,
        programs: int,
    ) -> None:
        weights = None if self._weights is None else self._weights[piece.span]
        sums.move_rows[(programs,)](
            *piece.cells, weights, labels, moves, counters, self._units, self._totals, self._k,
            **self._format, **self._blocks, enable_fp_fusion=False,
        )  # fmt: skip

    def average(self, centres: torch.Tensor, counters: torch.Tensor) -> Step:
        k, means = self._k, torch.empty_like(centres)
        columns = min(self._blocks["COLUMNS"], 2048 // self._format["COPIES"])
        sums.move_centres[(k,)](
            self._totals, self._units, centres, means, counters, self._report,
            **self._format, COLUMNS=columns, enable_fp_fusion=False,
        )  # fmt: skip
        report = self._report.cpu().numpy()  # the one wait of a round
        if report[-1]:
            raise NotFiniteError
        sizes = report[k : 2 * k].astype(np.int64)
        return Step(DeviceCentres(means), report[:k].sum(), sizes, int(report[-2]))
