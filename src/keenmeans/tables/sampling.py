"""The rows that stand in for a large table. They are the same however the table is read."""

import numpy as np

SAMPLED_ROWS = 250_000
_LEAST_ROWS, _MOST_CELLS = 20_000, 10_000_000
_SEED = (
    0x6B65656E6D65616E  # Not 0: a table generated from the same stream would be sampled unevenly.
)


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
