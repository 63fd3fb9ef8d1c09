"""From the path of a file or a folder to its parts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.formats import format_of
from keenmeans.tables.options import Reading
from keenmeans.tables.parts.parquet import parquet_parts
from keenmeans.tables.parts.part import Part, WholeFile, check_names, stamp_of
from keenmeans.tables.parts.text import GROWTH, text_parts
from keenmeans.tables.paths import read_bytes
from keenmeans.tables.table import listing

_TABLE_FILE = re.compile(r"(?i).*\.(?:parquet|pq|(?:csv|tsv)(?:\.gz)?)")
_PACKING = 4  # the usual ratio of gzip, on tables
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


class Opened(NamedTuple):
    parts: list[Part]
    notes: tuple[str, ...]


def open_parts(path: Path, reading: Reading, most_bytes: int) -> Opened:
    """Parts of about `most_bytes` in memory, with one set of columns and types."""
    path, parts, skipped = path.absolute(), [], []
    for file in _files_in(path) if path.is_dir() else [path]:
        inner = file.relative_to(path) if file != path else Path(file.name)
        if file != path and not (file.is_file() and _TABLE_FILE.fullmatch(file.name)):
            skipped.append(str(inner))
            continue
        pairs = (unquote(folder).split("=", 1) for folder in inner.parts[:-1])
        keys = {key: None if value == _NO_KEY else value for key, value in pairs}
        parts += [replace(each, keys=keys) for each in _cut(file, str(inner), reading, most_bytes)]
    if not parts:
        raise InputError(f"{path.name} is a folder with no Parquet or CSV file in it.")
    notes = [f"Read {len({part.path for part in parts}):,} file(s)."] if path.is_dir() else []
    if skipped:
        notes.append(f"Skipped what is not a Parquet or CSV file: {listing(skipped)}.")
    schema = _common_schema(parts)
    return Opened([replace(part, schema=schema) for part in parts], tuple(notes))


def _files_in(folder: Path) -> Iterator[Path]:
    """In the order that people expect, with part 2 before part 10."""

    def in_order(path: Path) -> list[str]:
        return [
            each.zfill(30) if each.isdecimal() else each for each in re.split(r"(\d+)", path.name)
        ]

    try:
        entries = sorted(folder.iterdir(), key=in_order)
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    for entry in entries:
        if entry.is_dir() and "=" in entry.name:
            yield from _files_in(entry)
        elif not entry.name.startswith((".", "_")):  # such as _SUCCESS
            yield entry


def _cut(path: Path, name: str, reading: Reading, most_bytes: int) -> list[Part]:
    start = read_bytes(path, 1024)
    kind = format_of(start, name)
    if kind == "parquet" and reading.sheet is None:
        return parquet_parts(path, name, reading, most_bytes)
    if kind == "text" and reading.sheet is None and b"\0" not in start:  # UTF-16 is full of zeros
        return text_parts(path, name, reading, most_bytes)
    stamp = stamp_of(path)
    size = stamp[0] * GROWTH * (_PACKING if kind in ("gzip", "workbook") else 1)
    return [WholeFile(path=path, name=name, reading=reading, stamp=stamp, n_rows=0, n_bytes=size)]


def _common_schema(parts: list[Part]) -> pl.Schema | None:
    """Whole numbers in one file and decimals in another are decimals in both."""
    files = list({part.path: part for part in parts}.values())
    if len(files) == 1 and files[0].own_schema is None:
        return None
    common = None
    for part in files:
        if part.own_schema is None and common is not None:
            continue
        own = part.own_schema or part.read().cells.schema
        empty = pl.DataFrame(schema=dict.fromkeys(part.keys, pl.String) | dict(own))
        if common is None:
            common = pl.DataFrame({name: empty[name] for name in (*own, *part.keys)})
        check_names(part.name, empty.columns, common.columns)
        for cells in empty:
            usual = common.schema.get(cells.name, cells.dtype)
            if cells.dtype != usual and not _can_mix(cells.dtype, usual):
                raise InputError(
                    f"Column {cells.name!r} holds {cells.dtype} in {part.name}, but {usual} in "
                    "the parts before it. Save them all with one type."
                )
        common = pl.concat([common, empty], how="diagonal_relaxed")
    return None if common is None else common.schema


def _can_mix(*types: pl.DataType) -> bool:
    zones = {each.time_zone if isinstance(each, pl.Datetime) else each for each in types}
    return len(zones) == 1 or pl.Null in types or all(each.is_numeric() for each in types)
