"""The paths that users give."""

import os
from pathlib import Path

from keenmeans.errors import InputError
from keenmeans.tables.passwords import is_address


def user_path(path: str | os.PathLike[str]) -> Path:
    # `Path.expanduser` raises on a name such as ~old.csv, where this leaves it alone.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: Path, size: int = -1) -> bytes:
    """Up to `size` bytes of a file, or an error that says why it cannot be read."""
    if is_address(str(path)):  # The errors below would quote it, password and all.
        raise InputError("A URL was given in place of a file. Only the table can be a database.")
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder, not a file.")
        if path.is_char_device():  # It may never end, as a pipe does.
            raise InputError(f"{path} is a device, not a file.")
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
