"""Rows on one GPU."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
import triton

from keenmeans.backends.gpu.shard import GpuShard
from keenmeans.backends.small import small_copy
from keenmeans.core.seam import Centres, Result, Rows, Shard, Step


def find_device(name: str) -> torch.device:
    if triton.knobs.runtime.interpret:  # TRITON_INTERPRET=1 runs the same kernels on the CPU
        return torch.device("cpu")
    device = torch.device(name)
    if not torch.cuda.is_available() or (device.index or 0) >= torch.cuda.device_count():
        raise RuntimeError(
            f"device={name!r} was asked for, but PyTorch {torch.__version__} finds no such GPU. "
            "Check the driver and that this is a CUDA build of PyTorch, or use device='cpu'."
        )
    if torch.cuda.get_device_capability(device) < (8, 0):
        raise RuntimeError(
            f"device={name!r} needs compute capability 8.0 (Ampere) or later, which the "
            f"{torch.cuda.get_device_name(device)} lacks. Use device='cpu'."
        )
    return device


class GpuRows(Rows):
    """A NumPy array, which is uploaded, or an array in GPU memory, which is read where it lies."""

    def __init__(self, values: Any, weights: np.ndarray | None, device: str) -> None:
        self._device = find_device(device)
        if isinstance(values, np.ndarray):
            self.dtype = values.dtype
        else:
            values = torch.as_tensor(values).detach()
            if values.is_complex():
                raise ValueError("Complex data not supported.")
            if self._device.index not in (None, values.device.index):
                raise ValueError(f"device={device!r}, but the tensor is on {values.device}.")
            values = values if values.is_floating_point() else values.double()
            self._device = values.device
            self.dtype = np.dtype(np.float64 if values.dtype == torch.float64 else np.float32)
        self.is_weighted = weights is not None
        self.n_rows, self.n_columns = values.shape
        with self._selected():
            self._shard = GpuShard(values, weights, self._device)

    def _selected(self) -> Any:
        """Triton launches on the current device, wherever the tensors are."""
        return torch.cuda.device(self._device) if self._device.type == "cuda" else nullcontext()

    def map(self, operation: Callable[[Shard], Result]) -> list[Result]:
        with self._selected():
            return [operation(self._shard)]

    def step(self, centres: Centres) -> Step:
        with self._selected():
            return self._shard.step(centres)

    def sample_of(self, parts: list[Any], weights: np.ndarray | None, n_clusters: int) -> Rows:
        # Column after column: seeding reads the sample with a thread to each row.
        return GpuRows(torch.cat(parts).T.contiguous().T, weights, str(self._device))

    def for_search(self, n_clusters: int) -> Rows:
        return small_copy(self, n_clusters)

    def take(self, positions: np.ndarray) -> torch.Tensor:
        return self._shard.take(positions)

    def points(self, positions: np.ndarray) -> np.ndarray:
        return self.take(positions).double().contiguous().cpu().numpy()
