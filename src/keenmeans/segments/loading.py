"""Opening a model file of either kind."""

import os
from pathlib import Path

import msgspec

from keenmeans.errors import InputError
from keenmeans.segments import model
from keenmeans.segments.base_model import VERSION, Heading
from keenmeans.segments.model import Model
from keenmeans.segments.sizes import model as size_model
from keenmeans.segments.sizes.model import SizeModel
from keenmeans.tables.paths import read_bytes, user_path

_KINDS: dict[str, type[Model | SizeModel]] = {model.FORMAT: Model, size_model.FORMAT: SizeModel}


def model_file(path: str | os.PathLike[str]) -> Path:
    """A result's folder stands for the model in it."""
    given = user_path(path)
    return given / "model.json" if os.path.isdir(given) else given  # noqa: PTH112


def load(path: str | os.PathLike[str]) -> Model | SizeModel:
    """Open a `model.json`. Raises `InputError` if it is missing, damaged or too new."""
    path = model_file(path)
    # Some editors add a byte-order mark when a name is changed by hand.
    contents = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    try:
        heading = msgspec.json.decode(contents, type=Heading)
        if heading.format in _KINDS and heading.version <= VERSION:
            return msgspec.json.decode(contents, type=_KINDS[heading.format])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not a keenmeans model: {error}.") from error
    if heading.format not in _KINDS:
        raise InputError(f"{path} is not a keenmeans model: its format is {heading.format!r}.")
    raise InputError(
        f"{path} was saved by a newer keenmeans, in format version {heading.version}. "
        f"This one reads up to version {VERSION}: upgrade it."
    )
