"""Compiles, with no GPU, exactly the kernel launches that real fits make.

`record FILE` runs under Triton's interpreter and saves each launch; `compile FILE` runs without it.
"""

import pickle
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import triton
from triton.backends.compiler import GPUTarget

SHAPES = [(20, 8, "float32", False), (128, 1024, "float32", False), (200, 300, "float64", True)]


def record(path):
    from triton.runtime.interpreter import InterpretedFunction

    from keenmeans.backends.gpu.rows import GpuRows

    launches, run = [], InterpretedFunction.run

    def recording_run(kernel, *args, grid, warmup, **options):
        launches.append((kernel.fn.__module__, kernel.fn.__name__, args, options))
        if kernel.fn.__name__ == "survey":  # the only results that shape later launches
            run(kernel, *args, grid=grid, warmup=warmup, **options)

    InterpretedFunction.run = recording_run
    rng = np.random.default_rng(0)
    for d, k, dtype, weighted in SHAPES:
        values, weights = rng.normal(size=(48, d)).astype(dtype), rng.random(48)
        rows = GpuRows(values, weights if weighted else None, "cuda")
        centres = rng.normal(size=(k, d))
        rows.step(centres)
        rows.inertia(centres)
        rows.two_nearest(centres)
    path.write_bytes(pickle.dumps(launches))


class Hopper:
    """As much of a driver as compiling needs."""

    def get_current_target(self):
        return GPUTarget("cuda", 90, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0


def compile_launches(path):
    triton.runtime.driver.set_active(Hopper())
    for module, name, args, options in pickle.loads(path.read_bytes()):
        kernel = getattr(import_module(module), name)
        yield name, options, kernel.run(*args, grid=(1,), warmup=True, **options)


if __name__ == "__main__":
    if sys.argv[1] == "record":
        record(Path(sys.argv[2]))
    else:
        for name, _, compiled in compile_launches(Path(sys.argv[2])):
            on_tensor_cores = "wgmma" in compiled.asm["ptx"]
            print(name, len(compiled.asm["cubin"]), compiled.metadata.shared, on_tensor_cores)
