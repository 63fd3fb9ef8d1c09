"""Deciding whether a table is loaded or read in parts."""

import os
from typing import Any, cast

from keenmeans.errors import InputError
from keenmeans.segments.sources.parts import Parts
from keenmeans.tables.options import Reading
from keenmeans.tables.parts.budget import in_words, memory_budget
from keenmeans.tables.parts.opening import open_parts
from keenmeans.tables.parts.part import WholeFile
from keenmeans.tables.parts.text import GROWTH
from keenmeans.tables.paths import user_path
from keenmeans.tables.reading import read_table
from keenmeans.tables.table import Table

Memory = str | int | None

_LARGEST_PART = 48 * 2**20  # bytes; larger ones are no quicker
_SMALL_PART = 24 * 2**20  # below this, a Parquet file's pages are unpacked many times over
_PARTS_IN_MEMORY = 20  # a few are worked on at once, each with its prepared and its written form
_OVERHEAD = 2  # of a job in memory, over the table's cells


def load_table(source: Any, reading: Reading) -> Table:
    """All the rows in memory, whatever their size. Unlike `read_table`, this takes a folder."""
    if isinstance(source, str | os.PathLike) and os.path.isdir(user_path(source)):  # noqa: PTH112
        return cast(Table, open_table(source, reading, memory=2**62))
    return read_table(source, reading)


def open_table(
    source: Any,
    reading: Reading,
    memory: Memory = None,
    scheduler: str | None = None,
    most_loaded: float = float("inf"),
) -> Table | Parts:
    """A job that gains nothing from holding the table gives `most_loaded`, in bytes."""
    budget = memory_budget(memory)
    is_named = isinstance(source, str | os.PathLike) and source != "-" and reading.query is None
    path = user_path(source) if is_named else None
    if not (path and (os.path.isfile(path) or os.path.isdir(path))):  # noqa: PTH112, PTH113
        table = read_table(source, reading)  # first, to say if a file is missing
        if scheduler is not None:
            raise InputError("--scheduler needs a file or a folder that the workers can read.")
        return table
    is_file, most = path.is_file(), min(budget / _OVERHEAD, most_loaded)
    with_text = is_file and not path.name.endswith(".parquet")
    if with_text and scheduler is None and GROWTH * path.stat().st_size <= most:
        return read_table(source, reading)  # This spares a pass that counts its lines.
    size = max(min(budget // _PARTS_IN_MEMORY, _LARGEST_PART), min(budget // 4, _SMALL_PART))
    found, notes = open_parts(path, reading, size)
    parts = Parts(found, path.absolute(), notes, budget, scheduler)
    for part in found:
        if isinstance(part, WholeFile) and part.n_bytes > _OVERHEAD * budget:
            raise InputError(
                f"{part.name} cannot be read in parts, and needs about {in_words(part.n_bytes)}, "
                f"where {in_words(budget)} is allowed. Save it as Parquet or as plain CSV in "
                "UTF-8, or raise --memory."
            )
    if scheduler is not None or (parts.n_bytes > most and len(found) > 1):
        return parts
    return read_table(source, reading) if is_file else parts.whole()
