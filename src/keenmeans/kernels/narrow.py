"""Vector operations on numbers narrower than float32: small integers, and halves of floats."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from keenmeans.kernels.emitter import CPU_FEATURES, I32, Emitter, Vector, emits, operation

_HAS_BYTE_PRODUCTS = "+avx512vnni" in CPU_FEATURES

# An int32 word holds four codes where one instruction multiplies bytes, and two elsewhere.
Code = np.int8 if _HAS_BYTE_PRODUCTS else np.int16
CODES_IN_WORD = 4 if _HAS_BYTE_PRODUCTS else 2
BIAS = 128 if _HAS_BYTE_PRODUCTS else 0  # that instruction takes one side unsigned


def _byte_products(e: Emitter, sums: Any, left: Any, right: Any) -> Any:
    codes = [e.builder.bitcast(side, ir.VectorType(ir.IntType(8), 64)) for side in (left, right)]
    return e.call("llvm.x86.avx512.vpdpbusd.512", sums.type, [sums, *codes])


def _short_products(e: Emitter, sums: Any, left: Any, right: Any) -> Any:
    lanes, builder = sums.type.count, e.builder
    shorts = ir.VectorType(ir.IntType(16), 2 * lanes)
    codes = [builder.bitcast(side, shorts) for side in (left, right)]
    if "+avx2" in CPU_FEATURES:
        return builder.add(sums, e.call("llvm.x86.avx2.pmadd.wd", sums.type, codes))
    for half in range(2):
        a, b = (e.shuffle(side, side, range(half, 2 * lanes, 2)) for side in codes)
        sums = builder.add(
            sums, builder.mul(builder.sext(a, sums.type), builder.sext(b, sums.type))
        )
    return sums


@operation
def add_products(_: Any, words: Any, word: Any, sums: Any) -> Any:
    """`sums` plus, in each lane, the dot product of its word's codes with those of `word`.

    The codes in `words` have BIAS added to them.
    """
    products, lanes = (_byte_products, 16) if _HAS_BYTE_PRODUCTS else (_short_products, 8)

    def emit(e: Emitter) -> Any:
        def part(argument: int, first: int) -> Any:
            return e.shuffle(e.values[argument], e.values[argument], range(first, first + lanes))

        right = e.broadcast(e.values[1], lanes)
        firsts = range(0, sums.lanes, lanes)
        return e.join([products(e, part(2, at), part(0, at), right) for at in firsts])

    return sums(words, word, sums), emits(emit)


def _sixteens(lanes: int) -> Any:
    return ir.Constant(ir.VectorType(I32, lanes), [16] * lanes)


@operation
def upper_half(_: Any, vector: Any) -> Any:
    """The upper 16 bits of float32 lanes (bfloat16): their value, rounded towards zero."""
    result = Vector(types.uint16, vector.lanes)

    def emit(e: Emitter) -> Any:
        whole = e.builder.bitcast(e.values[0], ir.VectorType(I32, vector.lanes))
        upper = e.builder.lshr(whole, _sixteens(vector.lanes))
        return e.builder.trunc(upper, e.context.get_value_type(result))

    return result(vector), emits(emit)


@operation
def from_upper_half(_: Any, vector: Any) -> Any:
    result = Vector(types.float32, vector.lanes)

    def emit(e: Emitter) -> Any:
        upper = e.builder.zext(e.values[0], ir.VectorType(I32, vector.lanes))
        whole = e.builder.shl(upper, _sixteens(vector.lanes))
        return e.builder.bitcast(whole, e.context.get_value_type(result))

    return result(vector), emits(emit)
