"""Vector operations on numbers narrower than float32: small integers, and halves of floats."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from keenmeans.kernels.emitter import CPU_FEATURES, I32, Emitter, Vector, emits, operation

_HAS_VNNI = "+avx512vnni" in CPU_FEATURES

# An int32 word holds four codes where one instruction multiplies bytes, and two elsewhere.
Code = np.int8 if _HAS_VNNI else np.int16
CODES_IN_WORD = 4 if _HAS_VNNI else 2
BIAS = 128 if _HAS_VNNI else 0  # that instruction takes one side unsigned
ARE_SHORTS_QUICK = _HAS_VNNI or ("+avx2" in CPU_FEATURES and "+avx512f" not in CPU_FEATURES)


def _byte_products(e: Emitter, sums: Any, left: Any, right: Any) -> Any:
    return e.call("llvm.x86.avx512.vpdpbusd.512", sums.type, [sums, left, right])


def _short_products(e: Emitter, sums: Any, left: Any, right: Any) -> Any:
    if _HAS_VNNI:
        return e.call("llvm.x86.avx512.vpdpwssd.512", sums.type, [sums, left, right])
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


def _by_register(products: Callable[..., Any]) -> Any:
    lanes = 16 if _HAS_VNNI else 8

    def emit(e: Emitter) -> Any:
        sides = e.values[2], e.values[0], e.vector(1, e.result)
        parts = (range(at, at + lanes) for at in range(0, e.result.lanes, lanes))
        return e.join([products(e, *(e.shuffle(s, s, part) for s in sides)) for part in parts])

    return emits(emit)


@operation
def add_products(_: Any, words: Any, word: Any, sums: Any) -> Any:
    """`sums` plus, in each lane, the dot product of its word's codes with those of `word`.

    The codes in `words` have BIAS added to them.
    """
    return sums(words, word, sums), _by_register(_byte_products if _HAS_VNNI else _short_products)


@operation
def add_short_products(_: Any, words: Any, word: Any, sums: Any) -> Any:
    """The same for two int16 in each word, on every CPU and with no bias."""
    return sums(words, word, sums), _by_register(_short_products)


@operation
def as_shorts(_: Any, vector: Any) -> Any:
    """Words that each hold two neighbouring integers."""
    result = Vector(types.int32, vector.lanes // 2)

    def emit(e: Emitter) -> Any:
        shorts = e.builder.trunc(e.values[0], ir.VectorType(ir.IntType(16), vector.lanes))
        return e.builder.bitcast(shorts, e.context.get_value_type(result))

    return result(vector), emits(emit)


@operation
def pair_up(_: Any, low: Any, high: Any) -> Any:
    """Words that hold the last 16 bits of two float32 vectors."""
    result = Vector(types.int32, low.lanes)

    def emit(e: Emitter) -> Any:
        low, high = (e.builder.bitcast(v, e.context.get_value_type(result)) for v in e.values)
        low = e.builder.and_(low, ir.Constant(low.type, [0xFFFF] * result.lanes))
        return e.builder.or_(low, e.builder.shl(high, _sixteens(result.lanes)))

    return result(low, high), emits(emit)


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
