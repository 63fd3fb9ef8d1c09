"""How much memory a job may use."""

import re
from contextlib import suppress
from pathlib import Path

from keenmeans.errors import InputError

_SIZE = re.compile(r"(?i)\s*(\d+(?:\.\d*)?|\.\d+)\s*(?:([kmgt])(i)?b?|b?)\s*")
_LEAST = 10**6
_SAFE_SHARE = 0.5
# A container's limit, which the machine's own figures do not show.
_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_budget(memory: str | int | None) -> int:
    """Bytes, from a size such as 1GB or 512MiB. By default, half of what the process may use."""
    if memory is None:
        return int(_SAFE_SHARE * _usable())
    size = 0.0
    if match := _SIZE.fullmatch(str(memory)):
        figure, prefix, is_binary = match.groups()
        size = float(figure) * (1024 if is_binary else 1000) ** "-kmgt".index(
            (prefix or "-").lower()
        )
    if size < _LEAST:
        raise InputError(
            f"--memory takes a size from 1MB up, such as 500MB or 4GB, not {memory!r}."
        )
    return int(size)


def in_words(size: float) -> str:
    return f"{size / 1e9:,.1f}GB" if size >= 1e9 else f"{size / 1e6:,.0f}MB"


def _usable() -> int:
    import psutil

    limits = [psutil.virtual_memory().available]
    for path in _LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)
