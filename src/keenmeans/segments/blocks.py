"""Passing over numeric columns a block of rows at a time, on threads."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from keenmeans.threads import map_on_threads

_BLOCK_CELLS = 500_000  # With shorter calls, the threads would mostly wait for each other's GIL.
_T = TypeVar("_T")


def frame_of(columns: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({str(j): column for j, column in enumerate(columns)})


def block_of(frame: pl.DataFrame) -> np.ndarray:
    """A float64 copy in Fortran order, with NaN for blanks."""
    return np.asfortranarray(frame.to_numpy(writable=True), dtype=np.float64)


def map_blocks(frame: pl.DataFrame, work: Callable[[slice, np.ndarray], _T]) -> list[_T]:
    """Call `work(rows, block)` for each block, which it may change, and list the results.

    The bounds come from the table's shape alone, so sums over blocks give the same bits for any
    file format and any number of threads, which Polars' own sums do not.
    """
    height = max(2048, _BLOCK_CELLS // frame.width)

    def run(start: int) -> _T:
        return work(slice(start, start + height), block_of(frame.slice(start, height)))

    return map_on_threads(run, range(0, frame.height, height), pl.thread_pool_size())
