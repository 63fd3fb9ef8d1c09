"""Launches the kernels of one sweep, and holds the labels and scratch space between sweeps."""

import torch
import triton
from triton.tools.tensor_descriptor import TensorDescriptor

from keenmeans.backends.gpu.pieces import Pieces
from keenmeans.backends.gpu.shapes import decide_blocks, filter_blocks, half_width, row_blocks
from keenmeans.backends.gpu.sums import GpuSums
from keenmeans.kernels.gpu import exact, pack
from keenmeans.kernels.gpu.common import MOVED
from keenmeans.kernels.gpu.filter import filter_rows

MOST_CLUSTERS = 2**19  # a shortlist holds int16


class Assigner:
    def __init__(self, pieces: Pieces, frame: torch.Tensor, k: int, sums: GpuSums | None) -> None:
        if k > MOST_CLUSTERS:
            raise ValueError(f"device='cuda' takes at most {MOST_CLUSTERS:,} clusters, not {k:,}.")
        n, d = pieces.values.shape
        self.k, self.sums, self._pieces, self._frame = k, sums, pieces, frame
        self._columns = {"D": d, "WIDTH": half_width(d)}
        blocks = filter_blocks(d, k)
        self._padded_k = k + -k % blocks["CENTRES"]
        bits = (self._padded_k // blocks["LANES"] - 1).bit_length()
        self._filter = blocks | {"D": d, "BITS": bits}
        self._decide = decide_blocks(d) | {"D": d, "LANES": blocks["LANES"]}
        self._pack = row_blocks(d, 1024) | self._columns
        # Kernels that work through a list stay on the chip until it is done.
        is_real = frame.is_cuda
        processors = (
            torch.cuda.get_device_properties(frame.device).multi_processor_count if is_real else 0
        )
        self._programs = max(32 * processors, 2)

        self.labels = frame.new_full((n,), -1, dtype=torch.int32)
        self._half = frame.new_zeros((self._padded_k, half_width(d)), dtype=torch.float16)
        self._half_norms = frame.new_full((self._padded_k,), pack.FAR.value, dtype=torch.float32)
        self._tiles = TensorDescriptor.from_tensor(
            self._half, [blocks["CENTRES"], blocks["COLUMNS"]]
        )
        self._zeroed = self.labels.new_empty(8)
        self.counters, self._maxima = self._zeroed[:4], self._zeroed[4:].view(torch.float32)
        self._lists = (
            self.labels.new_empty(2 * pieces.size),
            self.labels.new_empty(pieces.size),
            self.labels.new_empty((pieces.size, blocks["LANES"]), dtype=torch.int16),
            self.counters,
        )

    def sweep(self, centres: torch.Tensor) -> None:
        self._zeroed.zero_()
        packed = self._half_norms, self._maxima
        grid = (triton.cdiv(self.k, self._pack["ROWS"]),)
        pack.pack_centres[grid](centres, self.k, self._frame, self._half, *packed, **self._pack)
        moved_before = None
        for piece in self._pieces:
            if piece.span.start:  # the lists start again, but the count of moves goes on
                moved_before = self.counters[MOVED.value] + (
                    0 if moved_before is None else moved_before
                )
                self.counters[:2].zero_()
            labels = self.labels[piece.span]
            half, norms, errors = piece.half(self._frame)
            tiles = TensorDescriptor.from_tensor(
                half, [self._filter["ROWS"], self._filter["COLUMNS"]]
            )
            filter_rows[(triton.cdiv(piece.n_rows, self._filter["ROWS"]),)](
                tiles, norms, errors, piece.n_rows, self._tiles, *packed, self._padded_k,
                labels, *self._lists, **self._filter,
            )  # fmt: skip
            exact.decide[(self._programs,)](
                *piece.cells, centres, self.k, labels, *self._lists,
                **self._decide, enable_fp_fusion=False,
            )  # fmt: skip
            if self.sums:
                self.sums.move_rows(piece, labels, self._lists[0], self.counters, self._programs)
        if moved_before is not None:
            self.counters[MOVED.value] += moved_before
