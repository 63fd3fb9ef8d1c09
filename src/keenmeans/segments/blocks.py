"""Passing over numeric columns a block of rows at a time, on threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import polars as pl

from keenmeans.tables.numbers import Numbers

_BLOCK_CELLS = 250_000  # Stays in cache, yet is worth a call into Polars.
_T = TypeVar("_T")


def map_blocks(columns: Sequence[Numbers], work: Callable[[slice, np.ndarray], _T]) -> list[_T]:
    """Call `work(rows, block)` for each block, and return the results in order.

    A block is a float64 copy in Fortran order, which `work` may change. Its bounds come from
    the table's shape alone, so sums over blocks give the same bits for any file format and any
    number of threads, which Polars' own sums do not.
    """
    frame = pl.DataFrame({str(j): column.values for j, column in enumerate(columns)})
    height = max(256, _BLOCK_CELLS // frame.width)

    def run(start: int) -> _T:
        block = frame.slice(start, height).to_numpy(writable=True)
        return work(slice(start, start + height), np.asfortranarray(block, dtype=np.float64))

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(run, range(0, frame.height, height)))
