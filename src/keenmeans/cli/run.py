"""Running a command, and turning each way that it can end into a message and a status."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType

from cyclopts import CycloptsError

from keenmeans.cli.app import app
from keenmeans.cli.terminal import tell
from keenmeans.errors import InputError
from keenmeans.tables.passwords import without_addresses

_FAILED, _USER_FAULT, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return the exit status."""
    for name in ("SIGTERM", "SIGHUP"):
        # One that is ignored, as under nohup, stays ignored.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _exit_tidily)
    # Spares Python a last search for garbage among Numba's objects, which takes longer than
    # segmenting a small table.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments)
        print(end="", flush=True)  # A failure to write must show here, not at exit.
    except (InputError, CycloptsError) as error:
        given = sys.argv[1:] if arguments is None else arguments
        tell(f"Error: {without_addresses(str(error), given)}")
        return _USER_FAULT
    except KeyboardInterrupt:
        tell("Interrupted.")
        return _INTERRUPTED
    except MemoryError:
        tell("Error: The table does not fit in memory.")
        return _FAILED
    except OSError as error:
        # Python would try the failed output again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        tell(f"Error: {error}")
        return _FAILED
    return 0


def _exit_tidily(number: int, frame: FrameType | None) -> None:
    """Unwind, so that half-written files are removed; by default the process just ends."""
    raise SystemExit(128 + number)
