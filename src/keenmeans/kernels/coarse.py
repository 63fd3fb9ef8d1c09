"""Lower bounds on the distances from a tile's rows to every centre, from small integers.

Each point is moved to the nearest node of a grid of its own. Integers give the distance between two
nodes, and the true distance is at least that, less the two moves.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.kernels.blocks import BLOCK_COLUMNS, BLOCK_ROWS, load_block, store_columns
from keenmeans.kernels.compiler import helper
from keenmeans.kernels.copies import Copies
from keenmeans.kernels.ledger import ROUND_UP
from keenmeans.kernels.narrow import BIAS, CODES_IN_WORD, Code, add_products
from keenmeans.kernels.nearest import GROUP
from keenmeans.kernels.points import SPAN, rounding_of, width_of
from keenmeans.kernels.table import aligned_zeros
from keenmeans.kernels.vectors import (
    TILE,
    Lanes,
    Scalar,
    bits,
    convert,
    load,
    multiply_add,
    rint,
    splat,
    sqrt,
    store,
    total,
    where,
)

MOST_COLUMNS = 2**16  # so that sums of codes are exact in float32, and of their products in int32
_LARGEST_CODE = np.iinfo(Code).max


class Nodes(NamedTuple):
    """For each point, the node `codes * step` that stands in for it."""

    codes: np.ndarray  # (count, width)
    words: np.ndarray  # the codes, seen as int32
    steps: np.ndarray
    norms: np.ndarray  # squared, and rounded down
    moves: np.ndarray  # from the true points to the nodes, rounded up; inf where there is no node
    code_sums: np.ndarray


def new_nodes(count: int, n_columns: int) -> Nodes:
    codes = aligned_zeros(count + -count % GROUP, width_of(n_columns), dtype=Code)
    steps, norms, moves, code_sums = aligned_zeros(4, len(codes), dtype=np.float32)
    norms[count:] = np.inf  # the padding is nearest to nothing
    return Nodes(codes, codes.view(np.int32), steps, norms, moves, code_sums)


@helper
def leave_out(nodes: Nodes, place: int) -> None:
    nodes.steps[place], nodes.norms[place], nodes.moves[place] = 0, 0, np.inf


@helper
def place_node(
    points: np.ndarray,
    point: int,
    peak: Scalar,
    unit: Scalar,
    blur: Scalar,
    nodes: Nodes,
    place: int,
    bias: int,
) -> None:
    """Stand a node in for `points[point] * unit`, whose largest magnitude is `peak * unit`."""
    if not blur < np.inf:
        leave_out(nodes, place)
        return
    width = points.shape[1]
    largest_code = min(
        np.float32(_LARGEST_CODE), np.floor(np.sqrt(np.float32(2.0**31 / width))) - np.float32(1)
    )
    step, inverse = peak / largest_code, largest_code / peak
    sums = squares = misses = splat(np.float32(0), SPAN)
    for j in range(0, width, SPAN):
        values = convert(load(points, point * width + j, SPAN), nodes.steps)
        code = rint(values * inverse)
        store(nodes.codes, place * width + j, convert(code + bias, nodes.codes))
        miss = multiply_add(code, -step, values)
        sums, squares = sums + code, multiply_add(code, code, squares)
        misses = multiply_add(miss, miss, misses)
    rounding, step = rounding_of(points), step * unit
    nodes.steps[place], nodes.code_sums[place] = step, 0 if bias else total(sums)
    nodes.norms[place] = total(squares) * step * step * (np.float32(1) - rounding)
    nodes.moves[place] = np.sqrt(total(misses)) * unit * (np.float32(1) + rounding) + blur


@helper
def place_copy(copies: Copies, row: int, nodes: Nodes, place: int, bias: Scalar) -> None:
    peak, step, blur = copies.peaks[row], copies.steps[row], copies.blurs[row]
    place_node(copies.cells, row, peak, step, blur, nodes, place, bias)


@helper
def transpose(rows: Nodes, offsets: np.ndarray, tile: np.ndarray) -> None:
    """Fill (words, TILE) from a tile's nodes. `offsets` is scratch space."""
    n_words = rows.words.shape[1]
    for lane in range(TILE):
        offsets[lane] = lane * n_words * 4
    for lane in range(0, TILE, BLOCK_ROWS):
        for j in range(0, n_words, BLOCK_COLUMNS):
            store_columns(tile, j * TILE + lane, load_block(rows.words, offsets, lane, j))


@helper
def _start(centres: Nodes, c: int) -> Lanes:
    return splat(np.int32(-BIAS * np.int64(centres.code_sums[c])), TILE)


@helper
def _rank(
    rows: Nodes,
    centres: Nodes,
    c: int,
    products: Lanes,
    squares: np.ndarray,
    best: tuple[Lanes, Lanes],
) -> tuple[Lanes, Lanes]:
    scaled = convert(products, squares) * load(rows.steps, 0, TILE)
    norms = load(rows.norms, 0, TILE) + centres.norms[c]
    squared = multiply_add(scaled, centres.steps[c] * np.float32(-2), norms)
    store(squares, c * TILE, squared)
    label, least = best
    return where(squared < least, np.float32(c), label), where(squared < least, squared, least)


@helper
def fill_squares(
    rows: Nodes, centres: Nodes, d: int, tile: np.ndarray, squares: np.ndarray
) -> tuple[Lanes, Lanes]:
    """Fill (centres, TILE) with the squared distances between nodes, rounded down.

    Returns the centre that seems nearest to each row, and how near.
    """
    words, best = centres.words, (splat(np.float32(0), TILE), splat(np.float32(np.inf), TILE))
    for c in range(0, len(words), GROUP):
        p0, p1 = _start(centres, c), _start(centres, c + 1)
        p2, p3 = _start(centres, c + 2), _start(centres, c + 3)
        for j in range(-(-d // CODES_IN_WORD)):
            x = load(tile, j * TILE, TILE)
            p0 = add_products(x, words[np.uintp(c), j], p0)
            p1 = add_products(x, words[np.uintp(c + 1), j], p1)
            p2 = add_products(x, words[np.uintp(c + 2), j], p2)
            p3 = add_products(x, words[np.uintp(c + 3), j], p3)
        best = _rank(rows, centres, c + 1, p1, squares, _rank(rows, centres, c, p0, squares, best))
        best = _rank(
            rows, centres, c + 3, p3, squares, _rank(rows, centres, c + 2, p2, squares, best)
        )
    label, least = best
    return label, _root(least)


@helper
def _root(squares: Lanes) -> Lanes:
    return sqrt(where(squares > 0, squares, 0))


@helper
def lower_bounds(rows: Nodes, centres: Nodes, squares: np.ndarray, c: int) -> Lanes:
    return _root(load(squares, c * TILE, TILE)) - (load(rows.moves, 0, TILE) + centres.moves[c])


@helper
def may_be_within(rows: Nodes, centres: Nodes, squares: np.ndarray, c: int, limits: Lanes) -> int:
    """A bit for each row whose lower bound does not exceed its limit. It takes no root."""
    reach = (limits + load(rows.moves, 0, TILE)) * ROUND_UP + centres.moves[c]
    return ~bits(load(squares, c * TILE, TILE) > reach * reach)
