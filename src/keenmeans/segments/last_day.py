"""The day from which recency is counted. One mistyped year must not set it."""

import numpy as np
import polars as pl

_FEWEST_ROWS = 50
_MOST_STRAYS = 0.005  # of the rows
_LEAST_GAP = 90  # days
_USUAL_GAPS = 20


def last_usual_day(days: pl.Series) -> int | None:
    """In days since 1970: the latest, but for a few that lie far beyond all the others."""
    counts = days.to_physical().drop_nulls().alias("day").value_counts().sort("day")
    if counts.is_empty():
        return None
    distinct, rows = counts["day"].to_numpy(), counts["count"].to_numpy()
    gaps, later = np.diff(distinct), rows.sum() - rows.cumsum()[:-1]
    if rows.sum() < _FEWEST_ROWS or not len(gaps):
        return int(distinct[-1])
    is_few = later <= max(_MOST_STRAYS * rows.sum(), 1)
    usual = np.quantile(gaps[~is_few], 0.9) if not is_few.all() else 0
    is_break = is_few & (gaps > max(_LEAST_GAP, _USUAL_GAPS * usual))
    return int(distinct[is_break.argmax() if is_break.any() else -1])
