"""Text that is safe for a terminal: results, and on standard error notes and progress."""

import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

# Control codes, and the marks that reverse the direction of the text after them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BETWEEN_LOG_LINES = 2.0
_MOST_REASONS = 40


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def write_output(text: str) -> None:
    """For a file or a pipe, the exact text, in UTF-8 whatever the locale."""
    if sys.stdout.isatty():
        sys.stdout.write(printable_lines(text))
    else:
        with open(sys.stdout.fileno(), "wb", closefd=False) as output:
            output.write(text.encode())


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    """Give a function that shows the current stage: a spinner on a terminal, or else a log."""
    from keenmeans.kernels.compiler import announce_compiling

    notice = "Compiling for this machine. This takes some seconds; the result is kept."
    with announce_compiling(lambda: tell(notice)):
        if not sys.stderr.isatty():
            yield _occasional_log()
            return
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("") as status:
            yield lambda stage: status.update(Text(printable(stage)))


def _occasional_log() -> Callable[[str], None]:
    """Short work logs nothing, and long work a line every few seconds."""
    last = time.monotonic()

    def log(stage: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            tell(stage)

    return log


def tell_by_reason(verb: str, reasons: Iterable[tuple[str, str]]) -> None:
    """One line for all the columns that share a reason."""
    from keenmeans.tables.table import listing

    by_reason = defaultdict(list)
    for column, reason in reasons:
        by_reason[reason].append(repr(column))
    for reason, columns in list(by_reason.items())[:_MOST_REASONS]:
        tell(f"{verb} {listing(columns)}: {reason}.")
    if len(by_reason) > _MOST_REASONS:
        tell("--json lists the other columns.")
