"""The start and the end of the process: what only a whole program may choose."""

import atexit
import gc
import io
import os
import signal
import sys
from types import FrameType

from keenmeans.cli.run import run


def main() -> int:
    statuses: list[int] = []
    atexit.register(_leave_quickly, statuses)  # First, so that it runs after the libraries' own.
    for name in ("SIGTERM", "SIGHUP"):
        # One that is ignored, as under nohup, stays ignored.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _exit_tidily)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    _tune_process()
    statuses.append(run(sys.argv[1:]))
    return statuses[0]


def _tune_process() -> None:
    """Before NumPy is imported, which reads its setting only then."""
    # BLAS gets small matrices here, and its idle threads would spin on the cores that we need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A search for garbage among Numba's objects takes longer than segmenting a small table.
    gc.set_threshold(200_000)


def _exit_tidily(number: int, frame: FrameType | None) -> None:
    """Unwind, so that half-written files are removed; by default the process just ends."""
    raise SystemExit(128 + number)


def _leave_quickly(statuses: list[int]) -> None:
    """After a command that succeeded, all that is left is to free each module's objects in turn."""
    if statuses == [0]:  # Its files are closed, and its output is flushed.
        os._exit(0)
