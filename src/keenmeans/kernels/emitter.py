"""The vector type, and the means to write its operations as LLVM instructions."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

I32, I64, BYTES = ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()
CPU_FEATURES = frozenset(cpu_target.target_context.codegen().magic_tuple()[2].split(","))

operation: Callable[[Callable[..., Any]], Any] = intrinsic(prefer_literal=True)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"{dtype}x{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


class Emitter:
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
            for end in (index, builder.add(index, I64(count - 1))):
                cgutils.do_boundscheck(self.context, builder, end, array.nitems)
        pointer = builder.gep(array.data, [index])
        element = self.context.get_data_type(self.types[0].dtype)
        return builder.bitcast(pointer, ir.VectorType(element, count or 1).as_pointer())

    def load(self, index: Any, count: int) -> Any:
        return self.builder.load(self.address(index, count), align=1)

    def store(self, index: Any, vector: Any) -> None:
        self.builder.store(vector, self.address(index, vector.type.count), align=1)

    def shuffle(self, left: Any, right: Any, picks: Sequence[int]) -> Any:
        mask = ir.Constant(ir.VectorType(I32, len(picks)), list(picks))
        return self.builder.shuffle_vector(left, right, mask)

    def join(self, vectors: Sequence[Any]) -> Any:
        if len(vectors) == 1:
            return vectors[0]
        half = len(vectors) // 2
        left, right = self.join(vectors[:half]), self.join(vectors[half:])
        return self.shuffle(left, right, range(2 * left.type.count))

    def broadcast(self, scalar: Any, lanes: int) -> Any:
        blank = ir.Constant(ir.VectorType(scalar.type, lanes), ir.Undefined)
        first = self.builder.insert_element(blank, scalar, I32(0))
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


def emits(emit: Callable[[Emitter], Any]) -> Callable[..., Any]:
    return lambda *call: emit(Emitter(*call))
