"""Explicit vectors for Numba. LLVM lowers them to AVX-512, AVX2 or NEON.

A vector may be wider than a register, and then occupies several. Arithmetic and comparisons work
lane by lane, and a scalar on the right is broadcast. Arrays are indexed as if they were flat.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_I32, _I64, _BYTES = ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()

# Four scores for each of TILE rows must fit in the register file, with room for the rows.
TILE = 64 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16

Lanes = Any  # how kernels annotate a vector; it exists only in compiled code


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"{dtype}x{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


class _Emitter:
    """Writes the instructions of one operation."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> None:
        self.context, self.builder = context, builder
        self.types, self.values, self.result = signature.args, values, signature.return_type

    def index(self, argument: int) -> Any:
        return self.context.cast(
            self.builder, self.values[argument], self.types[argument], types.intp
        )

    def address(self, index: Any, count: int | None) -> Any:
        """Point at `count` elements of the first argument. None: a place that may lie outside."""
        builder = self.builder
        array = self.context.make_array(self.types[0])(self.context, builder, self.values[0])
        if count and self.context.enable_boundscheck:
            for end in (index, builder.add(index, _I64(count - 1))):
                cgutils.do_boundscheck(self.context, builder, end, array.nitems)
        pointer = builder.gep(array.data, [index])
        element = self.context.get_data_type(self.types[0].dtype)
        return builder.bitcast(pointer, ir.VectorType(element, count or 1).as_pointer())

    def load(self, index: Any, count: int) -> Any:
        return self.builder.load(self.address(index, count), align=1)

    def store(self, index: Any, vector: Any) -> None:
        self.builder.store(vector, self.address(index, vector.type.count), align=1)

    def shuffle(self, left: Any, right: Any, picks: Sequence[int]) -> Any:
        mask = ir.Constant(ir.VectorType(_I32, len(picks)), list(picks))
        return self.builder.shuffle_vector(left, right, mask)

    def join(self, vectors: Sequence[Any]) -> Any:
        if len(vectors) == 1:
            return vectors[0]
        half = len(vectors) // 2
        left, right = self.join(vectors[:half]), self.join(vectors[half:])
        return self.shuffle(left, right, range(2 * left.type.count))

    def broadcast(self, scalar: Any, lanes: int) -> Any:
        blank = ir.Constant(ir.VectorType(scalar.type, lanes), ir.Undefined)
        first = self.builder.insert_element(blank, scalar, _I32(0))
        return self.shuffle(first, blank, [0] * lanes)

    def vector(self, argument: int, like: Vector) -> Any:
        value, kind = self.values[argument], self.types[argument]
        if isinstance(kind, Vector):
            return value
        return self.broadcast(self.context.cast(self.builder, value, kind, like.dtype), like.lanes)

    def call(self, name: str, returns: Any, arguments: Sequence[Any]) -> Any:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def math(self, name: str) -> Any:
        arguments = [self.vector(i, self.result) for i in range(len(self.values))]
        suffix = f"v{self.result.lanes}f{self.result.dtype.bitwidth}"
        return self.call(f"llvm.{name}.{suffix}", arguments[0].type, arguments)


def _emits(emit: Callable[[_Emitter], Any]) -> Callable[..., Any]:
    return lambda *call: emit(_Emitter(*call))


def _operator(function: Callable[..., Any], instruction: str, compares: bool = False) -> None:
    def typer(left: Any, right: Any) -> Vector | None:
        if not isinstance(left, Vector):
            return None
        return Vector(types.boolean, left.lanes) if compares else left

    def emit(e: _Emitter) -> Any:
        operands = e.values[0], e.vector(1, e.types[0])
        if not compares:
            return getattr(e.builder, instruction)(*operands)
        is_float = isinstance(e.types[0].dtype, types.Float)
        return (e.builder.fcmp_ordered if is_float else e.builder.icmp_signed)(
            instruction, *operands
        )

    type_callable(function)(lambda _context: typer)
    lower_builtin(function, Vector, types.Any)(_emits(emit))


_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")
_operator(operator.lt, "<", compares=True)
_operator(operator.gt, ">", compares=True)
_operator(operator.ne, "!=", compares=True)

_operation: Callable[[Callable[..., Any]], Any] = intrinsic(prefer_literal=True)


