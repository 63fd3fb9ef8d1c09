"""Samples of rows and of cells. Each is the same on every run, however the table is read."""

from functools import lru_cache

import numpy as np
import polars as pl

SAMPLED_ROWS = 250_000
_LEAST_ROWS, _MOST_CELLS = 20_000, 10_000_000
# Not 0: a table generated from the same stream would be sampled unevenly.
_SEED = 0x6B65656E6D65616E


def stride_for(n_rows: int, n_columns: int) -> int:
    """The sample has one row from each run of this many."""
    size = min(max(_MOST_CELLS // max(n_columns, 1), _LEAST_ROWS), SAMPLED_ROWS)
    return max(-(-n_rows // size), 1)


def sampled_rows(start: int, n_rows: int, stride: int) -> np.ndarray:
    """Positions among the `n_rows` from `start` on, counted from there.

    Each run gives a random row, since a fixed one could fall in step with a pattern in the table.
    """
    runs = np.arange(start // stride, -(-(start + n_rows) // stride))
    stream = np.random.Generator(np.random.PCG64(_SEED).advance(start // stride))
    positions = runs * stride + (stream.random(len(runs)) * stride).astype(int) - start
    return positions[(positions >= 0) & (positions < n_rows)]


def some_of(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` rows, none of them twice."""
    return rows[rng.choice(len(rows), count, replace=False)] if len(rows) > count else rows


def known_sample(cells: pl.Series, count: int) -> pl.Series:
    """Up to `count` of the cells that are not null, in their order."""
    known = cells.drop_nulls()
    return known if len(known) <= count else known.gather(_draws(len(known), count))


@lru_cache(maxsize=4)  # Most columns of a table ask for the same.
def _draws(n_cells: int, count: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).integers(n_cells, size=count))
