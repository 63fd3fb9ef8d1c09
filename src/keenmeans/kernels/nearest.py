"""The nearest centre of each row in a tile: filter in float32, decide near ties in float64."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.kernels.compiler import helper, shared
from keenmeans.kernels.table import CHUNK, Table, cell, load_chunk
from keenmeans.kernels.tiles import ask_for
from keenmeans.kernels.vectors import (
    TILE,
    Lanes,
    Scalar,
    absolute,
    convert,
    greater,
    largest,
    load,
    load_some,
    multiply_add,
    splat,
    sqrt,
    store,
    total,
    where,
)

GROUP = 4  # centres scored at a time
_FAR = 2.0**123  # the score of the centres that pad the last group
_FLOAT32_ROUNDING = 2.0**-24


class Filter(NamedTuple):
    """The centres in float32, measured from the table's origin in units of `1 / scale`."""

    negated: np.ndarray  # padded to whole groups of rows and whole chunks of columns
    half_norms: np.ndarray
    n_centres: int
    n_columns: int
    scale: float
    rounding: float  # relative error of a float32 squared distance; inf if float32 cannot serve


@helper
def _offsets(table: Table, centres: np.ndarray, c: int, j: int) -> Lanes:
    """A chunk of a centre, from the table's origin."""
    d = centres.shape[1]
    return load_some(centres, c * d + j, d - j, CHUNK) - convert(
        load(table.origin, j, CHUNK), centres
    )


@helper
def reach_of(table: Table, centres: np.ndarray) -> float:
    """The farthest that any centre lies from the table's origin in one column."""
    reaches = splat(0.0, CHUNK)
    for c in range(len(centres)):
        reach = splat(0.0, CHUNK)
        for j in range(0, centres.shape[1], CHUNK):
            reach = greater(absolute(_offsets(table, centres, c, j)), reach)
        reaches = greater(reach, reaches)
    return largest(reaches)


@shared
def scale_for(reach: float) -> float:
    """A power of two, which is exact. At 2^30, squares of far larger and smaller rows fit too."""
    return math.ldexp(1.0, max(-100, min(100, 30 - math.frexp(reach)[1])))


@helper
def pack_centres(
    table: Table, centres: np.ndarray, negated: np.ndarray, half_norms: np.ndarray
) -> tuple[float, float]:
    """Fill a filter's two arrays, and return its last two fields."""
    k, d = centres.shape
    reach = reach_of(table, centres)
    scale = scale_for(reach)
    for c in range(len(half_norms)):
        squares = splat(0.0, CHUNK)
        for j in range(0, d, CHUNK):
            values = _offsets(table, centres, c, j) * -scale if c < k else splat(0.0, CHUNK)
            store(negated, c * negated.shape[1] + j, convert(values, negated))
            squares = squares + values * values
        half_norms[c] = total(squares) / 2 if c < k else _FAR
    # One rounding for each column, and twelve to cover the steps before and after the dot product.
    rounding = (d + 12) * _FLOAT32_ROUNDING
    usable = reach * scale <= 2.0**40 and rounding < 0.125
    return scale, rounding / (1 - 4 * rounding) if usable else np.inf


@helper
def _rank(
    scores: np.ndarray, centre: int, score: Lanes, ranking: tuple[Lanes, Lanes, Lanes]
) -> tuple[Lanes, Lanes, Lanes]:
    store(scores, centre * TILE, score)
    label, best, second = ranking
    loser = where(score > best, score, best)
    return (
        where(score < best, np.float32(centre), label),
        where(score < best, score, best),
        where(loser < second, loser, second),
    )


@helper
def filter_tile(
    tile: np.ndarray,
    centres: Filter,
    scores: np.ndarray,
    cells: np.ndarray,
    lines: np.ndarray,
    asked: int,
    n_lines: int,
) -> tuple[Lanes, Lanes, Lanes]:
    """Score a tile's rows against every centre, by `|c|^2 / 2 - x.c`.

    Returns for each row the best centre; its margin, a lower bound on how much farther any other
    centre is; and a cutoff, the highest score that the nearest centre can have. Unless the
    margin is positive (it may be NaN), `decide` has the last word.

    Along the way, memory is asked for `lines[asked:n_lines]` of `cells`.
    """
    negated, half_norms = centres.negated, centres.half_norms
    d = centres.n_columns
    label, best = splat(np.float32(0), TILE), splat(np.float32(np.inf), TILE)
    ranking = label, best, best
    pace = (n_lines - asked) // (len(negated) // GROUP * d) + 1
    for c in range(0, len(negated), GROUP):
        s0, s1 = splat(half_norms[c], TILE), splat(half_norms[c + 1], TILE)
        s2, s3 = splat(half_norms[c + 2], TILE), splat(half_norms[c + 3], TILE)
        is_full = c + 2 < centres.n_centres
        for j in range(d):
            x = load(tile, j * TILE, TILE)
            asked = ask_for(cells, lines, asked, min(asked + pace, n_lines))
            s0 = multiply_add(x, negated[np.uintp(c), j], s0)
            s1 = multiply_add(x, negated[np.uintp(c + 1), j], s1)
            if is_full:
                s2 = multiply_add(x, negated[np.uintp(c + 2), j], s2)
                s3 = multiply_add(x, negated[np.uintp(c + 3), j], s3)
        ranking = _rank(scores, c + 1, s1, _rank(scores, c, s0, ranking))
        if is_full:
            ranking = _rank(scores, c + 3, s3, _rank(scores, c + 2, s2, ranking))
    norm = splat(np.float32(0), TILE)
    for j in range(d):
        x = load(tile, j * TILE, TILE)
        norm = multiply_add(x, x, norm)

    # A squared distance D is off by at most rounding * (|x| + |c|)^2. As |c| <= |x| + sqrt(D),
    # that is under rounding * (6 |x|^2 + 3 D), however far away other centres lie.
    label, best, second = ranking
    nearest, runner_up = best * 2 + norm, second * 2 + norm
    underflow = d * 2.0**-100
    slack = (norm * 2 + runner_up) * (3 * centres.rounding) + underflow
    margin = sqrt(runner_up - slack) - sqrt(nearest + slack)
    return label, margin * (1 / centres.scale), best + slack


@helper
def squared_distance(table: Table, row: int, centres: np.ndarray, centre: Scalar) -> float:
    """The definition of nearness: float64 differences, squared and added column by column."""
    distance = 0.0
    for j in range(table.n_columns):
        difference = np.float64(cell(table, row, j)) - centres[centre, j]
        distance += difference * difference
    return distance


@helper
def quick_squared_distance(table: Table, row: int, centres: np.ndarray, centre: Scalar) -> float:
    """The same terms, added in another order: within `(columns + 8) * 2^-52` of it, relatively."""
    d, squares = table.n_columns, splat(0.0, CHUNK)
    for j in range(0, d, CHUNK):
        own = load_some(centres, centre * d + j, d - j, CHUNK)
        difference = load_chunk(table, row, j, 0.0) - own
        squares = squares + difference * difference
    return total(squares)


@helper
def decide(
    table: Table, row: int, centres: np.ndarray, scores: np.ndarray, lane: int, cutoff: Scalar
) -> int:
    """The row's nearest centre, ties to the lowest index; -1 if no distance is finite."""
    label, best = -1, np.inf
    for c in range(len(centres)):
        if not scores[c * TILE + lane] > cutoff:
            distance = squared_distance(table, row, centres, c)
            if distance < best:
                label, best = c, distance
    return label
