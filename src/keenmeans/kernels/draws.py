"""Drawing positions by their odds, without the running total of every one."""

import numpy as np

from keenmeans.kernels.compiler import kernel
from keenmeans.kernels.table import CHUNK
from keenmeans.kernels.vectors import load, splat, total

_BLOCK = 256


@kernel
def fill_draws(odds: np.ndarray, uniforms: np.ndarray, positions: np.ndarray) -> float:
    """Returns the sum of the odds. Unless that is positive and finite, nothing is drawn fairly."""
    n_blocks = len(odds) // _BLOCK + 1
    before = np.empty(n_blocks + 1, np.float64)  # the sum of the odds before each block
    before[0] = 0
    for block in range(n_blocks - 1):
        sums = splat(0.0, CHUNK)
        for at in range(block * _BLOCK, (block + 1) * _BLOCK, CHUNK):
            sums = sums + load(odds, at, CHUNK)
        before[block + 1] = before[block] + total(sums)
    whole = before[n_blocks - 1]
    for at in range((n_blocks - 1) * _BLOCK, len(odds)):
        whole += odds[at]
    before[n_blocks] = whole
    for draw in range(len(uniforms)):
        mark, block, end = max((1 - uniforms[draw]) * whole, 5e-324), 0, n_blocks
        while end - block > 1:
            middle = (block + end) // 2
            block, end = (middle, end) if before[middle] < mark else (block, middle)
        running, positions[draw] = before[block], 0
        for at in range(block * _BLOCK, min((block + 1) * _BLOCK, len(odds))):
            running += odds[at]
            if odds[at] > 0:
                positions[draw] = at
            if running >= mark:
                break
    return whole
