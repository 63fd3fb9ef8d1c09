"""Sharing tasks among threads without Python, which takes longer to do so than a small round runs.

The leader posts a list on a board and works from its front. Helpers work from its back, so a shard
tends to stay in one core's cache. The leader waits only for tasks that a helper has begun: one that
is late or absent costs nothing.
"""

import os
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from keenmeans.kernels.compiler import bare_kernel, helper
from keenmeans.kernels.emitter import CPU_FEATURES, I32, I64, Emitter, emits, operation
from keenmeans.kernels.tasks import perform_alone, word_at
from keenmeans.kernels.vectors import Scalar

# `_OPEN` holds the range of tasks that nobody has begun: its first, and 32 bits up, its end.
_OPEN, _LIST, _FINISHED, _COUNT, _FAULT, MOOD = range(6)
_END = 1 << 32
# What helpers do when there is no task: stay a moment in case more come, stay, or leave.
RESTING, BUSY, DISMISSED = range(3)

# A thread that waits spins for about 0.15 ms, and then naps so that others can have its core. On a
# busy Linux machine `sched_yield` would lose it a whole time slice.
_SPINS, _NAPS = 8192, 8
_NAP = "Sleep" if os.name == "nt" else "usleep"


def new_board() -> np.ndarray:
    return np.zeros(MOOD + 1, np.int64)


def _slot(e: Emitter) -> Any:
    return e.builder.bitcast(e.address(e.index(1), 1), I64.as_pointer())


@operation
def _read(_: Any, board: Any, slot: Any) -> Any:
    return types.int64(board, slot), emits(lambda e: e.builder.load_atomic(_slot(e), "seq_cst", 8))


@operation
def _add(_: Any, board: Any, slot: Any, amount: Any) -> Any:
    def emit(e: Emitter) -> Any:
        return e.builder.atomic_rmw("add", _slot(e), e.index(2), "seq_cst")

    return types.int64(board, slot, amount), emits(emit)


@operation
def _replace(_: Any, board: Any, slot: Any, old: Any, new: Any) -> Any:
    def emit(e: Emitter) -> Any:
        outcome = e.builder.cmpxchg(_slot(e), e.index(2), e.index(3), "seq_cst")
        return e.builder.extract_value(outcome, 1)

    return types.boolean(board, slot, old, new), emits(emit)


@operation
def _wait(_: Any, naps: Any) -> Any:
    def emit(e: Emitter) -> None:
        with e.builder.if_then(e.values[0]):
            e.call(_NAP, I32, [I32(0)])
        if CPU_FEATURES & {"+sse2", "+avx"}:
            e.call("llvm.x86.sse2.pause", ir.VoidType(), [])

    return types.none(naps), emits(emit)


@helper
def _take_one(board: np.ndarray, from_front: bool) -> bool:
    """Perform a task, unless another thread is quicker. Returns False if none is left."""
    left = _read(board, _OPEN)
    first, end = left % _END, left // _END
    if first == end:
        return False
    # The list is read only once the task is ours, for until then it may give way to the next.
    if _replace(board, _OPEN, left, left + 1 if from_front else left - _END):
        result = perform_alone(word_at(_read(board, _LIST), first if from_front else end - 1))
        if result < 0:
            _replace(board, _FAULT, 0, result)
        _add(board, _COUNT, result)
        _add(board, _FINISHED, 1)
    return True


@helper
def share(board: np.ndarray, tasks: np.ndarray, first: Scalar, end: int) -> int:
    """Perform `tasks[first:end]`. Returns the sum of their counts, or one's fault."""
    if end - first == 1:
        return perform_alone(tasks[first])
    board[_LIST], board[_FINISHED], board[_COUNT], board[_FAULT] = tasks.ctypes.data, first, 0, 0
    _replace(board, _OPEN, _read(board, _OPEN), first + end * _END)
    while _take_one(board, True):
        pass
    waited = 0
    while _read(board, _FINISHED) < end:
        waited += 1
        _wait(waited > _SPINS)
    return board[_FAULT] or board[_COUNT]


@bare_kernel
def lead(board: np.ndarray, tasks: np.ndarray) -> int:
    board[MOOD] = BUSY
    count = share(board, tasks, np.int64(0), len(tasks))
    board[MOOD] = RESTING
    return count


@bare_kernel
def assist(board: np.ndarray) -> None:
    waited = 0
    while True:
        waited = 0 if _take_one(board, False) else waited + 1
        if waited:
            mood = _read(board, MOOD)
            if mood == DISMISSED or (mood == RESTING and waited > _SPINS + _NAPS):
                return
            _wait(waited > _SPINS)
