"""The paths that users give."""

import os
from pathlib import Path

from keenmeans.errors import InputError


def user_path(path: str | os.PathLike[str]) -> Path:
    # `Path.expanduser` raises on a name such as ~old.csv, where this leaves it alone.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: Path, size: int = -1) -> bytes:
    """Up to `size` bytes of a file, or an error that says why it cannot be read."""
    try:
        # A table is read more than once, which a pipe does not allow.
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a {'folder' if path.is_dir() else 'stream'}, not a file.")
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