@_operation
def item_size(_: Any, array: Any) -> Any:
    """`array.itemsize`, as a constant that the compiler can see."""
    return types.int64(array), _emits(lambda e: _I64(array.dtype.bitwidth // 8))


@_operation
def splat(_: Any, value: Any, lanes: Any) -> Any:
    result = Vector(types.unliteral(value), lanes.literal_value)
    return result(value, lanes), _emits(lambda e: e.vector(0, result))


@_operation
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    result = Vector(array.dtype, lanes.literal_value)
    return result(array, index, lanes), _emits(lambda e: e.load(e.index(1), result.lanes))


@_operation
def load_like(_: Any, array: Any, index: Any, like: Any) -> Any:
    return like(array, index, like), _emits(lambda e: e.load(e.index(1), like.lanes))


@_operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    return types.none(array, index, vector), _emits(lambda e: e.store(e.index(1), e.values[2]))


@_operation
def load_strided(_: Any, array: Any, index: Any, step: Any, last: Any, lanes: Any) -> Any:
    """Every `step`-th element from `index` on; lanes after lane `last` repeat it."""
    result = Vector(array.dtype, lanes.literal_value)

    def emit(e: _Emitter) -> Any:
        def element(lane: Any) -> Any:
            lane = e.builder.select(e.builder.icmp_signed("<", lane, e.index(3)), lane, e.index(3))
            return e.load(e.builder.add(e.index(1), e.builder.mul(lane, e.index(2))), 1)

        return e.join([element(_I64(lane)) for lane in range(result.lanes)])

    return result(array, index, step, last, lanes), _emits(emit)


@_operation
def lookup(_: Any, array: Any, indices: Any) -> Any:
    """`array[indices]`, for a float array."""
    result = Vector(array.dtype, indices.lanes)

    def emit(e: _Emitter) -> Any:
        picks = (e.builder.extract_element(e.values[1], _I32(i)) for i in range(result.lanes))
        return e.join([e.load(e.builder.sext(pick, _I64), 1) for pick in picks])

    return result(array, indices), _emits(emit)


@_operation
def prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(e: _Emitter) -> None:
        line = e.builder.bitcast(e.address(e.index(1), None), _BYTES)
        e.call("llvm.prefetch.p0", ir.VoidType(), [line, _I32(0), _I32(3), _I32(1)])

    return types.none(array, index), _emits(emit)


@_operation
def convert(_: Any, vector: Any, like: Any) -> Any:
    """Float lanes in the element type of the array `like`."""
    result = Vector(like.dtype, vector.lanes)

    def emit(e: _Emitter) -> Any:
        target = e.context.get_value_type(result)
        if vector == result:
            return e.values[0]
        if isinstance(result.dtype, types.Integer):
            return e.builder.fptosi(e.values[0], target)
        widens = result.dtype.bitwidth > vector.dtype.bitwidth
        return (e.builder.fpext if widens else e.builder.fptrunc)(e.values[0], target)

    return result(vector, like), _emits(emit)


@_operation
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, fused where the CPU can: the last bit differs from one CPU to another."""
    return a(a, b, c), _emits(lambda e: e.math("fmuladd"))


@_operation
def sqrt(_: Any, vector: Any) -> Any:
    return vector(vector), _emits(lambda e: e.math("sqrt"))


@_operation
def where(_: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    result = otherwise if isinstance(otherwise, Vector) else then

    def emit(e: _Emitter) -> Any:
        return e.builder.select(e.values[0], e.vector(1, result), e.vector(2, result))

    return result(mask, then, otherwise), _emits(emit)


@_operation
def bits(_: Any, mask: Any) -> Any:
    """An integer in which bit i is set where lane i is true."""

    def emit(e: _Emitter) -> Any:
        return e.builder.zext(e.builder.bitcast(e.values[0], ir.IntType(mask.lanes)), _I64)

    return types.int64(mask), _emits(emit)


@_operation
def first_lanes(_: Any, count: Any, lanes: Any) -> Any:
    """A mask that is true in the first `count` lanes."""
    result = Vector(types.boolean, lanes.literal_value)

    def emit(e: _Emitter) -> Any:
        numbers = ir.Constant(ir.VectorType(_I32, result.lanes), list(range(result.lanes)))
        limit = e.broadcast(e.builder.trunc(e.index(0), _I32), result.lanes)
        return e.builder.icmp_signed("<", numbers, limit)

    return result(count, lanes), _emits(emit)


@_operation
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, in the same order on every CPU."""

    def emit(e: _Emitter) -> Any:
        value = e.values[0]
        while (half := value.type.count // 2) > 0:
            halves = (e.shuffle(value, value, range(at, at + half)) for at in (0, half))
            value = e.builder.fadd(*halves)
        return e.builder.extract_element(value, _I32(0))

    return vector.dtype(vector), _emits(emit)


# A block is four columns of sixteen rows. In this order of rows, turning it into columns takes
# only shuffles that stay within 128 bits, which are the cheap ones on every CPU.
BLOCK_ROWS, BLOCK_COLUMNS = 16, 4
_BLOCK_ORDER = [first + step for first in range(4) for step in range(0, BLOCK_ROWS, 4)]


@_operation
def load_block(_: Any, array: Any, offsets: Any, first: Any, column: Any) -> Any:
    """Four elements from `column` on, at each of the byte offsets `offsets[first:first + 16]`."""
    result = Vector(array.dtype, BLOCK_ROWS * BLOCK_COLUMNS)

    def emit(e: _Emitter) -> Any:
        starts = e.context.make_array(offsets)(e.context, e.builder, e.values[1]).data

        base = e.address(e.index(3), BLOCK_COLUMNS)

        def quad(row: int) -> Any:
            start = e.builder.load(e.builder.gep(starts, [e.builder.add(e.index(2), _I64(row))]))
            if e.context.enable_boundscheck:
                skipped = e.builder.sdiv(start, _I64(array.dtype.bitwidth // 8))
                e.address(e.builder.add(e.index(3), skipped), BLOCK_COLUMNS)
            address = e.builder.gep(e.builder.bitcast(base, _BYTES), [start])
            return e.builder.load(e.builder.bitcast(address, base.type), align=1)

        return e.join([quad(row) for row in _BLOCK_ORDER])

    return result(array, offsets, first, column), _emits(emit)


@_operation
def repeat_block(_: Any, array: Any, column: Any) -> Any:
    """A block whose every row is `array[column:column + 4]`."""

    def emit(e: _Emitter) -> Any:
        return e.join([e.load(e.index(1), BLOCK_COLUMNS)] * BLOCK_ROWS)

    return Vector(array.dtype, BLOCK_ROWS * BLOCK_COLUMNS)(array, column), _emits(emit)


@_operation
def store_columns(_: Any, tile: Any, index: Any, block: Any) -> Any:
    """Store a block's four columns, TILE elements apart."""

    def emit(e: _Emitter) -> None:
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
            e.store(e.builder.add(e.index(1), _I64(column * TILE)), vector)

    return types.none(tile, index, block), _emits(emit)
