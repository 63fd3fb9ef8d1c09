"""Calls of kernels, written down so that compiled code on any thread can make them.

A task is a few words of memory: the kernel's address and its arguments as Numba passes them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from keenmeans.kernels.compiler import bare_kernel
from keenmeans.kernels.emitter import I64, Emitter, emits, operation

FAILED = -2  # the result of a task whose kernel raised, which it does only for want of memory

_CALLER, _KERNEL, _NEXT, _ARGUMENTS, _WORDS = 0, 1, 2, 4, 512
_CALLER_TYPE = ir.FunctionType(I64, [I64.as_pointer()])

_addresses: dict[tuple[Any, int], int] = {}  # by the kernel, and the caller for those arguments


class Task(NamedTuple):
    address: int
    kept: Any  # the words own none of the memory that they point to


def later(kernel: Callable[..., int], *arguments: Any, then: Task | None = None) -> Task:
    """`kernel(*arguments)`, which returns a count or, for a fault, a negative number.

    `then` follows on the same thread, while the rows are in its cache. Their counts add up.
    """
    words = np.empty(_WORDS, np.int64)
    address = _write_down(words, arguments)
    key = kernel, words[_CALLER]
    if key not in _addresses:
        _addresses[key] = _address_of(kernel, arguments)
    words[_KERNEL], words[_NEXT] = _addresses[key], then.address if then else 0
    return Task(address, (words, arguments, then))


def _address_of(kernel: Any, arguments: tuple[Any, ...]) -> int:
    signature = tuple(map(numba.typeof, arguments))
    kernel.compile(signature)
    compiled = kernel.overloads[signature]
    assert types.unliteral(compiled.signature.return_type) == types.int64
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _new_caller(e: Emitter, arguments: Any) -> Any:
    """A function that calls the kernel in a task with the arguments there."""
    context, convention = e.context, e.context.call_conv
    caller = ir.Function(e.builder.module, _CALLER_TYPE, "call_task")
    caller.linkage, builder = "internal", ir.IRBuilder(caller.append_basic_block())
    (words,) = caller.args
    stored = builder.gep(words, [I64(_ARGUMENTS)])
    values = builder.load(builder.bitcast(stored, context.get_value_type(arguments).as_pointer()))
    kernel = builder.inttoptr(
        builder.load(builder.gep(words, [I64(_KERNEL)])),
        convention.get_function_type(types.int64, arguments.types).as_pointer(),
    )
    status, result = convention.call_function(
        builder, kernel, types.int64, arguments.types, cgutils.unpack_tuple(builder, values)
    )
    builder.ret(builder.select(status.is_ok, result, I64(FAILED)))
    return caller


@operation
def _store_call(_: Any, words: Any, arguments: Any) -> Any:
    def emit(e: Emitter) -> None:
        kind, builder = e.values[1].type, e.builder
        assert e.context.get_abi_sizeof(kind) <= 8 * (_WORDS - _ARGUMENTS)
        builder.store(
            e.values[1], builder.bitcast(e.address(I64(_ARGUMENTS), 1), kind.as_pointer())
        )
        e.store(I64(_CALLER), e.broadcast(builder.ptrtoint(_new_caller(e, arguments), I64), 1))

    return types.none(words, arguments), emits(emit)


@bare_kernel
def _write_down(words: np.ndarray, arguments: tuple[Any, ...]) -> int:
    _store_call(words, arguments)
    return words.ctypes.data


@operation
def word_at(_: Any, address: Any, index: Any) -> Any:
    def emit(e: Emitter) -> Any:
        words = e.builder.inttoptr(e.index(0), I64.as_pointer())
        return e.builder.load(e.builder.gep(words, [e.index(1)]))

    return types.int64(address, index), emits(emit)


@operation
def _call(_: Any, caller: Any, task: Any) -> Any:
    def emit(e: Emitter) -> Any:
        function = e.builder.inttoptr(e.values[0], _CALLER_TYPE.as_pointer())
        return e.builder.call(function, [e.builder.inttoptr(e.values[1], I64.as_pointer())])

    return types.int64(caller, task), emits(emit)


@bare_kernel
def perform_alone(task: int) -> int:
    """Make the calls of the task at this address."""
    count = 0
    while task:
        result = _call(word_at(task, _CALLER), task)
        if result < 0:
            return result
        count, task = count + result, word_at(task, _NEXT)
    return count
