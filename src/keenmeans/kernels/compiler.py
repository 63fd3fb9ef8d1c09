"""The one place that decides how kernels are compiled and cached."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's own stamp covers one file, and would run old code after a helper elsewhere changed.
_SOURCES = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()

# No fastmath: exact labels and compensated sums depend on the order of operations.
_HELPER_OPTIONS = {
    "error_model": "numpy",
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
    "_nrt": False,
}

_listeners: list[Callable[[], object]] = []


@contextmanager
def announce_compiling(announce: Callable[[], object]) -> Iterator[None]:
    """Call `announce` once, just before the first kernel that is not in the cache compiles."""
    _listeners.append(announce)
    try:
        yield
    finally:
        with suppress(ValueError):
            _listeners.remove(announce)


class _Cache(caching.NullCache):
    """Numba's disk cache, with a file for each signature and every fault treated as a miss."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _open(self, signature: Any, codegen: Any) -> Any:
        # Two processes that add different signatures to one index overwrite each other's code.
        variant = repr((signature, codegen.magic_tuple(), numba.config.BOUNDSCHECK))
        digest = hashlib.sha256(variant.encode()).hexdigest()[:16]
        cache = caching.FunctionCache(self._function)
        name = f"{self._function.__module__}.{self._function.__name__}-{digest}"
        name += cache._impl.filename_base.rpartition(".")[2]  # the Python version
        cache._cache_file = caching.IndexDataCacheFile(cache.cache_path, name, _SOURCES)
        return cache

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            cache = self._open(signature, context.codegen())
            rtsys.initialize(context)  # `load_overload` would import the whole compiler as well
            if (compiled := cache._load_overload(signature, context)) is not None:
                return compiled
        while _listeners:
            _listeners.pop()()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            cache = self._open(signature, compiled.codegen)
            cache.flush()  # a damaged index would refuse the new entry
            cache.save_overload(signature, compiled)


def kernel(function: Function, **options: Any) -> Function:
    """Compile a serial loop that Python calls, and that releases the GIL."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options
    dispatcher = numba.njit(**options)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = _Cache(function)
    return dispatcher


def bare_kernel(function: Function) -> Function:
    """A kernel that counts no references. It makes no arrays, and its own have no owner."""
    return kernel(function, _nrt=False)


def shared(function: Function) -> Function:
    """Leave a function as plain Python, and let kernels call it too."""
    return register_jitable(function)


def helper(function: Function) -> Function:
    """Compile a piece of a kernel. It counts no references, so it may not make or return arrays."""
    return numba.njit(**_HELPER_OPTIONS)(function)
