"""Rows on an NVIDIA GPU. This file alone may be imported without PyTorch and Triton."""

import os
from typing import Any

import numpy as np

from keenmeans.core.seam import Rows


def is_tensor(values: object) -> bool:
    """Whether `values` is an array in GPU memory, or a tensor that stands in for one."""
    is_torch = any(kind.__module__ == "torch" for kind in type(values).__mro__)
    if is_torch and os.environ.get("TRITON_INTERPRET") == "1":
        return True
    return values.is_cuda if is_torch else hasattr(values, "__cuda_array_interface__")  # type: ignore[attr-defined]


def open_on_gpu(values: Any, weights: np.ndarray | None, device: str) -> Rows:
    try:
        from keenmeans.backends.gpu.rows import GpuRows
    except ImportError as error:
        raise RuntimeError(
            f"device={device!r} needs PyTorch and Triton ({error}). "
            "Install keenmeans with its gpu extra, or use device='cpu'."
        ) from None
    return GpuRows(values, weights, device)
