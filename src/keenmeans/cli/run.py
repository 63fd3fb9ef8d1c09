"""Running a command, and turning each way that it can end into a message and a status."""

import os
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError

from keenmeans.cli.app import app
from keenmeans.cli.mistakes import explained
from keenmeans.cli.terminal import tell
from keenmeans.errors import InputError
from keenmeans.tables.passwords import without_addresses

_FAILED, _USER_FAULT, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def run(arguments: Sequence[str]) -> int:
    """Give the exit status."""
    try:
        app(arguments)
        print(end="", flush=True)  # A failure to write must show here, not at exit.
    except (InputError, CycloptsError) as error:
        message = explained(error) if isinstance(error, CycloptsError) else str(error)
        tell(f"Error: {without_addresses(message, arguments)}")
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
