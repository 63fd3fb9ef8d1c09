"""Vector operations that turn rows into columns."""

from collections.abc import Sequence
from typing import Any

from numba import types

from keenmeans.kernels.emitter import BYTES, I64, Emitter, Vector, emits, operation
from keenmeans.kernels.vectors import TILE

# A block is four columns of sixteen rows. In this order of rows, turning it into columns takes
# only shuffles that stay within 128 bits, which are the cheap ones on every CPU.
BLOCK_ROWS, BLOCK_COLUMNS = 16, 4
_BLOCK_ORDER = [first + step for first in range(4) for step in range(0, BLOCK_ROWS, 4)]


@operation
def load_block(_: Any, array: Any, offsets: Any, first: Any, column: Any) -> Any:
    """Four elements from `column` on, at each of the byte offsets `offsets[first:first + 16]`."""
    result = Vector(array.dtype, BLOCK_ROWS * BLOCK_COLUMNS)

    def emit(e: Emitter) -> Any:
        starts = e.context.make_array(offsets)(e.context, e.builder, e.values[1]).data

        base = e.address(e.index(3), BLOCK_COLUMNS)

        def quad(row: int) -> Any:
            start = e.builder.load(e.builder.gep(starts, [e.builder.add(e.index(2), I64(row))]))
            if e.context.enable_boundscheck:
                skipped = e.builder.sdiv(start, I64(array.dtype.bitwidth // 8))
                e.address(e.builder.add(e.index(3), skipped), BLOCK_COLUMNS)
            address = e.builder.gep(e.builder.bitcast(base, BYTES), [start])
            return e.builder.load(e.builder.bitcast(address, base.type), align=1)

        return e.join([quad(row) for row in _BLOCK_ORDER])

    return result(array, offsets, first, column), emits(emit)


@operation
def repeat_block(_: Any, array: Any, column: Any) -> Any:
    """A block whose every row is `array[column:column + 4]`."""

    def emit(e: Emitter) -> Any:
        return e.join([e.load(e.index(1), BLOCK_COLUMNS)] * BLOCK_ROWS)

    return Vector(array.dtype, BLOCK_ROWS * BLOCK_COLUMNS)(array, column), emits(emit)


@operation
def store_columns(_: Any, tile: Any, index: Any, block: Any) -> Any:
    """Store a block's four columns, TILE elements apart."""

    def emit(e: Emitter) -> None:
        def mix(left: Any, right: Any, picks: Sequence[int]) -> Any:
            lanes = [quad + (p if p < 4 else p + 12) for quad in range(0, 16, 4) for p in picks]
            return e.shuffle(left, right, lanes)

        whole = e.values[2]
        a, b, c, d = (e.shuffle(whole, whole, range(at, at + 16)) for at in range(0, 64, 16))
        columns = (
            mix(mix(a, b, half), mix(c, d, half), pair)
            for half in ([0, 4, 1, 5], [2, 6, 3, 7])
            for pair in ([0, 1, 4, 5], [2, 3, 6, 7])
        )
        for column, vector in enumerate(columns):
            e.store(e.builder.add(e.index(1), I64(column * TILE)), vector)

    return types.none(tile, index, block), emits(emit)


@operation
def load_column(_: Any, array: Any, index: Any, width: Any, column: Any) -> Any:
    """One column of TILE adjacent rows of this width, which start at `index`."""
    step, at = width.literal_value, column.literal_value

    def emit(e: Emitter) -> Any:
        runs = (e.builder.add(e.index(1), I64(row * step)) for row in range(0, TILE, BLOCK_ROWS))
        rows = (e.load(run, BLOCK_ROWS * step) for run in runs)
        return e.join([e.shuffle(run, run, range(at, BLOCK_ROWS * step, step)) for run in rows])

    return Vector(array.dtype, TILE)(array, index, width, column), emits(emit)
