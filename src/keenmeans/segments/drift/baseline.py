"""What a model keeps of the rows that it was fitted to: a few shares and limits, and no row."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
import polars as pl

from keenmeans.segments.blocks import block_of
from keenmeans.segments.features import Feature, Level, Number, compress, expand
from keenmeans.segments.profiles import percentiles_of
from keenmeans.tables.numbers import LARGEST
from keenmeans.tables.sampling import sampled_rows
from keenmeans.threads import map_on_threads

FEWEST_ROWS = 20  # With fewer, edges would give single values away, and could show nothing.
MOST_ROWS = 50_000
_EDGES = np.array([0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95])
_TAIL = 0.001
_BULK, _MEMBERS = (10, 90), 1000  # percentiles, and the rows that they are found from

_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Distribution(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """In the user's units. A value outside `low` and `high` marks its row as far."""

    edges: tuple[float, ...] = ()
    below: tuple[_Share, ...] = ()  # the share of the known values up to each edge
    blank: _Share = 0.0
    typical: float = 0.0  # the median size of the values that are not 0
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        if len(self.edges) != len(self.below):
            raise ValueError("a distribution does not have one share for each edge")


class Limits(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    reach: np.ndarray


class Baseline(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rows: Annotated[int, msgspec.Meta(ge=1)]  # that the shares were measured on
    features: tuple[Distribution, ...]
    distance: Distribution
    reach: tuple[float, ...]  # for each segment, the distance beyond which a row is far
    other_levels: dict[str, _Share]  # for each category, the share in none of the model's levels

    def limits(self) -> Limits:
        low = [-np.inf if each.low is None else each.low for each in self.features]
        high = [np.inf if each.high is None else each.high for each in self.features]
        return Limits(np.array(low), np.array(high), np.array(self.reach))


def learn_baseline(
    sources: pl.DataFrame,
    placed: pl.DataFrame,
    samples: Sequence[np.ndarray],
    features: Sequence[Feature],
    centres: np.ndarray,
) -> Baseline:
    """`samples` has some rows of each segment, and then a uniform sample of everyone."""
    *groups, everyone = samples
    groups = [rows[sampled_rows(0, len(rows), len(rows) // _MEMBERS or 1)] for rows in groups]
    # The bulk of each segment is never far, however small the segment is.
    bulks = np.hstack([percentiles_of(block_of(sources[rows]), _BULK).T for rows in groups])
    uniform = sources[everyone]
    distributions = map_on_threads(
        lambda each: _of_feature(*each),
        list(zip(features, uniform, bulks, strict=True)),
        pl.thread_pool_size(),
    )
    labels, distances = placed["segment"].to_numpy()[everyone], placed["distance"].to_numpy()
    sizes = np.bincount(labels.astype(int))[labels.astype(int)]
    # A row draws its own centre towards itself, which a new row cannot.
    fresh = np.sort(distances[everyone] * np.sqrt((sizes + 1) / (sizes - 1).clip(1)))
    apart = np.linalg.norm(centres - centres[0], axis=1)[1:]
    usual = np.quantile(fresh, 1 - _TAIL) * (1.25 + 1 / math.sqrt(len(fresh)))
    usual = usual or (apart.min() / 2 if len(apart) else 0)
    reach = (float(max(usual, 2 * np.percentile(distances[rows], _BULK[1]))) for rows in groups)
    return Baseline(
        len(everyone),
        tuple(distributions),
        Distribution(*_edges_and_shares(fresh)),
        tuple(reach),
        other_shares(uniform, features),
    )


def other_shares(sources: pl.DataFrame, features: Sequence[Feature]) -> dict[str, float]:
    shares: dict[str, float] = {}
    for feature, values in zip(features, sources, strict=True):
        if isinstance(feature, Level):
            left = shares.get(feature.column, 1.0 if values.count() else 0.0)
            shares[feature.column] = left - float(values.sum()) / max(values.count(), 1)
    return {column: round(max(share, 0), 6) for column, share in shares.items()}


def known_values(cells: pl.Series) -> np.ndarray:
    values = cells.to_numpy().astype(float, copy=False)
    return values[~np.isnan(values)] if cells.has_nulls() else values


def shares_below(values: np.ndarray, edges: Sequence[float]) -> np.ndarray:
    return np.array([np.count_nonzero(values <= edge) for edge in edges]) / max(len(values), 1)


def typical_size(values: np.ndarray) -> float:
    return float(np.median(np.abs(values[values != 0]))) if values.any() else 0.0


def _of_feature(feature: Feature, values: pl.Series, bulks: np.ndarray) -> Distribution:
    ordered = np.sort(known_values(values))
    blank = round(1 - len(ordered) / len(values), 6)
    if not isinstance(feature, Number):
        return Distribution((0.5,), (round(float(shares_below(ordered, [0.5])[0]), 6),), blank)
    if not len(ordered):
        return Distribution(blank=blank)
    typical = float(f"{typical_size(ordered):.3g}") if len(ordered) >= FEWEST_ROWS else 0.0
    return Distribution(
        *_edges_and_shares(ordered), blank, typical, *_limits(feature, ordered, bulks)
    )


def _edges_and_shares(ordered: np.ndarray) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """An edge lies between two values, so that it is nobody's, and rounding cannot cross it."""
    if len(ordered) < FEWEST_ROWS or ordered[0] == ordered[-1]:
        return (), ()
    above = ordered.searchsorted(ordered[(_EDGES * len(ordered)).astype(int)], "right")
    above = np.unique(above.clip(max=ordered.searchsorted(ordered[-1])))
    edges = ((ordered[above - 1] + ordered[above]) / 2).tolist()
    return tuple(edges), tuple(shares_below(ordered, edges).round(6).tolist())


def _limits(feature: Number, ordered: np.ndarray, bulks: np.ndarray) -> list[float]:
    """Half the usual range beyond each end of it: over six standard deviations of a bell curve."""
    ends = np.quantile(ordered, [_TAIL, 1 - _TAIL])
    ends = np.append(ends if ends[0] < ends[1] else ordered[[0, -1]], bulks)
    ends = compress(np.array([np.nanmin(ends), np.nanmax(ends)]), feature.log_unit)
    room = np.ptp(ends) * (0.5 + 2 / math.sqrt(len(ordered)))
    with np.errstate(over="ignore"):
        limits = expand(ends + room * np.array([-1, 1]), feature.log_unit)
    return limits.clip(-2 * LARGEST, 2 * LARGEST).tolist()
