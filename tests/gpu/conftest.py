"""These tests use a GPU if there is one, and otherwise Triton's interpreter."""

import importlib.util
import os

import pytest

HAS_EXTRA = all(importlib.util.find_spec(name) for name in ("torch", "triton"))


@pytest.fixture(scope="session", autouse=True)
def torch():
    if not HAS_EXTRA and not os.environ.get("CI"):
        pytest.skip("needs the gpu extra: PyTorch and Triton")
    import torch

    with pytest.MonkeyPatch.context() as patch:
        if not torch.cuda.is_available():
            patch.setenv("TRITON_INTERPRET", "1")
        yield torch


@pytest.fixture(scope="session")
def device(torch):
    return "cpu" if os.environ.get("TRITON_INTERPRET") == "1" else "cuda"
