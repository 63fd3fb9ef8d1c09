"""All of a GPU's rows, as one shard."""

import math
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
import torch
import triton

from keenmeans.backends.gpu.assigner import Assigner
from keenmeans.backends.gpu.pieces import Piece, Pieces, upload
from keenmeans.backends.gpu.shapes import row_blocks
from keenmeans.backends.gpu.sums import DeviceCentres, GpuSums
from keenmeans.core.seam import Centres, Moments, NotFiniteError, Step, Trials
from keenmeans.kernels.gpu import exact
from keenmeans.kernels.gpu.common import NOT_FINITE

_MOST_TEMPORARY_CELLS = 2**25  # float64 values in one step of a pass that needs a matrix
_HALF_TOP = 14  # the largest value becomes at most 2^14, a quarter of what float16 holds


class GpuShard:
    start = 0

    def __init__(self, values: Any, weights: np.ndarray | None, device: torch.device) -> None:
        self.n_rows, self._n_columns = values.shape
        self.weights, self._device = weights, device
        self._weights = None if weights is None else upload(weights, device)
        self._pieces = Pieces(values, device)
        self._extent = self._pieces.survey()
        self._dtype = self._pieces.take(np.zeros(1, np.int64)).dtype
        self._frame: torch.Tensor | None = None
        self._assigner: Assigner | None = None
        self._seen: torch.Tensor | None = None

    def _on_device(self, centres: Centres) -> torch.Tensor:
        if isinstance(centres, DeviceCentres):
            return centres.tensor
        return upload(centres.copy(), self._device)

    def _sweep(self, centres: torch.Tensor, with_sums: bool) -> Assigner:
        if self._frame is None:
            origin = self._extent.origin
            reach = max(self._extent.reach, (centres - origin).abs().max().item())
            scale = math.ldexp(1, min(_HALF_TOP - math.frexp(reach)[1], 1000))
            self._frame = torch.cat([origin, origin.new_tensor([scale])])
        assigner, k = self._assigner, len(centres)
        if assigner is None or assigner.k != k or (with_sums and assigner.sums is None):
            assigner = self._assigner = None  # free the old one first
            shape = self.n_rows, self._n_columns, self._dtype
            sums = GpuSums(shape, self._extent, self._weights, k) if with_sums else None
            assigner = self._assigner = Assigner(self._pieces, self._frame, k, sums)
        assigner.sweep(centres)
        self._seen = centres
        return assigner

    def _labels(self, centres: torch.Tensor) -> torch.Tensor:
        assigner = self._assigner
        if assigner is None or not torch.equal(self._seen, centres):
            assigner = self._sweep(centres, with_sums=False)
        if assigner.counters[NOT_FINITE.value].item():
            raise NotFiniteError
        return assigner.labels

    def _errors(self, centres: Centres) -> torch.Tensor:
        centres = self._on_device(centres)
        labels, blocks = self._labels(centres), row_blocks(self._n_columns)
        errors = centres.new_empty(self.n_rows)
        for piece in self._pieces:
            exact.fill_errors[(triton.cdiv(piece.n_rows, blocks["ROWS"]),)](
                *piece.cells, piece.n_rows, centres, labels[piece.span], errors[piece.span],
                self._n_columns, **blocks,
            )  # fmt: skip
        return errors

    def _slices(self, width: int) -> Iterator[Piece]:
        """Pieces so small that `width` float64 values for each row take little room."""
        size = max(_MOST_TEMPORARY_CELLS // width, 1)
        for piece in self._pieces:
            for first in range(0, piece.n_rows, size):
                values, start = piece.values[first : first + size], piece.span.start + first
                yield Piece(slice(start, start + len(values)), values)

    def _squared_distances(self, centres: np.ndarray) -> Iterator[tuple[slice, torch.Tensor]]:
        on_device, k = self._on_device(centres), len(centres)
        blocks = {"ROWS": 128, "CENTRES": min(triton.next_power_of_2(k), 16)}
        for part in self._slices(k):
            squares = on_device.new_empty((k, part.n_rows))
            programs = triton.cdiv(part.n_rows, blocks["ROWS"]) * triton.cdiv(k, blocks["CENTRES"])
            exact.fill_distances[(programs,)](
                *part.cells, part.n_rows, on_device, k, squares, self._n_columns,
                **blocks, enable_fp_fusion=False,
            )  # fmt: skip
            yield part.span, squares

    def step(self, centres: Centres) -> Step:
        on_device = self._on_device(centres)
        assigner = self._sweep(on_device, with_sums=True)
        assert assigner.sums is not None
        return assigner.sums.average(on_device, assigner.counters)

    def labels(self, centres: Centres) -> np.ndarray:
        return self._labels(self._on_device(centres)).cpu().numpy()

    def errors(self, centres: Centres) -> np.ndarray:
        return self._errors(centres).cpu().numpy()

    def inertia(self, centres: Centres) -> float:
        errors = self._errors(centres)
        return (errors if self._weights is None else errors * self._weights).sum().item()

    def two_nearest(self, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, errors = np.empty((2, self.n_rows), np.int32), np.empty((2, self.n_rows))
        for span, squares in self._squared_distances(centres):
            for rank in range(2):
                least, nearest = squares.min(dim=0)
                squares.scatter_(0, nearest[None], math.inf)
                labels[rank, span] = nearest.where(least < math.inf, -1).cpu().numpy()
                errors[rank, span] = least.cpu().numpy()
        return labels, errors

    def distances(self, centres: np.ndarray, out: np.ndarray) -> None:
        for span, squares in self._squared_distances(centres):
            if not squares.isfinite().all():
                raise NotFiniteError
            target = torch.from_numpy(out[span])
            target.copy_(squares.sqrt_().T.to(target.dtype).contiguous())

    def try_candidates(self, candidates: np.ndarray, costs: np.ndarray) -> Trials:
        trials = torch.cat([squares for _, squares in self._squared_distances(candidates)], dim=1)
        if self._weights is not None:
            trials *= self._weights
        trials = torch.fmin(trials, upload(costs, self._device))
        return Trials(trials.sum(dim=1).cpu().numpy(), lambda place: trials[place].cpu().numpy())

    def moments(self) -> Moments:
        def of(part: Piece) -> Moments:
            offsets = part.values - self._extent.origin
            weights = (
                offsets.new_ones(part.n_rows) if self._weights is None else self._weights[part.span]
            )
            weight = weights.sum().item()
            mean = weights @ offsets / (weight or 1)
            scatter = (weights @ offsets.sub_(mean).square_()).sum().item()
            return Moments(weight, (mean + self._extent.origin).cpu().numpy(), scatter)

        return reduce(Moments.merge, map(of, self._slices(self._n_columns)))

    def take(self, positions: np.ndarray) -> torch.Tensor:
        return self._pieces.take(positions)
