"""Rows in GPU memory: all at once if they fit, and otherwise a piece at a time."""

import math
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
import triton

from keenmeans.backends.gpu.shapes import half_width, row_blocks
from keenmeans.core.seam import NotFiniteError
from keenmeans.kernels.gpu import pack

MOST_ROWS = 2**23  # in one piece: bounds the scratch lists, and keeps their indices in int32
_BYTES_FOR_EACH_ROW = 24  # kept for every row: label, weight, and errors on their way out
_SCRATCH_FOR_EACH_ROW = 148  # of one piece: norms, lists and a shortlist
_SHARE_OF_FREE_MEMORY = 0.7


class Half(NamedTuple):
    """The float16 copy that the tensor cores read, with each row's norm and rounding error."""

    values: torch.Tensor
    norms: torch.Tensor
    errors: torch.Tensor


class Piece:
    def __init__(self, span: slice, values: torch.Tensor) -> None:
        self.span, self.values, self.n_rows = span, values, len(values)
        self.cells = (values, *values.stride())
        self._half: Half | None = None

    def half(self, frame: torch.Tensor) -> Half:
        if self._half is None:
            n, d = self.values.shape
            width, blocks = half_width(d), row_blocks(d)
            norms = self.values.new_empty(n, dtype=torch.float32)
            half = Half(norms.new_empty((n, width), dtype=torch.float16), norms, norms.clone())
            grid = (triton.cdiv(n, blocks["ROWS"]),)
            pack.pack_rows[grid](*self.cells, n, frame, *half, d, width, **blocks)
            self._half = half
        return self._half


class Extent(NamedTuple):
    origin: torch.Tensor  # a point amid the rows
    reach: float  # the largest difference of any value from the origin
    largest: float
    smallest: float  # magnitude above zero


def free_memory(device: torch.device) -> float:
    if device.type != "cuda":
        return math.inf
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


def upload(values: np.ndarray, device: torch.device) -> torch.Tensor:
    if not values.flags.aligned or any(
        step < 0 or step % values.itemsize for step in values.strides
    ):
        values = values.copy()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of read-only arrays
        return torch.from_numpy(values).to(device)


class Pieces:
    """The first pieces stay on the device, as many as fit; the rest are brought for each pass."""

    def __init__(self, values: Any, device: torch.device) -> None:
        self.values, self.device = values, device
        n, d = values.shape
        copied = values.itemsize * d if isinstance(values, np.ndarray) else 0
        row_bytes = copied + 2 * half_width(d) + 8
        room = _SHARE_OF_FREE_MEMORY * free_memory(device) - n * _BYTES_FOR_EACH_ROW
        size = min(n, MOST_ROWS)
        n_kept = n
        if n * row_bytes + size * _SCRATCH_FOR_EACH_ROW > room:
            size = int(min(size, room / 8 / (row_bytes + _SCRATCH_FOR_EACH_ROW)))
            if size < 1:
                raise MemoryError(f"The GPU has no room for the labels of {n:,} rows.")
            n_kept = int(room * 0.6 / row_bytes)
        self.size = size
        self._spans = [slice(start, min(start + size, n)) for start in range(0, n, size)]
        self._kept = [self._bring(span) for span in self._spans if span.stop <= n_kept]

    def _bring(self, span: slice) -> Piece:
        values = self.values[span]
        return Piece(
            span, upload(values, self.device) if isinstance(values, np.ndarray) else values
        )

    def __iter__(self) -> Iterator[Piece]:
        yield from self._kept
        yield from map(self._bring, self._spans[len(self._kept) :])

    def take(self, positions: np.ndarray) -> torch.Tensor:
        if isinstance(self.values, np.ndarray):
            return upload(self.values[positions], self.device)
        return self.values[upload(positions, self.device)]

    def survey(self) -> Extent:
        n, d = self.values.shape
        few = self.take(np.linspace(0, n - 1, min(n, 255), dtype=np.int64))
        origin, blocks = few.double().sort(dim=0).values[len(few) // 2].contiguous(), row_blocks(d)
        found = []
        for piece in self:
            extremes = origin.new_empty((triton.cdiv(piece.n_rows, blocks["ROWS"]), 3))
            pack.survey[(len(extremes),)](*piece.cells, piece.n_rows, origin, extremes, d, **blocks)
            found.append(extremes.amax(dim=0))
        largest, reach, smallest = torch.stack(found).amax(dim=0).tolist()
        if not math.isfinite(largest):
            raise NotFiniteError
        return Extent(origin, reach, largest, min(-smallest, largest))
