"""Explicit vectors for Numba. LLVM lowers them to AVX-512, AVX2 or NEON.

A vector may be wider than a register, and then occupies several. Arithmetic and comparisons work
lane by lane, and a scalar on the right is broadcast. Arrays are indexed as if they were flat.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from keenmeans.kernels.compiler import helper
from keenmeans.kernels.emitter import (
    BYTES,
    CPU_FEATURES,
    I32,
    I64,
    Emitter,
    Vector,
    emits,
    operation,
)

# Four scores for each of TILE rows must fit in the register file, with room for the rows.
TILE = 64 if "+avx512f" in CPU_FEATURES else 16
RUN = 16  # lanes that `chosen_lanes` takes at a time

Lanes = Any  # how kernels annotate a vector; it exists only in compiled code
Scalar = Any  # a number whose width the caller fixes, such as a float32 that must stay one


def _operator(function: Callable[..., Any], instruction: str, compares: bool = False) -> None:
    def typer(left: Any, right: Any) -> Vector | None:
        if not isinstance(left, Vector):
            return None
        return Vector(types.boolean, left.lanes) if compares else left

    def emit(e: Emitter) -> Any:
        operands = e.values[0], e.vector(1, e.types[0])
        if not compares:
            return getattr(e.builder, instruction)(*operands)
        is_float = isinstance(e.types[0].dtype, types.Float)
        return (e.builder.fcmp_ordered if is_float else e.builder.icmp_signed)(
            instruction, *operands
        )

    type_callable(function)(lambda _context: typer)
    lower_builtin(function, Vector, types.Any)(emits(emit))


_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")
_operator(operator.and_, "and_")
_operator(operator.or_, "or_")
_operator(operator.rshift, "ashr")
_operator(operator.lt, "<", compares=True)
_operator(operator.gt, ">", compares=True)
_operator(operator.ne, "!=", compares=True)


@operation
def item_size(_: Any, array: Any) -> Any:
    """`array.itemsize`, as a constant that the compiler can see."""
    return types.int64(array), emits(lambda e: I64(array.dtype.bitwidth // 8))


@operation
def splat(_: Any, value: Any, lanes: Any) -> Any:
    result = Vector(types.unliteral(value), lanes.literal_value)
    return result(value, lanes), emits(lambda e: e.vector(0, result))


@operation
def zeros_for(_: Any, array: Any) -> Any:
    """Zeros of an array's float type, in as many registers as TILE float32 take."""
    result = Vector(array.dtype, TILE * 32 // array.dtype.bitwidth)
    return result(array), emits(lambda e: ir.Constant(e.context.get_value_type(result), None))


@operation
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    result = Vector(array.dtype, lanes.literal_value)
    return result(array, index, lanes), emits(lambda e: e.load(e.index(1), result.lanes))


@operation
def load_like(_: Any, array: Any, index: Any, like: Any) -> Any:
    return like(array, index, like), emits(lambda e: e.load(e.index(1), like.lanes))


@operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    return types.none(array, index, vector), emits(lambda e: e.store(e.index(1), e.values[2]))


def _masked(e: Emitter, verb: str, like: Vector, count: Any) -> tuple[str, list[Any]]:
    """The name of a masked load or store, and its address, alignment and mask."""
    lanes = I64(like.lanes)
    if e.context.enable_boundscheck:
        end = e.builder.select(e.builder.icmp_signed("<", count, lanes), count, lanes)
        e.address(e.builder.sub(e.builder.add(e.index(1), end), I64(1)), 1)
    kind = f"v{like.lanes}f{like.dtype.bitwidth}"
    address = e.builder.bitcast(e.address(e.index(1), None), BYTES)
    return f"llvm.masked.{verb}.{kind}.p0", [address, I32(1), _first(e, count, like.lanes)]


@operation
def load_some(_: Any, array: Any, index: Any, count: Any, lanes: Any) -> Any:
    """At most `count` floats, and then zeros. It reads no further."""
    result = Vector(array.dtype, lanes.literal_value)

    def emit(e: Emitter) -> Any:
        zeros = ir.Constant(e.context.get_value_type(result), None)
        name, arguments = _masked(e, "load", result, e.index(2))
        return e.call(name, zeros.type, [*arguments, zeros])

    return result(array, index, count, lanes), emits(emit)


@operation
def store_some(_: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    def emit(e: Emitter) -> None:
        name, arguments = _masked(e, "store", vector, e.index(2))
        e.call(name, ir.VoidType(), [e.values[3], *arguments])

    return types.none(array, index, count, vector), emits(emit)


@operation
def load_strided(_: Any, array: Any, index: Any, step: Any, last: Any, lanes: Any) -> Any:
    """Every `step`-th element from `index` on; lanes after lane `last` repeat it."""
    result = Vector(array.dtype, lanes.literal_value)

    def emit(e: Emitter) -> Any:
        def element(lane: Any) -> Any:
            lane = e.builder.select(e.builder.icmp_signed("<", lane, e.index(3)), lane, e.index(3))
            return e.load(e.builder.add(e.index(1), e.builder.mul(lane, e.index(2))), 1)

        return e.join([element(I64(lane)) for lane in range(result.lanes)])

    return result(array, index, step, last, lanes), emits(emit)


@operation
def lookup(_: Any, array: Any, indices: Any) -> Any:
    """`array[indices]`, for a float array."""
    result = Vector(array.dtype, indices.lanes)

    def emit(e: Emitter) -> Any:
        picks = (e.builder.extract_element(e.values[1], I32(i)) for i in range(result.lanes))
        return e.join([e.load(e.builder.sext(pick, I64), 1) for pick in picks])

    return result(array, indices), emits(emit)


def _prefetcher(locality: int) -> Any:
    def emit(e: Emitter) -> None:
        line = e.builder.bitcast(e.address(e.index(1), None), BYTES)
        e.call("llvm.prefetch.p0", ir.VoidType(), [line, I32(0), I32(locality), I32(1)])

    return emits(emit)


@operation
def prefetch(_: Any, array: Any, index: Any) -> Any:
    return types.none(array, index), _prefetcher(3)


@operation
def prefetch_far(_: Any, array: Any, index: Any) -> Any:
    """Into the second cache only, which can wait for many more lines at once than the first."""
    return types.none(array, index), _prefetcher(2)


@operation
def convert(_: Any, vector: Any, like: Any) -> Any:
    """From float to float or integer, or from integer to float: the type of the array `like`."""
    result = Vector(like.dtype, vector.lanes)

    def emit(e: Emitter) -> Any:
        target = e.context.get_value_type(result)
        if vector == result:
            return e.values[0]
        if isinstance(result.dtype, types.Integer):
            return e.builder.trunc(
                e.builder.fptosi(e.values[0], ir.VectorType(I32, result.lanes)), target
            )
        if isinstance(vector.dtype, types.Integer):
            return e.builder.sitofp(e.values[0], target)
        widens = result.dtype.bitwidth > vector.dtype.bitwidth
        return (e.builder.fpext if widens else e.builder.fptrunc)(e.values[0], target)

    return result(vector, like), emits(emit)


@operation
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, fused where the CPU can: the last bit differs from one CPU to another."""
    return a(a, b, c), emits(lambda e: e.math("fmuladd"))


@operation
def sqrt(_: Any, vector: Any) -> Any:
    return vector(vector), emits(lambda e: e.math("sqrt"))


@operation
def rint(_: Any, vector: Any) -> Any:
    return vector(vector), emits(lambda e: e.math("rint"))


@operation
def absolute(_: Any, vector: Any) -> Any:
    return vector(vector), emits(lambda e: e.math("fabs"))


@operation
def where(_: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    result = otherwise if isinstance(otherwise, Vector) else then

    def emit(e: Emitter) -> Any:
        return e.builder.select(e.values[0], e.vector(1, result), e.vector(2, result))

    return result(mask, then, otherwise), emits(emit)


@helper
def lesser(a: Lanes, b: Lanes) -> Lanes:
    """`b` where either is NaN, as with `greater`."""
    return where(a < b, a, b)


@helper
def greater(a: Lanes, b: Lanes) -> Lanes:
    return where(a > b, a, b)


@operation
def bits(_: Any, mask: Any) -> Any:
    """An integer in which bit i is set where lane i is true."""

    def emit(e: Emitter) -> Any:
        return e.builder.zext(e.builder.bitcast(e.values[0], ir.IntType(mask.lanes)), I64)

    return types.int64(mask), emits(emit)


def _first(e: Emitter, count: Any, lanes: int) -> Any:
    numbers = ir.Constant(ir.VectorType(I32, lanes), list(range(lanes)))
    return e.builder.icmp_signed("<", numbers, e.broadcast(e.builder.trunc(count, I32), lanes))


@operation
def first_lanes(_: Any, count: Any, lanes: Any) -> Any:
    """A mask that is true in the first `count` lanes."""
    result = Vector(types.boolean, lanes.literal_value)
    return result(count, lanes), emits(lambda e: _first(e, e.index(0), result.lanes))


@operation
def chosen_lanes(_: Any, lanes: Any, first: Any) -> Any:
    """`first + i` for each of the low RUN bits i that is set, in order, and then anything."""
    result = Vector(types.int32, RUN)

    def emit(e: Emitter) -> Any:
        builder, kind = e.builder, ir.VectorType(I32, RUN)
        numbers = builder.add(ir.Constant(kind, list(range(RUN))), e.vector(1, result))
        mask = builder.trunc(e.index(0), ir.IntType(RUN))
        mask = builder.bitcast(mask, ir.VectorType(ir.IntType(1), RUN))
        name = f"llvm.experimental.vector.compress.v{RUN}i32"
        return e.call(name, kind, [numbers, mask, numbers])

    return result(lanes, first), emits(emit)


def _fold(e: Emitter, combine: Callable[[Any, Any], Any]) -> Any:
    value = e.values[0]
    while (half := value.type.count // 2) > 0:
        value = combine(*(e.shuffle(value, value, range(at, at + half)) for at in (0, half)))
    return e.builder.extract_element(value, I32(0))


@operation
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, in the same order on every CPU."""
    return vector.dtype(vector), emits(lambda e: _fold(e, e.builder.fadd))


@operation
def four_totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The sums of four vectors, as one of four lanes. It is quicker than `total` on each."""

    def emit(e: Emitter) -> Any:
        value, size = e.join(e.values), a.lanes
        while (half := size // 2) > 0:
            lows = [first + lane for first in range(0, 4 * size, size) for lane in range(half)]
            halves = (e.shuffle(value, value, [low + at for low in lows]) for at in (0, half))
            value, size = e.builder.fadd(*halves), half
        return value

    return Vector(a.dtype, 4)(a, b, c, d), emits(emit)


@operation
def last_lane(_: Any, vector: Any) -> Any:
    last = I32(vector.lanes - 1)
    return vector.dtype(vector), emits(lambda e: e.builder.extract_element(e.values[0], last))


@operation
def largest(_: Any, vector: Any) -> Any:
    def emit(e: Emitter) -> Any:
        return _fold(e, lambda a, b: e.builder.select(e.builder.fcmp_ordered(">", a, b), a, b))

    return vector.dtype(vector), emits(emit)


@operation
def count_bits(_: Any, integer: Any) -> Any:
    return types.int64(types.int64), emits(lambda e: e.builder.ctpop(e.values[0]))
